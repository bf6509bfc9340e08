/* Appends rows to a model, and has another core pack them into the columns. */
#pragma once

#include "base/emb-conveyor.h"
#include "model/emb-model.h"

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
  /*< private >*/
  EmbConveyor conveyor;
  EmbRows *rows;
  gboolean is_out_of_order;
} EmbRowWriter;

/* Nothing else may touch @rows, except between a flush and the next row. */
void emb_row_writer_init (EmbRowWriter *self, EmbRows *rows, EmbWorkers *workers);
void emb_row_writer_clear (EmbRowWriter *self);

static inline void
emb_row_writer_add (EmbRowWriter *self, EmbLooseRow row)
{
  *emb_conveyor_add (&self->conveyor, 0, EmbLooseRow) = row;
}

void emb_row_writer_flush (EmbRowWriter *self);

/* Also sorts the rows, if any came late. */
void emb_row_writer_settle (EmbRowWriter *self);
