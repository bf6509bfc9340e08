/* Stretches of time, in order and without overlap. A zeroed one is empty. */
#pragma once

#include "base/emb-packed.h"

typedef struct
{
  EmbPacked start;
  EmbPacked sum;  /* of the durations up to and including this one, so any range is totalled by bisection */
  guint64 end_ns; /* of the last */
} EmbPeriods;

void emb_periods_clear (EmbPeriods *self);
void emb_periods_share (EmbPeriods *copy, const EmbPeriods *source);

/* Appends the part of the range that follows the last period. Returns whether there was any. */
gboolean emb_periods_add (EmbPeriods *self, guint64 start_ns, guint64 end_ns);

/* The same, but lengthens the last period if the range touches it. */
void emb_periods_join (EmbPeriods *self, guint64 start_ns, guint64 end_ns);

/* The index of the first period that ends after @time_ns. */
gsize emb_periods_find (const EmbPeriods *self, guint64 time_ns);

/* How much of the range the periods cover. */
guint64 emb_periods_measure (const EmbPeriods *self, guint64 start_ns, guint64 end_ns);

/* The durations of the first @n periods together. */
static inline guint64
emb_periods_get_total (const EmbPeriods *self, gsize n)
{
  return n > 0 ? emb_packed_get (&self->sum, n - 1) : 0;
}

static inline guint64
emb_periods_get_start (const EmbPeriods *self, gsize i)
{
  return emb_packed_get (&self->start, i);
}

static inline guint64
emb_periods_get_end (const EmbPeriods *self, gsize i)
{
  return emb_periods_get_start (self, i) + emb_periods_get_total (self, i + 1)
         - emb_periods_get_total (self, i);
}
