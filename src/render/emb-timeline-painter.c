#include "render/emb-timeline-painter.h"

#include <glib/gi18n.h>

#include "analysis/emb-track-text.h"
#include "base/emb-text.h"
#include "render/emb-track-painter.h"

#define PADDING EMB_TIMELINE_PADDING
#define MIN_TICK_SPACING 6.5 /* in line heights */
#define MARKED_FADING 0.6F   /* of everything but a function's marks */
#define MAX_CPUS_WITH_LOSSES 64

typedef struct
{
  const EmbTimeline *timeline;
  const EmbPen *pen;
  const EmbAxis *axis;
  const EmbBins *bins;   /* NULL if only the labels are wanted */
  gsize peak;            /* the most rows of any track in sight in one bin */
  double free_from;      /* where the last label ended */
  GHashTable *densities; /* of those tracks, as they are painted */
} Painter;

static EmbColor
get_tint (const EmbPen *pen, float strength)
{
  return emb_color_mix (emb_pen_get (pen, EMB_INK_BACKGROUND), emb_pen_get (pen, EMB_INK_DIM_TEXT), strength);
}

static const EmbTrackMarks *
get_marks (const EmbTimeline *self, const EmbTrack *track)
{
  return self->marks != NULL ? emb_marks_get (self->marks, track) : NULL;
}

/* Without a @group, the bars are of all the rows. */
static void
paint_loads (const EmbLane *lane, const EmbTrack *group)
{
  const EmbBins *bins = lane->bins;
  g_autofree double *loads = g_new0 (double, bins->n_bins);
  double peak = 1;

  if (group != NULL)
    emb_track_add_loads (group, bins, loads);
  for (gsize i = 0; i < bins->n_bins; i++)
    {
      if (group == NULL)
        loads[i] = (double) (bins->edges[i + 1] - bins->edges[i]);
      peak = MAX (peak, loads[i]);
    }
  emb_lane_paint_bars (lane, get_tint (lane->raster->pen, 0.42F), loads, peak);
}

/* The losses of all CPUs, along the top of the lane. */
static void
paint_all_losses (const EmbTimeline *self, EmbLane lane)
{
  const EmbModel *model = self->tracks->model;
  guint n_painted = 0;

  lane.height = 4;
  for (gsize i = 0; i < model->cpus.len && n_painted < MAX_CPUS_WITH_LOSSES; i++)
    if (model->cpus.at[i].lost.start.len > 0)
      {
        emb_lane_paint_losses (&lane, &model->cpus.at[i]);
        n_painted++;
      }
}

static void
paint_overview_lane (const EmbTimeline *self, const EmbPen *pen, const EmbAxis *axis, double bottom)
{
  const EmbTracks *tracks = self->tracks;
  g_auto (EmbBins) bins = emb_axis_get_bins (axis, tracks->model);
  g_auto (EmbRaster) raster = emb_raster_new (pen);
  EmbLane lane = { &raster, axis, &bins, 3, bottom - 3 };

  paint_loads (&lane, tracks->model->rows.time.len == 0 ? tracks->root : tracks->cpus);
  if (get_marks (self, tracks->root) != NULL)
    emb_lane_paint_marks (&lane, get_marks (self, tracks->root), 0);
  lane.top = 0;
  paint_all_losses (self, lane);
}

