#include "model/emb-payloads.h"

/* A CPU has a stream in each tracefs instance, and in each file. */
#define BLOCKS_PER_CPU 4
#define MAX_BLOCKS 1024

/* A reader may not know of them yet. */
#define MIN_CPUS 16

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
  guint n_cpus;
  guint *last_blocks; /* for each CPU, and for none */
};

EmbPayloads *
emb_payloads_new (const EmbModel *model)
{
  EmbPayloads *self = g_new0 (EmbPayloads, 1);

  self->model = model;
  self->n_cpus = MAX (model->cpus.len, MIN_CPUS);
  self->n_blocks = MIN ((self->n_cpus + 1) * BLOCKS_PER_CPU, MAX_BLOCKS);
  self->blocks = g_new0 (Block, self->n_blocks);
  self->last_blocks = g_new0 (guint, self->n_cpus + 1);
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
  guint64 address = emb_span_get_address (span);

  return address >= block->address && address + emb_span_get_size (span) <= block->address + block->size;
}

static guint
find_block (EmbPayloads *self, EmbSpan span)
{
  Block *block = &self->blocks[self->oldest];
  EmbStore *store = self->model->store;

  for (guint i = 0; i < self->n_blocks; i++)
    if (holds (&self->blocks[i], span))
      return i;

  self->oldest = self->oldest + 1 < self->n_blocks ? self->oldest + 1 : 0;
  g_bytes_unref (block->bytes);
  *block = (Block){ emb_span_get_address (span),
                    .bytes = emb_store_dup_bytes (store, emb_store_widen (store, span)) };
  if (block->bytes == NULL)
    block->bytes = emb_store_dup_bytes (store, span);
  if (block->bytes != NULL)
    block->data = g_bytes_get_data (block->bytes, &block->size);
  return block - self->blocks;
}

EmbCursor
emb_payloads_get_span (EmbPayloads *self, EmbSpan span, guint16 cpu, gboolean big_endian)
{
  guint *last = &self->last_blocks[MIN (cpu, self->n_cpus)];
  const Block *block;

  if (emb_span_get_size (span) == 0)
    return (EmbCursor){ .failed = TRUE };
  if (!holds (&self->blocks[*last], span))
    *last = find_block (self, span);

  block = &self->blocks[*last];
  if (block->bytes == NULL)
    return (EmbCursor){ .failed = TRUE };
  return emb_cursor (block->data + (emb_span_get_address (span) - block->address), emb_span_get_size (span),
                     big_endian);
}

EmbCursor
emb_payloads_get (EmbPayloads *self, gsize row)
{
  const EmbRows *rows = &self->model->rows;
  const EmbFormat *format = self->model->types.at[emb_rows_get_type (rows, row)].format;

  if (format == NULL || row >= rows->payload.len)
    return (EmbCursor){ .failed = TRUE };
  return emb_payloads_get_span (self, emb_rows_get_payload (rows, row), emb_rows_get_cpu (rows, row),
                                format->big_endian);
}
