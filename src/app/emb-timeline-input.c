/* The timeline's pointer, keys and context menu. */
#include "app/emb-timeline-view-private.h"

#include <glib/gi18n.h>

#include "analysis/emb-track-text.h"

#define DRAG_THRESHOLD 3
#define PICK_REACH 3 /* pixels */
#define ZOOM_STEP 1.4
#define PAN_STEP 0.15 /* of what is visible */
#define PIXELS_PER_WHEEL_STEP 25

static const EmbModel *
get_model (EmbTimelineView *self)
{
  return emb_timeline_view_get_tracks (self)->model;
}

static void
pan (EmbTimelineView *self, double share)
{
  EmbAxis axis = emb_timeline_view_get_axis (self, EMB_TIMELINE_TRACKS);

  emb_timeline_view_show (self, axis.start + share * axis.length, axis.length);
}

/* Counters know nothing finer than their intervals, so a range takes whole ones. */
static void
select_between (EmbTimelineView *self, guint64 a_ns, guint64 b_ns, gboolean is_draft)
{
  const EmbModel *model = get_model (self);
  const EmbColumn64 *round_ends = &model->counters.round_ends;
  guint64 start_ns = MIN (MIN (a_ns, b_ns), model->end_ns), end_ns = MIN (MAX (a_ns, b_ns), model->end_ns);

  if (round_ends->len > 0 && model->rows.time.len == 0)
    {
      gsize first = emb_column_upper_bound (round_ends, start_ns),
            last = emb_column_lower_bound (round_ends, end_ns);

      first = MIN (first, round_ends->len - 1);
      start_ns = emb_counters_get_round_start (&model->counters, first);
      end_ns = round_ends->at[CLAMP (last, first, round_ends->len - 1)];
    }
  else if (end_ns == model->end_ns || end_ns == start_ns)
    end_ns++;
  emb_document_select_range (emb_timeline_view_get_document (self), start_ns, end_ns, is_draft);
}

/* What the user points at is in sight already, and must stay where it is. */
static void
inspect (EmbTimelineView *self, EmbSubject subject)
{
  self->is_picking = TRUE;
  emb_document_inspect (emb_timeline_view_get_document (self), subject);
  self->is_picking = FALSE;
}

static void
clear (EmbTimelineView *self)
{
  inspect (self, (EmbSubject){ 0 });
  emb_document_select_range (emb_timeline_view_get_document (self), 0, EMB_NO_TIME, FALSE);
}

/* NULL if the cursor is on no row. */
static const EmbOutlineRow *
get_cursor_row (EmbTimelineView *self)
{
  const EmbOutlineRow *row = emb_outline_find_in_tree (&self->outline, self->cursor);

  return row != NULL ? row : emb_outline_find (&self->outline, self->cursor);
}

static gboolean
is_plot (const EmbTrack *track)
{
  return track->curve != NULL && track->curve->series.kind == EMB_SERIES_FIELD;
}

static gboolean
can_narrow_to (const EmbTrack *track)
{
  return track->cpu >= 0 || track->task != 0 || track->pid != EMB_NO_ID;
}

static void
narrow_to (EmbTimelineView *self, const EmbTrack *track)
{
  EmbDocument *document = emb_timeline_view_get_document (self);
  g_auto (EmbSelection) selection = emb_selection_copy (emb_document_get_selection (document));
  gboolean was_chosen = selection.pids.len == 1 && selection.pids.at[0] == track->pid;

  if (track->cpu >= 0)
    emb_document_toggle_cpu (document, track->cpu);
  else if (track->task != 0)
    emb_document_toggle_thread (document, get_model (self)->tasks.at[track->task].tid);
  else if (track->pid != EMB_NO_ID)
    {
      emb_column_clear (&selection.pids);
      if (!was_chosen)
        emb_column_append (&selection.pids, track->pid);
      emb_document_select (document, &selection, FALSE);
    }
}

static void
toggle_pin (EmbTimelineView *self, const EmbTrack *track)
{
  if (is_plot (track))
    emb_timeline_view_toggle_plot (self, track->curve->series.id);
  else
    {
      emb_outline_toggle_pin (&self->outline, track);
      emb_timeline_view_lay_out (self, 0);
    }
}

static void
toggle_collapsed (EmbTimelineView *self, const EmbTrack *track)
{
  emb_outline_set_collapsed (&self->outline, track, !emb_outline_is_collapsed (&self->outline, track));
  emb_timeline_view_lay_out (self, 0);
}

static void
act_on_cursor (GtkWidget *widget, const char *action, GVariant *unused)
{
  EmbTimelineView *self = EMB_TIMELINE_VIEW (widget);
  const EmbOutlineRow *row = get_cursor_row (self);

  if (row == NULL)
    return;
  if (g_str_equal (action, "track.pin"))
    toggle_pin (self, row->track);
  else if (g_str_equal (action, "track.collapse"))
    toggle_collapsed (self, row->track);
  else
    narrow_to (self, row->track);
}

