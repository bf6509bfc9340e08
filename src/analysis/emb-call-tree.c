#include "analysis/emb-call-tree.h"

#define CANCEL_STEP 4096
#define MAX_NODES (G_MAXUINT32 / 2)

/* The nodes of one stack that the stack before it lacks. They are numbered from the root outwards. */
typedef struct
{
  EmbCallLeaf leaf;
  guint32 n_shared;       /* calls, with the branch before */
  guint32 previous, next; /* the nearest branches that share fewer */
  EmbWeight before;       /* of all earlier branches */
} Branch;

/* Each column has one more item, behind the last branch. */
typedef struct
{
  EmbModel *model;
  EmbCallPaths paths;
  EMB_COLUMN (Branch) branches;
  EmbColumn32 first_nodes;
  guint32 max_depth;
} Branches;

static inline guint32
get_depth (const Branches *self, guint32 branch)
{
  return self->branches.at[branch].n_shared + self->first_nodes.at[branch + 1] - self->first_nodes.at[branch];
}

static void
link_branches (Branch *branches, guint32 n)
{
  for (guint32 i = 1; i < n; i++)
    for (guint32 other = i - 1; branches[i].n_shared > 0; other = branches[other].previous)
      if (branches[other].n_shared < branches[i].n_shared)
        {
          branches[i].previous = other;
          break;
        }
  for (guint32 i = n; i-- > 0;)
    for (guint32 other = i + 1; branches[i].n_shared > 0; other = branches[other].next)
      if (branches[other].n_shared < branches[i].n_shared)
        {
          branches[i].next = other;
          break;
        }
}

static Branches
branches_new (EmbModel *model, const EmbCallOrder *order, const EmbWeight *weights)
{
  Branches self = { model, emb_call_paths_copy (&order->paths) };
  guint32 n_nodes = 1, n_shared = 0, last_depth = 0;
  EmbWeight sum = { 0 };

  emb_column_untyped_grow (&self.branches.untyped, order->items.len + 1, sizeof (Branch));
  for (const EmbCallItem *item = order->items.at; item < order->items.at + order->items.len; item++)
    {
      EmbWeight weight = weights[item->index];
      guint32 depth = n_nodes < MAX_NODES ? item->depth : 0;

      n_shared = MIN (n_shared, MIN (item->n_shared, depth));
      if ((weight.n_samples | weight.period) == 0)
        continue;
      if (n_shared < MAX (depth, last_depth) || self.branches.len == 0)
        {
          emb_column_append (&self.branches, (Branch){ item->leaf, n_shared, .before = sum });
          emb_column_append (&self.first_nodes, n_nodes);
          n_nodes += depth - n_shared;
          self.max_depth = MAX (self.max_depth, depth);
        }
      emb_weight_add (&sum, weight);
      n_shared = last_depth = depth;
    }
  emb_column_append (&self.branches, (Branch){ .before = sum });
  emb_column_append (&self.first_nodes, n_nodes);
  link_branches (self.branches.at, self.branches.len - 1);
  return self;
}

