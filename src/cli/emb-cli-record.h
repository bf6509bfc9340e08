/* What `record` and `top` share: perf's options, and a recording that signals steer. */
#pragma once

#include "cli/emb-cli.h"
#include "record/emb-recording.h"

/* Leaves `path` unset unless it was given. Prints the help and exits if that is asked for. */
gboolean emb_cli_parse_setup (const EmbCommand *command, char **argv, EmbSetup *setup, GError **error);

/* Until it is finished, SIGINT, SIGTERM and SIGHUP stop it, and SIGUSR2 takes a snapshot. */
EmbRecording *emb_cli_start_recording (const EmbSetup *setup, GError **error);

/* Waits for the end, and tells on stderr how it went. */
gboolean emb_cli_finish_recording (EmbRecording *recording, GError **error);