static void
act_on_all (GtkWidget *widget, const char *action, GVariant *unused)
{
  EmbTimelineView *self = EMB_TIMELINE_VIEW (widget);
  const EmbTrackList *tracks = &emb_timeline_view_get_tracks (self)->tracks;

  for (gsize i = 0; i < tracks->len; i++)
    if (emb_outline_can_collapse (tracks->at[i]))
      emb_outline_set_collapsed (&self->outline, tracks->at[i], g_str_equal (action, "track.collapse-all"));
  emb_timeline_view_lay_out (self, self->cursor);
}

static void
show_menu (EmbTimelineView *self, const EmbOutlineRow *row, double x, double y)
{
  g_autoptr (GMenu) menu = g_menu_new ();
  g_autoptr (GMenu) all = g_menu_new ();
  const EmbTrack *track = row != NULL ? row->track : NULL;

  if (track != NULL)
    {
      self->cursor = track->key;
      g_menu_append (menu,
                     is_plot (track)                                 ? _ ("_Remove Track")
                     : emb_outline_is_pinned (&self->outline, track) ? _ ("Un_pin")
                                                                     : _ ("_Pin to the Top"),
                     "track.pin");
      if (emb_timeline_has_arrow (row))
        g_menu_append (menu, row->is_collapsed ? _ ("_Expand") : _ ("_Collapse"), "track.collapse");
      if (can_narrow_to (track))
        g_menu_append (menu,
                       track->cpu >= 0    ? _ ("_Only This CPU")
                       : track->task != 0 ? _ ("_Only This Thread")
                                          : _ ("_Only This Process"),
                       "track.narrow");
    }
  g_menu_append (all, _ ("E_xpand All"), "track.expand-all");
  g_menu_append (all, _ ("Collapse _All"), "track.collapse-all");
  g_menu_append_section (menu, NULL, G_MENU_MODEL (all));

  g_clear_pointer (&self->menu, gtk_widget_unparent);
  self->menu = gtk_popover_menu_new_from_model (G_MENU_MODEL (menu));
  g_object_set (self->menu, "has-arrow", FALSE, "halign", GTK_ALIGN_START, "pointing-to",
                &(GdkRectangle){ (int) x, (int) y, 1, 1 }, NULL);
  gtk_widget_set_parent (self->menu, GTK_WIDGET (self));
  gtk_popover_popup (GTK_POPOVER (self->menu));
}

static void
click_label (EmbTimelineView *self, const EmbOutlineRow *row, double x, double width)
{
  const EmbTrack *track = row->track;

  if (x >= width - EMB_TIMELINE_PIN_WIDTH)
    toggle_pin (self, track);
  else if (emb_timeline_has_arrow (row)
           && (track->kind == EMB_TRACK_GROUP || track->kind == EMB_TRACK_SLICES
               || x < emb_timeline_get_label_left (row)))
    toggle_collapsed (self, track);
  else
    narrow_to (self, track);
}

static void
click (EmbTimelineView *self, double x, double y)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (self);
  EmbAxis axis = emb_timeline_get_axis (&timeline, EMB_TIMELINE_TRACKS);
  guint level = 0;
  const EmbOutlineRow *row = emb_timeline_get_row_at (&timeline, y, &level);
  EmbSubject subject;

  self->cursor = row != NULL ? row->track->key : 0;
  if (x < axis.left)
    {
      if (row != NULL)
        click_label (self, row, x, axis.left);
    }
  else if (row != NULL && emb_timeline_has_arrow (row)
           && (row->track->kind == EMB_TRACK_GROUP
               || (row->track->kind == EMB_TRACK_SLICES && level >= row->n_roomy_levels)))
    toggle_collapsed (self, row->track);
  else if ((row != NULL || emb_timeline_get_part_at (&timeline, y) == EMB_TIMELINE_RULER)
           && emb_subject_pick (&subject, timeline.tracks, row != NULL ? row->track : NULL, level,
                                emb_axis_get_time (&axis, x + 0.5),
                                (guint64) (PICK_REACH * axis.length / axis.width)))
    inspect (self, subject);
  else
    clear (self);
}

static void
step_range (EmbTimelineView *self, const EmbSelection *selection, int direction)
{
  const EmbModel *model = get_model (self);
  guint64 edge_ns = direction > 0 ? selection->end_ns : selection->start_ns;
  guint64 length = model->rows.time.len == 0 ? 1 : selection->end_ns - selection->start_ns;

  if (direction > 0 ? selection->end_ns >= model->end_ns : selection->start_ns <= model->start_ns)
    return;
  select_between (self, edge_ns,
                  direction > 0 ? edge_ns + length : edge_ns - MIN (length, edge_ns - model->start_ns),
                  FALSE);
  emb_timeline_view_pan_to (self, selection->start_ns, selection->end_ns);
}

