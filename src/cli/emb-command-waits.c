#include "cli/emb-cli-tables.h"

#include <glib/gi18n.h>

#include "export/emb-wait-sheets.h"

static char *by_option;

static gboolean
run (EmbCli *cli, GError **error)
{
  static const char *const choices[] = { "wait", "stack", NULL };
  gint by = emb_cli_choose ("--by", by_option, choices, error);

  if (by < 0 || !emb_cli_load (cli, error)
      || !emb_cli_require (cli, EMB_MEASURE_OFF_CPU, EMB_NOTE_REMARK, error))
    return FALSE;
  emb_cli_print_sheet (cli, by == 0 ? emb_wait_sheet_new (cli->model, &cli->selection)
                                    : emb_wait_group_sheet_new (cli->model, &cli->selection,
                                                                !cli->selection.skips_idle, NULL));
  return TRUE;
}

static const GOptionEntry entries[] = {
  { "by", 0, 0, G_OPTION_ARG_STRING, &by_option, N_ ("List each wait (the default), or add them up by stack"),
    "wait|stack" },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_waits = {
  "waits",
  N_ ("List where threads slept, and who woke them"),
  "waits perf.data --comm=server --by=stack",
  EMB_CLI_FORMAT | EMB_CLI_SELECTION,
  entries,
  run,
};
