/* Finds the files that belong to a recorded binary. The build ID decides; a file that does not match is never
 * returned. Safe on any thread, while the model stands still. */
#pragma once

#include "model/emb-model.h"
#include "symbols/emb-elf.h"
#include "symbols/emb-symbol-options.h"

typedef struct
{
  const EmbSymbolOptions *options;
  const EmbInfo *info;
  GCancellable *cancellable;

  /* Called on any thread while a file for @name is downloaded; @size is 0 if unknown. May be NULL. */
  void (*on_download) (const char *name, guint64 done, guint64 size, gpointer data);
  gpointer data;

  gboolean wants_code; /* images are to be disassembled, and keep their files open */
} EmbFinder;

/* Any of the files may be NULL. */
typedef struct
{
  EmbElf *code;  /* the binary itself */
  EmbElf *debug; /* a separate file that tells more */
  gboolean saw_mismatch;
} EmbFiles;

EmbFiles emb_finder_find (const EmbFinder *self, const EmbBinary *binary);
void emb_files_clear (EmbFiles *self);

/* The file that dwz made of what @debug shares with others. @link and @build_id are as @debug gives them. */
EmbElf *emb_finder_find_shared (const EmbFinder *self, const EmbElf *debug, const char *link,
                                const char *build_id);

/* The paths, in the caches that perf fills, of the file called @name for @build_id. */
GPtrArray *emb_finder_list_cached (const EmbFinder *self, const char *build_id, const char *name);

/* Whether the recording was made on a machine with this one's name, or does not say. */
gboolean emb_finder_is_at_home (const EmbFinder *self);
