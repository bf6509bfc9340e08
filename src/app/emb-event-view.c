/* The list of every event. Its selected row and the document's subject follow each other. */
#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "analysis/emb-matcher.h"
#include "app/emb-picker.h"
#include "app/emb-query.h"
#include "app/emb-table-view.h"
#include "app/emb-timeline-subject.h"
#include "app/emb-view.h"
#include "base/emb-text.h"
#include "export/emb-event-sheet.h"

#define TYPING_PAUSE_MS 700

/* A long search shows what it has found after so long, and then again and again. */
#define FIRST_SCAN_US 25000
#define LATER_SCAN_US 300000

/* How far past a moment to look for an event of the thread that was picked. */
#define MAX_SCANNED_EVENTS 10000

#define EMB_TYPE_EVENT_VIEW (emb_event_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbEventView, emb_event_view, EMB, EVENT_VIEW, GtkBox)

struct _EmbEventView
{
  GtkBox parent_instance;
  EmbDocument *document;
  EmbQuery *query;
  EmbEventCriteria criteria;
  GtkMenuButton *kinds;
  GtkLabel *kinds_label;
  GtkEntry *entry;
  GtkLabel *count;
  GtkLabel *error;
  EmbTableView *table;
  EmbSheet *sheet;
  EmbAnswer *begun_for;  /* set while the sheet's list is incomplete, and the criteria are still its own */
  guint pause;           /* the timeout that waits for typing to stop */
  gboolean is_another;   /* the next list is of another selection, or has other criteria */
  gboolean lags_subject; /* the next list is to be scrolled to the subject */
};

G_DEFINE_FINAL_TYPE (EmbEventView, emb_event_view, GTK_TYPE_BOX)

static const EmbModel *
get_model (EmbEventView *self)
{
  return emb_document_get_answer (self->document)->question.model;
}

static gsize
find_position (const EmbEventList *list, const EmbSubject *subject, const EmbSpot *spot)
{
  const EmbModel *model = list->model;
  gsize first = emb_event_list_find (list, subject->kind == EMB_SUBJECT_ROW
                                               ? subject->row
                                               : emb_packed_lower_bound (&model->rows.time, spot->start_ns));

  for (gsize i = first;
       subject->kind != EMB_SUBJECT_ROW && i < MIN (first + MAX_SCANNED_EVENTS, list->n_events); i++)
    {
      gsize row = emb_event_list_get_row (list, i);

      if (emb_rows_get_time (&model->rows, row) > spot->end_ns)
        break;
      if (subject->cpu >= 0 ? emb_rows_get_cpu (&model->rows, row) == subject->cpu
                            : subject->task < model->tasks.len
                                  && model->tasks.at[emb_rows_get_task (&model->rows, row)].tid
                                         == model->tasks.at[subject->task].tid)
        return i;
    }
  return MIN (first, list->n_events - 1);
}

static void
follow_subject (EmbEventView *self)
{
  const EmbSubject *subject = emb_document_get_subject (self->document);
  const EmbEventList *list = self->sheet != NULL ? emb_event_sheet_get_list (self->sheet) : NULL;
  g_auto (EmbSpot) spot = emb_spot_for_subject (subject, emb_document_get_answer (self->document)->tracks);
  guint32 position = EMB_NO_ROW;

  self->lags_subject = list == NULL || !gtk_widget_get_mapped (GTK_WIDGET (self));
  if (self->lags_subject)
    return;
  self->lags_subject =
      spot.has_time && list->n_scanned < list->n_in_range
      && spot.start_ns >= emb_rows_get_time (&list->model->rows, list->first + list->n_scanned);
  if (list->n_events > 0 && !self->lags_subject && (spot.has_time || subject->kind == EMB_SUBJECT_ROW))
    position = find_position (list, subject, &spot);
  if (position != emb_table_view_get_selected (self->table) || emb_table_view_is_busy (self->table))
    emb_table_view_select (self->table, position);

  /* An event that is filtered out has only its place shown. */
  if (position != EMB_NO_ROW && subject->kind == EMB_SUBJECT_ROW
      && emb_event_list_get_row (list, position) != subject->row)
    emb_table_view_select (self->table, EMB_NO_ROW);
}

