/* A trace event as a reader may deliver it in bulk: it has a time and a CPU but no stack, and all that the
 * model needs from its payload has been read. */
#pragma once

#include "model/emb-cue.h"
#include "model/emb-sched-cue.h"

#define EMB_NO_SYSTEM_CALL G_MAXUINT32

typedef struct
{
  guint64 time_ns;
  EmbSpan span;
  const EmbSchedCue *cue; /* may be NULL if it tells only who is running */
  guint32 task;
  gint32 tid;
  guint32 system_call; /* the number of the one that begins, 0 if one ends, or EMB_NO_SYSTEM_CALL */
  guint16 type, cpu;
} EmbBrief;
