#pragma once

#include <glib.h>

typedef enum
{
  EMB_CODEC_NONE,
  EMB_CODEC_ZSTD,
  EMB_CODEC_ZLIB,
} EmbCodec;

/* Inflates one whole zstd frame or zlib stream. Returns whether it was sound and filled @output exactly. */
gboolean emb_inflate (EmbCodec codec, GBytes *input, gpointer output, gsize output_size);
