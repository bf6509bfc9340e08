#include "export/emb-trace-json.h"

#include <glib/gi18n.h>

#include "analysis/emb-counter-table.h"
#include "analysis/emb-describe.h"
#include "export/emb-trace-json-private.h"

gboolean
emb_trace_json_applies (const EmbModel *model)
{
  return (model->rows.time.len > 0 && emb_rows_get_time (&model->rows, 0) != EMB_NO_TIME)
         || model->counters.round_ends.len > 0 || emb_model_has_slices (model);
}

static EmbJsonTrack
get_cpu_track (EmbJsonTrace *self, guint cpu, const char *kind)
{
  g_autofree char *name = g_strdup_printf (_ ("CPU %u"), cpu);
  g_autofree char *whole = kind != NULL ? g_strdup_printf ("%s: %s", name, kind) : NULL;

  return emb_json_trace_get_track (self, EMB_NO_ID, kind != NULL ? whole : name);
}

/* What belongs to no thread is left out of a selection of threads. */
static gboolean
has_all_tasks (const EmbSelection *selection)
{
  return selection->pids.len == 0 && selection->tids.len == 0 && selection->comm == NULL;
}

static void
add_cpus (EmbJsonTrace *self)
{
  const EmbModel *model = self->model;

  for (guint index = 0; index < model->cpus.len; index++)
    {
      const EmbCpu *cpu = &model->cpus.at[index];
      EmbJsonTrack track;

      if (cpu->task.len == 0 || !emb_id_set_has (&self->selection->cpus, (gint32) index))
        continue;
      track = get_cpu_track (self, index, NULL);
      for (gsize i = emb_periods_find (&cpu->busy, self->selection->start_ns);
           i < cpu->task.len && emb_periods_get_start (&cpu->busy, i) < self->selection->end_ns
           && !emb_json_trace_has_failed (self);
           i++)
        if (emb_selection_has_task (self->selection, &model->tasks.at[emb_cpu_get_task (cpu, i)]))
          {
            g_autofree char *name = emb_describe_task (&model->tasks.at[emb_cpu_get_task (cpu, i)]);

            emb_json_trace_add_slice (self, track, "cpu", name, emb_periods_get_start (&cpu->busy, i),
                                      emb_periods_get_end (&cpu->busy, i));
          }
    }
}

static void
add_thread_states (EmbJsonTrace *self, const EmbThread *thread)
{
  static const char *const names[EMB_N_STATES] = { NULL, N_ ("Running"), N_ ("Runnable"), N_ ("Sleeping"),
                                                   N_ ("Blocked") };
  const EmbTask *task = &self->model->tasks.at[thread->task];
  EmbJsonTrack track = { 0 };

  if (!emb_selection_has_task (self->selection, task))
    return;
  for (gsize i = emb_thread_find_period (thread, self->selection->start_ns);
       i < thread->n_periods && !emb_json_trace_has_failed (self); i++)
    {
      EmbThreadPeriod period = emb_thread_get_period (thread, i);

      if (period.start_ns >= self->selection->end_ns)
        break;
      if (period.state == EMB_STATE_UNKNOWN || !emb_id_set_has (&self->selection->cpus, period.cpu))
        continue;
      if (track.tid == 0)
        track = emb_json_trace_get_thread (self, task, _ ("state"));
      emb_json_trace_add_slice (self, track, "state", _ (names[period.state]), period.start_ns,
                                period.end_ns);
    }
}

static const struct
{
  const char *category, *title;
} slice_kinds[EMB_N_SLICE_KINDS] = {
  [EMB_SLICE_INTERRUPT] = { "interrupt", N_ ("interrupts") },
  [EMB_SLICE_IDLE_STATE] = { "idle", N_ ("idle states") },
  [EMB_SLICE_MARKER] = { "marker", N_ ("markers") },
  [EMB_SLICE_SYSTEM_CALL] = { "syscall", N_ ("system calls") },
  [EMB_SLICE_CALL] = { "call", N_ ("calls") },
  [EMB_SLICE_ASYNC] = { "async" },
  [EMB_SLICE_REQUEST] = { "request" },
};

