#include "render/emb-track-painter.h"

#include <glib/gi18n.h>

#include "model/emb-sweep.h"

#define MIN_ITEM_WIDTH 2
#define MIN_BAR_HEIGHT 3
#define MIN_LABEL_WIDTH 28
#define MIN_LABEL_HEIGHT 13
#define MIN_STRENGTH 0.45F /* of the colour of something too short to fill its column */
#define SLEEP_HEIGHT 2

/* With more states than this in a column, they are summed by bisection, and for two columns at once. */
#define MAX_WALKED_STATES 24

static EmbColor
get_ink (const EmbLane *self, EmbInk ink)
{
  return emb_pen_get (self->raster->pen, ink);
}

static EmbColor
weaken (const EmbLane *self, EmbColor color, float strength)
{
  return strength < 1 ? emb_color_mix (get_ink (self, EMB_INK_BACKGROUND), color, strength) : color;
}

static void
fill (const EmbLane *self, EmbColor color, double left, double right, double bottom, double height)
{
  emb_raster_fill (self->raster, weaken (self, color, 1 - self->fading), left,
                   self->top + self->height - bottom - height, right - left, height);
}

static void
hatch (const EmbLane *self, EmbColor color, double left, double right)
{
  emb_raster_hatch (self->raster, color, left, self->top, right - left, self->height);
}

static void
hatch_unknown (const EmbLane *self, double left, double right)
{
  hatch (self, weaken (self, get_ink (self, EMB_INK_DIM_TEXT), 0.45F), left, right);
}

static double
get_right (const EmbLane *self)
{
  return self->axis->left + self->axis->width;
}

static double
get_bar_height (const EmbLane *self, double share)
{
  return share > 0 ? CLAMP (round (self->height * share), MIN (MIN_BAR_HEIGHT, self->height), self->height)
                   : 0;
}

static float
get_strength (double share)
{
  return MIN_STRENGTH + (1 - MIN_STRENGTH) * (float) MIN (share, 1);
}

static void
paint_box (const EmbLane *self, EmbColor color, const char *name, double left, double right)
{
  right -= right - left > 2 * MIN_ITEM_WIDTH;
  fill (self, color, left, right, 0, self->height);
  if (name != NULL && right - left >= MIN_LABEL_WIDTH && self->height >= MIN_LABEL_HEIGHT)
    emb_pen_write (self->raster->pen, get_ink (self, self->fading > 0 ? EMB_INK_DIM_TEXT : EMB_INK_TEXT),
                   name, left + 4, self->top + self->height / 2, right - left - 6);
}

static EmbColor
get_item_color (const EmbLane *self, const EmbTrack *track, guint level, const EmbItem *item)
{
  EmbTheme theme = self->raster->pen->theme;

  if (track->kind == EMB_TRACK_CPU)
    return emb_theme_get_task_color (theme, &track->model->tasks.at[item->task]);
  switch (track->set->kind)
    {
    case EMB_SLICE_INTERRUPT:
      return get_ink (self, level == EMB_LEVEL_HARD_INTERRUPT ? EMB_INK_PROGRAM : EMB_INK_KERNEL);
    case EMB_SLICE_IDLE_STATE:
      return emb_color_mix (get_ink (self, EMB_INK_NEUTRAL), emb_theme_get_name_color (theme, item->name),
                            0.45F);
    case EMB_SLICE_CALL:
      return emb_theme_get_function_color (theme, track->model, item->function);
    default:
      return emb_theme_get_name_color (theme, item->name);
    }
}

