/* Appends rows to a model. It collects them, and has another core pack each lot into the columns. */
#pragma once

#include "base/emb-workers.h"
#include "model/emb-event.h"

#define EMB_ROWS_PER_LOT 4096

typedef struct
{
  guint64 time_ns;
  guint64 extra_period;
  EmbSpan span;
  guint32 stack, task;
  guint16 type, cpu;
} EmbLooseRow;

typedef struct
{
  EMB_COLUMN (EmbLooseRow) lot;

  /*< private >*/
  EmbWorkers *workers;
  struct EmbRowPacker *packer;
} EmbRowWriter;

/* Nothing else may touch @rows, except between a flush and the next row. */
void emb_row_writer_init (EmbRowWriter *self, EmbRows *rows, EmbWorkers *workers);
void emb_row_writer_clear (EmbRowWriter *self);

void emb_row_writer_hand_over (EmbRowWriter *self);

static inline void
emb_row_writer_add (EmbRowWriter *self, const EmbEvent *event)
{
  emb_column_append (&self->lot,
                     (EmbLooseRow){ event->time_ns, event->row.period - 1, event->row.span, event->row.stack,
                                    event->row.task, event->row.type, event->cpu });
  emb_prefetch_to_write (&emb_column_last (&self->lot));
  if (G_UNLIKELY (self->lot.len == EMB_ROWS_PER_LOT))
    emb_row_writer_hand_over (self);
}

void emb_row_writer_flush (EmbRowWriter *self);

/* Also sorts the rows, if any came late. */
void emb_row_writer_settle (EmbRowWriter *self);