static EmbJsonTrack
get_slice_track (EmbJsonTrace *self, const EmbSliceSet *set, guint level)
{
  g_autofree char *lane = NULL;

  if (set->kind == EMB_SLICE_INTERRUPT && level == EMB_LEVEL_SOFT_INTERRUPT)
    return get_cpu_track (self, set->cpu, _ ("soft interrupts"));
  if (set->kind < EMB_SLICE_ASYNC)
    return set->cpu >= 0 ? get_cpu_track (self, set->cpu, _ (slice_kinds[set->kind].title))
                         : emb_json_trace_get_thread (self, &self->model->tasks.at[set->task],
                                                      _ (slice_kinds[set->kind].title));
  lane = g_strdup_printf ("%s #%u", set->name, level + 1);
  return emb_json_trace_get_track (self, set->kind == EMB_SLICE_ASYNC ? set->pid : EMB_NO_ID, lane);
}

static gboolean
has_process (const EmbSelection *selection, gint32 pid)
{
  return has_all_tasks (selection) || (selection->pids.len > 0 && emb_id_set_has (&selection->pids, pid));
}

static gboolean
has_slice_set (const EmbJsonTrace *self, const EmbSliceSet *set)
{
  if (set->kind == EMB_SLICE_ASYNC)
    return has_process (self->selection, set->pid);
  if (set->kind == EMB_SLICE_REQUEST || set->cpu >= 0)
    return has_all_tasks (self->selection)
           && (set->cpu < 0 || emb_id_set_has (&self->selection->cpus, set->cpu));
  return emb_selection_has_task (self->selection, &self->model->tasks.at[set->task]);
}

static void
add_slices (EmbJsonTrace *self, const EmbSliceSet *set, guint depth)
{
  const EmbNames *names = &self->model->names;
  const EmbSliceLevel *level = &set->levels.at[depth];
  EmbJsonTrack track = { 0 };

  for (gsize i = emb_periods_find (&level->periods, self->selection->start_ns);
       i < level->slices.len && emb_periods_get_start (&level->periods, i) < self->selection->end_ns
       && !emb_json_trace_has_failed (self);
       i++)
    {
      guint32 what = level->slices.at[i].what;

      if (!emb_id_set_has (&self->selection->cpus, level->slices.at[i].cpu))
        continue;
      if (track.tid == 0)
        track = get_slice_track (self, set, depth);
      emb_json_trace_add_slice (
          self, track, slice_kinds[set->kind].category,
          set->kind == EMB_SLICE_CALL
              ? names->functions.at[names->paths.at[names->path_of_stack.at[what]].function].label
              : self->model->slices.names.at[what],
          emb_periods_get_start (&level->periods, i), emb_periods_get_end (&level->periods, i));
    }
}

static void
add_series (EmbJsonTrace *self, const EmbSeries *series)
{
  gboolean is_of_cpu = series->kind == EMB_SERIES_FREQUENCY;
  g_autofree char *name =
      is_of_cpu ? g_strdup_printf (_ ("CPU %d frequency, Hz"), series->id) : g_strdup (series->name);
  gsize first = emb_column_upper_bound (&series->time, self->selection->start_ns);

  if (is_of_cpu ? !emb_id_set_has (&self->selection->cpus, series->id)
                : !has_process (self->selection, series->id))
    return;
  /* The value from before the range still holds at its start. */
  for (gsize i = MAX (first, 1) - 1; i < series->time.len && series->time.at[i] < self->selection->end_ns;
       i++)
    emb_json_trace_add_value (self, is_of_cpu ? EMB_NO_ID : series->id, name,
                              MAX (series->time.at[i], self->selection->start_ns), series->value.at[i]);
}

