#include "model/emb-payloads.h"

/* A CPU has a stream in each tracefs instance, and in each file. */
#define BLOCKS_PER_CPU 4
#define MAX_BLOCKS 1024

typedef struct
{
  guint64 address;
  gsize size;
  const guint8 *data;
  GBytes *bytes;
} Block;

struct EmbPayloads
{
  const EmbModel *model;
  Block *blocks;
  guint n_blocks;
  guint oldest;
  guint *last_blocks; /* for each CPU, and for none */
};

EmbPayloads *
emb_payloads_new (const EmbModel *model)
{
  EmbPayloads *self = g_new0 (EmbPayloads, 1);

  self->model = model;
  self->n_blocks = MIN ((model->cpus.len + 1) * BLOCKS_PER_CPU, MAX_BLOCKS);
  self->blocks = g_new0 (Block, self->n_blocks);
  self->last_blocks = g_new0 (guint, model->cpus.len + 1);
  return self;
}

void
emb_payloads_free (EmbPayloads *self)
{
  for (guint i = 0; i < self->n_blocks; i++)
    g_bytes_unref (self->blocks[i].bytes);
  g_free (self->blocks);
  g_free (self->last_blocks);
  g_free (self);
}

static gboolean
holds (const Block *block, EmbSpan span)
{
  guint64 address = span >> EMB_SPAN_SIZE_BITS;

  return address >= block->address && address + (span & EMB_SPAN_MAX_SIZE) <= block->address + block->size;
}

static guint
find_block (EmbPayloads *self, EmbSpan span)
{
  Block *block = &self->blocks[self->oldest];
  EmbStore *store = self->model->store;

  for (guint i = 0; i < self->n_blocks; i++)
    if (holds (&self->blocks[i], span))
      return i;

  self->oldest = (self->oldest + 1) % self->n_blocks;
  g_bytes_unref (block->bytes);
  *block = (Block){ span >> EMB_SPAN_SIZE_BITS,
                    .bytes = emb_store_dup_bytes (store, emb_store_widen (store, span)) };
  if (block->bytes == NULL)
    block->bytes = emb_store_dup_bytes (store, span);
  if (block->bytes != NULL)
    block->data = g_bytes_get_data (block->bytes, &block->size);
  return block - self->blocks;
}

EmbCursor
emb_payloads_get (EmbPayloads *self, gsize row)
{
  const EmbRows *rows = &self->model->rows;
  const EmbFormat *format = self->model->types.at[rows->type.at[row]].format;
  EmbSpan span = row < rows->payload.len ? rows->payload.at[row] : 0;
  guint *last = &self->last_blocks[MIN (rows->cpu.at[row], self->model->cpus.len)];
  const Block *block;

  if (format == NULL || (span & EMB_SPAN_MAX_SIZE) == 0)
    return (EmbCursor){ .failed = TRUE };
  if (!holds (&self->blocks[*last], span))
    *last = find_block (self, span);

  block = &self->blocks[*last];
  if (block->bytes == NULL)
    return (EmbCursor){ .failed = TRUE };
  return emb_cursor (block->data + ((span >> EMB_SPAN_SIZE_BITS) - block->address), span & EMB_SPAN_MAX_SIZE,
                     format->big_endian);
}
