#include "record/emb-system.h"

#include <signal.h>
#include <string.h>
#include <time.h>

#include "base/emb-limits.h"
#include "base/emb-sandbox.h"
#include "record/emb-link.h"

gboolean
emb_ids_contain (const EmbIds *self, gint32 id)
{
  for (gsize i = 0; i < self->len; i++)
    if (self->at[i] == id)
      return TRUE;
  return FALSE;
}

static char *G_GNUC_PRINTF (1, 0) read_text (const char *format, va_list arguments)
{
  g_autofree char *path = g_strdup_vprintf (format, arguments);
  char *text = NULL;
  gsize size;

  if (g_file_get_contents (path, &text, &size, NULL) && size > 0 && text[size - 1] == '\n')
    text[size - 1] = '\0';
  return text;
}

char *
emb_system_read (const char *format, ...)
{
  va_list arguments;
  char *text;

  va_start (arguments, format);
  text = read_text (format, arguments);
  va_end (arguments);
  return text;
}

gint64
emb_system_read_number (gint64 fallback, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = read_text (format, arguments);
  va_end (arguments);
  return text != NULL ? g_ascii_strtoll (text, NULL, 10) : fallback;
}

const char *
emb_system_get_proc (void)
{
  static char path[32] = "/proc";
  static gsize is_known;

  if (g_once_init_enter (&is_known))
    {
      g_autoptr (EmbLink) link = emb_sandbox_is_active () ? emb_link_open (FALSE, NULL, NULL) : NULL;
      int fd = link != NULL ? emb_link_ask (link, &(EmbRequest){ EMB_REQUEST_READ, EMB_KERNEL_PROCESSES }, -1)
                            : -1;

      if (emb_sandbox_is_active ())
        g_snprintf (path, sizeof path, "/proc/self/fd/%d", fd);
      g_once_init_leave (&is_known, TRUE);
    }
  return path;
}

EmbIds
emb_ids_parse (const char *list)
{
  EmbIds ids = { 0 };

  while (list != NULL && g_ascii_isdigit (*list))
    {
      char *end;
      gint64 first = g_ascii_strtoll (list, &end, 10);
      gint64 last = *end == '-' ? g_ascii_strtoll (end + 1, &end, 10) : first;

      for (gint64 id = first; id <= last && id < EMB_MAX_CPUS; id++)
        emb_column_append (&ids, (gint32) id);
      list = *end == ',' ? end + 1 : NULL;
    }
  return ids;
}

EmbIds
emb_system_list_cpus (void)
{
  g_autofree char *online = emb_system_read ("/sys/devices/system/cpu/online");
  g_autofree char *all = g_strdup_printf ("0-%u", g_get_num_processors () - 1);

  return emb_ids_parse (online != NULL ? online : all);
}

static EmbIds
list_numbers (const char *folder)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  EmbIds ids = { 0 };

  for (const char *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;)
    if (g_ascii_isdigit (name[0]))
      emb_column_append (&ids, (gint32) g_ascii_strtoll (name, NULL, 10));
  return ids;
}

EmbIds
emb_system_list_processes (void)
{
  return list_numbers (emb_system_get_proc ());
}

EmbIds
emb_system_list_threads (gint32 pid)
{
  g_autofree char *folder = g_strdup_printf ("%s/%d/task", emb_system_get_proc (), pid);

  return list_numbers (folder);
}

EmbIds
emb_system_list_all_threads (const EmbIds *pids)
{
  EmbIds threads = { 0 };

  for (gsize i = 0; i < pids->len; i++)
    {
      g_auto (EmbIds) more = emb_system_list_threads (pids->at[i]);

      emb_column_extend (&threads, more.at, more.len);
    }
  return threads;
}

gint32
emb_system_find_live_thread (gint32 pid)
{
  g_auto (EmbIds) threads = { 0 };

  if (emb_system_get_status (pid, "VmSize") < 0)
    threads = emb_system_list_threads (pid);
  for (gsize i = 1; i < threads.len; i++)
    if (emb_system_get_status (threads.at[i], "VmSize") >= 0)
      return threads.at[i];
  return pid;
}

gint64
emb_system_get_status (gint32 tid, const char *key)
{
  g_autofree char *status = emb_system_read ("%s/%d/status", emb_system_get_proc (), tid);
  g_autofree char *label = g_strconcat ("\n", key, ":", NULL);
  const char *line = status != NULL ? strstr (status, label) : NULL;

  return line != NULL ? g_ascii_strtoll (line + strlen (label), NULL, 10) : -1;
}

struct rlimit
emb_system_raise_file_limit (void)
{
  static struct rlimit original;
  static gsize is_raised;

  if (g_once_init_enter (&is_raised))
    {
      getrlimit (RLIMIT_NOFILE, &original);
      setrlimit (RLIMIT_NOFILE, &(struct rlimit){ original.rlim_max, original.rlim_max });
      g_once_init_leave (&is_raised, TRUE);
    }
  return original;
}

guint64
emb_system_note_ignored_signals (void)
{
  static guint64 ignored;
  static gsize is_known;
  struct sigaction action;

  if (g_once_init_enter (&is_known))
    {
      /* It is GIO that ignores SIGPIPE. */
      for (int number = 1; number <= 64; number++)
        if (number != SIGPIPE && sigaction (number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
          ignored |= (guint64) 1 << (number - 1);
      g_once_init_leave (&is_known, TRUE);
    }
  return ignored;
}

guint64
emb_system_get_time (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return (guint64) now.tv_sec * 1000000000 + now.tv_nsec;
}
