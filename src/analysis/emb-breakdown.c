#include "analysis/emb-breakdown.h"

#include "analysis/emb-measure.h"
#include "base/emb-map.h"

#define CANCEL_STEP 1024

/* Until they are sorted, rows stand at their slots. */
typedef struct
{
  EmbBreakdown *result;
  EmbBreakdownEvent *event;
  const EmbFilteredPaths *filtered;
  EmbMap numbers;           /* of rows, from 1, by group and function */
  guint32 *last_numbers;    /* by function: its row in the group where it was last seen */
  EmbMap lines_of_files;    /* from 1 */
  EmbColumn64 last_counted; /* by row: the stack that was last added to its total */
  guint64 n_stacks;
} Summing;

static guint32
add_row (Summing *self, guint32 group, guint32 function, guint32 parent)
{
  guint32 number = emb_map_get (&self->numbers, emb_pair (group, function)), slot = self->result->rows.len;

  if (number != 0)
    return number - 1;
  emb_column_append (&self->result->rows, (EmbBreakdownRow){ group, function, parent, slot });
  emb_column_append (&self->last_counted, 0);
  emb_map_set (&self->numbers, emb_pair (group, function), slot + 1);
  return slot;
}

static guint32
get_group_row (Summing *self, guint32 group)
{
  return add_row (self, group, 0, EMB_NO_PARENT);
}

static guint32
get_function_row (Summing *self, guint32 group, guint32 function)
{
  guint32 *number = &self->last_numbers[function];

  if (*number == 0 || self->result->rows.at[*number - 1].group != group)
    *number = 1
              + add_row (self, group, function,
                         self->result->is_nested ? get_group_row (self, group) : EMB_NO_PARENT);
  return *number - 1;
}

static void
count (Summing *self, guint32 row, EmbWeight weight, gboolean is_self)
{
  if (row >= self->event->costs.len)
    emb_column_pad (&self->event->costs, row + 1);
  if (is_self)
    emb_weight_add (&self->event->costs.at[row].self, weight);
  if (self->last_counted.at[row] != self->n_stacks)
    self->event->costs.at[row].total += weight.period;
  self->last_counted.at[row] = self->n_stacks;
}

static void
count_line (Summing *self, const EmbTallyEntry *entry)
{
  const EmbLine *line = &self->result->model->names.lines.at[entry->group];
  guint32 group = entry->group;

  if (self->result->by == EMB_BY_FILE)
    {
      if (emb_map_get (&self->lines_of_files, (guintptr) line->file) == 0)
        emb_map_set (&self->lines_of_files, (guintptr) line->file, group + 1);
      group = emb_map_get (&self->lines_of_files, (guintptr) line->file) - 1;
    }
  count (self, get_group_row (self, group), entry->weight, TRUE);
  if (self->result->is_nested && line->function != 0)
    count (self, get_function_row (self, group, line->function), entry->weight, TRUE);
}

static void
count_stack (Summing *self, const EmbTallyEntry *entry)
{
  const EmbBreakdown *result = self->result;
  const EmbPath *paths = self->filtered->paths.at;
  guint32 leaf = emb_filtered_paths_get (self->filtered, entry->path), group = entry->group;

  if (result->by > EMB_BY_BINARY)
    count (self, get_group_row (self, group), entry->weight, TRUE);
  for (guint32 path = leaf; path != 0; path = paths[path].parent)
    {
      if (result->by == EMB_BY_BINARY)
        {
          group = result->model->names.functions.at[paths[path].function].binary;
          count (self, get_group_row (self, group), entry->weight, path == leaf);
        }
      if (result->by == EMB_BY_FUNCTION || result->is_nested)
        count (self, get_function_row (self, group, paths[path].function), entry->weight, path == leaf);
    }
}

