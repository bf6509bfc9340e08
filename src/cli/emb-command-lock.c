#include "cli/emb-cli-tables.h"

#include <glib/gi18n.h>

#include "export/emb-lock-sheet.h"

static char *by_option;

static gboolean
run (EmbCli *cli, GError **error)
{
  static const char *const choices[] = { "both", "lock", "caller", NULL };
  gint by = emb_cli_choose ("--by", by_option, choices, error);

  if (by < 0 || !emb_cli_load (cli, error)
      || !emb_cli_require (cli, EMB_MEASURE_LOCK_WAIT, EMB_NOTE_REMARK, error))
    return FALSE;
  emb_cli_print_sheet (cli, emb_lock_sheet_new (cli->model, &cli->selection, by, NULL));
  return TRUE;
}

static const GOptionEntry entries[] = {
  { "by", 0, 0, G_OPTION_ARG_STRING, &by_option,
    N_ ("Add up by lock and caller (the default), or by one of them"), "both|lock|caller" },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_lock = {
  "lock",
  N_ ("List the waits for kernel locks"),
  "lock perf.data --by=caller",
  EMB_CLI_FORMAT | EMB_CLI_SELECTION,
  entries,
  run,
};