static void
paint_overview (const Painter *painter)
{
  const EmbTimeline *self = painter->timeline;
  const EmbPen *pen = painter->pen;
  EmbAxis axis = emb_timeline_get_axis (self, EMB_TIMELINE_OVERVIEW);
  g_autofree char *length = emb_text_duration (axis.length);
  /* Translators: %s is the length of the recording. */
  g_autofree char *label = g_strdup_printf (_ ("All %s"), length);
  double bottom = emb_timeline_get_top (self, EMB_TIMELINE_RULER) - 1;
  double left = axis.left + round (self->start / axis.length * axis.width),
         width = MAX (round (self->length / axis.length * axis.width), 3);

  emb_pen_fill (pen, get_tint (pen, 0.07F), 0, 0, self->width, bottom);
  emb_pen_write (pen, emb_pen_get (pen, EMB_INK_DIM_TEXT), label, PADDING + 2, bottom / 2,
                 axis.left - PADDING);
  if (painter->bins != NULL)
    paint_overview_lane (self, pen, &axis, bottom);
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

static void
paint_arrow (const EmbPen *pen, double x, double y, gboolean is_collapsed)
{
  cairo_save (pen->cr);
  cairo_translate (pen->cr, x, y);
  cairo_rotate (pen->cr, is_collapsed ? 0 : G_PI_2);
  cairo_move_to (pen->cr, -1.5, -3.5);
  cairo_line_to (pen->cr, 2, 0);
  cairo_line_to (pen->cr, -1.5, 3.5);
  cairo_set_line_width (pen->cr, 1.5);
  cairo_set_line_cap (pen->cr, CAIRO_LINE_CAP_ROUND);
  cairo_set_line_join (pen->cr, CAIRO_LINE_JOIN_ROUND);
  emb_pen_set_color (pen, emb_pen_get (pen, EMB_INK_DIM_TEXT));
  cairo_stroke (pen->cr);
  cairo_restore (pen->cr);
}

/* With a range selected, the track's figure for it takes the place of its number. */
static char *
dup_aside (const EmbTimeline *self, const EmbOutlineRow *row, EmbInk *ink)
{
  const EmbTrack *track = row->track;
  gboolean has_range = emb_selection_has_range (self->selection);
  guint64 start_ns, end_ns;

  emb_selection_get_range (self->selection, self->tracks->model, &start_ns, &end_ns);
  *ink = has_range ? EMB_INK_ACCENT : EMB_INK_DIM_TEXT;
  if (has_range || track->kind == EMB_TRACK_CURVE)
    return emb_track_describe_total (track, start_ns, end_ns + (end_ns == self->tracks->model->end_ns));
  return track->id != EMB_NO_ID && !row->is_pinned ? g_strdup_printf ("%d", track->id) : NULL;
}

static void
paint_label (Painter *painter, const EmbOutlineRow *row)
{
  const EmbTimeline *self = painter->timeline;
  const EmbPen *pen = painter->pen;
  const EmbTrack *track = row->track;
  double line = self->line_height, top = emb_timeline_get_row_top (self, row);
  gboolean has_two_lines = track->kind == EMB_TRACK_CURVE && row->height >= 2 * line;
  double height = track->kind == EMB_TRACK_SLICES ? MIN (row->height, line + 4) : row->height;
  double middle = top + (height - 1 - (has_two_lines ? line : 0)) / 2;
  double left = emb_timeline_get_label_left (row);
  double right = painter->axis->left - (row->is_pinned ? EMB_TIMELINE_PIN_WIDTH : PADDING);
  g_autofree char *title = NULL;
  g_autofree char *aside = NULL;
  EmbInk aside_ink;

  /* The label of a tall row stays in sight while any of the row is. */
  if (row->height > 4 * line && !emb_timeline_is_row_fixed (self, row))
    middle =
        CLAMP (emb_timeline_get_scrolled_top (self) + height / 2, middle, top + row->height - height / 2);

  /* Thin rows share the room for labels. */
  if (row->height < line)
    {
      const EmbOutlineRow *end = self->outline->rows.at + self->outline->rows.len,
                          *below = row + (gsize) (line / row->height);

      if (middle - line / 2 < painter->free_from || below >= end || below->track->parent != track->parent)
        return;
    }
  painter->free_from = row->height < line ? middle + line / 2 - 3 : top + row->height - 3;

  if (emb_timeline_has_arrow (row))
    paint_arrow (pen, left - EMB_TIMELINE_INDENT / 2.0 - 1, middle, row->is_collapsed);
  aside = dup_aside (self, row, &aside_ink);
  if (aside != NULL && has_two_lines)
    emb_pen_write (pen, emb_pen_get (pen, aside_ink), aside, left, middle + line, right - left);
  else if (aside != NULL)
    {
      right -= emb_pen_measure (pen, aside);
      emb_pen_write (pen, emb_pen_get (pen, aside_ink), aside, right, middle, painter->axis->left);
      right -= 6;
    }

  title = row->is_pinned ? emb_track_dup_title (track) : g_strdup (track->label);
  if (track->kind == EMB_TRACK_GROUP)
    {
      g_autoptr (PangoAttrList) bold = pango_attr_list_new ();

      pango_attr_list_insert (bold, pango_attr_weight_new (PANGO_WEIGHT_BOLD));
      pango_layout_set_attributes (pen->layout, bold);
    }
  emb_pen_write (pen,
                 emb_pen_get (pen, track->set != NULL && track->task != 0 && !row->is_pinned
                                       ? EMB_INK_DIM_TEXT
                                       : EMB_INK_TEXT),
                 title, left, middle, right - left);
  pango_layout_set_attributes (pen->layout, NULL);
}

static gboolean
is_selected (const EmbTimeline *self, const EmbTrack *track)
{
  if (track->cpu >= 0)
    return emb_id_set_has (&self->selection->cpus, track->cpu);
  if (track->pid != EMB_NO_ID)
    return emb_id_set_has (&self->selection->pids, track->pid);
  return track->task == 0
         || emb_selection_has_task (self->selection, &self->tracks->model->tasks.at[track->task]);
}

static EmbLane
get_lane (const Painter *painter, const EmbRaster *raster, const EmbOutlineRow *row, guint level)
{
  const EmbTimeline *self = painter->timeline;
  EmbBand band = emb_timeline_get_level (self, row, level);
  gboolean is_marked = get_marks (self, self->tracks->root) != NULL && row->track->kind != EMB_TRACK_CURVE;

  return (
      EmbLane){ raster, painter->axis, painter->bins, band.top, band.height, is_marked ? MARKED_FADING : 0 };
}

static void
paint_content (const Painter *painter, const EmbRaster *raster, const EmbOutlineRow *row)
{
  const EmbTimeline *self = painter->timeline;
  const EmbTrack *track = row->track;
  const EmbModel *model = self->tracks->model;
  const EmbTrackMarks *marks = get_marks (self, track);
  guint n_levels = emb_track_get_n_levels (track);
  EmbLane lane = get_lane (painter, raster, row, emb_track_has_rows (track) ? n_levels : 0);

  if (track->kind == EMB_TRACK_CPU)
    emb_lane_paint_unobserved (&lane, &model->cpus.at[track->cpu]);
  if (track->cpu >= 0 && (gsize) track->cpu < model->cpus.len)
    emb_lane_paint_losses (
        &(EmbLane){ raster, lane.axis, lane.bins, emb_timeline_get_row_top (self, row), row->height - 1 },
        &model->cpus.at[track->cpu]);

  for (guint level = 0; level < n_levels; level++)
    {
      EmbLane own = get_lane (painter, raster, row, level);

      if (emb_timeline_clip (self, row, (EmbBand){ own.top, own.height }).height == 0)
        continue;
      if (track->kind == EMB_TRACK_THREAD)
        emb_lane_paint_states (&own, track);
      else
        emb_lane_paint_items (&own, track, level, self->marks != NULL ? self->marks->function : 0);
    }

  if (emb_track_has_rows (track))
    emb_lane_paint_density (&lane, g_hash_table_lookup (painter->densities, track), painter->peak);
  else if (track->kind == EMB_TRACK_CURVE)
    emb_lane_paint_curve (&lane, track->curve);
  else if (track->kind == EMB_TRACK_GROUP && row->is_collapsed)
    paint_loads (&lane, track);

  if (marks != NULL && (track->kind != EMB_TRACK_GROUP || row->is_collapsed))
    emb_lane_paint_marks (
        &lane, marks,
        emb_track_has_rows (track) && self->marks->type == self->tracks->shown_type ? painter->peak : 0);
}

static void
paint_rows (Painter *painter, gsize first, gsize end, double top, double bottom)
{
  const EmbTimeline *self = painter->timeline;
  const EmbPen *pen = painter->pen;
  const EmbAxis *axis = painter->axis;
  EmbRaster raster;

  cairo_save (pen->cr);
  cairo_rectangle (pen->cr, 0, top, self->width, MAX (bottom - top, 0));
  cairo_clip (pen->cr);
  raster = emb_raster_new (pen);
  painter->free_from = top;
  for (gsize i = first; i < end; i++)
    {
      const EmbOutlineRow *row = &self->outline->rows.at[i];
      double y = emb_timeline_get_row_top (self, row), left = row->indent == 0 ? 0 : axis->left;

      if (row->track->kind == EMB_TRACK_GROUP)
        emb_raster_fill (&raster, get_tint (pen, 0.07F), 0, y, self->width, row->height - 1);
      if (i + 1 == self->outline->rows.len || row[1].indent == 0)
        left = 0;
      if (row->height > 6)
        emb_raster_fill (&raster, get_tint (pen, 0.11F), left, y + row->height - 1, self->width - left, 1);
      if (i + 1 == self->outline->n_pinned)
        emb_raster_fill (&raster, get_tint (pen, 0.4F), 0, y + row->height, self->width, 2);

      paint_label (painter, row);
      if (painter->bins != NULL)
        paint_content (painter, &raster, row);
      if (!is_selected (self, row->track))
        emb_pen_fill (pen, emb_color_fade (emb_pen_get (pen, EMB_INK_BACKGROUND), 0.65F), 0, y, self->width,
                      row->height - 1);
    }
  emb_raster_clear (&raster);
  cairo_restore (pen->cr);
}

static void
add_density (Painter *painter, const EmbTrack *track)
{
  const EmbBins *bins = painter->bins;
  double *counts;

  if (!emb_track_has_rows (track) || g_hash_table_contains (painter->densities, track))
    return;
  counts = g_new0 (double, EMB_N_LAYERS * bins->n_bins);
  g_hash_table_insert (painter->densities, (gpointer) track, counts);
  for (EmbLayer layer = 0; layer < EMB_N_LAYERS; layer++)
    emb_bins_add_rows (bins, &track->rows[layer], counts + layer * bins->n_bins);
  for (gsize i = 0; i < bins->n_bins; i++)
    {
      gsize sum = 0;

      for (EmbLayer layer = 0; layer < EMB_N_LAYERS; layer++)
        sum += (gsize) counts[layer * bins->n_bins + i];
      painter->peak = MAX (painter->peak, sum);
    }
}

/* Densities share one scale with each other and with the busiest thread, so that their heights compare. */
static void
add_densities (Painter *painter, gsize n_fixed, gsize first, gsize end)
{
  const EmbOutline *outline = painter->timeline->outline;
  const EmbTrackList *top = &painter->timeline->tracks->root->children;

  for (gsize i = 0; i < end; i++)
    if (i < n_fixed || i >= first)
      add_density (painter, outline->rows.at[i].track);
  for (gsize i = 0; i < top->len; i++)
    if (top->at[i]->task != 0 || top->at[i]->pid != EMB_NO_ID)
      {
        add_density (painter, top->at[i]->task != 0 ? top->at[i] : top->at[i]->children.at[0]);
        break;
      }
}

void
emb_timeline_paint (const EmbTimeline *self, const EmbPen *pen)
{
  const EmbOutline *outline = self->outline;
  EmbAxis axis = emb_timeline_get_axis (self, EMB_TIMELINE_TRACKS);
  g_auto (EmbBins) bins = { 0 };
  g_autoptr (GHashTable) densities = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  Painter painter = { self, pen, &axis, .densities = densities };
  double unused, right;
  double top = emb_timeline_get_top (self, EMB_TIMELINE_TRACKS),
         scrolled_top = emb_timeline_get_scrolled_top (self);
  gsize n_fixed = scrolled_top > top ? outline->n_pinned : 0;
  gsize first = emb_outline_find_at (outline, scrolled_top - top + round (self->scroll));
  gsize end = emb_outline_find_at (outline, self->height - top + round (self->scroll));

  end = MIN (end + 1, outline->rows.len);
  cairo_clip_extents (pen->cr, &unused, &unused, &right, &unused);
  if (right > axis.left)
    {
      bins = emb_axis_get_bins (&axis, self->tracks->model);
      painter.bins = &bins;
      add_densities (&painter, n_fixed, first, end);
    }
  paint_overview (&painter);
  paint_ruler (self, pen, &axis);
  paint_rows (&painter, 0, n_fixed, top, scrolled_top);
  paint_rows (&painter, first, end, scrolled_top, self->height);

  if (outline->rows.len == outline->n_pinned && emb_outline_has_search (outline))
    emb_pen_write (pen, emb_pen_get (pen, EMB_INK_DIM_TEXT), _ ("No track has that name"), PADDING + 2,
                   top + outline->height + self->line_height, self->width);
}
