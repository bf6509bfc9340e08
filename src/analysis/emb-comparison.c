#include "analysis/emb-comparison.h"

#include <glib/gi18n.h>
#include <math.h>

#include "analysis/emb-measure.h"
#include "base/emb-map.h"

/* Below these, counts of samples may have a common divisor by chance. */
#define MIN_ROWS_TO_GUESS 3
#define MIN_GUESSED_PERIOD 10000

typedef EMB_COLUMN (EmbAmounts) Amounts;

/* Both recordings' stacks as paths of the joint model. */
typedef struct
{
  EmbComparison *result;
  EmbModel *joint;
  EmbMap children;
  Amounts of_paths;
} Joining;

static guint32
get_child (Joining *self, guint32 parent, guint32 function)
{
  guint32 path = emb_map_get (&self->children, emb_pair (parent, function));

  if (path != 0)
    return path;
  emb_map_set (&self->children, emb_pair (parent, function), self->joint->names.paths.len);
  emb_column_append (&self->joint->names.paths, (EmbPath){ parent, function });
  return self->joint->names.paths.len - 1;
}

/* Of the functions that one frame adds to a path, all but the first are inlined. */
static guint8 *
dup_inlined_paths (const EmbModel *model)
{
  const EmbNames *names = &model->names;
  guint8 *is_inlined = g_malloc0 (names->paths.len);

  for (gsize stack = 1; stack < names->path_of_stack.len; stack++)
    for (guint32 path = names->path_of_stack.at[stack];
         names->paths.at[path].parent > names->path_of_stack.at[model->stacks.at[stack].parent];
         path = names->paths.at[path].parent)
      is_inlined[path] = TRUE;
  return is_inlined;
}

static guint32 *
dup_joint_paths (Joining *self, EmbSide side)
{
  const EmbNames *names = &self->result->models[side]->names;
  const guint32 *functions = self->result->matching.functions[side];
  g_autofree guint8 *is_inlined = dup_inlined_paths (self->result->models[side]);
  guint32 *joint_paths = g_new0 (guint32, names->paths.len);

  for (gsize i = 1; i < names->paths.len; i++)
    {
      const EmbPath *path = &names->paths.at[i];
      guint32 caller = names->paths.at[path->parent].function, function = functions[path->function];
      /* A call from a function to a part that the compiler split off it is no call in the other build. */
      gboolean is_skipped =
          (caller != path->function && functions[caller] == function)
          || (is_inlined[i]
              && self->result->matching.ignores_inlines[self->joint->names.functions.at[function].binary]);

      joint_paths[i] =
          is_skipped ? joint_paths[path->parent] : get_child (self, joint_paths[path->parent], function);
    }
  return joint_paths;
}

/* Folded stacks do not say what one sample weighed. Their weights' common divisor is the most it can be. */
static guint64
guess_period (const EmbModel *model)
{
  guint64 divisor = 0;

  for (gsize row = 0; row < model->rows.time.len && divisor != 1; row++)
    for (guint64 period = emb_rows_get_period (&model->rows, row); period != 0;)
      {
        guint64 rest = divisor % period;

        divisor = period;
        period = rest;
      }
  return model->rows.time.len >= MIN_ROWS_TO_GUESS && divisor >= MIN_GUESSED_PERIOD ? divisor : 1;
}

static void
add_side (Joining *self, EmbSide side, const EmbSelection *selection, GCancellable *cancellable)
{
  EmbComparison *result = self->result;
  const EmbModel *model = result->models[side];
  guint64 period = model->info.is_aggregated ? guess_period (model) : 0;
  g_autofree guint32 *joint_paths = dup_joint_paths (self, side);
  EmbSelection unfiltered = *selection;
  g_auto (EmbTally) tally = { 0 };

  unfiltered.filters = (EmbStackFilters){ 0 };
  tally = emb_tally (model, &unfiltered, EMB_GROUP_BY_NOTHING, TRUE, cancellable);
  emb_column_pad (&self->of_paths, self->joint->names.paths.len);
  for (gsize i = 0; i < tally.len; i++)
    {
      const EmbTallyEntry *entry = &tally.at[i];
      EmbAmounts more = { 0 };

      more.of[side] = period == 0
                          ? (EmbAmount){ entry->weight.period, entry->weight.n_samples, entry->squares }
                          : (EmbAmount){ entry->weight.period, entry->weight.period / period,
                                         (double) entry->weight.period * (double) period };
      emb_amounts_add (&self->of_paths.at[joint_paths[entry->path]], &more);
    }
}

