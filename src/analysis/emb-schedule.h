/* How the scheduler treated each selected thread. */
#pragma once

#include <gio/gio.h>

#include "analysis/emb-selection.h"

/* Bucket 0 is below 1 µs, and each of the others reaches twice as far as the one before. The last has no end.
 */
#define EMB_N_LATENCY_BUCKETS 24

typedef struct
{
  guint64 count;
  guint64 total_ns, p99_ns, max_ns;
  guint64 max_start_ns;
  guint32 max_task;
  guint32 buckets[EMB_N_LATENCY_BUCKETS];
} EmbLatency;

typedef struct
{
  guint32 thread;
  EmbStateTimes times;
  guint64 n_switches; /* off a CPU */
  guint64 n_preemptions;
  guint64 n_migrations;
  EmbLatency latency;
} EmbThreadSchedule;

typedef struct
{
  EMB_COLUMN (EmbThreadSchedule) threads; /* those that ran longest first */
  EmbLatency latency;                     /* of them all */
} EmbSchedule;

/* A latency lasts from becoming runnable, by a wake-up or, with @with_preemptions, a preemption, until
 * running. It counts in the range that it begins in. A selection of CPUs leaves what began on them. */
EmbSchedule emb_schedule (const EmbModel *model, const EmbSelection *selection, gboolean with_preemptions,
                          GCancellable *cancellable);

static inline void
emb_schedule_clear (EmbSchedule *self)
{
  emb_column_clear (&self->threads);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbSchedule, emb_schedule_clear)

static inline guint64
emb_latency_bucket_get_start (guint bucket)
{
  return bucket > 0 ? (guint64) 1000 << (bucket - 1) : 0;
}
