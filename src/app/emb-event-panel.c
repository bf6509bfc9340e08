#include "app/emb-event-panel.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "analysis/emb-plot.h"
#include "analysis/emb-track-text.h"
#include "app/emb-panel.h"
#include "app/emb-timeline-subject.h"
#include "base/emb-text.h"
#include "export/emb-event-sheet.h"

#define MAX_EVENTS 20
#define MAX_SCANNED_ROWS 1000000
#define MAX_FIELDS 256
#define MAX_FRAMES 256

struct _EmbEventPanel
{
  GtkBox parent_instance;
  EmbDocument *document;
  guint names_serial; /* of the names that it shows */
};

G_DEFINE_FINAL_TYPE (EmbEventPanel, emb_event_panel, GTK_TYPE_BOX)

gboolean
emb_event_panel_shows (const EmbSubject *subject)
{
  return subject->kind == EMB_SUBJECT_PLAIN ? subject->function == 0 && subject->end_ns != 0
                                            : subject->kind != EMB_SUBJECT_WAIT;
}

static void
add_place (GtkBox *panel, const EmbModel *model, guint32 task, gint32 cpu)
{
  emb_panel_add_fact (panel, _ ("Thread"), task != 0 ? emb_describe_task (&model->tasks.at[task]) : NULL);
  emb_panel_add_fact (panel, _ ("CPU"), cpu >= 0 ? g_strdup_printf ("%d", cpu) : NULL);
}

static void
add_field (GtkBox *panel, const EmbModel *model, EmbFieldId id, EmbCursor payload)
{
  const EmbField *field = &model->types.at[id.type].format->fields[id.field];
  g_autoptr (GString) value = g_string_new (NULL);
  g_autofree char *tip = g_strdup_printf (_ ("Plot %s on the Timeline"), field->name);
  GtkWidget *row, *button;

  emb_field_print (field, payload, value);
  row = emb_fact_new (field->name, value->str);
  gtk_box_append (panel, row);
  g_object_set (gtk_widget_get_first_child (row), "ellipsize", PANGO_ELLIPSIZE_END, "width-chars",
                (int) MIN (strlen (field->name), 12), NULL);

  /* A button that cannot be seen keeps the values in line. */
  button = emb_icon_button_new ("emberline-chart-symbolic", tip, NULL);
  gtk_widget_set_valign (button, GTK_ALIGN_START);
  gtk_widget_add_css_class (button, "dim-label");

  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "u", emb_field_id_pack (id));
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), "event.plot");
  gtk_widget_add_css_class (row, "event-field");
  gtk_box_append (GTK_BOX (row), button);
  gtk_widget_set_child_visible (button,
                                emb_field_can_be_plotted (model, id) && model->end_ns > model->start_ns);
}

static void
add_stack (GtkBox *panel, const EmbModel *model, guint32 stack)
{
  const EmbNames *names = &model->names;
  guint32 path = names->path_of_stack.at[stack];

  if (path != 0)
    emb_panel_add_heading (panel, _ ("Stack"));
  for (guint n = 0; path != 0 && n < MAX_FRAMES; path = names->paths.at[path].parent, n++)
    {
      guint32 function = names->paths.at[path].function;

      emb_panel_add_ranked (panel, emb_swatch_new (emb_function_get_ink (model, function)),
                            names->functions.at[function].short_label, NULL, "inspector.function", function);
    }
  if (path != 0)
    gtk_box_append (panel, emb_label_new (_ ("More callers follow."), "aside"));
}

static void
show_event (GtkBox *panel, const EmbModel *model, gsize row)
{
  EmbSubject event = emb_subject_for_row (model, row);
  guint16 index = emb_rows_get_type (&model->rows, row);
  const EmbEventType *type = &model->types.at[index];
  const EmbFormat *format = type->format;
  g_autoptr (GBytes) bytes = format != NULL ? emb_model_dup_payload (model, row) : NULL;
  EmbCursor payload = emb_cursor_for_bytes (bytes, format != NULL && format->big_endian);
  g_autofree char *wording = bytes != NULL ? emb_describe_payload (format, payload) : NULL;
  guint32 stack = emb_rows_get_stack (&model->rows, row);

  emb_panel_add_title (panel, type->name, wording != NULL && wording[0] != '\0' ? wording : NULL);
  emb_panel_add_fact (panel, _ ("Time"), emb_describe_event_time (model, event.start_ns));
  add_place (panel, model, event.task, event.cpu);
  if (type->is_sampled)
    emb_panel_add_fact (panel, _ ("Period"),
                        emb_describe_period (type, emb_rows_get_period (&model->rows, row)));
  emb_panel_add_fact (panel, _ ("Line"), emb_describe_line (emb_model_get_line (model, stack)));

  if (bytes != NULL && format->n_fields > 0)
    emb_panel_add_heading (panel, _ ("Fields"));
  else if (bytes == NULL && format != NULL && row < model->rows.payload.len
           && emb_rows_get_payload (&model->rows, row) != 0)
    gtk_box_append (panel, emb_paragraph_new (_ ("The file no longer holds this event’s fields."), "aside"));
  for (guint i = 0; bytes != NULL && i < MIN (format->n_fields, MAX_FIELDS); i++)
    add_field (panel, model, (EmbFieldId){ index, i }, payload);
  add_stack (panel, model, stack);
}

