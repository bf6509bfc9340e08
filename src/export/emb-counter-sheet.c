#include "export/emb-counter-sheet.h"

#include <glib/gi18n.h>

#include "base/emb-map.h"

enum
{
  COLUMN_EVENT,
  COLUMN_GROUP,

  COLUMN_VALUE,
  COLUMN_UNIT,
  COLUMN_EXACT,
  COLUMN_COVERAGE,
  COLUMN_METRIC,
};

typedef struct
{
  EmbModel *model;
  EmbCounterTable rows;
  guint64 *peaks; /* by counter; NULL unless the rows are split */
} Table;

static void
get_cell (gpointer data, guint32 index, guint column, EmbCell *cell)
{
  const Table *self = data;
  const EmbCounterRow *row = &self->rows.at[index];
  const EmbCounter *counter = &self->model->counters.counters.at[row->counter];
  gboolean is_counted = row->status == EMB_COUNT_COUNTED;

  cell->tone = is_counted ? EMB_TONE_PLAIN : EMB_TONE_DIM;
  if (column == COLUMN_EVENT || column == COLUMN_UNIT)
    emb_cell_set_text (cell, column == COLUMN_EVENT ? counter->name : counter->unit);
  else if (column == COLUMN_GROUP)
    emb_cell_take_text (cell, emb_counter_group_describe (&row->group, self->model));
  else if (column == COLUMN_VALUE || (column == COLUMN_EXACT && is_counted))
    {
      if (is_counted)
        emb_cell_set_double (cell, row->value);
      if (self->peaks != NULL && column == COLUMN_VALUE)
        cell->bar = (double) row->count / (double) MAX (self->peaks[row->counter], 1);
      cell->label = cell->wants_label
                        ? emb_counter_row_describe_value (row, self->model, column == COLUMN_EXACT)
                        : NULL;
    }
  else if (column == COLUMN_COVERAGE && row->enabled_ns > 0)
    {
      emb_cell_set_double (cell, MIN ((double) row->running_ns / (double) row->enabled_ns, 1));
      cell->tone = is_counted && cell->real < 0.9995 ? EMB_TONE_WORSE : EMB_TONE_DIM;
    }
  else if (column == COLUMN_METRIC)
    emb_cell_take_text (cell, emb_counter_row_describe_metric (row, self->model));
}

static guint64
get_id (gpointer data, guint32 index)
{
  const EmbCounterRow *row = &((const Table *) data)->rows.at[index];
  const EmbCounterGroup *group = &row->group;

  return emb_mix (emb_mix (emb_pair (row->counter, group->round)) ^ emb_pair (group->cpu, group->task))
         ^ emb_pair (group->socket, group->core);
}

static void
table_free (gpointer data)
{
  Table *self = data;

  emb_model_unref (self->model);
  emb_counter_table_clear (&self->rows);
  g_free (self->peaks);
  g_free (self);
}

EmbSheet *
emb_counter_sheet_new (EmbModel *model, const EmbCounterTable *rows, const char *split_title)
{
  static const EmbSheetFuncs funcs = { get_cell, table_free, get_id };
  const EmbSheetColumn columns[] = {
    { "event", N_ ("Event"), EMB_AS_TEXT, 18 },
    { "where", split_title, EMB_AS_TEXT, 15 },
    { "value", N_ ("Value"), EMB_AS_COUNT, 13 },
    { "unit" },
    { NULL, N_ ("Exactly"), EMB_AS_COUNT, 14 },
    { "running_ratio", N_ ("Counted"), EMB_AS_SHARE,
      .tip = N_ ("A counter that was shared with other events is scaled up from this part of the time") },
    { "derived", N_ ("Derived"), EMB_AS_TEXT, 20, TRUE },
    { 0 },
  };
  Table *self = g_new0 (Table, 1);

  self->model = emb_model_ref (model);
  emb_column_share (&self->rows, rows);
  self->peaks = split_title != NULL ? g_new0 (guint64, model->counters.counters.len) : NULL;
  for (gsize i = 0; i < rows->len && self->peaks != NULL; i++)
    self->peaks[rows->at[i].counter] = MAX (self->peaks[rows->at[i].counter], rows->at[i].count);
  return emb_sheet_new (columns, rows->len, &funcs, self);
}
