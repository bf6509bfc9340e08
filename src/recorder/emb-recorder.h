/* The parts of emberline-recorder. It uses only the C library, and as root it runs no command, takes no path
 * and changes no sysctl. Functions return -1 with errno set if they fail. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <unistd.h>

#include "recorder/emb-protocol.h"

static inline int
emb_refuse (int code)
{
  errno = code;
  return -1;
}

static inline void
emb_close_quietly (const int *fd)
{
  int code = errno;

  if (*fd >= 0)
    close (*fd);
  errno = code;
}

/* For a descriptor that is closed at the end of its scope. */
#define EMB_SCOPED __attribute__ ((cleanup (emb_close_quietly)))

/* These return a descriptor. */
int emb_recorder_open_event (const EmbRequest *request, int group_fd);
int emb_recorder_read (const EmbRequest *request);

/* Opens a file of tracefs for reading: that of the instance if there is one and @prefers_instance. */
int emb_tracefs_open (const char *path, bool prefers_instance);

/* Writes "events/SYSTEM/EVENT/@leaf" for an event that the kernel lists. */
int emb_tracefs_get_event_path (const char *name, const char *leaf, char *path, size_t size);

/* Returns a descriptor for EMB_REQUEST_TRACE_OPEN, and otherwise 0. */
int emb_instance_handle (const EmbRequest *request);

/* Removes this recorder's instance, and those that dead ones have left. */
void emb_instance_remove (void);
