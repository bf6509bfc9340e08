#include "app/emb-function-menu.h"

#include <glib/gi18n.h>

#include "app/emb-view.h"
#include "base/emb-text.h"

#define MAX_NAME_LENGTH 32

static const EmbModel *
get_model (EmbDocument *document)
{
  return emb_document_get_answer (document)->question.model;
}

/* A menu may outlast the names that it was made for. */
static gboolean
is_function (EmbDocument *document, guint32 function)
{
  return function != 0 && function < get_model (document)->names.functions.len;
}

gboolean
emb_function_source_applies (EmbDocument *document)
{
  for (const EmbViewKind *const *kind = emb_view_kinds; *kind != NULL; kind++)
    if (g_str_equal ((*kind)->name, "source"))
      return (*kind)->applies (emb_document_get_answer (document));
  return FALSE;
}

static void
open_source (GSimpleAction *action, GVariant *target, gpointer document)
{
  if (is_function (document, g_variant_get_uint32 (target)))
    emb_document_open_function (document, g_variant_get_uint32 (target));
}

static void
add_filter (GSimpleAction *action, GVariant *target, gpointer document)
{
  guint32 kind, function;

  g_variant_get (target, "(uu)", &kind, &function);
  if (is_function (document, function))
    emb_document_add_filter (document, emb_stack_filter_for_function (kind, get_model (document), function));
}

static void
copy_name (GSimpleAction *action, GVariant *target, gpointer document)
{
  if (is_function (document, g_variant_get_uint32 (target)))
    gdk_clipboard_set_text (gdk_display_get_clipboard (gdk_display_get_default ()),
                            get_model (document)->names.functions.at[g_variant_get_uint32 (target)].label);
}

void
emb_function_actions_install (GtkWidget *widget, EmbDocument *document)
{
  static const GActionEntry entries[] = {
    { "source", open_source, "u" },
    { "filter", add_filter, "(uu)" },
    { "copy", copy_name, "u" },
  };
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();

  g_action_map_add_action_entries (G_ACTION_MAP (actions), entries, G_N_ELEMENTS (entries), document);
  gtk_widget_insert_action_group (widget, "function", G_ACTION_GROUP (actions));
}

static void
append (GMenu *menu, const char *label, const char *action, GVariant *target)
{
  g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);

  g_menu_item_set_action_and_target_value (item, action, target);
  g_menu_append_item (menu, item);
}

static char *
describe_collapse (const char *binary)
{
  g_autofree char *shorter = emb_text_excerpt (binary, MAX_NAME_LENGTH);
  g_autoptr (GString) name = g_string_new (shorter);

  /* One underscore would mark a mnemonic. */
  g_string_replace (name, "_", "__", 0);
  return g_strdup_printf (_ ("Co_llapse %s"), name->str);
}

static void
append_items (GMenu *menu, EmbDocument *document, guint32 function)
{
  static const char *const labels[EMB_N_FILTER_KINDS] = {
    [EMB_FILTER_FOCUS] = N_ ("_Focus on This Function"),
    [EMB_FILTER_MERGE] = N_ ("_Merge Into Its Callers"),
    [EMB_FILTER_COLLAPSE_RECURSION] = N_ ("Collapse Its _Recursion"),
    [EMB_FILTER_DROP] = N_ ("_Drop Stacks With It"),
  };
  g_autoptr (GMenu) filters = g_menu_new ();

  if (!is_function (document, function))
    return;
  if (emb_function_source_applies (document))
    append (menu, _ ("Show _Source"), "function.source", g_variant_new_uint32 (function));
  append (menu, _ ("Copy _Name"), "function.copy", g_variant_new_uint32 (function));
  for (EmbFilterKind kind = 0; kind < EMB_N_FILTER_KINDS; kind++)
    {
      const char *name = emb_stack_filter_for_function (kind, get_model (document), function).name;
      g_autofree char *label = NULL;

      if (name == NULL)
        continue;
      label = labels[kind] != NULL ? g_strdup (_ (labels[kind])) : describe_collapse (name);
      append (filters, label, "function.filter", g_variant_new ("(uu)", kind, function));
    }
  g_menu_append_section (menu, NULL, G_MENU_MODEL (filters));
}

