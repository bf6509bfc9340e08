#include "app/emb-timeline-view-private.h"

#include "analysis/emb-plot.h"
#include "render/emb-timeline-painter.h"

#define MIN_LENGTH_NS 200
#define MIN_REVEALED_WIDTH 24 /* a narrower subject is zoomed in on, until it takes this share: */
#define REVEALED_SHARE 0.4

G_DEFINE_FINAL_TYPE (EmbTimelineView, emb_timeline_view, EMB_TYPE_CANVAS)

/* What a worker adds to the answer's tracks. As settings, it has the last results, which may still hold. */
typedef struct
{
  guint32 function;
  EmbColumn32 fields;
  EmbMarks *marks;
  GPtrArray *plots;
} Extras;

static const EmbModel *
get_model (EmbTimelineView *self)
{
  return emb_timeline_view_get_tracks (self)->model;
}

static double
get_duration (EmbTimelineView *self)
{
  return (double) (get_model (self)->end_ns - get_model (self)->start_ns);
}

static void
make_rows (EmbTimelineView *self)
{
  EmbTrackList plots = { 0 };

  for (guint i = 0; i < self->plots->len; i++)
    emb_column_append (&plots, ((EmbPlot *) self->plots->pdata[i])->track);
  self->laid_out_room = gtk_widget_get_height (GTK_WIDGET (self));
  self->laid_out_line_height = emb_canvas_get_line_height (EMB_CANVAS (self));
  emb_outline_lay_out (&self->outline, emb_timeline_view_get_tracks (self), &plots,
                       self->laid_out_line_height, self->laid_out_room);
  emb_column_clear (&plots);
}

void
emb_timeline_view_lay_out (EmbTimelineView *self, guint64 anchor)
{
  EmbCanvas *canvas = EMB_CANVAS (self);
  const EmbOutlineRow *row = emb_outline_find_in_tree (&self->outline, anchor);
  double top = row != NULL ? row->top - self->outline.pinned_height : -1;

  make_rows (self);
  row = emb_outline_find_in_tree (&self->outline, anchor);
  if (top >= 0 && row != NULL)
    emb_canvas_set_scroll (
        canvas, MAX (emb_canvas_get_scroll (canvas) + row->top - self->outline.pinned_height - top, 0));
  emb_canvas_invalidate (canvas);
}

EmbTimeline
emb_timeline_view_get_timeline (EmbTimelineView *self)
{
  EmbTimeline timeline = {
    .tracks = emb_timeline_view_get_tracks (self),
    .outline = &self->outline,
    .selection = emb_document_get_selection (emb_timeline_view_get_document (self)),
    .marks = self->marks,
    .start = self->start,
    .length = self->length > 0 ? self->length : get_duration (self),
    .width = gtk_widget_get_width (GTK_WIDGET (self)),
    .height = gtk_widget_get_height (GTK_WIDGET (self)),
    .line_height = emb_canvas_get_line_height (EMB_CANVAS (self)),
    .scroll = emb_canvas_get_scroll (EMB_CANVAS (self)),
  };

  if (timeline.height != self->laid_out_room || timeline.line_height != self->laid_out_line_height)
    make_rows (self);
  return timeline;
}

EmbAxis
emb_timeline_view_get_axis (EmbTimelineView *self, EmbTimelinePart part)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (self);

  return emb_timeline_get_axis (&timeline, part);
}

void
emb_timeline_view_show (EmbTimelineView *self, double start, double length)
{
  double duration = get_duration (self);

  length = MAX (length, MIN_LENGTH_NS);
  self->length = length < duration ? length : 0;
  self->start = length < duration ? CLAMP (start, 0, duration - length) : 0;
  emb_canvas_invalidate (EMB_CANVAS (self));
}

/* Centres the stretch, so that it takes that share of the width. */
static void
frame (EmbTimelineView *self, guint64 start_ns, guint64 end_ns, double share)
{
  double own = (double) (end_ns - start_ns), length = MAX (own / share, MIN_LENGTH_NS);

  emb_timeline_view_show (
      self, (double) (start_ns - MIN (start_ns, get_model (self)->start_ns)) - (length - own) / 2, length);
}

/* Keeps still the moment under the pointer, or else the subject or the middle. */
void
emb_timeline_view_zoom (EmbTimelineView *self, double factor)
{
  EmbAxis axis = emb_timeline_view_get_axis (self, EMB_TIMELINE_TRACKS);
  double x, y, length = MAX (axis.length / factor, MIN_LENGTH_NS), pivot;

  if (!emb_canvas_get_pointer (EMB_CANVAS (self), &x, &y))
    {
      x = self->spot.has_time ? emb_axis_get_x (&axis, self->spot.start_ns / 2 + self->spot.end_ns / 2) : -1;
      if (x < axis.left || x > axis.left + axis.width)
        x = axis.left + axis.width / 2;
    }
  pivot = CLAMP ((x - axis.left) / axis.width, 0, 1);
  emb_timeline_view_show (self, axis.start + pivot * (axis.length - length), length);
}