static void
branches_clear (Branches *self)
{
  emb_call_paths_clear (&self->paths);
  emb_column_clear (&self->branches);
  emb_column_clear (&self->first_nodes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Branches, branches_clear)

/* The first branch, from @end on, that does not pass through the node at @depth. */
static inline guint32
find_end (const Branches *self, guint32 end, guint32 depth)
{
  while (self->branches.at[end].n_shared >= depth)
    end = self->branches.at[end].next;
  return end;
}

static inline EmbWeight
weigh (const Branches *self, guint32 first, guint32 end)
{
  EmbWeight before = self->branches.at[first].before, after = self->branches.at[end].before;

  return (EmbWeight){ after.period - before.period, after.n_samples - before.n_samples };
}

/* For the node at @depth that the branches from @first up to @end pass through. */
static inline void
measure (const Branches *self, guint32 first, guint32 end, guint32 depth, EmbCallNode *node)
{
  node->end = self->first_nodes.at[end];
  node->depth = depth;
  node->offset = self->branches.at[first].before.period;
  node->total = weigh (self, first, end);
  if (self->paths.is_inverted)
    node->self = depth == 1 ? node->total : (EmbWeight){ 0 };
  else
    node->self =
        first < end && get_depth (self, end - 1) == depth ? weigh (self, end - 1, end) : (EmbWeight){ 0 };
}

/* The path 0 stands for the thread's name. */
static inline void
name (const Branches *self, const Branch *branch, guint32 path, EmbCallNode *node)
{
  node->function = self->paths.filtered.at[path].function;
  node->label = path != 0 ? self->model->names.functions.at[node->function].label
                          : emb_task_get_label (&self->model->tasks.at[branch->leaf.group]);
}

static void
add_nodes (const Branches *self, EmbCallTree *tree, GCancellable *cancellable)
{
  g_autofree EmbCallNode *nodes = g_new0 (EmbCallNode, self->max_depth + 1); /* by depth */
  g_autofree guint32 *numbers = g_new0 (guint32, self->max_depth + 1);
  guint32 n = self->branches.len - 1, number = 1;

  measure (self, 0, n, 0, &nodes[0]);
  emb_column_append (&tree->nodes, nodes[0]);
  for (guint32 i = 0; i < n && (i % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable)); i++)
    {
      const Branch *branch = &self->branches.at[i];
      guint32 top = branch->n_shared + 1, bottom = get_depth (self, i), end = i + 1;
      guint32 path =
          self->paths.is_inverted ? emb_call_paths_find (&self->paths, branch->leaf, top) : branch->leaf.path;

      for (guint32 depth = bottom; depth >= top; depth--, path = self->paths.filtered.at[path].parent)
        {
          end = find_end (self, end, depth);
          measure (self, i, end, depth, &nodes[depth]);
          name (self, branch, path, &nodes[self->paths.is_inverted ? top + bottom - depth : depth]);
        }
      for (guint32 depth = top; depth <= bottom; depth++)
        {
          numbers[depth] = number++;
          nodes[depth].parent = numbers[depth - 1];
          emb_column_append (&tree->nodes, nodes[depth]);
        }
    }
}

static EmbCallTree *
make_tree (const Branches *branches, GCancellable *cancellable)
{
  g_autoptr (EmbCallTree) self = g_atomic_rc_box_new0 (EmbCallTree);

  self->model = emb_model_ref (branches->model);
  self->max_depth = branches->max_depth;
  self->is_inverted = branches->paths.is_inverted;
  emb_column_untyped_grow (&self->nodes.untyped, emb_column_last (&branches->first_nodes),
                           sizeof (EmbCallNode));
  add_nodes (branches, self, cancellable);
  return g_cancellable_is_cancelled (cancellable) ? NULL : g_steal_pointer (&self);
}

EmbCallTree *
emb_call_tree_new_for_order (EmbModel *model, const EmbCallOrder *order, const EmbWeight *weights,
                             GCancellable *cancellable)
{
  g_auto (Branches) branches = branches_new (model, order, weights);

  return make_tree (&branches, cancellable);
}

static Branches
branches_new_for_tally (EmbModel *model, const EmbTally *tally, const EmbStackFilters *filters,
                        gboolean is_inverted)
{
  g_autofree EmbCallLeaf *leaves = g_new (EmbCallLeaf, tally->len);
  g_autofree EmbWeight *weights = g_new0 (EmbWeight, tally->len);
  g_auto (EmbCallOrder) order = { 0 };

  for (gsize i = 0; i < tally->len; i++)
    {
      leaves[i] = (EmbCallLeaf){ tally->at[i].group, tally->at[i].path };
      weights[i] = tally->at[i].weight;
    }
  order = emb_call_order_new (model, leaves, tally->len, filters, is_inverted ? EMB_CALLS_INVERTED : 0);
  return branches_new (model, &order, weights);
}

