/* The flame graph with its bar of controls. */

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "app/emb-flame-graph.h"
#include "app/emb-view.h"
#include "app/emb-widgets.h"

#define EMB_TYPE_FLAME_VIEW (emb_flame_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbFlameView, emb_flame_view, EMB, FLAME_VIEW, GtkBox)

struct _EmbFlameView
{
  GtkBox parent_instance;
  EmbFlameGraph *graph;
  GtkBox *legend;
  GtkLabel *matched;
  GtkWidget *reset_zoom;
  AdwBin *merge;
  GtkWidget *nothing;
};

G_DEFINE_FINAL_TYPE (EmbFlameView, emb_flame_view, GTK_TYPE_BOX)

static void
on_view_changed (EmbFlameView *self)
{
  const EmbAnswer *answer = emb_canvas_get_answer (EMB_CANVAS (self->graph));
  EmbWeight matched;
  gboolean is_searching = emb_flame_graph_get_matched (self->graph, &matched);
  g_autofree char *share =
      emb_describe_share (emb_answer_get_type (answer), matched.period, answer->total.period);
  /* Translators: as in “Matched 1.24 s (38.0%)”. */
  g_autofree char *text =
      matched.n_samples > 0 ? g_strdup_printf (_ ("Matched %s"), share) : g_strdup (_ ("No matches"));

  gtk_label_set_text (self->matched, text);
  gtk_widget_set_visible (GTK_WIDGET (self->matched), is_searching);
  gtk_widget_set_visible (GTK_WIDGET (self->legend), !is_searching);
  gtk_widget_set_sensitive (self->reset_zoom, emb_flame_graph_get_flames (self->graph).zoom != 0);

  gtk_widget_set_visible (self->nothing, answer->total.n_samples == 0);
}

static void
on_inverted_toggled (EmbFlameView *self, GtkToggleButton *button)
{
  emb_document_set_inverted (emb_canvas_get_document (EMB_CANVAS (self->graph)),
                             gtk_toggle_button_get_active (button));
}

static void
emb_flame_view_class_init (EmbFlameViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  g_type_ensure (EMB_TYPE_FLAME_GRAPH);
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/flame-view.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbFlameView, graph);
  gtk_widget_class_bind_template_child (widget_class, EmbFlameView, legend);
  gtk_widget_class_bind_template_child (widget_class, EmbFlameView, matched);
  gtk_widget_class_bind_template_child (widget_class, EmbFlameView, reset_zoom);
  gtk_widget_class_bind_template_child (widget_class, EmbFlameView, nothing);
  gtk_widget_class_bind_template_child (widget_class, EmbFlameView, merge);
  gtk_widget_class_bind_template_callback (widget_class, on_view_changed);

  gtk_widget_class_bind_template_callback (widget_class, on_inverted_toggled);
  gtk_widget_class_bind_template_callback (widget_class, emb_flame_graph_reset_zoom);
}

static void
emb_flame_view_init (EmbFlameView *self)
{
  static const char *const names[] = { N_ ("Program"), N_ ("Library"), N_ ("Kernel") };

  gtk_widget_init_template (GTK_WIDGET (self));
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      gtk_box_append (self->legend, emb_swatch_new (EMB_INK_PROGRAM + i));
      gtk_box_append (self->legend, emb_label_new (_ (names[i]), "dim-label"));
    }
}

static GtkWidget *
create (EmbDocument *document)
{
  EmbFlameView *self = g_object_new (EMB_TYPE_FLAME_VIEW, NULL);

  adw_bin_set_child (self->merge, emb_merge_button_new (document));
  emb_canvas_set_document (EMB_CANVAS (self->graph), document);
  return GTK_WIDGET (self);
}

static void
search (GtkWidget *view, const char *text)
{
  emb_flame_graph_search (EMB_FLAME_VIEW (view)->graph, text);
}

const EmbViewKind emb_view_flames = { "flames", N_ ("Flame Graph"), emb_answer_has_stacks, create, search };
