/* The backing store: hands out the bytes of an event long after it was decoded, wherever they are kept.
 *
 * Files, compressed chunks and spooled bytes are laid side by side in one range of addresses, so a row needs
 * just one number to find its payload. Safe on any thread. */
#pragma once

#include "base/emb-codec.h"
#include "base/emb-file.h"

typedef struct EmbStore EmbStore;

/* An address and a size in one word; 0 for no bytes. */
typedef guint64 EmbSpan;

#define EMB_SPAN_SIZE_BITS 20
#define EMB_SPAN_MAX_SIZE ((1U << EMB_SPAN_SIZE_BITS) - 1)

static inline EmbSpan
emb_span (guint64 address, gsize size)
{
  return address << EMB_SPAN_SIZE_BITS | MIN (size, EMB_SPAN_MAX_SIZE);
}

static inline guint64
emb_span_get_address (EmbSpan self)
{
  return self >> EMB_SPAN_SIZE_BITS;
}

static inline gsize
emb_span_get_size (EmbSpan self)
{
  return self & EMB_SPAN_MAX_SIZE;
}

EmbStore *emb_store_new (void);
void emb_store_free (EmbStore *self);

/* Each returns the address of the first byte. */
guint64 emb_store_add_range (EmbStore *self, EmbFile *file, guint64 offset, guint64 size);
guint64 emb_store_add_chunk (EmbStore *self, EmbFile *file, EmbCodec codec, guint64 offset,
                             guint32 stored_size, guint32 size);

static inline guint64
emb_store_add_file (EmbStore *self, EmbFile *file)
{
  return emb_store_add_range (self, file, 0, file->size);
}

/* Gives the span for bytes at @address. With an address of 0 they cannot be read again, and a copy is
 * spooled. */
gboolean emb_store_keep (EmbStore *self, guint64 address, gconstpointer data, gsize size, EmbSpan *span,
                         GError **error);

/* @span with the bytes that follow it and are as cheap to fetch: the rest of its chunk, or a block of its
 * file. */
EmbSpan emb_store_widen (EmbStore *self, EmbSpan span);

/* Each fails if the bytes are gone, as when the file has shrunk. */
gboolean emb_store_read (EmbStore *self, EmbSpan span, gpointer buffer);
GBytes *emb_store_dup_bytes (EmbStore *self, EmbSpan span);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbStore, emb_store_free)
