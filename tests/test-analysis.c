#include "analysis/emb-answer.h"
#include "analysis/emb-event-counts.h"
#include "support.h"

static const char stacks[] =
    "main;parse;lex 30\nmain;parse;parse;lex 20\nmain;parse 10\nmain;emit;lex 25\nidle 15\n";

static EmbAnswer *
ask (EmbModel *model, gboolean is_inverted)
{
  return emb_answer_new (&(EmbQuestion){ model, EMB_SELECTION_ALL, .is_inverted = is_inverted }, NULL, NULL);
}

/* "depth:name@offset+total" for each node. */
static void
assert_tree (const EmbCallTree *tree, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (gsize i = 1; i < tree->n_nodes; i++)
    {
      EmbCallNode node = emb_call_tree_get (tree, i);

      g_string_append_printf (text, "%u:%s@%u+%u ", node.depth, node.label, (guint) node.offset,
                              (guint) node.total.period);
    }
  g_assert_cmpstr (g_strchomp (text->str), ==, expected);
}

static void
assert_costs (const EmbModel *model, const EmbCosts *costs, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (gsize i = 0; i < costs->len; i++)
    g_string_append_printf (text, "%s=%u/%u ", model->names.functions.at[costs->at[i].id].label,
                            (guint) costs->at[i].self.period, (guint) costs->at[i].total.period);
  g_assert_cmpstr (g_strchomp (text->str), ==, expected);
}

static void
test_trees (void)
{
  g_autoptr (EmbModel) model = load_text (stacks);
  g_autoptr (EmbAnswer) answer = ask (model, TRUE);

  assert_tree (
      answer->tree,
      "1:idle@0+15 1:main@15+85 2:emit@15+25 3:lex@15+25 2:parse@40+60 3:lex@40+30 3:parse@70+20 4:lex@70+20");
  assert_tree (
      answer->flames,
      "1:idle@0+15 1:lex@15+75 2:emit@15+25 3:main@15+25 2:parse@40+50 3:main@40+30 3:parse@70+20 4:main@70+20 1:parse@90+10 2:main@90+10");
  g_assert_cmpuint (emb_call_tree_descend (answer->tree, 0, 3, 75), ==, 7);
  g_assert_cmpuint (emb_call_tree_descend (answer->tree, 0, 3, 95), ==, 5);
}

static guint32
find_child (const EmbCallTree *tree, guint32 parent, const char *label, guint32 function)
{
  for (guint32 i = parent + 1; i < emb_call_tree_measure (tree, parent).end;)
    {
      EmbCallNode child = emb_call_tree_get (tree, i);

      if (child.function == function && g_str_equal (child.label, label))
        return i;
      i = child.end;
    }
  g_assert_not_reached ();
}

/* Adds @entry to the total of each node that it passes, and returns the node whose own cost it is. */
static guint32
follow_entry (const EmbCallTree *tree, const EmbPath *paths, EmbTallyEntry entry, EmbWeight *totals)
{
  const EmbModel *model = tree->model;
  g_autoptr (GArray) calls = g_array_new (FALSE, FALSE, sizeof (guint32));
  guint32 node = 0, innermost = 0;

  for (guint32 path = entry.path; path != 0; path = paths[path].parent)
    g_array_append_val (calls, paths[path].function);
  if (entry.group != 0)
    g_array_append_val (calls, node);
  emb_weight_add (&totals[0], entry.weight);
  for (guint depth = 0; depth < calls->len; depth++)
    {
      guint i = tree->is_inverted ? depth : calls->len - 1 - depth;
      guint32 function = g_array_index (calls, guint32, i);

      node = find_child (tree, node,
                         function != 0 ? model->names.functions.at[function].label
                                       : emb_task_get_label (&model->tasks.at[entry.group]),
                         function);
      emb_weight_add (&totals[node], entry.weight);
      innermost = i == 0 ? node : innermost;
    }
  return innermost;
}

static void
assert_walked_node (guint32 node, guint32 parent, guint32 function, gpointer tree)
{
  g_assert_cmpuint (parent, ==, emb_call_tree_get_parent (tree, node));
  g_assert_cmpuint (function, ==, emb_call_tree_get (tree, node).function);
}

