#include "record/emb-outputs.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

#include "base/emb-error.h"
#include "base/emb-tail.h"

#define PERF_NAME "perf.data"
#define TRACE_NAME "trace.dat"

static char *
replace_ending (const char *path, const char *old, const char *new)
{
  return g_strdup_printf ("%.*s%s", (int) (strlen (path) - strlen (old)), path, new);
}

char *
emb_path_dup_partner (const char *path)
{
  if (g_str_has_suffix (path, "." PERF_NAME))
    return replace_ending (path, PERF_NAME, TRACE_NAME);
  return g_str_has_suffix (path, "." TRACE_NAME) ? replace_ending (path, TRACE_NAME, PERF_NAME) : NULL;
}

char *
emb_path_dup_trace (const char *perf_path)
{
  return g_str_has_suffix (perf_path, "." PERF_NAME) ? emb_path_dup_partner (perf_path)
                                                     : g_strconcat (perf_path, "." TRACE_NAME, NULL);
}

static GPtrArray *
list_existing (const char *perf_path)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *trace_path = emb_path_dup_trace (perf_path);
  g_autoptr (GPtrArray) spools = emb_spools_open (trace_path);

  if (g_file_test (perf_path, G_FILE_TEST_EXISTS))
    g_ptr_array_add (paths, g_strdup (perf_path));
  if (g_file_test (trace_path, G_FILE_TEST_EXISTS))
    g_ptr_array_add (paths, g_strdup (trace_path));
  for (guint cpu = 0; cpu < spools->len; cpu++)
    if (spools->pdata[cpu] != NULL)
      g_ptr_array_add (paths, emb_spool_dup_path (trace_path, cpu));
  return paths;
}

gboolean
emb_outputs_check_unused (const char *perf_path, GError **error)
{
  g_autoptr (GPtrArray) paths = list_existing (perf_path);

  if (paths->len > 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS, _ ("“%s” exists already."), (char *) paths->pdata[0]);
  return paths->len == 0;
}

char *
emb_path_dup_unused (const char *folder, const char *stem)
{
  for (guint number = 1;; number++)
    {
      g_autofree char *name = number > 1 ? g_strdup_printf ("%s-%u." PERF_NAME, stem, number)
                                         : g_strconcat (stem, "." PERF_NAME, NULL);
      g_autofree char *path = g_build_filename (folder, name, NULL);

      if (emb_outputs_check_unused (path, NULL))
        return g_steal_pointer (&path);
    }
}

int
emb_output_create (const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  int fd;

  g_mkdir_with_parents (folder, 0700);
  fd = open (path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (fd < 0)
    {
      emb_fail_with_errno (error);
      g_prefix_error (error, _ ("“%s” could not be created: "), path);
    }
  return fd;
}

gboolean
emb_outputs_move_aside (const char *perf_path, EmbReplacedFiles *files, GError **error)
{
  g_autoptr (GPtrArray) paths = list_existing (perf_path);

  for (guint i = 0; i < paths->len; i++)
    {
      const char *path = paths->pdata[i];
      g_autofree char *waiting_path = g_strdup_printf ("%s.old-%08x", path, g_random_int ());

      if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
        continue;
      if (rename (path, waiting_path) != 0)
        {
          emb_fail_with_errno (error);
          g_prefix_error (error, _ ("“%s” could not be replaced: "), path);
          return FALSE;
        }
      emb_column_append (files, (EmbReplaced){ g_strdup (path), g_steal_pointer (&waiting_path) });
    }
  return TRUE;
}

void
emb_outputs_settle (EmbReplacedFiles *files, gboolean are_replaced)
{
  for (gsize i = 0; i < files->len; i++)
    {
      if (are_replaced)
        unlink (files->at[i].waiting_path);
      else
        rename (files->at[i].waiting_path, files->at[i].path);
      g_free (files->at[i].path);
      g_free (files->at[i].waiting_path);
    }
  emb_column_clear (files);
}

char *
emb_outputs_dup_default_folder (void)
{
  return g_build_filename (g_get_user_data_dir (), "emberline", "recordings", NULL);
}
