/* Yields the call trees of one selection after another, without hashing or sorting for each.
 *
 * It numbers the distinct (thread name, path) of an event's rows, and keeps those in the order of each tree.
 * A selection then takes one pass over its rows and one over that order. Safe on any thread. */
#pragma once

#include "analysis/emb-call-tree.h"

typedef struct EmbCallIndex EmbCallIndex;

/* For the event and the stack filters of @selection. Takes over from @previous, which may be NULL, what still
 * holds; that may be all of it. */
EmbCallIndex *emb_call_index_new (EmbModel *model, const EmbSelection *selection, gboolean merges_threads,
                                  EmbCallIndex *previous);
void emb_call_index_unref (EmbCallIndex *self);

/* The tree that emb_call_tree_new_filtered() makes of a tally. Returns NULL if cancelled. */
EmbCallTree *emb_call_index_dup_tree (EmbCallIndex *self, const EmbSelection *selection, gboolean is_inverted,
                                      GCancellable *cancellable);
