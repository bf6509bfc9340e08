#include "cli/emb-cli.h"

#include <glib/gi18n.h>

#include "export/emb-folded.h"

enum
{
  WEIGHT_PERIOD,
  WEIGHT_SAMPLES
};

static char *weight_option;

static gboolean
run (EmbCli *cli, GError **error)
{
  static const char *const weights[] = { "period", "samples", NULL };
  gint weight = emb_cli_choose ("--weight", weight_option, weights, error);
  g_auto (EmbTally) tally = { 0 };
  g_autoptr (EmbCallTree) tree = NULL;

  if (weight < 0 || !emb_cli_load_samples (cli, error))
    return FALSE;
  tally = emb_tally (cli->model, &cli->selection, EMB_GROUP_BY_COMM, TRUE, NULL);
  tree = emb_call_tree_new (cli->model, &tally, FALSE, NULL);
  emb_folded_write (tree, weight == WEIGHT_SAMPLES, stdout);
  return TRUE;
}

static const GOptionEntry entries[] = {
  { "weight", 0, 0, G_OPTION_ARG_STRING, &weight_option,
    N_ ("Weigh stacks by period (the default) or samples"), N_ ("WEIGHT") },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_folded = {
  "folded",
  N_ ("Write folded stacks, for other flame graph tools"),
  "folded perf.data --weight=samples > out.folded",
  EMB_CLI_SELECTION,
  entries,
  run,
};
