/* The batches of one buffer of a trace.dat, in the order they were written. Workers prepare the next ones. */
#pragma once

#include "ftrace/emb-trace-batch.h"

/* What all streams of a file have in common. */
typedef struct
{
  EmbTraceContainer *container;
  const EmbTraceRoutine **routines; /* by event id */
  guint64 n_stored_bytes;           /* that have been read */
  guint64 n_inflated_bytes;
  guint64 n_held_bytes;
  GSList *spare; /* batches */
} EmbTraceStreams;

/* In bytes. What is read before its kind of event has been delivered cannot be digested, so the lead of the
 * workers grows with the rows so far. */
static inline gsize
emb_trace_get_greatest_lead (const EmbBuilder *builder)
{
  return 1 + 16 * builder->n_rows;
}

/* Each stream must have been freed. */
void emb_trace_streams_clear (EmbTraceStreams *self);

typedef struct EmbTraceStream
{
  const EmbTraceBuffer *buffer;

  /*< private >*/
  EmbTraceStreams *streams;
  EmbFile *file;
  guint64 file_address;  /* that the start of the file would have in the store */
  guint64 position, end; /* what is yet to be given to a batch */
  gboolean has_skipped;  /* damage, since the last piece */
  EmbTraceGap gap;       /* since the last record that was handed out */
  GQueue ahead;          /* the batches that have been started */
  gsize n_bytes_ahead;
  GQueue out; /* those that have been handed out */
} EmbTraceStream;

EmbTraceStream *emb_trace_stream_new (EmbTraceStreams *streams, const EmbTraceBuffer *buffer);
void emb_trace_stream_free (EmbTraceStream *self);

/* Lets the stream go on with the whole pages that its spool has gained. */
void emb_trace_stream_resume (EmbTraceStream *self);

/* The batch that follows @batch or, if that is NULL, all earlier ones. It has records. Returns NULL at the
 * end. Damage is stepped over and counted. */
EmbTraceBatch *emb_trace_stream_get_next (EmbTraceStream *self, EmbTraceBatch *batch, GError **error);

/* Takes back the oldest batch. */
void emb_trace_stream_release (EmbTraceStream *self);
