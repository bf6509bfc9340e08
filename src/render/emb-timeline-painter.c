#include "render/emb-timeline-painter.h"

#include <glib/gi18n.h>

#include "base/emb-text.h"

#define PADDING 10
#define MIN_TICK_SPACING 6.5 /* in line heights */
#define MIN_CPU_HEIGHT 6
#define GROUP_GAP 7

static double
get_label_width (const EmbTimeline *self)
{
  return round (MIN (self->line_height * 11, self->width / 3));
}

double
emb_timeline_get_top (const EmbTimeline *self, EmbTimelinePart part)
{
  return (double) part * (self->line_height + 8);
}

EmbTimelinePart
emb_timeline_get_part_at (const EmbTimeline *self, double y)
{
  if (y < emb_timeline_get_top (self, EMB_TIMELINE_RULER))
    return EMB_TIMELINE_OVERVIEW;
  return y < emb_timeline_get_top (self, EMB_TIMELINE_TRACKS) ? EMB_TIMELINE_RULER : EMB_TIMELINE_TRACKS;
}

EmbAxis
emb_timeline_get_axis (const EmbTimeline *self, EmbTimelinePart part)
{
  const EmbModel *model = self->tracks->model;
  gboolean is_whole = part == EMB_TIMELINE_OVERVIEW;

  return (EmbAxis){ model->start_ns, is_whole ? 0 : self->start,
                    MAX (is_whole ? (double) (model->end_ns - model->start_ns) : self->length, 1),
                    get_label_width (self), MAX (self->width - get_label_width (self) - PADDING, 1) };
}

static double
get_usual_height (const EmbTimeline *self)
{
  gboolean has_counters =
      self->tracks->tracks.len > 0 && self->tracks->tracks.at[0].kind == EMB_TRACK_COUNTER;

  return has_counters ? 2 * self->line_height + 20 : self->line_height + 4;
}

/* CPUs shrink, so that many of them can be seen at once. */
static double
get_cpu_height (const EmbTimeline *self, gsize n_cpus)
{
  double share =
      floor ((self->height - emb_timeline_get_top (self, EMB_TIMELINE_TRACKS)) / (double) MAX (n_cpus, 1));

  return CLAMP (share, MIN_CPU_HEIGHT, get_usual_height (self) + 4);
}

double
emb_timeline_get_track_top (const EmbTimeline *self, gsize index)
{
  gsize n_cpus = self->tracks->n_cpu_tracks;
  double top = emb_timeline_get_top (self, EMB_TIMELINE_TRACKS) + 2 - self->scroll
               + (double) MIN (index, n_cpus) * get_cpu_height (self, n_cpus);

  return round (index >= n_cpus
                    ? top + (n_cpus > 0 ? GROUP_GAP : 0) + (double) (index - n_cpus) * get_usual_height (self)
                    : top);
}

double
emb_timeline_get_track_height (const EmbTimeline *self, gsize index)
{
  return self->tracks->tracks.at[index].cpu >= 0 ? get_cpu_height (self, self->tracks->n_cpu_tracks)
                                                 : get_usual_height (self);
}

double
emb_timeline_get_natural_height (const EmbTimeline *self)
{
  EmbTimeline roomy = *self;

  roomy.height = G_MAXINT;
  roomy.scroll = 0;
  return emb_timeline_get_track_top (&roomy, self->tracks->tracks.len) + 4;
}

