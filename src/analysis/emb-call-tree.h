/* The tree behind a flame graph. Below the root come the thread names and then the outermost functions, or,
 * in an inverted tree, the innermost functions and last of all the thread names.
 *
 * Nodes are numbered depth first, with siblings by name; 0 is the root. They are not stored. The tree keeps
 * its distinct stacks in order, with running sums, and works a node out from those when it is asked for. */
#pragma once

#include "analysis/emb-call-order.h"

typedef struct
{
  const char *label; /* interned; NULL for the root */
  guint32 function;  /* 0 for the root and for thread names */
  guint32 number;
  guint32 end; /* the node's descendants are the nodes between it and this one */
  guint32 depth;
  guint64 offset; /* the periods of everything to its left */
  EmbWeight total;
  EmbWeight self; /* in an inverted tree, only the root's children have any */
                  /*< private >*/
  guint32 branch; /* the first that passes through it */
} EmbCallNode;

typedef struct
{
  EmbModel *model;
  guint32 n_nodes;
  guint32 max_depth;
  gboolean is_inverted;
  EmbWeight total;
  EmbCallOrder *order;

  /*< private >*/
  /* For each *branch*, which is a distinct stack, and for one more behind the last. The nodes that the branch
   * before it lacks are its own, and have consecutive numbers. */
  EmbPacked positions; /* in the order */
  EmbDepths n_shared;  /* calls, with the branch before */
  EmbPacked first_nodes;
  EmbPacked periods_before, samples_before;

  EmbPacked milestones; /* the branch of every so many nodes */
} EmbCallTree;

/* @tally has paths, and is grouped by comm or, to leave the thread names out, by nothing. Returns NULL if
 * cancelled. */
EmbCallTree *emb_call_tree_new (EmbModel *model, const EmbTally *tally, gboolean is_inverted,
                                GCancellable *cancellable);
/* The same, with the stacks as @filters leave them. */
EmbCallTree *emb_call_tree_new_filtered (EmbModel *model, const EmbTally *tally,
                                         const EmbStackFilters *filters, gboolean is_inverted,
                                         GCancellable *cancellable);

/* With @weights for the leaves that @order was made of. Those without any are left out, and so are those
 * whose path in the order has @is_dropped set, unless that is NULL. */
EmbCallTree *emb_call_tree_new_for_order (EmbModel *model, EmbCallOrder *order, const EmbWeight *weights,
                                          const guint8 *is_dropped);

EmbCallTree *emb_call_tree_ref (EmbCallTree *self);
void emb_call_tree_unref (EmbCallTree *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbCallTree, emb_call_tree_unref)

EmbCallNode emb_call_tree_get (const EmbCallTree *self, guint32 node);

/* The same without `label` and `function`, which are the slowest to find. */
EmbCallNode emb_call_tree_measure (const EmbCallTree *self, guint32 node);

/* Adds those two. */
void emb_call_tree_name (const EmbCallTree *self, EmbCallNode *node);

/* The root's is the root. */
guint32 emb_call_tree_get_parent (const EmbCallTree *self, guint32 node);

/* Only that member of the node. */
guint32 emb_call_tree_get_end (const EmbCallTree *self, guint32 node);

static inline guint32
emb_call_tree_get_n_branches (const EmbCallTree *self)
{
  return self->positions.len - 1;
}

/* Of all branches before @branch, which may be the one behind the last. */
static inline EmbWeight
emb_call_tree_weigh_before (const EmbCallTree *self, guint32 branch)
{
  return (EmbWeight){ emb_packed_get (&self->periods_before, branch),
                      emb_packed_get (&self->samples_before, branch) };
}

/* For each branch, which of the order's paths it has. */
guint32 *emb_call_tree_dup_paths (const EmbCallTree *self);

typedef void (*EmbNodeVisitor) (guint32 node, guint32 parent, guint32 function, gpointer data);

/* Goes through all nodes but the root in order, far quicker than asking for each. */
void emb_call_tree_walk (const EmbCallTree *self, EmbNodeVisitor visitor, gpointer data,
                         GCancellable *cancellable);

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
  guint8 *functions; /* for each, whether it matches */
  guint8 *tasks;     /* the same for their names */
  EmbWeight total;   /* of the samples with a match anywhere in their stack */
} EmbMatches;

/* Finds the names that contain @text, without regard to case. */
EmbMatches emb_call_tree_search (const EmbCallTree *self, const char *text);
/* @node has its name. */
gboolean emb_matches_have (const EmbMatches *self, const EmbCallTree *tree, const EmbCallNode *node);
void emb_matches_clear (EmbMatches *self);
