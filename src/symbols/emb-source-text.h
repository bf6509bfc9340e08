/* Finds and reads the source files that debug information names. */
#pragma once

#include <time.h>

#include "symbols/emb-finder.h"

/* What the user says about where sources are. Zeroed, it says nothing. */
typedef struct
{
  GStrv maps;    /* each "OLD=NEW": paths in the folder OLD are now in NEW. Later ones win. */
  GStrv folders; /* each may hold any tail of a path */
  gboolean uses_debuginfod;
} EmbSourceOptions;

void emb_source_options_clear (EmbSourceOptions *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbSourceOptions, emb_source_options_clear)

/* One file was compiled as @recorded and is now at @actual. Cuts off the end that the two share, which leaves
 * the folders that map its neighbours too. */
void emb_source_paths_cut (char *recorded, char *actual);

typedef struct
{
  char *path;  /* where it was found */
  GStrv lines; /* UTF-8 without line ends, and without control characters other than tabs */
  guint32 n_lines;
  struct timespec modified; /* zero for a download, which is the text that was compiled */
} EmbSourceText;

/* Returns NULL unless a regular file is found. @binary_path and @build_id may be NULL. */
EmbSourceText *emb_source_text_find (const EmbFinder *finder, const EmbSourceOptions *options,
                                     const char *path, const char *binary_path, const char *build_id);
void emb_source_text_free (EmbSourceText *self);

/* Lines count from 1. Returns NULL if @self is, or has no such line. */
const char *emb_source_text_get_line (const EmbSourceText *self, guint32 line);
