/* The records of one buffer of a trace.dat, in the order they were written. Workers prepare its next batches
 * while the present one is being read. */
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
} EmbTraceStreams;

typedef struct
{
  const EmbTraceRecord *record; /* the one in hand; NULL before the first and at the end */
  const guint8 *bytes;          /* that its offset counts from; they last while it is in hand */
  guint64 address;              /* of those */
  const EmbTraceNote *notes;    /* of its batch */
  EmbTraceGap gap;              /* before it; for the reader to clear */
  const EmbTraceBuffer *buffer;
  const EmbTraceRecord
      *routine_end; /* the reader may step up to this by itself; not always beyond `record` */

  /*< private >*/
  const EmbTraceRecord *stop; /* at the next gap, or the end of the batch */
  gsize next_gap;
  EmbTraceStreams *streams;
  EmbFile *file;
  guint64 file_address;  /* that the start of the file would have in the store */
  guint64 position, end; /* what is yet to be given to a batch */
  gboolean has_skipped;  /* damage, since the last piece */
  gsize batch_size;
  GQueue batches; /* the first is in hand, if a record is */
  gsize n_held_bytes;
} EmbTraceStream;

EmbTraceStream *emb_trace_stream_new (EmbTraceStreams *streams, const EmbTraceBuffer *buffer);
void emb_trace_stream_free (EmbTraceStream *self);

/* Lets the stream go on with the whole pages that its spool has gained. */
void emb_trace_stream_resume (EmbTraceStream *self);

void emb_trace_stream_cross (EmbTraceStream *self, GError **error);

/* Moves `routine_end` past the records that are routine, and have no stack, gap or end of a batch beside
 * them. Returns whether the one in hand is among those. */
gboolean emb_trace_stream_find_routine (EmbTraceStream *self);

/* Moves to the next record, if there is one. Damage is stepped over and counted. */
static inline void
emb_trace_stream_advance (EmbTraceStream *self, GError **error)
{
  if (G_UNLIKELY (self->record == NULL || ++self->record == self->stop))
    emb_trace_stream_cross (self, error);
}

/* Whether `bytes` is sure to outlast the next advance. */
static inline gboolean
emb_trace_stream_keeps_bytes (const EmbTraceStream *self)
{
  return self->record + 1 < self->stop;
}
