#include "cli/emb-cli.h"

#include <glib/gi18n.h>

#include "analysis/emb-comparison-words.h"
#include "export/emb-comparison-sheet.h"

static char *baseline_time_option;
static gboolean shares_option;

/* Loads the earlier file as if the command had been given only that one, so that it is checked and warned
 * about in the same way. */
static gboolean
load_baseline (const EmbCli *cli, EmbBaseline *baseline, GError **error)
{
  EmbCli earlier = { .session = cli->baseline, .selection = EMB_SELECTION_ALL, .to_ns = EMB_NO_TIME };
  gboolean is_loaded = emb_cli_load (&earlier, error);

  baseline->model = earlier.model;
  if (is_loaded)
    emb_cli_warn_about (&earlier, EMB_NOTE_REMARK, emb_session_get_path (cli->baseline));
  return is_loaded;
}

static gboolean
check_usage (const EmbCli *cli, EmbCli *range, GError **error)
{
  if ((cli->baseline != NULL) != (baseline_time_option != NULL))
    return emb_cli_parse_time ("--baseline-time", baseline_time_option, &range->from_ns, &range->to_ns,
                               error);
  return emb_cli_misuse (error, _ ("“diff” takes two files, or one file and --baseline-time."));
}

static void
keep_chosen_counters (const EmbCli *cli, EmbComparison *comparison)
{
  gsize n_kept = 0;

  comparison->n_significant = 0;
  for (gsize i = 0; i < comparison->counters.len; i++)
    {
      const EmbCounterChange *change = &comparison->counters.at[i];
      EmbSide side = change->is_in[EMB_AFTER] ? EMB_AFTER : EMB_BEFORE;

      if (!emb_cli_wants_event (
              cli, comparison->models[side]->counters.counters.at[change->of[side].counter].name))
        continue;
      comparison->n_significant += change->chance < EMB_SIGNIFICANCE_LEVEL;
      comparison->counters.at[n_kept++] = *change;
    }
  comparison->counters.len = n_kept;
}

static gboolean
run (EmbCli *cli, GError **error)
{
  g_auto (EmbBaseline) baseline = { TRUE };
  EmbCli range = { .selection = EMB_SELECTION_ALL, .to_ns = EMB_NO_TIME };
  g_autoptr (EmbComparison) comparison = NULL;
  g_autoptr (EmbSheet) sheet = NULL;

  if (!check_usage (cli, &range, error) || (cli->baseline != NULL && !load_baseline (cli, &baseline, error))
      || !emb_cli_load (cli, error))
    return FALSE;
  emb_cli_warn_about (cli, EMB_NOTE_REMARK, emb_session_get_path (cli->session));
  emb_cli_choose_type (cli);
  emb_cli_apply_time (&range, cli->model);
  baseline.selection = emb_selection_copy (&cli->selection);
  baseline.selection.start_ns = range.selection.start_ns;
  baseline.selection.end_ns = range.selection.end_ns;

  comparison = emb_comparison_new (cli->model, &cli->selection, &baseline, shares_option, NULL, error);
  if (comparison == NULL)
    return FALSE;
  if (comparison->type == NULL)
    keep_chosen_counters (cli, comparison);
  else if (comparison->whole.of[EMB_BEFORE].n_samples == 0 || comparison->whole.of[EMB_AFTER].n_samples == 0)
    emb_cli_say ("%s", _ ("warning: One of the two sides has no samples that pass the filters."));

  if (cli->format == EMB_TABLE_TEXT)
    {
      g_autofree char *whole = emb_comparison_describe_whole (comparison);
      g_autofree char *test = emb_comparison_describe_test (comparison);

      printf ("%s\n%s\n\n", whole, test);
    }
  sheet = emb_comparison_sheet_new (comparison, TRUE);
  emb_sheet_write (sheet, cli->format, stdout);
  return TRUE;
}

static const GOptionEntry entries[] = {
  { "shares", 0, 0, G_OPTION_ARG_NONE, &shares_option, N_ ("Compare each function’s share of its recording"),
    NULL },
  { "baseline-time", 0, 0, G_OPTION_ARG_STRING, &baseline_time_option,
    N_ ("With one file: compare --time with this stretch of it"), N_ ("START,END") },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_diff = {
  "diff",
  N_ ("Show what changed from one recording to another, largest change first"),
  "diff before.data after.data",
  EMB_CLI_FORMAT | EMB_CLI_SELECTION | EMB_CLI_STACKS | EMB_CLI_TWO_FILES,
  entries,
  run,
};
