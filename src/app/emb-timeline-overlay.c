/* What is laid over the timeline's picture: the range, the subject with its waker, and what the pointer is
 * on. */
#include "app/emb-timeline-view-private.h"

#include <glib/gi18n.h>

#include "analysis/emb-track-text.h"
#include "base/emb-text.h"

#define ICON_SIZE 14
#define ARROW_SIZE 5
#define TAG_PADDING 6
#define MAX_TAG_WIDTH 260

typedef struct
{
  EmbTimelineView *view;
  GtkSnapshot *snapshot;
  EmbTimeline timeline;
  EmbAxis axis;
} Overlay;

/* A rounded label, centred on a point as far as the axis allows. A @side of -1 or 1 puts it beside the point.
 */
static void
add_tag (const Overlay *self, const char *text, EmbInk ink, double x, double y, int side)
{
  g_autofree char *printable = emb_text_printable (text);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self->view), printable);
  GdkRGBA ground = emb_canvas_get_rgba (ink, 1), color = emb_canvas_get_rgba (EMB_INK_BACKGROUND, 1);
  double right = self->axis.left + self->axis.width;
  GskRoundedRect box;
  int width, height;

  pango_layout_set_width (layout, MAX_TAG_WIDTH * PANGO_SCALE);
  pango_layout_set_ellipsize (layout, PANGO_ELLIPSIZE_END);
  pango_layout_get_pixel_size (layout, &width, &height);
  width += 2 * TAG_PADDING;
  if (x + side * (width + TAG_PADDING) > right)
    side = -side;
  x = round (CLAMP (x + side * TAG_PADDING + (side - 1) * width / 2.0, self->axis.left, right - width));
  y = round (CLAMP (y - height / 2.0, 0, self->timeline.height - height - 1));

  gsk_rounded_rect_init_from_rect (&box, &GRAPHENE_RECT_INIT (x, y - 1, width, height + 2), 5);
  gtk_snapshot_push_rounded_clip (self->snapshot, &box);
  gtk_snapshot_append_color (self->snapshot, &ground, &box.bounds);
  gtk_snapshot_pop (self->snapshot);
  gtk_snapshot_save (self->snapshot);
  gtk_snapshot_translate (self->snapshot, &GRAPHENE_POINT_INIT (x + TAG_PADDING, y));
  gtk_snapshot_append_layout (self->snapshot, layout, &color);
  gtk_snapshot_restore (self->snapshot);
}

static void
overlay_range (const EmbAxis *axis, GtkSnapshot *snapshot, const EmbSelection *selection, double top,
               double bottom)
{
  double left = emb_axis_get_column (axis, selection->start_ns),
         right = emb_axis_get_column (axis, selection->end_ns);
  double end = axis->left + axis->width;

  emb_canvas_add_fill (snapshot, EMB_INK_BACKGROUND, 0.55F,
                       &(cairo_rectangle_t){ axis->left, top, left - axis->left, bottom - top });
  emb_canvas_add_fill (snapshot, EMB_INK_BACKGROUND, 0.55F,
                       &(cairo_rectangle_t){ right, top, end - right, bottom - top });
  emb_canvas_add_fill (snapshot, EMB_INK_ACCENT, 0.1F,
                       &(cairo_rectangle_t){ left, top, right - left, bottom - top });
  if (left > axis->left && left < end)
    emb_canvas_add_fill (snapshot, EMB_INK_ACCENT, 1, &(cairo_rectangle_t){ left, top, 1, bottom - top });
  if (right > axis->left && right < end)
    emb_canvas_add_fill (snapshot, EMB_INK_ACCENT, 1, &(cairo_rectangle_t){ right, top, 1, bottom - top });
}

static void
add_range (const Overlay *self)
{
  const EmbTimeline *timeline = &self->timeline;
  EmbAxis whole = emb_timeline_get_axis (timeline, EMB_TIMELINE_OVERVIEW);
  double ruler = emb_timeline_get_top (timeline, EMB_TIMELINE_RULER);
  double tracks = emb_timeline_get_top (timeline, EMB_TIMELINE_TRACKS), left, right;
  g_autofree char *length = NULL;
  guint64 start_ns, end_ns;

  overlay_range (&whole, self->snapshot, timeline->selection, 0, ruler - 1);
  overlay_range (&self->axis, self->snapshot, timeline->selection, ruler, timeline->height);

  emb_selection_get_range (timeline->selection, timeline->tracks->model, &start_ns, &end_ns);
  length = emb_text_duration ((double) (end_ns - start_ns));
  left = emb_axis_get_column (&self->axis, start_ns);
  right = emb_axis_get_column (&self->axis, end_ns);
  if (right > self->axis.left && left < self->axis.left + self->axis.width)
    add_tag (self, length, EMB_INK_ACCENT, (left + right) / 2, (ruler + tracks) / 2, 0);
}

