#include "analysis/emb-call-index.h"

#include "base/emb-map.h"

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN

struct EmbCallIndex
{
  EmbModel *model;
  gint type;
  EMB_COLUMN (EmbCallLeaf) leaves;
  EmbPacked leaf_of_row; /* for the rows of other events, 0; else by number from 1 */

  EmbStackFilters filters;
  EmbColumn32
      dropped; /* by number, the leaves that the filters at the end drop. The orders still have them. */
  gboolean merges_threads;
  EmbCallOrder *orders[2]; /* top-down and inverted, each from when it is first needed */
};

/* Leaves by number from 1. Most paths are in threads of one name. */
typedef struct
{
  struct
  {
    guint32 group, number;
  } * first_by_path;
  EmbMap others;
} Numbers;

static inline guint32
number_leaf (EmbCallIndex *self, Numbers *numbers, EmbCallLeaf leaf)
{
  guint32 number = numbers->first_by_path[leaf.path].number;

  if (number == 0)
    {
      numbers->first_by_path[leaf.path].group = leaf.group;
      numbers->first_by_path[leaf.path].number = number = self->leaves.len + 1;
    }
  else if (numbers->first_by_path[leaf.path].group != leaf.group)
    number = emb_map_intern (&numbers->others, emb_pair (leaf.group, leaf.path), self->leaves.len + 1);
  if (number > self->leaves.len)
    emb_column_append (&self->leaves, leaf);
  return number;
}

static void
number_leaves (EmbCallIndex *self)
{
  const EmbModel *model = self->model;
  const EmbRows *rows = &model->rows;
  g_autofree guint32 *groups = emb_dup_task_groups (model, EMB_GROUP_BY_COMM);
  Numbers numbers = { g_malloc0_n (model->names.paths.len, sizeof *numbers.first_by_path) };

  for (gsize base = 0; base < rows->time.len; base += BLOCK_LEN)
    {
      guint64 types[BLOCK_LEN], tasks[BLOCK_LEN], items[BLOCK_LEN];
      gsize n = MIN (rows->time.len - base, BLOCK_LEN);

      emb_packed_unpack (&rows->stack, base, items);
      for (gsize i = 0; i < n; i++)
        items[i] = model->names.path_of_stack.at[items[i]];
      emb_packed_unpack (&rows->type, base, types);
      emb_packed_unpack (&rows->task, base, tasks);
      for (gsize i = 0; i < n; i++)
        {
          __builtin_prefetch (&numbers.first_by_path[items[i]]);
          emb_map_prefetch (&numbers.others, emb_pair (groups[tasks[i]], items[i]));
        }
      for (gsize i = 0; i < n; i++)
        items[i] = (gint) types[i] == self->type
                       ? number_leaf (self, &numbers, (EmbCallLeaf){ groups[tasks[i]], items[i] })
                       : 0;
      emb_packed_extend (&self->leaf_of_row, items, n);
    }
  g_free (numbers.first_by_path);
  emb_map_clear (&numbers.others);
}

/* Without those at the end that only drop stacks. It borrows. */
static EmbStackFilters
get_shaping_filters (const EmbCallIndex *self)
{
  EmbStackFilters filters = self->filters;

  while (filters.len > 0 && emb_column_last (&filters).kind == EMB_FILTER_DROP)
    filters.len--;
  return filters;
}

static void
list_dropped (EmbCallIndex *self)
{
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (self->model, &self->filters);

  for (guint32 i = 0; i < self->leaves.len; i++)
    if (emb_filtered_paths_get (&filtered, self->leaves.at[i].path) == EMB_DROPPED_PATH)
      emb_column_append (&self->dropped, i + 1);
}

static void
take_over_orders (EmbCallIndex *self, EmbCallIndex *previous)
{
  EmbStackFilters own = get_shaping_filters (self), others = get_shaping_filters (previous);

  if (self->merges_threads != previous->merges_threads || !emb_stack_filters_equal (&own, &others))
    return;
  for (guint i = 0; i < G_N_ELEMENTS (self->orders); i++)
    {
      const EmbCallOrder *order = g_atomic_pointer_get (&previous->orders[i]);

      if (order != NULL)
        *(self->orders[i] = g_new (EmbCallOrder, 1)) = emb_call_order_copy (order);
    }
}

