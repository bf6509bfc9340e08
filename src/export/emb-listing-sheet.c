#include "export/emb-listing.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"

#define TAB_WIDTH 8

enum
{
  COLUMN_FILE,
  COLUMN_LINE,
  COLUMN_SELF,
  COLUMN_SHARE,
  COLUMN_TOTAL,
  COLUMN_SAMPLES,
  COLUMN_ADDRESS,
  COLUMN_PLACE,
  COLUMN_ARROW,
  COLUMN_TEXT,
  COLUMN_INLINED,
  COLUMN_CALLEE,
  N_COLUMNS
};

static void
set_period (const EmbListing *self, EmbCell *cell, guint64 period)
{
  emb_cell_set_uint (cell, period);
  if (cell->wants_label)
    cell->label = period > 0 ? emb_describe_period (self->annotation->type, period) : g_strdup ("");
}

static void
set_text (const EmbListingRow *row, EmbCell *cell)
{
  GString *label;

  emb_cell_set_text (cell, row->text);
  if (!cell->wants_label || row->text == NULL)
    return;
  label = g_string_new (row->kind == EMB_LISTING_INSTRUCTION ? "  " : "");
  for (const char *at = row->text; *at != '\0'; at++)
    if (*at == '\t')
      g_string_append_printf (label, "%*s", (int) (TAB_WIDTH - label->len % TAB_WIDTH), "");
    else
      g_string_append_c (label, *at);
  cell->label = g_string_free (label, FALSE);
}

static void
get_cell (gpointer data, guint32 index, guint column, EmbCell *cell)
{
  const EmbListing *self = data;
  const EmbAnnotation *annotation = self->annotation;
  const EmbListingRow *row = &self->rows.at[index];
  const EmbInstruction *instruction = row->instruction;
  EmbPlaceCost cost = row->cost != NULL ? *row->cost : (EmbPlaceCost){ 0 };

  if (column == COLUMN_FILE)
    emb_cell_set_text (cell, annotation->files.at[row->file].path);
  else if (column == COLUMN_SELF || column == COLUMN_TOTAL)
    set_period (self, cell, column == COLUMN_SELF ? cost.self.period : cost.total.period);
  else if (column == COLUMN_SHARE && cost.self.period > 0)
    emb_cell_set_share (cell, (double) cost.self.period, (double) annotation->whole);
  else if (column == COLUMN_SAMPLES)
    emb_cell_set_uint (cell, cost.self.n_samples);
  else if (column == COLUMN_ADDRESS && instruction != NULL)
    emb_cell_set_uint (cell, instruction->address);
  else if (column == COLUMN_PLACE && instruction != NULL)
    emb_cell_take_text (cell, g_strdup_printf ("%" G_GINT64_MODIFIER "x", instruction->address));
  else if ((column == COLUMN_LINE || column == COLUMN_PLACE) && row->line != 0)
    emb_cell_set_uint (cell, row->line);
  else if (column == COLUMN_ARROW && row->jump != EMB_NO_ROW)
    emb_cell_set_text (cell, row->jump <= index ? "↑" : "↓");
  else if (column == COLUMN_TEXT)
    set_text (row, cell);
  else if (column == COLUMN_INLINED && instruction != NULL)
    emb_cell_set_text (cell, instruction->inlined);
  else if (column == COLUMN_CALLEE)
    emb_cell_set_text (cell, annotation->model->names.functions.at[cost.callee].label);
}

EmbSheet *
emb_listing_to_sheet (EmbListing *self)
{
  static const EmbSheetFuncs funcs = { get_cell, (GDestroyNotify) emb_listing_free };
  const EmbSheetColumn columns[N_COLUMNS + 1] = {
    [COLUMN_FILE] = { "file" },
    [COLUMN_LINE] = { "line", NULL, EMB_AS_ID },
    [COLUMN_SELF] = { "self", N_ ("Self"), EMB_AS_COUNT },
    [COLUMN_SHARE] = { NULL, N_ ("Share"), EMB_AS_SHARE },
    [COLUMN_TOTAL] = { "total", N_ ("Total"), EMB_AS_COUNT },
    [COLUMN_SAMPLES] = { "samples", NULL, EMB_AS_EXACT },
    [COLUMN_ADDRESS] = { "address", NULL, EMB_AS_ID },
    [COLUMN_PLACE] = { NULL, self->is_assembly ? N_ ("Address") : N_ ("Line"), EMB_AS_ID },
    [COLUMN_ARROW] = { NULL, " " },
    [COLUMN_TEXT] = { "text", self->is_assembly ? N_ ("Instruction") : N_ ("Source"), EMB_AS_CODE },
    [COLUMN_INLINED] = { "inlined" },
    [COLUMN_CALLEE] = { "callee" },
  };

  return emb_sheet_new (columns, self->rows.len, &funcs, self);
}