static void
remove_popover (gpointer popover)
{
  if (gtk_widget_get_parent (popover) != NULL)
    gtk_widget_unparent (popover);
  g_object_unref (popover);
}

static void
restore_tooltip (GtkWidget *widget)
{
  gtk_widget_set_has_tooltip (widget, TRUE);
}

/* The chosen item's action runs after the menu has closed, and needs it in place. */
static void
on_closed (GtkWidget *popover)
{
  g_idle_add_once (remove_popover, g_object_ref (popover));
}

void
emb_function_menu_popup (GtkWidget *widget, EmbDocument *document, guint32 function, double x, double y)
{
  /* A box's layout presents the popovers among its children, which that of a canvas does not. */
  GtkWidget *box = gtk_widget_get_ancestor (widget, GTK_TYPE_BOX), *popover;
  g_autoptr (GMenu) menu = g_menu_new ();

  if (!is_function (document, function))
    return;
  append_items (menu, document, function);
  popover = gtk_popover_menu_new_from_model (G_MENU_MODEL (menu));
  gtk_widget_translate_coordinates (widget, box, x, y, &x, &y);
  g_object_set (popover, "has-arrow", FALSE, "halign", GTK_ALIGN_START, "pointing-to",
                &(GdkRectangle){ (int) x, (int) y, 1, 1 }, NULL);
  g_signal_connect (popover, "closed", G_CALLBACK (on_closed), NULL);
  /* A tooltip that is about to appear would cover the menu. */
  if (gtk_widget_get_has_tooltip (widget))
    g_signal_connect_object (popover, "closed", G_CALLBACK (restore_tooltip), widget, G_CONNECT_SWAPPED);
  gtk_widget_set_has_tooltip (widget, FALSE);
  gtk_widget_set_parent (popover, box);
  gtk_popover_popup (GTK_POPOVER (popover));
}

typedef struct
{
  EmbDocument *document;
  EmbRowFunction get_function;
} Binding;

static guint32
get_row_function (EmbTableView *table, guint32 row, const Binding *binding)
{
  guint32 function = row != EMB_NO_ROW ? binding->get_function (emb_table_view_get_sheet (table), row) : 0;

  return is_function (binding->document, function) ? function : 0;
}

static void
on_row_selected (EmbTableView *table, guint row, const Binding *binding)
{
  emb_document_inspect (binding->document,
                        (EmbSubject){ .function = get_row_function (table, row, binding) });
}

static void
on_row_activated (EmbTableView *table, guint row, const Binding *binding)
{
  guint32 function = get_row_function (table, row, binding);

  if (function != 0)
    emb_document_open_function (binding->document, function);
}

static void
on_row_menu (EmbTableView *table, guint row, GMenu *menu, const Binding *binding)
{
  append_items (menu, binding->document, get_row_function (table, row, binding));
}

static void
binding_free (gpointer binding)
{
  g_object_unref (((Binding *) binding)->document);
  g_free (binding);
}

EmbTableView *
emb_function_table_new (const char *name, EmbDocument *document, EmbRowFunction get_function)
{
  EmbTableView *table = EMB_TABLE_VIEW (emb_table_view_new (name));
  Binding *binding = g_new (Binding, 1);

  *binding = (Binding){ g_object_ref (document), get_function };
  g_object_set_data_full (G_OBJECT (table), "emb-function-binding", binding, binding_free);
  g_signal_connect (table, "row-selected", G_CALLBACK (on_row_selected), binding);
  g_signal_connect (table, "row-activated", G_CALLBACK (on_row_activated), binding);
  g_signal_connect (table, "row-menu", G_CALLBACK (on_row_menu), binding);
  emb_table_view_set_empty_text (table,
                                 _ ("Nothing selected was sampled. Widen the range, or remove a filter."));
  return table;
}
