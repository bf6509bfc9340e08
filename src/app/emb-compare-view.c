/* What has changed since the baseline, as a table or a flame graph; or how to get a baseline. */
#include <glib/gi18n.h>

#include "analysis/emb-comparison-words.h"
#include "app/emb-flame-graph.h"
#include "app/emb-function-menu.h"
#include "app/emb-query.h"
#include "app/emb-view.h"
#include "app/emb-widgets.h"
#include "base/emb-text.h"
#include "export/emb-comparison-sheet.h"

#define EMB_TYPE_COMPARE_VIEW (emb_compare_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbCompareView, emb_compare_view, EMB, COMPARE_VIEW, GtkBox)

struct _EmbCompareView
{
  GtkBox parent_instance;
  EmbDocument *document;
  EmbQuery *query;
  GtkWidget *bar, *kinds;
  GtkToggleButton *as_flames, *by_share;
  GtkLabel *outcome, *test;
  GtkStack *stack;
  AdwStatusPage *notice;
  GtkWidget *keep;
  GtkBox *legend;

  EmbTableView *table;
  EmbFlameGraph *graph;
};

G_DEFINE_FINAL_TYPE (EmbCompareView, emb_compare_view, GTK_TYPE_BOX)

/* Neither is set while there is no baseline. */
typedef struct
{
  EmbComparison *comparison;
  GError *error;
} Result;

static void
result_free (gpointer data)
{
  Result *result = data;

  g_clear_pointer (&result->comparison, emb_comparison_unref);
  g_clear_error (&result->error);
  g_free (result);
}

static gpointer
dup_settings (gpointer widget)
{
  gboolean by_share = gtk_toggle_button_get_active (EMB_COMPARE_VIEW (widget)->by_share);

  return g_memdup2 (&by_share, sizeof by_share);
}

static gpointer
run (EmbAnswer *answer, gconstpointer by_share, GCancellable *cancellable)
{
  const EmbQuestion *question = &answer->question;
  Result *result = g_new0 (Result, 1);

  if (question->baseline.is_set)
    result->comparison = emb_comparison_new (question->model, &question->selection, &question->baseline,
                                             *(const gboolean *) by_share, cancellable, &result->error);
  return result;
}

static guint32
get_function (const EmbSheet *sheet, guint32 row)
{
  const EmbComparison *comparison = sheet->data;

  return comparison->type != NULL ? comparison->later_functions.at[comparison->changes.at[row].function] : 0;
}

static void
show_notice (EmbCompareView *self, const char *title, const char *description)
{
  g_autofree char *printable = emb_text_printable (description);
  g_autofree char *markup = g_markup_escape_text (printable, -1);

  adw_status_page_set_title (self->notice, title);
  adw_status_page_set_description (self->notice, markup);
  gtk_label_set_text (self->outcome, "");
  gtk_stack_set_visible_child_name (self->stack, "notice");
}

static void
show_comparison (EmbCompareView *self, EmbComparison *comparison)
{
  g_autoptr (EmbSheet) sheet = emb_comparison_sheet_new (comparison, FALSE);
  g_autofree char *outcome = emb_comparison_describe_whole (comparison);
  g_autofree char *test = emb_comparison_describe_test (comparison);
  gboolean has_stacks = comparison->tree != NULL;

  gtk_label_set_text (self->outcome, outcome);
  gtk_label_set_text (self->test, test);
  emb_table_view_set_sheet (self->table, sheet);
  if (has_stacks)
    emb_flame_graph_compare (self->graph, comparison);
  if (has_stacks && emb_canvas_get_document (EMB_CANVAS (self->graph)) == NULL)
    emb_canvas_set_document (EMB_CANVAS (self->graph), self->document);
  gtk_stack_set_visible_child_name (
      self->stack, has_stacks && gtk_toggle_button_get_active (self->as_flames) ? "flames" : "table");
}