EmbCallTree *
emb_call_tree_new (EmbModel *model, const EmbTally *tally, gboolean is_inverted, GCancellable *cancellable)
{
  return emb_call_tree_new_filtered (model, tally, &(EmbStackFilters){ 0 }, is_inverted, cancellable);
}

EmbCallTree *
emb_call_tree_new_filtered (EmbModel *model, const EmbTally *tally, const EmbStackFilters *filters,
                            gboolean is_inverted, GCancellable *cancellable)
{
  g_auto (Branches) branches = branches_new_for_tally (model, tally, filters, is_inverted);

  return make_tree (&branches, cancellable);
}

EmbCallTree *
emb_call_tree_ref (EmbCallTree *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbCallTree *self = data;

  emb_column_clear (&self->nodes);
  emb_model_unref (self->model);
}

void
emb_call_tree_unref (EmbCallTree *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

guint32
emb_call_tree_descend (const EmbCallTree *self, guint32 node, guint32 depth, guint64 offset)
{
  const EmbCallNode *nodes = self->nodes.at;

  for (guint32 child = node + 1; nodes[node].depth < depth && child < nodes[node].end;)
    {
      if (offset - nodes[child].offset < nodes[child].total.period)
        node = child++;
      else
        child = nodes[child].end;
    }
  return node;
}

guint32
emb_call_tree_find_heaviest_child (const EmbCallTree *self, guint32 parent)
{
  const EmbCallNode *nodes = self->nodes.at;
  guint32 best = parent;

  for (guint32 child = parent + 1; child < nodes[parent].end; child = nodes[child].end)
    if (best == parent || nodes[child].total.period > nodes[best].total.period)
      best = child;
  return best;
}

guint32
emb_call_tree_follow (const EmbCallTree *self, const EmbCallTree *other, guint32 node)
{
  guint32 depth = other->nodes.at[node].depth;
  g_autofree guint32 *calls = g_new (guint32, depth + 1);
  const EmbCallNode *nodes = self->nodes.at;
  gboolean is_same_names = self->model->names.serial == other->model->names.serial;
  guint32 found = 0;

  for (guint32 i = depth; i > 0; i--, node = other->nodes.at[node].parent)
    calls[i] = node;
  for (guint32 child = 1; nodes[found].depth < depth && child < nodes[found].end;)
    {
      const EmbCallNode *wanted = &other->nodes.at[calls[nodes[found].depth + 1]];

      if (is_same_names ? nodes[child].label == wanted->label && nodes[child].function == wanted->function
                        : g_str_equal (nodes[child].label, wanted->label))
        found = child++;
      else
        child = nodes[child].end;
    }
  return found;
}

static gboolean
contains (const char *label, const char *folded_text)
{
  g_autofree char *folded = g_utf8_casefold (label, -1);

  return strstr (folded, folded_text) != NULL;
}

EmbMatches
emb_call_tree_search (const EmbCallTree *self, const char *text)
{
  enum
  {
    UNTRIED,
    NO,
    YES
  };
  g_autofree char *folded = g_utf8_casefold (text, -1);
  g_autofree guint8 *verdicts = g_malloc0 (self->model->names.functions.len);
  EmbMatches matches = { .is_match = g_malloc0 (self->nodes.len) };
  guint32 counted_until = 0;

  for (guint32 i = 1; i < self->nodes.len; i++)
    {
      const EmbCallNode *node = &self->nodes.at[i];

      if (verdicts[node->function] == UNTRIED || node->function == 0)
        verdicts[node->function] = contains (node->label, folded) ? YES : NO;
      matches.is_match[i] = verdicts[node->function] == YES;
      if (matches.is_match[i] && i >= counted_until)
        {
          emb_weight_add (&matches.total, node->total);
          counted_until = node->end;
        }
    }
  return matches;
}