/* Goes along the subject's track. Without one it moves the range by its own length, or starts on the
 * cursor's. */
static void
step (EmbTimelineView *self, int direction)
{
  EmbDocument *document = emb_timeline_view_get_document (self);
  EmbSubject subject = *emb_document_get_subject (document);
  EmbAxis axis = emb_timeline_view_get_axis (self, EMB_TIMELINE_TRACKS);
  const EmbTracks *tracks = emb_timeline_view_get_tracks (self);
  const EmbOutlineRow *row = get_cursor_row (self);
  guint64 from_ns = self->spot.has_time ? self->spot.start_ns : emb_axis_get_time (&axis, axis.left);
  gboolean is_found;

  if (!self->spot.has_time && emb_selection_has_range (emb_document_get_selection (document)))
    {
      step_range (self, emb_document_get_selection (document), direction);
      return;
    }
  if (self->spot.has_time && (row == NULL || self->spot.track == NULL || row->track == self->spot.track))
    is_found = emb_subject_step (&subject, tracks, direction);
  else if (row != NULL && row->track->kind != EMB_TRACK_GROUP)
    is_found = emb_subject_pick_next (&subject, row->track, from_ns);
  else
    is_found = emb_subject_pick (&subject, tracks, NULL, 0, from_ns, 0);

  if (is_found)
    {
      inspect (self, subject);
      emb_timeline_view_pan_to (self, self->spot.start_ns, self->spot.end_ns);
    }
}

/* The cursor goes through the tree; it starts at the first row in sight. */
static void
move_cursor (EmbTimelineView *self, double n_rows)
{
  const EmbOutline *outline = &self->outline;
  const EmbOutlineRow *row = get_cursor_row (self);
  double index = row != NULL ? (double) (row - outline->rows.at) + n_rows
                             : (double) emb_outline_find_at (
                                 outline, outline->pinned_height + emb_canvas_get_scroll (EMB_CANVAS (self)));
  g_autofree char *title = NULL;

  if (outline->rows.len == outline->n_pinned)
    return;
  row = &outline->rows.at[(gsize) CLAMP (isinf (n_rows) ? n_rows : index, (double) outline->n_pinned,
                                         (double) outline->rows.len - 1)];
  self->cursor = row->track->key;
  emb_timeline_view_scroll_to (self, row, 0);

  title = emb_track_dup_title (row->track);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, title, -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static gboolean
press_track_key (EmbTimelineView *self, guint keyval)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (self);
  const EmbOutlineRow *row = get_cursor_row (self);
  double page = MAX (floor (timeline.height / (timeline.line_height + 4)) - 3, 1);

  switch (keyval)
    {
    case GDK_KEY_Up:
    case GDK_KEY_Down:
      move_cursor (self, keyval == GDK_KEY_Up ? -1 : 1);
      return TRUE;
    case GDK_KEY_Page_Up:
    case GDK_KEY_Page_Down:
      move_cursor (self, keyval == GDK_KEY_Page_Up ? -page : page);
      return TRUE;
    case GDK_KEY_Home:
    case GDK_KEY_End:
      move_cursor (self, keyval == GDK_KEY_Home ? -INFINITY : INFINITY);
      return TRUE;
    case GDK_KEY_space:
      return gtk_widget_activate_action (GTK_WIDGET (self), "track.collapse", NULL);
    case GDK_KEY_p:
      return gtk_widget_activate_action (GTK_WIDGET (self), "track.pin", NULL);
    case GDK_KEY_o:
      return gtk_widget_activate_action (GTK_WIDGET (self), "track.narrow", NULL);
    case GDK_KEY_slash:
      return gtk_widget_activate_action (GTK_WIDGET (self), "timeline.search", NULL);
    case GDK_KEY_Menu:
      show_menu (self, row, EMB_TIMELINE_PADDING,
                 row != NULL ? emb_timeline_get_row_top (&timeline, row) + timeline.line_height : 0);
      return TRUE;
    default:
      return FALSE;
    }
}

