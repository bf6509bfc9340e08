/* The cells that all tables of functions have in common. */
#pragma once

#include <glib/gi18n.h>

#include "export/emb-sheet.h"
#include "model/emb-model.h"

#define EMB_NAME_WIDTH 20
#define EMB_BINARY_WIDTH 14

#define EMB_SELF_TIP N_ ("Spent in the function itself")
#define EMB_TOTAL_TIP N_ ("Spent in the function and in all that it called")

/* How the sums of an event's periods read. */
EmbSheetUnit emb_sheet_unit_for_type (const EmbEventType *type);

/* The value is the whole name or path, and people read a short one. Function 0 leaves the cell empty. */
void emb_cell_set_function (EmbCell *self, const EmbModel *model, guint32 function);
void emb_cell_set_path (EmbCell *self, const char *path);

/* Both dim a zero. */
void emb_cell_set_cost (EmbCell *self, guint64 period);
void emb_cell_set_cost_share (EmbCell *self, guint64 period, guint64 whole);
