#include "export/emb-schedule-sheet.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "base/emb-map.h"

typedef struct
{
  EmbModel *model;
  EmbSchedule schedule;
} Data;

enum
{
  THREAD,
  TID,
  COMM,
  RUNNING,
  RUNNABLE,
  SLEEPING,
  BLOCKED,
  UNKNOWN,
  SWITCHES,
  PREEMPTIONS,
  MIGRATIONS,
  N_LATENCIES,
  MEAN_LATENCY,
  P99_LATENCY,
  MAX_LATENCY,
  MAX_LATENCY_START,
  HISTOGRAM,
  PID,
  LIFETIME,
  N_COLUMNS
};

static const EmbSheetColumn all_columns[N_COLUMNS + 1] = {
  { NULL, N_ ("Thread"), .expands = TRUE },
  { "tid" },
  { "comm" },
  { "running_ns", N_ ("Running"), EMB_AS_DURATION },
  { "runnable_ns", N_ ("Runnable"), EMB_AS_DURATION, .tip = N_ ("Ready to run, and waiting for a CPU") },
  { "sleeping_ns", N_ ("Sleeping"), EMB_AS_DURATION },
  { "blocked_ns", N_ ("Blocked"), EMB_AS_DURATION,
    .tip = N_ ("In an uninterruptible sleep, mostly for a disk or a kernel lock") },
  { "unknown_ns", N_ ("Unknown"), EMB_AS_DURATION, .tip = N_ ("Not observed by the recording") },
  { "switches", N_ ("Switches"), EMB_AS_COUNT, .tip = N_ ("How often it left a CPU") },
  { "preemptions", N_ ("Preempted"), EMB_AS_COUNT,
    .tip = N_ ("How often it had to leave, though ready to run") },
  { "migrations", N_ ("Migrations"), EMB_AS_COUNT, .tip = N_ ("How often it next ran on another CPU") },
  { "latencies", N_ ("Delays"), EMB_AS_COUNT, .tip = N_ ("How often it waited for a CPU") },
  { "mean_latency_ns", N_ ("Mean Delay"), EMB_AS_DURATION },
  { "p99_latency_ns", N_ ("p99 Delay"), EMB_AS_DURATION, .tip = N_ ("99 delays in 100 were no longer") },
  { "max_latency_ns", N_ ("Max Delay"), EMB_AS_DURATION },
  { "max_latency_start_ns" },
  { "latency_histogram" },

  { "pid" },
  { "lifetime_ns" },
};

static char *
dup_histogram (const EmbLatency *latency)
{
  GString *json = g_string_new ("[");

  for (guint i = 0; i < EMB_N_LATENCY_BUCKETS; i++)
    if (latency->buckets[i] > 0)
      g_string_append_printf (json, "%s{\"from_ns\":%" G_GUINT64_FORMAT ",\"count\":%u}",
                              json->len > 1 ? "," : "", emb_latency_bucket_get_start (i),
                              latency->buckets[i]);
  return g_string_free (g_string_append_c (json, ']'), FALSE);
}

static void
get_latency_cell (const Data *self, const EmbLatency *latency, guint column, EmbCell *cell)
{
  if (column == N_LATENCIES)
    emb_cell_set_uint (cell, latency->count);
  else if (column == HISTOGRAM)
    emb_cell_take_json (cell, dup_histogram (latency));
  else if (latency->count == 0)
    return;
  else if (column == MEAN_LATENCY)
    emb_cell_set_uint (cell, latency->total_ns / latency->count);
  else if (column == P99_LATENCY)
    emb_cell_set_uint (cell, latency->p99_ns);
  else if (column == MAX_LATENCY_START)
    emb_cell_set_uint (cell, latency->max_start_ns);
  else
    {
      emb_cell_set_uint (cell, latency->max_ns);
      cell->bar = (double) latency->max_ns / (double) MAX (self->schedule.latency.max_ns, 1);
    }
}

