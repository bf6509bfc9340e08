#include "app/emb-timeline-view.h"

#include <glib/gi18n.h>

#include "base/emb-text.h"

#define MIN_LENGTH_NS 200
#define DRAG_THRESHOLD 3
#define ZOOM_STEP 1.4
#define PAN_STEP 0.15 /* of what is visible */
#define PIXELS_PER_WHEEL_STEP 25

typedef enum
{
  DRAG_NONE,
  DRAG_UNDECIDED,
  DRAG_SELECT,
  DRAG_PAN,
  DRAG_OVERVIEW
} Drag;

struct _EmbTimelineView
{
  EmbCanvas parent_instance;
  double start, length; /* a length of 0 shows everything, however much more arrives */
  Drag drag;
  double drag_x, drag_y;
  guint64 drag_ns; /* the moment under the pointer when the drag began */
  double pinch_scale;
};

G_DEFINE_FINAL_TYPE (EmbTimelineView, emb_timeline_view, EMB_TYPE_CANVAS)

static const EmbModel *
get_model (EmbTimelineView *self)
{
  return emb_canvas_get_answer (EMB_CANVAS (self))->question.model;
}

static EmbDocument *
get_document (EmbTimelineView *self)
{
  return emb_canvas_get_document (EMB_CANVAS (self));
}

static double
get_duration (EmbTimelineView *self)
{
  return (double) (get_model (self)->end_ns - get_model (self)->start_ns);
}

EmbTimeline
emb_timeline_view_get_timeline (EmbTimelineView *self)
{
  const EmbAnswer *answer = emb_canvas_get_answer (EMB_CANVAS (self));

  return (EmbTimeline){
    .tracks = answer->tracks,
    .selection = &answer->question.selection,
    .start = self->start,
    .length = self->length > 0 ? self->length : get_duration (self),
    .width = gtk_widget_get_width (GTK_WIDGET (self)),
    .height = gtk_widget_get_height (GTK_WIDGET (self)),
    .line_height = emb_canvas_get_line_height (EMB_CANVAS (self)),
    .scroll = emb_canvas_get_scroll (EMB_CANVAS (self)),
  };
}

static EmbAxis
get_axis (EmbTimelineView *self, EmbTimelinePart part)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (self);

  return emb_timeline_get_axis (&timeline, part);
}

static void
show (EmbTimelineView *self, double start, double length)
{
  double duration = get_duration (self);

  length = MAX (length, MIN_LENGTH_NS);
  self->length = length < duration ? length : 0;
  self->start = length < duration ? CLAMP (start, 0, duration - length) : 0;
  emb_canvas_invalidate (EMB_CANVAS (self));
}

/* Keeps still the moment under the pointer, or else the middle. */
void
emb_timeline_view_zoom (EmbTimelineView *self, double factor)
{
  EmbAxis axis = get_axis (self, EMB_TIMELINE_TRACKS);
  double x, y, length = MAX (axis.length / factor, MIN_LENGTH_NS);
  double pivot =
      emb_canvas_get_pointer (EMB_CANVAS (self), &x, &y) ? CLAMP ((x - axis.left) / axis.width, 0, 1) : 0.5;

  show (self, axis.start + pivot * (axis.length - length), length);
}

static void
pan (EmbTimelineView *self, double share)
{
  EmbAxis axis = get_axis (self, EMB_TIMELINE_TRACKS);

  show (self, axis.start + share * axis.length, axis.length);
}

void
emb_timeline_view_fit (EmbTimelineView *self)
{
  double start = self->start, length = self->length, selected;
  guint64 start_ns, end_ns;

  emb_selection_get_range (emb_document_get_selection (get_document (self)), get_model (self), &start_ns,
                           &end_ns);
  selected = (double) (end_ns - start_ns);
  show (self, (double) (start_ns - get_model (self)->start_ns) - selected * 0.05, selected * 1.1);
  if (self->start == start && self->length == length)
    show (self, 0, get_duration (self));
}

