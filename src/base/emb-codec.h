#pragma once

#include <glib.h>

typedef enum
{
  EMB_CODEC_NONE,
  EMB_CODEC_ZSTD,
  EMB_CODEC_ZLIB,
} EmbCodec;

/* How many of the compressed bytes come before a zeroed disk block. zstd as perf and trace-cmd use it has no
 * checksum, and may inflate zeros into plausible events. */
gsize emb_count_sound_bytes (gconstpointer compressed, gsize size);

/* Inflates one whole zstd frame or zlib stream. Returns whether it was sound and filled @output exactly. */
gboolean emb_inflate (EmbCodec codec, GBytes *input, gpointer output, gsize output_size);