static void
assert_tree_of_tally (const EmbCallTree *tree, const EmbTally *tally, const EmbStackFilters *filters)
{
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (tree->model, filters);
  guint32 n_nodes = tree->n_nodes;
  g_autofree EmbWeight *totals = g_new0 (EmbWeight, n_nodes);
  g_autofree guint64 *own = g_new0 (guint64, n_nodes);

  for (gsize i = 0; i < tally->len; i++)
    {
      EmbTallyEntry entry = tally->at[i];

      entry.path = emb_filtered_paths_get (&filtered, entry.path);
      own[follow_entry (tree, filtered.paths.at, entry, totals)] += entry.weight.period;
    }
  emb_call_tree_walk (tree, assert_walked_node, (gpointer) tree, NULL);
  for (guint32 i = 0; i < n_nodes; i++)
    {
      EmbCallNode node = emb_call_tree_get (tree, i);
      guint64 offset = node.offset;
      const char *label = "";

      g_assert_cmpmem (&node.total, sizeof node.total, &totals[i], sizeof *totals);
      g_assert_cmpuint (node.self.period, ==, i > 0 || !tree->is_inverted ? own[i] : 0);
      g_assert_true (i == 0 || node.total.n_samples > 0);
      for (guint32 j = i + 1; j < node.end;)
        {
          EmbCallNode child = emb_call_tree_get (tree, j);

          g_assert_cmpuint (emb_call_tree_get_parent (tree, j), ==, i);
          g_assert_cmpuint (emb_call_tree_get_end (tree, j), ==, child.end);
          g_assert_cmpuint (child.depth, ==, node.depth + 1);
          g_assert_cmpuint (child.offset, ==, offset);
          g_assert_cmpstr (child.label, >=, label);
          offset += child.total.period;
          label = child.label;
          j = child.end;
        }
    }
}

/* Whom @node counts for: with no @function its own, and else as one of that function's callers or callees. */
static guint32
get_holder (const EmbCallTree *tree, guint32 node, guint32 function, gboolean is_caller)
{
  guint32 inner = emb_call_tree_get (tree, node).function;
  guint32 outer = emb_call_tree_get (tree, emb_call_tree_get_parent (tree, node)).function;

  if (function == 0)
    return inner;
  if (is_caller)
    return inner == function ? outer : 0;
  return outer == function ? inner : 0;
}

static void
assert_costs_of_nodes (const EmbCallTree *tree, const EmbCosts *costs, guint32 function, gboolean is_caller)
{
  gsize n_functions = tree->model->names.functions.len, n_listed = 0;
  g_autofree EmbCost *expected = g_new0 (EmbCost, n_functions);
  g_autofree guint32 *firsts = g_new0 (guint32, n_functions);
  g_autofree guint32 *ends = g_new0 (guint32, n_functions);

  for (guint32 i = 1; i < tree->n_nodes; i++)
    {
      guint32 id = get_holder (tree, i, function, is_caller);
      EmbCallNode node = emb_call_tree_measure (tree, i);

      n_listed += id != 0 && firsts[id] == 0;
      firsts[id] = firsts[id] != 0 ? firsts[id] : i;
      emb_weight_add (&expected[id].self, node.self);
      if (i >= ends[id])
        emb_weight_add (&expected[id].total, node.total);
      ends[id] = MAX (ends[id], node.end);
    }
  g_assert_cmpuint (costs->len, ==, n_listed);
  for (const EmbCost *cost = costs->at; cost < costs->at + costs->len; cost++)
    {
      g_assert_cmpmem (&cost->self, sizeof (EmbWeight), &expected[cost->id].self, sizeof (EmbWeight));
      g_assert_cmpmem (&cost->total, sizeof (EmbWeight), &expected[cost->id].total, sizeof (EmbWeight));
      if (cost > costs->at && cost[-1].self.period == cost->self.period
          && cost[-1].total.period == cost->total.period)
        g_assert_cmpuint (firsts[cost[-1].id], <, firsts[cost->id]);
    }
}

static void
assert_costs_of_answer (const EmbAnswer *answer)
{
  guint32 function = answer->functions.len > 0 ? answer->functions.at[0].id : 0;
  g_auto (EmbCosts) callers = { 0 }, callees = { 0 };

  assert_costs_of_nodes (answer->tree, &answer->functions, 0, FALSE);
  if (function == 0)
    return;
  emb_costs_around (answer->tree, function, &callers, &callees);
  assert_costs_of_nodes (answer->tree, &callers, function, TRUE);
  assert_costs_of_nodes (answer->tree, &callees, function, FALSE);
}

