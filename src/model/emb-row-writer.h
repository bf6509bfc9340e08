/* Appends rows to a model, and has other cores pack them into the columns. */
#pragma once

#include "base/emb-conveyor.h"
#include "model/emb-model.h"
#include "model/emb-sample-spell.h"

typedef struct
{
  guint64 time_ns;
  guint64 extra_period;
  EmbSpan span;
  guint32 stack, task;
  guint16 type, cpu;
} EmbLooseRow;

/* As a digest has them: in order of time, and with neither a stack nor a period. */
typedef struct
{
  guint64 time_ns;
  EmbSpan span;
  guint32 actor;
  guint16 type, cpu;
} EmbPlainRow;

typedef struct
{
  EmbConveyor conveyor; /* to be drained before the rows are touched */

  /*< private >*/
  struct EmbRowPacking *packing;
} EmbRowWriter;

void emb_row_writer_init (EmbRowWriter *self, EmbRows *rows, EmbWorkers *workers);
void emb_row_writer_clear (EmbRowWriter *self);

static inline void
emb_row_writer_add (EmbRowWriter *self, EmbLooseRow row)
{
  *emb_conveyor_add (&self->conveyor, 0, EmbLooseRow) = row;
}

/* The spell and its actors are a cargo: see emb_conveyor_add_cargo(). */
void emb_row_writer_add_samples (EmbRowWriter *self, const EmbSampleSpell *spell);

/* Drains it, and sorts the rows if any came late. */
void emb_row_writer_settle (EmbRowWriter *self);
