#include "analysis/emb-event-counts.h"

#include "base/emb-parallel.h"

#define PART_SIZE (1UL << 18)

/* Sets the workers' counts a cache line apart. */
#define PADDING 16

typedef struct
{
  const EmbModel *model;
  const EmbSelection *selection;
  GCancellable *cancellable;
  const guint8 *is_selected; /* by task; NULL if neither tasks nor CPUs matter */
  gsize first, end;
  guint64 *counts; /* by worker and type */
} Counting;

static guint64 *
get_counts (const Counting *self, guint worker)
{
  return self->counts + worker * (self->model->types.len + PADDING);
}

static void
count_part (guint part, guint worker, gpointer data)
{
  const Counting *self = data;
  const EmbRows rows = self->model->rows; /* a copy, which the compiler knows the counts not to overlap */
  gsize first = self->first + part * PART_SIZE, end = MIN (first + PART_SIZE, self->end);
  guint64 *counts = get_counts (self, worker);

  if (g_cancellable_is_cancelled (self->cancellable))
    return;
  if (self->is_selected == NULL)
    for (gsize block = first - first % EMB_PACKED_BLOCK_LEN; block < end; block += EMB_PACKED_BLOCK_LEN)
      {
        guint64 types[EMB_PACKED_BLOCK_LEN];

        emb_packed_unpack (&rows.type, block, types);
        for (gsize row = MAX (block, first); row < MIN (block + EMB_PACKED_BLOCK_LEN, end); row++)
          counts[types[row - block]]++;
      }
  else
    for (gsize row = first; row < end; row++)
      counts[emb_rows_get_type (&rows, row)] +=
          self->is_selected[emb_rows_get_task (&rows, row)]
          & (self->selection->cpus.len == 0
             || emb_id_set_has (&self->selection->cpus, emb_rows_get_cpu (&rows, row)));
}

EmbTally
emb_count_events (const EmbModel *model, const EmbSelection *selection, GCancellable *cancellable)
{
  gboolean has_all = emb_selection_has_all_tasks (selection) && selection->cpus.len == 0;
  g_autofree guint8 *is_selected = has_all ? NULL : emb_selection_dup_task_mask (selection, model);
  g_autofree guint64 *counts = g_new0 (guint64, emb_get_n_workers () * (model->types.len + PADDING));
  Counting self = { model, selection, cancellable, is_selected, .counts = counts };
  EmbSelection all_events = *selection;
  EmbTally tally = { 0 };

  all_events.type = EMB_ANY_TYPE;
  if (selection->filters.len > 0 || model->info.is_aggregated)
    return emb_tally (model, &all_events, EMB_GROUP_BY_TYPE, FALSE, cancellable);

  emb_selection_get_rows (selection, model, &self.first, &self.end);
  if (self.first < self.end)
    emb_parallel_for ((self.end - self.first + PART_SIZE - 1) / PART_SIZE, count_part, &self);
  for (guint32 type = 0; type < model->types.len; type++)
    {
      guint64 n = 0;

      for (guint worker = 0; worker < emb_get_n_workers (); worker++)
        n += get_counts (&self, worker)[type];
      if (n > 0)
        emb_column_append (&tally, (EmbTallyEntry){ { n, n }, type });
    }
  return tally;
}
