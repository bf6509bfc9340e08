#include "analysis/emb-tracks.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "analysis/emb-tally.h"
#include "base/emb-heap.h"
#include "base/emb-text.h"

typedef struct
{
  EmbTracks *self;
  guint32 *threads;         /* for each task */
  guint32 *track_of_thread; /* by number, from 1 */
} Indexer;

static EmbTrack *
get_thread_track (Indexer *indexer, guint32 task, EmbTrackKind kind)
{
  EmbTracks *self = indexer->self;
  guint32 thread = indexer->threads[task];

  if (indexer->track_of_thread[thread] == 0)
    {
      emb_column_append (&self->tracks, (EmbTrack){ kind, emb_describe_task (&self->model->tasks.at[thread]),
                                                    -1, .task = thread });
      indexer->track_of_thread[thread] = self->tracks.len;
    }
  return &self->tracks.at[indexer->track_of_thread[thread] - 1];
}

static void
index_runs (Indexer *indexer)
{
  const EmbModel *model = indexer->self->model;
  g_autofree gsize *next = g_new0 (gsize, model->cpus.len);
  EmbHeap heap = { 0 };

  for (gsize cpu = 0; cpu < model->cpus.len; cpu++)
    if (model->cpus.at[cpu].task.len > 0)
      emb_heap_push (&heap, (EmbHeapItem){ model->cpus.at[cpu].busy.start.at[0], cpu });

  while (heap.len > 0)
    {
      gsize index = heap.at[0].run, i = next[index]++;
      const EmbCpu *cpu = &model->cpus.at[index];
      EmbTrack *track = get_thread_track (indexer, cpu->task.at[i], EMB_TRACK_SLICES);

      if (emb_periods_add (&track->runs, cpu->busy.start.at[i], emb_periods_get_end (&cpu->busy, i)))
        track->activity = emb_column_last (&track->runs.sum);
      if (i + 1 < cpu->task.len)
        emb_heap_replace_top (&heap, (EmbHeapItem){ cpu->busy.start.at[i + 1], index });
      else
        emb_heap_pop (&heap);
    }
  emb_column_clear (&heap);
}

static void
add_row (EmbTrack *track, EmbLayer layer, guint32 row)
{
  emb_column_append (&track->rows[layer], row);
  track->activity++;
}

static void
index_rows (Indexer *indexer)
{
  EmbTracks *self = indexer->self;
  const EmbModel *model = self->model;
  const EmbRows *rows = &model->rows;

  for (guint32 row = 0; row < rows->time.len && rows->time.at[row] != EMB_NO_TIME; row++)
    {
      const EmbFrame *leaf = &model->frames.at[model->stacks.at[emb_rows_get_stack (rows, row)].frame];
      EmbLayer layer =
          emb_binary_is_kernel (&model->binaries.at[leaf->binary]) ? EMB_LAYER_KERNEL : EMB_LAYER_USER;

      if (self->type != EMB_ANY_TYPE && rows->type.at[row] != self->type)
        continue;
      if (model->tasks.at[rows->task.at[row]].tid == 0)
        layer = EMB_LAYER_IDLE;
      else
        add_row (get_thread_track (indexer, rows->task.at[row], EMB_TRACK_DENSITY), layer, row);
      if (!self->has_slices && rows->cpu.at[row] != EMB_NO_CPU)
        add_row (&self->tracks.at[rows->cpu.at[row]], layer, row);
    }
}

static gint
compare_tracks (gconstpointer a, gconstpointer b, gpointer unused)
{
  const EmbTrack *first = a, *second = b;

  if (first->cpu >= 0 || second->cpu >= 0)
    return EMB_COMPARE ((guint32) first->cpu, (guint32) second->cpu);
  return EMB_COMPARE (second->activity, first->activity);
}

