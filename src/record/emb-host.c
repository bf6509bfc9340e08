#include "record/emb-host.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "base/emb-sandbox.h"
#include "symbols/emb-debuginfod.h"

#define SYSTEM_FOLDER "/usr/libexec"

/* NULL unless there is such a program. */
static char *
find_in (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *inner_path = emb_sandbox_dup_inner_path (path);

  return g_file_test (inner_path, G_FILE_TEST_IS_EXECUTABLE) ? g_steal_pointer (&path) : NULL;
}

char *
emb_host_dup_program (const char *name, gboolean is_privileged)
{
  const char *given = g_getenv ("EMBERLINE_RECORDER");
  g_autofree char *program = given != NULL ? g_strdup (given) : g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *own_folder = g_path_get_dirname (program != NULL ? program : "/");
  g_autofree char *installed_folder = g_path_get_dirname (EMB_RECORDER_PATH);
  /* Unlike a Flatpak's, the system's copy has a polkit action, and only root can change it. */
  g_autofree char *path = is_privileged && emb_sandbox_is_active () ? find_in (SYSTEM_FOLDER, name) : NULL;

  /* A program that is not installed has the others beside it. */
  if (path == NULL)
    path = find_in (own_folder, name);
  if (path == NULL)
    path = g_build_filename (installed_folder, name, NULL);
  return emb_sandbox_dup_outer_path (path);
}

GSubprocess *
emb_host_spawn (GSubprocessLauncher *launcher, int fd, const char *const *command, GError **error)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autofree char *forwarding = fd >= 0 ? g_strdup_printf ("--forward-fd=%d", fd) : NULL;
  g_auto (GStrv) words = NULL;
  GSubprocess *process = NULL;

  emb_debuginfod_restore_servers (launcher);
  if (fd >= 0)
    g_subprocess_launcher_take_fd (launcher, fd, fd);
  if (emb_sandbox_is_active ())
    g_strv_builder_add_many (builder, "flatpak-spawn", "--host", "--watch-bus", forwarding, NULL);
  g_strv_builder_addv (builder, (const char **) command);
  words = g_strv_builder_end (builder);

  if (emb_sandbox_may_run_on_host ())
    process = g_subprocess_launcher_spawnv (launcher, (const char *const *) words, error);
  else
    g_set_error (error, EMB_ERROR, EMB_ERROR_NOT_RECORDED, "%s %s",
                 _ ("Recording needs the permission to run programs outside the sandbox."),
                 emb_sandbox_get_running_remedy ());
  g_subprocess_launcher_close (launcher);
  return process;
}
