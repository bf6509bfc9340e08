/* Reads all that belongs to one session into its builder: files, or a recording that is being made. */
#pragma once

#include "base/emb-tail.h"
#include "model/emb-builder.h"
#include "symbols/emb-images.h"

/* The files share one time axis. An error names the file that failed, unless that is the first. */
gboolean emb_sources_read (EmbBuilder *builder, EmbImages *images, const char *const *paths, GError **error);

gboolean emb_sources_follow (EmbBuilder *builder, EmbImages *images, EmbTail *tail, GError **error);
