/* A command that is launched as the user, and held back until its events are open. */
#pragma once

#include <gio/gio.h>

#include "record/emb-setup.h"

typedef struct EmbTarget EmbTarget;

/* Whether the command can be found: known before anyone is asked for a password, or a file is replaced. */
gboolean emb_target_check (const EmbSetup *setup, GError **error);

EmbTarget *emb_target_prepare (const EmbSetup *setup, GError **error);

/* A command that was never released does not run. */
void emb_target_free (EmbTarget *self);

gint32 emb_target_get_pid (EmbTarget *self);

/* Lets it run. Fails if it cannot be executed. */
gboolean emb_target_release (EmbTarget *self, GError **error);

/* Sends it SIGTERM, unless it has ended. */
void emb_target_terminate (EmbTarget *self);

/* Returns how it ended, in words, or NULL if it has not within @timeout_ms. Safe on any thread. */
char *emb_target_describe_end (EmbTarget *self, guint timeout_ms, gboolean *has_failed);

/* The latest of its output, as valid UTF-8, if the setup keeps that. Safe on any thread. */
char *emb_target_dup_output (EmbTarget *self);
guint64 emb_target_get_output_size (EmbTarget *self);

/* A descriptor that becomes readable when the process ends, or -1 with errno set. */
int emb_process_open (gint32 pid);
