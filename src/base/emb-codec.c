#include "base/emb-codec.h"

#include <gio/gio.h>
#include <zstd.h>

#define DISK_BLOCK_SIZE 512

static void
free_context (gpointer context)
{
  ZSTD_freeDCtx (context);
}

/* Setting a context up costs about as much as inflating a chunk of trace.dat. */
static ZSTD_DCtx *
get_thread_context (void)
{
  static GPrivate context = G_PRIVATE_INIT (free_context);

  if (g_private_get (&context) == NULL)
    g_private_set (&context, ZSTD_createDCtx ());
  return g_private_get (&context);
}

gsize
emb_count_sound_bytes (gconstpointer compressed, gsize size)
{
  static const guint8 zeros[DISK_BLOCK_SIZE];
  const guint8 *found = size > 0 ? memmem (compressed, size, zeros, sizeof zeros) : NULL;

  return found != NULL ? (gsize) (found - (const guint8 *) compressed) : size;
}

gboolean
emb_inflate (EmbCodec codec, GBytes *input, gpointer output, gsize output_size)
{
  g_autoptr (GZlibDecompressor) zlib = NULL;
  gsize input_size, n_read, n_written;
  gconstpointer data = g_bytes_get_data (input, &input_size);

  if (input_size == 0 || output_size == 0)
    return output_size == 0;
  if (codec == EMB_CODEC_ZSTD)
    return emb_count_sound_bytes (data, input_size) == input_size
           && ZSTD_decompressDCtx (get_thread_context (), output, output_size, data, input_size)
                  == output_size;

  zlib = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_ZLIB);
  return g_converter_convert (G_CONVERTER (zlib), data, input_size, output, output_size,
                              G_CONVERTER_INPUT_AT_END, &n_read, &n_written, NULL)
             == G_CONVERTER_FINISHED
         && n_written == output_size;
}