/* Of several clones, the one that was seen on most lines is the one to read. */
static void
find_later_functions (EmbComparison *self)
{
  const EmbNames *names = &self->models[EMB_AFTER]->names;
  g_autofree guint32 *n_lines = g_new0 (guint32, names->functions.len);

  for (gsize i = 1; i < names->lines.len; i++)
    n_lines[names->lines.at[i].function]++;
  emb_column_pad (&self->later_functions, self->matching.joint->names.functions.len);
  for (guint32 id = 1; id < names->functions.len; id++)
    {
      guint32 *best = &self->later_functions.at[self->matching.functions[EMB_AFTER][id]];

      if (*best == 0 || n_lines[id] > n_lines[*best])
        *best = id;
    }
}

/* The filters apply to the joint paths, where a function has one name for both recordings. */
static void
apply_filters (Joining *self, const EmbStackFilters *filters)
{
  EmbStackFilters renamed = { 0 };
  g_auto (EmbFilteredPaths) filtered = { 0 };
  g_autofree guint32 *united = NULL; /* for each of those, its new joint path */
  Amounts amounts = { 0 };

  if (filters->len == 0)
    return;
  for (gsize i = 0; i < filters->len; i++)
    {
      const EmbNames *names = &self->result->models[EMB_AFTER]->names;
      EmbStackFilter filter = filters->at[i];

      for (guint32 id = 1; id < names->functions.len && filter.kind != EMB_FILTER_COLLAPSE_BINARY; id++)
        if (g_str_equal (names->functions.at[id].label, filters->at[i].name))
          filter = emb_stack_filter_for_function (filter.kind, self->joint,
                                                  self->result->matching.functions[EMB_AFTER][id]);
      emb_column_append (&renamed, filter);
    }
  filtered = emb_filter_paths (self->joint, &renamed);
  emb_column_clear (&renamed);

  emb_map_clear (&self->children);
  emb_column_clear (&self->joint->names.paths);
  emb_column_pad (&self->joint->names.paths, 1);
  united = g_new0 (guint32, filtered.paths.len);
  for (guint32 i = 1; i < filtered.paths.len; i++)
    if (filtered.new_path[i] == i)
      united[i] = get_child (self, united[filtered.paths.at[i].parent], filtered.paths.at[i].function);

  emb_column_pad (&amounts, self->joint->names.paths.len);
  for (guint32 i = 0; i < self->of_paths.len; i++)
    if (filtered.new_path[i] != EMB_DROPPED_PATH)
      emb_amounts_add (&amounts.at[united[filtered.new_path[i]]], &self->of_paths.at[i]);
  emb_column_clear (&self->of_paths);
  self->of_paths = amounts;
}

static EmbCallTree *
join_trees (Joining *self, GCancellable *cancellable)
{
  g_auto (EmbTally) tally = { 0 };

  for (guint32 path = 0; path < self->of_paths.len; path++)
    {
      const EmbAmount *before = &self->of_paths.at[path].of[EMB_BEFORE],
                      *after = &self->of_paths.at[path].of[EMB_AFTER];
      double earlier = MIN (round ((double) before->period * self->result->noise.expected), 0x1p63);

      if (before->n_samples + after->n_samples > 0)
        emb_column_append (
            &tally,
            (EmbTallyEntry){
                { MAX ((guint64) earlier, after->period), before->n_samples + after->n_samples }, 0, path });
    }
  return emb_call_tree_new (self->joint, &tally, FALSE, cancellable);
}

typedef struct
{
  guint32 parent, function;
  guint32 end; /* of its descendants */
} Node;

static void
list_node (guint32 node, guint32 parent, guint32 function, gpointer nodes)
{
  ((Node *) nodes)[node] = (Node){ parent, function, node + 1 };
}

static Node *
dup_nodes (const EmbCallTree *tree)
{
  Node *nodes = g_new0 (Node, tree->n_nodes);

  emb_call_tree_walk (tree, list_node, nodes, NULL);
  for (guint32 i = tree->n_nodes - 1; i > 0; i--)
    nodes[nodes[i].parent].end = MAX (nodes[nodes[i].parent].end, nodes[i].end);
  return nodes;
}