/* The track's own row or, if it is collapsed away, that of the group that holds it. */
static const EmbOutlineRow *
find_nearest_row (const Overlay *self, const EmbTrack *track)
{
  const EmbOutlineRow *row = NULL;

  for (; track != NULL && row == NULL; track = track->parent)
    row = emb_outline_find (self->timeline.outline, track->key);
  return row;
}

static EmbBand
get_visible_level (const Overlay *self, const EmbOutlineRow *row, guint level)
{
  return row != NULL
             ? emb_timeline_clip (&self->timeline, row, emb_timeline_get_level (&self->timeline, row, level))
             : (EmbBand){ 0 };
}

static gboolean
is_in_sight (const Overlay *self, guint64 start_ns, guint64 end_ns)
{
  return emb_axis_get_x (&self->axis, end_ns) >= self->axis.left - 0.5
         && emb_axis_get_x (&self->axis, start_ns) <= self->axis.left + self->axis.width + 0.5;
}

/* Outlines the stretch on each row of the track; a pinned track has two. */
static void
add_outlines (const Overlay *self, const EmbTrack *track, guint level, guint64 start_ns, guint64 end_ns)
{
  const EmbOutline *outline = self->timeline.outline;
  double left = emb_axis_get_column (&self->axis, start_ns),
         right = emb_axis_get_column (&self->axis, end_ns);

  for (gsize i = 0; i < outline->rows.len && track != NULL; i++)
    if (outline->rows.at[i].track == track)
      {
        EmbBand band = get_visible_level (self, &outline->rows.at[i], level);

        if (band.height > 0)
          emb_canvas_add_outline (
              self->snapshot, EMB_INK_TEXT, 2,
              &(cairo_rectangle_t){ left - 1, band.top, MAX (right - left, 2) + 1, band.height });
      }
}

/* From the waker's track, or from its CPU's if only that is in sight. Otherwise it comes in from the edge. */
static void
add_arrow (const Overlay *self, const EmbSpot *spot)
{
  const EmbOutlineRow *thread = find_nearest_row (self, spot->waker),
                      *cpu = find_nearest_row (self, spot->waker_cpu);
  const EmbOutlineRow *target = find_nearest_row (self, spot->track);
  EmbBand from = get_visible_level (self, thread, 0), to = get_visible_level (self, target, 0);
  double x = emb_axis_get_column (&self->axis, spot->woken_ns), start, end, sign;
  GdkRGBA color = emb_canvas_get_rgba (EMB_INK_TEXT, 1), halo = emb_canvas_get_rgba (EMB_INK_BACKGROUND, 1);
  cairo_t *cr;

  if (thread == NULL || (from.height == 0 && get_visible_level (self, cpu, 0).height > 0))
    from = get_visible_level (self, cpu, 0);
  if (thread == NULL && cpu == NULL)
    from.top = emb_timeline_get_top (&self->timeline, EMB_TIMELINE_TRACKS);
  if (target == NULL || (from.height == 0 && to.height == 0))
    return;
  start = from.top + from.height / 2;
  sign = start < to.top + to.height / 2 ? 1 : -1;
  end = sign > 0 ? to.top - 1 : to.top + to.height + 1;

  cr = gtk_snapshot_append_cairo (
      self->snapshot, &GRAPHENE_RECT_INIT (x - 2 * ARROW_SIZE, 0, 4 * ARROW_SIZE, self->timeline.height));
  cairo_rectangle (cr, x - 1, start, 2, end - sign * ARROW_SIZE - start);
  cairo_move_to (cr, x, end);
  cairo_rel_line_to (cr, -ARROW_SIZE, -sign * 1.6 * ARROW_SIZE);
  cairo_rel_line_to (cr, 2 * ARROW_SIZE, 0);
  cairo_close_path (cr);
  cairo_new_sub_path (cr);
  if (from.height > 0)
    cairo_arc (cr, x, start, 3.5, 0, 2 * G_PI);
  gdk_cairo_set_source_rgba (cr, &halo);
  cairo_stroke_preserve (cr);
  gdk_cairo_set_source_rgba (cr, &color);
  cairo_fill (cr);
  cairo_destroy (cr);
  add_tag (self, spot->waker_name, EMB_INK_TEXT, x + 2,
           start + (from.height > 0 ? 0 : sign * self->timeline.line_height / 2), 1);
}

