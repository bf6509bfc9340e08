#include "analysis/emb-call-tree.h"

#include "base/emb-map.h"

#define CANCEL_STEP 4096

/* Sets a thread name's key apart from the functions'. */
#define THREAD_KEY (1U << 31)

/* A node before the tree is put in order. */
typedef struct
{
  guint32 key;
  guint32 depth;
  guint32 first_child;
  guint32 next_sibling;
  EmbWeight weight; /* of the stacks that end here */
} Draft;

typedef struct
{
  const EmbModel *model;
  const EmbPath *paths;
  EMB_COLUMN (Draft) drafts;
  EmbMap later_children;
  EmbColumn32 scratch;
  guint32 *draft_of_path; /* those before `group_start` are of other groups */
  guint32 group_start;
} Drafting;

static guint32
add_child (Drafting *self, guint32 parent, guint32 key)
{
  guint32 first = self->drafts.at[parent].first_child, id = self->drafts.len;

  emb_column_append (&self->drafts, (Draft){ key, self->drafts.at[parent].depth + 1 });
  if (first == 0)
    self->drafts.at[parent].first_child = id;
  else
    {
      self->drafts.at[id].next_sibling = self->drafts.at[first].next_sibling;
      self->drafts.at[first].next_sibling = id;
    }
  return id;
}

static guint32
get_child (Drafting *self, guint32 parent, guint32 key)
{
  guint32 first = self->drafts.at[parent].first_child, id = self->drafts.len;

  if (first != 0)
    id = self->drafts.at[first].key == key
             ? first
             : emb_map_intern (&self->later_children, emb_pair (parent, key), id);
  return id < self->drafts.len ? id : add_child (self, parent, key);
}

static guint32
get_thread (Drafting *self, guint32 parent, guint32 task)
{
  return task != 0 ? get_child (self, parent, THREAD_KEY | task) : parent;
}

/* Paths are distinct, so within a group each has one draft, which need not be looked for among siblings. */
static guint32
add_top_down (Drafting *self, const EmbTallyEntry *entry)
{
  const EmbPath *paths = self->paths;
  guint32 path = entry->path, id;

  for (; path != 0 && self->draft_of_path[path] < self->group_start; path = paths[path].parent)
    emb_column_append (&self->scratch, path);

  id = path != 0 ? self->draft_of_path[path] : get_thread (self, 0, entry->group);
  for (; self->scratch.len > 0; self->scratch.len--)
    {
      path = emb_column_last (&self->scratch);
      id = self->draft_of_path[path] = add_child (self, id, paths[path].function);
    }
  return id;
}

static guint32
add_inverted (Drafting *self, const EmbTallyEntry *entry)
{
  const EmbPath *paths = self->paths;
  guint32 id = 0;

  for (guint32 path = entry->path; path != 0; path = paths[path].parent)
    id = get_child (self, id, paths[path].function);
  return get_thread (self, id, entry->group);
}

static const char *
get_label (const Drafting *self, guint32 id)
{
  guint32 key = self->drafts.at[id].key;

  return key & THREAD_KEY ? emb_task_get_label (&self->model->tasks.at[key & ~THREAD_KEY])
                          : self->model->names.functions.at[key].label;
}

static gint
compare_last_first (gconstpointer a, gconstpointer b, gpointer data)
{
  const Drafting *self = data;
  guint32 first = *(const guint32 *) a, second = *(const guint32 *) b;
  gint order = strcmp (get_label (self, second), get_label (self, first));

  return order != 0 ? order : EMB_COMPARE (self->drafts.at[second].key, self->drafts.at[first].key);
}

/* The indexes of the entries, with those of each group together. */
static guint32 *
dup_order (const EmbModel *model, const EmbTally *tally)
{
  g_autofree guint32 *starts = g_new0 (guint32, model->tasks.len + 1);
  guint32 *order = g_new0 (guint32, tally->len);

  for (gsize i = 0; i < tally->len; i++)
    starts[tally->at[i].group + 1]++;
  for (gsize group = 0; group < model->tasks.len; group++)
    starts[group + 1] += starts[group];
  for (gsize i = 0; i < tally->len; i++)
    order[starts[tally->at[i].group]++] = i;
  return order;
}

