#include "record/emb-processes.h"

#include <string.h>
#include <unistd.h>

#include "record/emb-system.h"

#define MAX_COMMAND_SIZE 200

/* Counting from the word after the name, in /proc/PID/stat. */
#define USER_TIME_WORD 11

static char *
read_command (gint32 pid)
{
  g_autofree char *path =
      g_strdup_printf ("%s/%d/cmdline", emb_system_get_proc (), emb_system_find_live_thread (pid));
  g_autofree char *words = NULL;
  gsize size = 0;

  g_file_get_contents (path, &words, &size, NULL);
  for (gsize i = 0; i + 1 < size; i++)
    if (words[i] == '\0')
      words[i] = ' ';
  return size > 0 ? g_strndup (words, MAX_COMMAND_SIZE) : NULL;
}

static guint64
read_cpu_ticks (gint32 pid)
{
  g_autofree char *text = emb_system_read ("%s/%d/stat", emb_system_get_proc (), pid);
  const char *name_end = text != NULL ? g_strrstr (text, ") ") : NULL;
  g_auto (GStrv) words = g_strsplit (name_end != NULL ? name_end + 2 : "", " ", -1);

  if (g_strv_length (words) <= USER_TIME_WORD + 1)
    return 0;
  return g_ascii_strtoull (words[USER_TIME_WORD], NULL, 10)
         + g_ascii_strtoull (words[USER_TIME_WORD + 1], NULL, 10);
}

static gint
compare (gconstpointer first, gconstpointer second, gpointer unused)
{
  const EmbProcess *a = first, *b = second;

  return a->is_own != b->is_own ? b->is_own - a->is_own : EMB_COMPARE (b->cpu_ticks, a->cpu_ticks);
}

EmbProcesses
emb_processes_list (void)
{
  g_auto (EmbIds) pids = emb_system_list_processes ();
  g_autofree char *own_status = emb_system_read ("%s/self/stat", emb_system_get_proc ());
  gint64 own_pid = own_status != NULL ? g_ascii_strtoll (own_status, NULL, 10) : -1;
  EmbProcesses processes = { 0 };

  for (gsize i = 0; i < pids.len; i++)
    {
      gint32 pid = pids.at[i];
      g_autofree char *command = pid != own_pid ? read_command (pid) : NULL;
      char *name = command != NULL ? emb_system_read ("%s/%d/comm", emb_system_get_proc (), pid) : NULL;

      if (name != NULL)
        emb_column_append (&processes,
                           (EmbProcess){ pid, emb_system_get_status (pid, "Uid") == getuid (),
                                         read_cpu_ticks (pid), name, g_steal_pointer (&command) });
    }
  emb_column_sort (&processes, compare, NULL);
  return processes;
}

void
emb_processes_clear (EmbProcesses *self)
{
  for (gsize i = 0; i < self->len; i++)
    {
      g_free (self->at[i].name);
      g_free (self->at[i].command);
    }
  emb_column_clear (self);
}
