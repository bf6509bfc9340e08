/* Stacks in the order in which a call tree has them, each with how many calls it shares with the one before.
 *
 * That says all about the tree's shape, and still does with any of the stacks left out. So they are sorted
 * once for all selections. Siblings go by name, and a stack follows those that continue it. */
#pragma once

#include "analysis/emb-call-paths.h"
#include "analysis/emb-tally.h"

typedef struct
{
  EmbCallPaths *paths;
  gboolean is_inverted;

  /* For each stack: */
  EmbPacked index; /* among the leaves that were given */
  EmbPacked group; /* a task that stands for the name of its threads; 0 for no name */
  EmbPacked path;  /* one of `paths` */
  EmbPacked depth; /* these two count the thread's name as a call */
  EmbPacked n_shared;
} EmbCallOrder;

/* Top-down. @paths and @new_paths come from emb_call_paths_new(). Leaves that were dropped there are left
 * out. */
EmbCallOrder *emb_call_order_new (EmbCallPaths *paths, const guint32 *new_paths, const EmbLeaves *leaves);

/* The same for the entries of @tally. */
EmbCallOrder *emb_call_order_new_for_tally (EmbCallPaths *paths, const guint32 *new_paths,
                                            const EmbTally *tally);

/* These are for the same leaves as @top_down. */
EmbCallOrder *emb_call_order_new_filtered (const EmbModel *model, EmbCallOrder *top_down,
                                           const EmbStackFilters *filters, gboolean merges_threads);
EmbCallOrder *emb_call_order_new_inverted (const EmbCallOrder *top_down);
EmbCallOrder *emb_call_order_ref (EmbCallOrder *self);
void emb_call_order_unref (EmbCallOrder *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbCallOrder, emb_call_order_unref)

static inline EmbLeaf
emb_call_order_get_leaf (const EmbCallOrder *self, gsize position)
{
  return (EmbLeaf){ emb_packed_get (&self->group, position), emb_packed_get (&self->path, position) };
}

/* The path whose function @leaf has at @depth in the tree, from 1; or 0 where it has the thread's name. */
guint32 emb_call_order_find_path (const EmbCallOrder *self, EmbLeaf leaf, guint32 depth);
