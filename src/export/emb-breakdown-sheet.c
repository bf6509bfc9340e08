#include "export/emb-breakdown-sheet.h"

#include "analysis/emb-describe.h"
#include "base/emb-map.h"
#include "base/emb-text.h"
#include "export/emb-cost-cells.h"

typedef enum
{
  /* For programs, in this order */
  FIELD_EVENT,
  FIELD_SYMBOL,
  FIELD_DSO,
  FIELD_COMM,
  FIELD_PID,
  FIELD_TID,
  FIELD_CPU,
  FIELD_FILE,
  FIELD_LINE,

  FIELD_NAME,
  FIELD_FUNCTION,
  FIELD_SELF,
  FIELD_SELF_SHARE,
  FIELD_TOTAL,
  FIELD_TOTAL_SHARE,
  FIELD_SAMPLES,
} Field;

typedef struct
{
  Field field;
  guint event;
} Source;

typedef struct
{
  EmbBreakdown *breakdown;
  EMB_COLUMN (Source) sources;
} Table;

static const EmbTask *
get_task (const EmbBreakdown *self, const EmbBreakdownRow *row)
{
  return &self->model->tasks.at[self->by >= EMB_BY_COMM && self->by <= EMB_BY_PROCESS ? row->group : 0];
}

static const EmbLine *
get_line (const EmbBreakdown *self, const EmbBreakdownRow *row)
{
  return &self->model->names.lines.at[self->by >= EMB_BY_FILE ? row->group : 0];
}

static char *
describe_group (const EmbBreakdown *self, const EmbBreakdownRow *row)
{
  const EmbTask *task = get_task (self, row);
  const EmbLine *line = get_line (self, row);
  const char *path;

  switch (self->by)
    {
    case EMB_BY_BINARY:
      path = self->model->binaries.at[row->group].path;
      return g_strdup (path != NULL ? path : _ ("Unknown binary"));
    case EMB_BY_COMM:
      return g_strdup (emb_task_get_label (task));
    case EMB_BY_THREAD:
      return emb_describe_task (task);
    case EMB_BY_PROCESS:
      return task->pid != EMB_NO_ID ? g_strdup_printf ("%s (%d)", emb_task_get_label (task), task->pid)
                                    : g_strdup (_ ("Process not recorded"));
    case EMB_BY_CPU:
      return row->group != EMB_NO_CPU ? g_strdup_printf (_ ("CPU %d"), (int) row->group)
                                      : g_strdup (_ ("CPU not recorded"));
    default:
      return line->file == NULL        ? g_strdup (_ ("No line information"))
             : self->by == EMB_BY_FILE ? g_strdup (line->file)
                                       : emb_describe_line (line);
    }
}

static void
set_id (EmbCell *cell, gint64 id, gboolean is_known)
{
  if (is_known)
    emb_cell_set_int (cell, id);
}

static void
get_identity (const EmbBreakdown *self, const EmbBreakdownRow *row, Field field, EmbCell *cell)
{
  const EmbModel *model = self->model;
  const EmbTask *task = get_task (self, row);
  const EmbLine *line = get_line (self, row);
  guint32 id = self->by == EMB_BY_LINE ? line->function : row->function;
  const EmbFunction *function = &model->names.functions.at[id];

  if (field == FIELD_EVENT)
    emb_cell_set_text (cell, self->events.at[0].type->name);
  else if (field == FIELD_SYMBOL)
    emb_cell_set_text (cell, function->name);
  else if (field == FIELD_DSO)
    emb_cell_set_path (cell,
                       model->binaries.at[self->by == EMB_BY_BINARY ? row->group : function->binary].path);
  else if (field == FIELD_COMM)
    emb_cell_set_text (cell, self->by != EMB_BY_PROCESS || task->pid != EMB_NO_ID ? task->comm : NULL);
  else if (field == FIELD_PID)
    set_id (cell, task->pid, self->by != EMB_BY_COMM && task->pid != EMB_NO_ID);
  else if (field == FIELD_TID)
    set_id (cell, task->tid, self->by == EMB_BY_THREAD && task->tid != EMB_NO_ID);
  else if (field == FIELD_CPU)
    set_id (cell, row->group, self->by == EMB_BY_CPU && row->group != EMB_NO_CPU);
  else if (field == FIELD_FILE)
    emb_cell_set_text (cell, line->file);
  else if (field == FIELD_LINE)
    set_id (cell, line->line, self->by == EMB_BY_LINE && line->file != NULL);
  else if (field == FIELD_FUNCTION || row->function != 0)
    emb_cell_set_function (cell, model, id);
  else
    emb_cell_take_text (cell, describe_group (self, row));
}