static void
show (gpointer widget, EmbAnswer *answer, gpointer data)
{
  EmbCompareView *self = widget;
  const EmbQuestion *question = &answer->question;
  g_auto (EmbSelection) earlier = emb_baseline_select (
      &(EmbBaseline){ .selection = question->baseline.selection }, question->model, &question->selection);
  gboolean is_itself = question->baseline.is_set && question->baseline.model == NULL
                       && emb_selection_equal (&earlier, &question->selection);
  Result *result = data;

  gtk_widget_set_visible (self->bar, question->baseline.is_set && !is_itself);
  gtk_widget_set_visible (self->kinds, emb_answer_has_stacks (answer));
  gtk_widget_set_visible (GTK_WIDGET (self->by_share), emb_answer_has_stacks (answer));
  gtk_widget_set_visible (self->keep, answer->tracks->tracks.len > 0);
  gtk_widget_set_visible (adw_status_page_get_child (self->notice), !is_itself);
  if (is_itself)
    show_notice (
        self, _ ("Now Select the Other Part"),
        _ ("Drag over another range of the timeline, or pick another thread, to compare it with the baseline."));
  else if (result->comparison != NULL)
    show_comparison (self, result->comparison);
  else if (result->error != NULL)
    show_notice (self, _ ("These Do Not Compare"), result->error->message);
  else
    show_notice (self, _ ("See What Changed"),
                 _ ("Compare this recording with an earlier one, or one part of it with another."));
  result_free (result);
}

static const EmbQueryFuncs query_funcs = { dup_settings, g_free, run, result_free, show };

static void
on_kind_toggled (EmbCompareView *self)
{
  if (g_str_equal (gtk_stack_get_visible_child_name (self->stack), "notice"))
    return;
  gtk_stack_set_visible_child_name (self->stack,
                                    gtk_toggle_button_get_active (self->as_flames) ? "flames" : "table");
  emb_widget_focus_content (GTK_WIDGET (self->stack));
}

static void
on_by_share_toggled (EmbCompareView *self)
{
  emb_query_restart (self->query);
}

static void
on_keep_clicked (EmbCompareView *self)
{
  emb_document_keep_as_baseline (self->document);
}

static void
emb_compare_view_class_init (EmbCompareViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  g_type_ensure (EMB_TYPE_FLAME_GRAPH);
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/compare-view.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbCompareView, bar);
  gtk_widget_class_bind_template_child (widget_class, EmbCompareView, kinds);
  gtk_widget_class_bind_template_child (widget_class, EmbCompareView, as_flames);
  gtk_widget_class_bind_template_child (widget_class, EmbCompareView, by_share);
  gtk_widget_class_bind_template_child (widget_class, EmbCompareView, outcome);
  gtk_widget_class_bind_template_child (widget_class, EmbCompareView, test);
  gtk_widget_class_bind_template_child (widget_class, EmbCompareView, stack);
  gtk_widget_class_bind_template_child (widget_class, EmbCompareView, notice);
  gtk_widget_class_bind_template_child (widget_class, EmbCompareView, keep);
  gtk_widget_class_bind_template_child (widget_class, EmbCompareView, legend);
  gtk_widget_class_bind_template_child (widget_class, EmbCompareView, graph);
  gtk_widget_class_bind_template_callback (widget_class, on_kind_toggled);
  gtk_widget_class_bind_template_callback (widget_class, on_by_share_toggled);
  gtk_widget_class_bind_template_callback (widget_class, on_keep_clicked);
}

static void
emb_compare_view_init (EmbCompareView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  for (EmbVerdict verdict = EMB_VERDICT_BETTER; verdict <= EMB_VERDICT_WORSE; verdict++)
    {
      gtk_box_append (self->legend, emb_swatch_new (EMB_INK_BETTER + verdict));
      gtk_box_append (self->legend, emb_label_new (emb_verdict_get_title (verdict), "dim-label"));
    }
}

static GtkWidget *
create (EmbDocument *document)
{
  EmbCompareView *self = g_object_new (EMB_TYPE_COMPARE_VIEW, NULL);

  self->document = document; /* held by the table */
  self->table = emb_function_table_new (_ ("Changes"), document, get_function);
  gtk_stack_add_named (self->stack, GTK_WIDGET (self->table), "table");
  gtk_stack_set_visible_child_name (self->stack, "table");
  self->query = emb_query_attach (GTK_WIDGET (self), document, &query_funcs);
  return GTK_WIDGET (self);
}

static void
search (GtkWidget *view, const char *text)
{
  emb_table_view_search (EMB_COMPARE_VIEW (view)->table, text);
  emb_flame_graph_search (EMB_COMPARE_VIEW (view)->graph, text);
}

static gboolean
applies (const EmbAnswer *answer)
{
  return emb_answer_has_stacks (answer) || answer->counters.len > 0 || answer->question.baseline.is_set;
}

const EmbViewKind emb_view_compare = { "compare", N_ ("Compare"), applies, create, search };
