#include "analysis/emb-call-index.h"

#include "base/emb-parallel.h"

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN
#define PART_SIZE 65536

struct EmbCallIndex
{
  EmbModel *model;
  gint type;
  EMB_COLUMN (EmbCallLeaf) leaves;
  EmbColumn32 leaf_of_row; /* the rows of other events have one beyond the last */

  EmbStackFilters filters;
  gboolean merges_threads;
  EmbCallOrder *orders[2]; /* top-down and inverted, each from when it is first needed */
};

static void
look_paths_up (guint part, guint worker, gpointer data)
{
  EmbCallIndex *self = data;
  const EmbModel *model = self->model;
  gsize end = MIN ((part + 1UL) * PART_SIZE, self->leaf_of_row.len);

  for (gsize base = (gsize) part * PART_SIZE; base < end; base += BLOCK_LEN)
    {
      guint64 stacks[BLOCK_LEN];

      emb_packed_unpack (&model->rows.stack, base, stacks);
      for (gsize i = 0; i < MIN (end - base, BLOCK_LEN); i++)
        self->leaf_of_row.at[base + i] = model->names.path_of_stack.at[stacks[i]];
    }
}

/* Puts each row at its group's place in @sorted, unless that is NULL, and moves the place on. The rows of
 * other events are the last group. */
static void
deal_rows (const EmbCallIndex *self, const guint32 *groups, guint32 *places, guint32 *sorted)
{
  const EmbRows *rows = &self->model->rows;

  for (gsize base = 0; base < rows->time.len; base += BLOCK_LEN)
    {
      guint64 types[BLOCK_LEN], tasks[BLOCK_LEN];

      emb_packed_unpack (&rows->type, base, types);
      emb_packed_unpack (&rows->task, base, tasks);
      for (gsize i = 0; i < MIN (rows->time.len - base, BLOCK_LEN); i++)
        {
          guint32 place = places[(gint) types[i] == self->type ? groups[tasks[i]] : self->model->tasks.len]++;

          if (sorted != NULL)
            sorted[place] = base + i;
        }
    }
}

/* With the rows of each group together, a table by path tells which leaves are new. */
static void
number_leaves (EmbCallIndex *self)
{
  const EmbModel *model = self->model;
  gsize n_rows = model->rows.time.len, n_groups = model->tasks.len, i = 0;
  g_autofree guint32 *groups = emb_dup_task_groups (model, EMB_GROUP_BY_COMM);
  g_autofree guint32 *ends = g_new0 (guint32, n_groups + 2);
  g_autofree guint32 *numbers = g_new0 (guint32, model->names.paths.len); /* from 1 */
  g_autofree guint32 *rows = g_new0 (guint32, n_rows + 1);
  guint32 *of_row = emb_column_add (&self->leaf_of_row, n_rows);

  emb_parallel_for ((n_rows + PART_SIZE - 1) / PART_SIZE, look_paths_up, self);
  deal_rows (self, groups, ends + 1, NULL);
  for (gsize group = 0; group < n_groups; group++)
    ends[group + 1] += ends[group];
  deal_rows (self, groups, ends, rows);

  for (guint32 group = 0; group < n_groups; group++)
    for (gsize n_earlier = self->leaves.len; i < ends[group]; i++)
      {
        guint32 path = of_row[rows[i]];

        if (numbers[path] <= n_earlier)
          {
            emb_column_append (&self->leaves, (EmbCallLeaf){ group, path });
            numbers[path] = self->leaves.len;
          }
        of_row[rows[i]] = numbers[path] - 1;
      }
  for (; i < n_rows; i++)
    of_row[rows[i]] = self->leaves.len;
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
      emb_column_share (&self->leaf_of_row, &previous->leaf_of_row);
    }
  else
    number_leaves (self);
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
  emb_column_clear (&self->leaf_of_row);
  emb_column_clear (&self->filters);
  emb_model_unref (self->model);
}

void
emb_call_index_unref (EmbCallIndex *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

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
      guint64 extra_periods[BLOCK_LEN];

      emb_packed_unpack (&rows->extra_period, base, extra_periods);
      for (gsize row = MAX (first, base); row < MIN (end, base + BLOCK_LEN); row++)
        if (has_all
            || (is_selected[emb_rows_get_task (rows, row)]
                && emb_id_set_has (&selection->cpus, emb_rows_get_cpu (rows, row))))
          {
            guint64 period = extra_periods[row - base] + 1;

            emb_weight_add (&weights[self->leaf_of_row.at[row]],
                            (EmbWeight){ period, is_aggregated ? period : 1 });
          }
    }
  return weights;
}

static const EmbCallOrder *
get_order (EmbCallIndex *self, gboolean is_inverted)
{
  EmbCallOrder **slot = &self->orders[is_inverted != 0];

  if (g_once_init_enter (slot))
    {
      EmbCallOrder order = emb_call_order_new (self->model, self->leaves.at, self->leaves.len, &self->filters,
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
  return emb_call_tree_new_for_order (self->model, order, weights);
}
