#include "analysis/emb-call-tree.h"

#define CANCEL_STEP 4096
#define LOOKAHEAD 16
#define MILESTONE_STEP 16
#define MAX_NODES (G_MAXUINT32 / 2)

/* A stack. The nodes that the stack before it lacks are its own, and have consecutive numbers. */
typedef struct EmbCallBranch
{
  EmbCallLeaf leaf;
  guint32 n_shared;       /* calls, with the branch before */
  guint32 previous, next; /* the nearest branches that share fewer */
  EmbWeight before;       /* of all earlier branches */
} Branch;

static void
link_branches (Branch *branches, guint32 n)
{
  for (guint32 i = 1; i < n; i++)
    for (branches[i].previous = i - 1;
         branches[branches[i].previous].n_shared >= MAX (branches[i].n_shared, 1);)
      branches[i].previous = branches[branches[i].previous].previous;
  for (guint32 i = n; i-- > 0;)
    for (branches[i].next = i + 1; branches[branches[i].next].n_shared >= MAX (branches[i].n_shared, 1);)
      branches[i].next = branches[branches[i].next].next;
}

EmbCallTree *
emb_call_tree_new_for_order (EmbModel *model, const EmbCallOrder *order, const EmbWeight *weights)
{
  EmbCallTree self = { emb_model_ref (model), 1, .is_inverted = order->paths.is_inverted,
                       .paths = emb_call_paths_copy (&order->paths) };
  guint32 n_shared = 0, last_depth = 0;

  emb_column_untyped_grow (&self.branches.untyped, order->items.len + 1, sizeof (Branch));
  for (gsize i = 0; i < order->items.len; i++)
    {
      const EmbCallItem *item = &order->items.at[i];
      EmbWeight weight = weights[item->index];
      guint32 depth = self.n_nodes < MAX_NODES ? item->depth : 0;

      if (i + LOOKAHEAD < order->items.len)
        __builtin_prefetch (&weights[item[LOOKAHEAD].index]);
      n_shared = MIN (n_shared, MIN (item->n_shared, depth));
      if ((weight.n_samples | weight.period) == 0)
        continue;
      if (n_shared < MAX (depth, last_depth) || self.branches.len == 0)
        {
          emb_column_append (&self.branches, (Branch){ item->leaf, n_shared, .before = self.total });
          emb_column_append (&self.first_nodes, self.n_nodes);
          self.n_nodes += depth - n_shared;
          self.max_depth = MAX (self.max_depth, depth);
          while (self.milestones.len * MILESTONE_STEP < self.n_nodes)
            emb_column_append (&self.milestones, self.branches.len - 1);
        }
      emb_weight_add (&self.total, weight);
      n_shared = last_depth = depth;
    }
  emb_column_append (&self.branches, (Branch){ .before = self.total });
  emb_column_append (&self.first_nodes, self.n_nodes);
  link_branches (self.branches.at, self.branches.len - 1);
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
  g_autofree EmbCallLeaf *leaves = g_new (EmbCallLeaf, tally->len);
  g_autofree EmbWeight *weights = g_new0 (EmbWeight, tally->len);
  g_auto (EmbCallOrder) order = { 0 };

  if (g_cancellable_is_cancelled (cancellable))
    return NULL;
  for (gsize i = 0; i < tally->len; i++)
    {
      leaves[i] = (EmbCallLeaf){ tally->at[i].group, tally->at[i].path };
      weights[i] = tally->at[i].weight;
    }
  order = emb_call_order_new (model, leaves, tally->len, filters, is_inverted ? EMB_CALLS_INVERTED : 0);
  return emb_call_tree_new_for_order (model, &order, weights);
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

  emb_call_paths_clear (&self->paths);
  emb_column_clear (&self->branches);
  emb_column_clear (&self->first_nodes);
  emb_column_clear (&self->milestones);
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

static inline Spot
locate (const EmbCallTree *self, guint32 node)
{
  guint32 branch = self->milestones.at[node / MILESTONE_STEP];

  while (self->first_nodes.at[branch + 1] <= node)
    branch++;

  return (Spot){ branch, self->branches.at[branch].n_shared + 1 + node - self->first_nodes.at[branch] };
}

static inline guint32
get_number (const EmbCallTree *self, Spot spot)
{
  if (spot.depth == 0)
    return 0;
  while (self->branches.at[spot.branch].n_shared >= spot.depth)
    spot.branch = self->branches.at[spot.branch].previous;
  return self->first_nodes.at[spot.branch] + spot.depth - 1 - self->branches.at[spot.branch].n_shared;
}

static inline guint32
get_depth (const EmbCallTree *self, guint32 branch)
{
  return self->branches.at[branch].n_shared + self->first_nodes.at[branch + 1] - self->first_nodes.at[branch];
}

/* The first branch, from @end on, that does not pass through the node at @depth. */
static inline guint32
find_end (const EmbCallTree *self, guint32 end, guint32 depth)
{
  while (self->branches.at[end].n_shared >= depth)
    end = self->branches.at[end].next;
  return end;
}

static inline EmbWeight
weigh (const EmbCallTree *self, guint32 first, guint32 end)
{
  EmbWeight before = self->branches.at[first].before, after = self->branches.at[end].before;

  return (EmbWeight){ after.period - before.period, after.n_samples - before.n_samples };
}

/* The branches up to @end pass through the node. One that stops there is the last of them. */
static inline void
measure (const EmbCallTree *self, Spot spot, guint32 end, EmbCallNode *node)
{
  node->end = self->first_nodes.at[end];
  node->depth = spot.depth;
  node->offset = self->branches.at[spot.branch].before.period;
  node->total = weigh (self, spot.branch, end);
  if (self->is_inverted)
    node->self = spot.depth == 1 ? node->total : (EmbWeight){ 0 };
  else
    node->self = weigh (self, end - (spot.branch < end && get_depth (self, end - 1) == spot.depth), end);
}

static inline guint32
find_path (const EmbCallTree *self, Spot spot)
{
  return emb_call_paths_find (&self->paths, self->branches.at[spot.branch].leaf, spot.depth);
}

/* The path 0 stands for the thread's name. */
static inline void
name (const EmbCallTree *self, guint32 branch, guint32 path, EmbCallNode *node)
{
  node->function = self->paths.filtered.at[path].function;
  node->label = path != 0 ? self->model->names.functions.at[node->function].label
                          : emb_task_get_label (&self->model->tasks.at[self->branches.at[branch].leaf.group]);
}

static inline EmbCallNode
get_node (const EmbCallTree *self, guint32 number, gboolean with_name)
{
  EmbCallNode node = { .number = number };
  Spot spot = { 0 };

  if (number == 0)
    {
      measure (self, spot, self->branches.len - 1, &node);
      return node;
    }
  spot = locate (self, number);
  measure (self, spot, find_end (self, spot.branch + 1, spot.depth), &node);
  node.parent = get_number (self, (Spot){ spot.branch, spot.depth - 1 });
  if (with_name)
    name (self, spot.branch, find_path (self, spot), &node);
  return node;
}

EmbCallNode
emb_call_tree_get (const EmbCallTree *self, guint32 node)
{
  return get_node (self, node, TRUE);
}

EmbCallNode
emb_call_tree_measure (const EmbCallTree *self, guint32 node)
{
  return get_node (self, node, FALSE);
}

/* @nodes is by depth, and has the nodes that the branch @first shares with the one before. */
static void
walk_branches (const EmbCallTree *self, guint32 first, guint32 n, EmbCallNode *nodes, EmbCallVisitor visitor,
               gpointer data, GCancellable *cancellable)
{
  const Branch *branches = self->branches.at;
  guint32 number = self->first_nodes.at[first];

  for (guint32 i = first; i < n && (i % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable)); i++)
    {
      guint32 top = branches[i].n_shared + 1, bottom = get_depth (self, i), end = i + 1;
      guint32 path = self->is_inverted ? find_path (self, (Spot){ i, top }) : branches[i].leaf.path;

      __builtin_prefetch (&self->paths.filtered.at[branches[MIN (i + LOOKAHEAD, n)].leaf.path]);
      for (guint32 depth = bottom; depth >= top; depth--, path = self->paths.filtered.at[path].parent)
        {
          end = find_end (self, end, depth);
          measure (self, (Spot){ i, depth }, end, &nodes[depth]);
          name (self, i, path, &nodes[self->is_inverted ? top + bottom - depth : depth]);
        }
      for (guint32 depth = top; depth <= bottom; depth++)
        {
          nodes[depth].number = number++;
          nodes[depth].parent = nodes[depth - 1].number;
          visitor (&nodes[depth], data);
        }
    }
}

