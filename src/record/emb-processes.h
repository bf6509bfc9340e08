/* The running processes, for a user to choose from. */
#pragma once

#include "base/emb-column.h"

typedef struct
{
  gint32 pid;
  gboolean is_own; /* the user's */
  guint64 cpu_ticks;
  char *name;
  char *command;
} EmbProcess;

typedef EMB_COLUMN (EmbProcess) EmbProcesses;

/* The user's own first, and then by the CPU time that they have used. Without kernel threads and this
 * process. */
EmbProcesses emb_processes_list (void);
void emb_processes_clear (EmbProcesses *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbProcesses, emb_processes_clear)
