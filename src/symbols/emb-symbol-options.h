#pragma once

#include "base/emb-pool.h"

/* What the user says about finding names. Zeroed, it says nothing. */
typedef struct EmbSymbolOptions
{
  char *sysroot;
  char *kallsyms;
  GStrv files; /* binaries, debug files or a vmlinux, each used for whatever it matches */
  gboolean skips_inlines;
  gboolean uses_debuginfod;
  GStrv folders; /* further places to look in; their files count only by build ID */
} EmbSymbolOptions;

void emb_symbol_options_set (EmbSymbolOptions *self, const EmbSymbolOptions *source);
void emb_symbol_options_clear (EmbSymbolOptions *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbSymbolOptions, emb_symbol_options_clear)

/* A copy that lives as long as @pool. */
const EmbSymbolOptions *emb_symbol_options_keep (const EmbSymbolOptions *self, EmbPool *pool);

/* Takes a folder as the sysroot, an ELF file as one of the files, or a kallsyms table. */
gboolean emb_symbol_options_add (EmbSymbolOptions *self, const char *path, GError **error);