/* Counters know nothing finer than their intervals, so a range takes whole ones. */
static void
select_between (EmbTimelineView *self, guint64 a_ns, guint64 b_ns, gboolean is_draft)
{
  const EmbModel *model = get_model (self);
  const EmbColumn64 *round_ends = &model->counters.round_ends;
  guint64 start_ns = MIN (MIN (a_ns, b_ns), model->end_ns), end_ns = MIN (MAX (a_ns, b_ns), model->end_ns);

  if (round_ends->len > 0)
    {
      gsize first = emb_column_upper_bound (round_ends, start_ns),
            last = emb_column_lower_bound (round_ends, end_ns);

      first = MIN (first, round_ends->len - 1);
      start_ns = emb_counters_get_round_start (&model->counters, first);
      end_ns = round_ends->at[CLAMP (last, first, round_ends->len - 1)];
    }
  else if (end_ns == model->end_ns || end_ns == start_ns)
    end_ns++;
  emb_document_select_range (get_document (self), start_ns, end_ns, is_draft);
}

static void
inspect_slice (EmbTimelineView *self, const EmbTrack *track, gsize index)
{
  const EmbPeriods *periods = emb_track_get_periods (track, get_model (self));

  emb_document_inspect (get_document (self),
                        (EmbSubject){ 0, emb_track_get_task (track, get_model (self), index), track->cpu,
                                      periods->start.at[index], emb_periods_get_end (periods, index), TRUE });
}

static void
clear (EmbTimelineView *self)
{
  emb_document_inspect (get_document (self), (EmbSubject){ 0 });
  emb_document_select_range (get_document (self), 0, EMB_NO_TIME, FALSE);
}

static void
click (EmbTimelineView *self, double x, double y)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (self);
  EmbAxis axis = emb_timeline_get_axis (&timeline, EMB_TIMELINE_TRACKS);
  const EmbTrack *track = emb_timeline_get_track_at (&timeline, y);

  if (x < axis.left)
    {
      if (track != NULL && track->cpu >= 0)
        emb_document_toggle_cpu (get_document (self), track->cpu);
      else if (track != NULL && track->task != 0)
        emb_document_toggle_thread (get_document (self), get_model (self)->tasks.at[track->task].tid);
      return;
    }
  if (track != NULL && track->kind == EMB_TRACK_SLICES)
    {
      const EmbPeriods *periods = emb_track_get_periods (track, get_model (self));
      gsize index = emb_periods_find (periods, emb_axis_get_time (&axis, x));

      if (index < periods->start.len && periods->start.at[index] <= emb_axis_get_time (&axis, x + 1))
        {
          inspect_slice (self, track, index);
          return;
        }
    }
  else if (track != NULL && track->kind == EMB_TRACK_DENSITY && get_model (self)->rows.payload.len > 0)
    {
      guint64 time_ns = emb_axis_get_time (&axis, x);

      emb_document_inspect (get_document (self),
                            (EmbSubject){ 0, track->task, track->cpu,
                                          time_ns - (time_ns - axis.origin_ns) % emb_axis_get_bin_ns (&axis),
                                          .end_ns = get_model (self)->end_ns });
      return;
    }
  clear (self);
}

static const EmbTrack *
find_subject_track (EmbTimelineView *self)
{
  const EmbTracks *tracks = emb_canvas_get_answer (EMB_CANVAS (self))->tracks;
  const EmbSubject *subject = emb_document_get_subject (get_document (self));

  for (gsize i = 0; i < tracks->tracks.len && subject->is_slice; i++)
    {
      const EmbTrack *track = &tracks->tracks.at[i];

      if (track->kind == EMB_TRACK_SLICES && track->cpu == subject->cpu
          && (track->cpu >= 0 || track->task == subject->task))
        return track;
    }
  return NULL;
}

static void
bring_into_view (EmbTimelineView *self, guint64 start_ns, guint64 end_ns)
{
  EmbAxis axis = get_axis (self, EMB_TIMELINE_TRACKS);

  if (emb_axis_get_x (&axis, end_ns) < axis.left + 1
      || emb_axis_get_x (&axis, start_ns) > axis.left + axis.width - 1)
    show (self, (double) (start_ns - axis.origin_ns) - axis.length / 2, axis.length);
}

