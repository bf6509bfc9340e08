#include "cli/emb-cli-tables.h"

#include <glib/gi18n.h>

#include "export/emb-schedule-sheet.h"

static gboolean skips_preemptions;

static gboolean
run (EmbCli *cli, GError **error)
{
  /* Only the rows tell whether CPUs were recorded. */
  if (cli->selection.cpus.len == 0)
    emb_session_want_only_threads (cli->session);
  if (!emb_cli_load (cli, error) || !emb_cli_require (cli, EMB_MEASURE_OFF_CPU, EMB_NOTE_GAP, error))
    return FALSE;
  emb_cli_print_sheet (
      cli, emb_schedule_sheet_new (cli->model, &cli->selection, !skips_preemptions,
                                   EMB_SCHEDULE_STATES | EMB_SCHEDULE_SWITCHES | EMB_SCHEDULE_LATENCY, NULL));
  return TRUE;
}

static const GOptionEntry entries[] = {
  { "wake-ups-only", 0, 0, G_OPTION_ARG_NONE, &skips_preemptions,
    N_ ("Leave the delays after preemptions out of the latencies") },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_sched = {
  "sched",
  N_ ("List each thread’s states, switches and scheduling latency"),
  "sched trace.dat --comm=server",
  EMB_CLI_FORMAT | EMB_CLI_SELECTION,
  entries,
  run,
};
