#include "cli/emb-cli-tables.h"

#include <glib/gi18n.h>

#include "export/emb-folded.h"

enum
{
  WEIGHT_PERIOD,
  WEIGHT_SAMPLES
};

static char *weight_option;

/* The measures follow the two ways of weighing an event's rows. */
static gint
choose_weight (GError **error)
{
  const char *weights[WEIGHT_SAMPLES + EMB_N_MEASURES + 1] = { "period", "samples" };

  for (EmbMeasure measure = EMB_MEASURE_ROWS + 1; measure < EMB_N_MEASURES; measure++)
    weights[WEIGHT_SAMPLES + measure] = emb_measure_get_type (measure)->name;
  return emb_cli_choose ("--weight", weight_option, weights, error);
}

static gboolean
load (EmbCli *cli, gint weight, GError **error)
{
  if (weight > WEIGHT_SAMPLES)
    {
      cli->selection.measure = weight - WEIGHT_SAMPLES;
      return emb_cli_load (cli, error)
             && emb_cli_require (cli, cli->selection.measure, EMB_NOTE_REMARK, error);
    }
  if (!emb_cli_load_samples (cli, error))
    return FALSE;
  /* The events of function_graph have no stacks; together they make them. */
  if (weight_option == NULL && cli->event == NULL
      && emb_measure_get_default (cli->model) == EMB_MEASURE_CALLS)
    cli->selection.measure = EMB_MEASURE_CALLS;
  return TRUE;
}

static gboolean
run (EmbCli *cli, GError **error)
{
  gint weight = choose_weight (error);

  if (weight < 0 || !load (cli, weight, error))
    return FALSE;
  emb_folded_write (cli->model, &cli->selection, weight == WEIGHT_SAMPLES, stdout, NULL);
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
