#include "app/emb-function-panel.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "app/emb-function-menu.h"
#include "app/emb-panel.h"
#include "app/emb-query.h"
#include "base/emb-text.h"

#define MAX_LINES 5

struct _EmbFunctionPanel
{
  GtkBox parent_instance;
  EmbDocument *document;
  EmbQuery *query;
  guint32 function; /* as shown */
};

G_DEFINE_FINAL_TYPE (EmbFunctionPanel, emb_function_panel, GTK_TYPE_BOX)

typedef struct
{
  EmbCost cost;
  EmbCosts callers, callees;
  EmbTally lines; /* of all functions, heaviest first */
} Result;

static void
result_free (gpointer data)
{
  Result *result = data;

  emb_costs_clear (&result->callers);
  emb_costs_clear (&result->callees);
  emb_tally_clear (&result->lines);
  g_free (result);
}

static gpointer
dup_settings (gpointer widget)
{
  return g_memdup2 (&emb_document_get_subject (EMB_FUNCTION_PANEL (widget)->document)->function,
                    sizeof (guint32));
}

static gpointer
run (EmbAnswer *answer, gconstpointer function, GCancellable *cancellable)
{
  const EmbModel *model = answer->question.model;
  Result *result = g_new0 (Result, 1);
  guint32 id = result->cost.id = *(const guint32 *) function;

  if (id == 0 || !emb_answer_has_stacks (answer))
    return result;
  for (gsize i = 0; i < answer->functions.len; i++)
    if (answer->functions.at[i].id == id)
      result->cost = answer->functions.at[i];
  emb_costs_around (answer->tree, id, &result->callers, &result->callees);
  if (result->cost.self.period > 0
      && model->binaries.at[model->names.functions.at[id].binary].symbols == EMB_SYMBOLS_WITH_LINES)
    result->lines = emb_tally (model, &answer->question.selection, EMB_GROUP_BY_LINE, FALSE, cancellable);
  emb_tally_sort (&result->lines);
  return result;
}

static void
on_more_clicked (EmbFunctionPanel *self, GtkWidget *button)
{
  graphene_rect_t bounds;

  if (gtk_widget_compute_bounds (button, gtk_widget_get_parent (GTK_WIDGET (self)), &bounds))
    emb_function_menu_popup (gtk_widget_get_parent (GTK_WIDGET (self)), self->document, self->function,
                             bounds.origin.x, bounds.origin.y + bounds.size.height);
}

static void
add_buttons (EmbFunctionPanel *self)
{
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6),
            *more = gtk_button_new_with_label (_ ("Filter…"));

  gtk_widget_add_css_class (row, "actions");
  if (emb_function_source_applies (self->document))
    {
      GtkWidget *source = gtk_button_new_with_label (_ ("Show Source"));

      gtk_actionable_set_action_target (GTK_ACTIONABLE (source), "u", self->function);
      gtk_actionable_set_action_name (GTK_ACTIONABLE (source), "function.source");
      gtk_box_append (GTK_BOX (row), source);
    }
  gtk_widget_set_tooltip_text (more, _ ("Focus on, merge, collapse or drop this function"));
  g_signal_connect_swapped (more, "clicked", G_CALLBACK (on_more_clicked), self);
  gtk_box_append (GTK_BOX (row), more);
  gtk_box_append (GTK_BOX (self), row);
}

static void
add_lines (GtkBox *panel, const EmbAnswer *answer, const EmbTally *lines, guint32 function)
{
  guint n_shown = 0;

  for (gsize i = 0; i < lines->len && n_shown < MAX_LINES; i++)
    {
      const EmbLine *line = &answer->question.model->names.lines.at[lines->at[i].group];
      g_autofree char *place = line->function == function ? emb_describe_line (line) : NULL;

      if (place == NULL)
        continue;
      if (n_shown++ == 0)
        emb_panel_add_heading (panel, _ ("Hottest Lines"));
      emb_panel_add_ranked (
          panel, NULL, place,
          emb_text_percent ((double) lines->at[i].weight.period, (double) answer->total.period),
          "function.source", function);
    }
}

static void
show_function (EmbFunctionPanel *self, const EmbAnswer *answer, const Result *result)
{
  GtkBox *panel = GTK_BOX (self);
  guint32 id = result->cost.id;
  const EmbModel *model = answer->question.model;
  const EmbFunction *function = &model->names.functions.at[id];
  const EmbEventType *type = emb_answer_get_type (answer);
  EmbCost cost = result->cost;

  emb_panel_add_title (panel, function->short_label, model->binaries.at[function->binary].path);
  if (function->short_label != function->label)
    {
      GtkWidget *whole = emb_paragraph_new (function->label, "aside");

      g_object_set (whole, "lines", 4, "ellipsize", PANGO_ELLIPSIZE_END, "tooltip-text",
                    gtk_label_get_text (GTK_LABEL (whole)), NULL);
      gtk_box_append (panel, whole);
    }
  add_buttons (self);
  emb_panel_add_heading (panel, _ ("In All Its Stacks"));
  emb_panel_add_fact (panel, _ ("Total"), emb_describe_share (type, cost.total.period, answer->total.period));
  emb_panel_add_fact (panel, _ ("Self"), emb_describe_share (type, cost.self.period, answer->total.period));
  emb_panel_add_fact (panel, _ ("Seen in"), emb_describe_rows (type, cost.total.n_samples));
  add_lines (panel, answer, &result->lines, id);
  emb_panel_add_functions (panel, answer, _ ("Called By"), &result->callers, FALSE);
  emb_panel_add_functions (panel, answer, _ ("Calls"), &result->callees, FALSE);
}

static void
show (gpointer widget, EmbAnswer *answer, gpointer data)
{
  EmbFunctionPanel *self = widget;
  Result *result = data;

  if (result->cost.id != 0 && emb_panel_begin (widget, self->function == result->cost.id))
    {
      self->function = result->cost.id;
      show_function (self, answer, result);
      emb_panel_end (widget);
    }
  result_free (result);
}

static const EmbQueryFuncs query_funcs = { dup_settings, g_free, run, result_free, show };

static void
emb_function_panel_dispose (GObject *object)
{
  g_clear_object (&EMB_FUNCTION_PANEL (object)->document);
  G_OBJECT_CLASS (emb_function_panel_parent_class)->dispose (object);
}

static void
emb_function_panel_class_init (EmbFunctionPanelClass *class)
{
  G_OBJECT_CLASS (class)->dispose = emb_function_panel_dispose;
}

static void
emb_function_panel_init (EmbFunctionPanel *self)
{
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  gtk_widget_add_css_class (GTK_WIDGET (self), "inspector");
}

GtkWidget *
emb_function_panel_new (EmbDocument *document)
{
  EmbFunctionPanel *self = g_object_new (EMB_TYPE_FUNCTION_PANEL, NULL);

  self->document = g_object_ref (document);
  self->query = emb_query_attach (GTK_WIDGET (self), document, &query_funcs);

  g_signal_connect_object (document, "subject-changed", G_CALLBACK (emb_query_restart), self->query,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
