/* Stacks in the order in which a call tree has them, each with how many calls it shares with the one before.
 *
 * That says all about the tree's shape, and still does with any of the stacks left out. So they are sorted
 * once for all selections. Siblings go by name, and a stack follows those that continue it. */
#pragma once

#include "analysis/emb-stack-filter.h"

/* A stack of functions in the threads of one name. */
typedef struct
{
  guint32 group; /* a task that stands for its name; 0 for no name */
  guint32 path;
} EmbCallLeaf;

typedef struct
{
  guint32 depth;
  guint32 jump; /* an ancestor, so chosen that any other is logarithmically few jumps and parents away */
} EmbCallRung;

typedef struct
{
  gboolean is_inverted;
  EMB_COLUMN (EmbPath) filtered;
  EMB_COLUMN (EmbCallRung) rungs; /* for each of those */
} EmbCallPaths;

typedef struct
{
  EmbCallLeaf leaf; /* with a filtered path */
  guint32 index;    /* among the leaves that were given */
  guint32 depth;    /* these two count the thread's name as a call */
  guint32 n_shared;
} EmbCallItem;

typedef struct
{
  EmbCallPaths paths;
  EMB_COLUMN (EmbCallItem) items;
} EmbCallOrder;

typedef enum
{
  EMB_CALLS_INVERTED = 1 << 0,
  EMB_CALLS_MERGE_THREADS = 1 << 1,
} EmbCallFlags;

/* @leaves have the model's paths. Those that @filters drop get no item. */
EmbCallOrder emb_call_order_new (const EmbModel *model, const EmbCallLeaf *leaves, gsize n_leaves,
                                 const EmbStackFilters *filters, EmbCallFlags flags);
EmbCallOrder emb_call_order_copy (const EmbCallOrder *self);
void emb_call_order_clear (EmbCallOrder *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbCallOrder, emb_call_order_clear)

EmbCallPaths emb_call_paths_copy (const EmbCallPaths *self);
void emb_call_paths_clear (EmbCallPaths *self);

/* The path whose function @leaf has at @depth in the tree, from 1; or 0 where it has the thread's name. */
guint32 emb_call_paths_find (const EmbCallPaths *self, EmbCallLeaf leaf, guint32 depth);
