#pragma once

#include <glib.h>

/* What the user says about finding names. Zeroed, it says nothing. */
typedef struct
{
  char *sysroot;
  char *kallsyms;
  GStrv files; /* binaries, debug files or a vmlinux, each used for whatever it matches */
  gboolean skips_inlines;
  gboolean uses_debuginfod;
} EmbSymbolOptions;

void emb_symbol_options_set (EmbSymbolOptions *self, const EmbSymbolOptions *source);
void emb_symbol_options_clear (EmbSymbolOptions *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbSymbolOptions, emb_symbol_options_clear)

/* Takes a folder as the sysroot, an ELF file as one of the files, or a kallsyms table. */
gboolean emb_symbol_options_add (EmbSymbolOptions *self, const char *path, GError **error);
