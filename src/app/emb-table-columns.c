#include "app/emb-table-columns.h"

#include <glib/gi18n.h>

#define INDEX_KEY "emb-column"
#define CELL_PADDING 18
#define SORT_ARROW_WIDTH 18

gboolean
emb_table_columns_fit (const EmbSheet *a, const EmbSheet *b)
{
  if (a->n_columns != b->n_columns || emb_sheet_get_tree_column (a) != emb_sheet_get_tree_column (b))
    return FALSE;
  for (guint i = 0; i < a->n_columns; i++)
    if (a->columns[i].title != b->columns[i].title || a->columns[i].tip != b->columns[i].tip
        || a->columns[i].unit != b->columns[i].unit)
      return FALSE;
  return TRUE;
}

guint
emb_table_columns_get_index (gpointer object)
{
  return GPOINTER_TO_UINT (g_object_get_data (object, INDEX_KEY));
}

/* GTK 4.8 does not tell which column sorts. So each has a sorter that notes on its first item that it was
 * asked, and the view's own sorter is asked once. */
static gint
note_column (gconstpointer a, gconstpointer b, gpointer index)
{
  g_object_set_data ((GObject *) a, INDEX_KEY, index);
  return -1;
}

guint
emb_table_columns_get_sort (GtkColumnView *view, gboolean *is_descending)
{
  g_autoptr (GObject) a = g_object_new (G_TYPE_OBJECT, NULL);
  g_autoptr (GObject) b = g_object_new (G_TYPE_OBJECT, NULL);
  GtkOrdering ordering = gtk_sorter_compare (gtk_column_view_get_sorter (view), a, b);

  *is_descending = ordering == GTK_ORDERING_LARGER;
  return ordering != GTK_ORDERING_EQUAL ? emb_table_columns_get_index (a) : EMB_NO_COLUMN;
}

void
emb_table_columns_set_sort (GtkColumnView *view, guint index, gboolean is_descending)
{
  GListModel *columns = gtk_column_view_get_columns (view);

  /* Sorting by another column would leave the arrow on the present one. */
  gtk_column_view_sort_by_column (view, NULL, GTK_SORT_ASCENDING);
  for (guint i = 0; i < g_list_model_get_n_items (columns); i++)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, i);

      if (emb_table_columns_get_index (column) == index && gtk_column_view_column_get_sorter (column) != NULL)
        gtk_column_view_sort_by_column (view, column,
                                        is_descending ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);
    }
}

static int
measure_text (GtkColumnView *view, const char *text)
{
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (view), text);
  int width;

  pango_layout_get_pixel_size (layout, &width, NULL);
  return width;
}

/* Widths are fixed, so that columns keep still while rows scroll by. */
static int
get_width (GtkColumnView *view, const EmbSheetColumn *column, gboolean is_sortable)
{
  guint usual = column->unit <= EMB_AS_CODE ? 16 : column->unit == EMB_AS_EXACT ? 8 : 7;
  int cells = measure_text (view, "0") * (int) (column->width > 0 ? column->width : usual);

  return MAX (cells, measure_text (view, _ (column->title)) + (is_sortable ? SORT_ARROW_WIDTH : 0))
         + CELL_PADDING;
}

static void
add_column (GtkColumnView *view, const EmbSheetColumn *described, guint index, gboolean is_sortable)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  g_autoptr (GtkColumnViewColumn) column = gtk_column_view_column_new (_ (described->title), factory);
  g_autoptr (GtkCustomSorter) sorter = gtk_custom_sorter_new (note_column, GUINT_TO_POINTER (index), NULL);
  GtkWidget *title, *content;

  g_object_set_data (G_OBJECT (factory), INDEX_KEY, GUINT_TO_POINTER (index));
  g_object_set_data (G_OBJECT (column), INDEX_KEY, GUINT_TO_POINTER (index));
  g_object_set (column, "resizable", TRUE, "expand", described->expands, "fixed-width",
                get_width (view, described, is_sortable), "sorter", is_sortable ? sorter : NULL, NULL);
  gtk_column_view_append_column (view, column);

  /* A title has no properties for these. */
  title = gtk_widget_get_last_child (gtk_widget_get_first_child (GTK_WIDGET (view)));
  content = gtk_widget_get_first_child (title);
  if (described->tip != NULL)
    gtk_widget_set_tooltip_text (title, _ (described->tip));
  if (described->unit >= EMB_AS_ID && GTK_IS_BOX (content))
    {
      gtk_widget_set_halign (content, GTK_ALIGN_END);
      gtk_box_reorder_child_after (GTK_BOX (content), gtk_widget_get_last_child (content), NULL);
    }
}

void
emb_table_columns_build (GtkColumnView *view, const EmbSheet *sheet, gboolean is_sortable)
{
  GListModel *columns = gtk_column_view_get_columns (view);

  gtk_column_view_sort_by_column (view, NULL, GTK_SORT_ASCENDING);
  while (g_list_model_get_n_items (columns) > 0)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, 0);

      gtk_column_view_remove_column (view, column);
    }
  for (guint i = 0; i < sheet->n_columns; i++)
    if (sheet->columns[i].title != NULL)
      add_column (view, &sheet->columns[i], i, is_sortable);
}
