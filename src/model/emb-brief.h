/* A trace event as a reader may give it to a digest: it has a time and a CPU but no stack, and what is
 * commonly needed of its payload has been read. */
#pragma once

#include "model/emb-cue.h"
#include "model/emb-sched-cue.h"

/* How to read the events of one type. */
typedef struct
{
  guint16 type;
  guint8 is_system_call; /* whose number tells all */
  guint8 has_note;
  guint8 is_news;     /* it has a note, or is of an interrupt */
  guint8 is_followed; /* see emb_sched_role_is_followed() */
  guint8 is_chore;
  EmbSchedReader sched;
  EmbCueReader slices;
} EmbRoutine;

/* Of an event that names tasks. */
typedef struct
{
  EmbSchedCue cue;
  guint64 name_hashes[2]; /* of the cue's `tid` and `next_tid`; 0 for none */
} EmbBriefNote;

typedef struct
{
  const EmbRoutine *routine;
  const EmbBriefNote *note; /* if the routine has them */
  guint64 time_ns;
  EmbSpan span;
  const guint8 *payload;
  gint32 tid;
  guint16 cpu;
  guint16 system_call; /* the number of the one that begins */
} EmbBrief;