static gsize
get_shown_row (EmbEventView *self, guint position)
{
  return emb_event_list_get_row (emb_event_sheet_get_list (emb_table_view_get_sheet (self->table)), position);
}

static void
on_row_selected (EmbEventView *self, guint position)
{
  emb_document_inspect (self->document,
                        emb_subject_for_row (get_model (self), get_shown_row (self, position)));
}

static void
append_item (GMenu *menu, const char *label, const char *action, guint32 target)
{
  g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);

  g_menu_item_set_action_and_target (item, action, "u", target);
  g_menu_append_item (menu, item);
}

static void
on_row_menu (EmbEventView *self, guint position, GMenu *menu)
{
  const EmbModel *model = get_model (self);
  gsize row = get_shown_row (self, position);
  gint32 tid = model->tasks.at[emb_rows_get_task (&model->rows, row)].tid;

  append_item (menu, _ ("Only This _Kind of Event"), "events.only-kind",
               emb_rows_get_type (&model->rows, row));
  append_item (menu, _ ("_Hide This Kind of Event"), "events.hide-kind",
               emb_rows_get_type (&model->rows, row));
  if (tid != EMB_NO_ID)
    append_item (menu, _ ("Only This _Thread"), "events.only-thread", tid);
  if (emb_rows_get_cpu (&model->rows, row) != EMB_NO_CPU)
    append_item (menu, _ ("Only This C_PU"), "events.only-cpu", emb_rows_get_cpu (&model->rows, row));
}

typedef struct
{
  EmbEventCriteria criteria;
  EmbSheet *begun; /* may be NULL */
  gint64 deadline_us;
} Request;

/* More of a growing recording replaces the list in one go, or it would shrink each time. */
static gpointer
dup_request (gpointer widget)
{
  EmbEventView *self = widget;
  Request request = { emb_event_criteria_copy (&self->criteria), .deadline_us = G_MAXINT64 };

  if (self->begun_for == emb_document_get_answer (self->document))
    request.begun = emb_sheet_ref (self->sheet);
  if (request.begun != NULL || self->is_another || self->sheet == NULL)
    request.deadline_us = g_get_monotonic_time () + (request.begun != NULL ? LATER_SCAN_US : FIRST_SCAN_US);
  return g_memdup2 (&request, sizeof request);
}

static void
free_request (gpointer data)
{
  Request *request = data;

  emb_event_criteria_clear (&request->criteria);
  g_clear_pointer (&request->begun, emb_sheet_unref);
  g_free (request);
}

static gpointer
make_sheet (EmbAnswer *answer, gconstpointer data, GCancellable *cancellable)
{
  const Request *request = data;
  g_autoptr (EmbEventList) list =
      emb_event_list_scan (answer->question.model, &answer->question.selection, &request->criteria,
                           request->begun != NULL ? emb_event_sheet_get_list (request->begun) : NULL,
                           request->deadline_us, cancellable);

  return list != NULL ? emb_event_sheet_new (list) : NULL;
}

static void
show_sheet (gpointer widget, EmbAnswer *answer, gpointer sheet)
{
  EmbEventView *self = widget;
  const EmbEventList *list = emb_event_sheet_get_list (sheet);
  g_autofree char *n_shown = emb_text_exact (list->n_events);
  g_autofree char *all = emb_describe_rows (NULL, list->n_in_range);
  /* Translators: as in “12 of 4,476 events”. */
  g_autofree char *some = g_strdup_printf (_ ("%s of %s"), n_shown, all);
  g_autofree char *progress = emb_text_percent ((double) list->n_scanned, (double) list->n_in_range);
  /* Translators: as in “12 so far (45% searched)”. */
  g_autofree char *so_far = g_strdup_printf (_ ("%s so far (%s searched)"), n_shown, progress);
  gboolean is_complete = list->n_scanned == list->n_in_range;

  g_clear_pointer (&self->sheet, emb_sheet_unref);
  self->sheet = sheet;
  g_clear_pointer (&self->begun_for, emb_answer_unref);
  gtk_label_set_text (self->count, !is_complete ? so_far : list->n_events < list->n_in_range ? some : all);
  emb_table_view_set_empty_text (self->table, !is_complete ? _ ("Filtering…")
                                              : list->n_in_range > 0
                                                  ? _ ("No event passes the filters")
                                                  : _ ("No event happened in the selected range"));
  if (self->is_another)
    emb_table_view_select (self->table, EMB_NO_ROW);
  emb_table_view_set_sheet (self->table, sheet);

  /* Another list starts at its top or at the subject; more of the same stays where it is. */
  if (self->is_another && list->n_events > 0)
    emb_table_view_select (self->table, 0);
  self->lags_subject |= self->is_another;
  self->is_another &=
      !emb_selection_equal (&answer->question.selection, emb_document_get_selection (self->document));
  if (self->lags_subject)
    follow_subject (self);
  if (!is_complete)
    {
      self->begun_for = emb_answer_ref (answer);
      emb_query_restart (self->query);
    }
}