static void
get_breakdown_cell (gpointer data, guint32 index, guint column, EmbCell *cell)
{
  const EmbBreakdown *self = ((const Table *) data)->breakdown;
  const EmbBreakdownRow *row = &self->rows.at[index];
  Source source = ((const Table *) data)->sources.at[column];
  EmbBreakdownCost cost = emb_breakdown_get_cost (self, row, source.event);
  guint64 period = source.field >= FIELD_TOTAL ? cost.total : cost.self.period;
  guint64 whole = self->events.at[source.event].whole;

  if (source.field < FIELD_SELF)
    get_identity (self, row, source.field, cell);
  else if (source.field == FIELD_SAMPLES)
    emb_cell_set_cost (cell, cost.self.n_samples);
  else if (source.field == FIELD_SELF_SHARE || source.field == FIELD_TOTAL_SHARE)
    emb_cell_set_cost_share (cell, period, whole);
  else
    {
      emb_cell_set_cost (cell, period);
      /* Side by side, there is no room for the shares. */
      if (self->events.len > 1)
        cell->bar = (double) period / (double) MAX (whole, 1);
    }
}

/* Which task or line stands for a group may change from one sheet to the next. */
static guint64
get_breakdown_id (gpointer data, guint32 index)
{
  const EmbBreakdown *self = ((const Table *) data)->breakdown;
  const EmbBreakdownRow *row = &self->rows.at[index];
  const EmbTask *task = get_task (self, row);

  if (row->function != 0)
    return row->function;
  return emb_pair (self->by, self->by == EMB_BY_COMM      ? g_str_hash (emb_task_get_label (task))
                             : self->by == EMB_BY_THREAD  ? (guint32) task->tid
                             : self->by == EMB_BY_PROCESS ? (guint32) task->pid
                             : self->by == EMB_BY_FILE    ? g_direct_hash (get_line (self, row)->file)
                                                          : row->group);
}

static guint32
get_breakdown_parent (gpointer data, guint32 index)
{
  guint32 parent = ((const Table *) data)->breakdown->rows.at[index].parent;

  return parent != EMB_NO_PARENT ? parent : EMB_NO_ROW;
}

static void
table_free (gpointer data)
{
  Table *table = data;

  emb_column_clear (&table->sources);
  emb_breakdown_free (table->breakdown);
  g_free (table);
}

typedef struct
{
  Table *table;
  EMB_COLUMN (EmbSheetColumn) columns;
} Layout;

static void
add_column (Layout *self, Field field, guint event, EmbSheetColumn column)
{
  emb_column_append (&self->table->sources, (Source){ field, event });
  emb_column_append (&self->columns, column);
}

static void
add_costs_of_one_event (Layout *self, gboolean has_totals)
{
  const EmbEventType *type = self->table->breakdown->events.at[0].type;
  EmbSheetUnit unit = emb_sheet_unit_for_type (type);

  add_column (self, FIELD_SELF, 0, (EmbSheetColumn){ "self", N_ ("Self"), unit, .tip = EMB_SELF_TIP });
  add_column (self, FIELD_SELF_SHARE, 0, (EmbSheetColumn){ NULL, N_ ("Self %"), EMB_AS_SHARE });
  add_column (self, FIELD_TOTAL, 0,
              (EmbSheetColumn){ "total", has_totals ? N_ ("Total") : NULL, unit, .tip = EMB_TOTAL_TIP });
  if (has_totals)
    add_column (self, FIELD_TOTAL_SHARE, 0, (EmbSheetColumn){ NULL, N_ ("Total %"), EMB_AS_SHARE });
  add_column (self, FIELD_SAMPLES, 0,
              (EmbSheetColumn){ "samples", type->is_sampled ? N_ ("Samples") : N_ ("Count"), EMB_AS_EXACT, 8,
                                .tip = N_ ("How many the self cost rests on") });
}