void
emb_timeline_view_fit (EmbTimelineView *self)
{
  const EmbSelection *selection = emb_document_get_selection (emb_timeline_view_get_document (self));
  double start = self->start, length = self->length;
  guint64 start_ns = self->spot.start_ns, end_ns = self->spot.end_ns;

  if (emb_selection_has_range (selection) || end_ns - start_ns <= 1)
    emb_selection_get_range (selection, get_model (self), &start_ns, &end_ns);
  frame (self, start_ns, end_ns, 1 / 1.1);
  if (self->start == start && self->length == length)
    emb_timeline_view_show (self, 0, get_duration (self));
}

void
emb_timeline_view_pan_to (EmbTimelineView *self, guint64 start_ns, guint64 end_ns)
{
  EmbAxis axis = emb_timeline_view_get_axis (self, EMB_TIMELINE_TRACKS);

  if (emb_axis_get_x (&axis, end_ns) < axis.left + 1
      || emb_axis_get_x (&axis, start_ns) > axis.left + axis.width - 1)
    emb_timeline_view_show (self, (double) (start_ns - MIN (start_ns, axis.origin_ns)) - axis.length / 2,
                            axis.length);
}

void
emb_timeline_view_scroll_to (EmbTimelineView *self, const EmbOutlineRow *row, guint level)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (self);
  EmbBand band;
  double above, below;

  if (row == NULL || emb_timeline_is_row_fixed (&timeline, row))
    return;
  band = row->track->kind == EMB_TRACK_SLICES
             ? emb_timeline_get_level (&timeline, row, level)
             : (EmbBand){ emb_timeline_get_row_top (&timeline, row), row->height };
  above = emb_timeline_get_scrolled_top (&timeline) - band.top;
  below = band.top + band.height - timeline.height;
  if (above > 0 || below > 0)
    emb_canvas_set_scroll (
        EMB_CANVAS (self),
        MAX (timeline.scroll + (above > 0 ? -above - timeline.line_height : below + timeline.line_height),
             0));
}

static void
open_ancestors (EmbTimelineView *self, const EmbTrack *track)
{
  for (track = track != NULL ? track->parent : NULL; track != NULL; track = track->parent)
    emb_outline_set_collapsed (&self->outline, track, FALSE);
}

static const EmbOutlineRow *
find_row (EmbTimelineView *self, const EmbTrack *track)
{
  return track != NULL ? emb_outline_find (&self->outline, track->key) : NULL;
}

/* Walking a list of events moves the picture as little as it can. */
static void
reveal_event (EmbTimelineView *self)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (self);
  const EmbOutlineRow *cpu = find_row (self, self->spot.cpu), *own = find_row (self, self->spot.track);

  if (cpu == NULL
      || emb_timeline_clip (&timeline, cpu, emb_timeline_get_level (&timeline, cpu, 0)).height == 0)
    emb_timeline_view_scroll_to (self, own != NULL ? own : cpu, 0);
}

static void
reveal (EmbTimelineView *self, EmbSubjectKind kind)
{
  const EmbSpot *spot = &self->spot;
  EmbAxis axis = emb_timeline_view_get_axis (self, EMB_TIMELINE_TRACKS);
  double left = emb_axis_get_x (&axis, spot->start_ns), right = emb_axis_get_x (&axis, spot->end_ns);

  if (spot->end_ns - spot->start_ns > 1
      && (right - left < MIN_REVEALED_WIDTH || left < axis.left || right > axis.left + axis.width))
    frame (self, spot->start_ns, spot->end_ns, REVEALED_SHARE);
  else
    emb_timeline_view_pan_to (self, spot->start_ns, spot->end_ns);

  if (kind == EMB_SUBJECT_ROW)
    {
      reveal_event (self);
      return;
    }
  open_ancestors (self, spot->track);
  open_ancestors (self, spot->waker);
  if (find_row (self, spot->track) != NULL && spot->track->set != NULL
      && spot->level >= find_row (self, spot->track)->n_roomy_levels)
    emb_outline_set_collapsed (&self->outline, spot->track, FALSE);
  emb_timeline_view_lay_out (self, 0);
  emb_timeline_view_scroll_to (self, find_row (self, spot->waker != NULL ? spot->waker : spot->waker_cpu), 0);
  emb_timeline_view_scroll_to (self, find_row (self, spot->track), spot->level);
}

