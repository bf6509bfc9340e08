#include "cli/emb-cli.h"

#include <glib/gi18n.h>

#include "analysis/emb-measure.h"
#include "base/emb-text.h"
#include "export/emb-flame-svg.h"
#include "export/emb-folded.h"
#include "export/emb-output.h"
#include "export/emb-pprof.h"
#include "export/emb-trace-json.h"

enum
{
  TO_SVG,
  TO_PPROF,
  TO_TRACE_JSON,
  TO_FOLDED
};

static char *to_option, *output_option, *weight_option;
static gboolean inverts;

static void
write_svg (EmbCli *cli, FILE *out)
{
  g_auto (EmbTally) tally = emb_tally (cli->model, &cli->selection, EMB_GROUP_BY_COMM, TRUE, NULL);
  g_autoptr (EmbCallTree) tree =
      emb_call_tree_new_filtered (cli->model, &tally, &cli->selection.filters, inverts, NULL);
  const EmbEventType *type = emb_tally_get_type (cli->model, &cli->selection);
  g_autofree char *name = g_filename_display_basename (emb_session_get_path (cli->session));
  g_autofree char *title = g_strdup_printf ("%s · %s", name, type->name);

  emb_flame_svg_write (&(EmbFlameSvg){ tree, type, title }, out);
}

static gboolean
load (EmbCli *cli, gint to, GError **error)
{
  const EmbEventType *type;

  if (to == TO_TRACE_JSON)
    {
      if (!emb_cli_load (cli, error))
        return FALSE;
      emb_cli_choose_type (cli);
      emb_cli_warn (cli, EMB_NOTE_REMARK);
      return emb_trace_json_applies (cli->model) || emb_cli_refuse (error, _ ("The recording has no times."));
    }
  if (!emb_cli_load_weighed (cli, weight_option, NULL, error))
    return FALSE;
  if (cli->selection.measure == EMB_MEASURE_ROWS && weight_option == NULL && cli->event == NULL
      && !emb_model_has_stacks (cli->model))
    cli->selection.measure = emb_measure_get_default (cli->model);
  type = emb_tally_get_type (cli->model, &cli->selection);
  if (cli->selection.measure != EMB_MEASURE_ROWS ? !emb_measure_applies (cli->selection.measure, cli->model)
                                                 : type == NULL || type->n_stacks == 0)
    return emb_cli_refuse (error, _ ("The recording has no stacks to weigh in this way."));
  return TRUE;
}

static gboolean
check_options (GError **error)
{
  if (to_option != NULL && output_option != NULL)
    return TRUE;
  return emb_cli_misuse (error, _ ("“export” needs --to=FORMAT and -o FILE."));
}

static gboolean
run (EmbCli *cli, GError **error)
{
  static const char *const formats[] = { "svg", "pprof", "trace-json", "folded", NULL };
  gint to = emb_cli_choose ("--to", to_option, formats, error);
  g_autoptr (EmbOutput) output = NULL;

  if (to < 0 || !check_options (error) || !load (cli, to, error))
    return FALSE;
  output = emb_output_open (output_option, 0666, emb_session_get_paths (cli->session), error);
  if (output != NULL && to == TO_PPROF)
    emb_pprof_write (cli->model, &cli->selection, output->stream, NULL);
  else if (output != NULL && to == TO_TRACE_JSON)
    emb_trace_json_write (cli->model, &cli->selection, cli->event == NULL, output->stream, NULL);
  else if (output != NULL && to == TO_FOLDED)
    emb_folded_write (cli->model, &cli->selection, FALSE, output->stream, NULL);
  else if (output != NULL)
    write_svg (cli, output->stream);
  if (output != NULL && emb_output_commit (output, NULL, error))
    return TRUE;
  g_prefix_error (error, "%s: ", output_option);
  return FALSE;
}

static const GOptionEntry entries[] = {
  { "to", 0, 0, G_OPTION_ARG_STRING, &to_option, N_ ("Write svg, pprof, trace-json or folded"),
    N_ ("FORMAT") },
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output_option,
    N_ ("Write to this file, or - for standard output"), N_ ("FILE") },
  { "weight", 0, 0, G_OPTION_ARG_STRING, &weight_option,
    N_ ("Weigh stacks by period (the default) or a measure such as off-cpu"), N_ ("WEIGHT") },
  { "invert", 0, 0, G_OPTION_ARG_NONE, &inverts, N_ ("Start the flame graph from the innermost functions"),
    NULL },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_export = {
  "export",
  N_ ("Write a flame graph for a browser, or a file for pprof or Perfetto"),
  "export perf.data --to=svg -o flames.svg",
  EMB_CLI_SELECTION | EMB_CLI_STACKS,
  entries,
  run,
};
