#include "analysis/emb-event-counts.h"

#include "base/emb-parallel.h"

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN
#define PART_SIZE (1UL << 18)

/* Sets the workers' counts a cache line apart. */
#define PADDING 16

typedef struct
{
  const EmbModel *model;
  const EmbSelection *selection;
  GCancellable *cancellable;
  const guint8 *is_selected; /* by task; NULL if each row in the range counts once */
  const EmbFilteredPaths *paths;
  gsize first, end;
  guint64 *counts; /* by worker and type */
} Counting;

static guint64 *
get_counts (const Counting *self, guint worker)
{
  return self->counts + worker * (self->model->types.len + PADDING);
}

static guint64
count_row (const Counting *self, gsize row)
{
  const EmbRows *rows = &self->model->rows;

  if (!self->is_selected[emb_rows_get_task (rows, row)]
      || (self->selection->cpus.len > 0
          && !emb_id_set_has (&self->selection->cpus, emb_rows_get_cpu (rows, row)))
      || !emb_filtered_paths_keep_stack (self->paths, self->model, emb_rows_get_stack (rows, row)))
    return 0;
  return emb_weigh_row (self->model, emb_rows_get_period (rows, row)).n_samples;
}

static void
count_part (guint part, guint worker, gpointer data)
{
  const Counting *self = data;
  gsize first = self->first + part * PART_SIZE, end = MIN (first + PART_SIZE, self->end);
  guint64 *counts = get_counts (self, worker);
  gboolean has_all = self->is_selected == NULL;

  if (g_cancellable_is_cancelled (self->cancellable))
    return;
  for (gsize base = first - first % BLOCK_LEN; base < end; base += BLOCK_LEN)
    {
      guint64 types[BLOCK_LEN];

      emb_packed_unpack (&self->model->rows.type, base, types);
      for (gsize row = MAX (base, first); row < MIN (base + BLOCK_LEN, end); row++)
        counts[types[row - base]] += has_all ? 1 : count_row (self, row);
    }
}

static void
count_range (Counting *self, gsize first, gsize end)
{
  self->first = first;
  self->end = MAX (first, end);
  emb_parallel_for ((self->end - first + PART_SIZE - 1) / PART_SIZE, count_part, self);
}

EmbTally
emb_count_events (const EmbModel *model, const EmbSelection *selection, GCancellable *cancellable)
{
  gboolean has_all = emb_selection_has_all_tasks (selection)
                     && selection->cpus.len + selection->filters.len == 0 && !model->info.is_aggregated;
  g_autofree guint8 *is_selected = has_all ? NULL : emb_selection_dup_task_mask (selection, model);
  g_autofree guint64 *counts = g_new0 (guint64, emb_get_n_workers () * (model->types.len + PADDING));
  g_auto (EmbFilteredPaths) paths = emb_filter_paths (model, &selection->filters);
  Counting self = { model, selection, cancellable, is_selected, &paths, .counts = counts };
  gsize first, end, n_rows = model->rows.time.len;
  gboolean counts_rest;
  EmbTally tally = { 0 };

  /* Where fewer rows are left out than selected, those are taken from the totals. */
  emb_selection_get_rows (selection, model, &first, &end);
  counts_rest = has_all && end > first + n_rows / 2;
  if (counts_rest)
    {
      count_range (&self, 0, first);
      count_range (&self, end, n_rows);
    }
  else
    count_range (&self, first, end);

  for (guint32 type = 0; type < model->types.len; type++)
    {
      guint64 n = 0;

      for (guint worker = 0; worker < emb_get_n_workers (); worker++)
        n += get_counts (&self, worker)[type];
      if (counts_rest)
        n = model->types.at[type].n_rows - n;
      if (n > 0)
        emb_column_append (&tally, (EmbTallyEntry){ { n, n }, type });
    }
  return tally;
}
