#include "cli/emb-cli.h"

#include <glib/gi18n.h>

#include "analysis/emb-costs.h"
#include "analysis/emb-describe.h"
#include "base/emb-text.h"

typedef enum
{
  BY_SYMBOL,
  BY_DSO,
  BY_COMM,
  BY_THREAD,
  BY_CPU,
  BY_LINE
} By;

static const char *const by_names[] = { "symbol", "dso", "comm", "thread", "cpu", "line", NULL };
static char *by_option;

static const EmbTableColumn columns[] = {
  { .key = "event" },     { .key = "symbol" },     { .key = "dso" },          { .key = "comm" },
  { "tid", NULL, TRUE },  { "cpu", NULL, TRUE },   { .key = "file" },         { "line", NULL, TRUE },
  { "self", NULL, TRUE }, { "total", NULL, TRUE }, { "samples", NULL, TRUE }, { 0 },
};

#define SELF_COLUMNS                                                                                         \
  { NULL, N_ ("Self"), TRUE }, { NULL, N_ ("Share"), TRUE }, { NULL, N_ ("Samples"), TRUE }
#define TOTAL_COLUMNS                                                                                        \
  { NULL, N_ ("Total"), TRUE }, { NULL, N_ ("Share"), TRUE }

static const EmbTableColumn text_columns[][8] = {
  [BY_SYMBOL] = { SELF_COLUMNS, TOTAL_COLUMNS, { .title = N_ ("Binary") }, { .title = N_ ("Function") } },
  [BY_DSO] = { SELF_COLUMNS, TOTAL_COLUMNS, { .title = N_ ("Binary") } },
  [BY_COMM] = { SELF_COLUMNS, { .title = N_ ("Thread") } },
  [BY_THREAD] = { SELF_COLUMNS, { .title = N_ ("Thread") } },
  [BY_LINE] = { SELF_COLUMNS, { .title = N_ ("Line") }, { .title = N_ ("Function") } },
  [BY_CPU] = { SELF_COLUMNS, { NULL, N_ ("CPU"), TRUE } },
};

typedef struct
{
  const EmbCli *cli;
  const EmbEventType *type;
  By by;
  EmbTable *table;
  guint64 whole;
} Report;

static void
add_period (Report *self, guint64 period)
{
  emb_table_take_text (self->table, emb_describe_period (self->type, period));
  emb_table_take_text (self->table, emb_text_percent ((double) period, (double) self->whole));
}

static void
print_cost (Report *self, const EmbCost *cost)
{
  const EmbModel *model = self->cli->model;
  const EmbLine *line = &model->names.lines.at[self->by == BY_LINE ? cost->id : 0];
  const EmbFunction *function = &model->names.functions.at[self->by == BY_SYMBOL ? cost->id : line->function];
  const char *dso = model->binaries.at[self->by == BY_DSO ? cost->id : function->binary].path;
  const EmbTask *task = &model->tasks.at[self->by == BY_COMM || self->by == BY_THREAD ? cost->id : 0];
  gboolean has_cpu = self->by == BY_CPU && cost->id != EMB_NO_CPU;

  if (self->cli->format != EMB_TABLE_TEXT)
    {
      emb_table_add_text (self->table, self->type->name);
      emb_table_add_text (self->table, function->name);
      emb_table_add_text (self->table, dso);
      emb_table_add_text (self->table, task->comm);
      emb_table_add_int (self->table, task->tid, self->by == BY_THREAD && task->tid != EMB_NO_ID);
      emb_table_add_uint (self->table, cost->id, has_cpu);
      emb_table_add_text (self->table, line->file);
      emb_table_add_uint (self->table, line->line, line->file != NULL);
      emb_table_add_uint (self->table, cost->self.period, TRUE);
      emb_table_add_uint (self->table, cost->total.period, TRUE);
      emb_table_add_uint (self->table, cost->self.n_samples, TRUE);
      return;
    }

  add_period (self, cost->self.period);
  emb_table_take_text (self->table, emb_text_exact (cost->self.n_samples));
  if (self->by <= BY_DSO)
    {
      add_period (self, cost->total.period);
      emb_table_add_text (self->table, dso != NULL && self->by == BY_SYMBOL ? emb_path_get_name (dso) : dso);
    }
  if (self->by == BY_LINE)
    emb_table_take_text (self->table, emb_describe_line (line));
  if (self->by == BY_SYMBOL || self->by == BY_LINE)
    emb_table_add_text (self->table, function->short_label);
  else if (self->by == BY_COMM)
    emb_table_add_text (self->table, emb_task_get_label (task));
  else if (self->by == BY_THREAD)
    emb_table_take_text (self->table, emb_describe_task (task));
  else if (self->by == BY_CPU)
    emb_table_add_uint (self->table, cost->id, has_cpu);
}