static void
assert_counts_of_rows (const EmbModel *model, const EmbSelection *selection)
{
  g_auto (EmbTally) counts = emb_count_events (model, selection, NULL);
  EmbSelection of_type = *selection;
  gsize n_listed = 0;

  for (of_type.type = 0; of_type.type < (gint) model->types.len; of_type.type++)
    {
      g_auto (EmbTally) all = emb_tally (model, &of_type, EMB_GROUP_BY_NOTHING, FALSE, NULL);

      if (all.len == 0)
        continue;
      g_assert_cmpuint (n_listed, <, counts.len);
      g_assert_cmpuint (counts.at[n_listed].group, ==, of_type.type);
      g_assert_cmpuint (counts.at[n_listed++].weight.n_samples, ==, all.at[0].weight.n_samples);
    }
  g_assert_cmpuint (n_listed, ==, counts.len);
}

/* One answer after another, as in the window, against plain tallies. */
static void
test_indexed_answers (gconstpointer name)
{
  g_autoptr (EmbModel) model = load_model (data_path (name));
  g_autoptr (EmbAnswer) previous = NULL;

  for (int round = 0; round < 60; round++)
    {
      EmbQuestion question = { model, EMB_SELECTION_ALL, .is_inverted = TRUE,
                               .merges_threads = round % 7 == 6 };
      EmbSelection *selection = &question.selection;
      gsize row = g_test_rand_int_range (0, (gint32) model->rows.time.len);
      guint32 path = model->names.path_of_stack.at[emb_rows_get_stack (&model->rows, row)];
      g_auto (EmbTally) tally = { 0 };
      EmbAnswer *answer;

      selection->type = emb_rows_get_type (&model->rows, row);
      if (round % 2 == 1)
        selection->start_ns = emb_rows_get_time (&model->rows, row);
      if (round % 3 == 1)
        emb_column_append (&selection->tids, model->tasks.at[emb_rows_get_task (&model->rows, row)].tid);
      if (round % 11 == 1)
        emb_column_append (&selection->cpus, emb_rows_get_cpu (&model->rows, row));
      if (round % 4 == 3)
        emb_column_append (&selection->filters,
                           emb_stack_filter_for_function (round % EMB_N_FILTER_KINDS, model,
                                                          model->names.paths.at[path].function));
      if (round % 5 == 0 || round % 8 == 7)
        emb_column_append (
            &selection->filters,
            emb_stack_filter_for_function (EMB_FILTER_DROP, model, model->names.paths.at[path / 2].function));

      answer = emb_answer_new (&question, previous, NULL);
      tally = emb_tally (model, selection, question.merges_threads ? EMB_GROUP_BY_NOTHING : EMB_GROUP_BY_COMM,
                         TRUE, NULL);
      assert_tree_of_tally (answer->tree, &tally, &selection->filters);
      assert_tree_of_tally (answer->flames, &tally, &selection->filters);
      assert_costs_of_answer (answer);
      assert_counts_of_rows (model, selection);
      for (gsize i = 0; i < answer->types.len; i++)
        if (answer->types.at[i].group == (guint32) selection->type)
          g_assert_cmpuint (answer->types.at[i].weight.n_samples, ==, answer->total.n_samples);

      g_clear_pointer (&previous, emb_answer_unref);
      previous = answer;
      emb_selection_clear (selection);
    }
}

static void
test_recursion_counts_once (void)
{
  g_autoptr (EmbModel) model = load_text (stacks);
  g_autoptr (EmbAnswer) answer = ask (model, FALSE);
  guint32 parse = emb_call_tree_get (answer->tree, 5).function;
  g_auto (EmbCosts) callers = { 0 }, callees = { 0 };

  emb_costs_around (answer->tree, parse, &callers, &callees);
  assert_costs (model, &answer->functions, "lex=75/75 idle=15/15 parse=10/60 main=0/85 emit=0/25");
  assert_costs (model, &callers, "main=10/60 parse=0/20");
  assert_costs (model, &callees, "lex=50/50 parse=0/20");
}

/* The tree is large enough to be shared among the cores, and `main` and `parse` recur on both sides of any
 * cut. */