void
emb_lane_paint_items (const EmbLane *self, const EmbTrack *track, guint level, guint32 function)
{
  const EmbPeriods *periods = emb_track_get_periods (track, level);
  const EmbAxis *axis = self->axis;
  EmbSweep sweep = { periods };

  for (double x = axis->left; x < get_right (self);)
    {
      guint64 start_ns = emb_axis_get_time (axis, x),
              end_ns = MAX (emb_axis_get_time (axis, x + 1), start_ns + 1);
      gsize i = emb_sweep_seek (&sweep, start_ns);
      EmbLane lane = *self;
      double right, share = 1;
      EmbColor color;
      EmbItem item;

      if (i >= periods->start.len)
        break;
      if (emb_periods_get_start (periods, i) >= end_ns)
        {
          x = MAX (floor (emb_axis_get_x (axis, emb_periods_get_start (periods, i))), x + 1);
          continue;
        }

      /* Where several share a column, the one in the middle colours it. */
      right = emb_axis_get_column (axis, emb_periods_get_end (periods, i));
      if (right - x < MIN_ITEM_WIDTH)
        {
          guint64 before = emb_sweep_total (&sweep, start_ns);
          gsize middle = emb_sweep_seek (&sweep, start_ns + (end_ns - start_ns) / 2);

          if (middle < periods->start.len && emb_periods_get_start (periods, middle) < end_ns)
            i = middle;
          share = (double) (emb_sweep_total (&sweep, end_ns) - before) / (double) (end_ns - start_ns);
          right = x + 1;
        }

      emb_track_get_item (track, level, i, &item);
      color = get_item_color (self, track, level, &item);
      if (function != 0 && item.function == function)
        {
          color = get_ink (self, EMB_INK_MATCH);
          lane.fading = 0;
        }
      if (right - x >= MIN_ITEM_WIDTH)
        paint_box (&lane, color, item.name, x, right);
      else if (track->kind == EMB_TRACK_CPU)
        fill (&lane, color, x, right, 0, get_bar_height (self, MAX (share, 1.0 / 3)));
      else
        fill (&lane, weaken (self, color, get_strength (share + 0.5)), x, right, 0, self->height);
      x = right;
    }
}

static void
paint_sleep (const EmbLane *self, double left, double right)
{
  fill (self, get_ink (self, EMB_INK_SLEEPING), left, right, floor ((self->height - SLEEP_HEIGHT) / 2),
        SLEEP_HEIGHT);
}

static void
paint_state (const EmbLane *self, const EmbItem *item, double left, double right)
{
  g_autofree char *cpu = NULL;

  if (item->state == EMB_STATE_RUNNING && item->cpu != EMB_NO_CPU && right - left >= 2 * MIN_LABEL_WIDTH)
    cpu = g_strdup_printf (_ ("CPU %d"), item->cpu);
  if (item->state == EMB_STATE_UNKNOWN)
    hatch_unknown (self, left, right);
  else if (item->state == EMB_STATE_SLEEPING)
    paint_sleep (self, left, right);
  else
    paint_box (self, get_ink (self, emb_state_get_ink (item->state)),
               item->state == EMB_STATE_RUNNING || right - left < 2.5 * MIN_LABEL_WIDTH ? cpu : item->name,
               left, right);
}

/* A column takes the colour of the longest state but sleep, and the more of it the less it slept. */
static void
paint_mixed_states (const EmbLane *self, const EmbStateTimes *times, double left, double right)
{
  EmbThreadState longest = EMB_STATE_RUNNING;
  guint64 awake_ns =
      times->ns[EMB_STATE_RUNNING] + times->ns[EMB_STATE_RUNNABLE] + times->ns[EMB_STATE_BLOCKED];
  guint64 other_ns = times->ns[EMB_STATE_SLEEPING] + times->ns[EMB_STATE_UNKNOWN];

  if (times->ns[EMB_STATE_RUNNABLE] > times->ns[longest])
    longest = EMB_STATE_RUNNABLE;
  if (times->ns[EMB_STATE_BLOCKED] > times->ns[longest])
    longest = EMB_STATE_BLOCKED;

  if (awake_ns > 0)
    fill (self,
          weaken (self, get_ink (self, emb_state_get_ink (longest)),
                  get_strength ((double) awake_ns / (double) (awake_ns + other_ns))),
          left, right, 0, self->height);
  else if (times->ns[EMB_STATE_SLEEPING] > times->ns[EMB_STATE_UNKNOWN])
    paint_sleep (self, left, right);
  else
    hatch_unknown (self, left, right);
}

