#include "analysis/emb-call-index.h"

#include "base/emb-pages.h"
#include "base/emb-parallel.h"

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN
#define MIN_ROWS_PER_CORE 32768
#define MIN_ROWS_PER_LEAF 8 /* for each core that takes part, since each needs weights of its own */

/* What holds for all selections of an event. */
typedef struct
{
  EmbModel *model;
  gint type;
  gsize n_leaves;
  EmbPacked leaf_of_row;      /* for the rows of other events, 0; else by number from 1 */
  EmbPacked periods, samples; /* of all rows, by those numbers */
  EmbCallOrder *order;        /* top-down */

  /* While it is made: */
  EmbLeaves leaves;
  EmbCallPaths *paths;
  guint32 *new_paths;
} Base;

struct EmbCallIndex
{
  Base *base;
  EmbStackFilters filters;
  gboolean merges_threads;
  EmbCallOrder *orders[2]; /* top-down and inverted, each from when it is first needed */
};

typedef struct
{
  const Base *base;
  gsize first, end;
  const EmbSelection *selection;
  guint64 factor;
  gsize n_parts;
  EmbWeight **weights; /* by part */
} Weighing;

static void
weigh_part (guint part, guint worker, gpointer data)
{
  const Weighing *work = data;
  const Base *self = work->base;
  const EmbModel *model = self->model;
  const EmbSelection *selection = work->selection;
  g_autofree guint8 *is_selected = selection != NULL ? emb_selection_dup_task_mask (selection, model) : NULL;
  gsize first = work->first + (work->end - work->first) * part / work->n_parts;
  gsize end = work->first + (work->end - work->first) * (part + 1) / work->n_parts;
  guint64 factor = work->factor;
  EmbWeight *weights = work->weights[part];

  for (gsize base = first - first % BLOCK_LEN; base < end; base += BLOCK_LEN)
    {
      guint64 extra_periods[BLOCK_LEN], numbers[BLOCK_LEN], tasks[BLOCK_LEN], cpus[BLOCK_LEN];

      emb_packed_unpack (&self->leaf_of_row, base, numbers);
      if (selection != NULL)
        {
          emb_packed_unpack (&model->rows.task, base, tasks);
          emb_packed_unpack (&model->rows.cpu, base, cpus);
          for (gsize i = 0; i < BLOCK_LEN; i++)
            numbers[i] *= is_selected[tasks[i]] & emb_id_set_has (&selection->cpus, (gint32) cpus[i]);
        }
      emb_packed_unpack (&model->rows.extra_period, base, extra_periods);
      for (gsize i = MAX (first, base) - base; i < MIN (end - base, BLOCK_LEN); i++)
        {
          EmbWeight weight = emb_weigh_row (model, extra_periods[i] + 1);

          emb_weight_add (&weights[numbers[i]],
                          (EmbWeight){ factor * weight.period, factor * weight.n_samples });
        }
    }
}

/* By the leaves' numbers, with room for a whole last block. */
static EmbWeight *
weights_new (const Base *self)
{
  return emb_alloc_dense0 ((self->n_leaves + BLOCK_LEN) * sizeof (EmbWeight));
}

/* Adds the rows from @first up to @end to @weights, @factor times. @selection may be NULL. */
static void
weigh_rows (const Base *self, gsize first, gsize end, const EmbSelection *selection, guint64 factor,
            EmbWeight *weights)
{
  gsize n_rows = MAX (first, end) - first;
  gsize n_parts =
      CLAMP (n_rows / MAX (self->n_leaves * MIN_ROWS_PER_LEAF, MIN_ROWS_PER_CORE), 1, emb_get_n_workers ());
  g_autofree EmbWeight **parts = g_new (EmbWeight *, n_parts);

  for (gsize i = 0; i < n_parts; i++)
    parts[i] = i == 0 ? weights : weights_new (self);
  emb_parallel_for (n_parts, weigh_part,
                    &(Weighing){ self, first, first + n_rows, selection, factor, n_parts, parts });
  for (gsize i = 1; i < n_parts; i++)
    {
      for (gsize number = 0; number <= self->n_leaves; number++)
        emb_weight_add (&weights[number], parts[i][number]);
      g_free (parts[i]);
    }
}

