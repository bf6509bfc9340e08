/* One cell of an EmbTableView: a label over an optional bar, indented behind an arrow in a tree.
 *
 * It emits `toggled` when its arrow is clicked. */
#pragma once

#include <gtk/gtk.h>

#include "export/emb-sheet.h"

#define EMB_TYPE_TABLE_CELL (emb_table_cell_get_type ())
G_DECLARE_FINAL_TYPE (EmbTableCell, emb_table_cell, EMB, TABLE_CELL, GtkWidget)

GtkWidget *emb_table_cell_new (EmbSheetUnit unit, gboolean is_in_tree);
void emb_table_cell_show (EmbTableCell *self, const EmbCell *cell);
void emb_table_cell_show_branch (EmbTableCell *self, guint depth, gboolean has_children, gboolean is_open);
