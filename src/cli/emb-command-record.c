#include "cli/emb-cli-record.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/emb-sandbox.h"
#include "base/emb-text.h"
#include "record/emb-outputs.h"

extern const EmbCommand emb_command_record;

static const char *
find_fault (const EmbSetup *setup)
{
  gboolean is_output = g_strcmp0 (setup->path, "-") == 0;

  if (setup->command == NULL && emb_setup_records_command (setup))
    return _ ("Say what to record: a command, -p PID or -a.");
  if (setup->preset == EMB_PRESET_COUNTERS
      && (setup->overwrites || setup->stacks > EMB_STACKS_NONE
          || setup->frequency + setup->period + setup->n_pages > 0))
    return _ ("Counters are not sampled, so they take no stacks, rate or buffer.");
  if (setup->preset != EMB_PRESET_COUNTERS && setup->interval_ms != 0)
    return _ ("-I goes with --preset=counters.");
  if (setup->preset != EMB_PRESET_KERNEL && setup->traces_functions)
    return _ ("--function-graph goes with --preset=kernel.");
  if (is_output && setup->preset == EMB_PRESET_KERNEL)
    return _ ("The kernel preset makes two files, so it cannot write to standard output.");
  return is_output && isatty (STDOUT_FILENO) ? _ ("A recording is not for a terminal; pipe it somewhere.")
                                             : NULL;
}

static gboolean
run (EmbCli *cli, GError **error)
{
  g_auto (EmbSetup) setup = { 0 };
  g_autoptr (EmbRecording) recording = NULL;

  if (!emb_cli_parse_setup (&emb_command_record, cli->argv, &setup, error))
    return FALSE;
  if (setup.preset == EMB_PRESET_NONE)
    setup.preset = setup.interval_ms != 0   ? EMB_PRESET_COUNTERS
                   : setup.traces_functions ? EMB_PRESET_KERNEL
                   : setup.events == NULL   ? EMB_PRESET_CPU
                                            : EMB_PRESET_NONE;
  if (find_fault (&setup) != NULL)
    return emb_cli_misuse (error, "%s", find_fault (&setup));
  if (setup.path == NULL)
    {
      g_autofree char *stem = emb_setup_dup_name (&setup);
      g_autofree char *folder = emb_sandbox_is_active () && access (".", W_OK) != 0
                                    ? emb_outputs_dup_default_folder ()
                                    : g_strdup ("");

      setup.path = emb_path_dup_unused (folder, stem);
    }
  recording = emb_cli_start_recording (&setup, error);
  return recording != NULL && emb_cli_finish_recording (recording, error);
}

const EmbCommand emb_command_record = {
  "record",
  N_ ("Record a command, running processes or the whole system"),
  "record -o build.perf.data --preset=waits -- make -j8",
  EMB_CLI_UNPARSED,
  NULL,
  run,
};
