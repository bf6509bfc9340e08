#include "cli/emb-cli.h"

#include <glib/gi18n.h>

#include "export/emb-output.h"
#include "export/emb-perf-export.h"

static char *output_option;
static gboolean adds_build_ids;

static gboolean
run (EmbCli *cli, GError **error)
{
  g_autoptr (EmbOutput) output = NULL;
  guint64 n_samples;

  if (output_option == NULL)
    return emb_cli_misuse (error, _ ("“inject” needs -o FILE."));
  emb_session_keep_input (cli->session);
  if (!emb_cli_load (cli, error))
    return FALSE;
  if (cli->model->info.perf_file == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                           g_str_has_prefix (cli->model->info.format, "perf.data")
                               ? _ ("There was no room in the cache folder for a copy of the input.")
                               : _ ("Only a perf.data can be saved as one; see “emberline-cli export”."));
      return FALSE;
    }
  if (cli->event != NULL)
    emb_cli_choose_type (cli);
  emb_cli_warn (cli, EMB_NOTE_REMARK);

  output = emb_output_open (output_option, EMB_PERF_EXPORT_MODE, emb_session_get_paths (cli->session), error);
  if (output == NULL
      || !emb_perf_export (cli->model, &cli->selection, adds_build_ids, fileno (output->stream), &n_samples,
                           NULL, error)
      || !emb_output_commit (output, NULL, error))
    {
      g_prefix_error (error, "%s: ", output_option);
      return FALSE;
    }
  if (n_samples == 0 && cli->model->n_samples > 0)
    emb_cli_say ("%s", _ ("warning: No sample passes the filters."));
  return TRUE;
}

static const GOptionEntry entries[] = {
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output_option,
    N_ ("Write to this file, or - for standard output"), N_ ("FILE") },
  { "build-ids", 'b', 0, G_OPTION_ARG_NONE, &adds_build_ids,
    N_ ("Add the build IDs of the binaries that were found"), NULL },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_inject = {
  "inject",
  N_ ("Save a part of a recording, or a piped one, as an ordinary perf.data"),
  "inject perf.data --time=1,2.5 --build-ids -o part.data",
  EMB_CLI_SELECTION | EMB_CLI_STACKS,
  entries,
  run,
};
