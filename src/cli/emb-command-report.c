#include "cli/emb-cli.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "base/emb-text.h"
#include "export/emb-breakdown-sheet.h"

/* In the order of EmbBreakdownBy. */
static const char *const by_names[] = { "symbol", "dso",  "comm", "thread", "process",
                                        "cpu",    "file", "line", NULL };
static char *by_option, *weight_option;
static gboolean all_events_option;

static void
print_wholes (const EmbBreakdown *breakdown)
{
  for (gsize i = 0; i < breakdown->events.len; i++)
    {
      const EmbBreakdownEvent *event = &breakdown->events.at[i];
      g_autofree char *name = emb_text_printable (event->type->name);
      g_autofree char *whole = emb_describe_period (event->type, event->whole);

      printf ("%s: %s\n", name, whole);
    }
  printf ("\n");
}

static gboolean
run (EmbCli *cli, GError **error)
{
  gint by = emb_cli_choose ("--by", by_option, by_names, error);
  g_autoptr (EmbSheet) sheet = NULL;
  const EmbEventType *type;
  EmbBreakdown *breakdown;

  /* Threads and CPUs have events to count, with or without stacks. */
  if (by < 0
      || !emb_cli_load_weighed (cli, weight_option == NULL && by > EMB_BY_BINARY ? "period" : weight_option,
                                NULL, error))
    return FALSE;
  type = emb_tally_get_type (cli->model, &cli->selection);
  if (type == NULL)
    return TRUE;
  if (by <= EMB_BY_BINARY && type->n_stacks == 0 && type->n_rows > 0)
    return emb_cli_refuse (
        error, _ ("The event “%s” was recorded without stacks; use --by=comm, thread or cpu."), type->name);

  breakdown = emb_breakdown_new (cli->model, &cli->selection, by,
                                 all_events_option ? EMB_BREAKDOWN_ALL_EVENTS : 0, NULL);
  if (cli->format == EMB_TABLE_TEXT)
    print_wholes (breakdown);
  sheet = emb_breakdown_sheet_new (breakdown, TRUE);
  emb_sheet_write (sheet, cli->format, stdout);
  return TRUE;
}

static const GOptionEntry entries[] = {
  { "by", 0, 0, G_OPTION_ARG_STRING, &by_option,
    N_ ("Add up by symbol (the default), dso, comm, thread, process, cpu, file or line"), N_ ("KEY") },
  { "weight", 0, 0, G_OPTION_ARG_STRING, &weight_option,
    N_ ("Weigh stacks by period (the default) or a measure such as off-cpu"), N_ ("WEIGHT") },
  { "all-events", 0, 0, G_OPTION_ARG_NONE, &all_events_option,
    N_ ("Show the other events in further columns"), NULL },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_report = {
  "report",
  N_ ("Show where the samples fell, heaviest first"),
  "report perf.data --by=dso --time=1,2.5",
  EMB_CLI_FORMAT | EMB_CLI_SELECTION | EMB_CLI_STACKS,
  entries,
  run,
};