/* Returns each node's own amounts. */
static EmbAmounts *
add_up_nodes (Joining *self, const Node *nodes)
{
  EmbComparison *result = self->result;
  gsize n_nodes = result->tree->n_nodes;
  g_autofree guint32 *paths = g_new0 (guint32, n_nodes);
  EmbAmounts *own = g_new (EmbAmounts, n_nodes);

  for (gsize i = 0; i < n_nodes; i++)
    {
      paths[i] = i > 0 ? get_child (self, paths[nodes[i].parent], nodes[i].function) : 0;
      own[i] = self->of_paths.at[paths[i]];
    }
  result->totals = g_memdup2 (own, n_nodes * sizeof *own);
  for (gsize i = n_nodes - 1; i > 0; i--)
    emb_amounts_add (&result->totals[nodes[i].parent], &result->totals[i]);
  return own;
}

static double
get_delta (const EmbComparison *self, const EmbAmounts *amounts)
{
  return emb_comparison_get_delta (self, amounts->of[EMB_BEFORE].period, amounts->of[EMB_AFTER].period);
}

static gint
compare_changes (gconstpointer a, gconstpointer b, gpointer self)
{
  const EmbChange *first = a, *second = b;
  gint order = EMB_COMPARE (fabs (get_delta (self, &second->self)), fabs (get_delta (self, &first->self)));

  return order != 0 ? order
                    : EMB_COMPARE (second->self.of[EMB_AFTER].period, first->self.of[EMB_AFTER].period);
}

static void
add_changes (EmbComparison *self, const Node *nodes, const EmbAmounts *own)
{
  gsize n_functions = self->matching.joint->names.functions.len;
  g_autofree EmbChange *changes = g_new0 (EmbChange, n_functions);
  g_autofree EmbAmounts *selves = g_new0 (EmbAmounts, n_functions);
  g_autofree guint32 *counted_until = g_new0 (guint32, n_functions);

  for (guint32 i = 1; i < self->tree->n_nodes; i++)
    {
      const Node *node = &nodes[i];

      emb_amounts_add (&selves[node->function], &own[i]);
      for (EmbSide side = 0; side < EMB_N_SIDES && i >= counted_until[node->function]; side++)
        changes[node->function].total[side] += self->totals[i].of[side].period;
      counted_until[node->function] = MAX (counted_until[node->function], node->end);
    }

  emb_noise_calibrate (&self->noise, selves, n_functions, !self->by_share);
  emb_noise_count_tests (&self->noise, selves, n_functions);
  for (guint32 id = 1; id < n_functions; id++)
    if (counted_until[id] != 0)
      {
        changes[id].function = id;
        changes[id].self = selves[id];
        changes[id].chance = emb_noise_get_chance (&self->noise, &selves[id]);
        self->n_significant += changes[id].chance < EMB_SIGNIFICANCE_LEVEL;
        emb_column_append (&self->changes, changes[id]);
      }
  emb_column_sort (&self->changes, compare_changes, self);
}

/* A function's samples may be spread over so many stacks that none is proof on its own. So a node also takes
 * its function's verdict, if it has moved the same way. */
static void
add_verdicts (EmbComparison *self, const Node *nodes, const EmbAmounts *own)
{
  gsize n_nodes = self->tree->n_nodes;
  g_autofree double *deltas = g_new0 (double, self->matching.joint->names.functions.len);
  EmbNoise noise = self->noise;

  for (gsize i = 0; i < self->changes.len; i++)
    if (self->changes.at[i].chance < EMB_SIGNIFICANCE_LEVEL)
      deltas[self->changes.at[i].function] = get_delta (self, &self->changes.at[i].self);
  emb_noise_count_tests (&noise, self->totals, n_nodes);
  self->verdicts = g_malloc (n_nodes);
  for (gsize i = 0; i < n_nodes; i++)
    {
      double delta = get_delta (self, &own[i]);

      if (delta * deltas[nodes[i].function] > 0 || emb_noise_is_exceeded (&noise, &own[i]))
        self->verdicts[i] = delta < 0 ? EMB_VERDICT_BETTER : EMB_VERDICT_WORSE;
      else if (emb_noise_is_exceeded (&noise, &self->totals[i]))
        self->verdicts[i] =
            get_delta (self, &self->totals[i]) < 0 ? EMB_VERDICT_BETTER_WITHIN : EMB_VERDICT_WORSE_WITHIN;
      else
        self->verdicts[i] = EMB_VERDICT_NOISE;
    }
}