/* Goes to the next slice on the inspected one's track, or else moves the range by its own length. */
static void
step (EmbTimelineView *self, int direction)
{
  const EmbModel *model = get_model (self);
  const EmbSubject *subject = emb_document_get_subject (get_document (self));
  const EmbSelection *selection = emb_document_get_selection (get_document (self));
  const EmbTrack *track = find_subject_track (self);
  guint64 length = selection->end_ns - selection->start_ns;

  if (track != NULL)
    {
      gsize index = emb_periods_find (emb_track_get_periods (track, model), subject->start_ns) + direction;

      if (index < emb_track_get_periods (track, model)->start.len)
        inspect_slice (self, track, index);
      bring_into_view (self, subject->start_ns, subject->end_ns);
    }
  else if (emb_selection_has_range (selection)
           && (direction > 0 ? selection->end_ns < model->end_ns : selection->start_ns > model->start_ns))
    {
      guint64 edge_ns = direction > 0 ? selection->end_ns : selection->start_ns;

      if (model->counters.round_ends.len > 0)
        length = 1;
      select_between (self, edge_ns,
                      direction > 0 ? edge_ns + length : edge_ns - MIN (length, edge_ns - model->start_ns),
                      FALSE);
      bring_into_view (self, selection->start_ns, selection->end_ns);
    }
}

static gboolean
key_pressed (EmbCanvas *canvas, guint keyval, GdkModifierType modifiers)
{
  EmbTimelineView *self = EMB_TIMELINE_VIEW (canvas);
  EmbAxis axis = get_axis (self, EMB_TIMELINE_TRACKS);

  switch (modifiers == 0 ? keyval : GDK_KEY_VoidSymbol)
    {
    case GDK_KEY_w:
    case GDK_KEY_plus:
    case GDK_KEY_equal:
      emb_timeline_view_zoom (self, ZOOM_STEP);
      break;
    case GDK_KEY_s:
    case GDK_KEY_minus:
      emb_timeline_view_zoom (self, 1 / ZOOM_STEP);
      break;
    case GDK_KEY_a:
    case GDK_KEY_Left:
      pan (self, -PAN_STEP);
      break;
    case GDK_KEY_d:
    case GDK_KEY_Right:
      pan (self, PAN_STEP);
      break;
    case GDK_KEY_Up:
    case GDK_KEY_Down:
      emb_canvas_set_scroll (canvas,
                             emb_canvas_get_scroll (canvas)
                                 + (keyval == GDK_KEY_Up ? -3 : 3) * emb_canvas_get_line_height (canvas));
      break;
    case GDK_KEY_f:
      emb_timeline_view_fit (self);
      break;
    case GDK_KEY_comma:
    case GDK_KEY_period:
      step (self, keyval == GDK_KEY_comma ? -1 : 1);
      break;
    case GDK_KEY_Return:
      select_between (self, emb_axis_get_time (&axis, axis.left),
                      emb_axis_get_time (&axis, axis.left + axis.width), FALSE);
      break;
    case GDK_KEY_Escape:
      clear (self);
      break;
    default:
      return FALSE;
    }
  return TRUE;
}

static void
follow_drag (EmbTimelineView *self, double x, gboolean is_draft)
{
  EmbAxis axis = get_axis (self, EMB_TIMELINE_TRACKS), whole = get_axis (self, EMB_TIMELINE_OVERVIEW);

  if (self->drag == DRAG_SELECT)
    select_between (self, self->drag_ns,
                    emb_axis_get_time (&axis, CLAMP (x, axis.left, axis.left + axis.width)), is_draft);
  else if (self->drag == DRAG_PAN)
    pan (self, (emb_axis_get_x (&axis, self->drag_ns) - x) / axis.width);
  else if (self->drag == DRAG_OVERVIEW)
    show (self, (double) (emb_axis_get_time (&whole, x) - whole.origin_ns) - axis.length / 2, axis.length);
}

static void
on_drag_begin (EmbTimelineView *self, double x, double y, GtkGestureSingle *gesture)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (self);
  EmbAxis axis = emb_timeline_get_axis (&timeline, EMB_TIMELINE_TRACKS);
  guint button = gtk_gesture_single_get_current_button (gesture);

  gtk_widget_grab_focus (GTK_WIDGET (self));
  self->drag_x = x;
  self->drag_y = y;
  self->drag_ns = emb_axis_get_time (&axis, CLAMP (x, axis.left, axis.left + axis.width));
  if (button != GDK_BUTTON_PRIMARY)
    self->drag = button == GDK_BUTTON_MIDDLE ? DRAG_PAN : DRAG_NONE;
  else
    self->drag = self->length > 0 && emb_timeline_get_part_at (&timeline, y) == EMB_TIMELINE_OVERVIEW
                     ? DRAG_OVERVIEW
                     : DRAG_UNDECIDED;
  follow_drag (self, x, TRUE);
}