static void
follow_subject (EmbTimelineView *self)
{
  const EmbSubject *subject = emb_document_get_subject (emb_timeline_view_get_document (self));

  emb_spot_clear (&self->spot);
  self->spot = emb_spot_for_subject (subject, emb_timeline_view_get_tracks (self));
  if (subject->function == self->function)
    return;
  self->function = subject->function;
  if (self->query != NULL)
    emb_query_restart (self->query);
}

static void
on_subject_changed (EmbTimelineView *self)
{
  follow_subject (self);
  if (self->spot.track != NULL)
    self->cursor = self->spot.track->key;
  if (self->spot.has_time && !self->is_picking)
    reveal (self, emb_document_get_subject (emb_timeline_view_get_document (self))->kind);
}

/* The range is laid over the picture, in which it changes only the figures beside the labels. */
static void
on_selection_changed (EmbTimelineView *self, EmbDocument *document)
{
  g_auto (EmbSelection) previous = self->selection;

  self->selection = emb_selection_copy (emb_document_get_selection (document));
  self->selection.start_ns = 0;
  self->selection.end_ns = EMB_NO_TIME;
  emb_canvas_invalidate_left (EMB_CANVAS (self),
                              emb_selection_equal (&self->selection, &previous)
                                  ? (int) emb_timeline_view_get_axis (self, EMB_TIMELINE_TRACKS).left
                                  : G_MAXINT);
}

/* While the user is looking at something, more of a growing recording must not move it. */
static void
answer_changed (EmbCanvas *canvas, const EmbAnswer *previous)
{
  EmbTimelineView *self = EMB_TIMELINE_VIEW (canvas);
  double scroll = emb_canvas_get_scroll (canvas), x, y;
  gsize first = emb_outline_find_at (&self->outline, self->outline.pinned_height + scroll);
  gboolean is_watched = scroll > 0 || self->length > 0 || emb_canvas_get_pointer (canvas, &x, &y);

  if (previous != NULL && previous->tracks == emb_timeline_view_get_tracks (self))
    return;
  emb_outline_freeze_order (&self->outline, previous != NULL && is_watched ? previous->tracks : NULL);
  emb_timeline_view_lay_out (
      self, scroll > 0 && first < self->outline.rows.len ? self->outline.rows.at[first].track->key : 0);
  if (previous != NULL && self->length > 0)
    emb_timeline_view_show (
        self,
        self->start + (double) (gint64) (previous->tracks->model->start_ns - get_model (self)->start_ns),
        self->length);
  follow_subject (self);
}

void
emb_timeline_view_search (EmbTimelineView *self, const char *text)
{
  emb_outline_set_search (&self->outline, text);
  emb_canvas_set_scroll (EMB_CANVAS (self), 0);
  emb_timeline_view_lay_out (self, 0);
}

static gsize
find_field (EmbTimelineView *self, guint32 field)
{
  gsize i = 0;

  while (i < self->fields.len && self->fields.at[i] != field)
    i++;
  return i;
}

gboolean
emb_timeline_view_has_plot (EmbTimelineView *self, guint32 field)
{
  return find_field (self, field) < self->fields.len;
}

void
emb_timeline_view_toggle_plot (EmbTimelineView *self, guint32 field)
{
  gsize i = find_field (self, field);

  if (i < self->fields.len)
    memmove (&self->fields.at[i], &self->fields.at[i + 1], (--self->fields.len - i) * sizeof field);
  else if (emb_field_can_be_plotted (get_model (self), emb_field_id_unpack (field)))
    emb_column_append (&self->fields, field);
  emb_query_restart (self->query);
}

static void
on_plot_requested (EmbTimelineView *self, guint field)
{
  if (!emb_timeline_view_has_plot (self, field))
    emb_timeline_view_toggle_plot (self, field);
}

static void
extras_free (gpointer data)
{
  Extras *extras = data;

  emb_column_clear (&extras->fields);
  g_clear_pointer (&extras->marks, emb_marks_unref);
  g_ptr_array_unref (extras->plots);
  g_free (extras);
}

static gpointer
dup_extras (gpointer widget)
{
  EmbTimelineView *self = widget;
  Extras *extras = g_new0 (Extras, 1);

  *extras = (Extras){ self->function, .marks = self->marks != NULL ? emb_marks_ref (self->marks) : NULL,
                      .plots = g_ptr_array_ref (self->plots) };
  emb_column_extend (&extras->fields, self->fields.at, self->fields.len);
  return extras;
}

static EmbPlot *
make_plot (EmbModel *model, guint32 field, const GPtrArray *known, GCancellable *cancellable)
{
  for (guint i = 0; i < known->len; i++)
    {
      EmbPlot *plot = known->pdata[i];

      if (plot->model == model && plot->track->key == emb_track_key_for_field (field))
        return emb_plot_ref (plot);
    }
  return emb_plot_new (model, emb_field_id_unpack (field), cancellable);
}