static void
add_event (Summing *self, const EmbSelection *selection, GCancellable *cancellable)
{
  static const EmbGroupBy groups[] = { EMB_GROUP_BY_NOTHING, EMB_GROUP_BY_NOTHING, EMB_GROUP_BY_COMM,
                                       EMB_GROUP_BY_THREAD,  EMB_GROUP_BY_PROCESS, EMB_GROUP_BY_CPU,
                                       EMB_GROUP_BY_LINE,    EMB_GROUP_BY_LINE };
  EmbBreakdown *result = self->result;
  gboolean with_paths = result->by <= EMB_BY_BINARY || (result->is_nested && result->by < EMB_BY_FILE);
  g_auto (EmbTally) tally = emb_tally (result->model, selection, groups[result->by], with_paths, cancellable);

  emb_column_append (&result->events, (EmbBreakdownEvent){ emb_tally_get_type (result->model, selection) });
  self->event = &emb_column_last (&result->events);
  for (gsize i = 0; i < tally.len && (i % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable)); i++)
    {
      self->n_stacks++;
      self->event->whole += tally.at[i].weight.period;
      (result->by >= EMB_BY_FILE ? count_line : count_stack) (self, &tally.at[i]);
    }
}

static gint
compare_rows (gconstpointer a, gconstpointer b, gpointer self)
{
  const EmbBreakdownRow *first = a, *second = b;
  EmbBreakdownCost first_cost = emb_breakdown_get_cost (self, first, 0),
                   second_cost = emb_breakdown_get_cost (self, second, 0);

  if ((first->parent == EMB_NO_PARENT) != (second->parent == EMB_NO_PARENT))
    return first->parent == EMB_NO_PARENT ? -1 : 1;
  if (first_cost.self.period != second_cost.self.period)
    return EMB_COMPARE (second_cost.self.period, first_cost.self.period);
  return EMB_COMPARE (second_cost.total, first_cost.total);
}

static void
sort_rows (EmbBreakdown *self)
{
  g_autofree guint32 *row_of_slot = g_new (guint32, self->rows.len);

  emb_column_sort (&self->rows, compare_rows, self);
  for (guint32 i = 0; i < self->rows.len; i++)
    row_of_slot[self->rows.at[i].slot] = i;
  for (guint32 i = 0; i < self->rows.len; i++)
    if (self->rows.at[i].parent != EMB_NO_PARENT)
      self->rows.at[i].parent = row_of_slot[self->rows.at[i].parent];
}

EmbBreakdown *
emb_breakdown_new (EmbModel *model, const EmbSelection *selection, EmbBreakdownBy by, EmbBreakdownFlags flags,
                   GCancellable *cancellable)
{
  EmbBreakdown *self = g_new0 (EmbBreakdown, 1);
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (model, &selection->filters);
  g_autofree guint32 *last_numbers = g_new0 (guint32, model->names.functions.len);
  Summing summing = { self, .filtered = &filtered, .last_numbers = last_numbers };
  EmbSelection other = *selection;

  *self =
      (EmbBreakdown){ emb_model_ref (model), by, (flags & EMB_BREAKDOWN_NESTED) && by != EMB_BY_FUNCTION };
  add_event (&summing, selection, cancellable);
  other.measure = EMB_MEASURE_ROWS;
  for (other.type = 0; (flags & EMB_BREAKDOWN_ALL_EVENTS) && other.type < (gint) model->types.len;
       other.type++)
    if (model->types.at[other.type].n_stacks > 0 && !emb_selection_equal (&other, selection))
      add_event (&summing, &other, cancellable);
  sort_rows (self);

  emb_map_clear (&summing.numbers);
  emb_map_clear (&summing.lines_of_files);
  emb_column_clear (&summing.last_counted);
  return self;
}

EmbBreakdown *
emb_breakdown_new_for_costs (EmbModel *model, const EmbEventType *type, const EmbCosts *costs, guint64 whole)
{
  EmbBreakdown *self = g_new0 (EmbBreakdown, 1);
  EmbBreakdownEvent event = { type, whole };

  *self = (EmbBreakdown){ emb_model_ref (model), EMB_BY_FUNCTION };
  for (guint32 i = 0; i < costs->len; i++)
    {
      emb_column_append (&self->rows, (EmbBreakdownRow){ 0, costs->at[i].id, EMB_NO_PARENT, i });
      emb_column_append (&event.costs, (EmbBreakdownCost){ costs->at[i].self, costs->at[i].total.period });
    }
  emb_column_append (&self->events, event);
  return self;
}

void
emb_breakdown_free (EmbBreakdown *self)
{
  for (gsize i = 0; i < self->events.len; i++)
    emb_column_clear (&self->events.at[i].costs);
  emb_column_clear (&self->events);
  emb_column_clear (&self->rows);
  emb_model_unref (self->model);
  g_free (self);
}