static void
test_recursion_counts_once_in_a_large_tree (void)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (EmbModel) model = NULL;
  g_autoptr (EmbAnswer) answer = NULL;
  g_auto (EmbCosts) callers = { 0 }, callees = { 0 };

  for (guint i = 0; i < 1100; i++)
    {
      g_string_append_printf (text, "main;parse;f%u", i);
      for (guint depth = 0; depth < 50; depth++)
        g_string_append (text, ";main;parse");
      g_string_append (text, " 2\n");
    }
  model = load_text (text->str);
  answer = ask (model, FALSE);
  g_assert_cmpuint (answer->tree->n_nodes, >, 110000);
  g_assert_cmpuint (answer->functions.len, ==, 1102);
  g_assert_cmpuint (answer->functions.at[0].total.period, ==, 2200);
  g_assert_cmpuint (answer->functions.at[1].total.period, ==, 2200);
  emb_costs_around (answer->tree, answer->functions.at[0].id, &callers, &callees);
  assert_costs (model, &callers, "main=2200/2200");
  g_assert_cmpuint (callees.len, ==, 1101);
  g_assert_cmpuint (callees.at[0].total.period, ==, 2200);
  assert_costs_of_answer (answer);
}

/* There are enough rows, and enough distinct stacks, for the cores to share both. */
static void
test_many_rows (void)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (EmbModel) model = NULL;
  g_autoptr (EmbAnswer) answer = NULL;
  g_auto (EmbTally) tally = { 0 };

  for (guint i = 0; i < 540000; i++)
    g_string_append_printf (text, "f%u;g%u %u\n", i % 181, i % 183, 1 + i % 7);
  model = load_text (text->str);
  g_assert_cmpuint (model->rows.time.len, ==, 540000);
  answer = ask (model, TRUE);
  tally = emb_tally (model, &answer->question.selection, EMB_GROUP_BY_COMM, TRUE, NULL);
  assert_tree_of_tally (answer->tree, &tally, &answer->question.selection.filters);
  assert_tree_of_tally (answer->flames, &tally, &answer->question.selection.filters);
}

static void
test_search (void)
{
  g_autoptr (EmbModel) model = load_text (stacks);
  g_autoptr (EmbAnswer) answer = ask (model, TRUE);
  const EmbCallTree *trees[] = { answer->tree, answer->flames };

  for (guint i = 0; i < G_N_ELEMENTS (trees); i++)
    {
      EmbMatches matches = emb_call_tree_search (trees[i], "PARS");

      g_assert_cmpuint (matches.total.period, ==, 60);
      for (guint32 number = 0; number < trees[i]->n_nodes; number++)
        {
          EmbCallNode node = emb_call_tree_get (trees[i], number);

          g_assert_cmpint (emb_matches_have (&matches, trees[i], &node), ==,
                           g_strcmp0 (node.label, "parse") == 0);
        }
      emb_matches_clear (&matches);
    }
}

#define SWITCH(task, tid, time, next, next_tid)                                                              \
  task "-" #tid " [000] d..2. " #time ": sched_switch: prev_comm=" task " prev_pid=" #tid                    \
       " prev_prio=120 prev_state=S ==> next_comm=" next " next_pid=" #next_tid " next_prio=120\n"

static void
assert_slices (const EmbModel *model, const char *expected)
{
  const EmbCpu *cpu = &model->cpus.at[0];
  g_autoptr (GString) text = g_string_new (NULL);

  for (gsize i = 0; i < cpu->task.len; i++)
    g_string_append_printf (text, "%s:%u-%u ", model->tasks.at[emb_cpu_get_task (cpu, i)].comm,
                            (guint) (emb_periods_get_start (&cpu->busy, i) / 1000000000),
                            (guint) (emb_periods_get_end (&cpu->busy, i) / 1000000000));
  g_assert_cmpstr (g_strchomp (text->str), ==, expected);
}

static void
test_slices (void)
{
  g_autoptr (EmbModel) model = load_text (
      "a-1 [000] ..... 1.0: tick: x=1\n" SWITCH ("a", 1, 2.0, "b", 2) SWITCH ("b", 2, 4.0, "swapper/0", 0)
          SWITCH ("<idle>", 0, 7.0, "a", 1) "a-1 [000] ..... 8.0: tick: x=1\n"
                                            "c-3 [001] ..... 9.0: tick: x=1\n");
  EmbSelection selection = { 1500000000, 7250000000, EMB_ANY_TYPE };
  g_auto (EmbTally) running = emb_tally_running (model, &selection);

  assert_slices (model, "a:1-2 b:2-4 a:7-8");
  g_assert_cmpuint (emb_periods_measure (&model->cpus.at[0].observed, 0, G_MAXUINT64), ==, 7000000000);
  emb_tally_sort (&running);
  g_assert_cmpuint (running.len, ==, 2);
  g_assert_cmpuint (running.at[0].weight.period, ==, 2000000000);
  g_assert_cmpuint (running.at[1].weight.period, ==, 750000000);
}