static void
restart (EmbEventView *self)
{
  g_clear_pointer (&self->begun_for, emb_answer_unref);
  self->is_another = TRUE;
  gtk_label_set_text (self->count, _ ("Filtering…"));
  emb_query_restart (self->query);
}

/* Underlines the mistake, or with a NULL @error takes the last one's marks away. */
static void
show_error (EmbEventView *self, const GError *error, EmbTextPlace place)
{
  const char *text = gtk_editable_get_text (GTK_EDITABLE (self->entry));
  g_autoptr (PangoAttrList) marks = pango_attr_list_new ();
  g_autofree char *message = NULL;

  if (error != NULL)
    {
      PangoAttribute *mark[] = { pango_attr_underline_new (PANGO_UNDERLINE_ERROR),
                                 pango_attr_weight_new (PANGO_WEIGHT_BOLD) };

      for (guint i = 0; i < G_N_ELEMENTS (mark); i++)
        {
          mark[i]->start_index = place.start < place.end
                                     ? place.start
                                     : (guint) (g_utf8_find_prev_char (text, text + place.start) - text);
          mark[i]->end_index = place.end;
          pango_attr_list_insert (marks, mark[i]);
        }
      message =
          g_strdup_printf (_ ("At character %ld: %s"), g_utf8_strlen (text, place.start) + 1, error->message);
      gtk_label_set_text (self->error, message);
    }
  gtk_entry_set_attributes (self->entry, marks);
  gtk_widget_set_visible (GTK_WIDGET (self->error), error != NULL);
  gtk_widget_set_opacity (GTK_WIDGET (self->table), error != NULL ? 0.5 : 1);
  (error != NULL ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (GTK_WIDGET (self->entry),
                                                                            "error");
}

/* After a mistake, the list stays as it was. Returns where the mistake is, in characters, or -1. */
static glong
apply_entry (EmbEventView *self)
{
  const char *text = gtk_editable_get_text (GTK_EDITABLE (self->entry));
  g_autoptr (GError) error = NULL;
  g_autoptr (EmbEventFilter) filter = NULL;
  EmbTextPlace place = { 0 };

  g_clear_handle_id (&self->pause, g_source_remove);
  if (text[strspn (text, " \t")] != '\0')
    filter = emb_event_filter_parse (text, &place, &error);
  if (filter != NULL)
    emb_event_filter_check (filter, get_model (self), &place, &error);
  show_error (self, error, place);
  if (error != NULL)
    return g_utf8_strlen (text, place.start);

  if (g_strcmp0 (filter != NULL ? text : NULL,
                 self->criteria.filter != NULL ? self->criteria.filter->text : NULL)
      != 0)
    {
      g_clear_pointer (&self->criteria.filter, emb_event_filter_unref);
      self->criteria.filter = g_steal_pointer (&filter);
      restart (self);
    }
  return -1;
}

static gboolean
on_typing_paused (gpointer data)
{
  EMB_EVENT_VIEW (data)->pause = 0;
  apply_entry (data);
  return G_SOURCE_REMOVE;
}

static void
on_entry_changed (EmbEventView *self)
{
  gboolean is_empty = gtk_entry_get_text_length (self->entry) == 0;

  gtk_entry_set_icon_from_icon_name (self->entry, GTK_ENTRY_ICON_SECONDARY,
                                     is_empty ? NULL : "edit-clear-symbolic");
  g_clear_handle_id (&self->pause, g_source_remove);
  self->pause = g_timeout_add (is_empty ? 0 : TYPING_PAUSE_MS, on_typing_paused, self);
}

static void
on_entry_activate (EmbEventView *self)
{
  glong mistake = apply_entry (self);

  if (mistake >= 0)
    gtk_editable_set_position (GTK_EDITABLE (self->entry), (int) mistake);
}

static void
on_entry_cleared (GtkEditable *entry)
{
  gtk_editable_set_text (entry, "");
}

/* With no kind ticked, all are listed. */
static gboolean
is_kind_ticked (gpointer owner, guint32 type)
{
  GBytes *wanted = EMB_EVENT_VIEW (owner)->criteria.wanted_types;

  return wanted != NULL && type < g_bytes_get_size (wanted)
         && ((const guint8 *) g_bytes_get_data (wanted, NULL))[type];
}

/* Ticks @type or not; the other kinds become @others, or with -1 stay as they are. */
static void
tick_kinds (EmbEventView *self, guint32 type, gboolean is_ticked, int others)
{
  const EmbModel *model = get_model (self);
  g_autofree guint8 *wanted = g_malloc0 (model->types.len);
  g_autofree char *label = NULL;
  gulong n_ticked = 0;
  gsize last = 0;

  for (gsize i = 0; i < model->types.len; i++)
    if (model->types.at[i].n_rows > 0
        && (i == type    ? is_ticked
            : others < 0 ? is_kind_ticked (self, i)
                         : others))
      {
        wanted[last = i] = TRUE;
        n_ticked++;
      }
  g_clear_pointer (&self->criteria.wanted_types, g_bytes_unref);
  self->criteria.wanted_types = n_ticked > 0 ? g_bytes_new (wanted, model->types.len) : NULL;

  label = n_ticked == 0   ? g_strdup (_ ("All Kinds"))
          : n_ticked == 1 ? emb_text_printable (model->types.at[last].name)
                          : g_strdup_printf (ngettext ("%lu Kind", "%lu Kinds", n_ticked), n_ticked);
  gtk_label_set_text (self->kinds_label, label);
  restart (self);
}

static void
toggle_kind (gpointer owner, guint32 type)
{
  if (type == EMB_NO_ROW)
    tick_kinds (owner, type, FALSE, FALSE);
  else
    tick_kinds (owner, type, !is_kind_ticked (owner, type), -1);
}

static gboolean
is_choice_ticked (gpointer owner, guint32 type)
{
  return type == EMB_NO_ROW ? EMB_EVENT_VIEW (owner)->criteria.wanted_types == NULL
                            : is_kind_ticked (owner, type);
}

static gint
compare_frequency (gconstpointer a, gconstpointer b, gpointer data)
{
  const EmbEventType *types = data;

  return EMB_COMPARE (types[*(const guint32 *) b].n_rows, types[*(const guint32 *) a].n_rows);
}

static void
fill_kinds (gpointer owner, EmbPicker *picker)
{
  const EmbModel *model = get_model (owner);
  EmbColumn32 order = { 0 };

  for (guint32 i = 0; i < model->types.len; i++)
    if (model->types.at[i].n_rows > 0)
      emb_column_append (&order, i);
  emb_column_sort (&order, compare_frequency, model->types.at);
  emb_picker_add (picker, EMB_NO_ROW, _ ("All Kinds"), NULL);
  for (gsize i = 0; i < order.len; i++)
    {
      g_autofree char *count = emb_text_count ((double) model->types.at[order.at[i]].n_rows);

      emb_picker_add (picker, order.at[i], model->types.at[order.at[i]].name, count);
    }
  emb_column_clear (&order);
}

static void
narrow (GtkWidget *widget, const char *action, GVariant *parameter)
{
  EmbEventView *self = EMB_EVENT_VIEW (widget);
  guint32 target = g_variant_get_uint32 (parameter);

  if (g_str_equal (action, "events.only-kind"))
    tick_kinds (self, target, TRUE, FALSE);
  else if (g_str_equal (action, "events.hide-kind"))
    tick_kinds (self, target, FALSE, self->criteria.wanted_types != NULL ? -1 : TRUE);
  else if (g_str_equal (action, "events.only-thread"))
    emb_document_toggle_thread (self->document, (gint32) target);
  else
    emb_document_toggle_cpu (self->document, (gint32) target);
}

static void
on_selection_changed (EmbEventView *self)
{
  self->is_another |= !emb_selection_equal (&emb_document_get_answer (self->document)->question.selection,
                                            emb_document_get_selection (self->document));
}

static void
on_map (EmbEventView *self)
{
  if (self->lags_subject)
    follow_subject (self);
}

static void
emb_event_view_dispose (GObject *object)
{
  EmbEventView *self = EMB_EVENT_VIEW (object);

  g_clear_handle_id (&self->pause, g_source_remove);
  g_clear_pointer (&self->sheet, emb_sheet_unref);
  g_clear_pointer (&self->begun_for, emb_answer_unref);
  emb_event_criteria_clear (&self->criteria);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (emb_event_view_parent_class)->dispose (object);
}

static void
emb_event_view_class_init (EmbEventViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_event_view_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/event-view.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbEventView, kinds);
  gtk_widget_class_bind_template_child (widget_class, EmbEventView, kinds_label);
  gtk_widget_class_bind_template_child (widget_class, EmbEventView, entry);
  gtk_widget_class_bind_template_child (widget_class, EmbEventView, count);
  gtk_widget_class_bind_template_child (widget_class, EmbEventView, error);
  gtk_widget_class_bind_template_callback (widget_class, on_entry_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_entry_activate);
  gtk_widget_class_bind_template_callback (widget_class, on_entry_cleared);
  gtk_widget_class_install_action (widget_class, "events.only-kind", "u", narrow);
  gtk_widget_class_install_action (widget_class, "events.hide-kind", "u", narrow);
  gtk_widget_class_install_action (widget_class, "events.only-thread", "u", narrow);
  gtk_widget_class_install_action (widget_class, "events.only-cpu", "u", narrow);
}