static void
add_row_tracks (EmbTracks *self)
{
  const EmbModel *model = self->model;
  g_autofree guint32 *threads = emb_dup_task_groups (model, EMB_GROUP_BY_THREAD);
  g_autofree guint32 *track_of_thread = g_new0 (guint32, model->tasks.len);
  Indexer indexer = { self, threads, track_of_thread };
  gsize n_kept = 0;

  for (gint32 cpu = 0; cpu < (gint32) model->cpus.len; cpu++)
    emb_column_append (&self->tracks, (EmbTrack){ self->has_slices ? EMB_TRACK_SLICES : EMB_TRACK_DENSITY,
                                                  g_strdup_printf (_ ("CPU %d"), cpu), cpu,
                                                  .activity = model->cpus.at[cpu].observed.start.len });

  if (self->has_slices && (self->type == EMB_ANY_TYPE || !model->types.at[self->type].is_sampled))
    index_runs (&indexer);
  else
    index_rows (&indexer);

  for (gsize i = 0; i < self->tracks.len; i++)
    {
      self->n_cpu_tracks += self->tracks.at[i].activity > 0 && self->tracks.at[i].cpu >= 0;
      if (self->tracks.at[i].activity > 0)
        self->tracks.at[n_kept++] = self->tracks.at[i];
      else
        g_free (self->tracks.at[i].label);
    }
  self->tracks.len = n_kept;
  emb_column_sort (&self->tracks, compare_tracks, NULL);
}

double
emb_interval_get_rate (const EmbCounterRow *self, const EmbModel *model)
{
  guint64 length_ns = model->counters.round_ends.at[self->group.round]
                      - emb_counters_get_round_start (&model->counters, self->group.round);

  return length_ns > 0 ? (double) self->count / (double) length_ns : 0;
}

static void
add_counter_tracks (EmbTracks *self)
{
  self->intervals = emb_counter_table (self->model, &EMB_SELECTION_ALL, EMB_SPLIT_INTERVAL);
  for (gsize i = 0; i < self->intervals.len; i++)
    {
      const EmbCounterRow *row = &self->intervals.at[i];
      EmbTrack *track;

      if (row->group.round < 0)
        continue;
      if (self->tracks.len == 0 || emb_column_last (&self->tracks).intervals->counter != row->counter)
        emb_column_append (&self->tracks,
                           (EmbTrack){ EMB_TRACK_COUNTER,
                                       g_strdup (self->model->counters.counters.at[row->counter].name), -1,
                                       .intervals = row });
      track = &emb_column_last (&self->tracks);
      track->n_intervals++;
      track->peak = MAX (track->peak, emb_interval_get_rate (row, self->model));
    }
}

EmbTracks *
emb_tracks_new (EmbModel *model, gint type)
{
  EmbTracks *self = g_atomic_rc_box_new0 (EmbTracks);

  self->model = emb_model_ref (model);
  self->type = type;
  self->has_slices = emb_model_has_slices (model);
  if (model->counters.round_ends.len > 1)
    add_counter_tracks (self);
  else if (model->end_ns > model->start_ns)
    add_row_tracks (self);
  return self;
}

EmbTracks *
emb_tracks_ref (EmbTracks *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbTracks *self = data;

  for (gsize i = 0; i < self->tracks.len; i++)
    {
      EmbTrack *track = &self->tracks.at[i];

      g_free (track->label);
      emb_column_clear (&track->runs.start);
      emb_column_clear (&track->runs.sum);
      for (EmbLayer layer = 0; layer < EMB_N_LAYERS; layer++)
        emb_column_clear (&track->rows[layer]);
    }
  emb_column_clear (&self->tracks);
  emb_column_clear (&self->intervals);
  emb_model_unref (self->model);
}