void
emb_call_tree_walk (const EmbCallTree *self, EmbCallVisitor visitor, gpointer data, GCancellable *cancellable)
{
  emb_call_tree_walk_part (self, 0, 1, NULL, visitor, data, cancellable);
}

void
emb_call_tree_walk_part (const EmbCallTree *self, guint part, guint n_parts, EmbCallVisitor ancestor_visitor,
                         EmbCallVisitor visitor, gpointer data, GCancellable *cancellable)
{
  g_autofree EmbCallNode *nodes = g_new0 (EmbCallNode, self->max_depth + 1);
  gsize n = self->branches.len - 1;
  guint32 first = n * part / n_parts;

  for (guint32 depth = 0; depth <= self->branches.at[first].n_shared; depth++)
    {
      nodes[depth] = emb_call_tree_get (self, get_number (self, (Spot){ first, depth }));
      (part == 0 ? visitor : ancestor_visitor) (&nodes[depth], data);
    }
  walk_branches (self, first, n * (part + 1) / n_parts, nodes, visitor, data, cancellable);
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

  for (guint32 i = depth; i-- > 0; node = calls[i].parent)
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
  const EmbPath *paths = self->paths.filtered.at;
  g_autofree char *folded = g_utf8_casefold (text, -1);
  g_autofree guint8 *has_match = g_malloc0 (self->paths.filtered.len); /* by path */
  EmbMatches matches = { g_malloc0 (model->names.functions.len), g_malloc0 (model->tasks.len) };

  for (gsize i = 1; i < model->names.functions.len; i++)
    matches.functions[i] = contains (model->names.functions.at[i].label, folded);
  for (gsize i = 1; i < model->tasks.len; i++)
    matches.tasks[i] = contains (emb_task_get_label (&model->tasks.at[i]), folded);
  for (gsize i = 1; i < self->paths.filtered.len; i++)
    has_match[i] = has_match[paths[i].parent] | matches.functions[paths[i].function];
  for (guint32 i = 0; i + 1 < self->branches.len; i++)
    if (has_match[self->branches.at[i].leaf.path] | matches.tasks[self->branches.at[i].leaf.group])
      emb_weight_add (&matches.total, weigh (self, i, i + 1));
  return matches;
}

gboolean
emb_matches_have (const EmbMatches *self, const EmbCallTree *tree, guint32 node)
{
  Spot spot;
  guint32 path;

  if (node == 0)
    return FALSE;
  spot = locate (tree, node);
  path = find_path (tree, spot);
  return path != 0 ? self->functions[tree->paths.filtered.at[path].function]
                   : self->tasks[tree->branches.at[spot.branch].leaf.group];
}

void
emb_matches_clear (EmbMatches *self)
{
  g_free (self->functions);
  g_free (self->tasks);
  *self = (EmbMatches){ 0 };
}
