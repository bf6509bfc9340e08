/* Runs several readers into one builder, so that their events arrive in one order of time.
 *
 * The readers are coroutines on the calling thread. Each runs until emb_builder_await() finds another to be
 * behind it. Threads would take a hundred times as long to take turns. */
#pragma once

#include "model/emb-builder.h"

typedef gboolean (*EmbRelayFunc) (guint index, gpointer data, GError **error);

/* Calls @read for each index, and merges what the readers put into the model's info. Takes over the
 * listener's `progress` and `yield` meanwhile. */
gboolean emb_relay_run (EmbBuilder *builder, guint n_readers, EmbRelayFunc read, gpointer data,
                        GError **error);