/* Where fewer rows are left out than selected, those are taken from the totals. */
static EmbWeight *
weigh_leaves (const Base *self, const EmbSelection *selection)
{
  gboolean has_all = emb_selection_has_all_tasks (selection) && selection->cpus.len == 0;
  EmbWeight *weights = weights_new (self);
  gsize first, end, n_rows = self->model->rows.time.len;

  emb_selection_get_rows (selection, self->model, &first, &end);
  if (!has_all || end <= first + n_rows / 2)
    {
      weigh_rows (self, first, end, has_all ? NULL : selection, 1, weights);
      return weights;
    }
  for (gsize base = 0; base < self->periods.len; base += BLOCK_LEN)
    {
      guint64 periods[BLOCK_LEN], samples[BLOCK_LEN];

      emb_packed_unpack (&self->periods, base, periods);
      emb_packed_unpack (&self->samples, base, samples);
      for (gsize i = 0; i < BLOCK_LEN; i++)
        weights[base + i] = (EmbWeight){ periods[i], samples[i] };
    }
  weigh_rows (self, 0, first, NULL, -1, weights);
  weigh_rows (self, end, n_rows, NULL, -1, weights);
  return weights;
}

static void
keep_numbers (gsize first, const guint32 *numbers, gsize n, guint hand, gpointer leaf_of_row)
{
  for (gsize base = 0; base < n; base += BLOCK_LEN)
    {
      guint64 items[BLOCK_LEN];

      for (gsize i = 0; i < BLOCK_LEN; i++)
        items[i] = numbers[base + i];
      emb_packed_extend (leaf_of_row, items, BLOCK_LEN);
    }
}

static void
number_leaves (Base *self)
{
  EmbSelection all = { .end_ns = EMB_NO_TIME, .type = self->type };
  EmbNumbering *numbering = emb_numbering_new (self->model, &all, EMB_GROUP_BY_COMM, EMB_WITH_PATHS);

  emb_numbering_add_rows (numbering, &(EmbNumbersTaker){ keep_numbers, &self->leaf_of_row, 1 }, NULL);
  self->leaves = emb_numbering_finish (numbering);
  self->n_leaves = self->leaves.len;
}

static void
add_totals (Base *self)
{
  g_autofree EmbWeight *weights = weights_new (self);

  weigh_rows (self, 0, self->model->rows.time.len, NULL, 1, weights);
  for (gsize i = 0; i <= self->n_leaves; i++)
    {
      emb_packed_append (&self->periods, weights[i].period);
      emb_packed_append (&self->samples, weights[i].n_samples);
    }
}

static void
begin_base (guint step, guint worker, gpointer data)
{
  Base *self = data;

  if (step == 0)
    number_leaves (self);
  else
    self->paths = emb_call_paths_new (self->model, NULL, &(EmbStackFilters){ 0 }, &self->new_paths);
}

static void
end_base (guint step, guint worker, gpointer data)
{
  Base *self = data;

  if (step == 0)
    self->order = emb_call_order_new (self->paths, self->new_paths, &self->leaves);
  else
    add_totals (self);
}

static Base *
base_new (EmbModel *model, gint type)
{
  Base *self = g_atomic_rc_box_new0 (Base);

  *self = (Base){ emb_model_ref (model), type };
  emb_parallel_for (2, begin_base, self);
  emb_parallel_for (2, end_base, self);
  emb_column_clear (&self->leaves);
  g_clear_pointer (&self->paths, emb_call_paths_unref);
  g_clear_pointer (&self->new_paths, g_free);
  return self;
}