static EmbCosts
get_costs (Report *self)
{
  static const EmbGroupBy groups[] = { EMB_GROUP_BY_NOTHING, EMB_GROUP_BY_NOTHING, EMB_GROUP_BY_COMM,
                                       EMB_GROUP_BY_THREAD,  EMB_GROUP_BY_CPU,     EMB_GROUP_BY_LINE };
  g_auto (EmbTally) tally =
      emb_tally (self->cli->model, &self->cli->selection, groups[self->by], self->by <= BY_DSO, NULL);
  EmbCosts costs = { 0 };

  for (gsize i = 0; i < tally.len; i++)
    self->whole += tally.at[i].weight.period;
  if (self->by <= BY_DSO)
    {
      g_autoptr (EmbCallTree) tree = emb_call_tree_new (self->cli->model, &tally, FALSE, NULL);

      return self->by == BY_SYMBOL ? emb_costs_by_function (tree) : emb_costs_by_binary (tree);
    }
  emb_tally_sort (&tally);
  for (gsize i = 0; i < tally.len; i++)
    emb_column_append (&costs, (EmbCost){ tally.at[i].group, tally.at[i].weight, tally.at[i].weight });
  return costs;
}

static gboolean
run (EmbCli *cli, GError **error)
{
  gint by = emb_cli_choose ("--by", by_option, by_names, error);
  g_autoptr (EmbTable) table = NULL;
  g_auto (EmbCosts) costs = { 0 };
  Report report = { cli, .by = by };

  if (by < 0 || !emb_cli_load_samples (cli, error))
    return FALSE;
  if (cli->selection.type == EMB_ANY_TYPE)
    return TRUE;
  report.type = &cli->model->types.at[cli->selection.type];
  if (by <= BY_DSO && report.type->n_stacks == 0 && report.type->n_rows > 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   _ ("The event “%s” was recorded without stacks; use --by=comm, thread or cpu."),
                   report.type->name);
      return FALSE;
    }

  costs = get_costs (&report);
  if (cli->format == EMB_TABLE_TEXT)
    {
      g_autofree char *name = emb_text_printable (report.type->name);
      g_autofree char *whole = emb_describe_period (report.type, report.whole);

      printf ("%s: %s\n\n", name, whole);
    }
  table = emb_table_new (cli->format, cli->format == EMB_TABLE_TEXT ? text_columns[by] : columns, stdout);
  report.table = table;
  for (gsize i = 0; i < costs.len; i++)
    print_cost (&report, &costs.at[i]);
  return TRUE;
}

static const GOptionEntry entries[] = {
  { "by", 0, 0, G_OPTION_ARG_STRING, &by_option,
    N_ ("Add up by symbol (the default), dso, comm, thread, cpu or line"), N_ ("KEY") },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_report = {
  "report",
  N_ ("Show where the samples fell, heaviest first"),
  "report perf.data --by=dso --time=1,2.5",
  EMB_CLI_FORMAT | EMB_CLI_SELECTION,
  entries,
  run,
};
