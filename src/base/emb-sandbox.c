#include "base/emb-sandbox.h"

#include <glib/gi18n.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define INFO_PATH "/.flatpak-info"
#define HOST_ROOT "/run/host"
#define MAX_LINKS 40

/* NULL outside a sandbox. */
static GKeyFile *
get_info (void)
{
  static GKeyFile *info;
  static gsize is_read;

  if (g_once_init_enter (&is_read))
    {
      g_autoptr (GKeyFile) file = g_key_file_new ();

      if (g_key_file_load_from_file (file, INFO_PATH, G_KEY_FILE_NONE, NULL))
        info = g_steal_pointer (&file);
      g_once_init_leave (&is_read, TRUE);
    }
  return info;
}

gboolean
emb_sandbox_is_active (void)
{
  return get_info () != NULL;
}

gboolean
emb_sandbox_sees_host (void)
{
  return !emb_sandbox_is_active () || g_file_test (HOST_ROOT "/usr", G_FILE_TEST_IS_DIR);
}

gboolean
emb_sandbox_may_run_on_host (void)
{
  g_autofree char *policy = NULL;

  if (!emb_sandbox_is_active ())
    return TRUE;
  policy = g_key_file_get_string (get_info (), "Session Bus Policy", "org.freedesktop.Flatpak", NULL);
  return g_strcmp0 (policy, "talk") == 0 || g_strcmp0 (policy, "own") == 0;
}

const char *
emb_sandbox_get_files_remedy (void)
{
  return _ (
      "Allow it with “flatpak override --user --filesystem=host:ro io.github.emberline.Emberline”, and start Emberline again.");
}

const char *
emb_sandbox_get_running_remedy (void)
{
  return _ (
      "Allow it with “flatpak override --user --talk-name=org.freedesktop.Flatpak io.github.emberline.Emberline”, and start Emberline again.");
}

static gboolean
is_in (const char *path, const char *folder)
{
  return g_str_has_prefix (path, folder) && (path[strlen (folder)] == '/' || path[strlen (folder)] == '\0');
}

/* @path has no links in it. */
static char *
dup_mounted (const char *path)
{
  static const char *const replaced[] = { "/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64" };

  for (guint i = 0; i < G_N_ELEMENTS (replaced); i++)
    if (is_in (path, replaced[i]))
      return g_strconcat (HOST_ROOT, path, NULL);
  return g_strdup (path);
}

char *
emb_sandbox_dup_inner_path (const char *path)
{
  g_autofree char *done = NULL, *rest = NULL;
  guint n_links = 0;

  /* The links in /proc lead to open files, whatever they say. */
  if (!emb_sandbox_is_active () || path[0] != '/' || is_in (path, "/proc") || is_in (path, "/dev"))
    return g_strdup (path);

  done = g_strdup ("/");
  rest = g_strdup (is_in (path, HOST_ROOT) ? path + strlen (HOST_ROOT) : path);
  for (char *at = rest; at != NULL;)
    {
      g_autofree char *next = g_canonicalize_filename (strsep (&at, "/"), done);
      g_autofree char *mounted = dup_mounted (next);
      g_autofree char *target = n_links < MAX_LINKS ? g_file_read_link (mounted, NULL) : NULL;

      if (target != NULL)
        {
          n_links++;
          at = g_strjoin ("/", target, at, NULL);
          g_free (rest);
          rest = at;
        }
      if (target == NULL || target[0] == '/')
        {
          g_free (done);
          done = g_strdup (target == NULL ? next : "/");
        }
    }
  return dup_mounted (done);
}

char *
emb_sandbox_dup_origin (const char *path)
{
  g_autofree char *documents = g_build_filename (g_get_user_runtime_dir (), "doc", NULL);
  char origin[PATH_MAX + 1] = { 0 };
  struct stat shown, found;

  if ((is_in (path, documents) || is_in (path, "/run/flatpak/doc"))
      && getxattr (path, "user.document-portal.host-path", origin, PATH_MAX) > 0 && stat (path, &shown) == 0
      && stat (origin, &found) == 0 && shown.st_size == found.st_size && shown.st_mtime == found.st_mtime)
    return g_strdup (origin);
  return g_strdup (path);
}

char *
emb_sandbox_dup_outer_path (const char *path)
{
  g_autofree char *app = emb_sandbox_is_active () && is_in (path, "/app")
                             ? g_key_file_get_string (get_info (), "Instance", "app-path", NULL)
                             : NULL;

  return app != NULL ? g_strconcat (app, path + strlen ("/app"), NULL) : g_strdup (path);
}

const char *
emb_sandbox_get_home (void)
{
  return emb_sandbox_is_active () ? g_get_user_data_dir () : g_get_home_dir ();
}
