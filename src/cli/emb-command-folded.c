#include "cli/emb-cli.h"

#include <glib/gi18n.h>

#include "export/emb-folded.h"

static char *weight_option;

static gboolean
run (EmbCli *cli, GError **error)
{
  gboolean counts_samples = FALSE;

  if (!emb_cli_load_weighed (cli, weight_option, &counts_samples, error))
    return FALSE;
  emb_folded_write (cli->model, &cli->selection, counts_samples, stdout, NULL);
  return TRUE;
}

static const GOptionEntry entries[] = {
  { "weight", 0, 0, G_OPTION_ARG_STRING, &weight_option,
    N_ ("Weigh stacks by period (the default), samples, off-cpu, wall, calls, allocated, unfreed, pages or lock-wait"),
    N_ ("WEIGHT") },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_folded = {
  "folded",
  N_ ("Write folded stacks, for other flame graph tools"),
  "folded perf.data --weight=samples > out.folded",
  EMB_CLI_SELECTION | EMB_CLI_STACKS,
  entries,
  run,
};
