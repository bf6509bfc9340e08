#include "app/emb-timeline-pane.h"

#include "app/emb-timeline-view.h"

#define BAR_HEIGHT 38
#define BUTTON_ZOOM_STEP 2

struct _EmbTimelinePane
{
  GtkBox parent_instance;
  EmbTimelineView *timeline;
  AdwBin *filters;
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
  gtk_widget_class_install_action (widget_class, "timeline.zoom-in", NULL, zoom);
  gtk_widget_class_install_action (widget_class, "timeline.zoom-out", NULL, zoom);
  gtk_widget_class_install_action (widget_class, "timeline.fit", NULL, zoom);
}

static void
emb_timeline_pane_init (EmbTimelinePane *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
emb_timeline_pane_new (EmbDocument *document)
{
  EmbTimelinePane *self = g_object_new (EMB_TYPE_TIMELINE_PANE, NULL);

  emb_canvas_set_document (EMB_CANVAS (self->timeline), document);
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

  return (int) emb_timeline_get_natural_height (&timeline) + BAR_HEIGHT;
}
