#include "base/emb-reader.h"

#include <string.h>

#define WINDOW_SIZE ((gsize) 256 * 1024)

static EmbReader *
reader_new (void)
{
  EmbReader *self = g_new0 (EmbReader, 1);

  self->buffer_size = WINDOW_SIZE;
  self->at = self->buffer = g_malloc (WINDOW_SIZE);
  return self;
}

EmbReader *
emb_reader_new_for_range (EmbFile *file, guint64 offset, guint64 size)
{
  EmbReader *self = reader_new ();

  self->file = emb_file_ref (file);
  self->position = MIN (offset, file->size);
  self->end = self->position + MIN (size, file->size - self->position);
  return self;
}

EmbReader *
emb_reader_new_for_stream (GInputStream *stream, GCancellable *cancellable)
{
  EmbReader *self = reader_new ();

  self->stream = g_object_ref (stream);
  g_set_object (&self->cancellable, cancellable);
  return self;
}

EmbReader *
emb_reader_new_for_gzip (EmbReader *compressed)
{
  EmbReader *self = reader_new ();

  self->compressed = compressed;
  return self;
}

double
emb_reader_get_fraction (const EmbReader *self)
{
  const EmbReader *source = self->compressed != NULL ? self->compressed : self;

  return source->end > 0 ? (double) source->position / (double) source->end : -1;
}

void
emb_reader_free (EmbReader *self)
{
  g_clear_object (&self->gzip);
  g_clear_pointer (&self->file, emb_file_unref);
  g_clear_pointer (&self->copy, emb_file_unref);
  g_clear_object (&self->stream);
  g_clear_object (&self->cancellable);
  g_clear_error (&self->error);
  g_free (self->buffer);
  g_free (self);
}

static gboolean
would_wait (GInputStream *stream)
{
  return G_IS_POLLABLE_INPUT_STREAM (stream)
         && g_pollable_input_stream_can_poll (G_POLLABLE_INPUT_STREAM (stream))
         && !g_pollable_input_stream_is_readable (G_POLLABLE_INPUT_STREAM (stream));
}

/* GConverterInputStream would end, without a word, at the first of several members. */
static gsize
inflate_more (EmbReader *self, guint8 *output, gsize room)
{
  EmbReader *input = self->compressed;
  gsize n_read, n_written = 0;

  while (n_written == 0 && self->error == NULL && (emb_reader_want (input, 1) || self->gzip != NULL))
    {
      GConverterResult result;

      if (self->gzip == NULL)
        self->gzip = G_CONVERTER (g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP));
      result = g_converter_convert (self->gzip, input->at, input->left, output, room, G_CONVERTER_NO_FLAGS,
                                    &n_read, &n_written, &self->error);
      if (result == G_CONVERTER_ERROR)
        return 0;
      if (result == G_CONVERTER_FINISHED)
        g_clear_object (&self->gzip);
      emb_reader_consume (input, n_read);
    }
  return n_written;
}

static gsize
read_more (EmbReader *self)
{
  guint8 *free_space = self->buffer + self->left;
  gsize room = self->buffer_size - self->left;
  guint64 offset = self->position + self->left;
  gssize n;

  if (self->file != NULL)
    return emb_file_read (self->file, offset, free_space, MIN (room, self->end - offset));
  if (self->compressed != NULL)
    return inflate_more (self, free_space, room);
  if (self->stream == NULL)
    return 0;

  if (self->on_idle != NULL && would_wait (self->stream))
    self->on_idle (self->idle_data);
  n = g_input_stream_read (self->stream, free_space, room, self->cancellable, &self->error);
  if (n <= 0)
    g_clear_object (&self->stream);
  return MAX (n, 0);
}

static void
add_to_copy (EmbReader *self, const guint8 *bytes, gsize size)
{
  if (self->copy != NULL && !self->has_lost_copy)
    self->has_lost_copy = !emb_file_append (self->copy, bytes, size, NULL);
}

void
emb_reader_start_copy (EmbReader *self)
{
  self->copy = emb_file_new_spool (NULL);
  add_to_copy (self, self->at, self->left);
}

gboolean
emb_reader_refill (EmbReader *self, gsize size)
{
  memmove (self->buffer, self->at, self->left);
  self->at = self->buffer;
  while (self->left < size)
    {
      gsize n;

      /* Sizes come from the input, so the window grows only as bytes really arrive. */
      if (self->left == self->buffer_size)
        {
          self->buffer_size *= 2;
          self->at = self->buffer = g_realloc (self->buffer, self->buffer_size);
        }
      n = read_more (self);
      if (n == 0)
        return FALSE;
      add_to_copy (self, self->buffer + self->left, n);
      self->left += n;
    }
  return TRUE;
}

gboolean
emb_reader_skip (EmbReader *self, guint64 size)
{
  while (size > 0 && emb_reader_want (self, 1))
    {
      gsize step = MIN (size, self->left);

      emb_reader_consume (self, step);
      size -= step;
    }
  return size == 0;
}

EmbFile *
emb_reader_dup_file (EmbReader *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (EmbFile) spool = NULL;

  if (self->file != NULL)
    return emb_file_ref (self->file);

  spool = emb_file_new_spool (error);
  if (spool == NULL)
    return NULL;
  while (emb_reader_want (self, 1))
    {
      if (g_cancellable_set_error_if_cancelled (cancellable, error)
          || !emb_file_append (spool, self->at, self->left, error))
        return NULL;
      emb_reader_consume (self, self->left);
    }
  return g_steal_pointer (&spool);
}
