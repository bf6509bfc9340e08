/* The table of functions, on their own or in groups. */
#include <glib/gi18n.h>

#include "app/emb-function-menu.h"
#include "app/emb-query.h"
#include "app/emb-view.h"
#include "app/emb-widgets.h"
#include "export/emb-breakdown-sheet.h"

#define EMB_TYPE_FUNCTIONS_VIEW (emb_functions_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbFunctionsView, emb_functions_view, EMB, FUNCTIONS_VIEW, GtkBox)

struct _EmbFunctionsView
{
  GtkBox parent_instance;
  EmbDocument *document;
  EmbQuery *query;
  GtkDropDown *grouping;
  GtkToggleButton *all_events;
  EmbTableView *table;
  gboolean seeks_subject; /* in the next sheet */
};

G_DEFINE_FINAL_TYPE (EmbFunctionsView, emb_functions_view, GTK_TYPE_BOX)

typedef struct
{
  EmbBreakdownBy by;
  EmbBreakdownFlags flags;
} Settings;

static gpointer
dup_settings (gpointer widget)
{
  /* As in the drop-down. */
  static const EmbBreakdownBy groupings[] = { EMB_BY_FUNCTION, EMB_BY_BINARY, EMB_BY_THREAD,
                                              EMB_BY_PROCESS,  EMB_BY_CPU,    EMB_BY_FILE };
  EmbFunctionsView *self = widget;
  Settings settings = { groupings[gtk_drop_down_get_selected (self->grouping)], EMB_BREAKDOWN_NESTED };

  if (gtk_toggle_button_get_active (self->all_events))
    settings.flags |= EMB_BREAKDOWN_ALL_EVENTS;
  return g_memdup2 (&settings, sizeof settings);
}

static gpointer
run (EmbAnswer *answer, gconstpointer data, GCancellable *cancellable)
{
  const Settings *settings = data;

  if (settings->by == EMB_BY_FUNCTION && !(settings->flags & EMB_BREAKDOWN_ALL_EVENTS))
    return emb_breakdown_sheet_new (emb_breakdown_new_for_costs (answer->question.model,
                                                                 emb_answer_get_type (answer),
                                                                 &answer->functions, answer->total.period),
                                    FALSE);
  return emb_breakdown_sheet_new (emb_breakdown_new (answer->question.model, &answer->question.selection,
                                                     settings->by, settings->flags, cancellable),
                                  FALSE);
}

static guint32
get_function (const EmbSheet *sheet, guint32 row)
{
  return emb_breakdown_sheet_get (sheet)->rows.at[row].function;
}

static void
select_subject (EmbFunctionsView *self, const EmbSheet *sheet)
{
  guint32 function = emb_document_get_subject (self->document)->function;

  self->seeks_subject = FALSE;
  for (guint32 row = 0; function != 0 && row < sheet->n_rows; row++)
    if (get_function (sheet, row) == function)
      {
        emb_table_view_select (self->table, row);
        return;
      }
}

static void
show (gpointer widget, EmbAnswer *answer, gpointer result)
{
  EmbFunctionsView *self = widget;
  g_autoptr (EmbSheet) sheet = result;
  const EmbModel *model = answer->question.model;
  guint n_events = answer->question.selection.measure != 0;

  for (gsize i = 0; i < model->types.len; i++)
    n_events += model->types.at[i].n_stacks > 0;
  gtk_widget_set_visible (GTK_WIDGET (self->all_events), n_events > 1);
  emb_table_view_set_sheet (self->table, sheet);
  for (guint i = 0;
       i < sheet->n_columns && emb_table_view_get_arrangement (self->table)->column == EMB_NO_COLUMN; i++)
    if (g_strcmp0 (sheet->columns[i].key, "self") == 0)
      emb_table_view_sort_by (self->table, i, TRUE);
  if (self->seeks_subject)
    select_subject (self, sheet);
}

static const EmbQueryFuncs query_funcs = { dup_settings, g_free, run, (GDestroyNotify) emb_sheet_unref,
                                           show };

static void
on_settings_changed (EmbFunctionsView *self)
{
  emb_query_restart (self->query);
}

