#include "model/emb-row-writer.h"

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN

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

/* Returns whether they follow in order of time. */
static gboolean
pack_block (EmbRows *rows, const EmbLooseRow *loose, gsize n)
{
  guint64 times[BLOCK_LEN], types[BLOCK_LEN], cpus[BLOCK_LEN], tasks[BLOCK_LEN], periods[BLOCK_LEN],
      stacks[BLOCK_LEN], spans[BLOCK_LEN];
  gboolean is_in_order = TRUE;
  gsize first_row = rows->time.len;
  guint64 last_ns = first_row > 0 ? emb_packed_last (&rows->time) : 0;

  for (gsize i = 0; i < n; i++)
    {
      is_in_order &= loose[i].time_ns >= last_ns;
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
  return is_in_order;
}

static void
pack (gconstpointer items, gsize n_items, gpointer data)
{
  EmbRowWriter *self = data;
  EmbRows *rows = self->rows;

  for (gsize i = 0; i < n_items; i += BLOCK_LEN)
    if (!pack_block (rows, (const EmbLooseRow *) items + i, MIN (n_items - i, BLOCK_LEN)))
      self->is_out_of_order = TRUE;
}

void
emb_row_writer_init (EmbRowWriter *self, EmbRows *rows, EmbWorkers *workers)
{
  *self = (EmbRowWriter){ emb_conveyor_new (workers, sizeof (EmbLooseRow), FALSE, pack, self), rows };
}

void
emb_row_writer_clear (EmbRowWriter *self)
{
  emb_conveyor_clear (&self->conveyor);
}

void
emb_row_writer_flush (EmbRowWriter *self)
{
  emb_conveyor_drain (&self->conveyor);
}

void
emb_row_writer_settle (EmbRowWriter *self)
{
  emb_row_writer_flush (self);

  /* A stream cannot wait for ever for a late record, and a clock may step back. */
  if (self->is_out_of_order)
    emb_rows_sort (self->rows);
  self->is_out_of_order = FALSE;
}
