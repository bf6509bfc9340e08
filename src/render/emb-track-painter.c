#include "render/emb-track-painter.h"

#define BIN_WIDTH 4
#define MIN_SLICE_WIDTH 2
#define MIN_BAR_HEIGHT 3
#define MIN_LABEL_WIDTH 28
#define MIN_LABEL_HEIGHT 13
#define HATCH_SIZE 6

guint64
emb_axis_get_bin_ns (const EmbAxis *self)
{
  return (guint64) ceil (self->length / self->width * BIN_WIDTH);
}

EmbBins
emb_bins_new (const EmbAxis *axis, const EmbModel *model)
{
  EmbBins self = { .bin_ns = emb_axis_get_bin_ns (axis) };

  self.start_ns = axis->origin_ns + (guint64) axis->start / self.bin_ns * self.bin_ns;
  self.n_bins = (gsize) (axis->length / (double) self.bin_ns) + 2;
  self.edges = g_new (gsize, self.n_bins + 1);
  for (gsize i = 0; i <= self.n_bins; i++)
    self.edges[i] = emb_column_lower_bound (&model->rows.time, self.start_ns + i * self.bin_ns);
  return self;
}

gsize
emb_bins_get_peak (const EmbBins *self, const EmbTrack *track)
{
  gsize peak = 0;

  for (gsize i = 0; i < self->n_bins; i++)
    {
      gsize n = 0;

      for (EmbLayer layer = 0; layer < EMB_N_LAYERS; layer++)
        n += emb_track_count (track, layer, self->edges[i], self->edges[i + 1]);
      peak = MAX (peak, n);
    }
  return peak;
}

static double
get_bar_height (const EmbLane *self, double share)
{
  return share > 0 ? MAX (round (self->height * share), MIN (MIN_BAR_HEIGHT, self->height)) : 0;
}

void
emb_lane_paint_density (const EmbLane *self, const EmbTrack *track, const EmbBins *bins, gsize peak)
{
  static const EmbInk inks[EMB_N_LAYERS] = { EMB_INK_PROGRAM, EMB_INK_KERNEL, EMB_INK_RULE };

  for (gsize i = 0; i < bins->n_bins; i++)
    {
      double left = emb_axis_get_column (self->axis, bins->start_ns + i * bins->bin_ns);
      double right = emb_axis_get_column (self->axis, bins->start_ns + (i + 1) * bins->bin_ns);
      double below = 0;
      gsize n = 0;

      for (EmbLayer layer = 0; layer < EMB_N_LAYERS && bins->edges[i] < bins->edges[i + 1]; layer++)
        {
          double height;

          n += emb_track_count (track, layer, bins->edges[i], bins->edges[i + 1]);
          height = get_bar_height (self, (double) n / (double) MAX (peak, 1));
          if (height > below)
            emb_pen_fill (self->pen, emb_pen_get (self->pen, inks[layer]), left,
                          self->top + self->height - height, right - left, height - below);
          below = height;
        }
    }
}

static EmbColor
get_slice_color (const EmbLane *self, const EmbTrack *track, gsize index)
{
  return emb_theme_get_task_color (self->pen->theme,
                                   &self->model->tasks.at[emb_track_get_task (track, self->model, index)]);
}

static void
paint_slice (const EmbLane *self, const EmbTrack *track, gsize index, double left, double right)
{
  const EmbTask *task = &self->model->tasks.at[emb_track_get_task (track, self->model, index)];
  double width = right - left - (right - left > 2 * MIN_SLICE_WIDTH);

  emb_pen_fill (self->pen, get_slice_color (self, track, index), left, self->top, width, self->height);
  if (track->cpu >= 0 && width >= MIN_LABEL_WIDTH && self->height >= MIN_LABEL_HEIGHT)
    emb_pen_write (self->pen, emb_pen_get (self->pen, EMB_INK_TEXT), emb_task_get_label (task), left + 4,
                   self->top + self->height / 2, width - 6);
}