static void
add_events (GtkBox *panel, const EmbModel *model, const EmbSubject *stretch)
{
  const EmbRows *rows = &model->rows;
  gsize first = emb_packed_lower_bound (&rows->time, stretch->start_ns),
        end = emb_packed_upper_bound (&rows->time, stretch->end_ns);
  guint n_shown = 0;

  for (gsize row = first; row < MIN (end, first + MAX_SCANNED_ROWS) && n_shown <= MAX_EVENTS; row++)
    {
      const EmbEventType *type = &model->types.at[emb_rows_get_type (rows, row)];
      g_autofree char *delay = NULL;

      if (stretch->task != 0
              ? model->tasks.at[emb_rows_get_task (rows, row)].tid != model->tasks.at[stretch->task].tid
              : emb_rows_get_cpu (rows, row) != stretch->cpu)
        continue;
      if (n_shown == 0)
        emb_panel_add_heading (panel, _ ("Its Events"));
      delay = emb_text_duration ((double) (emb_rows_get_time (rows, row) - stretch->start_ns));
      if (n_shown++ < MAX_EVENTS)
        emb_panel_add_ranked (panel, NULL, type->format != NULL ? type->format->name : type->name,
                              g_strconcat ("+", delay, NULL), "event.show", row);
      else
        gtk_box_append (panel, emb_label_new (_ ("More follow in the Events view."), "aside"));
    }
}

static void
add_self_time (GtkBox *panel, const EmbTrack *track, guint level, const EmbItem *item)
{
  guint64 inner_ns = 0;

  if (level + 1 < emb_track_get_n_levels (track) && emb_slice_kind_nests (track->set->kind))
    inner_ns = emb_periods_measure (emb_track_get_periods (track, level + 1), item->start_ns, item->end_ns);
  if (inner_ns > 0)
    emb_panel_add_fact (panel, _ ("Self"),
                        emb_text_duration ((double) (item->end_ns - item->start_ns - inner_ns)));
}

static void
add_inner_slices (GtkBox *panel, const EmbSpot *spot)
{
  guint level = spot->level + 1, n = 0;
  gsize first = emb_track_find_item (spot->track, level, spot->start_ns);
  EmbItem item;

  for (; n <= MAX_EVENTS && emb_slice_kind_nests (spot->track->set->kind)
         && emb_track_get_item (spot->track, level, first + n, &item) && item.start_ns < spot->end_ns;
       n++)
    {
      if (n == 0)
        emb_panel_add_heading (panel, _ ("Inside It"));
      if (n < MAX_EVENTS)
        emb_panel_add_ranked (panel, NULL, item.name,
                              emb_text_duration ((double) (item.end_ns - item.start_ns)), "event.show-inner",
                              first + n);
      else
        gtk_box_append (panel, emb_label_new (_ ("More follow."), "aside"));
    }
}