static void
add_subject (const Overlay *self, const EmbSpot *spot)
{
  EmbAxis whole = emb_timeline_get_axis (&self->timeline, EMB_TIMELINE_OVERVIEW);
  double ruler = emb_timeline_get_top (&self->timeline, EMB_TIMELINE_RULER);

  emb_canvas_add_fill (
      self->snapshot, EMB_INK_ACCENT, 1,
      &(cairo_rectangle_t){ emb_axis_get_column (&whole, spot->start_ns) - 1, 0, 2, ruler - 1 });
  if (!is_in_sight (self, spot->start_ns, spot->end_ns))
    return;
  if (spot->start_ns == spot->end_ns)
    emb_canvas_add_fill (self->snapshot, EMB_INK_ACCENT, 1,
                         &(cairo_rectangle_t){ emb_axis_get_column (&self->axis, spot->start_ns), ruler, 1,
                                               self->timeline.height });
  add_outlines (self, spot->track, spot->level, spot->start_ns, spot->end_ns);
  if (spot->cpu != spot->track)
    add_outlines (self, spot->cpu, 0, spot->start_ns, spot->end_ns);
  if (spot->has_waker && is_in_sight (self, spot->woken_ns, spot->woken_ns))
    add_arrow (self, spot);
}

static EmbBand
get_visible_row (const Overlay *self, const EmbOutlineRow *row)
{
  return emb_timeline_clip (&self->timeline, row,
                            (EmbBand){ emb_timeline_get_row_top (&self->timeline, row), row->height - 1 });
}

/* The button at the end of a label, which pins the track or takes it away from the top. */
static void
add_pin (const Overlay *self, const EmbOutlineRow *row, EmbInk ink)
{
  GtkWidget *widget = GTK_WIDGET (self->view);
  EmbBand band = get_visible_row (self, row);
  double height = MIN (band.height, self->timeline.line_height + 3);
  GdkRGBA color = emb_canvas_get_rgba (ink, 1);
  g_autoptr (GtkIconPaintable) icon = NULL;

  if (height < ICON_SIZE)
    return;
  icon =
      gtk_icon_theme_lookup_icon (gtk_icon_theme_get_for_display (gtk_widget_get_display (widget)),
                                  row->track->parent == NULL ? "window-close-symbolic" : "view-pin-symbolic",
                                  NULL, ICON_SIZE, gtk_widget_get_scale_factor (widget), GTK_TEXT_DIR_LTR, 0);
  if (!row->is_pinned)
    emb_canvas_add_fill (self->snapshot, EMB_INK_RULE, 1,
                         &(cairo_rectangle_t){ self->axis.left - EMB_TIMELINE_PIN_WIDTH, band.top,
                                               EMB_TIMELINE_PIN_WIDTH, height });
  gtk_snapshot_save (self->snapshot);
  gtk_snapshot_translate (self->snapshot,
                          &GRAPHENE_POINT_INIT (self->axis.left - (EMB_TIMELINE_PIN_WIDTH + ICON_SIZE) / 2.0,
                                                band.top + floor ((height - ICON_SIZE) / 2)));
  gtk_symbolic_paintable_snapshot_symbolic (GTK_SYMBOLIC_PAINTABLE (icon), self->snapshot, ICON_SIZE,
                                            ICON_SIZE, &color, 1);
  gtk_snapshot_restore (self->snapshot);
}

static void
add_pointer (const Overlay *self, double x, double y)
{
  double ruler = emb_timeline_get_top (&self->timeline, EMB_TIMELINE_RULER);
  guint level;
  const EmbOutlineRow *row = emb_timeline_get_row_at (&self->timeline, y, &level);

  if (row != NULL)
    {
      EmbBand band = row->track->kind == EMB_TRACK_SLICES && x >= self->axis.left
                         ? get_visible_level (self, row, level)
                         : get_visible_row (self, row);

      emb_canvas_add_fill (self->snapshot, EMB_INK_TEXT, 0.05F,
                           &(cairo_rectangle_t){ 0, band.top, self->timeline.width, band.height });
      if (x < self->axis.left)
        add_pin (self, row, x >= self->axis.left - EMB_TIMELINE_PIN_WIDTH ? EMB_INK_TEXT : EMB_INK_DIM_TEXT);
    }
  if (x >= self->axis.left && y >= ruler)
    emb_canvas_add_fill (self->snapshot, EMB_INK_TEXT, 0.45F,
                         &(cairo_rectangle_t){ floor (x), ruler, 1, self->timeline.height });
}