static void
get_cell (gpointer data, guint32 index, guint column, EmbCell *cell)
{
  const Data *self = data;
  const EmbThreadSchedule *row = &self->schedule.threads.at[index];
  const EmbThread *thread = &self->model->threads.all.at[row->thread];
  const EmbTask *task = &self->model->tasks.at[thread->task];
  const guint64 counts[N_COLUMNS] = {
    [RUNNING] = row->times.ns[EMB_STATE_RUNNING],
    [RUNNABLE] = row->times.ns[EMB_STATE_RUNNABLE],
    [SLEEPING] = row->times.ns[EMB_STATE_SLEEPING],
    [BLOCKED] = row->times.ns[EMB_STATE_BLOCKED],
    [UNKNOWN] = row->times.ns[EMB_STATE_UNKNOWN],
    [SWITCHES] = row->n_switches,
    [MIGRATIONS] = row->n_migrations,
    [PREEMPTIONS] = row->n_preemptions,
    [LIFETIME] = thread->end_ns - thread->start_ns,
  };

  if (column == THREAD)
    emb_cell_take_text (cell, emb_describe_task (task));
  else if (column == TID)
    emb_cell_set_int (cell, task->tid);
  else if (column == COMM)
    emb_cell_set_text (cell, task->comm);
  else if (column == PID && task->pid != EMB_NO_ID)
    emb_cell_set_int (cell, task->pid);
  else if (column >= N_LATENCIES && column <= HISTOGRAM)
    get_latency_cell (self, &row->latency, column, cell);
  else if (column != PID)
    emb_cell_set_uint (cell, counts[column]);

  if (column == RUNNING)
    cell->bar =
        (double) counts[column] / (double) MAX (self->schedule.threads.at[0].times.ns[EMB_STATE_RUNNING], 1);
  if (cell->kind == EMB_CELL_UINT && cell->natural == 0)
    cell->tone = EMB_TONE_DIM;
}

static guint64
get_id (gpointer data, guint32 row)
{
  const Data *self = data;
  const EmbThread *thread = &self->model->threads.all.at[self->schedule.threads.at[row].thread];

  return emb_mix (thread->start_ns) ^ (guint32) thread->tid;
}

static void
free_data (gpointer data)
{
  Data *self = data;

  emb_schedule_clear (&self->schedule);
  emb_model_unref (self->model);
  g_free (self);
}

static gint
compare_switches (gconstpointer a, gconstpointer b, gpointer unused)
{
  return EMB_COMPARE (((const EmbThreadSchedule *) b)->n_switches,
                      ((const EmbThreadSchedule *) a)->n_switches);
}

static gint
compare_latencies (gconstpointer a, gconstpointer b, gpointer unused)
{
  return EMB_COMPARE (((const EmbThreadSchedule *) b)->latency.max_ns,
                      ((const EmbThreadSchedule *) a)->latency.max_ns);
}

EmbSheet *
emb_schedule_sheet_new (EmbModel *model, const EmbSelection *selection, gboolean with_preemptions,
                        EmbScheduleParts parts, GCancellable *cancellable)
{
  static const EmbSheetFuncs funcs = { get_cell, free_data, get_id };
  Data self = { emb_model_ref (model), emb_schedule (model, selection, with_preemptions, cancellable) };
  EmbSheetColumn columns[N_COLUMNS + 1];

  memcpy (columns, all_columns, sizeof columns);
  for (guint i = RUNNING; i <= MAX_LATENCY; i++)
    if ((parts
         & (i <= UNKNOWN      ? EMB_SCHEDULE_STATES
            : i <= MIGRATIONS ? EMB_SCHEDULE_SWITCHES
                              : EMB_SCHEDULE_LATENCY))
        == 0)
      columns[i].title = NULL;
  if (parts == EMB_SCHEDULE_LATENCY)
    {
      columns[MEAN_LATENCY].title = N_ ("Mean");
      columns[P99_LATENCY].title = N_ ("p99");
      columns[MAX_LATENCY].title = N_ ("Longest");
      emb_column_sort (&self.schedule.threads, compare_latencies, NULL);
    }
  else if (parts == EMB_SCHEDULE_SWITCHES)
    emb_column_sort (&self.schedule.threads, compare_switches, NULL);
  return emb_sheet_new (columns, self.schedule.threads.len, &funcs, g_memdup2 (&self, sizeof self));
}

const EmbSchedule *
emb_schedule_sheet_get_schedule (const EmbSheet *sheet)
{
  return &((const Data *) sheet->data)->schedule;
}

const EmbModel *
emb_schedule_sheet_get_model (const EmbSheet *sheet)
{
  return ((const Data *) sheet->data)->model;
}