/* With one process traced, its switches away are all there is. */
static void
test_unobserved_is_not_running (void)
{
  g_autoptr (EmbModel) model = load_text (SWITCH ("a", 1, 2.0, "other", 9) SWITCH ("a", 1, 5.0, "other", 9)
                                              SWITCH ("a", 1, 9.0, "other", 9));

  assert_slices (model, "");
}

static void
test_loss_is_a_gap (void)
{
  g_autoptr (EmbModel) model = load_text (SWITCH (
      "b", 2, 1.0, "a",
      1) "a-1 [000] ..... 2.0: tick: x=1\nCPU:0 [LOST 5 EVENTS]\na-1 [000] ..... 6.0: tick: x=1\n" SWITCH ("a",
                                                                                                           1,
                                                                                                           7.0,
                                                                                                           "b",
                                                                                                           2));

  assert_slices (model, "a:1-2 a:6-7");
  g_assert_cmpuint (emb_periods_measure (&model->cpus.at[0].lost, 0, G_MAXUINT64), ==, 4000000000);
  g_assert_cmpuint (model->quality.counts[EMB_FLAW_LOST_EVENTS], ==, 5);
}

/* In a trace of the whole system, every moment between a CPU's first and last events is accounted for. */
static void
test_real_schedule (gconstpointer name)
{
  g_autoptr (EmbModel) model = load_model (data_path (name));
  g_auto (EmbTally) running = emb_tally_running (model, &EMB_SELECTION_ALL);
  guint64 busy_ns = 0, running_ns = 0;

  g_assert_cmpuint (model->cpus.len, ==, 4);
  for (gsize i = 0; i < model->cpus.len; i++)
    {
      const EmbCpu *cpu = &model->cpus.at[i];

      g_assert_cmpuint (cpu->task.len, >, 5);
      g_assert_cmpfloat (emb_packed_last (&cpu->observed.sum), >,
                         0.7
                             * (double) (emb_periods_get_end (&cpu->observed, cpu->observed.start.len - 1)
                                         - emb_periods_get_start (&cpu->observed, 0)));
      busy_ns += emb_packed_last (&cpu->busy.sum);
    }
  for (gsize i = 0; i < running.len; i++)
    running_ns += running.at[i].weight.period;
  g_assert_cmpuint (running_ns, ==, busy_ns);
}

static void
test_cancel (void)
{
  g_autoptr (EmbModel) model = load_text (stacks);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();

  g_cancellable_cancel (cancellable);
  g_assert_null (
      emb_answer_new (&(EmbQuestion){ .model = model, .selection = EMB_SELECTION_ALL }, NULL, cancellable));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/tree/both-ways", test_trees);
  g_test_add_func ("/tree/recursion-counts-once", test_recursion_counts_once);
  g_test_add_data_func ("/tree/indexed/samples", "fp.data", test_indexed_answers);
  g_test_add_data_func ("/tree/indexed/two-events", "two-events.data", test_indexed_answers);
  g_test_add_data_func ("/tree/indexed/tracepoints", "lock.data", test_indexed_answers);
  g_test_add_func ("/costs/recursion-in-a-large-tree", test_recursion_counts_once_in_a_large_tree);
  g_test_add_func ("/tree/many-rows", test_many_rows);
  g_test_add_func ("/tree/search", test_search);
  g_test_add_func ("/tree/cancel", test_cancel);
  g_test_add_func ("/slices/from-switches", test_slices);
  g_test_add_func ("/slices/unobserved-is-not-running", test_unobserved_is_not_running);
  g_test_add_func ("/slices/loss-is-a-gap", test_loss_is_a_gap);
  g_test_add_data_func ("/slices/trace", "sched.dat", test_real_schedule);
  g_test_add_data_func ("/slices/text", "sched.txt.gz", test_real_schedule);
  g_test_add_data_func ("/slices/tracepoints", "pipe-tracepoints.data", test_real_schedule);
  g_test_add_data_func ("/slices/switch-records", "switch-events-system.data", test_real_schedule);
  return g_test_run ();
}