static void
on_drag_update (EmbTimelineView *self, double dx, double dy)
{
  if (self->drag == DRAG_UNDECIDED && ABS (dx) >= DRAG_THRESHOLD)
    self->drag = DRAG_SELECT;
  follow_drag (self, self->drag_x + dx, TRUE);
}

static void
on_drag_end (EmbTimelineView *self, double dx, double dy)
{
  if (self->drag == DRAG_UNDECIDED)
    click (self, self->drag_x, self->drag_y);
  else
    follow_drag (self, self->drag_x + dx, FALSE);
  self->drag = DRAG_NONE;
}

static gboolean
on_scroll (EmbTimelineView *self, double dx, double dy, GtkEventControllerScroll *controller)
{
  GdkModifierType modifiers =
      gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (controller));
  double steps = gtk_event_controller_scroll_get_unit (controller) == GDK_SCROLL_UNIT_WHEEL
                     ? 1
                     : 1.0 / PIXELS_PER_WHEEL_STEP;

  if (modifiers & GDK_CONTROL_MASK)
    emb_timeline_view_zoom (self, pow (ZOOM_STEP, -dy * steps));
  else if ((modifiers & GDK_SHIFT_MASK) || fabs (dx) > fabs (dy))
    pan (self, (dx + dy) * steps * PAN_STEP);
  else
    return FALSE;
  return TRUE;
}

static void
on_pinch_begin (EmbTimelineView *self)
{
  self->pinch_scale = 1;
  self->drag = DRAG_NONE;
}

static void
on_pinch (EmbTimelineView *self, double scale)
{
  emb_timeline_view_zoom (self, scale / self->pinch_scale);
  self->pinch_scale = scale;
}

static void
answer_changed (EmbCanvas *canvas, const EmbAnswer *previous)
{
  /* The range is an overlay, so dragging one repaints nothing. */
  if (EMB_TIMELINE_VIEW (canvas)->drag != DRAG_SELECT
      || previous->tracks != emb_canvas_get_answer (canvas)->tracks)
    emb_canvas_invalidate (canvas);
}

static double
get_content_height (EmbCanvas *canvas)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (EMB_TIMELINE_VIEW (canvas));

  return emb_timeline_get_track_top (&timeline, timeline.tracks->tracks.len) + timeline.scroll;
}

static void
paint (EmbCanvas *canvas, const EmbPen *pen)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (EMB_TIMELINE_VIEW (canvas));

  emb_timeline_paint (&timeline, pen);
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

static cairo_rectangle_t
get_track_box (const EmbTimeline *timeline, const EmbTrack *track, double left, double right)
{
  gsize index = track - timeline->tracks->tracks.at;
  double top = emb_timeline_get_track_top (timeline, index),
         bottom = top + emb_timeline_get_track_height (timeline, index) - 1;

  top = MAX (top, emb_timeline_get_top (timeline, EMB_TIMELINE_TRACKS));
  return (cairo_rectangle_t){ left, top, MAX (right - left, 1), bottom - top };
}