/* The selected row follows a function that was picked elsewhere. */
static void
on_subject_changed (EmbFunctionsView *self)
{
  guint32 function = emb_document_get_subject (self->document)->function;
  guint32 row = emb_table_view_get_selected (self->table);

  if (function == 0
      || (row != EMB_NO_ROW && get_function (emb_table_view_get_sheet (self->table), row) == function))
    return;
  self->seeks_subject = TRUE;
  emb_query_restart (self->query);
}

/* The target, a grouping and an id, becomes the selection's thread, process or CPU. */
static void
narrow (GtkWidget *widget, const char *action, GVariant *target)
{
  EmbDocument *document = EMB_FUNCTIONS_VIEW (widget)->document;
  g_auto (EmbSelection) selection = emb_selection_copy (emb_document_get_selection (document));
  EmbIdSet *ids;
  guint32 by;
  gint32 id;

  g_variant_get (target, "(ui)", &by, &id);
  ids = by == EMB_BY_THREAD ? &selection.tids : by == EMB_BY_PROCESS ? &selection.pids : &selection.cpus;
  emb_column_clear (ids);
  emb_column_append (ids, id);
  emb_document_select (document, &selection, FALSE);
}

static void
on_row_menu (EmbFunctionsView *self, guint index, GMenu *menu)
{
  const EmbBreakdown *breakdown = emb_breakdown_sheet_get (emb_table_view_get_sheet (self->table));
  const EmbBreakdownRow *row = &breakdown->rows.at[index];
  EmbBreakdownBy by = breakdown->by;
  g_autoptr (GMenuItem) item = NULL;
  gint32 id;

  if (row->function != 0 || by < EMB_BY_THREAD || by > EMB_BY_CPU)
    return;
  id = by == EMB_BY_CPU      ? (gint32) row->group
       : by == EMB_BY_THREAD ? breakdown->model->tasks.at[row->group].tid
                             : breakdown->model->tasks.at[row->group].pid;
  if (id == (by == EMB_BY_CPU ? EMB_NO_CPU : EMB_NO_ID))
    return;
  item = g_menu_item_new (by == EMB_BY_CPU      ? _ ("_Select Only This CPU")
                          : by == EMB_BY_THREAD ? _ ("_Select Only This Thread")
                                                : _ ("_Select Only This Process"),
                          NULL);
  g_menu_item_set_action_and_target (item, "functions.narrow", "(ui)", by, id);
  g_menu_append_item (menu, item);
}

static void
on_row_activated (EmbFunctionsView *self, guint row)
{
  if (emb_sheet_has_children (emb_table_view_get_sheet (self->table), row)
      && !emb_table_view_is_busy (self->table))
    emb_table_view_set_open (self->table, row, TRUE);
}

static void
emb_functions_view_class_init (EmbFunctionsViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/functions-view.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbFunctionsView, grouping);
  gtk_widget_class_bind_template_child (widget_class, EmbFunctionsView, all_events);
  gtk_widget_class_bind_template_callback (widget_class, on_settings_changed);
  gtk_widget_class_install_action (widget_class, "functions.narrow", "(ui)", narrow);
}

static void
emb_functions_view_init (EmbFunctionsView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  emb_drop_down_set_name (self->grouping, _ ("Grouping"));
  self->seeks_subject = TRUE;
}

static GtkWidget *
create (EmbDocument *document)
{
  EmbFunctionsView *self = g_object_new (EMB_TYPE_FUNCTIONS_VIEW, NULL);

  self->document = document; /* held by the table */
  self->table = emb_function_table_new (_ ("Functions"), document, get_function);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->table));
  self->query = emb_query_attach (GTK_WIDGET (self), document, &query_funcs);
  g_signal_connect_swapped (self->table, "row-menu", G_CALLBACK (on_row_menu), self);
  g_signal_connect_swapped (self->table, "row-activated", G_CALLBACK (on_row_activated), self);
  g_signal_connect_object (document, "subject-changed", G_CALLBACK (on_subject_changed), self,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}

static void
search (GtkWidget *view, const char *text)
{
  emb_table_view_search (EMB_FUNCTIONS_VIEW (view)->table, text);
}

const EmbViewKind emb_view_functions = { "functions", N_ ("Functions"), emb_answer_has_stacks, create,
                                         search };
