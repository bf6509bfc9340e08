#pragma once

#include <glib.h>

/* Where the user says that the recorded machine's files are. Either may be NULL. */
typedef struct
{
  char *sysroot;
  char *kallsyms;
} EmbSymbolPaths;

static inline void
emb_symbol_paths_clear (EmbSymbolPaths *self)
{
  g_clear_pointer (&self->sysroot, g_free);
  g_clear_pointer (&self->kallsyms, g_free);
}

static inline void
emb_symbol_paths_set (EmbSymbolPaths *self, const EmbSymbolPaths *source)
{
  EmbSymbolPaths copy = { g_strdup (source->sysroot), g_strdup (source->kallsyms) };

  emb_symbol_paths_clear (self);
  *self = copy;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbSymbolPaths, emb_symbol_paths_clear)

/* The entry for @build_id in perf's cache: a folder, or in old caches the file itself. */
static inline char *
emb_build_id_dup_cache_path (const char *build_id)
{
  return g_strdup_printf ("%s/.debug/.build-id/%.2s/%s", g_get_home_dir (), build_id, build_id + 2);
}
