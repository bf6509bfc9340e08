/* What passes between Emberline and emberline-launcher, which starts a command as the user and watches it.
 *
 * Its arguments are the number of a SOCK_SEQPACKET socket, a folder or "", and the command. It is sent an
 * order, and then each variable as a message NAME=VALUE. It ends with the command, or when the socket closes:
 * a command that runs by then goes on, and one that was not released never does. */
#pragma once

#include <stdint.h>

typedef struct
{
  uint64_t ignored_signals; /* bit 0 is signal 1 */
  uint64_t max_files;
  uint32_t has_own_session;
  uint32_t n_variables;
} EmbLaunchOrder;

/* Each is a message of one byte. */
enum
{
  EMB_LAUNCH_RELEASE,
  EMB_LAUNCH_TERMINATE,
};

typedef enum
{
  EMB_LAUNCH_WAITING,    /* the value is its process ID */
  EMB_LAUNCH_RUNNING,    /* answers its release */
  EMB_LAUNCH_ENDED,      /* the value is its wait status */
  EMB_LAUNCH_NO_FOLDER,  /* the value is an errno, from here on */
  EMB_LAUNCH_NO_COMMAND, /* EACCES if it is not executable */
  EMB_LAUNCH_FAILED,
} EmbLaunchState;

typedef struct
{
  uint32_t state;
  int32_t value;
} EmbLaunchNews;
