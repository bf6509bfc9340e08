#include "model/emb-row-writer.h"

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN

typedef struct EmbRowPacker
{
  EmbJob job;
  EmbRows *rows;
  EMB_COLUMN (EmbLooseRow) lot;
  gboolean is_out_of_order;
} Packer;

/* For a column that ends with the last row that needs it. */
static void
extend_optional (EmbPacked *column, gsize first_row, const guint64 *items, gsize n)
{
  while (n > 0 && items[n - 1] == 0)
    n--;
  if (n == 0)
    return;
  emb_packed_pad (column, first_row);
  emb_packed_extend (column, items, n);
}

static void
pack_block (Packer *self, const EmbLooseRow *loose, gsize n)
{
  guint64 times[BLOCK_LEN], types[BLOCK_LEN], cpus[BLOCK_LEN], tasks[BLOCK_LEN], periods[BLOCK_LEN],
      stacks[BLOCK_LEN], spans[BLOCK_LEN];
  EmbRows *rows = self->rows;
  gsize first_row = rows->time.len;
  guint64 last_ns = first_row > 0 ? emb_packed_last (&rows->time) : 0;

  for (gsize i = 0; i < n; i++)
    {
      if (G_UNLIKELY (loose[i].time_ns < last_ns))
        self->is_out_of_order = TRUE;
      times[i] = last_ns = loose[i].time_ns;
      types[i] = loose[i].type;
      cpus[i] = loose[i].cpu;
      tasks[i] = loose[i].task;
      periods[i] = loose[i].extra_period;
      stacks[i] = loose[i].stack;
      spans[i] = loose[i].span;
    }
  emb_packed_extend (&rows->time, times, n);
  emb_packed_extend (&rows->type, types, n);
  emb_packed_extend (&rows->cpu, cpus, n);
  emb_packed_extend (&rows->task, tasks, n);
  extend_optional (&rows->extra_period, first_row, periods, n);
  extend_optional (&rows->stack, first_row, stacks, n);
  extend_optional (&rows->payload, first_row, spans, n);
}

static void
pack (EmbJob *job)
{
  Packer *self = (Packer *) job;

  for (gsize i = 0; i < self->lot.len; i += BLOCK_LEN)
    pack_block (self, &self->lot.at[i], MIN (self->lot.len - i, BLOCK_LEN));
  self->lot.len = 0;
}

void
emb_row_writer_init (EmbRowWriter *self, EmbRows *rows, EmbWorkers *workers)
{
  *self =
      (EmbRowWriter){ .workers = workers, .packer = g_aligned_alloc (1, sizeof (Packer), EMB_CACHE_LINE) };
  *self->packer = (Packer){ { pack }, rows };
}

void
emb_row_writer_clear (EmbRowWriter *self)
{
  emb_workers_withdraw (self->workers, &self->packer->job);
  emb_column_clear (&self->packer->lot);
  emb_column_clear (&self->lot);
  g_aligned_free (self->packer);
}

static void
swap_lots (EmbRowWriter *self)
{
  EmbColumn full = self->lot.untyped;

  emb_workers_finish (self->workers, &self->packer->job);
  self->lot.untyped = self->packer->lot.untyped;
  self->packer->lot.untyped = full;
}

void
emb_row_writer_hand_over (EmbRowWriter *self)
{
  swap_lots (self);
  emb_workers_start (self->workers, &self->packer->job);
}

void
emb_row_writer_flush (EmbRowWriter *self)
{
  swap_lots (self);
  pack (&self->packer->job);
}

void
emb_row_writer_settle (EmbRowWriter *self)
{
  emb_row_writer_flush (self);

  /* A stream cannot wait for ever for a late record, and a clock may step back. */
  if (self->packer->is_out_of_order)
    emb_rows_sort (self->packer->rows);
  self->packer->is_out_of_order = FALSE;
}
