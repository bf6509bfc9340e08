/* Reads and decodes the stretches of a file that lie ahead, on all cores.
 *
 * A scout has to guess where the first record of its stretch begins. Its work is used only if the reading
 * arrives at that very byte, and it stops at anything unusual, so the result is that of reading in order. */
#pragma once

#include "perf/emb-perf.h"

typedef struct EmbPerfScouts EmbPerfScouts;

/* Sends scouts ahead of @reader, which reads a file whose start would have @address in the store. Only plain
 * records may be decoded until they are freed. Returns NULL if too little is left. */
EmbPerfScouts *emb_perf_scouts_new (EmbPerf *perf, const EmbReader *reader, guint64 address);
void emb_perf_scouts_free (EmbPerfScouts *self);

/* Queues the records that have been prepared from @position on, if any, and returns their size. */
gsize emb_perf_scouts_take (EmbPerfScouts *self, guint64 position, GError **error);
