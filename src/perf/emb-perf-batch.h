/* Entries that are held back so that their stack copies can be unwound on all cores. */
#pragma once

#include "perf/emb-perf-chains.h"
#include "perf/emb-perf-events.h"
#include "perf/emb-perf-queue.h"
#include "symbols/emb-unwinder.h"

typedef struct
{
  EmbPerfEntry entry;
  EmbEvent notice;        /* if the entry is no sample */
  EmbPerfProcess process; /* as it was at the sample */
  EmbUnwindResult result;

  /*< private >*/
  guint worker;
  gsize first_step, n_steps; /* of a chain that is new */
} EmbPerfHeld;

typedef struct
{
  EmbUnwinder unwinder;
  EmbPerfSteps steps;
  EMB_COLUMN (guint8) bytes;
  char apart[64]; /* from the next one's cache lines */
} EmbPerfBatchWorker;

typedef struct
{
  EmbPerfEvents *events;
  EmbImages *images;
  EmbPerfChains *chains;
  gboolean big_endian;
  EMB_COLUMN (EmbPerfHeld) held;

  /*< private >*/
  EMB_COLUMN (EmbPerfBatchWorker) workers;
} EmbPerfBatch;

/* Gives each entry with a stack copy its result and its whole chain. */
void emb_perf_batch_unwind (EmbPerfBatch *self);

/* Lets go of the entries. */
void emb_perf_batch_empty (EmbPerfBatch *self);

void emb_perf_batch_clear (EmbPerfBatch *self);
