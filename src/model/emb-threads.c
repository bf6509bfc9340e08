#include "model/emb-threads.h"

const char *
emb_soft_interrupt_get_name (guint64 vector)
{
  static const char *const names[] = { "HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                       "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

  return vector < G_N_ELEMENTS (names) ? names[vector] : NULL;
}

void
emb_thread_clear (EmbThread *self)
{
  emb_packed_clear (&self->ends);
  emb_column_clear (&self->periods);
  emb_column_clear (&self->sums);
  emb_packed_clear (&self->wait_periods);
  emb_packed_clear (&self->wait_kinds);
  emb_column_clear (&self->kinds);
}

void
emb_thread_share (EmbThread *copy, const EmbThread *source)
{
  *copy = *source;
  emb_packed_share (&copy->ends, &source->ends);
  emb_column_share (&copy->periods, &source->periods);
  emb_column_share (&copy->sums, &source->sums);
  emb_packed_share (&copy->wait_periods, &source->wait_periods);
  emb_packed_share (&copy->wait_kinds, &source->wait_kinds);
  emb_column_share (&copy->kinds, &source->kinds);
}

void
emb_threads_clear (EmbThreads *self)
{
  for (gsize i = 0; i < self->all.len; i++)
    emb_thread_clear (&self->all.at[i]);
  emb_column_clear (&self->all);
  emb_column_clear (&self->interrupts);
}

void
emb_threads_share (EmbThreads *copy, const EmbThreads *source)
{
  *copy = *source;
  copy->all.untyped = (EmbColumn){ 0 };
  emb_column_pad (&copy->all, source->all.len);
  for (gsize i = 0; i < source->all.len; i++)
    emb_thread_share (&copy->all.at[i], &source->all.at[i]);
  emb_column_share (&copy->interrupts, &source->interrupts);
}

const EmbThread *
emb_threads_find (const EmbThreads *self, gint32 tid, guint64 time_ns)
{
  const EmbThread *all = self->all.at;
  gsize low = 0, high = self->all.len;

  while (low < high)
    {
      gsize middle = low + (high - low) / 2;

      if (all[middle].tid < tid || (all[middle].tid == tid && all[middle].start_ns <= time_ns))
        low = middle + 1;
      else
        high = middle;
    }
  if (low > 0 && all[low - 1].tid == tid)
    return &all[low - 1];
  return low < self->all.len && all[low].tid == tid ? &all[low] : NULL;
}

EmbPeriodWalk
emb_period_walk (const EmbThread *thread, gsize first)
{
  EmbPeriodWalk self = { thread, first,
                         first > 0 ? emb_thread_get_period_end (thread, first - 1) : thread->start_ns };

  if (first < thread->ends.len)
    emb_packed_unpack (&thread->ends, first - first % EMB_PACKED_BLOCK_LEN, self.ends);
  return self;
}

gsize
emb_thread_find_period (const EmbThread *self, guint64 time_ns)
{
  gsize i = emb_packed_upper_bound (&self->ends, time_ns);

  while (i < self->n_periods && emb_thread_get_period_end (self, i) <= time_ns)
    i++;
  return i;
}

static EmbStateTimes
measure_until (const EmbThread *self, guint64 time_ns)
{
  gsize last = emb_thread_find_period (self, time_ns);
  gsize n_sums = MIN (last / EMB_PERIODS_PER_SUM, self->sums.len);
  EmbStateTimes times = n_sums > 0 ? self->sums.at[n_sums - 1] : (EmbStateTimes){ 0 };

  for (gsize i = n_sums * EMB_PERIODS_PER_SUM; i <= last && i < self->n_periods; i++)
    {
      EmbThreadPeriod period = emb_thread_get_period (self, i);

      times.ns[period.state] += CLAMP (time_ns, period.start_ns, period.end_ns) - period.start_ns;
    }
  return times;
}

EmbStateTimes
emb_thread_measure (const EmbThread *self, guint64 start_ns, guint64 end_ns)
{
  EmbStateTimes times = measure_until (self, MAX (start_ns, end_ns)), before = measure_until (self, start_ns);

  for (int state = 0; state < EMB_N_STATES; state++)
    times.ns[state] -= before.ns[state];
  return times;
}

static const EmbStoredWait *
get_stored_wait (const EmbThread *self, gsize i)
{
  return i < self->wait_kinds.len ? &self->kinds.at[emb_packed_get (&self->wait_kinds, i)] : &self->last_wait;
}

static gsize
get_wait_period (const EmbThread *self, gsize i)
{
  return i < self->wait_periods.len ? emb_packed_get (&self->wait_periods, i) : self->last_wait_period;
}

EmbWait
emb_thread_get_wait (const EmbThread *self, gsize i)
{
  const EmbStoredWait *stored = get_stored_wait (self, i);
  gsize period = get_wait_period (self, i);
  EmbThreadPeriod first = emb_thread_get_period (self, period);

  return (EmbWait){
    .start_ns = first.start_ns,
    .woken_ns = first.state == EMB_STATE_RUNNABLE ? first.start_ns : first.end_ns,
    .end_ns = emb_thread_get_period_end (self, period + stored->n_periods - 1),
    .state = first.state,
    .letter = stored->letter,
    .is_cut = stored->is_cut,
    .cpu = first.cpu,
    .task = stored->task,
    .stack = stored->stack,
    .waker = stored->waker,
  };
}

gsize
emb_thread_find_wait (const EmbThread *self, guint64 time_ns)
{
  gsize low = 0, high = self->n_waits;

  while (low < high)
    {
      gsize middle = low + (high - low) / 2;

      if (emb_thread_get_period_end (self, get_wait_period (self, middle)
                                               + get_stored_wait (self, middle)->n_periods - 1)
          <= time_ns)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}
