#include "analysis/emb-call-tree.h"

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN
#define MILESTONE_STEP 16
#define LOOKAHEAD 16
#define MAX_NODES (G_MAXUINT32 / 2)

static inline void
add_branch (EmbCallTree *self, gsize position, guint32 n_shared, guint32 depth)
{
  emb_packed_append (&self->positions, position);
  emb_packed_append (&self->n_shared.values, n_shared);
  emb_packed_append (&self->first_nodes, self->n_nodes);
  emb_packed_append (&self->periods_before, self->total.period);
  emb_packed_append (&self->samples_before, self->total.n_samples);
  self->n_nodes += depth - n_shared;
  self->max_depth = MAX (self->max_depth, depth);
  while (self->milestones.len * MILESTONE_STEP < self->n_nodes)
    emb_packed_append (&self->milestones, self->positions.len - 1);
}

/* Of a block of the order's stacks. */
static void
gather_weights (const EmbCallOrder *order, gsize base, const EmbWeight *weights, const guint8 *is_dropped,
                EmbWeight gathered[BLOCK_LEN])
{
  guint64 items[BLOCK_LEN];

  emb_packed_unpack (&order->index, base, items);
  for (gsize i = 0; i < BLOCK_LEN; i++)
    gathered[i] = weights[items[i]];
  if (is_dropped == NULL)
    return;
  emb_packed_unpack (&order->path, base, items);
  for (gsize i = 0; i < BLOCK_LEN; i++)
    if (is_dropped[items[i]])
      gathered[i] = (EmbWeight){ 0 };
}

EmbCallTree *
emb_call_tree_new_for_order (EmbModel *model, EmbCallOrder *order, const EmbWeight *weights,
                             const guint8 *is_dropped)
{
  EmbCallTree self = { emb_model_ref (model), 1, .is_inverted = order->is_inverted,
                       .order = emb_call_order_ref (order) };
  guint32 n_shared = 0, last_depth = 0;

  for (gsize base = 0; base < order->index.len; base += BLOCK_LEN)
    {
      guint64 depths[BLOCK_LEN], shares[BLOCK_LEN];
      EmbWeight gathered[BLOCK_LEN];

      gather_weights (order, base, weights, is_dropped, gathered);
      emb_packed_unpack (&order->depth, base, depths);
      emb_packed_unpack (&order->n_shared, base, shares);
      for (gsize i = 0; i < MIN (order->index.len - base, BLOCK_LEN); i++)
        {
          guint32 depth = self.n_nodes < MAX_NODES ? depths[i] : 0;

          n_shared = MIN (n_shared, MIN (shares[i], depth));
          if ((gathered[i].n_samples | gathered[i].period) == 0)
            continue;
          if (n_shared < MAX (depth, last_depth) || self.positions.len == 0)
            add_branch (&self, base + i, n_shared, depth);
          emb_weight_add (&self.total, gathered[i]);
          n_shared = last_depth = depth;
        }
    }
  add_branch (&self, order->index.len, 0, 0);
  emb_depths_index (&self.n_shared);
  return g_atomic_rc_box_dup (sizeof self, &self);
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
  g_autofree EmbWeight *weights = NULL;
  g_autofree guint32 *new_paths = NULL;
  g_autoptr (EmbCallPaths) paths = NULL;
  g_autoptr (EmbCallOrder) top_down = NULL;
  g_autoptr (EmbCallOrder) inverted = NULL;

  if (g_cancellable_is_cancelled (cancellable))
    return NULL;
  paths = emb_call_paths_new (model, NULL, filters, &new_paths);
  top_down = emb_call_order_new_for_tally (paths, new_paths, tally);
  inverted = is_inverted ? emb_call_order_new_inverted (top_down) : NULL;
  weights = g_new0 (EmbWeight, tally->len + 1);
  for (gsize i = 0; i < tally->len; i++)
    weights[i] = tally->at[i].weight;
  return emb_call_tree_new_for_order (model, is_inverted ? inverted : top_down, weights, NULL);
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

  emb_call_order_unref (self->order);
  emb_packed_clear (&self->positions);
  emb_depths_clear (&self->n_shared);
  emb_packed_clear (&self->first_nodes);
  emb_packed_clear (&self->periods_before);
  emb_packed_clear (&self->samples_before);
  emb_packed_clear (&self->milestones);
  emb_model_unref (self->model);
}

