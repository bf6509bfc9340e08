/* The tree behind a flame graph. Below the root come the thread names and then the outermost functions, or,
 * in an inverted tree, the innermost functions and last of all the thread names. */
#pragma once

#include "analysis/emb-tally.h"

typedef struct
{
  const char *label; /* interned; NULL for the root */
  guint32 function;  /* 0 for the root and for thread names */
  guint32 parent;
  guint32 end; /* the node's descendants are the nodes between it and this one */
  guint32 depth;
  guint64 offset; /* the periods of everything to its left */
  EmbWeight total;
  EmbWeight self; /* in an inverted tree, only the root's children have any */
} EmbCallNode;

typedef struct
{
  EmbModel *model;
  EMB_COLUMN (EmbCallNode) nodes; /* depth first, and siblings by name; 0 is the root */
  guint32 max_depth;
  gboolean is_inverted;
} EmbCallTree;

/* @tally has paths, and is grouped by comm or, to leave the thread names out, by nothing. Returns NULL if
 * cancelled. */
EmbCallTree *emb_call_tree_new (EmbModel *model, const EmbTally *tally, gboolean is_inverted,
                                GCancellable *cancellable);
/* The same, with the stacks as @filters leave them. */
EmbCallTree *emb_call_tree_new_filtered (EmbModel *model, const EmbTally *tally,
                                         const EmbStackFilters *filters, gboolean is_inverted,
                                         GCancellable *cancellable);
typedef void (*EmbCallVisitor) (const EmbCallNode *node, gpointer data);

/* Goes through the nodes of the top-down tree in order, without keeping them, and without their `parent`,
 * `end`, `offset` and `total`. */
void emb_call_tree_visit (const EmbModel *model, const EmbTally *tally, const EmbStackFilters *filters,
                          EmbCallVisitor visitor, gpointer data, GCancellable *cancellable);

/* A tree while its nodes are added, depth first. */
typedef struct
{
  EmbCallTree *tree;
  guint32 node;   /* the innermost that may get more children */
  guint64 offset; /* the periods of all that is closed */
} EmbCallGrowth;

/* Begins with the root, and room for @max_nodes. */
EmbCallGrowth emb_call_growth_begin (EmbModel *model, gboolean is_inverted, gsize max_nodes);

/* Closes what is open and returns the tree, or NULL if cancelled. */
EmbCallTree *emb_call_growth_finish (EmbCallGrowth *self, GCancellable *cancellable);

static inline void
emb_call_growth_open (EmbCallGrowth *self, const char *label, guint32 function)
{
  EmbCallTree *tree = self->tree;
  guint32 depth = tree->nodes.at[self->node].depth + 1;

  emb_column_append (&tree->nodes,
                     (EmbCallNode){ label, function, self->node, .depth = depth, .offset = self->offset });
  self->node = tree->nodes.len - 1;
  tree->max_depth = MAX (tree->max_depth, depth);
}

/* For samples that end in the open node. They lie to the right of its children. */
static inline void
emb_call_growth_add (EmbCallGrowth *self, EmbWeight weight)
{
  emb_weight_add (&self->tree->nodes.at[self->node].self, weight);
  emb_weight_add (&self->tree->nodes.at[self->node].total, weight);
}

static inline void
emb_call_growth_close (EmbCallGrowth *self)
{
  EmbCallNode *nodes = self->tree->nodes.at, *node = &nodes[self->node];

  node->end = self->tree->nodes.len;
  self->offset += node->self.period;
  emb_weight_add (&nodes[node->parent].total, node->total);
  if (self->tree->is_inverted)
    node->self = node->depth == 1 ? node->total : (EmbWeight){ 0 };
  self->node = node->parent;
}

EmbCallTree *emb_call_tree_ref (EmbCallTree *self);
void emb_call_tree_unref (EmbCallTree *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbCallTree, emb_call_tree_unref)

/* The node at @depth that covers @offset, among the descendants of @node; failing that, the deepest above it.
 */
guint32 emb_call_tree_descend (const EmbCallTree *self, guint32 node, guint32 depth, guint64 offset);

/* @parent itself if it has none. */
guint32 emb_call_tree_find_heaviest_child (const EmbCallTree *self, guint32 parent);

/* The node that is reached by the same calls as @node is in @other, or as far along them as this tree goes.
 */
guint32 emb_call_tree_follow (const EmbCallTree *self, const EmbCallTree *other, guint32 node);

typedef struct
{
  guint8 *is_match; /* for each node */
  EmbWeight total;  /* of the samples with a match anywhere in their stack */
} EmbMatches;

/* Finds the names that contain @text, without regard to case. Free `is_match` after use. */
EmbMatches emb_call_tree_search (const EmbCallTree *self, const char *text);
