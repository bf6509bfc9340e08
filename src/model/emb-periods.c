#include "model/emb-periods.h"

void
emb_periods_clear (EmbPeriods *self)
{
  emb_packed_clear (&self->start);
  emb_packed_clear (&self->sum);
  self->end_ns = 0;
}

void
emb_periods_share (EmbPeriods *copy, const EmbPeriods *source)
{
  emb_packed_share (&copy->start, &source->start);
  emb_packed_share (&copy->sum, &source->sum);
  copy->end_ns = source->end_ns;
}

gboolean
emb_periods_add (EmbPeriods *self, guint64 start_ns, guint64 end_ns)
{
  start_ns = MAX (start_ns, self->end_ns);
  if (end_ns <= start_ns)
    return FALSE;
  emb_packed_append (&self->start, start_ns);
  emb_packed_append (&self->sum,
                     (self->sum.len > 0 ? emb_packed_last (&self->sum) : 0) + (end_ns - start_ns));
  self->end_ns = end_ns;
  return TRUE;
}

void
emb_periods_join (EmbPeriods *self, guint64 start_ns, guint64 end_ns)
{
  if (self->sum.len > 0 && end_ns > start_ns && self->end_ns == start_ns)
    {
      emb_packed_last (&self->sum) += end_ns - start_ns;
      self->end_ns = end_ns;
    }
  else
    emb_periods_add (self, start_ns, end_ns);
}

gsize
emb_periods_find (const EmbPeriods *self, guint64 time_ns)
{
  gsize i = emb_packed_upper_bound (&self->start, time_ns);

  return i > 0 && emb_periods_get_end (self, i - 1) > time_ns ? i - 1 : i;
}

static guint64
measure_until (const EmbPeriods *self, guint64 time_ns)
{
  gsize n = emb_packed_upper_bound (&self->start, time_ns);

  if (n == 0)
    return 0;
  return MIN (emb_periods_get_total (self, n),
              emb_periods_get_total (self, n - 1) + (time_ns - emb_periods_get_start (self, n - 1)));
}

guint64
emb_periods_measure (const EmbPeriods *self, guint64 start_ns, guint64 end_ns)
{
  return measure_until (self, end_ns) - measure_until (self, start_ns);
}
