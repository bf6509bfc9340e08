/* A stretch of a trace, worked through by any core before the builder has reached it.
 *
 * The digest cuts the stretch into *spells*, in which each event follows on from the one before: every switch
 * is from the thread that ran, to one that did not, and no thread begins, ends or is renamed. For a spell it
 * prepares all that goes on the conveyors, and notes what each thread and CPU must have been doing before it
 * and is doing after it. So the builder's work grows with a spell's threads and chores, and not with its
 * other events.
 *
 * Events between spells, and those of a spell that turns out not to follow on, are delivered one by one. The
 * result is the same.
 *
 * The prepared items cannot have the model's indexes yet. They have indexes into the tables below, whose last
 * members the builder fills in. */
#pragma once

#include "base/emb-conveyor.h"
#include "model/emb-brief.h"
#include "model/emb-life.h"
#include "model/emb-row-writer.h"
#include "model/emb-tid-map.h"

/* A task that a spell mentions. It stands in for tasks. */
typedef struct
{
  guint64 changed_ns; /* when it last came or left; 0 if it did neither */
  guint64 name_hash;
  guint32 named_at; /* one more than the event that gave it that name; 0 if none of this spell did */
  guint32 n_switches;
  guint32 owner; /* one more than that of its system calls */
  gint32 tid;
  guint16 switch_type;     /* of the event by which it last left */
  guint8 where;            /* an EmbWhere */
  guint8 is_scheduled : 1; /* it runs or is woken */
  guint8 is_followed : 1;
  guint8 was_off_cpu : 1;   /* before the spell */
  guint8 is_introduced : 1; /* its first mention gives its name, so its task may be new */
  guint8 is_renamed : 1;    /* by the event after the spell */

  guint8 expects_wake_ups;
  guint32 task;
  EmbLife *life;
} EmbActor;

/* 0 for the idle task. */
static inline guint32
emb_actor_get_busy_task (const EmbActor *self)
{
  return self->tid != 0 ? self->task : 0;
}

/* For a level that the spell has not yet told of. */
#define EMB_NESTING_AS_BEFORE G_MAXUINT32

typedef struct
{
  guint32 actor;
  guint64 time_ns;
} EmbTurn;

/* What a spell has of one CPU. */
typedef struct
{
  guint16 cpu;
  guint32 n_changes;   /* of its actor */
  EmbTurn first, last; /* each from the event that brought the actor */
  guint64 first_change_ns;
  guint32 last_but_one;
  guint64 end_ns;     /* of its last event */
  EmbNesting nesting; /* at the end, with the digest's interrupts */
  guint32 glimpse;    /* one more than the one that has that nesting; 0 for none */

  EmbNesting before;
} EmbVisit;

/* The interrupts that a wake-up happened in. One more than its index is in the waker's `stack`. */
typedef struct
{
  guint32 visit;
  EmbNesting nesting;
} EmbGlimpse;

/* Stands in for a set of slices. */
typedef struct
{
  guint64 key;
  guint32 actor;
  guint16 cpu;
  guint8 kind; /* an EmbSliceKind */

  guint32 set;
} EmbOwner;

/* Stands in for the name of a slice, or for that of an interrupt, which is the cue's. */
typedef struct
{
  EmbCue cue;

  guint32 name;
} EmbName;

/* An event whose payload the builder must read itself: a marker, a traced call, an allocation and the like.
 */
typedef struct
{
  EmbPlainRow row;
  const guint8 *payload;
  guint32 n_owners, n_names; /* that earlier events brought */
} EmbChore;

typedef struct
{
  guint32 type;
  guint32 n_rows;
} EmbTypeCount;

/* An index into the events, and into each table. */
typedef struct
{
  guint32 event, actor, visit, count, owner, name, interrupt, chore;
} EmbDigestMark;

typedef struct
{
  guint32 number; /* also that of its part of each cargo */
  EmbDigestMark first, end;
  guint64 last_ns;
  guint32 n_switches;
  guint8 wake_phases; /* a bit for each EmbWakePhase that it has */
  guint8 ended_kinds; /* and for each EmbSliceKind of which a slice ends */
} EmbSpell;

#define EMB_N_COMMON_CALLS 512

/* At most so many events are added at a time. */
#define EMB_DIGEST_HANDFUL 128

typedef struct EmbDigest
{
  gboolean expects_switches; /* or else any event may bring another actor to its CPU */
  EMB_COLUMN (EmbSpell) spells;
  EMB_COLUMN (EmbActor) actors;
  EMB_COLUMN (EmbVisit) visits;
  EMB_COLUMN (EmbGlimpse) glimpses;
  EMB_COLUMN (EmbTypeCount) counts;
  EMB_COLUMN (EmbOwner) owners;
  EMB_COLUMN (EmbName) names, interrupts;
  EMB_COLUMN (EmbChore) chores;
  EmbCargo rows, moves, runs, edges;

  /*< private >*/
  gboolean wants_only_threads;
  guint32 n_events;
  EmbSpell open;
  guint32 *n_rows; /* by type, in the open spell */

  /* These lead to one more than the index of the latest entry, which may be of an earlier spell. */
  EmbTidMap actor_numbers;
  EMB_COLUMN (struct EmbSeat) seats; /* by CPU */
  guint32 call_names[EMB_N_COMMON_CALLS];
  EmbMap owner_numbers, name_numbers, interrupt_numbers;
} EmbDigest;

/* See EmbListener for @wants_only_threads. */
EmbDigest *emb_digest_new (gboolean wants_only_threads);
void emb_digest_free (EmbDigest *self);

/* Whether the events of a type can be in spells. */
gboolean emb_digest_takes (const EmbRoutine *routine);

/* Forgets the last stretch. The events of the next are then added in order; one without a routine is left for
 * the reader to deliver. */
void emb_digest_begin (EmbDigest *self, gboolean expects_switches);
void emb_digest_add (EmbDigest *self, const EmbBrief *briefs, gsize n_briefs);
void emb_digest_end (EmbDigest *self);

/* Once the builder has taken the spell, these give what the trackers would have. */
EmbNesting emb_digest_get_nesting (const EmbDigest *self, const EmbVisit *visit, EmbNesting nesting);
void emb_digest_complete_moves (const EmbDigest *self, EmbMove *moves, gsize n_moves);

static inline guint64
emb_spell_get_first_ns (const EmbSpell *self, const EmbDigest *digest)
{
  return digest->visits.at[self->first.visit].first.time_ns;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @item is declared, and names a member */
/* Goes through the spell's part of a table: emb_spell_for_each (spell, digest, visit). An empty one may be
 * NULL, to which not even 0 may be added. */
#define emb_spell_for_each(spell, digest, item)                                                              \
  for (__auto_type item = (digest)->item##s.at != NULL ? (digest)->item##s.at + (spell)->first.item : NULL;  \
       item != NULL && item < (digest)->item##s.at + (spell)->end.item; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