static void
emb_event_view_init (EmbEventView *self)
{
  static const EmbPickerFuncs kinds = { fill_kinds, is_choice_ticked, toggle_kind };

  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_label_set_text (self->kinds_label, _ ("All Kinds"));
  gtk_menu_button_set_popover (self->kinds, emb_picker_new (_ ("Kind of event"), &kinds, self));

  self->lags_subject = TRUE;
  self->table = EMB_TABLE_VIEW (emb_table_view_new (_ ("Events")));
  emb_table_view_set_sortable (self->table, FALSE);
  gtk_widget_set_vexpand (GTK_WIDGET (self->table), TRUE);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->table));
  g_signal_connect_swapped (self->table, "row-selected", G_CALLBACK (on_row_selected), self);
  g_signal_connect_swapped (self->table, "row-activated", G_CALLBACK (on_row_selected), self);
  g_signal_connect_swapped (self->table, "row-menu", G_CALLBACK (on_row_menu), self);
  g_signal_connect_after (self, "map", G_CALLBACK (on_map), NULL);
}

static gboolean
applies (const EmbAnswer *answer)
{
  return answer->question.model->rows.time.len > 0 && !answer->question.model->info.is_aggregated;
}

static GtkWidget *
create (EmbDocument *document)
{
  static const EmbQueryFuncs funcs = { dup_request, free_request, make_sheet,
                                       (GDestroyNotify) emb_sheet_unref, show_sheet };
  EmbEventView *self = g_object_new (EMB_TYPE_EVENT_VIEW, NULL);

  self->document = g_object_ref (document);
  self->query = emb_query_attach (GTK_WIDGET (self), document, &funcs);
  g_signal_connect_object (document, "subject-changed", G_CALLBACK (follow_subject), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "selection-changed", G_CALLBACK (on_selection_changed), self,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}

static void
search (GtkWidget *view, const char *text)
{
  EmbEventView *self = EMB_EVENT_VIEW (view);

  if (g_str_equal (text, self->criteria.text != NULL ? self->criteria.text : ""))
    return;
  g_free (self->criteria.text);
  self->criteria.text = text[0] != '\0' ? g_strdup (text) : NULL;
  restart (self);
}

const EmbViewKind emb_view_events = { "events", N_ ("Events"), applies, create, search };
