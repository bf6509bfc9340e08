#include "app/emb-timeline-pane.h"

#include <glib/gi18n.h>

#include "analysis/emb-plot.h"
#include "app/emb-picker.h"
#include "app/emb-timeline-view.h"

#define BAR_HEIGHT 38
#define BUTTON_ZOOM_STEP 2

struct _EmbTimelinePane
{
  GtkBox parent_instance;
  EmbTimelineView *timeline;
  AdwBin *filters;
  GtkEditable *search;
  GtkToggleButton *search_button;
  GtkMenuButton *plot_button;
};

G_DEFINE_FINAL_TYPE (EmbTimelinePane, emb_timeline_pane, GTK_TYPE_BOX)

static void
zoom (GtkWidget *widget, const char *action, GVariant *unused)
{
  EmbTimelineView *timeline = EMB_TIMELINE_PANE (widget)->timeline;

  if (g_str_equal (action, "timeline.fit"))
    emb_timeline_view_fit (timeline);
  else
    emb_timeline_view_zoom (timeline, g_str_equal (action, "timeline.zoom-in") ? BUTTON_ZOOM_STEP
                                                                               : 1.0 / BUTTON_ZOOM_STEP);
}

static void
start_search (GtkWidget *widget, const char *action, GVariant *unused)
{
  gtk_toggle_button_set_active (EMB_TIMELINE_PANE (widget)->search_button, TRUE);
  gtk_widget_grab_focus (GTK_WIDGET (EMB_TIMELINE_PANE (widget)->search));
}

static void
on_search_toggled (EmbTimelinePane *self)
{
  gboolean is_active = gtk_toggle_button_get_active (self->search_button);

  gtk_editable_set_text (self->search, "");
  gtk_widget_grab_focus (GTK_WIDGET (self));
  gtk_widget_set_visible (GTK_WIDGET (self->search), is_active);
  if (is_active)
    gtk_widget_grab_focus (GTK_WIDGET (self->search));
}

static void
on_search_changed (EmbTimelinePane *self)
{
  emb_timeline_view_search (self->timeline, gtk_editable_get_text (self->search));
}

static void
on_search_stopped (EmbTimelinePane *self)
{
  gtk_toggle_button_set_active (self->search_button, FALSE);
}

/* With a NULL @picker, only tells whether there is any field to offer. */
static gboolean
offer_fields (EmbTimelineView *timeline, EmbPicker *picker)
{
  const EmbModel *model = emb_canvas_get_answer (EMB_CANVAS (timeline))->question.model;

  for (gsize type = 0; type < model->types.len; type++)
    {
      const EmbFormat *format = model->types.at[type].format;

      for (guint field = 0; format != NULL && field < MIN (format->n_fields, G_MAXUINT16); field++)
        {
          EmbFieldId id = { type, field };
          g_autofree char *label = NULL;

          if (!emb_field_can_be_plotted (model, id))
            continue;
          if (picker == NULL)
            return TRUE;
          label = g_strconcat (format->name, " ", format->fields[field].name, NULL);
          emb_picker_add (picker, emb_field_id_pack (id), label, NULL);
        }
    }
  return FALSE;
}

static void
fill_fields (gpointer timeline, EmbPicker *picker)
{
  offer_fields (timeline, picker);
}

static gboolean
has_plot (gpointer timeline, guint32 id)
{
  return emb_timeline_view_has_plot (timeline, id);
}

static void
toggle_plot (gpointer timeline, guint32 id)
{
  emb_timeline_view_toggle_plot (timeline, id);
}

static void
on_answer_changed (EmbTimelinePane *self)
{
  gtk_widget_set_visible (GTK_WIDGET (self->plot_button), offer_fields (self->timeline, NULL));
}

static gboolean
emb_timeline_pane_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (EMB_TIMELINE_PANE (widget)->timeline));
}

static void
emb_timeline_pane_class_init (EmbTimelinePaneClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  widget_class->grab_focus = emb_timeline_pane_grab_focus;
  g_type_ensure (EMB_TYPE_TIMELINE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/timeline-pane.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbTimelinePane, timeline);
  gtk_widget_class_bind_template_child (widget_class, EmbTimelinePane, filters);
  gtk_widget_class_bind_template_child (widget_class, EmbTimelinePane, search);
  gtk_widget_class_bind_template_child (widget_class, EmbTimelinePane, search_button);
  gtk_widget_class_bind_template_child (widget_class, EmbTimelinePane, plot_button);
  gtk_widget_class_bind_template_callback (widget_class, on_search_toggled);
  gtk_widget_class_bind_template_callback (widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_search_stopped);
  gtk_widget_class_bind_template_callback (widget_class, gtk_widget_grab_focus);
  gtk_widget_class_install_action (widget_class, "timeline.search", NULL, start_search);
  gtk_widget_class_install_action (widget_class, "timeline.zoom-in", NULL, zoom);
  gtk_widget_class_install_action (widget_class, "timeline.zoom-out", NULL, zoom);
  gtk_widget_class_install_action (widget_class, "timeline.fit", NULL, zoom);
}

static void
emb_timeline_pane_init (EmbTimelinePane *self)
{
  static const EmbPickerFuncs fields = { fill_fields, has_plot, toggle_plot };

  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_menu_button_set_popover (self->plot_button,
                               emb_picker_new (_ ("Field to plot"), &fields, self->timeline));
}

GtkWidget *
emb_timeline_pane_new (EmbDocument *document)
{
  EmbTimelinePane *self = g_object_new (EMB_TYPE_TIMELINE_PANE, NULL);

  emb_timeline_view_set_document (self->timeline, document);
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (on_answer_changed), self,
                           G_CONNECT_SWAPPED);
  on_answer_changed (self);
  return GTK_WIDGET (self);
}

void
emb_timeline_pane_set_filters (EmbTimelinePane *self, GtkWidget *filters)
{
  adw_bin_set_child (self->filters, filters);
}

int
emb_timeline_pane_get_natural_height (EmbTimelinePane *self)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (self->timeline);

  return (int) (emb_timeline_get_top (&timeline, EMB_TIMELINE_TRACKS) + timeline.outline->height) + BAR_HEIGHT
         + 2;
}