void
emb_call_tree_unref (EmbCallTree *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

/* Where a node is: on the first branch that passes through it. */
typedef struct
{
  guint32 branch;
  guint32 depth;
} Spot;

static inline guint32
get_first_node (const EmbCallTree *self, guint32 branch)
{
  return emb_packed_get (&self->first_nodes, branch);
}

static inline EmbLeaf
get_leaf (const EmbCallTree *self, guint32 branch)
{
  return emb_call_order_get_leaf (self->order, emb_packed_get (&self->positions, branch));
}

static inline Spot
locate (const EmbCallTree *self, guint32 node)
{
  guint32 branch;

  if (node == 0)
    return (Spot){ 0 };
  for (branch = emb_packed_get (&self->milestones, node / MILESTONE_STEP);
       get_first_node (self, branch + 1) <= node;)
    branch++;
  return (Spot){ branch,
                 emb_depths_get (&self->n_shared, branch) + 1 + node - get_first_node (self, branch) };
}

guint32
emb_call_tree_get_parent (const EmbCallTree *self, guint32 node)
{
  Spot spot = locate (self, node);
  guint32 branch;

  if (spot.depth <= 1)
    return 0;
  branch = emb_depths_find (&self->n_shared, spot.branch, -1, spot.depth - 1);
  return get_first_node (self, branch) + spot.depth - 2 - emb_depths_get (&self->n_shared, branch);
}

/* The first later branch that does not pass through the node. */
static inline guint32
find_end (const EmbCallTree *self, Spot spot)
{
  return spot.depth == 0 ? emb_call_tree_get_n_branches (self)
                         : emb_depths_find (&self->n_shared, spot.branch + 1, 1, spot.depth);
}

guint32
emb_call_tree_get_end (const EmbCallTree *self, guint32 node)
{
  return get_first_node (self, find_end (self, locate (self, node)));
}

EmbCallNode
emb_call_tree_measure (const EmbCallTree *self, guint32 number)
{
  Spot spot = locate (self, number);
  guint32 end = find_end (self, spot);
  EmbWeight before = emb_call_tree_weigh_before (self, spot.branch),
            after = emb_call_tree_weigh_before (self, end);
  EmbCallNode node = { .number = number,
                       .end = get_first_node (self, end),
                       .depth = spot.depth,
                       .offset = before.period,
                       .total = emb_weight_subtract (after, before),
                       .branch = spot.branch };

  /* A branch that stops at the node is the last that passes through it. */
  if (self->is_inverted)
    node.self = spot.depth == 1 ? node.total : (EmbWeight){ 0 };
  else if (end > 0
           && emb_depths_get (&self->n_shared, end - 1) + node.end - get_first_node (self, end - 1)
                  == spot.depth)
    node.self = emb_weight_subtract (after, emb_call_tree_weigh_before (self, end - 1));
  return node;
}

void
emb_call_tree_name (const EmbCallTree *self, EmbCallNode *node)
{
  EmbLeaf leaf;
  guint32 path;

  if (node->number == 0)
    return;
  leaf = get_leaf (self, node->branch);
  path = emb_call_order_find_path (self->order, leaf, node->depth);
  node->function = self->order->paths->sorted.at[path].function;
  node->label = path != 0 ? self->model->names.functions.at[node->function].label
                          : emb_task_get_label (&self->model->tasks.at[leaf.group]);
}

EmbCallNode
emb_call_tree_get (const EmbCallTree *self, guint32 number)
{
  EmbCallNode node = emb_call_tree_measure (self, number);

  emb_call_tree_name (self, &node);
  return node;
}

guint32 *
emb_call_tree_dup_paths (const EmbCallTree *self)
{
  const EmbPacked path_at =
      self->order->path; /* a copy, which the compiler knows the result not to overlap */
  guint32 n = emb_call_tree_get_n_branches (self), *paths = g_new (guint32, n + 1);

  for (gsize base = 0; base < n; base += BLOCK_LEN)
    {
      guint64 positions[BLOCK_LEN];

      emb_packed_unpack (&self->positions, base, positions);
      for (gsize i = 0; i < MIN (n - base, BLOCK_LEN); i++)
        paths[base + i] = emb_packed_get (&path_at, positions[i]);
    }
  return paths;
}

/* Fills in those of a branch with @path, from the depth @top to @bottom. */
static inline void
list_functions (const EmbCallTree *self, guint32 path, guint32 top, guint32 bottom, guint32 *functions)
{
  const EmbPath *paths = self->order->paths->sorted.at;

  if (self->is_inverted && top <= bottom)
    path = emb_call_order_find_path (self->order, (EmbLeaf){ 0, path }, top);
  for (guint32 depth = bottom; depth >= top; depth--, path = paths[path].parent)
    functions[self->is_inverted ? top + bottom - depth : depth] = paths[path].function;
}

void
emb_call_tree_walk (const EmbCallTree *self, EmbNodeVisitor visitor, gpointer data, GCancellable *cancellable)
{
  g_autofree guint32 *paths = emb_call_tree_dup_paths (self);
  g_autofree guint32 *functions = g_new0 (guint32, self->max_depth + 1);
  g_autofree guint32 *numbers = g_new0 (guint32, self->max_depth + 1); /* by depth */
  guint32 n_branches = emb_call_tree_get_n_branches (self), node = 1;

  for (guint32 i = 0; i < n_branches && (i % BLOCK_LEN != 0 || !g_cancellable_is_cancelled (cancellable));
       i++)
    {
      guint32 top = emb_depths_get (&self->n_shared, i) + 1,
              bottom = top + get_first_node (self, i + 1) - node - 1;

      __builtin_prefetch (&self->order->paths->sorted.at[paths[MIN (i + LOOKAHEAD, n_branches - 1)]]);
      list_functions (self, paths[i], top, bottom, functions);
      for (guint32 depth = top; depth <= bottom; depth++, node++)
        {
          numbers[depth] = node;
          visitor (node, numbers[depth - 1], functions[depth], data);
        }
    }
}

guint32
emb_call_tree_descend (const EmbCallTree *self, guint32 node, guint32 depth, guint64 offset)
{
  EmbCallNode found = emb_call_tree_measure (self, node);

  for (guint32 i = node + 1; found.depth < depth && i < found.end;)
    {
      EmbCallNode child = emb_call_tree_measure (self, i);

      i = child.end;
      if (offset - child.offset < child.total.period)
        {
          found = child;
          i = child.number + 1;
        }
    }
  return found.number;
}

guint32
emb_call_tree_find_heaviest_child (const EmbCallTree *self, guint32 parent)
{
  guint32 best = parent, end = emb_call_tree_measure (self, parent).end;
  guint64 most = 0;

  for (guint32 i = parent + 1; i < end;)
    {
      EmbCallNode child = emb_call_tree_measure (self, i);

      if (best == parent || child.total.period > most)
        {
          best = i;
          most = child.total.period;
        }
      i = child.end;
    }
  return best;
}

guint32
emb_call_tree_follow (const EmbCallTree *self, const EmbCallTree *other, guint32 node)
{
  guint32 depth = emb_call_tree_measure (other, node).depth, found = 0, end = self->n_nodes;
  g_autofree EmbCallNode *calls = g_new (EmbCallNode, depth + 1);
  gboolean is_same_names = self->model->names.serial == other->model->names.serial;
  const EmbCallNode *wanted = calls;

  for (guint32 i = depth; i-- > 0; node = emb_call_tree_get_parent (other, node))
    calls[i] = emb_call_tree_get (other, node);
  for (guint32 i = 1; wanted < calls + depth && i < end;)
    {
      EmbCallNode child = emb_call_tree_get (self, i);

      if (is_same_names ? child.label == wanted->label && child.function == wanted->function
                        : g_str_equal (child.label, wanted->label))
        {
          found = i++;
          end = child.end;
          wanted++;
        }
      else
        i = child.end;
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
  const EmbModel *model = self->model;
  const EmbPaths *paths = &self->order->paths->sorted;
  g_autofree char *folded = g_utf8_casefold (text, -1);
  g_autofree guint8 *has_match = NULL; /* by path */
  EmbMatches matches = { g_malloc0 (model->names.functions.len), g_malloc0 (model->tasks.len) };

  for (gsize i = 1; i < model->names.functions.len; i++)
    matches.functions[i] = contains (model->names.functions.at[i].label, folded);
  for (gsize i = 1; i < model->tasks.len; i++)
    matches.tasks[i] = contains (emb_task_get_label (&model->tasks.at[i]), folded);
  has_match = emb_paths_dup_mask (paths->at, paths->len, matches.functions);
  for (guint32 i = 0; i < emb_call_tree_get_n_branches (self); i++)
    {
      EmbLeaf leaf = get_leaf (self, i);

      if (has_match[leaf.path] | matches.tasks[leaf.group])
        emb_weight_add (&matches.total, emb_weight_subtract (emb_call_tree_weigh_before (self, i + 1),
                                                             emb_call_tree_weigh_before (self, i)));
    }
  return matches;
}

gboolean
emb_matches_have (const EmbMatches *self, const EmbCallTree *tree, const EmbCallNode *node)
{
  if (node->function != 0)
    return self->functions[node->function];
  return node->number != 0 && self->tasks[get_leaf (tree, node->branch).group];
}

void
emb_matches_clear (EmbMatches *self)
{
  g_free (self->functions);
  g_free (self->tasks);
  *self = (EmbMatches){ 0 };
}
