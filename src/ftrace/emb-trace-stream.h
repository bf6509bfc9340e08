/* The records of one buffer of a trace.dat, in the order they were written. */
#pragma once

#include "ftrace/emb-trace-container.h"

typedef struct EmbTraceStream EmbTraceStream;

typedef struct
{
  guint64 time_ns;
  EmbCursor payload; /* valid until the next record is asked for */
  EmbSpan span;
  gboolean follows_loss; /* the kernel dropped events before this one */
  gboolean follows_damage;
  guint64 n_lost; /* 0 if unknown */
} EmbTraceRecord;

/* What all streams of a file have read and hold. */
typedef struct
{
  guint64 n_stored_bytes;
  guint64 n_inflated_bytes;
  guint64 n_held_bytes;
} EmbTraceTotals;

EmbTraceStream *emb_trace_stream_new (EmbTraceContainer *container, const EmbTraceBuffer *buffer,
                                      EmbTraceTotals *totals);
void emb_trace_stream_free (EmbTraceStream *self);

/* Lets the stream go on with the whole pages that its spool has gained. */
void emb_trace_stream_resume (EmbTraceStream *self);

/* Returns FALSE at the end, or with @error set. Damage is stepped over and counted. */
gboolean emb_trace_stream_next (EmbTraceStream *self, EmbTraceRecord *record, GError **error);
