#include "export/emb-comparison-sheet.h"

#include <math.h>

#include "analysis/emb-comparison-words.h"

#include "export/emb-cost-cells.h"

typedef enum
{
  COLUMN_NAME,
  COLUMN_EVENT,
  COLUMN_SYMBOL,
  COLUMN_BEFORE,
  COLUMN_AFTER,
  COLUMN_DELTA,
  COLUMN_SHOWN_BEFORE, /* these three are shares in a comparison of shares */
  COLUMN_SHOWN_AFTER,
  COLUMN_SHOWN_DELTA,
  COLUMN_RATIO,
  COLUMN_SIGNIFICANT,
  COLUMN_VERDICT,
  COLUMN_CHANCE,
  COLUMN_TOTAL_BEFORE,
  COLUMN_TOTAL_AFTER,
  COLUMN_TOTAL_DELTA,
  COLUMN_BINARY,

  COLUMN_LAST_NAME,
  N_COLUMNS
} Column;

static void
set_delta (EmbCell *cell, const EmbComparison *self, double delta)
{
  emb_cell_set_double (cell, delta);
  cell->label = cell->wants_label ? emb_comparison_describe_delta (self, delta) : NULL;
}

/* The cells that functions and counters have in common. Returns FALSE for any other. */
static gboolean
get_outcome (EmbCell *cell, Column column, double before, double after, double chance,
             const char *const words[2])
{
  gboolean is_significant = chance < EMB_SIGNIFICANCE_LEVEL;

  if (column == COLUMN_RATIO)
    {
      emb_cell_set_double (cell, before > 0 ? after / before - 1 : after > 0 ? G_MAXFLOAT : 0);
      cell->label = cell->wants_label ? emb_describe_ratio (before, after) : NULL;
    }
  else if (column == COLUMN_SIGNIFICANT)
    emb_cell_take_json (cell, g_strdup (is_significant ? "true" : "false"));
  else if (column == COLUMN_VERDICT)
    emb_cell_set_text (cell, is_significant ? words[after > before] : _ ("noise"));
  else if (column == COLUMN_CHANCE)
    emb_cell_set_double (cell, chance);
  else
    return FALSE;
  return TRUE;
}

static gboolean
shows_change (Column column)
{
  return column == COLUMN_SHOWN_DELTA || column == COLUMN_RATIO || column == COLUMN_VERDICT;
}

static void
get_amount (const EmbComparison *self, const EmbChange *change, Column column, EmbCell *cell)
{
  guint64 before = change->self.of[EMB_BEFORE].period, after = change->self.of[EMB_AFTER].period;
  const EmbAmounts *largest = &self->changes.at[0].self;
  double delta = emb_comparison_get_delta (self, before, after);

  if (column == COLUMN_BEFORE || column == COLUMN_AFTER)
    emb_cell_set_uint (cell, column == COLUMN_BEFORE ? before : after);
  else if (column == COLUMN_DELTA)
    emb_cell_set_int (cell, (gint64) (after - before));
  else if (column == COLUMN_SHOWN_BEFORE)
    emb_cell_set_double (cell, emb_comparison_weigh (self, EMB_BEFORE, before));
  else if (column == COLUMN_SHOWN_AFTER)
    emb_cell_set_double (cell, emb_comparison_weigh (self, EMB_AFTER, after));
  else if (column == COLUMN_SHOWN_DELTA)
    {
      set_delta (cell, self, delta);
      if (delta != 0)
        cell->bar = fabs (
            delta
            / emb_comparison_get_delta (self, largest->of[EMB_BEFORE].period, largest->of[EMB_AFTER].period));
    }
  else if (column == COLUMN_TOTAL_BEFORE || column == COLUMN_TOTAL_AFTER)
    emb_cell_set_uint (cell, change->total[column - COLUMN_TOTAL_BEFORE]);
  else if (column == COLUMN_TOTAL_DELTA)
    set_delta (cell, self,
               emb_comparison_get_delta (self, change->total[EMB_BEFORE], change->total[EMB_AFTER]));
}

static void
get_function_cell (gpointer data, guint32 row, guint column, EmbCell *cell)
{
  const EmbComparison *self = data;
  const EmbChange *change = &self->changes.at[row];
  const EmbModel *joint = self->matching.joint;
  const EmbFunction *function = &joint->names.functions.at[change->function];
  double before = emb_comparison_weigh (self, EMB_BEFORE, change->self.of[EMB_BEFORE].period),
         after = emb_comparison_weigh (self, EMB_AFTER, change->self.of[EMB_AFTER].period);

  if (change->chance >= EMB_SIGNIFICANCE_LEVEL)
    cell->tone = EMB_TONE_DIM;
  else if (shows_change (column))
    cell->tone = after < before ? EMB_TONE_BETTER : EMB_TONE_WORSE;

  if (column == COLUMN_NAME || column == COLUMN_LAST_NAME)
    emb_cell_set_function (cell, joint, change->function);
  else if (column == COLUMN_EVENT || column == COLUMN_SYMBOL)
    emb_cell_set_text (cell, column == COLUMN_EVENT ? self->type->name : function->name);
  else if (column == COLUMN_BINARY)
    emb_cell_set_path (cell, joint->binaries.at[function->binary].path);
  else if (!get_outcome (cell, column, before, after, change->chance,
                         (const char *[]){ _ ("better"), _ ("worse") }))
    get_amount (self, change, column, cell);
  else if (column == COLUMN_VERDICT && before == after)
    emb_cell_set_text (cell, NULL);
}