EmbCallIndex *
emb_call_index_new (EmbModel *model, const EmbSelection *selection, gboolean merges_threads,
                    EmbCallIndex *previous)
{
  gboolean has_same_rows = previous != NULL && previous->model == model && previous->type == selection->type;
  EmbCallIndex *self;

  if (has_same_rows && previous->merges_threads == merges_threads
      && emb_stack_filters_equal (&previous->filters, &selection->filters))
    return g_atomic_rc_box_acquire (previous);

  self = g_atomic_rc_box_new0 (EmbCallIndex);
  *self = (EmbCallIndex){ emb_model_ref (model), selection->type, .merges_threads = merges_threads };
  emb_column_share (&self->filters, &selection->filters);
  if (has_same_rows)
    {
      emb_column_share (&self->leaves, &previous->leaves);
      emb_packed_share (&self->leaf_of_row, &previous->leaf_of_row);
      take_over_orders (self, previous);
    }
  else
    number_leaves (self);
  if (get_shaping_filters (self).len < self->filters.len)
    list_dropped (self);
  return self;
}

static void
clear (gpointer data)
{
  EmbCallIndex *self = data;

  for (guint i = 0; i < G_N_ELEMENTS (self->orders); i++)
    {
      if (self->orders[i] != NULL)
        emb_call_order_clear (self->orders[i]);
      g_free (self->orders[i]);
    }
  emb_column_clear (&self->leaves);
  emb_packed_clear (&self->leaf_of_row);
  emb_column_clear (&self->filters);
  emb_column_clear (&self->dropped);
  emb_model_unref (self->model);
}

void
emb_call_index_unref (EmbCallIndex *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

/* By their numbers. */
static EmbWeight *
weigh_leaves (const EmbCallIndex *self, const EmbSelection *selection)
{
  const EmbModel *model = self->model;
  const EmbRows *rows = &model->rows;
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (selection, model);
  gboolean has_all = emb_selection_has_all_tasks (selection) && selection->cpus.len == 0;
  gboolean is_aggregated = model->info.is_aggregated;
  EmbWeight *weights = g_new0 (EmbWeight, self->leaves.len + 1);
  gsize first, end;

  emb_selection_get_rows (selection, model, &first, &end);
  for (gsize base = first - first % BLOCK_LEN; base < end; base += BLOCK_LEN)
    {
      guint64 extra_periods[BLOCK_LEN], numbers[BLOCK_LEN];

      emb_packed_unpack (&self->leaf_of_row, base, numbers);

      emb_packed_unpack (&rows->extra_period, base, extra_periods);
      for (gsize row = MAX (first, base); row < MIN (end, base + BLOCK_LEN); row++)
        if (has_all
            || (is_selected[emb_rows_get_task (rows, row)]
                && emb_id_set_has (&selection->cpus, emb_rows_get_cpu (rows, row))))
          {
            guint64 period = extra_periods[row - base] + 1;

            emb_weight_add (&weights[numbers[row - base]], (EmbWeight){ period, is_aggregated ? period : 1 });
          }
    }
  for (gsize i = 0; i < self->dropped.len; i++)
    weights[self->dropped.at[i]] = (EmbWeight){ 0 };
  return weights;
}

static const EmbCallOrder *
get_order (EmbCallIndex *self, gboolean is_inverted)
{
  EmbCallOrder **slot = &self->orders[is_inverted != 0];

  if (g_once_init_enter (slot))
    {
      EmbStackFilters filters = get_shaping_filters (self);
      EmbCallOrder order = emb_call_order_new (self->model, self->leaves.at, self->leaves.len, &filters,
                                               (is_inverted ? EMB_CALLS_INVERTED : 0)
                                                   | (self->merges_threads ? EMB_CALLS_MERGE_THREADS : 0));

      g_once_init_leave (slot, g_memdup2 (&order, sizeof order));
    }
  return *slot;
}

EmbCallTree *
emb_call_index_dup_tree (EmbCallIndex *self, const EmbSelection *selection, gboolean is_inverted,
                         GCancellable *cancellable)
{
  const EmbCallOrder *order = get_order (self, is_inverted);
  g_autofree EmbWeight *weights = NULL;

  if (g_cancellable_is_cancelled (cancellable))
    return NULL;
  weights = weigh_leaves (self, selection);
  return emb_call_tree_new_for_order (self->model, order, weights + 1);
}
