/* One cell of a table: a line of text, a bar behind it, and in a tree an indented arrow.
 *
 * It draws these itself and asks for no size, so filling it never causes a layout. */
#pragma once

#include <gtk/gtk.h>

#include "export/emb-sheet.h"

#define EMB_TABLE_CELL_PADDING 8

#define EMB_TYPE_TABLE_CELL (emb_table_cell_get_type ())
G_DECLARE_FINAL_TYPE (EmbTableCell, emb_table_cell, EMB, TABLE_CELL, GtkWidget)

GtkWidget *emb_table_cell_new (EmbSheetUnit unit);

/* @cell has a label. */
void emb_table_cell_show (EmbTableCell *self, const EmbCell *cell);
void emb_table_cell_show_branch (EmbTableCell *self, guint depth, gboolean has_children, gboolean is_open);

const char *emb_table_cell_get_text (EmbTableCell *self);
gboolean emb_table_cell_has_arrow_at (EmbTableCell *self, double x);