static void
compare_samples (EmbComparison *self, const EmbSelection *const selections[EMB_N_SIDES],
                 GCancellable *cancellable)
{
  Joining joining = { self };
  g_autofree EmbAmounts *own = NULL;

  self->type = emb_tally_get_type (self->models[EMB_AFTER], selections[EMB_AFTER]);
  self->matching = emb_match_functions (self->models);
  find_later_functions (self);
  joining.joint = self->matching.joint;
  for (EmbSide side = 0; side < EMB_N_SIDES; side++)
    add_side (&joining, side, selections[side], cancellable);
  apply_filters (&joining, &selections[EMB_AFTER]->filters);
  for (gsize i = 0; i < joining.of_paths.len; i++)
    emb_amounts_add (&self->whole, &joining.of_paths.at[i]);
  self->noise = emb_noise_new (&self->whole, self->by_share);

  self->tree = join_trees (&joining, cancellable);
  if (self->tree != NULL)
    {
      g_autofree Node *nodes = dup_nodes (self->tree);
      own = add_up_nodes (&joining, nodes);
      add_changes (self, nodes, own);
      add_verdicts (self, nodes, own);
    }
  emb_map_clear (&joining.children);
  emb_column_clear (&joining.of_paths);
}

static const char *
get_counter_name (const EmbComparison *self, EmbSide side, const EmbCounterRow *row)
{
  return self->models[side]->counters.counters.at[row->counter].name;
}

/* Rows with the very same name pair first. */
static void
pair_counters (EmbComparison *self, const EmbCounterTable *earlier)
{
  g_autofree guint8 *is_paired = g_malloc0 (earlier->len + 1);

  for (int is_loose = FALSE; is_loose <= TRUE; is_loose++)
    for (gsize i = 0; i < earlier->len; i++)
      for (gsize j = 0; j < self->counters.len && !is_paired[i]; j++)
        {
          EmbCounterChange *change = &self->counters.at[j];
          const char *first = get_counter_name (self, EMB_BEFORE, &earlier->at[i]),
                     *second = get_counter_name (self, EMB_AFTER, &change->of[EMB_AFTER]);

          if (change->is_in[EMB_BEFORE]
              || !(is_loose ? emb_event_names_agree (first, second) : g_str_equal (first, second)))
            continue;
          change->of[EMB_BEFORE] = earlier->at[i];
          is_paired[i] = change->is_in[EMB_BEFORE] = TRUE;
        }
  for (gsize i = 0; i < earlier->len; i++)
    if (!is_paired[i])
      emb_column_append (&self->counters,
                         (EmbCounterChange){ .of[EMB_BEFORE] = earlier->at[i], .is_in[EMB_BEFORE] = TRUE });
}

/* Each count stands for a sample. Counters measure different things, so one tells nothing of another's noise.
 */
static void
compare_counters (EmbComparison *self, const EmbSelection *const selections[EMB_N_SIDES])
{
  g_auto (EmbCounterTable) earlier =
      emb_counter_table (self->models[EMB_BEFORE], selections[EMB_BEFORE], EMB_SPLIT_NONE);
  g_auto (EmbCounterTable) later =
      emb_counter_table (self->models[EMB_AFTER], selections[EMB_AFTER], EMB_SPLIT_NONE);

  for (gsize i = 0; i < later.len; i++)
    emb_column_append (&self->counters,
                       (EmbCounterChange){ .of[EMB_AFTER] = later.at[i], .is_in[EMB_AFTER] = TRUE });
  pair_counters (self, &earlier);

  self->by_share = FALSE;
  self->noise = emb_noise_new (&(EmbAmounts){ 0 }, FALSE);
  self->noise.n_tests = self->counters.len;
  for (gsize i = 0; i < self->counters.len; i++)
    {
      EmbCounterChange *change = &self->counters.at[i];
      EmbAmounts amounts = { 0 };

      for (EmbSide side = 0; side < EMB_N_SIDES; side++)
        amounts.of[side] =
            (EmbAmount){ change->of[side].count, change->of[side].count, (double) change->of[side].count };
      change->chance =
          emb_counter_change_is_known (change) ? emb_noise_get_chance (&self->noise, &amounts) : 1;
      self->n_significant += change->chance < EMB_SIGNIFICANCE_LEVEL;
    }
}

