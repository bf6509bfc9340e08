/* The call tree as a table, from the outermost functions down or from the running ones up. */
#include <glib/gi18n.h>

#include "app/emb-function-menu.h"
#include "app/emb-query.h"
#include "app/emb-view.h"
#include "app/emb-widgets.h"
#include "export/emb-call-tree-sheet.h"

#define TOTAL_COLUMN 1
#define MAX_OPENED_DEPTH 16
#define MIN_OPENED_SHARE 0.05

#define EMB_TYPE_CALL_TREE_VIEW (emb_call_tree_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbCallTreeView, emb_call_tree_view, EMB, CALL_TREE_VIEW, GtkBox)

struct _EmbCallTreeView
{
  GtkBox parent_instance;
  EmbQuery *query;
  GtkToggleButton *bottom_up;
  EmbTableView *table;

  /* What the top-down tree was last opened for. Nothing else opens branches behind the user's back. */
  gboolean has_opened, merged_threads;
  gsize n_filters;
};

G_DEFINE_FINAL_TYPE (EmbCallTreeView, emb_call_tree_view, GTK_TYPE_BOX)

static gpointer
dup_settings (gpointer widget)
{
  gboolean is_inverted = gtk_toggle_button_get_active (EMB_CALL_TREE_VIEW (widget)->bottom_up);

  return g_memdup2 (&is_inverted, sizeof is_inverted);
}

static gpointer
run (EmbAnswer *answer, gconstpointer is_inverted, GCancellable *cancellable)
{
  g_autoptr (EmbCallTree) tree = emb_answer_dup_tree (answer, *(const gboolean *) is_inverted, cancellable);

  return tree != NULL ? emb_call_tree_sheet_new (tree, emb_answer_get_type (answer)) : NULL;
}

static guint32
get_function (const EmbSheet *sheet, guint32 row)
{
  return emb_call_tree_get (sheet->data, row + 1).function;
}

/* A binary without symbols gives a long ladder of the same placeholder. */
static gboolean
is_nameless_run (const EmbCallTree *tree, guint32 node, guint32 child)
{
  guint32 function = emb_call_tree_get (tree, node).function;

  return emb_call_tree_get (tree, child).function == function
         && tree->model->names.functions.at[function].name == NULL;
}

static void
open_heaviest_stack (EmbCallTreeView *self, const EmbCallTree *tree)
{
  guint32 node = emb_call_tree_find_heaviest_child (tree, 0), next;

  for (; node != 0 && emb_call_tree_get (tree, node).depth < MAX_OPENED_DEPTH; node = next)
    {
      next = emb_call_tree_find_heaviest_child (tree, node);
      if (next == node || is_nameless_run (tree, node, next)
          || (double) emb_call_tree_get (tree, next).total.period
                 < MIN_OPENED_SHARE * (double) tree->total.period)
        break;
      emb_table_view_set_open (self->table, node - 1, TRUE);
    }
}

static void
show (gpointer widget, EmbAnswer *answer, gpointer result)
{
  EmbCallTreeView *self = widget;
  g_autoptr (EmbSheet) sheet = result;
  const EmbCallTree *tree = sheet->data;
  const EmbQuestion *question = &answer->question;
  gboolean was_sorted_by_total = emb_table_view_get_arrangement (self->table)->column == TOTAL_COLUMN;

  emb_table_view_set_sheet (self->table, sheet);
  if (emb_table_view_get_arrangement (self->table)->column == EMB_NO_COLUMN
      || (was_sorted_by_total && emb_table_view_get_arrangement (self->table)->column != TOTAL_COLUMN))
    emb_table_view_sort_by (self->table, TOTAL_COLUMN, TRUE);

  if (tree->is_inverted || sheet->n_rows == 0
      || (self->has_opened && self->merged_threads == question->merges_threads
          && self->n_filters == question->selection.filters.len))
    return;
  self->has_opened = TRUE;
  self->merged_threads = question->merges_threads;
  self->n_filters = question->selection.filters.len;
  open_heaviest_stack (self, tree);
}

static const EmbQueryFuncs query_funcs = { dup_settings, g_free, run, (GDestroyNotify) emb_sheet_unref,
                                           show };

static void
emb_call_tree_view_class_init (EmbCallTreeViewClass *class)
{
}

static void
emb_call_tree_view_init (EmbCallTreeView *self)
{
}

static GtkWidget *
create (EmbDocument *document)
{
  EmbCallTreeView *self =
      g_object_new (EMB_TYPE_CALL_TREE_VIEW, "orientation", GTK_ORIENTATION_VERTICAL, NULL);
  GtkBox *bar = emb_bar_new ();
  GtkToggleButton *top_down = emb_bar_add_choice (bar, _ ("Top Down"), NULL);
  GtkWidget *merge = emb_merge_button_new (document);

  self->bottom_up = emb_bar_add_choice (bar, _ ("Bottom Up"), top_down);
  gtk_widget_set_tooltip_text (GTK_WIDGET (top_down),
                               _ ("Start from the outermost functions, with their calls below"));
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->bottom_up),
                               _ ("Start from the functions that were running, with their callers below"));
  g_object_set (merge, "hexpand", TRUE, "halign", GTK_ALIGN_END, NULL);
  gtk_box_append (bar, merge);
  self->table = emb_function_table_new (_ ("Call tree"), document, get_function);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (bar));
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->table));
  self->query = emb_query_attach (GTK_WIDGET (self), document, &query_funcs);
  g_signal_connect_object (self->bottom_up, "toggled", G_CALLBACK (emb_query_restart), self->query,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}

static void
search (GtkWidget *view, const char *text)
{
  emb_table_view_search (EMB_CALL_TREE_VIEW (view)->table, text);
}

const EmbViewKind emb_view_call_tree = { "call-tree", N_ ("Call Tree"), emb_answer_has_stacks, create,
                                         search };
