/* Some consecutive pages of one buffer, which any thread can read, inflate and cut into records. */
#pragma once

#include "base/emb-workers.h"
#include "ftrace/emb-trace-container.h"
#include "ftrace/emb-trace-sched.h"

#define EMB_TRACE_CHUNK_HEADER_SIZE 8

/* A chunk, or a stretch of plain pages. */
typedef struct
{
  guint64 offset;
  guint32 stored_size, size;
  gboolean follows_damage;
} EmbTracePiece;

#define EMB_TRACE_TID_OFFSET 4
#define EMB_TRACE_HEAD_SIZE 8

/* What can be read ahead from the records with one event id. The reader publishes one, atomically, once it
 * knows that such records hold no surprise. */
typedef struct
{
  EmbRoutine common;
  guint instance;    /* the first that has such events; one may be recorded in several */
  gboolean is_brief; /* digests take them */
  EmbSchedFields names;
} EmbTraceRoutine;

/* What a record has in place of a note. */
enum
{
  EMB_NOTE_NONE = G_MAXUINT16 - 3, /* a brief needs none */
  EMB_NOTE_UNREAD,                 /* it is routine, but cannot be a brief */
  EMB_NOTE_SURPRISE,               /* it is not routine, or may have a gap before it or a stack behind it */
  EMB_NOTE_TAKEN,                  /* as the stack of an earlier record */
};

typedef struct
{
  guint64 time_ns;
  guint32 offset, size; /* of the payload */

  /* Its head, as nearly all formats have it; 0 if it is too short. Most payloads need not be touched again.
   */
  gint32 tid;
  guint16 id;

  guint16 note; /* an index, the number of a system call, or one of the above */
} EmbTraceRecord;

/* What is missing before a record. */
typedef struct
{
  guint64 record;
  gboolean is_loss; /* the kernel dropped events */
  gboolean is_damage;
  guint64 n_lost; /* 0 if unknown */
} EmbTraceGap;

typedef struct EmbTraceBatch
{
  EmbJob job;

  /* Its stream sets these. */
  struct EmbTraceStream *stream;
  const EmbTraceBuffer *buffer;
  EmbFile *file;
  EMB_COLUMN (EmbTracePiece) pieces;
  gsize size;                 /* of all pieces */
  guint64 address;            /* of the first, in the store */
  EmbTraceGap gap;            /* that earlier batches ended with */
  struct EmbTraceBatch *next; /* once that has been asked for */

  /* The job's result */
  guint8 *bytes;
  EMB_COLUMN (EmbBriefNote) notes;
  EMB_COLUMN (EmbTraceRecord) records;
  EMB_COLUMN (EmbTraceGap) gaps; /* at most one for a record; the last may follow all */
  gboolean is_sorted;
  guint64 damaged_size;
  guint64 missing_size; /* the file has shrunk */

  /*< private >*/
  const EmbTraceContainer *container;
  const EmbTraceRoutine *const *routines; /* by event id */
  gsize capacity;
  struct kbuffer *kbuffer; /* while the job runs */
} EmbTraceBatch;

EmbTraceBatch *emb_trace_batch_new (const EmbTraceContainer *container,
                                    const EmbTraceRoutine *const *routines);
void emb_trace_batch_free (EmbTraceBatch *self);

/* Marks the records on either side of the seam that may hold a surprise. @before may be NULL. */
void emb_trace_batch_join (EmbTraceBatch *before, EmbTraceBatch *self);

/* What is missing before the record with this index, which may be the number of records. */
EmbTraceGap emb_trace_batch_get_gap (const EmbTraceBatch *self, gsize record);

static inline EmbSpan
emb_trace_batch_get_span (const EmbTraceBatch *self, const EmbTraceRecord *record)
{
  return emb_span (self->address + record->offset, record->size);
}

/* A record that cannot be one gets no routine. */
static inline void
emb_trace_batch_make_brief (const EmbTraceBatch *self, const EmbTraceRecord *record, EmbBrief *brief)
{
  const EmbRoutine *routine;

  /* The reader may be taking it as a stack. */
  if (__atomic_load_n (&record->note, __ATOMIC_RELAXED) > EMB_NOTE_NONE)
    {
      brief->routine = NULL;
      return;
    }
  routine = &self->routines[record->id]->common;
  *brief = (EmbBrief){ routine,
                       self->notes.len > 0 ? self->notes.at + (record->note & -routine->has_note) : NULL,
                       record->time_ns,
                       emb_trace_batch_get_span (self, record),
                       self->bytes + record->offset,
                       record->tid,
                       self->buffer->cpu,
                       record->note };
  __builtin_prefetch (brief->note);
}
