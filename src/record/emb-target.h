/* A command that is launched as the user, and held back until its events are open. */
#pragma once

#include <gio/gio.h>

#include "record/emb-setup.h"

typedef struct EmbTarget EmbTarget;

/* Fails if the command cannot be found. */
EmbTarget *emb_target_prepare (const EmbSetup *setup, GError **error);

/* A command that was never released does not run. */
void emb_target_free (EmbTarget *self);

/* As the host knows it. */
gint32 emb_target_get_pid (EmbTarget *self);

/* A descriptor that, after the release, becomes readable when the command ends. */
int emb_target_dup_end_fd (EmbTarget *self);

/* Lets it run. Fails if it cannot be executed. */
gboolean emb_target_release (EmbTarget *self, GError **error);

/* Sends it SIGTERM, unless it has ended. */
void emb_target_terminate (EmbTarget *self);

/* Returns how it ended, in words, or NULL if it has not within @timeout_ms. Safe on any thread. */
char *emb_target_describe_end (EmbTarget *self, guint timeout_ms, gboolean *has_failed);

/* The latest of its output, as valid UTF-8, if the setup keeps that. Safe on any thread. */
char *emb_target_dup_output (EmbTarget *self);
guint64 emb_target_get_output_size (EmbTarget *self);
