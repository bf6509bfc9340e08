#include "perf/emb-perf-lot.h"

/* Fewer samples are quicker to replay one by one. */
#define MIN_SPELL_ROWS 8

void
emb_perf_lot_clear (EmbPerfLot *self)
{
  emb_column_clear (&self->entries);
  emb_column_clear (&self->spells);
  emb_column_clear (&self->rows);
  emb_column_clear (&self->actors);
  emb_column_clear (&self->visits);
  emb_column_clear (&self->cpu_visits);
}

void
emb_perf_lot_begin (EmbPerfLot *self)
{
  emb_column_recycle (&self->entries);
  emb_column_recycle (&self->rows);
  self->spells.len = self->actors.len = self->visits.len = 0;
  self->first_row = self->first_actor = self->first_visit = 0;
}

static guint16
get_visit (EmbPerfLot *self, const EmbPerfEntry *entry, guint16 new_actor)
{
  gsize n_visits = self->visits.len - self->first_visit, cpu = (guint16) (entry->cpu + 1);
  guint16 *number;

  emb_column_pad (&self->cpu_visits, cpu + 1);
  number = &self->cpu_visits.at[cpu];
  if (*number >= n_visits
      || self->actors.at[self->first_actor + self->visits.at[self->first_visit + *number].last].cpu
             != entry->cpu)
    {
      *number = n_visits;
      emb_column_append (&self->visits, (EmbSampleVisit){ new_actor, new_actor, entry->time_ns });
    }
  return *number;
}

guint16
emb_perf_lot_add_actor (EmbPerfLot *self, const EmbPerfEntry *entry)
{
  guint16 number = self->actors.len - self->first_actor, visit = get_visit (self, entry, number);

  emb_column_append (&self->actors, (EmbSampleActor){ entry->pid, entry->tid, entry->cpu, .visit = visit,
                                                      .slot = entry->slot, .mode = entry->mode });
  return number;
}

EmbPerfEntry
emb_perf_spell_get_entry (const EmbSampleSpell *spell, gsize row)
{
  const EmbSampleActor *actor = &spell->actors[spell->rows[row].actor];

  return (EmbPerfEntry){
    spell->rows[row].time_ns,
    .period = spell->rows[row].extra_period + 1,
    .pid = actor->pid,
    .tid = actor->tid,
    .chain = spell->rows[row].stack,
    .slot = actor->slot,
    .cpu = actor->cpu,
    .mode = actor->mode,
  };
}

void
emb_perf_lot_end_spell (EmbPerfLot *self)
{
  EmbSampleSpell spell;

  if (self->rows.len == self->first_row)
    return;
  spell = (EmbSampleSpell){ self->rows.at + self->first_row, self->actors.at + self->first_actor,
                            .n_rows = self->rows.len - self->first_row, self->actors.len - self->first_actor,
                            self->visits.len - self->first_visit };
  if (spell.n_rows < MIN_SPELL_ROWS)
    {
      for (gsize i = 0; i < spell.n_rows; i++)
        emb_column_append (&self->entries, emb_perf_spell_get_entry (&spell, i));
      self->rows.len = self->first_row;
      self->actors.len = self->first_actor;
      self->visits.len = self->first_visit;
      return;
    }
  emb_column_append (&self->spells, (EmbPerfSpell){ spell, self->entries.len });
  self->first_row = self->rows.len;
  self->first_actor = self->actors.len;
  self->first_visit = self->visits.len;
}

/* Only now do the columns stay where they are. */
void
emb_perf_lot_end (EmbPerfLot *self)
{
  gsize n_rows = 0, n_actors = 0, n_visits = 0;

  emb_perf_lot_end_spell (self);
  for (gsize i = 0; i < self->spells.len; i++)
    {
      EmbSampleSpell *spell = &self->spells.at[i].samples;

      spell->rows = self->rows.at + n_rows;
      spell->actors = self->actors.at + n_actors;
      spell->visits = self->visits.at + n_visits;
      n_rows += spell->n_rows;
      n_actors += spell->n_actors;
      n_visits += spell->n_visits;
    }
}