static void
add_counters (EmbJsonTrace *self)
{
  const EmbCounters *counters = &self->model->counters;
  g_auto (EmbCounterTable) table = emb_counter_table (self->model, self->selection, EMB_SPLIT_INTERVAL);

  for (gsize i = 0; i < table.len; i++)
    {
      const EmbCounterRow *row = &table.at[i];
      const char *name = counters->counters.at[row->counter].name;
      gint32 round = row->group.round;

      if (row->status != EMB_COUNT_COUNTED || round < 0 || (gsize) round >= counters->round_ends.len)
        continue;
      emb_json_trace_add_value (self, EMB_NO_ID, name,
                                round > 0 ? counters->round_ends.at[round - 1] : self->model->start_ns,
                                row->value);
      if (row + 1 == table.at + table.len || row[1].counter != row->counter)
        emb_json_trace_add_value (self, EMB_NO_ID, name, counters->round_ends.at[round], row->value);
    }
}

static void
add_row (EmbJsonTrace *self, gsize row)
{
  const EmbModel *model = self->model;
  const EmbEventType *type = &model->types.at[emb_rows_get_type (&model->rows, row)];
  const EmbTask *task = &model->tasks.at[emb_rows_get_task (&model->rows, row)];
  g_autoptr (GBytes) payload = type->format != NULL ? emb_model_dup_payload (model, row) : NULL;
  g_autofree char *details =
      payload != NULL
          ? emb_describe_payload (type->format, emb_cursor_for_bytes (payload, type->format->big_endian))
          : NULL;

  emb_json_trace_add_instant (self,
                              task->tid <= 0 && emb_rows_get_cpu (&model->rows, row) != EMB_NO_CPU
                                  ? get_cpu_track (self, emb_rows_get_cpu (&model->rows, row), NULL)
                                  : emb_json_trace_get_thread (self, task, NULL),
                              type->name, emb_rows_get_time (&model->rows, row), details);
}

static void
add_rows (EmbJsonTrace *self, gboolean has_all_events)
{
  const EmbModel *model = self->model;
  const EmbRows *rows = &model->rows;
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (self->selection, model);
  gsize first, end;

  emb_selection_get_rows (self->selection, model, &first, &end);
  for (gsize row = first;
       row < end && emb_rows_get_time (rows, row) != EMB_NO_TIME && !emb_json_trace_has_failed (self); row++)
    if (!model->types.at[emb_rows_get_type (rows, row)].is_sampled
        && (has_all_events || emb_rows_get_type (rows, row) == self->selection->type)
        && is_selected[emb_rows_get_task (rows, row)]
        && emb_id_set_has (&self->selection->cpus, emb_rows_get_cpu (rows, row)))
      add_row (self, row);
}

void
emb_trace_json_write (const EmbModel *model, const EmbSelection *selection, gboolean has_all_events,
                      FILE *out, GCancellable *cancellable)
{
  EmbJsonTrace self = { model, selection, cancellable, out };
  gint type = selection->type;

  if (has_all_events && (type == EMB_ANY_TYPE || !model->types.at[type].is_sampled))
    type = emb_model_get_main_type (model);
  emb_json_trace_begin (&self);
  if (type != EMB_ANY_TYPE && model->types.at[type].is_sampled)
    emb_json_trace_add_flame_chart (&self, type);
  add_cpus (&self);
  for (gsize i = 0; i < model->threads.all.len; i++)
    add_thread_states (&self, &model->threads.all.at[i]);
  for (const EmbSliceSet *set = model->slices.sets.at; set < model->slices.sets.at + model->slices.sets.len;
       set++)
    for (guint depth = 0; depth < set->levels.len && has_slice_set (&self, set); depth++)
      add_slices (&self, set, depth);
  for (gsize i = 0; i < model->slices.series.len; i++)
    add_series (&self, &model->slices.series.at[i]);
  add_counters (&self);
  add_rows (&self, has_all_events);
  emb_json_trace_end (&self);
}
