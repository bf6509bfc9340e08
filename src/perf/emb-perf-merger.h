/* Takes entries out of a queue by time, and those of one time in the order they were added. All cores merge,
 * each the runs' shares of one lot. Where a lot ends does not depend on the cores. */
#pragma once

#include "base/emb-workers.h"
#include "perf/emb-perf-lot.h"
#include "perf/emb-perf-queue.h"

typedef struct EmbPerfMerger EmbPerfMerger;

/* For the entries up to @limit_ns. Nothing may be added until it is freed. */
EmbPerfMerger *emb_perf_merger_new (EmbPerfQueue *queue, EmbWorkers *workers, guint64 limit_ns);
void emb_perf_merger_free (EmbPerfMerger *self);

/* Returns the next lot, or NULL at the end. The one before it lasts until the next call. */
const EmbPerfLot *emb_perf_merger_take (EmbPerfMerger *self);