/* Joint functions are numbered afresh for each comparison. */
static guint64
get_function_id (gpointer data, guint32 row)
{
  const EmbComparison *self = data;
  const EmbFunction *function = &self->matching.joint->names.functions.at[self->changes.at[row].function];
  const char *path = self->matching.joint->binaries.at[function->binary].path;

  return (guint64) g_str_hash (function->label) << 32 | (path != NULL ? g_str_hash (path) : 0);
}

static void
get_counter_value (const EmbComparison *self, const EmbCounterChange *change, Column column, EmbCell *cell)
{
  EmbSide side = column == COLUMN_AFTER || column == COLUMN_SHOWN_AFTER ? EMB_AFTER : EMB_BEFORE;

  if (emb_counter_change_has (change, side))
    emb_cell_set_uint (cell, change->of[side].count);
  if (cell->wants_label)
    cell->label = change->is_in[side]
                      ? emb_counter_row_describe_value (&change->of[side], self->models[side], FALSE)
                      : g_strdup (_ ("not recorded"));
}

static void
get_counter_delta (const EmbComparison *self, const EmbCounterChange *change, EmbCell *cell)
{
  guint64 before = change->of[EMB_BEFORE].count, after = change->of[EMB_AFTER].count;
  EmbCounterRow difference = change->of[EMB_AFTER];
  g_autofree char *size = NULL;

  emb_cell_set_int (cell, (gint64) (after - before));
  difference.count = MAX (before, after) - MIN (before, after);
  difference.value = fabs (difference.value - change->of[EMB_BEFORE].value);
  size = emb_counter_row_describe_value (&difference, self->models[EMB_AFTER], FALSE);
  cell->label = g_strconcat (emb_describe_sign (EMB_COMPARE (after, before)), size, NULL);
}

/* More of a counter is not always worse, so no colour says so. */
static void
get_counter_cell (gpointer data, guint32 row, guint column, EmbCell *cell)
{
  const EmbComparison *self = data;
  const EmbCounterChange *change = &self->counters.at[row];
  EmbSide side = change->is_in[EMB_AFTER] ? EMB_AFTER : EMB_BEFORE;
  const EmbCounter *counter = &self->models[side]->counters.counters.at[change->of[side].counter];

  cell->tone = change->chance < EMB_SIGNIFICANCE_LEVEL ? EMB_TONE_PLAIN : EMB_TONE_DIM;
  if (column == COLUMN_NAME || column == COLUMN_LAST_NAME || column == COLUMN_EVENT)
    emb_cell_set_text (cell, counter->name);
  else if (column == COLUMN_BEFORE || column == COLUMN_AFTER || column == COLUMN_SHOWN_BEFORE
           || column == COLUMN_SHOWN_AFTER)
    get_counter_value (self, change, column, cell);
  else if (!emb_counter_change_is_known (change) && column != COLUMN_SIGNIFICANT)
    return;
  else if (column == COLUMN_DELTA || column == COLUMN_SHOWN_DELTA)
    get_counter_delta (self, change, cell);
  else
    get_outcome (cell, column, (double) change->of[EMB_BEFORE].count, (double) change->of[EMB_AFTER].count,
                 change->chance, (const char *[]){ _ ("fell"), _ ("rose") });
}

EmbSheet *
emb_comparison_sheet_new (EmbComparison *comparison, gboolean is_for_terminal)
{
  static const EmbSheetFuncs functions = { get_function_cell, (GDestroyNotify) emb_comparison_unref,
                                           get_function_id };
  static const EmbSheetFuncs counters = { get_counter_cell, (GDestroyNotify) emb_comparison_unref };
  gboolean has_functions = comparison->type != NULL, by_share = comparison->by_share;
  EmbSheetUnit unit = by_share ? EMB_AS_SHARE : emb_sheet_unit_for_type (comparison->type);
  const char *name = has_functions ? N_ ("Function") : N_ ("Event");
  guint width = has_functions ? 8 : 13;
  const EmbSheetColumn columns[N_COLUMNS + 1] = {
    { "name", is_for_terminal ? NULL : name, EMB_AS_TEXT, EMB_NAME_WIDTH, TRUE },
    { "event" },
    { "symbol" },
    { "before", NULL, EMB_AS_COUNT },
    { "after", NULL, EMB_AS_COUNT },
    { "delta", NULL, EMB_AS_COUNT },
    { by_share ? "before_share" : NULL, N_ ("Before"), unit, width,
      .tip = has_functions ? EMB_SELF_TIP : NULL },
    { by_share ? "after_share" : NULL, N_ ("After"), unit, width,
      .tip = has_functions ? EMB_SELF_TIP : NULL },
    { by_share ? "delta_share" : NULL, N_ ("Change"), unit, width + 1 },
    { NULL, N_ ("Relative"), EMB_AS_SHARE, 8 },
    { "significant" },
    { NULL, N_ ("Verdict"), EMB_AS_TEXT, 7 },
    { "p_value", NULL, EMB_AS_SHARE },
    { "total_before", NULL, EMB_AS_COUNT },
    { "total_after", NULL, EMB_AS_COUNT },
    { has_functions ? NULL : "total_delta", has_functions ? N_ ("With Calls") : NULL, unit, 9,
      .tip = N_ ("The change of the function and of all that it called") },
    { "dso", has_functions ? N_ ("Binary") : NULL, EMB_AS_TEXT, EMB_BINARY_WIDTH },
    { NULL, is_for_terminal ? name : NULL },
  };

  return emb_sheet_new (columns, has_functions ? comparison->changes.len : comparison->counters.len,
                        has_functions ? &functions : &counters, emb_comparison_ref (comparison));
}
