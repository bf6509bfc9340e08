#include "analysis/emb-track.h"

#include "analysis/emb-waker.h"
#include "model/emb-sweep.h"

#define N_INDEXED_BINS 4096
#define MIN_INDEXED_CHILDREN 16

/* Up to this many things for each bin, walking them is quicker than bisecting for each bin. */
#define MAX_WALKED 16

EmbBins
emb_bins_new (const EmbModel *model, guint64 start_ns, guint64 bin_ns, gsize n_bins)
{
  EmbBins self = { start_ns, bin_ns, MIN (n_bins, (G_MAXUINT64 - start_ns) / bin_ns) };

  self.edges = g_new (gsize, self.n_bins + 1);
  for (gsize i = 0; i <= self.n_bins; i++)
    self.edges[i] = emb_packed_lower_bound (&model->rows.time, start_ns + i * bin_ns);
  return self;
}

EmbTrack *
emb_track_new (EmbTrackKind kind, guint64 key, const EmbModel *model, char *label)
{
  EmbTrack *self = g_new (EmbTrack, 1);

  *self = (EmbTrack){ kind, key, model, label, EMB_NO_ID, -1, .pid = EMB_NO_ID };
  return self;
}

void
emb_track_free (EmbTrack *self)
{
  for (gsize i = 0; i < self->children.len; i++)
    emb_track_free (self->children.at[i]);
  for (EmbLayer layer = 0; layer < EMB_N_LAYERS; layer++)
    emb_packed_clear (&self->rows[layer]);
  emb_column_clear (&self->children);
  emb_column_clear (&self->sums);
  g_clear_pointer (&self->curve, emb_curve_free);
  g_free (self->loads);
  g_free (self->label);
  g_free (self);
}

guint
emb_track_get_n_levels (const EmbTrack *self)
{
  return self->kind == EMB_TRACK_SLICES ? self->set->levels.len
                                        : self->kind == EMB_TRACK_CPU || self->kind == EMB_TRACK_THREAD;
}

const EmbPeriods *
emb_track_get_periods (const EmbTrack *self, guint level)
{
  return self->kind == EMB_TRACK_CPU ? &self->model->cpus.at[self->cpu].busy
                                     : &self->set->levels.at[level].periods;
}

gsize
emb_track_find_item (const EmbTrack *self, guint level, guint64 time_ns)
{
  if (level >= emb_track_get_n_levels (self))
    return 0;
  return self->kind == EMB_TRACK_THREAD ? emb_thread_find_period (self->thread, time_ns)
                                        : emb_periods_find (emb_track_get_periods (self, level), time_ns);
}

static void
read_slice (const EmbTrack *self, EmbSlice slice, EmbItem *item)
{
  const EmbNames *names = &self->model->names;

  item->cpu = slice.cpu;
  item->is_cut = slice.is_cut;
  if (self->set->kind == EMB_SLICE_CALL)
    item->function = names->paths.at[names->path_of_stack.at[slice.what]].function;
  item->name = self->set->kind == EMB_SLICE_CALL ? names->functions.at[item->function].short_label
                                                 : self->model->slices.names.at[slice.what];
}

gboolean
emb_track_get_item (const EmbTrack *self, guint level, gsize index, EmbItem *item)
{
  const EmbPeriods *periods;

  if (level >= emb_track_get_n_levels (self))
    return FALSE;
  if (self->kind == EMB_TRACK_THREAD)
    {
      EmbThreadPeriod period;

      if (index >= self->thread->n_periods)
        return FALSE;
      period = emb_thread_get_period (self->thread, index);
      *item = (EmbItem){ period.start_ns, period.end_ns,         emb_thread_state_get_title (period.state),
                         self->task,      .state = period.state, .cpu = period.cpu };
      return TRUE;
    }

  periods = emb_track_get_periods (self, level);
  if (index >= periods->start.len)
    return FALSE;
  *item = (EmbItem){ emb_periods_get_start (periods, index), emb_periods_get_end (periods, index),
                     .task = self->task };
  if (self->kind == EMB_TRACK_SLICES)
    {
      read_slice (self, self->set->levels.at[level].slices.at[index], item);
      return TRUE;
    }
  item->task = emb_cpu_get_task (&self->model->cpus.at[self->cpu], index);
  item->name = emb_task_get_label (&self->model->tasks.at[item->task]);
  item->state = EMB_STATE_RUNNING;
  item->cpu = self->cpu;
  return TRUE;
}

void
emb_bins_add_rows (const EmbBins *self, const EmbPacked *rows, double *counts)
{
  gsize first = emb_packed_lower_bound (rows, self->edges[0]),
        end = emb_packed_lower_bound (rows, self->edges[self->n_bins]);

  if (end - first > self->n_bins)
    for (gsize i = 0; i < self->n_bins; i++, first = end)
      {
        end = emb_packed_lower_bound (rows, self->edges[i + 1]);
        counts[i] += (double) (end - first);
      }
  else
    for (gsize i = first, bin = 0; i < end; i++)
      {
        for (guint64 row = emb_packed_get (rows, i); bin + 1 < self->n_bins && self->edges[bin + 1] <= row;)
          bin++;
        counts[bin]++;
      }
}

gsize
emb_track_count_rows (const EmbTrack *self, gsize first, gsize end)
{
  gsize n = 0;

  for (EmbLayer layer = 0; layer < EMB_N_LAYERS && first < end; layer++)
    n +=
        emb_packed_lower_bound (&self->rows[layer], end) - emb_packed_lower_bound (&self->rows[layer], first);
  return n;
}

