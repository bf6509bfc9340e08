#include "app/emb-recording-page.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "analysis/emb-measure.h"
#include "app/emb-chips.h"
#include "app/emb-function-menu.h"
#include "app/emb-inspector.h"
#include "app/emb-timeline-pane.h"
#include "app/emb-widgets.h"
#include "base/emb-text.h"

#define PROFILE_SHARE 0.35
#define TRACE_SHARE 0.55

struct _EmbRecordingPage
{
  GtkBox parent_instance;
  EmbDocument *document;
  GtkPaned *paned;
  EmbTimelinePane *timeline;
  EmbTabs *tabs;
  GtkBox *filter_bar;
  GtkWidget *chips;
  GtkWidget *inspector_pane;
  GtkScrolledWindow *inspector;
  GtkLabel *hint;
  GtkLabel *totals;
  GtkWidget *live;
  GtkWidget *spinner;
  GtkLabel *activity;
  int timeline_height; /* the most that it has needed */
  int fitted_position;
  gboolean is_divider_moved;
  guint refit_source;
};

G_DEFINE_FINAL_TYPE (EmbRecordingPage, emb_recording_page, GTK_TYPE_BOX)

static void
on_hint (EmbRecordingPage *self, const char *text)
{
  g_autoptr (GString) line = g_string_new (text);

  g_string_replace (line, "\n", "  ·  ", 0);
  gtk_label_set_text (self->hint, line->str);
}

static void
add_total (GString *totals, char *text)
{
  g_string_append_printf (totals, "%s%s", totals->len > 0 ? "  ·  " : "", text);
  g_free (text);
}

static void
update_totals (EmbRecordingPage *self)
{
  const EmbAnswer *answer = emb_document_get_answer (self->document);
  const EmbSelection *selection = &answer->question.selection;
  const EmbEventType *type = emb_answer_get_type (answer);
  g_autoptr (GString) totals = g_string_new (NULL);
  g_autofree char *length = NULL;
  guint64 start_ns, end_ns;

  emb_selection_get_range (selection, answer->question.model, &start_ns, &end_ns);
  length = emb_text_duration ((double) (end_ns - start_ns));
  if (end_ns > start_ns)
    add_total (totals,
               g_strdup_printf (emb_selection_has_range (selection) ? _ ("%s selected") : _ ("%s recorded"),
                                length));
  if (answer->question.model->rows.time.len > 0)
    add_total (totals, emb_describe_rows (type, answer->total.n_samples));
  if (selection->measure != EMB_MEASURE_ROWS
      || (type != NULL && type->is_sampled && answer->total.period != answer->total.n_samples))
    {
      g_autofree char *period = emb_describe_period (type, answer->total.period);
      g_autofree char *name = emb_text_printable (type->name);

      if (selection->measure == EMB_MEASURE_OFF_CPU)
        /* Translators: time off the CPU. The Waits view, which may be just above, has only the time asleep.
         */
        add_total (totals, g_strdup_printf (_ ("%s asleep or runnable"), period));
      else if (selection->measure != EMB_MEASURE_ROWS)
        add_total (totals,
                   g_strdup_printf (_ ("%s: %s"), emb_measure_get_title (selection->measure), period));
      else
        /* Translators: an amount and an event, as in “1.24 s of cpu-clock”. */
        add_total (totals, g_strdup_printf (_ ("%s of %s"), period, name));
    }
  gtk_label_set_text (self->totals, totals->str);
}

static gboolean
is_profile (EmbRecordingPage *self)
{
  const EmbQuestion *question = &emb_document_get_answer (self->document)->question;

  return question->selection.type != EMB_ANY_TYPE
         && question->model->types.at[question->selection.type].is_sampled;
}

/* The timeline follows a stream's tracks and the window's height, until the user moves the divider. A trace
 * gives it more room. */
static void
fit_timeline (EmbRecordingPage *self)
{
  gboolean is_trace = !is_profile (self) && emb_document_get_answer (self->document)->counters.len == 0;
  int height = gtk_widget_get_height (GTK_WIDGET (self->paned));

  if (self->is_divider_moved)
    return;
  self->timeline_height = MAX (self->timeline_height, emb_timeline_pane_get_natural_height (self->timeline));
  self->fitted_position =
      (int) MIN (self->timeline_height, height * (is_trace ? TRACE_SHARE : PROFILE_SHARE));
  if (self->fitted_position != gtk_paned_get_position (self->paned))
    gtk_paned_set_position (self->paned, self->fitted_position);
}

static gboolean
refit (gpointer data)
{
  EmbRecordingPage *self = data;

  self->refit_source = 0;
  fit_timeline (self);
  return G_SOURCE_REMOVE;
}

/* This comes in the middle of the layout, which must not be changed then. */
static void
on_resized (EmbRecordingPage *self)
{
  if (self->refit_source == 0 && self->document != NULL)
    self->refit_source = g_idle_add_full (G_PRIORITY_HIGH_IDLE, refit, self, NULL);
}

static void
on_divider_moved (EmbRecordingPage *self)
{
  int position, least, most;

  g_object_get (self->paned, "position", &position, "min-position", &least, "max-position", &most, NULL);
  self->is_divider_moved |= position != self->fitted_position && position > least && position < most;
  /* A scroll bar may come or go, which GTK 4.8 can lay out only as part of the whole window. */
  gtk_widget_queue_resize (GTK_WIDGET (self->paned));
}