static gboolean
key_pressed (EmbCanvas *canvas, guint keyval, GdkModifierType modifiers)
{
  EmbTimelineView *self = EMB_TIMELINE_VIEW (canvas);
  EmbAxis axis = emb_timeline_view_get_axis (self, EMB_TIMELINE_TRACKS);

  if (modifiers != 0)
    return FALSE;
  switch (keyval)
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
    case GDK_KEY_f:
      emb_timeline_view_fit (self);
      break;
    case GDK_KEY_comma:
    case GDK_KEY_period:
      step (self, keyval == GDK_KEY_comma ? -1 : 1);
      break;
    case GDK_KEY_Return:
      if (self->spot.end_ns > self->spot.start_ns)
        select_between (self, self->spot.start_ns, self->spot.end_ns, FALSE);
      else
        select_between (self, emb_axis_get_time (&axis, axis.left),
                        emb_axis_get_time (&axis, axis.left + axis.width), FALSE);
      break;
    case GDK_KEY_Escape:
      clear (self);
      break;
    default:
      return press_track_key (self, keyval);
    }
  return TRUE;
}

static void
follow_drag (EmbTimelineView *self, double x, gboolean is_draft)
{
  EmbAxis axis = emb_timeline_view_get_axis (self, EMB_TIMELINE_TRACKS),
          whole = emb_timeline_view_get_axis (self, EMB_TIMELINE_OVERVIEW);

  if (self->drag == EMB_DRAG_SELECT)
    select_between (self, self->drag_ns,
                    emb_axis_get_time (&axis, CLAMP (x, axis.left, axis.left + axis.width)), is_draft);
  else if (self->drag == EMB_DRAG_PAN)
    pan (self, (emb_axis_get_x (&axis, self->drag_ns) - x) / axis.width);
  else if (self->drag == EMB_DRAG_OVERVIEW)
    emb_timeline_view_show (
        self, (double) (emb_axis_get_time (&whole, x) - whole.origin_ns) - axis.length / 2, axis.length);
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
    self->drag = button == GDK_BUTTON_MIDDLE ? EMB_DRAG_PAN : EMB_DRAG_NONE;
  else
    self->drag = self->length > 0 && emb_timeline_get_part_at (&timeline, y) == EMB_TIMELINE_OVERVIEW
                     ? EMB_DRAG_OVERVIEW
                     : EMB_DRAG_UNDECIDED;
  follow_drag (self, x, TRUE);
}

static void
on_drag_update (EmbTimelineView *self, double dx, double dy)
{
  if (self->drag == EMB_DRAG_UNDECIDED && ABS (dx) >= DRAG_THRESHOLD)
    {
      self->drag = EMB_DRAG_SELECT;

      /* The inspector goes over to the range's totals. A function stays, to be followed across ranges. */
      if (self->spot.has_time)
        inspect (self, (EmbSubject){ 0 });
    }
  follow_drag (self, self->drag_x + dx, TRUE);
}

static void
on_drag_end (EmbTimelineView *self, double dx, double dy)
{
  if (self->drag == EMB_DRAG_UNDECIDED)
    click (self, self->drag_x, self->drag_y);
  else
    follow_drag (self, self->drag_x + dx, FALSE);
  self->drag = EMB_DRAG_NONE;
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
  self->drag = EMB_DRAG_NONE;
}

static void
on_pinch (EmbTimelineView *self, double scale)
{
  emb_timeline_view_zoom (self, scale / self->pinch_scale);
  self->pinch_scale = scale;
}

static void
on_secondary_click (EmbTimelineView *self, int n_presses, double x, double y)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (self);
  guint level;

  show_menu (self, emb_timeline_get_row_at (&timeline, y, &level), x, y);
}

void
emb_timeline_view_class_init_input (EmbTimelineViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  EMB_CANVAS_CLASS (class)->key_pressed = key_pressed;
  gtk_widget_class_install_action (widget_class, "track.pin", NULL, act_on_cursor);
  gtk_widget_class_install_action (widget_class, "track.collapse", NULL, act_on_cursor);
  gtk_widget_class_install_action (widget_class, "track.narrow", NULL, act_on_cursor);
  gtk_widget_class_install_action (widget_class, "track.collapse-all", NULL, act_on_all);
  gtk_widget_class_install_action (widget_class, "track.expand-all", NULL, act_on_all);
}

void
emb_timeline_view_init_input (EmbTimelineView *self)
{
  GtkGesture *drag = gtk_gesture_drag_new (), *pinch = gtk_gesture_zoom_new (),
             *menu = gtk_gesture_click_new ();
  GtkEventController *scroll = gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);

  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (drag), 0);
  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (menu), GDK_BUTTON_SECONDARY);
  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (on_drag_begin), self);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (on_drag_update), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (on_drag_end), self);
  g_signal_connect_swapped (pinch, "begin", G_CALLBACK (on_pinch_begin), self);
  g_signal_connect_swapped (pinch, "scale-changed", G_CALLBACK (on_pinch), self);
  g_signal_connect_swapped (scroll, "scroll", G_CALLBACK (on_scroll), self);
  g_signal_connect_swapped (menu, "released", G_CALLBACK (on_secondary_click), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drag));
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (pinch));
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (menu));
  gtk_widget_add_controller (GTK_WIDGET (self), scroll);
}
