/* The scrolling part of a table: a header, and rows that are known by their position alone.
 *
 * It has widgets for one screenful, which it refills as it scrolls. GtkColumnView keeps two hundred rows, and
 * building or refilling those stops the window for a quarter of a second. */
#pragma once

#include "app/emb-scrollable.h"
#include "app/emb-table-cell.h"
#include "app/emb-table-header.h"

#define EMB_TYPE_TABLE_GRID (emb_table_grid_get_type ())
G_DECLARE_FINAL_TYPE (EmbTableGrid, emb_table_grid, EMB, TABLE_GRID, EmbScrollable)

/* All but the first tell what the user did. */
typedef struct
{
  void (*fill) (gpointer owner, EmbTableCell *cell, guint32 position, guint column);
  void (*selected) (gpointer owner, guint32 position);
  void (*activated) (gpointer owner, guint32 position);
  void (*toggled) (gpointer owner, guint32 position);
  void (*sorted) (gpointer owner, guint column);
  void (*menu) (gpointer owner, double x, double y);
} EmbTableGridFuncs;

EmbTableGrid *emb_table_grid_new (const EmbTableGridFuncs *funcs, gpointer owner);

/* Takes the columns of @sheet, unless they are the same as before, and fills the rows anew. */
void emb_table_grid_set_content (EmbTableGrid *self, EmbSheet *sheet, guint32 n_rows, gboolean is_sortable);

/* NULL until it has content. */
EmbTableHeader *emb_table_grid_get_header (EmbTableGrid *self);

/* EMB_NO_ROW stands for none. */
guint32 emb_table_grid_get_selected (EmbTableGrid *self);
void emb_table_grid_set_selected (EmbTableGrid *self, guint32 position);

/* Takes effect with the next layout, so it may come before the first. */
void emb_table_grid_scroll_to (EmbTableGrid *self, guint32 position);