static void
base_clear (gpointer data)
{
  Base *self = data;

  emb_packed_clear (&self->leaf_of_row);
  emb_packed_clear (&self->periods);
  emb_packed_clear (&self->samples);
  emb_call_order_unref (self->order);
  emb_model_unref (self->model);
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

/* The orders still have the stacks that those drop. Returns NULL if there are none. */
static guint8 *
dup_dropped_mask (const EmbCallIndex *self, const EmbPaths *paths)
{
  g_autofree guint8 *is_target = g_malloc0 (self->base->model->names.functions.len);
  gsize first = get_shaping_filters (self).len;

  for (gsize i = first; i < self->filters.len; i++)
    emb_stack_filter_mark_targets (&self->filters.at[i], self->base->model, is_target);
  return first < self->filters.len ? emb_paths_dup_mask (paths->at, paths->len, is_target) : NULL;
}

static void
take_over_orders (EmbCallIndex *self, EmbCallIndex *previous)
{
  EmbStackFilters own = get_shaping_filters (self), others = get_shaping_filters (previous);

  if (self->merges_threads != previous->merges_threads || !emb_stack_filters_equal (&own, &others))
    return;
  for (guint i = 0; i < G_N_ELEMENTS (self->orders); i++)
    {
      EmbCallOrder *order = g_atomic_pointer_get (&previous->orders[i]);

      if (order != NULL)
        self->orders[i] = emb_call_order_ref (order);
    }
}

EmbCallIndex *
emb_call_index_new (EmbModel *model, const EmbSelection *selection, gboolean merges_threads,
                    EmbCallIndex *previous)
{
  gboolean has_same_rows =
      previous != NULL && previous->base->model == model && previous->base->type == selection->type;
  EmbCallIndex *self;

  if (has_same_rows && previous->merges_threads == merges_threads
      && emb_stack_filters_equal (&previous->filters, &selection->filters))
    return g_atomic_rc_box_acquire (previous);

  self = g_atomic_rc_box_new0 (EmbCallIndex);
  self->base = has_same_rows ? g_atomic_rc_box_acquire (previous->base) : base_new (model, selection->type);
  self->merges_threads = merges_threads;
  emb_column_share (&self->filters, &selection->filters);
  if (has_same_rows)
    take_over_orders (self, previous);
  return self;
}

static void
clear (gpointer data)
{
  EmbCallIndex *self = data;

  for (guint i = 0; i < G_N_ELEMENTS (self->orders); i++)
    g_clear_pointer (&self->orders[i], emb_call_order_unref);
  emb_column_clear (&self->filters);
  g_atomic_rc_box_release_full (self->base, base_clear);
}

void
emb_call_index_unref (EmbCallIndex *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

static EmbCallOrder *
get_order (EmbCallIndex *self, gboolean is_inverted)
{
  EmbStackFilters filters = get_shaping_filters (self);
  EmbCallOrder **slot = &self->orders[is_inverted != 0];

  if (g_once_init_enter (slot))
    g_once_init_leave (slot, is_inverted ? emb_call_order_new_inverted (get_order (self, FALSE))
                                         : emb_call_order_new_filtered (self->base->model, self->base->order,
                                                                        &filters, self->merges_threads));
  return *slot;
}

EmbCallTree *
emb_call_index_dup_tree (EmbCallIndex *self, const EmbSelection *selection, gboolean is_inverted,
                         GCancellable *cancellable)
{
  EmbCallOrder *order = get_order (self, is_inverted);
  g_autofree EmbWeight *weights = NULL;
  g_autofree guint8 *is_dropped = NULL;

  if (g_cancellable_is_cancelled (cancellable))
    return NULL;
  weights = weigh_leaves (self->base, selection);
  is_dropped = dup_dropped_mask (self, &order->paths->sorted);
  return emb_call_tree_new_for_order (self->base->model, order, weights + 1, is_dropped);
}
