/* The filtered paths, each only once, and numbered depth first with the last name first.
 *
 * So counting down gives the order of a call tree, and whatever follows that order finds them side by side.
 */
#pragma once

#include "analysis/emb-depths.h"
#include "analysis/emb-stack-filter.h"

typedef struct
{
  EmbPaths sorted;
  EmbDepths depths;

  /* How many functions and tasks come before each by name. One counted block has both. */
  guint32 *function_ranks, *task_ranks;
  guint32 n_ranks;
} EmbCallPaths;

/* Filters the paths of @source or, if that is NULL, the model's. Sets @new_paths to what has become of each,
 * which may be EMB_DROPPED_PATH; or to NULL if each is as it was. */
EmbCallPaths *emb_call_paths_new (const EmbModel *model, const EmbCallPaths *source,
                                  const EmbStackFilters *filters, guint32 **new_paths);
EmbCallPaths *emb_call_paths_ref (EmbCallPaths *self);
void emb_call_paths_unref (EmbCallPaths *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbCallPaths, emb_call_paths_unref)

/* The first @depth calls of @path. */
static inline guint32
emb_call_paths_find (const EmbCallPaths *self, guint32 path, guint32 depth)
{
  return emb_depths_find (&self->depths, path, -1, depth + 1);
}
