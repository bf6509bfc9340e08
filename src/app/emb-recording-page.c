#include "app/emb-recording-page.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "app/emb-chips.h"
#include "app/emb-counter-view.h"
#include "app/emb-flame-view.h"
#include "app/emb-inspector.h"
#include "app/emb-timeline-view.h"
#include "base/emb-text.h"

#define BAR_HEIGHT 38
#define MIN_TIMELINE_HEIGHT 120
#define BUTTON_ZOOM_STEP 2

struct _EmbRecordingPage
{
  GtkBox parent_instance;
  EmbDocument *document;
  GtkPaned *paned;
  GtkWidget *timeline_pane;
  EmbTimelineView *timeline;
  AdwBin *chips;
  GtkWidget *inspector_pane;
  GtkScrolledWindow *inspector;
  GtkLabel *hint;
  GtkLabel *totals;
  GtkWidget *live;
  GtkLabel *activity;
  int height;
  int fitted_position;
  GtkWidget *view; /* NULL if the timeline is all there is */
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
  if (type != NULL && type->is_sampled && answer->total.period != answer->total.n_samples)
    {
      g_autofree char *period = emb_describe_period (type, answer->total.period);
      g_autofree char *name = emb_text_printable (type->name);

      /* Translators: an amount and an event, as in “1.24 s of cpu-clock”. */
      add_total (totals, g_strdup_printf (_ ("%s of %s"), period, name));
    }
  gtk_label_set_text (self->totals, totals->str);
}

static GtkWidget *
view_new (EmbDocument *document)
{
  const EmbAnswer *answer = emb_document_get_answer (document);
  const EmbModel *model = answer->question.model;

  if (emb_model_has_stacks (model))
    return emb_flame_view_new (document);
  if (model->counters.counters.len > 0)
    return emb_counter_view_new (document);
  if (answer->tracks->tracks.len > 0)
    return NULL;
  return g_object_new (
      ADW_TYPE_STATUS_PAGE, "icon-name", "dialog-information-symbolic", "title",
      model->rows.time.len > 0 ? _ ("Nothing to Draw") : _ ("Nothing Was Recorded"), "description",
      model->rows.time.len > 0
          ? _ ("The events have no stacks, and span no time.")
          : _ (
              "The recording has no samples. The program may have ended too soon, or the event never happened."),
      NULL);
}

/* The timeline grows with a stream's tracks, until the user moves the divider. */
static void
fit_timeline (EmbRecordingPage *self)
{
  const EmbEventType *type = emb_answer_get_type (emb_document_get_answer (self->document));
  EmbTimeline timeline = emb_timeline_view_get_timeline (self->timeline);
  int position = (int) MIN (emb_timeline_get_natural_height (&timeline) + BAR_HEIGHT,
                            self->height * (type != NULL && type->is_sampled ? 0.4 : 0.5));

  if (position > self->fitted_position
      && (self->fitted_position == 0
          || gtk_paned_get_position (self->paned) <= MAX (self->fitted_position, MIN_TIMELINE_HEIGHT)))
    {
      gtk_paned_set_position (self->paned, position);
      self->fitted_position = position;
    }
}

static void
on_answer_changed (EmbRecordingPage *self)
{
  fit_timeline (self);
  gtk_widget_set_visible (self->timeline_pane,
                          emb_document_get_answer (self->document)->tracks->tracks.len > 0);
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

static void
zoom (GtkWidget *widget, const char *action, GVariant *unused)
{
  EmbTimelineView *timeline = EMB_RECORDING_PAGE (widget)->timeline;

  if (g_str_equal (action, "page.fit"))
    emb_timeline_view_fit (timeline);
  else
    emb_timeline_view_zoom (timeline,
                            g_str_equal (action, "page.zoom-in") ? BUTTON_ZOOM_STEP : 1.0 / BUTTON_ZOOM_STEP);
}

static gboolean
emb_recording_page_grab_focus (GtkWidget *widget)
{
  EmbRecordingPage *self = EMB_RECORDING_PAGE (widget);

  if (EMB_IS_FLAME_VIEW (self->view))
    return gtk_widget_grab_focus (GTK_WIDGET (emb_flame_view_get_graph (EMB_FLAME_VIEW (self->view))));
  return gtk_widget_get_visible (self->timeline_pane) && gtk_widget_grab_focus (GTK_WIDGET (self->timeline));
}

static void
emb_recording_page_dispose (GObject *object)
{
  g_clear_object (&EMB_RECORDING_PAGE (object)->document);
  G_OBJECT_CLASS (emb_recording_page_parent_class)->dispose (object);
}

static void
emb_recording_page_class_init (EmbRecordingPageClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_recording_page_dispose;
  widget_class->grab_focus = emb_recording_page_grab_focus;
  g_type_ensure (EMB_TYPE_TIMELINE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/recording-page.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, paned);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, timeline_pane);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, timeline);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, chips);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, inspector_pane);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, inspector);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, hint);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, totals);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, live);
  gtk_widget_class_bind_template_child (widget_class, EmbRecordingPage, activity);
  gtk_widget_class_install_action (widget_class, "page.back", NULL, go);
  gtk_widget_class_install_action (widget_class, "page.forward", NULL, go);
  gtk_widget_class_install_action (widget_class, "page.zoom-in", NULL, zoom);
  gtk_widget_class_install_action (widget_class, "page.zoom-out", NULL, zoom);
  gtk_widget_class_install_action (widget_class, "page.fit", NULL, zoom);
}

static void
emb_recording_page_init (EmbRecordingPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

EmbRecordingPage *
emb_recording_page_new (EmbDocument *document, int height)
{
  EmbRecordingPage *self = g_object_new (EMB_TYPE_RECORDING_PAGE, NULL);
  self->height = height;
  self->document = g_object_ref (document);
  self->view = view_new (document);
  gtk_paned_set_end_child (self->paned, self->view);
  adw_bin_set_child (self->chips, emb_chips_new (document));
  gtk_scrolled_window_set_child (self->inspector, emb_inspector_new (document));
  emb_canvas_set_document (EMB_CANVAS (self->timeline), document);

  g_signal_connect_object (document, "hint", G_CALLBACK (on_hint), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (on_answer_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "selection-changed", G_CALLBACK (on_selection_changed), self,
                           G_CONNECT_SWAPPED);
  on_answer_changed (self);
  on_selection_changed (self);
  return self;
}

static void
on_search_changed (EmbRecordingPage *self, GtkEditable *entry)
{
  if (EMB_IS_FLAME_VIEW (self->view))
    emb_flame_graph_search (emb_flame_view_get_graph (EMB_FLAME_VIEW (self->view)),
                            gtk_editable_get_text (entry));
}

static void
on_search_stopped (EmbRecordingPage *self, GtkEditable *entry)
{
  gtk_editable_set_text (entry, "");
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

void
emb_recording_page_connect_search (EmbRecordingPage *self, GtkSearchEntry *entry)
{
  g_signal_connect_object (entry, "search-changed", G_CALLBACK (on_search_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (entry, "stop-search", G_CALLBACK (on_search_stopped), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (entry, "activate", G_CALLBACK (gtk_widget_grab_focus), self, G_CONNECT_SWAPPED);
}

GtkWidget *
emb_recording_page_get_inspector (EmbRecordingPage *self)
{
  return self->inspector_pane;
}

void
emb_recording_page_set_activity (EmbRecordingPage *self, const char *activity)
{
  gtk_label_set_text (self->activity, activity != NULL ? activity : "");
  gtk_widget_set_visible (self->live, activity != NULL);
}