static void
add_costs_side_by_side (Layout *self, guint event, gboolean has_totals)
{
  const EmbEventType *type = self->table->breakdown->events.at[event].type;
  g_autofree char *name = emb_text_printable (type->format != NULL ? type->format->name : type->name);
  /* A tracepoint fires in one place, so that only the totals tell who caused it. */
  gboolean has_self = type->is_sampled || !has_totals || event == 0;

  /* Terms and modifiers would only widen the column. */
  name[strcspn (name, g_str_has_prefix (name, "cpu/") || g_str_has_prefix (name, "cpu_") ? "" : "/")] = '\0';
  for (Field field = FIELD_SELF; field <= FIELD_SAMPLES; field += 2)
    {
      const char *key = field == FIELD_SELF ? "self" : field == FIELD_TOTAL ? "total" : "samples";
      g_autofree char *own_key = g_strconcat (key, ":", type->name, NULL);
      /* Translators: %s is an event. */
      g_autofree char *title =
          has_self && has_totals
              ? g_strdup_printf (field == FIELD_SELF ? _ ("Self %s") : _ ("Total %s"), name)
              : g_strdup (name);
      gboolean is_shown = (field == FIELD_SELF && has_self) || (field == FIELD_TOTAL && has_totals);

      add_column (self, field, event,
                  (EmbSheetColumn){ g_intern_string (event == 0 ? key : own_key),
                                    is_shown ? g_intern_string (title) : NULL, emb_sheet_unit_for_type (type),
                                    .tip = field == FIELD_SELF ? EMB_SELF_TIP : EMB_TOTAL_TIP });
    }
}

EmbSheet *
emb_breakdown_sheet_new (EmbBreakdown *breakdown, gboolean is_for_terminal)
{
  static const EmbSheetFuncs flat = { get_breakdown_cell, table_free, get_breakdown_id };
  static const EmbSheetFuncs nested = { get_breakdown_cell, table_free, get_breakdown_id,
                                        get_breakdown_parent };
  static const char *const keys[] = { "event", "symbol", "dso", "comm", "pid", "tid", "cpu", "file", "line" };
  static const char *const titles[] = { N_ ("Function"), N_ ("Binary"), N_ ("Thread Name"), N_ ("Thread"),
                                        N_ ("Process"),  N_ ("CPU"),    N_ ("Source File"), N_ ("Line") };
  EmbBreakdownBy by = breakdown->by;
  gboolean has_functions = by == EMB_BY_FUNCTION || breakdown->is_nested;
  gboolean has_totals = by == EMB_BY_BINARY || (has_functions && by < EMB_BY_FILE);
  EmbSheetColumn name = { NULL, titles[by], EMB_AS_TEXT, EMB_NAME_WIDTH, TRUE };
  Table *table = g_new0 (Table, 1);
  Layout layout = { table };
  EmbSheet *sheet;

  table->breakdown = breakdown;
  if (!is_for_terminal)
    add_column (&layout, FIELD_NAME, 0, name);
  for (Field field = FIELD_EVENT; field <= FIELD_LINE; field++)
    add_column (&layout, field, 0, (EmbSheetColumn){ keys[field] });
  if (breakdown->events.len == 1)
    add_costs_of_one_event (&layout, has_totals);
  else
    for (guint event = 0; event < breakdown->events.len; event++)
      add_costs_side_by_side (&layout, event, has_totals);
  if (has_functions && by != EMB_BY_BINARY)
    add_column (&layout, FIELD_DSO, 0,
                (EmbSheetColumn){ NULL, N_ ("Binary"), EMB_AS_TEXT, EMB_BINARY_WIDTH });
  if (is_for_terminal)
    add_column (&layout, FIELD_NAME, 0, name);
  if (by == EMB_BY_LINE)
    add_column (&layout, FIELD_FUNCTION, 0,
                (EmbSheetColumn){ NULL, N_ ("Function"), EMB_AS_TEXT, EMB_NAME_WIDTH, TRUE });

  emb_column_pad (&layout.columns, layout.columns.len + 1);
  sheet =
      emb_sheet_new (layout.columns.at, breakdown->rows.len, breakdown->is_nested ? &nested : &flat, table);
  emb_column_clear (&layout.columns);
  return sheet;
}

const EmbBreakdown *
emb_breakdown_sheet_get (const EmbSheet *sheet)
{
  return ((const Table *) sheet->data)->breakdown;
}
