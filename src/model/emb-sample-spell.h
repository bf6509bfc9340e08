/* Samples that follow each other with no other event between them, summed up so that the loading thread need
 * not look at each. They have times and stacks, and no payloads. */
#pragma once

#include <glib.h>

typedef struct
{
  guint64 time_ns;
  guint64 extra_period;
  guint32 stack; /* the reader may keep something else here until it delivers */
  guint32 actor;
} EmbSampleRow;

/* What some of the rows have in common. */
typedef struct
{
  gint32 pid, tid;
  guint32 cpu;
  guint32 type;
  guint32 task;
  guint32 n_rows;
  guint32 visit;

  /* The reader's own */
  guint32 slot;
  guint16 mode;
  guint16 process;
} EmbSampleActor;

/* How the spell ends on one CPU, or on EMB_NO_CPU. */
typedef struct
{
  guint32 last;         /* actor */
  guint32 last_but_one; /* that is another thread; if there was none, of the same */
  guint64 arrived_ns;   /* the last thread's first sample since then */
  guint64 end_ns;
} EmbSampleVisit;

typedef struct
{
  EmbSampleRow *rows;
  EmbSampleActor *actors;
  EmbSampleVisit *visits;
  guint32 n_rows, n_actors, n_visits;
} EmbSampleSpell;

static inline guint64
emb_sample_spell_get_last_ns (const EmbSampleSpell *self)
{
  return self->rows[self->n_rows - 1].time_ns;
}
