#include "export/emb-lock-sheet.h"

#include <glib/gi18n.h>

#include "base/emb-text.h"

typedef struct
{
  EmbModel *model;
  EmbLocksBy by;
  EmbLockUses uses;
} Data;

enum
{
  CALLER,
  LOCK,
  TYPE,
  CONTENTIONS,
  TOTAL,
  MEAN,
  LONGEST,
  LONGEST_START,
  NAME,
  N_COLUMNS
};

static const EmbSheetColumn all_columns[N_COLUMNS + 1] = {
  { "caller", N_ ("Caller"), .width = 14, .expands = TRUE },
  { "lock", N_ ("Lock"), EMB_AS_CODE, 18 },
  { "type", N_ ("Type"), .width = 7 },
  { "contentions", N_ ("Waits"), EMB_AS_COUNT, .tip = N_ ("How often the lock was contended") },
  { "total_wait_ns", N_ ("Total"), EMB_AS_DURATION },
  { "mean_wait_ns", N_ ("Mean"), EMB_AS_DURATION },
  { "max_wait_ns", N_ ("Longest"), EMB_AS_DURATION },
  { "max_wait_start_ns" },
  { "name" },
};

static void
get_cell (gpointer data, guint32 row, guint column, EmbCell *cell)
{
  const Data *self = data;
  const EmbLockUse *use = &self->uses.at[row];
  const EmbContention *longest = &self->model->resources.contentions.at[use->longest];
  const EmbFunction *caller = &self->model->names.functions.at[use->function];
  const guint64 counts[N_COLUMNS] = {
    [CONTENTIONS] = use->n_contentions,
    [TOTAL] = use->total_ns,
    [LONGEST] = use->max_ns,
    [MEAN] = use->total_ns / use->n_contentions,
    [LONGEST_START] = longest->start_ns,
  };

  if (column == CALLER)
    {
      emb_cell_set_text (cell, caller->name);
      if (cell->wants_label)
        cell->label = emb_text_printable (caller->label != NULL ? caller->label : _ ("[no stack]"));
    }
  else if (column == TYPE)
    emb_cell_set_text (cell, longest->name == NULL ? emb_lock_flags_get_name (use->flags) : NULL);
  else if (column != LOCK && column != NAME)
    emb_cell_set_uint (cell, counts[column]);
  else if (self->by != EMB_LOCKS_BY_CALLER && column == NAME)
    emb_cell_set_text (cell, longest->name);
  else if (self->by != EMB_LOCKS_BY_CALLER)
    {
      emb_cell_take_text (cell, g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", longest->lock));
      if (cell->wants_label && longest->name != NULL)
        cell->label = emb_text_printable (longest->name);
    }
  if (column == TOTAL)
    cell->bar = (double) use->total_ns / (double) MAX (self->uses.at[0].total_ns, 1);
}

static guint64
get_id (gpointer data, guint32 row)
{
  return ((const Data *) data)->uses.at[row].key;
}

static void
free_data (gpointer data)
{
  Data *self = data;

  emb_column_clear (&self->uses);
  emb_model_unref (self->model);
  g_free (self);
}

EmbSheet *
emb_lock_sheet_new (EmbModel *model, const EmbSelection *selection, EmbLocksBy by, GCancellable *cancellable)
{
  static const EmbSheetFuncs funcs = { get_cell, free_data, get_id };
  Data self = { emb_model_ref (model), by, emb_locks (model, selection, by, cancellable) };
  EmbSheetColumn columns[N_COLUMNS + 1];

  memcpy (columns, all_columns, sizeof columns);
  if (by != EMB_LOCKS_BY_BOTH)
    columns[by == EMB_LOCKS_BY_LOCK ? CALLER : LOCK].title = NULL;
  columns[LOCK].expands = by == EMB_LOCKS_BY_LOCK;
  return emb_sheet_new (columns, self.uses.len, &funcs, g_memdup2 (&self, sizeof self));
}

const EmbLockUse *
emb_lock_sheet_get_use (const EmbSheet *sheet, guint32 row)
{
  return &((const Data *) sheet->data)->uses.at[row];
}

const EmbContention *
emb_lock_sheet_get_longest (const EmbSheet *sheet, guint32 row)
{
  const Data *self = sheet->data;

  return &self->model->resources.contentions.at[self->uses.at[row].longest];
}