static void
show_stretch (GtkBox *panel, const EmbTracks *tracks, const EmbSubject *subject)
{
  const EmbModel *model = tracks->model;
  g_auto (EmbSpot) spot = emb_spot_for_subject (subject, tracks);
  g_autofree char *place = spot.track != NULL ? emb_track_dup_title (spot.track) : NULL;
  g_autofree char *length = emb_text_duration ((double) (spot.end_ns - spot.start_ns));
  gsize index = spot.track != NULL ? emb_track_find_item (spot.track, spot.level, spot.start_ns) : 0;
  EmbItem item = { 0 };
  gboolean is_item = spot.track != NULL && emb_track_get_item (spot.track, spot.level, index, &item)
                     && item.start_ns == spot.start_ns && spot.end_ns > spot.start_ns;
  gboolean is_slice = is_item && spot.track->kind == EMB_TRACK_SLICES;

  emb_panel_add_title (panel, is_item ? item.name : _ ("Moment"), place);
  if (spot.end_ns - spot.start_ns > 1)
    emb_panel_add_fact (panel, _ ("Duration"),
                        is_item && item.is_cut ? g_strdup_printf (_ ("at least %s"), length)
                                               : g_strdup (length));
  if (is_slice)
    add_self_time (panel, spot.track, spot.level, &item);
  emb_panel_add_fact (panel, _ ("Start"),
                      emb_describe_event_time (model, MAX (spot.start_ns, model->start_ns)));
  add_place (panel, model, subject->task, subject->cpu);

  if (spot.end_ns - spot.start_ns > 1)
    gtk_box_append (panel, g_object_new (GTK_TYPE_BUTTON, "label", _ ("Select This Range"), "action-name",
                                         "event.select-range", "css-classes",
                                         (const char *[]){ "event-action", "text-button", NULL }, NULL));
  if (is_slice)
    add_inner_slices (panel, &spot);
  if (is_slice && spot.track->set->kind == EMB_SLICE_CALL)
    add_stack (panel, model, spot.track->set->levels.at[spot.level].slices.at[index].what);
  else if (subject->task != 0 || !is_slice || spot.track->cpu >= 0)
    add_events (panel, model, subject);
}

static void
update (EmbEventPanel *self)
{
  const EmbTracks *tracks = emb_document_get_answer (self->document)->tracks;
  const EmbSubject *subject = emb_document_get_subject (self->document);
  self->names_serial = tracks->model->names.serial;
  emb_panel_begin (GTK_BOX (self), FALSE);
  if (subject->kind == EMB_SUBJECT_ROW && subject->row < tracks->model->rows.time.len)
    show_event (GTK_BOX (self), tracks->model, subject->row);
  else if (subject->kind != EMB_SUBJECT_ROW && emb_event_panel_shows (subject))
    show_stretch (GTK_BOX (self), tracks, subject);
  emb_panel_end (GTK_BOX (self));
}

static void
on_answer_changed (EmbEventPanel *self)
{
  if (emb_document_get_answer (self->document)->tracks->model->names.serial != self->names_serial)
    update (self);
}

static void
show_inner (GtkWidget *widget, const char *action, GVariant *index)
{
  EmbDocument *document = EMB_EVENT_PANEL (widget)->document;
  EmbSubject subject = *emb_document_get_subject (document);
  const EmbTrack *track = emb_tracks_find (emb_document_get_answer (document)->tracks, subject.track);
  EmbItem item;

  if (track != NULL && emb_track_get_item (track, subject.level + 1, g_variant_get_uint32 (index), &item))
    emb_document_inspect (document, emb_subject_for_item (track, subject.level + 1, &item));
}

static void
activate (GtkWidget *widget, const char *action, GVariant *target)
{
  EmbDocument *document = EMB_EVENT_PANEL (widget)->document;
  const EmbSubject *subject = emb_document_get_subject (document);

  if (g_str_equal (action, "event.plot"))
    emb_document_request_plot (document, g_variant_get_uint32 (target));
  else if (g_str_equal (action, "event.show"))
    emb_document_inspect (document, emb_subject_for_row (emb_document_get_answer (document)->question.model,
                                                         g_variant_get_uint32 (target)));
  else
    emb_document_select_range (document, subject->start_ns, subject->end_ns, FALSE);
}

static void
emb_event_panel_dispose (GObject *object)
{
  g_clear_object (&EMB_EVENT_PANEL (object)->document);
  G_OBJECT_CLASS (emb_event_panel_parent_class)->dispose (object);
}

static void
emb_event_panel_class_init (EmbEventPanelClass *class)
{
  G_OBJECT_CLASS (class)->dispose = emb_event_panel_dispose;
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "event.plot", "u", activate);
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "event.show", "u", activate);
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "event.show-inner", "u", show_inner);
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "event.select-range", NULL, activate);
}

static void
emb_event_panel_init (EmbEventPanel *self)
{
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  gtk_widget_add_css_class (GTK_WIDGET (self), "inspector");
}

GtkWidget *
emb_event_panel_new (EmbDocument *document)
{
  EmbEventPanel *self = g_object_new (EMB_TYPE_EVENT_PANEL, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "subject-changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (on_answer_changed), self,
                           G_CONNECT_SWAPPED);
  update (self);
  return GTK_WIDGET (self);
}
