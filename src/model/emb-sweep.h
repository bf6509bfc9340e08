/* Walks periods from left to right. A step costs the logarithm of how far it goes, and touches memory nearby.
 */
#pragma once

#include "model/emb-model.h"

typedef struct
{
  const EmbPeriods *periods;
  gsize index;
} EmbSweep;

/* The index of the first period that ends after @time_ns. Times must not go back from call to call. */
static inline gsize
emb_sweep_seek (EmbSweep *self, guint64 time_ns)
{
  const EmbPacked *start = &self->periods->start;
  gsize n = self->index, step = 1;

  for (; n + step <= start->len && emb_packed_get (start, n + step - 1) <= time_ns; step *= 2)
    n += step;
  for (step /= 2; step > 0; step /= 2)
    if (n + step <= start->len && emb_packed_get (start, n + step - 1) <= time_ns)
      n += step;
  self->index = n > 0 && emb_periods_get_end (self->periods, n - 1) > time_ns ? n - 1 : n;
  return self->index;
}

/* How much the periods cover before @time_ns. */
static inline guint64
emb_sweep_total (EmbSweep *self, guint64 time_ns)
{
  const EmbPeriods *periods = self->periods;
  gsize i = emb_sweep_seek (self, time_ns);

  return emb_periods_get_total (periods, i)
         + (i < periods->start.len && emb_periods_get_start (periods, i) < time_ns
                ? time_ns - emb_periods_get_start (periods, i)
                : 0);
}

static inline guint64
emb_sweep_measure (EmbSweep *self, guint64 start_ns, guint64 end_ns)
{
  guint64 before = emb_sweep_total (self, start_ns);

  return emb_sweep_total (self, end_ns) - before;
}
