/* The titles of a table, which decide how wide its columns are. Their borders can be dragged.
 *
 *   title-clicked (guint column)   by its index in the sheet
 *   resized ()                     the user has dragged a border */
#pragma once

#include <gtk/gtk.h>

#include "export/emb-sheet.h"

#define EMB_TYPE_TABLE_HEADER (emb_table_header_get_type ())
G_DECLARE_FINAL_TYPE (EmbTableHeader, emb_table_header, EMB, TABLE_HEADER, GtkWidget)

/* Has a title for each column of @sheet that people see. */
EmbTableHeader *emb_table_header_new (const EmbSheet *sheet, gboolean is_sortable);

/* Any other index than a shown column's takes the arrow away. */
void emb_table_header_show_sort (EmbTableHeader *self, guint column, gboolean is_descending);

/* Gives each child of @row the place of the title above it. */
void emb_table_header_allocate_cells (EmbTableHeader *self, GtkWidget *row, int height);
