#include "cli/emb-cli.h"

#include <glib/gi18n.h>

#include "analysis/emb-counter-table.h"

/* In the order of EmbSplit's bits. */
static const char *const split_names[] = { "cpu", "core", "socket", "thread", "interval", NULL };
static char *by_option;

static const char *const status_names[] = { "counted", "not counted", "not supported" };
static const char *const metric_names[] = { NULL,        "cpus_used",  "ghz",       "instructions_per_cycle",
                                            "miss_rate", "stall_rate", "per_second" };

static const EmbTableColumn columns[] = {
  { .key = "event" },
  { "start_ns", NULL, TRUE },
  { "time_ns", NULL, TRUE },
  { "socket", NULL, TRUE },
  { "die", NULL, TRUE },
  { "core", NULL, TRUE },
  { "cpu", NULL, TRUE },
  { "tid", NULL, TRUE },
  { .key = "comm" },
  { .key = "status" },
  { "count", NULL, TRUE },
  { "value", NULL, TRUE },
  { .key = "unit" },
  { "running_ratio", NULL, TRUE },
  { .key = "metric" },
  { "metric_value", NULL, TRUE },
  { 0 },
};

/* A table that is not split starts at the second. */
static const EmbTableColumn text_columns[] = {
  { .title = N_ ("Where") },      { .title = N_ ("Event") },   { NULL, N_ ("Value"), TRUE },
  { NULL, N_ ("Counted"), TRUE }, { .title = N_ ("Derived") }, { 0 },
};

static void
print_row (EmbTable *table, const EmbModel *model, const EmbCounterRow *row)
{
  const EmbCounter *counter = &model->counters.counters.at[row->counter];
  const EmbCounterGroup *group = &row->group;
  const gint32 places[] = { group->socket, group->die, group->core, group->cpu };
  const EmbTask *task = &model->tasks.at[MAX (group->task, 0)];

  emb_table_add_text (table, counter->name);
  emb_table_add_uint (table, emb_counters_get_round_start (&model->counters, MAX (group->round, 0)),
                      group->round >= 0);
  emb_table_add_uint (table, model->counters.round_ends.at[MAX (group->round, 0)], group->round >= 0);
  for (guint i = 0; i < G_N_ELEMENTS (places); i++)
    emb_table_add_int (table, places[i], places[i] >= 0);
  emb_table_add_int (table, task->tid, task->tid != EMB_NO_ID);
  emb_table_add_text (table, task->comm);
  emb_table_add_text (table, status_names[row->status]);
  emb_table_add_uint (table, row->count, row->status == EMB_COUNT_COUNTED);
  emb_table_add_double (table, row->value, row->status == EMB_COUNT_COUNTED);
  emb_table_add_text (table, counter->unit);
  emb_table_add_double (table, (double) row->running_ns / (double) MAX (row->enabled_ns, 1),
                        row->enabled_ns > 0);
  emb_table_add_text (table, metric_names[row->metric]);
  emb_table_add_double (table, row->metric_value, row->metric != EMB_METRIC_NONE);
}

static void
print_for_people (EmbTable *table, const EmbModel *model, const EmbCounterRow *row, EmbSplit split)
{
  if (split != EMB_SPLIT_NONE)
    emb_table_take_text (table, emb_counter_group_describe (&row->group, model));
  emb_table_add_text (table, model->counters.counters.at[row->counter].name);
  emb_table_take_text (table, emb_counter_row_describe_value (row, model, TRUE));
  emb_table_take_text (table, emb_counter_row_describe_coverage (row));
  emb_table_take_text (table, emb_counter_row_describe_metric (row, model));
}

static gboolean
parse_split (EmbSplit *split, GError **error)
{
  g_auto (GStrv) names = g_strsplit (by_option != NULL ? by_option : "", ",", -1);

  for (guint i = 0; names[i] != NULL; i++)
    {
      gint bit = emb_cli_choose ("--by", names[i], split_names, error);

      if (bit < 0)
        return FALSE;
      *split |= 1 << bit;
    }
  return TRUE;
}

static gboolean
run (EmbCli *cli, GError **error)
{
  g_auto (EmbCounterTable) rows = { 0 };
  g_autoptr (EmbTable) table = NULL;
  EmbSplit split = EMB_SPLIT_NONE, unavailable;

  if (!parse_split (&split, error) || !emb_cli_load (cli, error))
    return FALSE;
  emb_cli_warn (cli, EMB_NOTE_GAP);
  if (cli->model->counters.counters.len == 0)
    return emb_cli_refuse (error,
                           _ ("The recording has no counter readings; “perf stat record” makes those."));
  unavailable = split & ~(emb_counters_get_splits (cli->model) | EMB_SPLIT_INTERVAL);
  if (unavailable != 0)
    emb_cli_say (_ ("warning: The counters were not recorded by %s."),
                 split_names[g_bit_nth_lsf (unavailable, -1)]);

  rows = emb_counter_table (cli->model, &cli->selection, split);
  table = emb_table_new (cli->format,
                         cli->format == EMB_TABLE_TEXT ? text_columns + (split == EMB_SPLIT_NONE) : columns,
                         stdout);
  for (gsize i = 0; i < rows.len; i++)
    {
      if (!emb_cli_wants_event (cli, cli->model->counters.counters.at[rows.at[i].counter].name))
        continue;
      if (cli->format == EMB_TABLE_TEXT)
        print_for_people (table, cli->model, &rows.at[i], split);
      else
        print_row (table, cli->model, &rows.at[i]);
    }
  return TRUE;
}

static const GOptionEntry entries[] = {
  { "by", 0, 0, G_OPTION_ARG_STRING, &by_option,
    N_ ("Split by any of cpu, core, socket, thread and interval"), N_ ("LIST") },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_stat = {
  "stat",
  N_ ("Show the counters of “perf stat record”"),
  "stat perf.data --by=cpu,interval --format=csv",
  EMB_CLI_FORMAT | EMB_CLI_SELECTION,
  entries,
  run,
};