static void
draft (Drafting *self, const EmbTally *tally, const EmbStackFilters *filters, gboolean is_inverted,
       GCancellable *cancellable)
{
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (self->model, filters);
  g_autofree guint32 *draft_of_path = g_new0 (guint32, filtered.paths.len);
  g_autofree guint32 *order = dup_order (self->model, tally);

  self->paths = filtered.paths.at;
  self->draft_of_path = draft_of_path;
  emb_column_pad (&self->drafts, 1);
  for (gsize i = 0; i < tally->len && (i % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable));
       i++)
    {
      EmbTallyEntry entry = tally->at[order[i]];
      guint32 id;

      if (i == 0 || entry.group != tally->at[order[i - 1]].group)
        self->group_start = self->drafts.len;
      entry.path = emb_filtered_paths_get (&filtered, entry.path);
      if (entry.path == EMB_DROPPED_PATH)
        continue;
      id = (is_inverted ? add_inverted : add_top_down) (self, &entry);
      emb_weight_add (&self->drafts.at[id].weight, entry.weight);
    }
  self->paths = NULL;
  self->draft_of_path = NULL;
  emb_map_clear (&self->later_children);
}

/* Gives the nodes their labels, depths and own weights. Frees the drafts. */
static void
visit_drafts (Drafting *self, EmbCallVisitor visitor, gpointer data, GCancellable *cancellable)
{
  EmbColumn32 *pending = &self->scratch;

  emb_column_append (pending, 0);
  for (gsize n = 0; pending->len > 0 && (n % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable));
       n++)
    {
      guint32 id = pending->at[--pending->len];
      const Draft *draft = &self->drafts.at[id];
      EmbCallNode node = { .depth = draft->depth, .self = draft->weight };
      gsize first_child = pending->len;

      if (id != 0)
        {
          node.label = get_label (self, id);
          node.function = draft->key & THREAD_KEY ? 0 : draft->key;
        }
      for (guint32 child = draft->first_child; child != 0; child = self->drafts.at[child].next_sibling)
        emb_column_append (pending, child);
      if (pending->len - first_child > 1)
        g_qsort_with_data (&pending->at[first_child], (gint) (pending->len - first_child), sizeof id,
                           compare_last_first, self);
      visitor (&node, data);
    }
  emb_column_clear (&self->drafts);
  emb_column_clear (&self->scratch);
}

void
emb_call_tree_visit (const EmbModel *model, const EmbTally *tally, const EmbStackFilters *filters,
                     EmbCallVisitor visitor, gpointer data, GCancellable *cancellable)
{
  Drafting drafting = { model };

  draft (&drafting, tally, filters, FALSE, cancellable);
  visit_drafts (&drafting, visitor, data, cancellable);
}

EmbCallGrowth
emb_call_growth_begin (EmbModel *model, gboolean is_inverted, gsize max_nodes)
{
  EmbCallTree *tree = g_atomic_rc_box_new0 (EmbCallTree);

  tree->model = emb_model_ref (model);
  tree->is_inverted = is_inverted;
  emb_column_untyped_grow (&tree->nodes.untyped, max_nodes, sizeof (EmbCallNode));
  emb_column_pad (&tree->nodes, 1);
  return (EmbCallGrowth){ tree };
}

EmbCallTree *
emb_call_growth_finish (EmbCallGrowth *self, GCancellable *cancellable)
{
  g_autoptr (EmbCallTree) tree = self->tree;

  while (self->node != 0)
    emb_call_growth_close (self);
  tree->nodes.at[0].end = tree->nodes.len;
  if (tree->is_inverted)
    tree->nodes.at[0].self = (EmbWeight){ 0 };
  return g_cancellable_is_cancelled (cancellable) ? NULL : g_steal_pointer (&tree);
}

static void
add_node (const EmbCallNode *node, gpointer data)
{
  EmbCallGrowth *growth = data;

  if (node->depth > 0)
    {
      while (growth->tree->nodes.at[growth->node].depth >= node->depth)
        emb_call_growth_close (growth);
      emb_call_growth_open (growth, node->label, node->function);
    }
  emb_call_growth_add (growth, node->self);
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
  Drafting drafting = { model };
  EmbCallGrowth growth;

  draft (&drafting, tally, filters, is_inverted, cancellable);
  growth = emb_call_growth_begin (model, is_inverted, drafting.drafts.len);
  visit_drafts (&drafting, add_node, &growth, cancellable);
  return emb_call_growth_finish (&growth, cancellable);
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