static void
overlay (EmbCanvas *canvas, GtkSnapshot *snapshot)
{
  EmbTimelineView *self = EMB_TIMELINE_VIEW (canvas);
  EmbTimeline timeline = emb_timeline_view_get_timeline (self);
  EmbAxis axis = emb_timeline_get_axis (&timeline, EMB_TIMELINE_TRACKS),
          whole = emb_timeline_get_axis (&timeline, EMB_TIMELINE_OVERVIEW);
  const EmbSelection *selection = emb_document_get_selection (get_document (self));
  const EmbSubject *subject = emb_document_get_subject (get_document (self));
  const EmbTrack *track = find_subject_track (self);
  double ruler = emb_timeline_get_top (&timeline, EMB_TIMELINE_RULER), x, y;
  cairo_rectangle_t box;

  if (emb_selection_has_range (selection))
    {
      overlay_range (&whole, snapshot, selection, 0, ruler - 1);
      overlay_range (&axis, snapshot, selection, emb_timeline_get_top (&timeline, EMB_TIMELINE_TRACKS),
                     timeline.height);
    }
  if (track != NULL)
    {
      box = get_track_box (&timeline, track, emb_axis_get_column (&axis, subject->start_ns),
                           emb_axis_get_column (&axis, subject->end_ns));
      if (box.height > 0 && emb_axis_get_x (&axis, subject->end_ns) > axis.left
          && box.x < axis.left + axis.width)
        emb_canvas_add_outline (snapshot, EMB_INK_TEXT, 2, &box);
    }
  if (!emb_canvas_get_pointer (canvas, &x, &y) || y < ruler)
    return;

  track = emb_timeline_get_track_at (&timeline, y);
  if (track != NULL)
    {
      box = get_track_box (&timeline, track, 0, timeline.width);
      emb_canvas_add_fill (snapshot, EMB_INK_TEXT, 0.05F, &box);
    }
  if (x >= axis.left)
    emb_canvas_add_fill (snapshot, EMB_INK_TEXT, 0.45F,
                         &(cairo_rectangle_t){ floor (x), ruler, 1, timeline.height });
}

static char *
describe (EmbCanvas *canvas, double x, double y)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (EMB_TIMELINE_VIEW (canvas));
  EmbAxis axis = emb_timeline_get_axis (&timeline, EMB_TIMELINE_TRACKS);
  const EmbTrack *track = emb_timeline_get_track_at (&timeline, y);
  guint64 start_ns = emb_axis_get_time (&axis, x), length_ns = MAX ((guint64) (axis.length / axis.width), 1);
  g_autofree char *moment = emb_text_moment (start_ns - axis.origin_ns, length_ns, start_ns - axis.origin_ns);
  g_autofree char *label = NULL;
  g_autofree char *details = NULL;
  g_autofree char *printable = NULL;

  if (track == NULL || x > axis.left + axis.width || EMB_TIMELINE_VIEW (canvas)->drag > DRAG_UNDECIDED)
    return NULL;
  label = emb_text_printable (track->label);
  if (x < axis.left)
    return track->kind != EMB_TRACK_COUNTER
               ? g_strconcat (label, "\n", _ ("Click to keep only this track’s events"), NULL)
               : NULL;

  if (track->kind == EMB_TRACK_DENSITY)
    {
      length_ns = emb_axis_get_bin_ns (&axis);
      start_ns -= (start_ns - axis.origin_ns) % length_ns;
    }
  details = emb_track_describe (track, timeline.tracks, start_ns, start_ns + length_ns);
  printable = emb_text_printable (details);
  /* Translators: a track, a moment, and what happened then. */
  return g_strdup_printf (_ ("%s at %s\n%s"), label, moment, printable);
}

static void
emb_timeline_view_class_init (EmbTimelineViewClass *class)
{
  EmbCanvasClass *canvas_class = EMB_CANVAS_CLASS (class);

  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (class), GTK_ACCESSIBLE_ROLE_IMG);
  canvas_class->answer_changed = answer_changed;
  canvas_class->get_content_height = get_content_height;
  canvas_class->paint = paint;
  canvas_class->overlay = overlay;
  canvas_class->key_pressed = key_pressed;
  canvas_class->describe = describe;
}

static void
emb_timeline_view_init (EmbTimelineView *self)
{
  GtkGesture *drag = gtk_gesture_drag_new (), *pinch = gtk_gesture_zoom_new ();
  GtkEventController *scroll = gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);

  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (drag), 0);
  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (on_drag_begin), self);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (on_drag_update), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (on_drag_end), self);
  g_signal_connect_swapped (pinch, "begin", G_CALLBACK (on_pinch_begin), self);
  g_signal_connect_swapped (pinch, "scale-changed", G_CALLBACK (on_pinch), self);
  g_signal_connect_swapped (scroll, "scroll", G_CALLBACK (on_scroll), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drag));
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (pinch));
  gtk_widget_add_controller (GTK_WIDGET (self), scroll);
}
