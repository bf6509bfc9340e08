#include "analysis/emb-measure.h"

#include <glib/gi18n.h>

#include "analysis/emb-locks.h"
#include "analysis/emb-memory.h"
#include "analysis/emb-waits.h"

static const struct
{
  EmbEventType type;
  const char *title;
} measures[EMB_N_MEASURES] = {
  [EMB_MEASURE_OFF_CPU] = { { "off-cpu", EMB_UNIT_NANOSECONDS }, N_ ("Off-CPU Time") },
  [EMB_MEASURE_WALL] = { { "wall", EMB_UNIT_NANOSECONDS }, N_ ("Wall-Clock Time") },
  [EMB_MEASURE_CALLS] = { { "calls", EMB_UNIT_NANOSECONDS }, N_ ("Call Time") },
  [EMB_MEASURE_ALLOCATED] = { { "allocated", EMB_UNIT_BYTES }, N_ ("Bytes Allocated") },
  [EMB_MEASURE_UNFREED] = { { "unfreed", EMB_UNIT_BYTES }, N_ ("Bytes Not Freed") },
  [EMB_MEASURE_PAGES] = { { "pages", EMB_UNIT_EVENTS }, N_ ("Pages Allocated") },
  [EMB_MEASURE_LOCK_WAIT] = { { "lock-wait", EMB_UNIT_NANOSECONDS }, N_ ("Lock Wait") },
};

/* The event whose samples tell where running time went, or EMB_ANY_TYPE. */
static gint
find_clock (const EmbModel *model)
{
  for (gsize i = 0; i < model->types.len; i++)
    {
      const EmbEventType *type = &model->types.at[i];

      if (type->is_sampled && type->n_stacks > 0
          && (type->unit == EMB_UNIT_NANOSECONDS || strstr (type->name, "cycles") != NULL))
        return (gint) i;
    }
  return EMB_ANY_TYPE;
}

gboolean
emb_measure_applies (EmbMeasure measure, const EmbModel *model)
{
  gboolean has_waits = model->threads.n_waits > 0 && model->threads.has_wait_stacks;

  switch (measure)
    {
    case EMB_MEASURE_OFF_CPU:
      return has_waits;
    case EMB_MEASURE_WALL:
      return has_waits || (model->threads.n_waits > 0 && find_clock (model) != EMB_ANY_TYPE);
    case EMB_MEASURE_CALLS:
      return emb_slices_have_calls (&model->slices);
    case EMB_MEASURE_ALLOCATED:
    case EMB_MEASURE_UNFREED:
      return model->resources.has.slabs;
    case EMB_MEASURE_PAGES:
      return model->resources.has.page_stacks;
    case EMB_MEASURE_LOCK_WAIT:
      return model->resources.has.lock_stacks && model->resources.contentions.len > 0;
    default:
      return FALSE;
    }
}

/* A count of tracepoints says little where their time or bytes are known. */
EmbMeasure
emb_measure_get_default (const EmbModel *model)
{
  static const EmbMeasure preferred[] = { EMB_MEASURE_CALLS, EMB_MEASURE_LOCK_WAIT, EMB_MEASURE_OFF_CPU,
                                          EMB_MEASURE_ALLOCATED, EMB_MEASURE_PAGES };

  for (gsize i = 0; i < model->types.len; i++)
    if (model->types.at[i].is_sampled && model->types.at[i].format == NULL && model->types.at[i].n_stacks > 0)
      return EMB_MEASURE_ROWS;
  for (guint i = 0; i < G_N_ELEMENTS (preferred); i++)
    if (emb_measure_applies (preferred[i], model))
      return preferred[i];
  return EMB_MEASURE_ROWS;
}

void
emb_selection_choose_measure (EmbSelection *selection, EmbMeasure measure, const EmbModel *model)
{
  selection->measure = measure;
  selection->skips_idle =
      (measure == EMB_MEASURE_OFF_CPU || measure == EMB_MEASURE_WALL) && emb_model_has_kernel_threads (model);
}

const char *
emb_measure_get_title (EmbMeasure measure)
{
  return _ (measures[measure].title);
}

const EmbEventType *
emb_measure_get_type (EmbMeasure measure)
{
  return &measures[measure].type;
}

typedef struct
{
  EmbKernelNames names;
  EmbMeasure measure;
  const EmbSelection *selection;
  const guint8 *is_selected; /* by task */
  EmbMeasureFunc func;
  gpointer data;
} Weighing;

static void
weigh (Weighing *self, guint32 task, guint16 cpu, guint32 stack, guint64 weight)
{
  if (weight > 0)
    self->func (task, cpu, emb_kernel_names_skip_tracing (&self->names, stack), weight, self->data);
}

static void
weigh_wait (const EmbWait *wait, EmbWaitRef ref, gpointer data)
{
  Weighing *self = data;

  weigh (self, wait->task, wait->cpu, wait->stack,
         emb_selection_measure (self->selection, wait->start_ns, wait->end_ns));
}

static void
weigh_call (guint32 task, guint cpu, guint32 stack, guint64 self_ns, gpointer data)
{
  Weighing *self = data;

  if (self->is_selected[task] && emb_id_set_has (&self->selection->cpus, (gint32) cpu) && self_ns > 0)
    self->func (task, cpu, stack, self_ns, self->data);
}

