#pragma once

#include "base/emb-reader.h"
#include "base/emb-tail.h"
#include "model/emb-builder.h"
#include "symbols/emb-images.h"

/* Whether @head, of at least 8 bytes, begins a perf.data. */
gboolean emb_perf_recognize (const guint8 *head);

/* Delivers the events of a perf.data in the file or pipe layout to @builder, in time order. The other parts
 * of a `perf record --threads` recording are sought in the model's folder. */
gboolean emb_perf_read (EmbBuilder *builder, EmbImages *images, EmbReader *reader, GError **error);

/* Reads a perf.data while it is being recorded. */
gboolean emb_perf_follow (EmbBuilder *builder, EmbImages *images, EmbFollower *follower, GError **error);
