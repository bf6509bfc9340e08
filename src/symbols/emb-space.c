#include "symbols/emb-space.h"

#include <string.h>

struct EmbSpace
{
  gatomicrefcount ref_count;
  gsize *n_mappings;
  EMB_COLUMN (EmbMapping) mappings; /* sorted, and not overlapping */
};

EmbSpace *
emb_space_ref (EmbSpace *self)
{
  if (self != NULL)
    g_atomic_ref_count_inc (&self->ref_count);
  return self;
}

void
emb_space_unref (EmbSpace *self)
{
  if (self != NULL && g_atomic_ref_count_dec (&self->ref_count))
    {
      *self->n_mappings -= self->mappings.len;
      emb_column_clear (&self->mappings);
      g_free (self);
    }
}

static EmbSpace *
make_writable (EmbSpace *shared, gsize *n_mappings)
{
  EmbSpace *self;

  if (shared != NULL && g_atomic_ref_count_compare (&shared->ref_count, 1))
    return shared;
  self = g_new0 (EmbSpace, 1);
  g_atomic_ref_count_init (&self->ref_count);
  self->n_mappings = n_mappings;
  if (shared != NULL)
    emb_column_extend (&self->mappings, shared->mappings.at, shared->mappings.len);
  *n_mappings += self->mappings.len;
  emb_space_unref (shared);
  return self;
}

void
emb_space_map (EmbSpace **self, EmbMapping mapping, gsize *n_mappings)
{
  EmbSpace *space = *self = make_writable (*self, n_mappings);
  gsize len = space->mappings.len, n_parts = 0;
  gsize first = emb_column_upper_bound (&space->mappings, mapping.start);
  gsize last = emb_column_lower_bound (&space->mappings, mapping.end);
  EmbMapping parts[3];

  g_assert (mapping.start < mapping.end);
  if (first > 0 && space->mappings.at[first - 1].end > mapping.start)
    first--;

  /* The mappings from `first` up to `last` overlap the new one. What sticks out on either side stays. */
  if (first < last && space->mappings.at[first].start < mapping.start)
    {
      parts[n_parts] = space->mappings.at[first];
      parts[n_parts++].end = mapping.start;
    }
  parts[n_parts++] = mapping;
  if (first < last && space->mappings.at[last - 1].end > mapping.end)
    {
      EmbMapping right = space->mappings.at[last - 1];

      parts[n_parts++] =
          (EmbMapping){ mapping.end, right.end, right.offset + (mapping.end - right.start), right.binary };
    }

  emb_column_pad (&space->mappings, len + 2);
  memmove (&space->mappings.at[first + n_parts], &space->mappings.at[last], (len - last) * sizeof mapping);
  memcpy (&space->mappings.at[first], parts, n_parts * sizeof mapping);
  space->mappings.len = first + n_parts + (len - last);
  *n_mappings += space->mappings.len - len;
}

const EmbMapping *
emb_space_find_next (const EmbSpace *self, guint64 address)
{
  const EmbMapping *found = emb_space_find (self, address);
  gsize n = self != NULL ? emb_column_upper_bound (&self->mappings, address) : 0;

  return found == NULL && self != NULL && n < self->mappings.len ? &self->mappings.at[n] : found;
}

const EmbMapping *
emb_space_find (const EmbSpace *self, guint64 address)
{
  gsize n = self != NULL ? emb_column_upper_bound (&self->mappings, address) : 0;

  return n > 0 && address < self->mappings.at[n - 1].end ? &self->mappings.at[n - 1] : NULL;
}