/* Sums from period @index on, and returns the first that ends after the range. */
static gsize
walk_states (const EmbThread *thread, gsize index, guint64 start_ns, guint64 end_ns, EmbStateTimes *times)
{
  for (; index < thread->n_periods; index++)
    {
      EmbThreadPeriod period = emb_thread_get_period (thread, index);
      guint64 from_ns = MAX (period.start_ns, start_ns), to_ns = MIN (period.end_ns, end_ns);

      times->ns[period.state] += MAX (to_ns, from_ns) - from_ns;
      if (period.end_ns > end_ns)
        break;
    }
  return index;
}

void
emb_lane_paint_states (const EmbLane *self, const EmbTrack *track)
{
  const EmbThread *thread = track->thread;
  const EmbAxis *axis = self->axis;
  double x = MAX (floor (emb_axis_get_x (axis, thread->start_ns)), axis->left);
  gsize index = emb_thread_find_period (thread, emb_axis_get_time (axis, x));

  while (x < get_right (self) && index < thread->n_periods)
    {
      guint64 start_ns = emb_axis_get_time (axis, x), end_ns = emb_axis_get_time (axis, x + 1);
      double right =
          MIN (floor (emb_axis_get_x (axis, emb_thread_get_period_end (thread, index))), get_right (self));
      EmbStateTimes times = { 0 };
      EmbItem item;

      if (right - x >= MIN_ITEM_WIDTH)
        {
          emb_track_get_item (track, 0, index, &item);
          paint_state (self, &item, x, right);
          x = right;
          continue;
        }

      right = x + 1;
      if (index + MAX_WALKED_STATES < thread->n_periods
          && emb_thread_get_period_end (thread, index + MAX_WALKED_STATES) < end_ns)
        {
          right = MIN (x + 2, get_right (self));
          end_ns = emb_axis_get_time (axis, right);
          times = emb_thread_measure (thread, start_ns, end_ns);
          index = emb_thread_find_period (thread, end_ns);
        }
      else
        index = walk_states (thread, index, start_ns, MAX (end_ns, start_ns + 1), &times);
      paint_mixed_states (self, &times, x, right);
      x = right;
    }
}

static double
get_bin_column (const EmbLane *self, gsize i)
{
  return emb_axis_get_column (self->axis, self->bins->start_ns + i * self->bins->bin_ns);
}

void
emb_lane_paint_density (const EmbLane *self, const double *counts, gsize peak)
{
  static const EmbInk inks[EMB_N_LAYERS] = { EMB_INK_PROGRAM, EMB_INK_KERNEL, EMB_INK_RULE };
  gsize n_bins = self->bins->n_bins;
  g_autofree double *sums = g_new0 (double, n_bins);
  g_autofree double *heights = g_new0 (double, n_bins); /* of the layers below */

  for (EmbLayer layer = 0; layer < EMB_N_LAYERS; layer++, counts += n_bins)
    {
      EmbColor color = get_ink (self, inks[layer]);

      for (gsize i = 0; i < n_bins; i++)
        {
          double height =
              counts[i] > 0 ? get_bar_height (self, (sums[i] += counts[i]) / (double) MAX (peak, 1)) : 0;

          if (height <= heights[i])
            continue;
          fill (self, color, get_bin_column (self, i), get_bin_column (self, i + 1), heights[i],
                height - heights[i]);
          heights[i] = height;
        }
    }
}

void
emb_lane_paint_bars (const EmbLane *self, EmbColor color, const double *values, double peak)
{
  for (gsize i = 0; i < self->bins->n_bins; i++)
    if (values[i] > 0)
      fill (self, color, get_bin_column (self, i), get_bin_column (self, i + 1), 0,
            ceil (MIN (values[i] / peak, 1) * self->height));
}

