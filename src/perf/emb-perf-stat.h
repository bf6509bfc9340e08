/* The records of `perf stat record`. */
#pragma once

#include "perf/emb-perf-events.h"

typedef struct
{
  guint32 slot;
  guint32 thread;     /* its index in the thread map */
  EmbReading reading; /* running totals */
} EmbPerfTotals;

/* A zeroed one has seen nothing. */
typedef struct
{
  EmbColumn32 tasks;                /* the thread map */
  EMB_COLUMN (EmbPerfTotals) round; /* read since the last round ended */
  EMB_COLUMN (EmbReading) previous;
  EmbMap previous_numbers;
} EmbPerfStat;

void emb_perf_stat_clear (EmbPerfStat *self);

/* Takes a THREAD_MAP, STAT or STAT_ROUND record. Returns whether it was sound. */
gboolean emb_perf_stat_read (EmbPerfStat *self, EmbPerfEvents *events, const EmbPerfRecord *record);

void emb_perf_stat_finish (EmbPerfStat *self, EmbPerfEvents *events);