static gpointer
make_extras (EmbAnswer *answer, gconstpointer settings, GCancellable *cancellable)
{
  const Extras *wanted = settings;
  const EmbSelection *selection = &answer->question.selection;
  gint type = selection->measure == 0 ? selection->type : EMB_ANY_TYPE;
  Extras *extras = g_new0 (Extras, 1);
  EmbMarks *known = wanted->marks;

  extras->plots = g_ptr_array_new_with_free_func ((GDestroyNotify) emb_plot_unref);
  if (known != NULL && known->tracks == answer->tracks && known->function == wanted->function
      && known->type == type)
    extras->marks = emb_marks_ref (known);
  else if (wanted->function != 0)
    extras->marks = emb_marks_new (answer->tracks, wanted->function, type, cancellable);

  for (gsize i = 0; i < wanted->fields.len; i++)
    {
      EmbPlot *plot = make_plot (answer->question.model, wanted->fields.at[i], wanted->plots, cancellable);

      if (plot != NULL)
        g_ptr_array_add (extras->plots, plot);
    }
  return extras;
}

static void
show_extras (gpointer widget, EmbAnswer *answer, gpointer result)
{
  EmbTimelineView *self = widget;
  Extras *extras = result, old = { .marks = self->marks, .plots = self->plots };

  self->marks = extras->marks;
  self->plots = extras->plots;
  if (old.marks != self->marks || old.plots->len + self->plots->len > 0)
    emb_timeline_view_lay_out (self, 0);
  *extras = old;
  extras_free (extras);
}

void
emb_timeline_view_set_document (EmbTimelineView *self, EmbDocument *document)
{
  static const EmbQueryFuncs funcs = { dup_extras, extras_free, make_extras, extras_free, show_extras };

  emb_canvas_set_document (EMB_CANVAS (self), document);
  self->query = emb_query_attach (GTK_WIDGET (self), document, &funcs);
  g_signal_connect_object (document, "subject-changed", G_CALLBACK (on_subject_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "plot-requested", G_CALLBACK (on_plot_requested), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "selection-changed", G_CALLBACK (on_selection_changed), self,
                           G_CONNECT_SWAPPED);
  on_selection_changed (self, document);
}

static double
get_content_height (EmbCanvas *canvas)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (EMB_TIMELINE_VIEW (canvas));

  return emb_timeline_get_top (&timeline, EMB_TIMELINE_TRACKS) + timeline.outline->height;
}

static void
paint (EmbCanvas *canvas, const EmbPen *pen)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (EMB_TIMELINE_VIEW (canvas));

  emb_timeline_paint (&timeline, pen);
}

static void
emb_timeline_view_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  GTK_WIDGET_CLASS (emb_timeline_view_parent_class)->size_allocate (widget, width, height, baseline);
  if (EMB_TIMELINE_VIEW (widget)->menu != NULL)
    gtk_popover_present (GTK_POPOVER (EMB_TIMELINE_VIEW (widget)->menu));
}

static void
emb_timeline_view_dispose (GObject *object)
{
  g_clear_pointer (&EMB_TIMELINE_VIEW (object)->menu, gtk_widget_unparent);
  G_OBJECT_CLASS (emb_timeline_view_parent_class)->dispose (object);
}

static void
emb_timeline_view_finalize (GObject *object)
{
  EmbTimelineView *self = EMB_TIMELINE_VIEW (object);

  emb_selection_clear (&self->selection);
  emb_outline_clear (&self->outline);
  emb_spot_clear (&self->spot);
  emb_column_clear (&self->fields);
  g_clear_pointer (&self->marks, emb_marks_unref);
  g_ptr_array_unref (self->plots);
  G_OBJECT_CLASS (emb_timeline_view_parent_class)->finalize (object);
}

static void
emb_timeline_view_class_init (EmbTimelineViewClass *class)
{
  EmbCanvasClass *canvas_class = EMB_CANVAS_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_timeline_view_dispose;
  G_OBJECT_CLASS (class)->finalize = emb_timeline_view_finalize;
  GTK_WIDGET_CLASS (class)->size_allocate = emb_timeline_view_size_allocate;
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (class), GTK_ACCESSIBLE_ROLE_IMG);
  canvas_class->answer_changed = answer_changed;
  canvas_class->get_content_height = get_content_height;
  canvas_class->paint = paint;
  emb_timeline_view_class_init_input (class);
  emb_timeline_view_class_init_overlay (class);
}

static void
emb_timeline_view_init (EmbTimelineView *self)
{
  self->plots = g_ptr_array_new ();
  emb_timeline_view_init_input (self);
}
