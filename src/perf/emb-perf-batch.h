/* Entries that are held back while other cores unwind their stack copies. */
#pragma once

#include "base/emb-workers.h"
#include "perf/emb-perf-callchain.h"
#include "perf/emb-perf-events.h"
#include "perf/emb-perf-machine.h"
#include "symbols/emb-unwinder.h"

typedef struct
{
  EmbPerfEntry entry;
  EmbPerfProcess process; /* as it was at the sample */
  EmbUnwindResult result;
} EmbPerfHeld;

typedef EMB_COLUMN (EmbPerfHeld) EmbPerfHelds;

/* Set the first members, and zero the rest. */
typedef struct
{
  EmbWorkers *workers;
  EmbPerfEvents *events;
  EmbImages *images;
  EmbPerfChains *chains;
  gboolean big_endian;
  gsize n_held;

  /*< private >*/
  struct EmbPerfBatch *ring;
  guint oldest, n_started;        /* the one after those is being filled */
  struct EmbPerfBatchDesk *desks; /* for each worker */
} EmbPerfBatches;

/* @process is NULL for a notice. Returns FALSE if the oldest batch must be taken before any more is held. */
gboolean emb_perf_batches_hold (EmbPerfBatches *self, const EmbPerfEntry *entry,
                                const EmbPerfProcess *process);

/* Waits for the oldest batch, in which each entry with a stack copy then has its result and its whole chain.
 * Something must be held. */
const EmbPerfHelds *emb_perf_batches_wait (EmbPerfBatches *self);

/* Lets go of that batch. */
void emb_perf_batches_drop (EmbPerfBatches *self);

/* For when an image has changed. Nothing may be held. */
void emb_perf_batches_forget_rules (EmbPerfBatches *self);

void emb_perf_batches_clear (EmbPerfBatches *self);
