/* The entries of one stretch of time, in order. Plain samples that follow each other make spells. */
#pragma once

#include "base/emb-map.h"
#include "model/emb-sample-spell.h"
#include "perf/emb-perf-entry.h"

#define EMB_PERF_MAX_SPELL_ROWS 16384

typedef struct
{
  EmbSampleSpell samples; /* each row has its chain in place of a stack, and no actor has a type yet */
  gsize position;         /* how many of the other entries precede it */
} EmbPerfSpell;

typedef EMB_COLUMN (EmbPerfSpell) EmbPerfSpells;

/* Returns the next spell if it precedes the entry at @position, and counts it in @n_taken. */
static inline const EmbSampleSpell *
emb_perf_spells_take (const EmbPerfSpells *self, gsize *n_taken, gsize position)
{
  return *n_taken < self->len && self->at[*n_taken].position == position ? &self->at[(*n_taken)++].samples
                                                                         : NULL;
}

#define EMB_PERF_RECENT_ACTOR_BITS 12

/* A zeroed one is empty. */
typedef struct
{
  EmbPerfEntries entries; /* that are in no spell */
  EmbPerfSpells spells;

  /*< private >*/
  EMB_COLUMN (EmbSampleRow) rows;
  EMB_COLUMN (EmbSampleActor) actors;
  EMB_COLUMN (EmbSampleVisit) visits;
  gsize first_row, first_actor, first_visit; /* of the open spell */

  /* Guesses at an actor or a visit of that spell */
  guint16 recent_actors[1 << EMB_PERF_RECENT_ACTOR_BITS];
  EMB_COLUMN (guint16) cpu_visits;
} EmbPerfLot;

void emb_perf_lot_clear (EmbPerfLot *self);

/* Entries are added between these two. */
void emb_perf_lot_begin (EmbPerfLot *self);
void emb_perf_lot_end (EmbPerfLot *self);

/* The entry that a spell's row was made of, with the row's stack as its chain. */
EmbPerfEntry emb_perf_spell_get_entry (const EmbSampleSpell *spell, gsize row);

/* For emb_perf_lot_add(). */
void emb_perf_lot_end_spell (EmbPerfLot *self);
guint16 emb_perf_lot_add_actor (EmbPerfLot *self, const EmbPerfEntry *entry);

static inline gboolean
emb_perf_lot_has_actor (const EmbPerfLot *self, guint16 number, const EmbPerfEntry *entry)
{
  const EmbSampleActor *actor;

  if (self->first_actor + number >= self->actors.len)
    return FALSE;
  actor = &self->actors.at[self->first_actor + number];
  return actor->tid == entry->tid && actor->pid == entry->pid && actor->cpu == entry->cpu
         && actor->slot == entry->slot && actor->mode == entry->mode;
}

static inline void
emb_perf_lot_add_row (EmbPerfLot *self, const EmbPerfEntry *entry)
{
  guint64 key = emb_pair (entry->tid, (entry->slot << 17) + (entry->cpu << 3) + entry->mode);
  guint16 *recent = &self->recent_actors[emb_fold (key, 0) % G_N_ELEMENTS (self->recent_actors)],
          number = *recent;
  EmbSampleActor *actors;
  EmbSampleVisit *visit;

  if (G_UNLIKELY (!emb_perf_lot_has_actor (self, number, entry)))
    *recent = number = emb_perf_lot_add_actor (self, entry);
  actors = &self->actors.at[self->first_actor];
  actors[number].n_rows++;

  visit = &self->visits.at[self->first_visit + actors[number].visit];
  if (actors[visit->last].tid != entry->tid)
    {
      visit->last_but_one = visit->last;
      visit->arrived_ns = entry->time_ns;
    }
  visit->last = number;
  visit->end_ns = entry->time_ns;
  emb_column_append (&self->rows, (EmbSampleRow){ entry->time_ns, entry->period - 1, entry->chain, number });
}

static inline void
emb_perf_lot_add (EmbPerfLot *self, const EmbPerfEntry *entry)
{
  if (entry->slot == 0 || (entry->raw | entry->user_state | entry->flags) != 0
      || entry->time_ns == EMB_NO_TIME)
    {
      emb_perf_lot_end_spell (self);
      emb_column_append (&self->entries, *entry);
      return;
    }
  if (G_UNLIKELY (self->rows.len - self->first_row == EMB_PERF_MAX_SPELL_ROWS))
    emb_perf_lot_end_spell (self);
  emb_perf_lot_add_row (self, entry);
}
