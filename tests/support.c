#include "support.h"

#include <ftw.h>

#include <glib/gstdio.h>

const char *
data_path (const char *name)
{
  g_autofree char *path = g_test_build_filename (G_TEST_DIST, "data", name, NULL);

  return g_intern_string (path);
}

static void
remove_file (gpointer path)
{
  g_unlink (path);
  g_free (path);
}

const char *
write_scratch (gconstpointer data, gsize size)
{
  char *path;

  g_close (g_file_open_tmp ("emberline-test-XXXXXX", &path, NULL), NULL);
  g_assert_true (g_file_set_contents_full (path, data, (gssize) size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  g_test_queue_destroy (remove_file, path);
  return path;
}

static int
remove_entry (const char *path, const struct stat *status, int kind, struct FTW *place)
{
  return remove (path);
}

static char *scratch_home;

static void
remove_home (void)
{
  nftw (scratch_home, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void
use_scratch_home (void)
{
  scratch_home = g_dir_make_tmp ("emberline-test-XXXXXX", NULL);
  g_assert_true (g_setenv ("HOME", scratch_home, TRUE));
  g_assert_cmpstr (g_get_home_dir (), ==, scratch_home);
  atexit (remove_home);
}

EmbModel *
load_model (const char *path)
{
  g_autoptr (EmbSession) session = emb_session_new (
      path, &(EmbSymbolOptions){ .sysroot = (char *) data_path ("sysroot"), .skips_inlines = TRUE });
  g_autoptr (GError) error = NULL;

  emb_session_load (session, NULL, &error);
  g_assert_no_error (error);
  return emb_session_dup_model (session);
}

EmbModel *
load_text (const char *text)
{
  return load_model (write_scratch (text, strlen (text)));
}