gboolean
emb_track_has_rows (const EmbTrack *self)
{
  return self->rows[EMB_LAYER_USER].len + self->rows[EMB_LAYER_KERNEL].len + self->rows[EMB_LAYER_IDLE].len
         > 0;
}

static guint64
get_edge (const EmbBins *bins, gsize i)
{
  return bins->start_ns + i * bins->bin_ns;
}

/* Shares a stretch out among the bins, at @weight for each nanosecond. */
static void
add_stretch (const EmbBins *bins, guint64 start_ns, guint64 end_ns, double weight, double *loads)
{
  start_ns = MAX (start_ns, bins->start_ns);
  for (gsize i = (start_ns - bins->start_ns) / bins->bin_ns; i < bins->n_bins && start_ns < end_ns; i++)
    {
      guint64 edge_ns = MIN (get_edge (bins, i + 1), end_ns);

      loads[i] += (double) (edge_ns - start_ns) * weight;
      start_ns = edge_ns;
    }
}

static void
add_periods (const EmbPeriods *periods, const EmbBins *bins, double *loads)
{
  EmbSweep sweep = { periods };

  for (gsize i = 0; i < bins->n_bins; i++)
    {
      gsize next = emb_sweep_seek (&sweep, get_edge (bins, i));

      if (next >= periods->start.len
          || emb_periods_get_start (periods, next) >= get_edge (bins, bins->n_bins))
        break;
      if (emb_periods_get_start (periods, next) >= get_edge (bins, i + 1))
        i = (emb_periods_get_start (periods, next) - bins->start_ns) / bins->bin_ns;
      loads[i] += (double) emb_sweep_measure (&sweep, get_edge (bins, i), get_edge (bins, i + 1));
    }
}

static void
add_running (const EmbThread *thread, const EmbBins *bins, double *loads)
{
  gsize first = emb_thread_find_period (thread, bins->start_ns);
  gsize end = MIN (emb_thread_find_period (thread, get_edge (bins, bins->n_bins)) + 1, thread->n_periods);

  if (end - first > MAX_WALKED * bins->n_bins)
    for (gsize i = 0; i < bins->n_bins; i++)
      loads[i] += (double) emb_thread_measure (thread, get_edge (bins, i), get_edge (bins, i + 1))
                      .ns[EMB_STATE_RUNNING];
  else
    for (gsize i = first; i < end; i++)
      {
        EmbThreadPeriod period = emb_thread_get_period (thread, i);

        if (period.state == EMB_STATE_RUNNING)
          add_stretch (bins, period.start_ns, period.end_ns, 1, loads);
      }
}

/* Curves have units of their own, so each counts by its share of its peak. */
static void
add_curve (const EmbCurve *curve, const EmbBins *bins, double *loads)
{
  for (gsize i = 0; i < bins->n_bins && curve->extremes.high > 0; i++)
    {
      double high = emb_curve_get_extremes (curve, get_edge (bins, i), get_edge (bins, i + 1)).high;

      loads[i] += MAX (high, 0) / curve->extremes.high * (double) bins->bin_ns;
    }
}

static guint64
get_indexed_bin_ns (const EmbModel *model)
{
  return (model->end_ns - model->start_ns) / N_INDEXED_BINS + 1;
}

static void
add_members (const EmbTrack *self, const EmbBins *bins, double *loads)
{
  guint64 step_ns = get_indexed_bin_ns (self->model), start_ns = self->model->start_ns;

  if (self->loads != NULL && bins->bin_ns >= 2 * step_ns)
    for (gsize i = 0; i < N_INDEXED_BINS; i++, start_ns += step_ns)
      add_stretch (bins, start_ns, start_ns + step_ns, self->loads[i] / (double) step_ns, loads);
  else
    for (gsize i = 0; i < self->children.len; i++)
      emb_track_add_loads (self->children.at[i], bins, loads);
}

void
emb_track_add_loads (const EmbTrack *self, const EmbBins *bins, double *loads)
{
  switch (self->kind)
    {
    case EMB_TRACK_GROUP:
      add_members (self, bins, loads);
      break;
    case EMB_TRACK_THREAD:
      add_running (self->thread, bins, loads);
      break;
    case EMB_TRACK_DENSITY:
      emb_bins_add_rows (bins, &self->rows[EMB_LAYER_USER], loads);
      emb_bins_add_rows (bins, &self->rows[EMB_LAYER_KERNEL], loads);
      break;
    case EMB_TRACK_CURVE:
      add_curve (self->curve, bins, loads);
      break;
    default:
      /* What is nested lies within the first level. */
      for (guint level = 0;
           level < emb_track_get_n_levels (self) && (level == 0 || !emb_slice_kind_nests (self->set->kind));
           level++)
        add_periods (emb_track_get_periods (self, level), bins, loads);
    }
}

void
emb_track_index_loads (EmbTrack *self)
{
  g_auto (EmbBins) bins = { 0 };
  g_autofree double *loads = NULL;

  if (self->kind != EMB_TRACK_GROUP || self->children.len < MIN_INDEXED_CHILDREN)
    return;
  bins = emb_bins_new (self->model, self->model->start_ns, get_indexed_bin_ns (self->model), N_INDEXED_BINS);
  loads = g_new0 (double, N_INDEXED_BINS);
  add_members (self, &bins, loads);
  self->loads = g_new (float, N_INDEXED_BINS);
  for (gsize i = 0; i < N_INDEXED_BINS; i++)
    self->loads[i] = (float) loads[i];
}