void
emb_lane_paint_slices (const EmbLane *self, const EmbTrack *track)
{
  const EmbPeriods *periods = emb_track_get_periods (track, self->model);
  const EmbAxis *axis = self->axis;

  for (double x = axis->left; x < axis->left + axis->width;)
    {
      guint64 start_ns = emb_axis_get_time (axis, x), end_ns;
      gsize i = emb_periods_find (periods, start_ns);
      double left, right, height;

      if (i >= periods->start.len)
        break;
      left = floor (emb_axis_get_x (axis, periods->start.at[i]));
      right = emb_axis_get_column (axis, emb_periods_get_end (periods, i));
      if (left > x)
        {
          x = left;
          continue;
        }
      if (right - x >= MIN_SLICE_WIDTH)
        {
          paint_slice (self, track, i, x, right);
          x = right;
          continue;
        }

      /* Several slices share this column. Its height is the time they take, and the one in the middle colours
       * it. */
      end_ns = MAX (emb_axis_get_time (axis, x + 1), start_ns + 1);
      height = get_bar_height (self, (double) emb_periods_measure (periods, start_ns, end_ns)
                                         / (double) (end_ns - start_ns));
      height = MAX (height, ceil (self->height / 3));
      if (i + 1 < periods->start.len && periods->start.at[i + 1] < end_ns)
        {
          gsize middle = emb_periods_find (periods, start_ns + (end_ns - start_ns) / 2);

          if (middle < periods->start.len && periods->start.at[middle] < end_ns)
            i = middle;
        }
      emb_pen_fill (self->pen, get_slice_color (self, track, i), x, self->top + self->height - height, 1,
                    height);
      x++;
    }
}

static void
hatch (const EmbLane *self, EmbColor color, double left, double right)
{
  cairo_t *cr = self->pen->cr;

  if (right <= left)
    return;
  cairo_save (cr);
  cairo_rectangle (cr, left, self->top, right - left, self->height);
  cairo_clip (cr);
  for (int i = (int) floor ((left - self->height) / HATCH_SIZE); i * HATCH_SIZE < right; i++)
    {
      cairo_move_to (cr, i * HATCH_SIZE, self->top + self->height);
      cairo_rel_line_to (cr, self->height, -self->height);
    }
  emb_pen_set_color (self->pen, color);
  cairo_set_line_width (cr, 1);
  cairo_stroke (cr);
  cairo_restore (cr);
}

/* Hatches the columns that the periods touch, or those that they do not. */
static void
hatch_periods (const EmbLane *self, EmbColor color, const EmbPeriods *periods, gboolean inside)
{
  const EmbAxis *axis = self->axis;
  double end = axis->left + axis->width;

  for (double x = axis->left; x < end;)
    {
      gsize i = emb_periods_find (periods, emb_axis_get_time (axis, x));
      double left = i < periods->start.len ? emb_axis_get_column (axis, periods->start.at[i]) : end;
      double right =
          i < periods->start.len ? emb_axis_get_column (axis, emb_periods_get_end (periods, i)) : end;

      left = MAX (left, x);
      right = MAX (right, left + 1);
      hatch (self, color, inside ? left : x, inside ? MIN (right, end) : left);
      x = right;
    }
}

void
emb_lane_paint_gaps (const EmbLane *self, const EmbTrack *track)
{
  const EmbCpu *cpu = &self->model->cpus.at[track->cpu];

  if (track->kind == EMB_TRACK_SLICES)
    hatch_periods (self, emb_color_fade (emb_pen_get (self->pen, EMB_INK_DIM_TEXT), 0.4F), &cpu->observed,
                   FALSE);
  hatch_periods (self, emb_color_fade (emb_pen_get (self->pen, EMB_INK_LOSS), 0.8F), &cpu->lost, TRUE);
}

void
emb_lane_paint_counter (const EmbLane *self, const EmbTrack *track)
{
  const EmbCounters *counters = &self->model->counters;
  EmbColor color = emb_pen_get (self->pen, EMB_INK_ACCENT);
  double rate = 0;

  for (gsize i = 0; i < track->n_intervals; i++)
    {
      const EmbCounterRow *row = &track->intervals[i];
      double left =
          emb_axis_get_column (self->axis, emb_counters_get_round_start (counters, row->group.round));
      double right = emb_axis_get_column (self->axis, counters->round_ends.at[row->group.round]);
      double height;

      /* Intervals that share a column show as the highest among them. */
      rate =
          left > self->axis->left || right > left ? MAX (rate, emb_interval_get_rate (row, self->model)) : 0;
      if (right == left)
        continue;
      height = MAX (get_bar_height (self, track->peak > 0 ? rate / track->peak : 0), 1);
      right -= right - left > 6;
      if (row->status != EMB_COUNT_COUNTED && rate == 0)
        hatch (self, emb_color_fade (emb_pen_get (self->pen, EMB_INK_DIM_TEXT), 0.4F), left, right);
      else
        {
          emb_pen_fill (self->pen, emb_color_fade (color, 0.3F), left, self->top + self->height - height,
                        right - left, height);
          emb_pen_fill (self->pen, color, left, self->top + self->height - height, right - left,
                        MIN (height, 2));
        }
      rate = 0;
    }
}
