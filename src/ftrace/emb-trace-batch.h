/* Some consecutive pages of one buffer, which any thread can read, inflate and cut into records. */
#pragma once

#include "base/emb-workers.h"
#include "ftrace/emb-trace-container.h"
#include "ftrace/emb-trace-sched.h"
#include "model/emb-sched-cue.h"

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
  EmbSchedFields names;
  EmbSchedReader sched;
} EmbTraceRoutine;

/* What that yields. */
typedef struct
{
  guint64 name_hashes[2];
  EmbSchedCue cue;
} EmbTraceNote;

#define EMB_NO_NOTE G_MAXUINT16

typedef struct
{
  guint64 time_ns;
  guint32 offset, size; /* of the payload */

  /* Its head, as nearly all formats have it; 0 if it is too short. Most payloads need not be touched again.
   */
  gint32 tid;
  guint16 id;

  guint16 note; /* of one that is routine: an index, or EMB_NO_NOTE */
} EmbTraceRecord;

/* What is missing before a record. */
typedef struct
{
  gsize record;
  gboolean is_loss; /* the kernel dropped events */
  gboolean is_damage;
  guint64 n_lost; /* 0 if unknown */
} EmbTraceGap;

typedef struct
{
  EmbJob job;
  const EmbTraceContainer *container;
  const EmbTraceRoutine *const *routines; /* by event id */
  const EmbTraceBuffer *buffer;
  EmbFile *file;
  EMB_COLUMN (EmbTracePiece) pieces;
  gsize size;      /* of all pieces */
  guint64 address; /* of the first, in the store */

  /* The job's result */
  guint8 *bytes;
  EMB_COLUMN (EmbTraceRecord) records;
  EMB_COLUMN (EmbTraceNote) notes;
  EmbColumn64 surprises;         /* the records that are not routine */
  EMB_COLUMN (EmbTraceGap) gaps; /* at most one for a record; the last may follow all */
  guint64 damaged_size;
  guint64 missing_size; /* the file has shrunk */

  /*< private >*/
  gsize capacity;
  struct kbuffer *kbuffer; /* while the job runs */
} EmbTraceBatch;

void emb_trace_batch_init (EmbTraceBatch *self, const EmbTraceContainer *container,
                           const EmbTraceRoutine *const *routines, const EmbTraceBuffer *buffer,
                           EmbFile *file);
void emb_trace_batch_clear (EmbTraceBatch *self);
