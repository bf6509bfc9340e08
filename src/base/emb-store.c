#include "base/emb-store.h"

#include <string.h>

#include "base/emb-column.h"

/* Spooled bytes take the upper half of the addresses. */
#define SPOOL_ADDRESS ((guint64) 1 << (63 - EMB_SPAN_SIZE_BITS))
#define SPOOL_BATCH_SIZE (1024 * 1024)
#define BLOCK_SIZE 65536

typedef struct
{
  guint64 address;
  guint64 size;
  EmbFile *file;
  guint64 offset;
  guint32 stored_size;
  EmbCodec codec;
} Extent;

struct EmbStore
{
  GMutex lock;
  EMB_COLUMN (Extent) extents;
  GBytes *inflated; /* the chunk that was last asked for */
  guint64 inflated_address;
  EmbFile *spool;    /* NULL until a first batch is full */
  GByteArray *batch; /* spooled bytes that follow those in the file */
};

EmbStore *
emb_store_new (void)
{
  EmbStore *self = g_new0 (EmbStore, 1);

  g_mutex_init (&self->lock);
  self->batch = g_byte_array_new ();
  return self;
}

void
emb_store_free (EmbStore *self)
{
  for (gsize i = 0; i < self->extents.len; i++)
    emb_file_unref (self->extents.at[i].file);
  emb_column_clear (&self->extents);
  g_clear_pointer (&self->inflated, g_bytes_unref);
  g_clear_pointer (&self->spool, emb_file_unref);
  g_byte_array_unref (self->batch);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static guint64
add_extent (EmbStore *self, Extent extent)
{
  g_mutex_lock (&self->lock);
  if (self->extents.len > 0)
    extent.address = emb_column_last (&self->extents).address + emb_column_last (&self->extents).size;
  emb_column_append (&self->extents, extent);
  g_mutex_unlock (&self->lock);
  return extent.address;
}

guint64
emb_store_add_range (EmbStore *self, EmbFile *file, guint64 offset, guint64 size)
{
  return add_extent (self, (Extent){ .size = size, .file = emb_file_ref (file), .offset = offset });
}

guint64
emb_store_add_chunk (EmbStore *self, EmbFile *file, EmbCodec codec, guint64 offset, guint32 stored_size,
                     guint32 size)
{
  return add_extent (self, (Extent){ 0, size, emb_file_ref (file), offset, stored_size, codec });
}

static guint64
get_spool_size (EmbStore *self)
{
  return self->spool != NULL ? self->spool->size : 0;
}

static gboolean
write_batch (EmbStore *self, GError **error)
{
  if (self->spool == NULL)
    self->spool = emb_file_new_spool (error);
  if (self->spool == NULL || !emb_file_append (self->spool, self->batch->data, self->batch->len, error))
    return FALSE;
  g_byte_array_set_size (self->batch, 0);
  return TRUE;
}

gboolean
emb_store_keep (EmbStore *self, guint64 address, gconstpointer data, gsize size, EmbSpan *span,
                GError **error)
{
  gboolean ok;

  *span = emb_span (address, size);
  if (address != 0 || size == 0)
    return TRUE;

  g_mutex_lock (&self->lock);
  *span = emb_span (SPOOL_ADDRESS + get_spool_size (self) + self->batch->len, size);
  g_byte_array_append (self->batch, data, size);
  ok = self->batch->len < SPOOL_BATCH_SIZE || write_batch (self, error);
  g_mutex_unlock (&self->lock);
  return ok;
}

EmbSpan
emb_store_widen (EmbStore *self, EmbSpan span)
{
  guint64 address = emb_span_get_address (span), size = BLOCK_SIZE, end;

  g_mutex_lock (&self->lock);
  end = SPOOL_ADDRESS + get_spool_size (self);
  if (address >= end)
    end += self->batch->len;
  else if (address < SPOOL_ADDRESS)
    {
      const Extent *extent = &self->extents.at[emb_column_upper_bound (&self->extents, address) - 1];

      end = MAX (extent->address + extent->size, address);
      if (extent->codec != EMB_CODEC_NONE)
        size = EMB_SPAN_MAX_SIZE;
    }
  g_mutex_unlock (&self->lock);
  size = MIN (size, end - address);
  return emb_span (address, MAX (emb_span_get_size (span), size));
}

/* Inflates without the lock, so that all cores can. */
static gboolean
read_chunk (EmbStore *self, const Extent *chunk, guint64 offset, gsize size, gpointer buffer)
{
  g_autoptr (GBytes) inflated = NULL;

  if (offset + size > chunk->size)
    return FALSE;
  g_mutex_lock (&self->lock);
  if (self->inflated != NULL && self->inflated_address == chunk->address)
    inflated = g_bytes_ref (self->inflated);
  g_mutex_unlock (&self->lock);

  if (inflated == NULL)
    {
      g_autoptr (GBytes) stored = emb_file_dup_range (chunk->file, chunk->offset, chunk->stored_size);
      guint8 *plain = g_malloc (chunk->size);

      inflated = g_bytes_new_take (plain, chunk->size);
      if (!emb_inflate (chunk->codec, stored, plain, chunk->size))
        return FALSE;
      g_mutex_lock (&self->lock);
      g_bytes_unref (self->inflated);
      self->inflated = g_bytes_ref (inflated);
      self->inflated_address = chunk->address;
      g_mutex_unlock (&self->lock);
    }
  memcpy (buffer, (const guint8 *) g_bytes_get_data (inflated, NULL) + offset, size);
  return TRUE;
}

gboolean
emb_store_read (EmbStore *self, EmbSpan span, gpointer buffer)
{
  guint64 address = emb_span_get_address (span);
  gsize size = emb_span_get_size (span);
  Extent extent = { 0 };

  if (size == 0)
    return FALSE;

  g_mutex_lock (&self->lock);
  if (address >= SPOOL_ADDRESS + get_spool_size (self))
    memcpy (buffer, self->batch->data + (address - SPOOL_ADDRESS - get_spool_size (self)), size);
  else if (address >= SPOOL_ADDRESS)
    extent = (Extent){ SPOOL_ADDRESS, .file = self->spool };
  else
    extent = self->extents.at[emb_column_upper_bound (&self->extents, address) - 1];
  g_mutex_unlock (&self->lock);

  if (extent.codec != EMB_CODEC_NONE)
    return read_chunk (self, &extent, address - extent.address, size, buffer);
  return extent.file == NULL
         || emb_file_read (extent.file, extent.offset + address - extent.address, buffer, size) == size;
}

GBytes *
emb_store_dup_bytes (EmbStore *self, EmbSpan span)
{
  gsize size = emb_span_get_size (span);
  g_autofree guint8 *bytes = g_malloc (size);

  return emb_store_read (self, span, bytes) ? g_bytes_new_take (g_steal_pointer (&bytes), size) : NULL;
}
