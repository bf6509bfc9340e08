#include "symbols/emb-debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <unistd.h>

typedef struct
{
  const EmbFinder *finder;
  const char *name;
} Transfer;

/* libdebuginfod brings thirty more libraries, which would take most of the time that a program needs to
 * start. So it is loaded at the first download. */
#define LIBRARY_FUNCTION(name) ((typeof (name) *) dlsym (get_library (), #name))

static void *
get_library (void)
{
  static void *library;

  if (g_atomic_pointer_get (&library) == NULL)
    g_atomic_pointer_set (&library, dlopen (DEBUGINFOD_SONAME, RTLD_LAZY));
  return g_atomic_pointer_get (&library);
}

static const char *inherited; /* NULL until the variable has been changed */

const char *
emb_debuginfod_get_servers (void)
{
  const char *servers = g_getenv (DEBUGINFOD_URLS_ENV_VAR);

  return servers != NULL && servers[strspn (servers, " ")] != '\0' ? servers : NULL;
}

/* libdebuginfod takes its servers from nowhere else. Once the variable exists, glibc changes it by replacing
 * one pointer, and frees nothing that a reader may hold. */
void
emb_debuginfod_set_servers (const char *servers)
{

  if (inherited == NULL)
    inherited = g_intern_string (emb_debuginfod_get_servers () != NULL ? emb_debuginfod_get_servers () : "");
  g_setenv (DEBUGINFOD_URLS_ENV_VAR, servers != NULL ? servers : inherited, TRUE);
}

void
emb_debuginfod_restore_servers (GSubprocessLauncher *launcher)
{
  if (inherited != NULL && inherited[0] != '\0')
    g_subprocess_launcher_setenv (launcher, DEBUGINFOD_URLS_ENV_VAR, inherited, TRUE);
  else if (inherited != NULL)
    g_subprocess_launcher_unsetenv (launcher, DEBUGINFOD_URLS_ENV_VAR);
}

char *
emb_debuginfod_dup_cache_folder (void)
{
  const char *folder = g_getenv (DEBUGINFOD_CACHE_PATH_ENV_VAR);

  return folder != NULL ? g_strdup (folder)
                        : g_build_filename (g_get_user_cache_dir (), "debuginfod_client", NULL);
}

static int
on_progress (debuginfod_client *client, long done, long size)
{
  const Transfer *transfer = LIBRARY_FUNCTION (debuginfod_get_user_data) (client);
  const EmbFinder *finder = transfer->finder;

  if (finder->on_download != NULL)
    finder->on_download (transfer->name, MAX (done, 0), MAX (size, 0), finder->data);
  return g_cancellable_is_cancelled (finder->cancellable);
}

/* @source is the path of a source file, or NULL. */
static char *
fetch (const EmbFinder *finder, EmbDownload kind, const char *build_id, const char *name, const char *source)
{
  Transfer transfer = { finder, name };
  debuginfod_client *client = g_cancellable_is_cancelled (finder->cancellable) || get_library () == NULL
                                  ? NULL
                                  : LIBRARY_FUNCTION (debuginfod_begin) ();
  char *path = NULL;
  int fd;

  if (client == NULL)
    return NULL;
  LIBRARY_FUNCTION (debuginfod_set_user_data) (client, &transfer);
  LIBRARY_FUNCTION (debuginfod_set_progressfn) (client, on_progress);
  /* A length of 0 says that the ID is in hex. */
  if (source != NULL)
    fd = LIBRARY_FUNCTION (debuginfod_find_source) (client, (const guchar *) build_id, 0, source, &path);
  else
    fd = (kind == EMB_DOWNLOAD_DEBUG_INFO
              ? LIBRARY_FUNCTION (debuginfod_find_debuginfo)
              : LIBRARY_FUNCTION (debuginfod_find_executable)) (client, (const guchar *) build_id, 0, &path);
  LIBRARY_FUNCTION (debuginfod_end) (client);
  if (fd < 0)
    return NULL;
  close (fd);
  return path;
}

char *
emb_debuginfod_fetch (const EmbFinder *finder, EmbDownload kind, const char *build_id, const char *name)
{
  return fetch (finder, kind, build_id, name, NULL);
}

char *
emb_debuginfod_fetch_source (const EmbFinder *finder, const char *build_id, const char *path)
{
  return fetch (finder, EMB_DOWNLOAD_DEBUG_INFO, build_id, path, path);
}