/* The chips share the timeline's bar, and have one of their own where there is no timeline. */
static void
place_chips (EmbRecordingPage *self, gboolean has_timeline)
{
  GtkWidget *parent = gtk_widget_get_parent (self->chips);

  if (parent != NULL && has_timeline == (parent != GTK_WIDGET (self->filter_bar)))
    return;
  emb_box_clear (self->filter_bar);
  emb_timeline_pane_set_filters (self->timeline, has_timeline ? self->chips : NULL);
  if (!has_timeline)
    gtk_box_append (self->filter_bar, self->chips);
}

static void
on_answer_changed (EmbRecordingPage *self)
{
  const EmbAnswer *answer = emb_document_get_answer (self->document);
  gboolean has_timeline = answer->tracks->tracks.len > 0;

  fit_timeline (self);
  place_chips (self, has_timeline);
  gtk_widget_set_visible (GTK_WIDGET (self->timeline), has_timeline);
  gtk_widget_set_visible (GTK_WIDGET (self->filter_bar), !has_timeline
                                                             && (emb_document_can_go (self->document, -1)
                                                                 || emb_document_can_go (self->document, 1)
                                                                 || answer->question.baseline.is_set));
  gtk_widget_set_visible (GTK_WIDGET (self->tabs), !has_timeline || !emb_tabs_is_empty (self->tabs));
  update_totals (self);
}

static void
on_selection_changed (EmbRecordingPage *self)
{
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "page.back", emb_document_can_go (self->document, -1));
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "page.forward", emb_document_can_go (self->document, 1));
}

static void
go (GtkWidget *widget, const char *action, GVariant *unused)
{
  emb_document_go (EMB_RECORDING_PAGE (widget)->document, g_str_equal (action, "page.back") ? -1 : 1);
}

static gboolean
emb_recording_page_grab_focus (GtkWidget *widget)
{
  EmbRecordingPage *self = EMB_RECORDING_PAGE (widget);
  gboolean has_timeline = gtk_widget_get_visible (GTK_WIDGET (self->timeline));

  if (has_timeline && !is_profile (self))
    return gtk_widget_grab_focus (GTK_WIDGET (self->timeline));
  return gtk_widget_grab_focus (GTK_WIDGET (self->tabs));
}

static void
emb_recording_page_dispose (GObject *object)
{
  g_clear_handle_id (&EMB_RECORDING_PAGE (object)->refit_source, g_source_remove);
  g_clear_object (&EMB_RECORDING_PAGE (object)->chips);
  g_clear_object (&EMB_RECORDING_PAGE (object)->document);
  G_OBJECT_CLASS (emb_recording_page_parent_class)->dispose (object);
}

static void
emb_recording_page_class_init (EmbRecordingPageClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_recording_page_dispose;
  widget_class->grab_focus = emb_recording_page_grab_focus;
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/recording-page.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, paned);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, filter_bar);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, inspector_pane);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, inspector);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, hint);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, totals);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, live);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, spinner);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, activity);
  gtk_widget_class_install_action (widget_class, "page.back", NULL, go);
  gtk_widget_class_install_action (widget_class, "page.forward", NULL, go);
}

static void
emb_recording_page_init (EmbRecordingPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

EmbRecordingPage *
emb_recording_page_new (EmbDocument *document)
{
  EmbRecordingPage *self = g_object_new (EMB_TYPE_RECORDING_PAGE, NULL);
  self->document = g_object_ref (document);
  emb_function_actions_install (GTK_WIDGET (self), document);
  self->chips = g_object_ref_sink (emb_chips_new (document));
  self->timeline = EMB_TIMELINE_PANE (emb_timeline_pane_new (document));
  self->tabs = emb_tabs_new (document);
  gtk_paned_set_start_child (self->paned, GTK_WIDGET (self->timeline));
  gtk_paned_set_end_child (self->paned, GTK_WIDGET (self->tabs));
  gtk_scrolled_window_set_child (self->inspector, emb_inspector_new (document));

  g_signal_connect_swapped (self->paned, "notify::max-position", G_CALLBACK (on_resized), self);
  g_signal_connect_swapped (self->paned, "notify::position", G_CALLBACK (on_divider_moved), self);
  g_signal_connect_object (document, "hint", G_CALLBACK (on_hint), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (on_answer_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "selection-changed", G_CALLBACK (on_selection_changed), self,
                           G_CONNECT_SWAPPED);
  on_answer_changed (self);
  on_selection_changed (self);
  return self;
}

void
emb_recording_page_connect_search (EmbRecordingPage *self, GtkSearchEntry *entry)
{
  emb_tabs_connect_search (self->tabs, entry);
}

GtkWidget *
emb_recording_page_get_inspector (EmbRecordingPage *self)
{
  return self->inspector_pane;
}

void
emb_recording_page_set_activity (EmbRecordingPage *self, const char *activity, gboolean tells_progress)
{
  /* A spinner has the window draw 60 frames a second, on a core that the work could use. */
  gtk_widget_set_visible (self->spinner, !tells_progress);
  gtk_label_set_text (self->activity, activity != NULL ? activity : "");
  gtk_widget_set_visible (self->live, activity != NULL);
}