/* Calls @paint for the columns that the periods touch, or for those that they do not. */
static void
paint_periods (const EmbLane *self, const EmbPeriods *periods, gboolean inside,
               void (*paint) (const EmbLane *self, double left, double right))
{
  const EmbAxis *axis = self->axis;
  EmbSweep sweep = { periods };
  double end = get_right (self);

  for (double x = axis->left; x < end;)
    {
      gsize i = emb_sweep_seek (&sweep, emb_axis_get_time (axis, x));
      double left =
          i < periods->start.len ? emb_axis_get_column (axis, emb_periods_get_start (periods, i)) : end;
      double right =
          i < periods->start.len ? emb_axis_get_column (axis, emb_periods_get_end (periods, i)) : end;

      left = MAX (left, x);
      right = MAX (right, left + 1);
      paint (self, inside ? left : x, inside ? MIN (right, end) : left);
      x = right;
    }
}

static void
paint_loss (const EmbLane *self, double left, double right)
{
  emb_raster_fill (self->raster, weaken (self, get_ink (self, EMB_INK_LOSS), 0.15F), left, self->top,
                   right - left, self->height);
  hatch (self, get_ink (self, EMB_INK_LOSS), left, right);
}

void
emb_lane_paint_unobserved (const EmbLane *self, const EmbCpu *cpu)
{
  paint_periods (self, &cpu->observed, FALSE, hatch_unknown);
}

void
emb_lane_paint_losses (const EmbLane *self, const EmbCpu *cpu)
{
  paint_periods (self, &cpu->lost, TRUE, paint_loss);
}

static void
paint_call_mark (const EmbLane *self, double left, double right)
{
  emb_raster_fill (self->raster, get_ink (self, EMB_INK_MARK), left, self->top + floor (self->height / 2),
                   right - left, ceil (self->height / 2));
}

void
emb_lane_paint_marks (const EmbLane *self, const EmbTrackMarks *marks, gsize peak)
{
  const EmbBins *bins = self->bins;
  g_autofree double *counts = g_new0 (double, bins->n_bins);
  EmbLane lane = *self;
  double highest = (double) peak;

  emb_bins_add_rows (bins, &marks->rows, counts);
  for (gsize i = 0; i < bins->n_bins; i++)
    highest = MAX (highest, counts[i]);
  for (gsize i = 0; i < bins->n_bins; i++)
    if (counts[i] > 0)
      counts[i] = MAX (counts[i], highest * MIN_BAR_HEIGHT / self->height);
  lane.fading = 0;
  emb_lane_paint_bars (&lane, get_ink (self, EMB_INK_MARK), counts, highest);
  paint_periods (self, &marks->calls, TRUE, paint_call_mark);
}

/* How far @value stands above the bottom of the lane, where zero or the lowest value is. */
static double
get_value_height (const EmbLane *self, const EmbCurve *curve, double value)
{
  double low = MIN (curve->extremes.low, 0) / 2, high = MAX (curve->extremes.high, 0) / 2;

  return high > low ? round ((value / 2 - low) / (high - low) * (self->height - 1)) : 0;
}

void
emb_lane_paint_curve (const EmbLane *self, const EmbCurve *curve)
{
  const EmbAxis *axis = self->axis;
  const EmbColumn64 *time = &curve->series.time;
  EmbColor line = get_ink (self, EMB_INK_ACCENT), area = weaken (self, line, 0.25F);
  double zero = get_value_height (self, curve, 0);

  for (double x = axis->left; x < get_right (self);)
    {
      guint64 start_ns = emb_axis_get_time (axis, x),
              end_ns = MAX (emb_axis_get_time (axis, x + 1), start_ns + 1);
      EmbExtremes extremes = emb_curve_get_extremes (curve, start_ns, end_ns);
      gsize next = emb_column_upper_bound (time, start_ns);
      double right = next < time->len ? floor (emb_axis_get_x (axis, time->at[next])) : get_right (self);

      right = CLAMP (right, x + 1, get_right (self));
      if (extremes.low <= extremes.high)
        {
          double low = get_value_height (self, curve, extremes.low),
                 high = get_value_height (self, curve, extremes.high);

          fill (self, area, x, right, MIN (low, zero), MAX (high, zero) - MIN (low, zero));
          fill (self, line, x, right, low, high - low + 1);
        }
      else if (curve->series.kind == EMB_SERIES_RATE)
        hatch_unknown (self, x, right);
      x = right;
    }
}
