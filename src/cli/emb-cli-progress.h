/* A line on the terminal that tells how far a slow load has come. */
#pragma once

#include "session/emb-session.h"

typedef struct EmbCliProgress EmbCliProgress;

/* Returns NULL unless stderr is a terminal that this process has in the foreground. Nothing else may write to
 * it until the line is ended. */
EmbCliProgress *emb_cli_progress_start (EmbSession *session);

/* Erases the line. */
void emb_cli_progress_end (EmbCliProgress *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbCliProgress, emb_cli_progress_end)
