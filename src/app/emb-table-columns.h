/* The columns of a GtkColumnView that shows a sheet: their titles, widths and order of sorting. */
#pragma once

#include <gtk/gtk.h>

#include "export/emb-sheet-order.h"

/* Whether the same columns serve both sheets. */
gboolean emb_table_columns_fit (const EmbSheet *a, const EmbSheet *b);

/* Replaces the columns with the titled ones of @sheet. Each gets a GtkSignalListItemFactory, which
 * emb_table_columns_get_index() knows. */
void emb_table_columns_build (GtkColumnView *view, const EmbSheet *sheet, gboolean is_sortable);

/* The sheet's column for a GtkColumnViewColumn or its factory. */
guint emb_table_columns_get_index (gpointer object);

/* Returns the sheet's column that the headers sort by, or EMB_NO_COLUMN. */
guint emb_table_columns_get_sort (GtkColumnView *view, gboolean *is_descending);
void emb_table_columns_set_sort (GtkColumnView *view, guint index, gboolean is_descending);