void
emb_tracks_unref (EmbTracks *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

const EmbPeriods *
emb_track_get_periods (const EmbTrack *self, const EmbModel *model)
{
  return self->cpu >= 0 ? &model->cpus.at[self->cpu].busy : &self->runs;
}

guint32
emb_track_get_task (const EmbTrack *self, const EmbModel *model, gsize index)
{
  return self->cpu >= 0 ? model->cpus.at[self->cpu].task.at[index] : self->task;
}

static gsize
count_before (const EmbColumn32 *rows, gsize row)
{
  gsize low = 0, high = rows->len;

  while (low < high)
    {
      gsize middle = low + (high - low) / 2;

      if (rows->at[middle] < row)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

gsize
emb_track_count (const EmbTrack *self, EmbLayer layer, gsize first, gsize end)
{
  return first < end ? count_before (&self->rows[layer], end) - count_before (&self->rows[layer], first) : 0;
}

static char *
describe_slices (const EmbTrack *self, const EmbModel *model, guint64 start_ns, guint64 end_ns)
{
  const EmbPeriods *periods = emb_track_get_periods (self, model);
  gsize i = emb_periods_find (periods, start_ns);
  g_autofree char *amount = NULL;
  g_autofree char *task = NULL;

  if (i >= periods->start.len || periods->start.at[i] >= end_ns)
    {
      if (self->cpu < 0)
        return g_strdup (_ ("not seen running"));
      if (emb_periods_measure (&model->cpus.at[self->cpu].lost, start_ns, end_ns) > 0)
        return g_strdup (_ ("events were lost here"));
      return g_strdup (emb_periods_measure (&model->cpus.at[self->cpu].observed, start_ns, end_ns) > 0
                           ? _ ("idle")
                           : _ ("not observed"));
    }
  if (i + 2 < periods->start.len && periods->start.at[i + 2] < end_ns)
    {
      amount = emb_text_percent ((double) emb_periods_measure (periods, start_ns, end_ns),
                                 (double) (end_ns - start_ns));
      /* Translators: %s is a percentage. */
      return g_strdup_printf (_ ("running %s of the time, in slices too short to show"), amount);
    }
  amount = emb_text_duration ((double) (emb_periods_get_end (periods, i) - periods->start.at[i]));
  task = emb_describe_task (&model->tasks.at[emb_track_get_task (self, model, i)]);
  return self->cpu >= 0 ? g_strdup_printf (_ ("%s ran for %s"), task, amount)
                        : g_strdup_printf (_ ("ran for %s"), amount);
}

static char *
describe_density (const EmbTrack *self, const EmbTracks *tracks, guint64 start_ns, guint64 end_ns)
{
  const EmbModel *model = tracks->model;
  gsize first = emb_column_lower_bound (&model->rows.time, start_ns),
        end = emb_column_lower_bound (&model->rows.time, end_ns);
  gsize n = 0;
  g_autofree char *rows = NULL;
  g_autofree char *length = emb_text_duration ((double) (end_ns - start_ns));

  for (EmbLayer layer = 0; layer < EMB_N_LAYERS; layer++)
    n += emb_track_count (self, layer, first, end);
  rows = emb_describe_rows (tracks->type != EMB_ANY_TYPE ? &model->types.at[tracks->type] : NULL, n);
  /* Translators: as in “12 samples in 4 ms”. */
  return g_strdup_printf (_ ("%s in %s"), rows, length);
}

static char *
describe_interval (const EmbTrack *self, const EmbModel *model, guint64 time_ns)
{
  gint32 round = (gint32) emb_column_upper_bound (&model->counters.round_ends, time_ns);

  for (gsize i = MIN ((gsize) round + 1, self->n_intervals);
       i > 0 && self->intervals[i - 1].group.round >= round; i--)
    if (self->intervals[i - 1].group.round == round)
      {
        g_autofree char *when = emb_counter_group_describe (&self->intervals[i - 1].group, model);
        g_autofree char *value = emb_counter_row_describe_value (&self->intervals[i - 1], model, FALSE);
        g_autofree char *metric = emb_counter_row_describe_metric (&self->intervals[i - 1], model);

        /* Translators: as in “49 in 0.100–0.200 s · 490 per second”. */
        return g_strdup_printf (_ ("%s in %s%s%s"), value, when, metric[0] != '\0' ? " · " : "", metric);
      }
  return g_strdup (_ ("not counted"));
}

char *
emb_track_describe (const EmbTrack *self, const EmbTracks *tracks, guint64 start_ns, guint64 end_ns)
{
  if (self->kind == EMB_TRACK_SLICES)
    return describe_slices (self, tracks->model, start_ns, end_ns);
  if (self->kind == EMB_TRACK_DENSITY)
    return describe_density (self, tracks, start_ns, end_ns);
  return describe_interval (self, tracks->model, start_ns);
}