static void
overlay (EmbCanvas *canvas, GtkSnapshot *snapshot)
{
  EmbTimelineView *view = EMB_TIMELINE_VIEW (canvas);
  Overlay self = { view, snapshot, emb_timeline_view_get_timeline (view),
                   emb_timeline_view_get_axis (view, EMB_TIMELINE_TRACKS) };
  const EmbOutlineRow *cursor = emb_outline_find_in_tree (&view->outline, view->cursor);
  double x, y;

  if (emb_selection_has_range (self.timeline.selection))
    add_range (&self);
  for (gsize i = 0; i < view->outline.n_pinned; i++)
    add_pin (&self, &view->outline.rows.at[i], EMB_INK_DIM_TEXT);
  if (cursor != NULL)
    {
      EmbBand band = get_visible_row (&self, cursor);

      emb_canvas_add_fill (snapshot, EMB_INK_ACCENT, 1, &(cairo_rectangle_t){ 0, band.top, 3, band.height });
    }
  if (emb_canvas_get_pointer (canvas, &x, &y))
    add_pointer (&self, x, y);
  if (view->spot.has_time)
    add_subject (&self, &view->spot);
}

static char *
describe_label (const EmbTimeline *timeline, const EmbOutlineRow *row, gboolean is_on_pin)
{
  const EmbTrack *track = row->track;
  g_autofree char *totals = NULL;
  const char *advice = NULL;
  guint64 start_ns, end_ns;

  if (is_on_pin)
    return g_strdup (track->parent == NULL                              ? _ ("Click to remove")
                     : emb_outline_is_pinned (timeline->outline, track) ? _ ("Click to unpin")
                                                                        : _ ("Click to pin to the top"));
  if (emb_timeline_has_arrow (row) && track->kind != EMB_TRACK_THREAD && track->kind != EMB_TRACK_DENSITY)
    advice = row->is_collapsed ? _ ("Click to expand") : _ ("Click to collapse");
  else if (track->cpu >= 0 || track->task != 0)
    advice = track->cpu >= 0 ? _ ("Click to keep only this CPU") : _ ("Click to keep only this thread");

  emb_selection_get_range (timeline->selection, timeline->tracks->model, &start_ns, &end_ns);
  totals = emb_track_describe_totals (track, timeline->tracks, start_ns,
                                      end_ns + (end_ns == timeline->tracks->model->end_ns));
  return totals != NULL ? g_strjoin ("\n", totals, advice, NULL) : g_strdup (advice);
}

static char *
dup_printable_lines (const char *text)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);

  for (char **line = lines; *line != NULL; line++)
    {
      g_autofree char *raw = *line;

      *line = emb_text_printable (raw);
    }
  return g_strjoinv ("\n", lines);
}

static char *
describe (EmbCanvas *canvas, double x, double y)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (EMB_TIMELINE_VIEW (canvas));
  EmbAxis axis = emb_timeline_get_axis (&timeline, EMB_TIMELINE_TRACKS);
  guint level = 0;
  const EmbOutlineRow *row = emb_timeline_get_row_at (&timeline, y, &level);
  guint64 start_ns = emb_axis_get_time (&axis, x), length_ns = MAX ((guint64) (axis.length / axis.width), 1);
  g_autofree char *moment = emb_text_moment (start_ns - axis.origin_ns, length_ns, start_ns - axis.origin_ns);
  g_autofree char *raw_title = NULL;
  g_autofree char *title = NULL;
  g_autofree char *raw_details = NULL;
  g_autofree char *details = NULL;

  if (row == NULL || x > axis.left + axis.width || EMB_TIMELINE_VIEW (canvas)->drag > EMB_DRAG_UNDECIDED)
    return NULL;
  if (level >= emb_track_get_n_levels (row->track) && emb_track_has_rows (row->track))
    {
      length_ns = emb_axis_get_bin_ns (&axis);
      start_ns -= (start_ns - axis.origin_ns) % length_ns;
    }
  raw_details = x < axis.left
                    ? describe_label (&timeline, row, x >= axis.left - EMB_TIMELINE_PIN_WIDTH)
                    : emb_track_describe (row->track, timeline.tracks, level, start_ns, start_ns + length_ns);
  if (raw_details == NULL)
    return NULL;

  raw_title = emb_track_dup_title (row->track);
  title = emb_text_printable (raw_title);
  details = dup_printable_lines (raw_details);
  /* Translators: a track, a moment, and what happened then. */
  return x < axis.left ? g_strconcat (title, "\n", details, NULL)
                       : g_strdup_printf (_ ("%s at %s\n%s"), title, moment, details);
}

void
emb_timeline_view_class_init_overlay (EmbTimelineViewClass *class)
{
  EMB_CANVAS_CLASS (class)->overlay = overlay;
  EMB_CANVAS_CLASS (class)->describe = describe;
}
