#include "analysis/emb-tally.h"

#include "analysis/emb-measure.h"
#include "base/emb-parallel.h"

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN

/* So many neighbouring entries belong to one hand. */
#define STRIPE_LEN 64

typedef struct
{
  const EmbModel *model;
  EmbNumbering *numbering;
  guint n_hands;  /* a power of two */
  EmbTally tally; /* by number less one */
} Tallying;

static inline void
add (const Tallying *self, guint32 number, guint64 period)
{
  EmbTallyEntry *entry = &self->tally.at[number - 1];

  emb_weight_add (&entry->weight, emb_weigh_row (self->model, period));
  entry->squares += (double) period * (double) period;
}

static void
add_measured (guint32 task, guint16 cpu, guint32 stack, guint64 period, gpointer data)
{
  Tallying *self = data;
  guint32 number = emb_numbering_add (self->numbering, task, cpu, stack);

  if (number > self->tally.len)
    emb_column_pad (&self->tally, number);
  if (number != 0)
    add (self, number, period);
}

static void
make_room (guint32 n_leaves, gpointer data)
{
  emb_column_pad (&((Tallying *) data)->tally, n_leaves);
}

static void
add_rows (gsize first, const guint32 *numbers, gsize n, guint hand, gpointer data)
{
  const Tallying *self = data;

  for (gsize base = 0; base < n; base += BLOCK_LEN)
    {
      const guint32 *block = numbers + base;
      guint64 extra_periods[BLOCK_LEN];
      guint8 own[BLOCK_LEN];
      gsize n_own = 0;

      for (gsize i = 0; i < BLOCK_LEN; i++)
        {
          own[n_own] = i;
          n_own += (block[i] != 0) & ((block[i] / STRIPE_LEN & (self->n_hands - 1)) == hand);
        }
      for (gsize i = 0; i < n_own; i++)
        __builtin_prefetch (&self->tally.at[block[own[i]] - 1]);
      emb_packed_unpack (&self->model->rows.extra_period, first + base, extra_periods);
      for (gsize i = 0; i < n_own; i++)
        add (self, block[own[i]], extra_periods[own[i]] + 1);
    }
}

static EmbTally
tally_in_detail (const EmbModel *model, const EmbSelection *selection, EmbGroupBy group_by, EmbDetail detail,
                 GCancellable *cancellable)
{
  Tallying self = { model, emb_numbering_new (model, selection, group_by, detail),
                    1U << (g_bit_storage (emb_get_n_workers () / 2) - 1) };
  EmbLeaves leaves;

  if (detail != EMB_WITH_NOTHING)
    emb_column_untyped_grow (&self.tally.untyped, model->names.paths.len, sizeof (EmbTallyEntry));
  if (selection->measure == EMB_MEASURE_ROWS)
    emb_numbering_add_rows (self.numbering, &(EmbNumbersTaker){ add_rows, &self, self.n_hands, make_room },
                            cancellable);
  else
    emb_measure_visit (selection->measure, model, selection, add_measured, &self, cancellable);

  leaves = emb_numbering_finish (self.numbering);
  for (gsize i = 0; i < self.tally.len; i++)
    {
      self.tally.at[i].group = leaves.at[i].group;
      self.tally.at[i].path = leaves.at[i].path;
    }
  emb_column_clear (&leaves);
  return self.tally;
}

EmbTally
emb_tally (const EmbModel *model, const EmbSelection *selection, EmbGroupBy group_by, gboolean with_paths,
           GCancellable *cancellable)
{
  return tally_in_detail (model, selection, group_by, with_paths ? EMB_WITH_PATHS : EMB_WITH_NOTHING,
                          cancellable);
}

EmbTally
emb_tally_stacks (const EmbModel *model, const EmbSelection *selection, EmbGroupBy group_by,
                  GCancellable *cancellable)
{
  return tally_in_detail (model, selection, group_by, EMB_WITH_STACKS, cancellable);
}

const EmbEventType *
emb_tally_get_type (const EmbModel *model, const EmbSelection *selection)
{
  if (selection->measure != EMB_MEASURE_ROWS)
    return emb_measure_get_type (selection->measure);
  return selection->type != EMB_ANY_TYPE ? &model->types.at[selection->type] : NULL;
}

EmbTally
emb_tally_running (const EmbModel *model, const EmbSelection *selection)
{
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (selection, model);
  g_autofree guint32 *threads = emb_dup_task_groups (model, EMB_GROUP_BY_THREAD);
  g_autofree EmbWeight *weights = g_new0 (EmbWeight, model->tasks.len);
  EmbTally tally = { 0 };

  for (gint32 index = 0; index < (gint32) model->cpus.len; index++)
    {
      const EmbCpu *cpu = &model->cpus.at[index];

      if (!emb_id_set_has (&selection->cpus, index))
        continue;
      for (gsize i = emb_periods_find (&cpu->busy, selection->start_ns);
           i < cpu->task.len && emb_periods_get_start (&cpu->busy, i) < selection->end_ns; i++)
        {
          guint64 start_ns = MAX (emb_periods_get_start (&cpu->busy, i), selection->start_ns),
                  end_ns = emb_periods_get_end (&cpu->busy, i);

          if (is_selected[emb_cpu_get_task (cpu, i)])
            emb_weight_add (&weights[threads[emb_cpu_get_task (cpu, i)]],
                            (EmbWeight){ MIN (end_ns, selection->end_ns) - start_ns, 1 });
        }
    }
  for (guint32 task = 0; task < model->tasks.len; task++)
    if (weights[task].n_samples > 0)
      emb_column_append (&tally, (EmbTallyEntry){ weights[task], task, 0 });
  return tally;
}

void
emb_tally_sort (EmbTally *self)
{
  emb_column_sort (self, emb_compare_keys_descending, NULL);
}
