/* The tree behind a flame graph. Below the root come the thread names and then the outermost functions, or,
 * in an inverted tree, the innermost functions and last of all the thread names.
 *
 * Nodes are numbered depth first, with siblings by name; 0 is the root. They are not stored. The tree keeps
 * its distinct stacks in order, with running sums, and works a node out from those when it is asked for. */
#pragma once

#include "analysis/emb-call-order.h"
#include "analysis/emb-tally.h"

typedef struct
{
  const char *label; /* interned; NULL for the root */
  guint32 function;  /* 0 for the root and for thread names */
  guint32 number;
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
  guint32 n_nodes;
  guint32 max_depth;
  gboolean is_inverted;
  EmbWeight total;

  /*< private >*/
  EmbCallPaths paths;
  EMB_COLUMN (struct EmbCallBranch) branches; /* these two have one more item behind the last branch */
  EmbColumn32 first_nodes;
  EmbColumn32 milestones; /* the branch of every so many nodes */
} EmbCallTree;

/* @tally has paths, and is grouped by comm or, to leave the thread names out, by nothing. Returns NULL if
 * cancelled. */
EmbCallTree *emb_call_tree_new (EmbModel *model, const EmbTally *tally, gboolean is_inverted,
                                GCancellable *cancellable);
/* The same, with the stacks as @filters leave them. */
EmbCallTree *emb_call_tree_new_filtered (EmbModel *model, const EmbTally *tally,
                                         const EmbStackFilters *filters, gboolean is_inverted,
                                         GCancellable *cancellable);

/* With @weights for the leaves that @order was made of. Those without any are left out. */
EmbCallTree *emb_call_tree_new_for_order (EmbModel *model, const EmbCallOrder *order,
                                          const EmbWeight *weights);

EmbCallTree *emb_call_tree_ref (EmbCallTree *self);
void emb_call_tree_unref (EmbCallTree *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbCallTree, emb_call_tree_unref)

EmbCallNode emb_call_tree_get (const EmbCallTree *self, guint32 node);

/* The same without `label` and `function`, which are the slowest to find. */
EmbCallNode emb_call_tree_measure (const EmbCallTree *self, guint32 node);

/* Unless @node is the root, its parent is at `node[-1]`. */
typedef void (*EmbCallVisitor) (const EmbCallNode *node, gpointer data);

/* Goes through all nodes in order, far quicker than asking for each. */
void emb_call_tree_walk (const EmbCallTree *self, EmbCallVisitor visitor, gpointer data,
                         GCancellable *cancellable);

/* The same for one of @n_parts stretches of the nodes, which any core can take. Its first node's ancestors
 * lie in earlier parts; they go to @ancestor_visitor beforehand, from the root down. */
void emb_call_tree_walk_part (const EmbCallTree *self, guint part, guint n_parts,
                              EmbCallVisitor ancestor_visitor, EmbCallVisitor visitor, gpointer data,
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
gboolean emb_matches_have (const EmbMatches *self, const EmbCallTree *tree, guint32 node);
void emb_matches_clear (EmbMatches *self);
