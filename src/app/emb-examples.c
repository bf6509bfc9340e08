#include "app/emb-examples.h"

#include <gio/gio.h>

static gboolean
unpack (const char *folder, const char *name, GError **error)
{
  g_autofree char *resource = g_build_filename (EMB_RESOURCES, "examples", name, NULL);
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *parent = g_path_get_dirname (path);
  g_autoptr (GBytes) bytes = g_resources_lookup_data (resource, G_RESOURCE_LOOKUP_FLAGS_NONE, error);

  g_mkdir_with_parents (parent, 0700);
  return bytes != NULL
         && g_file_set_contents_full (path, g_bytes_get_data (bytes, NULL), (gssize) g_bytes_get_size (bytes),
                                      G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

char *
emb_examples_unpack (const char *name, EmbSymbolOptions *symbol_options, GError **error)
{
  g_autofree char *folder = g_build_filename (g_get_user_cache_dir (), "emberline", "examples", NULL);

  /* The source comes first, or it would seem to have changed since. */
  if (!unpack (folder, "sysroot/tmp/indexer.c", error) || !unpack (folder, name, error)
      || !unpack (folder, "kallsyms", error) || !unpack (folder, "sysroot/tmp/indexer", error))
    return NULL;
  symbol_options->sysroot = g_build_filename (folder, "sysroot", NULL);
  symbol_options->kallsyms = g_build_filename (folder, "kallsyms", NULL);
  return g_build_filename (folder, name, NULL);
}