/* The first track that reaches below @y. */
static gsize
find_track (const EmbTimeline *self, double y)
{
  gsize low = 0, high = self->tracks->tracks.len;

  while (low < high)
    {
      gsize middle = (low + high) / 2;

      if (emb_timeline_get_track_top (self, middle + 1) <= y)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

const EmbTrack *
emb_timeline_get_track_at (const EmbTimeline *self, double y)
{
  gsize index = find_track (self, y);

  return emb_timeline_get_part_at (self, y) == EMB_TIMELINE_TRACKS && index < self->tracks->tracks.len
             ? &self->tracks->tracks.at[index]
             : NULL;
}

static double
get_overview_value (const EmbTimeline *self, const EmbBins *bins, gsize i)
{
  const EmbModel *model = self->tracks->model;
  guint64 start_ns = bins->start_ns + i * bins->bin_ns;
  double value = 0;

  if (model->counters.round_ends.len > 0)
    {
      gsize round = emb_column_upper_bound (&model->counters.round_ends, start_ns);

      for (const EmbTrack *track = self->tracks->tracks.at;
           track < self->tracks->tracks.at + self->tracks->tracks.len; track++)
        if (round < track->n_intervals && track->peak > 0)
          value += emb_interval_get_rate (&track->intervals[round], model) / track->peak;
      return value;
    }
  if (!self->tracks->has_slices && self->tracks->n_cpu_tracks == 0)
    return (double) (bins->edges[i + 1] - bins->edges[i]);
  for (gsize t = 0; t < self->tracks->tracks.len && self->tracks->tracks.at[t].cpu >= 0; t++)
    {
      const EmbTrack *track = &self->tracks->tracks.at[t];

      if (track->kind == EMB_TRACK_SLICES)
        value += (double) emb_periods_measure (emb_track_get_periods (track, model), start_ns,
                                               start_ns + bins->bin_ns);
      else
        value += (double) (emb_track_count (track, EMB_LAYER_USER, bins->edges[i], bins->edges[i + 1])
                           + emb_track_count (track, EMB_LAYER_KERNEL, bins->edges[i], bins->edges[i + 1]));
    }
  return value;
}

static void
paint_overview (const EmbTimeline *self, const EmbPen *pen)
{
  EmbAxis axis = emb_timeline_get_axis (self, EMB_TIMELINE_OVERVIEW);
  g_auto (EmbBins) bins = emb_bins_new (&axis, self->tracks->model);
  g_autofree double *values = g_new (double, bins.n_bins);
  g_autofree char *length = emb_text_duration (axis.length);
  /* Translators: %s is the length of the recording. */
  g_autofree char *label = g_strdup_printf (_ ("All %s"), length);
  double bottom = emb_timeline_get_top (self, EMB_TIMELINE_RULER) - 1, peak = 1;
  double left = axis.left + round (self->start / axis.length * axis.width),
         width = MAX (round (self->length / axis.length * axis.width), 3);

  emb_pen_fill (pen, emb_color_fade (emb_pen_get (pen, EMB_INK_DIM_TEXT), 0.07F), 0, 0, self->width, bottom);
  emb_pen_write (pen, emb_pen_get (pen, EMB_INK_DIM_TEXT), label, PADDING, bottom / 2, axis.left - PADDING);
  for (gsize i = 0; i < bins.n_bins; i++)
    {
      values[i] = get_overview_value (self, &bins, i);
      peak = MAX (peak, values[i]);
    }
  for (gsize i = 0; i < bins.n_bins; i++)
    {
      double x = emb_axis_get_column (&axis, bins.start_ns + i * bins.bin_ns),
             height = ceil (values[i] / peak * (bottom - 4));

      emb_pen_fill (pen, emb_color_fade (emb_pen_get (pen, EMB_INK_DIM_TEXT), 0.35F), x, bottom - height,
                    emb_axis_get_column (&axis, bins.start_ns + (i + 1) * bins.bin_ns) - x, height);
    }
  emb_pen_fill (pen, emb_pen_get (pen, EMB_INK_RULE), 0, bottom, self->width, 1);

  if (self->length < axis.length)
    {
      emb_pen_set_color (pen, emb_pen_get (pen, EMB_INK_TEXT));
      cairo_rectangle (pen->cr, left + 0.5, 1.5, width - 1, bottom - 2);
      cairo_set_line_width (pen->cr, 1);
      cairo_stroke (pen->cr);
    }
}

/* One, two or five times a power of ten. */
static guint64
get_tick_step (double min_step)
{
  for (guint64 power = 1;; power *= 10)
    for (guint64 factor = 1; factor <= 5; factor = factor * 5 / 2)
      if ((double) (power * factor) >= min_step || power > G_MAXUINT64 / 100)
        return power * factor;
}

static void
paint_ruler (const EmbTimeline *self, const EmbPen *pen, const EmbAxis *axis)
{
  double top = emb_timeline_get_top (self, EMB_TIMELINE_RULER),
         bottom = emb_timeline_get_top (self, EMB_TIMELINE_TRACKS);
  guint64 step = get_tick_step (axis->length / axis->width * self->line_height * MIN_TICK_SPACING);
  guint64 end = (guint64) MIN (axis->start + axis->length, 0x1p62);

  for (guint64 tick = (guint64) ceil (axis->start / (double) step) * step; tick <= end; tick += step)
    {
      g_autofree char *label = emb_text_moment (tick, step, end);
      double x = emb_axis_get_column (axis, axis->origin_ns + tick);

      emb_pen_fill (pen, emb_pen_get (pen, EMB_INK_RULE), x, top + 4, 1, self->height);
      if (x + 5 + emb_pen_measure (pen, label) <= self->width)
        emb_pen_write (pen, emb_pen_get (pen, EMB_INK_DIM_TEXT), label, x + 5, (top + bottom) / 2,
                       self->width);
    }
  emb_pen_fill (pen, emb_pen_get (pen, EMB_INK_RULE), 0, bottom - 1, self->width, 1);
}

static char *
describe_peak (const EmbTrack *track, const EmbModel *model)
{
  const EmbCounter *counter = &model->counters.counters.at[track->intervals->counter];
  g_autofree char *rate = emb_text_count (track->peak * 1e9 * counter->scale);

  if (counter->role == EMB_ROLE_CLOCK)
    return g_strdup_printf (_ ("up to %.2f CPUs"), track->peak);
  /* Translators: a number, and a unit such as Joules, for each second. */
  return counter->unit != NULL ? g_strdup_printf (_ ("up to %s %s/s"), rate, counter->unit)
                               : g_strdup_printf (_ ("up to %s/s"), rate);
}

static void
paint_label (const EmbTimeline *self, const EmbLane *lane, const EmbTrack *track, double *free_from)
{
  const EmbPen *pen = lane->pen;
  double middle = lane->top + lane->height / 2, width = lane->axis->left - 2 * PADDING;
  g_autofree char *aside = NULL;
  int aside_width;

  if (middle - self->line_height / 2 < *free_from)
    return;
  *free_from = middle + self->line_height / 2 - 3;

  if (track->kind == EMB_TRACK_COUNTER)
    {
      aside = describe_peak (track, lane->model);
      emb_pen_write (pen, emb_pen_get (pen, EMB_INK_TEXT), track->label, PADDING,
                     middle - self->line_height / 2, width);
      emb_pen_write (pen, emb_pen_get (pen, EMB_INK_DIM_TEXT), aside, PADDING, middle + self->line_height / 2,
                     width);
    }
  else if (track->task != 0 && lane->model->tasks.at[track->task].tid != EMB_NO_ID)
    {
      aside = g_strdup_printf ("%d", lane->model->tasks.at[track->task].tid);
      aside_width = emb_pen_measure (pen, aside);
      emb_pen_write (pen, emb_pen_get (pen, EMB_INK_TEXT),
                     emb_task_get_label (&lane->model->tasks.at[track->task]), PADDING, middle,
                     width - aside_width - 4);
      emb_pen_write (pen, emb_pen_get (pen, EMB_INK_DIM_TEXT), aside, PADDING + width - aside_width, middle,
                     width);
    }
  else
    emb_pen_write (pen, emb_pen_get (pen, EMB_INK_TEXT), track->label, PADDING, middle, width);
}

static gboolean
is_selected (const EmbTimeline *self, const EmbTrack *track)
{
  if (track->cpu >= 0)
    return emb_id_set_has (&self->selection->cpus, track->cpu);
  return track->task == 0
         || emb_selection_has_task (self->selection, &self->tracks->model->tasks.at[track->task]);
}

static void
paint_tracks (const EmbTimeline *self, const EmbPen *pen, const EmbAxis *axis)
{
  const EmbTrack *tracks = self->tracks->tracks.at;
  g_auto (EmbBins) bins = emb_bins_new (axis, self->tracks->model);
  gsize first = find_track (self, emb_timeline_get_top (self, EMB_TIMELINE_TRACKS));
  gsize end = MIN (find_track (self, self->height) + 1, self->tracks->tracks.len),
        n_cpus = self->tracks->n_cpu_tracks, peak = 0;
  double free_from = -G_MAXDOUBLE;

  /* One scale for all that are in sight and for the busiest thread, so that heights compare. */
  for (gsize i = 0; i < end; i = MAX (i + 1, i >= n_cpus ? first : MIN (first, n_cpus)))
    if (tracks[i].kind == EMB_TRACK_DENSITY)
      {
        gsize own = emb_bins_get_peak (&bins, &tracks[i]);

        peak = MAX (peak, own);
      }

  for (gsize i = first; i < end; i++)
    {
      const EmbTrack *track = &tracks[i];
      double top = emb_timeline_get_track_top (self, i), height = emb_timeline_get_track_height (self, i);
      double inset = track->kind == EMB_TRACK_COUNTER                    ? 4
                     : track->cpu < 0 && track->kind == EMB_TRACK_SLICES ? 3
                                                                         : height > 12;
      EmbLane lane = { pen, self->tracks->model, axis, top + inset, height - 2 * inset - 1 };

      emb_pen_fill (pen, emb_color_fade (emb_pen_get (pen, EMB_INK_RULE), 0.6F), axis->left, top + height - 1,
                    axis->width, 1);
      if (i + 1 == n_cpus)
        emb_pen_fill (pen, emb_pen_get (pen, EMB_INK_RULE), 0, top + height + 3, self->width, 1);
      paint_label (self, &lane, track, &free_from);
      if (track->cpu >= 0)
        emb_lane_paint_gaps (&lane, track);

      if (track->kind == EMB_TRACK_SLICES)
        emb_lane_paint_slices (&lane, track);
      else if (track->kind == EMB_TRACK_DENSITY)
        emb_lane_paint_density (&lane, track, &bins, peak);
      else
        emb_lane_paint_counter (&lane, track);
      if (!is_selected (self, track))
        emb_pen_fill (pen, emb_color_fade (emb_pen_get (pen, EMB_INK_BACKGROUND), 0.65F), 0, top, self->width,
                      height - 1);
    }
}

void
emb_timeline_paint (const EmbTimeline *self, const EmbPen *pen)
{
  EmbAxis axis = emb_timeline_get_axis (self, EMB_TIMELINE_TRACKS);

  paint_overview (self, pen);
  paint_ruler (self, pen, &axis);
  cairo_save (pen->cr);
  cairo_rectangle (pen->cr, 0, emb_timeline_get_top (self, EMB_TIMELINE_TRACKS), self->width, self->height);
  cairo_clip (pen->cr);
  paint_tracks (self, pen, &axis);
  cairo_restore (pen->cr);
}