static void
weigh_allocation (const EmbAllocation *allocation, EmbFate fate, gpointer data)
{
  Weighing *self = data;
  guint32 site = self->names.model->resources.sites.at[allocation->site].stack;
  const EmbStack *stacks = self->names.model->stacks.at;

  /* A sample without callers has only the place that traced it. */
  if (self->measure != EMB_MEASURE_UNFREED || fate == EMB_FATE_KEPT)
    weigh (self, allocation->task, allocation->cpu,
           stacks[allocation->stack].parent != 0 || site == 0 ? allocation->stack : site, allocation->given);
}

static void
weigh_contention (const EmbContention *contention, guint64 selected_ns, gpointer data)
{
  weigh (data, contention->task, contention->cpu, contention->stack, selected_ns);
}

typedef struct
{
  guint64 running_ns;
  guint64 period;  /* of all its samples */
  guint64 reached; /* the part of that which has been weighed */
  guint64 shared_ns;
} Share;

static guint64
measure_running (const EmbThread *thread, const EmbSelection *selection)
{
  guint64 ns = 0;

  if (selection->cpus.len == 0)
    return emb_thread_measure (thread, selection->start_ns, selection->end_ns).ns[EMB_STATE_RUNNING];
  for (gsize i = emb_thread_find_period (thread, selection->start_ns); i < thread->n_periods; i++)
    {
      EmbThreadPeriod period = emb_thread_get_period (thread, i);

      if (period.state == EMB_STATE_RUNNING && emb_id_set_has (&selection->cpus, period.cpu))
        ns += emb_selection_measure (selection, period.start_ns, period.end_ns);
    }
  return ns;
}

/* Returns NULL unless the row is a selected sample of the clock, in a thread. */
static Share *
find_share (const Weighing *self, Share *shares, gint clock, gsize row)
{
  const EmbModel *model = self->names.model;
  const EmbRows *rows = &model->rows;
  const EmbThread *thread;

  if (emb_rows_get_type (rows, row) != clock || !self->is_selected[emb_rows_get_task (rows, row)]
      || !emb_id_set_has (&self->selection->cpus, emb_rows_get_cpu (rows, row)))
    return NULL;
  thread = emb_threads_find (&model->threads, model->tasks.at[emb_rows_get_task (rows, row)].tid,
                             emb_rows_get_time (rows, row));
  return thread != NULL ? &shares[thread - model->threads.all.at] : NULL;
}

/* The switches know how long a thread ran, and the samples where. */
static void
weigh_running (Weighing *self, GCancellable *cancellable)
{
  const EmbModel *model = self->names.model;
  const EmbThreads *threads = &model->threads;
  g_autofree Share *shares = g_new0 (Share, threads->all.len + 1);
  gint clock = find_clock (model);
  gsize first, end;

  emb_selection_get_rows (self->selection, model, &first, &end);
  for (gsize row = first; row < end; row++)
    {
      Share *share = find_share (self, shares, clock, row);

      if (share != NULL)
        share->period += emb_rows_get_period (&model->rows, row);
    }
  for (gsize i = 0; i < threads->all.len; i++)
    {
      const EmbThread *thread = &threads->all.at[i];

      shares[i].running_ns = measure_running (thread, self->selection);
      if (shares[i].period == 0 && self->is_selected[thread->task])
        weigh (self, thread->task, EMB_NO_CPU, 0, shares[i].running_ns);
      else if (shares[i].period > 0 && threads->lacks_switch_ins
               && model->types.at[clock].unit == EMB_UNIT_NANOSECONDS)
        shares[i].running_ns = MAX (shares[i].running_ns, shares[i].period);
    }
  for (gsize row = first; row < end && !g_cancellable_is_cancelled (cancellable); row++)
    {
      Share *share = find_share (self, shares, clock, row);
      guint64 shared_ns;

      if (share == NULL || share->period == 0)
        continue;
      share->reached += emb_rows_get_period (&model->rows, row);
      shared_ns = share->reached >= share->period
                      ? share->running_ns
                      : (guint64) ((double) share->running_ns
                                   * ((double) share->reached / (double) share->period) * (1 - DBL_EPSILON));
      weigh (self, emb_rows_get_task (&model->rows, row), emb_rows_get_cpu (&model->rows, row),
             emb_rows_get_stack (&model->rows, row), shared_ns - share->shared_ns);
      share->shared_ns = shared_ns;
    }
}

void
emb_measure_visit (EmbMeasure measure, const EmbModel *model, const EmbSelection *selection,
                   EmbMeasureFunc func, gpointer data, GCancellable *cancellable)
{
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (selection, model);
  EmbSelection unfiltered = *selection;
  Weighing self = { { model }, measure, &unfiltered, is_selected, func, data };

  unfiltered.filters = (EmbStackFilters){ 0 };
  if (measure == EMB_MEASURE_OFF_CPU || measure == EMB_MEASURE_WALL)
    emb_waits_visit (model, &unfiltered, weigh_wait, &self, cancellable);
  else if (measure == EMB_MEASURE_CALLS)
    emb_slices_visit_calls (&model->slices, selection->start_ns, selection->end_ns, weigh_call, &self);
  else if (measure == EMB_MEASURE_LOCK_WAIT)
    emb_locks_visit (model, &unfiltered, weigh_contention, &self, cancellable);
  else
    emb_memory_visit (model, &unfiltered, measure == EMB_MEASURE_PAGES, weigh_allocation, &self, cancellable);
  if (measure == EMB_MEASURE_WALL)
    weigh_running (&self, cancellable);
  emb_kernel_names_clear (&self.names);
}
