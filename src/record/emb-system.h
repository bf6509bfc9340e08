/* Facts from /proc and /sys that any user may read. */
#pragma once

#include <sys/resource.h>

#include "base/emb-column.h"

typedef EMB_COLUMN (gint32) EmbIds;

static inline void
emb_ids_clear (EmbIds *self)
{
  emb_column_clear (self);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbIds, emb_ids_clear)

gboolean emb_ids_contain (const EmbIds *self, gint32 id);

/* The text of the file at the formatted path, without its last line end. NULL if it cannot be read. */
char *emb_system_read (const char *format, ...) G_GNUC_PRINTF (1, 2);

gint64 emb_system_read_number (gint64 fallback, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* The host's /proc. A Flatpak's own shows only the sandbox, so there the first call asks a recorder. */
const char *emb_system_get_proc (void);

/* Expands a list such as "0-3,8", which may be NULL. */
EmbIds emb_ids_parse (const char *list);

EmbIds emb_system_list_cpus (void); /* that are online */
EmbIds emb_system_list_processes (void);
EmbIds emb_system_list_threads (gint32 pid);

/* The threads of all of @pids. */
EmbIds emb_system_list_all_threads (const EmbIds *pids);

/* Through which /proc shows the process's memory and files: @pid itself, unless that thread has exited. */
gint32 emb_system_find_live_thread (gint32 pid);

/* A number from /proc/TID/status, such as "Tgid"; -1 if the thread is gone. */
gint64 emb_system_get_status (gint32 tid, const char *key);

/* An event takes a descriptor for each thread and CPU. Returns the limit that this process began with. */
struct rlimit emb_system_raise_file_limit (void);

/* The signals that were ignored at the first call, which a launched command is to ignore too. Bit 0 is
 * signal 1. */
guint64 emb_system_note_ignored_signals (void);

/* CLOCK_MONOTONIC, on which everything is recorded. */
guint64 emb_system_get_time (void);
