/* Turns samples into a flame chart: a function's slice lasts while a thread's samples keep it in their
 * stacks.
 */
#include "export/emb-trace-json-private.h"

#include <glib/gi18n.h>

#define DEFAULT_STEP_NS 1000000

typedef struct
{
  guint64 key; /* the thread */
  guint32 row;
} Sample;

typedef EMB_COLUMN (Sample) Samples;

typedef struct
{
  guint64 start_ns, end_ns;
  guint32 function;
} Slice;

typedef struct
{
  EmbJsonTrace *trace;
  const EmbFilteredPaths *filtered;
  EMB_COLUMN (Slice) slices; /* of one thread; a caller before its callees, as readers want them */
  EmbColumn32 open;          /* of those, by depth */
  EmbColumn32 functions;
} Chart;

/* By thread, and then by time. */
static Samples
list_samples (const EmbJsonTrace *trace, guint16 type, const EmbFilteredPaths *filtered)
{
  const EmbModel *model = trace->model;
  const EmbRows *rows = &model->rows;
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (trace->selection, model);
  Samples samples = { 0 };
  gsize first, end;

  emb_selection_get_rows (trace->selection, model, &first, &end);
  for (gsize row = first; row < end && emb_rows_get_time (rows, row) != EMB_NO_TIME; row++)
    if (emb_rows_get_type (rows, row) == type && is_selected[emb_rows_get_task (rows, row)]
        && emb_id_set_has (&trace->selection->cpus, emb_rows_get_cpu (rows, row))
        && emb_filtered_paths_keep_stack (filtered, model, emb_rows_get_stack (rows, row)))
      {
        gint32 tid = model->tasks.at[emb_rows_get_task (rows, row)].tid;

        emb_column_append (&samples,
                           (Sample){ emb_pair (tid, tid <= 0 ? emb_rows_get_cpu (rows, row) : 0), row });
      }
  emb_column_sort_by_key (&samples);
  return samples;
}

/* The median time between a thread's samples. */
static guint64
measure_step (const EmbRows *rows, const Samples *samples)
{
  EmbColumn64 gaps = { 0 };
  guint64 step_ns;

  for (gsize i = 1; i < samples->len; i += 1 + samples->len / 10000)
    if (samples->at[i].key == samples->at[i - 1].key)
      emb_column_append (&gaps, emb_rows_get_time (rows, samples->at[i].row)
                                    - emb_rows_get_time (rows, samples->at[i - 1].row));
  emb_column_sort_by_key (&gaps);
  step_ns = gaps.len > 0 ? gaps.at[gaps.len / 2] : DEFAULT_STEP_NS;
  emb_column_clear (&gaps);
  return MAX (step_ns, 1);
}

static void
add_sample (Chart *self, guint32 path, guint64 start_ns, guint64 end_ns)
{
  gsize depth = 0;

  for (self->functions.len = 0; path != 0; path = self->filtered->paths.at[path].parent)
    emb_column_append (&self->functions, self->filtered->paths.at[path].function);
  for (; depth < self->functions.len; depth++)
    {
      Slice *slice = depth < self->open.len ? &self->slices.at[self->open.at[depth]] : NULL;

      guint32 function = self->functions.at[self->functions.len - 1 - depth];

      if (slice != NULL && slice->function == function && slice->end_ns == start_ns)
        slice->end_ns = end_ns;
      else
        {
          self->open.len = depth;
          emb_column_append (&self->open, self->slices.len);
          emb_column_append (&self->slices, (Slice){ start_ns, end_ns, function });
        }
    }
  self->open.len = depth;
}

static void
write_thread (Chart *self, guint32 row)
{
  const EmbModel *model = self->trace->model;
  const EmbTask *task = &model->tasks.at[emb_rows_get_task (&model->rows, row)];
  g_autofree char *of_cpu = g_strdup_printf (_ ("samples on CPU %u"), emb_rows_get_cpu (&model->rows, row));
  EmbJsonTrack track = emb_json_trace_get_thread (
      self->trace, task,
      task->tid <= 0 && emb_rows_get_cpu (&model->rows, row) != EMB_NO_CPU ? of_cpu : _ ("samples"));

  for (const Slice *slice = self->slices.at; slice < self->slices.at + self->slices.len; slice++)
    emb_json_trace_add_slice (self->trace, track, "sample", model->names.functions.at[slice->function].label,
                              slice->start_ns, slice->end_ns);
  self->slices.len = self->open.len = 0;
}

void
emb_json_trace_add_flame_chart (EmbJsonTrace *self, guint16 type)
{
  const EmbModel *model = self->model;
  const EmbRows *rows = &model->rows;
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (model, &self->selection->filters);
  Samples samples = list_samples (self, type, &filtered);
  guint64 usual_ns = measure_step (rows, &samples);
  Chart chart = { self, &filtered };

  for (gsize i = 0; i < samples.len && !emb_json_trace_has_failed (self); i++)
    {
      guint32 row = samples.at[i].row;
      gboolean is_last = i + 1 == samples.len || samples.at[i + 1].key != samples.at[i].key;
      guint64 step_ns =
          model->types.at[type].unit == EMB_UNIT_NANOSECONDS ? emb_rows_get_period (rows, row) : usual_ns;
      guint64 gap_ns = is_last
                           ? G_MAXUINT64
                           : emb_rows_get_time (rows, samples.at[i + 1].row) - emb_rows_get_time (rows, row);

      /* A sample stands for the time until the next, unless the thread must have left the CPU in between. */
      add_sample (
          &chart,
          emb_filtered_paths_get (&filtered, model->names.path_of_stack.at[emb_rows_get_stack (rows, row)]),
          emb_rows_get_time (rows, row),
          emb_rows_get_time (rows, row) + (gap_ns / 3 <= step_ns / 2 ? gap_ns : step_ns));
      if (is_last)
        write_thread (&chart, row);
    }
  emb_column_clear (&samples);
  emb_column_clear (&chart.slices);
  emb_column_clear (&chart.open);
  emb_column_clear (&chart.functions);
}
