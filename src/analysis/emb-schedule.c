#include "analysis/emb-schedule.h"

#include "base/emb-parallel.h"

#define MAX_PART_BITS 11

/* Each thread's row is made on any core. */
typedef struct
{
  const EmbModel *model;
  const EmbSelection *selection;
  gboolean with_preemptions;
  GCancellable *cancellable;
  EmbThreadSchedule *rows;
  EmbColumn64 *latencies; /* for each row */
  guint8 *is_selected;
} Work;

static guint
get_bucket (guint64 ns)
{
  return ns < 1000 ? 0 : MIN (g_bit_storage (MIN (ns / 1000, G_MAXUINT32)), EMB_N_LATENCY_BUCKETS - 1);
}

static void
add_latency (EmbLatency *self, guint32 task, const EmbThreadPeriod *period)
{
  guint64 ns = period->end_ns - period->start_ns;

  if (self->count++ == 0 || ns > self->max_ns)
    {
      self->max_ns = ns;
      self->max_start_ns = period->start_ns;
      self->max_task = task;
    }
  self->total_ns += ns;
  self->buckets[get_bucket (ns)]++;
}

static void
merge_latency (EmbLatency *self, const EmbLatency *more)
{
  if (more->count > 0 && (self->count == 0 || more->max_ns > self->max_ns))
    {
      self->max_ns = more->max_ns;
      self->max_start_ns = more->max_start_ns;
      self->max_task = more->max_task;
    }
  self->count += more->count;
  self->total_ns += more->total_ns;
  for (guint i = 0; i < EMB_N_LATENCY_BUCKETS; i++)
    self->buckets[i] += more->buckets[i];
}

/* The least value that 99 in 100 do not exceed. Each round counts the values in the equal parts of a range,
 * and goes on with the part that has it. */
static void
find_percentile (EmbLatency *self, const EmbColumn64 *lists, gsize n_lists)
{
  guint64 n_above = self->count / 100, least_ns = 0, width_ns = self->max_ns;
  guint n_bits = MIN (g_bit_storage (self->count), MAX_PART_BITS);

  while (width_ns > 0)
    {
      guint shift = MAX (64U - __builtin_clzll (width_ns), n_bits) - n_bits;
      guint64 counts[1 << MAX_PART_BITS], part = width_ns >> shift;

      memset (counts, 0, (part + 1) * sizeof *counts);
      for (const EmbColumn64 *list = lists; list < lists + n_lists; list++)
        for (const guint64 *ns = list->at, *end = ns + list->len; ns < end; ns++)
          if (*ns - least_ns <= width_ns)
            counts[(*ns - least_ns) >> shift]++;
      for (; n_above >= counts[part]; part--)
        n_above -= counts[part];
      least_ns += part << shift;
      width_ns = ((guint64) 1 << shift) - 1;
    }
  self->p99_ns = least_ns;
}

/* A runnable thread belongs to the CPU that it waits for. */
static guint16
get_cpu (const EmbThread *thread, gsize i, const EmbThreadPeriod *period)
{
  return (period->flags & EMB_PERIOD_IS_LATENCY) != 0 && i + 1 < thread->n_periods
             ? emb_thread_get_period (thread, i + 1).cpu
             : period->cpu;
}

/* Returns whether any of the thread's life is selected. */
static gboolean
add_periods (EmbThreadSchedule *row, const EmbThread *thread, const EmbSelection *selection,
             gboolean with_preemptions, EmbColumn64 *latencies)
{
  gboolean is_selected = FALSE;

  EmbPeriodWalk walk = emb_period_walk (
      thread, selection->start_ns > 0 ? emb_thread_find_period (thread, selection->start_ns - 1) : 0);

  for (gsize i = walk.next; i < thread->n_periods; i++)
    {
      EmbThreadPeriod period = emb_period_walk_step (&walk);
      gboolean leaves = (period.flags & EMB_PERIOD_LEAVES_CPU) != 0;

      if (period.start_ns >= selection->end_ns)
        break;
      if (selection->cpus.len > 0 && !emb_id_set_has (&selection->cpus, get_cpu (thread, i, &period)))
        continue;
      is_selected = TRUE;
      row->times.ns[period.state] += emb_selection_measure (selection, period.start_ns, period.end_ns);
      if (period.start_ns < selection->start_ns)
        continue;
      row->n_switches += leaves;
      row->n_preemptions += leaves && period.state == EMB_STATE_RUNNABLE;
      row->n_migrations += (period.flags & EMB_PERIOD_MIGRATED) != 0;
      if ((period.flags & EMB_PERIOD_IS_LATENCY) != 0 && (with_preemptions || !leaves))
        {
          add_latency (&row->latency, thread->task, &period);
          emb_column_append (latencies, period.end_ns - period.start_ns);
        }
    }
  if (is_selected && thread->ends_with_switch && thread->end_ns < selection->end_ns
      && emb_id_set_has (&selection->cpus, emb_thread_get_period (thread, thread->n_periods - 1).cpu))
    row->n_switches++;
  return is_selected;
}

static void
make_row (guint index, guint worker, gpointer data)
{
  Work *work = data;
  const EmbThread *thread = &work->model->threads.all.at[index];
  EmbThreadSchedule row = { index };
  EmbColumn64 latencies = { 0 };

  if (g_cancellable_is_cancelled (work->cancellable)
      || !emb_selection_has_task (work->selection, &work->model->tasks.at[thread->task]))
    return;
  work->is_selected[index] = add_periods (&row, thread, work->selection, work->with_preemptions, &latencies);
  find_percentile (&row.latency, &latencies, 1);
  work->rows[index] = row;
  work->latencies[index] = latencies;
}

static gint
compare_rows (gconstpointer a, gconstpointer b, gpointer unused)
{
  const EmbThreadSchedule *first = a, *second = b;

  return EMB_COMPARE (second->times.ns[EMB_STATE_RUNNING], first->times.ns[EMB_STATE_RUNNING]);
}

EmbSchedule
emb_schedule (const EmbModel *model, const EmbSelection *selection, gboolean with_preemptions,
              GCancellable *cancellable)
{
  gsize n = model->threads.all.len;
  g_autofree EmbThreadSchedule *rows = g_new0 (EmbThreadSchedule, n);
  g_autofree EmbColumn64 *latencies = g_new0 (EmbColumn64, n);
  g_autofree guint8 *is_selected = g_new0 (guint8, n);
  EmbSchedule self = { 0 };

  emb_parallel_for (n, make_row,
                    &(Work){ model, selection, with_preemptions, cancellable, rows, latencies, is_selected });
  for (gsize i = 0; i < n; i++)
    if (is_selected[i])
      {
        merge_latency (&self.latency, &rows[i].latency);
        emb_column_append (&self.threads, rows[i]);
      }
  find_percentile (&self.latency, latencies, n);
  for (gsize i = 0; i < n; i++)
    emb_column_clear (&latencies[i]);
  emb_column_sort (&self.threads, compare_rows, NULL);
  return self;
}