#define refuse(error, ...) (g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, __VA_ARGS__), FALSE)

/* Shares have no unit, so they compare across events. */
static gboolean
check_samples (const EmbComparison *self, const EmbSelection *selection, EmbSelection *earlier,
               GError **error)
{
  const EmbModel *baseline = self->models[EMB_BEFORE];
  const EmbEventType *type = emb_tally_get_type (self->models[EMB_AFTER], selection);
  gint main_type = emb_model_get_main_type (baseline);

  if (emb_selection_has_range (earlier) && baseline->rows.time.len > 0
      && emb_rows_get_time (&baseline->rows, 0) == EMB_NO_TIME)
    return refuse (error, _ ("The baseline has no times, so no range of it can be compared."));
  if (earlier->cpus.len > 0 && baseline->rows.cpu.len > 0
      && emb_rows_get_cpu (&baseline->rows, 0) == EMB_NO_CPU)
    return refuse (error, _ ("The baseline does not say which CPU anything ran on."));
  if (selection->measure != EMB_MEASURE_ROWS)
    return emb_measure_applies (selection->measure, baseline)
           || refuse (error, _ ("The baseline does not record “%s”."),
                      emb_measure_get_title (selection->measure));
  if (type == NULL || (type->n_stacks == 0 && type->n_rows > 0))
    return refuse (error, _ ("Both recordings need stacks, or both need counters."));
  if (earlier->type != EMB_ANY_TYPE
      && (baseline->types.at[earlier->type].n_stacks > 0
          || (baseline->types.at[earlier->type].n_rows == 0 && baseline->counters.counters.len == 0)))
    return TRUE;
  if (main_type == EMB_ANY_TYPE)
    return refuse (error, _ ("The baseline has no samples with stacks."));
  earlier->type = main_type;
  return self->by_share
         || refuse (error,
                    _ ("The baseline has samples of “%s”, not of “%s”. Only their shares can be compared."),
                    baseline->types.at[main_type].name, type->name);
}

EmbComparison *
emb_comparison_new (EmbModel *model, const EmbSelection *selection, const EmbBaseline *baseline,
                    gboolean by_share, GCancellable *cancellable, GError **error)
{
  g_autoptr (EmbComparison) self = g_atomic_rc_box_new0 (EmbComparison);
  g_auto (EmbSelection) earlier = emb_baseline_select (baseline, model, selection);
  const EmbSelection *const selections[] = { &earlier, selection };

  self->models[EMB_BEFORE] = emb_model_ref (baseline->model != NULL ? baseline->model : model);
  self->models[EMB_AFTER] = emb_model_ref (model);
  self->by_share = by_share;
  if (!emb_model_has_stacks (model) && model->counters.counters.len > 0
      && self->models[EMB_BEFORE]->counters.counters.len > 0)
    compare_counters (self, selections);
  else if (check_samples (self, selection, &earlier, error))
    compare_samples (self, selections, cancellable);
  else
    return NULL;
  return g_cancellable_set_error_if_cancelled (cancellable, error) ? NULL : g_steal_pointer (&self);
}

EmbComparison *
emb_comparison_ref (EmbComparison *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbComparison *self = data;

  g_clear_pointer (&self->tree, emb_call_tree_unref);
  g_free (self->totals);
  g_free (self->verdicts);
  emb_column_clear (&self->later_functions);
  emb_column_clear (&self->changes);
  emb_column_clear (&self->counters);
  emb_matching_clear (&self->matching);
  emb_model_unref (self->models[EMB_BEFORE]);
  emb_model_unref (self->models[EMB_AFTER]);
}

void
emb_comparison_unref (EmbComparison *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

double
emb_comparison_weigh (const EmbComparison *self, EmbSide side, guint64 period)
{
  return (double) period / (self->by_share ? (double) MAX (self->whole.of[side].period, 1) : 1);
}

double
emb_comparison_get_delta (const EmbComparison *self, guint64 before, guint64 after)
{
  return emb_comparison_weigh (self, EMB_AFTER, after) - emb_comparison_weigh (self, EMB_BEFORE, before);
}
