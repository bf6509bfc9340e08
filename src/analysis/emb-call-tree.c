#include "analysis/emb-call-tree.h"

#include "base/emb-map.h"

#define CANCEL_STEP 4096

/* Sets a thread name's key apart from the functions'. */
#define THREAD_KEY (1U << 31)

/* A node before the tree is put in order. Its parent always precedes it. */
typedef struct
{
  guint32 key;
  guint32 parent;
  guint32 first_child;
  guint32 next_sibling;
  EmbWeight weight; /* of the stacks that end here, and later of all that pass through */
} Draft;

typedef struct
{
  const EmbModel *model;
  const EmbPath *paths;
  EMB_COLUMN (Draft) drafts;
  EmbMap later_children;
  EmbColumn32 scratch;
  guint32 *draft_of_path; /* as last used, in the group below */
  guint32 *group_of_path;
} Drafting;

static guint32
get_child (Drafting *self, guint32 parent, guint32 key)
{
  guint32 first = self->drafts.at[parent].first_child;
  guint32 id = first == 0 || self->drafts.at[first].key == key
                   ? first
                   : emb_map_get (&self->later_children, emb_pair (parent, key));

  if (id != 0)
    return id;
  id = self->drafts.len;
  emb_column_append (&self->drafts, (Draft){ .key = key, .parent = parent });
  if (first == 0)
    self->drafts.at[parent].first_child = id;
  else
    {
      self->drafts.at[id].next_sibling = self->drafts.at[first].next_sibling;
      self->drafts.at[first].next_sibling = id;
      emb_map_set (&self->later_children, emb_pair (parent, key), id);
    }
  return id;
}

static guint32
get_thread (Drafting *self, guint32 parent, guint32 task)
{
  return task != 0 ? get_child (self, parent, THREAD_KEY | task) : parent;
}

static guint32
add_top_down (Drafting *self, const EmbTallyEntry *entry)
{
  const EmbPath *paths = self->paths;
  guint32 path = entry->path, id;

  for (; path != 0 && (self->draft_of_path[path] == 0 || self->group_of_path[path] != entry->group);
       path = paths[path].parent)
    emb_column_append (&self->scratch, path);

  id = path != 0 ? self->draft_of_path[path] : get_thread (self, 0, entry->group);
  for (; self->scratch.len > 0; self->scratch.len--)
    {
      path = emb_column_last (&self->scratch);
      id = self->draft_of_path[path] = get_child (self, id, paths[path].function);
      self->group_of_path[path] = entry->group;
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

static void
add_node (EmbCallTree *tree, Drafting *drafting, guint32 id, guint32 *node_of_draft, guint64 *offset)
{
  const Draft *draft = &drafting->drafts.at[id];
  EmbColumn32 *pending = &drafting->scratch;
  EmbCallNode node = { .total = draft->weight, .self = draft->weight };
  gsize first_child = pending->len;

  if (id != 0)
    {
      node.label = get_label (drafting, id);
      node.function = draft->key & THREAD_KEY ? 0 : draft->key;
      node.parent = node_of_draft[draft->parent];
      node.depth = tree->nodes.at[node.parent].depth + 1;
      node.offset = offset[node.depth];
      offset[node.depth] += node.total.period;
    }
  offset[node.depth + 1] = node.offset;

  for (guint32 child = draft->first_child; child != 0; child = drafting->drafts.at[child].next_sibling)
    {
      node.self.period -= drafting->drafts.at[child].weight.period;
      node.self.n_samples -= drafting->drafts.at[child].weight.n_samples;
      emb_column_append (pending, child);
    }
  if (pending->len - first_child > 1)
    g_qsort_with_data (&pending->at[first_child], (gint) (pending->len - first_child), sizeof id,
                       compare_last_first, drafting);
  if (tree->is_inverted)
    node.self = node.depth == 1 ? node.total : (EmbWeight){ 0 };

  node_of_draft[id] = tree->nodes.len;
  node.end = tree->nodes.len + 1;
  tree->max_depth = MAX (tree->max_depth, node.depth);
  emb_column_append (&tree->nodes, node);
}

static void
put_in_order (EmbCallTree *tree, Drafting *drafting)
{
  g_autofree guint32 *node_of_draft = g_new (guint32, drafting->drafts.len);
  EmbColumn64 offsets = { 0 }; /* where the next node at each depth begins */
  Draft *drafts = drafting->drafts.at;

  for (gsize id = drafting->drafts.len - 1; id > 0; id--)
    emb_weight_add (&drafts[drafts[id].parent].weight, drafts[id].weight);

  emb_column_append (&drafting->scratch, 0);
  while (drafting->scratch.len > 0)
    {
      emb_column_pad (&offsets, tree->max_depth + 3);
      add_node (tree, drafting, drafting->scratch.at[--drafting->scratch.len], node_of_draft, offsets.at);
    }
  for (gsize i = tree->nodes.len - 1; i > 0; i--)
    {
      EmbCallNode *parent = &tree->nodes.at[tree->nodes.at[i].parent];

      parent->end = MAX (parent->end, tree->nodes.at[i].end);
    }
  emb_column_clear (&offsets);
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
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (model, filters);
  g_autofree guint32 *draft_of_path = g_new0 (guint32, filtered.paths.len);
  g_autofree guint32 *group_of_path = g_new0 (guint32, filtered.paths.len);
  Drafting drafting = { model, filtered.paths.at, .draft_of_path = draft_of_path,
                        .group_of_path = group_of_path };
  EmbCallTree *self = NULL;

  emb_column_pad (&drafting.drafts, 1);
  for (gsize i = 0; i < tally->len && (i % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable));
       i++)
    {
      EmbTallyEntry entry = tally->at[i];
      guint32 id;

      entry.path = emb_filtered_paths_get (&filtered, entry.path);
      if (entry.path == EMB_DROPPED_PATH)
        continue;
      id = (is_inverted ? add_inverted : add_top_down) (&drafting, &entry);
      emb_weight_add (&drafting.drafts.at[id].weight, entry.weight);
    }
  emb_map_clear (&drafting.later_children);

  if (!g_cancellable_is_cancelled (cancellable))
    {
      self = g_atomic_rc_box_new0 (EmbCallTree);
      self->model = emb_model_ref (model);
      self->is_inverted = is_inverted;
      put_in_order (self, &drafting);
    }
  emb_column_clear (&drafting.drafts);
  emb_column_clear (&drafting.scratch);
  return self;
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
