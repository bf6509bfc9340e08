#include "model/emb-chronicle.h"

#include "base/emb-map.h"

G_STATIC_ASSERT (sizeof (EmbStoredWait) == 11 + sizeof (EmbWakeUp));

/* Two cores may write it at once: one what precedes `past.wait_periods`, and one the rest. */
struct EmbChronicle
{
  guint64 end_ns;
  EmbStateTimes sums;
  EmbThreadPast past __attribute__ ((aligned (EMB_CACHE_LINE)));
  guint32 recent_kinds[32]; /* of waits, by a hash */
};

static void
write_periods (gconstpointer items, gsize n_items, gpointer unused)
{
  for (const EmbPeriodEntry *entry = items; entry < (const EmbPeriodEntry *) items + n_items; entry++)
    {
      EmbChronicle *self = entry->chronicle;

      emb_packed_append (&self->past.ends, entry->end_ns);
      emb_column_append (&self->past.periods, entry->period);
      self->sums.ns[entry->period.state] += entry->end_ns - self->end_ns;
      self->end_ns = entry->end_ns;
      if (self->past.ends.len % EMB_PERIODS_PER_SUM == 0)
        emb_column_append (&self->past.sums, self->sums);
    }
}

static guint32
get_kind (EmbChronicle *self, const EmbStoredWait *wait)
{
  guint64 hash = emb_mix (
      emb_pair (wait->stack + wait->letter, wait->waker.stack + wait->waker.task * 64 + wait->waker.cpu));
  guint32 *kind = &self->recent_kinds[hash % G_N_ELEMENTS (self->recent_kinds)];

  if (*kind >= self->past.kinds.len || memcmp (&self->past.kinds.at[*kind], wait, sizeof *wait) != 0)
    {
      *kind = self->past.kinds.len;
      emb_column_append (&self->past.kinds, *wait);
    }
  return *kind;
}

static void
write_waits (gconstpointer items, gsize n_items, gpointer unused)
{
  for (const EmbWaitEntry *entry = items; entry < (const EmbWaitEntry *) items + n_items; entry++)
    {
      emb_packed_append (&entry->chronicle->past.wait_periods, entry->first_period);
      emb_packed_append (&entry->chronicle->past.wait_kinds, get_kind (entry->chronicle, &entry->wait));
    }
}

EmbChronicler
emb_chronicler_new (EmbWorkers *workers)
{
  return (EmbChronicler){ emb_conveyor_new (workers, sizeof (EmbPeriodEntry), TRUE, write_periods, NULL),
                          emb_conveyor_new (workers, sizeof (EmbWaitEntry), TRUE, write_waits, NULL) };
}

void
emb_chronicler_clear (EmbChronicler *self)
{
  emb_conveyor_clear (&self->periods);
  emb_conveyor_clear (&self->waits);
}

void
emb_chronicler_flush (EmbChronicler *self)
{
  emb_conveyor_drain (&self->periods);
  emb_conveyor_drain (&self->waits);
}

EmbChronicle *
emb_chronicle_new (guint64 start_ns)
{
  EmbChronicle *self = g_aligned_alloc0 (1, sizeof *self, EMB_CACHE_LINE);

  self->end_ns = start_ns;
  return self;
}

void
emb_chronicle_free (EmbChronicle *self)
{
  emb_thread_past_clear (&self->past);
  g_aligned_free (self);
}

EmbThreadPast
emb_chronicle_get_past (const EmbChronicle *self)
{
  return self->past;
}
