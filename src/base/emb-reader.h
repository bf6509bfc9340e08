/* A sliding window over bytes that are read once, from start to end: part of a file, or a stream. */
#pragma once

#include "base/emb-file.h"

typedef struct EmbReader
{
  const guint8 *at; /* the unread bytes in the window */
  gsize left;
  guint64 position; /* of `at`, in the file or stream */
  EmbFile *file;    /* NULL for a stream */
  GError *error;    /* why a stream ended early, if it did */

  EmbFile *copy;          /* see emb_reader_start_copy() */
  gboolean has_lost_copy; /* there was no room for it */

  /* Called before waiting for a stream that has nothing to give yet. */
  void (*on_idle) (gpointer data);
  gpointer idle_data;

  /*< private >*/
  GInputStream *stream;
  GCancellable *cancellable;
  struct EmbReader *compressed;
  GConverter *gzip; /* NULL between the members of a gzip file */
  guint64 end;
  guint8 *buffer;
  gsize buffer_size;
} EmbReader;

EmbReader *emb_reader_new_for_range (EmbFile *file, guint64 offset, guint64 size);
EmbReader *emb_reader_new_for_stream (GInputStream *stream, GCancellable *cancellable);
/* A stream of what @compressed inflates to. @compressed must outlive it. */
EmbReader *emb_reader_new_for_gzip (EmbReader *compressed);

void emb_reader_free (EmbReader *self);

gboolean emb_reader_refill (EmbReader *self, gsize size);

/* Makes `left` at least @size, which may move `at`. At the end, returns FALSE with the remainder in view. */
static inline gboolean
emb_reader_want (EmbReader *self, gsize size)
{
  return G_LIKELY (self->left >= size) || emb_reader_refill (self, size);
}

/* Steps over bytes that are in the window. */
static inline void
emb_reader_consume (EmbReader *self, gsize size)
{
  self->at += size;
  self->left -= size;
  self->position += size;
}

/* For a file only. */
static inline void
emb_reader_seek (EmbReader *self, guint64 position)
{
  self->position = position;
  self->left = 0;
}

/* How far the reading has come, or -1 if the length is unknown. */
double emb_reader_get_fraction (const EmbReader *self);

/* Once the end is reached: whether it came earlier than the file's size promised. */
static inline gboolean
emb_reader_has_shrunk (const EmbReader *self)
{
  return self->position + self->left < self->end;
}

/* Steps over any number of bytes. Returns whether they were all there. */
gboolean emb_reader_skip (EmbReader *self, guint64 size);

/* Also writes a stream, of which nothing may have been consumed, to the spool `copy` as it is read. */
void emb_reader_start_copy (EmbReader *self);

/* Returns the input as a file. A stream, of which nothing may have been consumed, is copied to a spool. */
EmbFile *emb_reader_dup_file (EmbReader *self, GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbReader, emb_reader_free)
