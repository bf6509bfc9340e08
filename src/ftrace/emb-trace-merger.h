/* Puts the records of a trace's streams in order of time, and those of one time in the order of the streams.
 *
 * It cuts time into stretches, which any core can merge and digest. */
#pragma once

#include "ftrace/emb-trace-stream.h"

typedef struct EmbTraceMerger EmbTraceMerger;

typedef struct
{
  EmbTraceBatch *batch;
  EmbTraceRecord *record;
} EmbTracePick;

typedef struct
{
  EMB_COLUMN (EmbTracePick) picks;
  EmbDigest *digest; /* of those; the taker may swap it for another */
} EmbTraceLot;

/* The streams must outlive it. */
EmbTraceMerger *emb_trace_merger_new (EmbBuilder *builder, EmbTraceStream **streams, gsize n_streams);
void emb_trace_merger_free (EmbTraceMerger *self);

/* The next records up to @limit_ns, which last until the next call. Returns NULL once there are none, or on
 * an error. Only then may the limit change, or the streams resume. */
EmbTraceLot *emb_trace_merger_take (EmbTraceMerger *self, guint64 limit_ns, GError **error);
