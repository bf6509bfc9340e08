/* Shows an EmbSheet, with its own scroll bars. A new sheet keeps the scroll position, the order, the open
 * branches and the selected row.
 *
 * Rows are always given by their number in emb_table_view_get_sheet(), not by their place on screen.
 *   row-selected (guint row)            the user moved to a row; a new sheet or a call below emits nothing
 *   row-activated (guint row)           double click or Enter
 *   row-menu (guint row, GMenu *menu)   append to the context menu; the row is selected by then */
#pragma once

#include <gtk/gtk.h>

#include "export/emb-sheet-order.h"

#define EMB_TYPE_TABLE_VIEW (emb_table_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbTableView, emb_table_view, EMB, TABLE_VIEW, GtkWidget)

/* @name is what a screen reader says. */
GtkWidget *emb_table_view_new (const char *name);

/* Before the first sheet. Without a call, it can be sorted. */
void emb_table_view_set_sortable (EmbTableView *self, gboolean is_sortable);
/* Until this or the user sorts it, a table is in the sheet's own order. */
void emb_table_view_sort_by (EmbTableView *self, guint column, gboolean is_descending);

/* What is said in place of an empty table. */
void emb_table_view_set_empty_text (EmbTableView *self, const char *text);

/* Adds a reference. A large sheet is sorted on a worker, and the previous one is shown until then. */
void emb_table_view_set_sheet (EmbTableView *self, EmbSheet *sheet);

/* The sheet on screen, or NULL. Its `data` is how a handler learns what a row stands for. */
EmbSheet *emb_table_view_get_sheet (EmbTableView *self);

void emb_table_view_search (EmbTableView *self, const char *text);

/* EMB_NO_ROW if there is none. */
guint32 emb_table_view_get_selected (EmbTableView *self);

/* These two take a row of the sheet that was set last. Selecting scrolls to the row and opens the branches
 * above it; EMB_NO_ROW selects nothing. */
void emb_table_view_select (EmbTableView *self, guint32 row);
void emb_table_view_set_open (EmbTableView *self, guint32 row, gboolean is_open);

/* How the rows are sorted and searched at present. */
const EmbArrangement *emb_table_view_get_arrangement (EmbTableView *self);

/* How many rows there are to scroll through, and which is at a position. */
const EmbOrder *emb_table_view_get_order (EmbTableView *self);

/* Whether a worker is still sorting. */
gboolean emb_table_view_is_busy (EmbTableView *self);
