#include "symbols/emb-space.h"

/* A node of a treap: in order by address, and a heap by a random priority, which keeps it shallow. */
struct EmbSpace
{
  EmbMapping mapping;
  EmbSpace *below, *above;
  guint32 priority;
  guint32 ref_count;
};

EmbSpace *
emb_space_ref (EmbSpace *self)
{
  if (self != NULL)
    self->ref_count++;
  return self;
}

void
emb_space_unref (EmbSpace *self)
{
  if (self != NULL && --self->ref_count == 0)
    {
      emb_space_unref (self->below);
      emb_space_unref (self->above);
      g_free (self);
    }
}

/* This and the functions below take the references that they are given. */
static EmbSpace *
make_writable (EmbSpace *shared)
{
  EmbSpace *self;

  if (shared->ref_count == 1)
    return shared;
  shared->ref_count--;
  self = g_new (EmbSpace, 1);
  *self = (EmbSpace){ shared->mapping, emb_space_ref (shared->below), emb_space_ref (shared->above),
                      shared->priority, 1 };
  return self;
}

/* Parts the mappings that start before @address from the rest. */
static void
split (EmbSpace *self, guint64 address, EmbSpace **below, EmbSpace **above)
{
  while (self != NULL)
    {
      self = make_writable (self);
      if (self->mapping.start < address)
        {
          *below = self;
          below = &self->above;
          self = self->above;
        }
      else
        {
          *above = self;
          above = &self->below;
          self = self->below;
        }
    }
  *below = *above = NULL;
}

static EmbSpace *
join (EmbSpace *below, EmbSpace *above)
{
  if (below == NULL || above == NULL)
    return below != NULL ? below : above;
  if (below->priority > above->priority)
    {
      below = make_writable (below);
      below->above = join (below->above, above);
      return below;
    }
  above = make_writable (above);
  above->below = join (below, above->below);
  return above;
}

static EmbSpace *
append (EmbSpace *self, EmbMapping mapping)
{
  EmbSpace node = { mapping, .priority = g_random_int (), .ref_count = 1 };

  return mapping.start < mapping.end ? join (self, g_memdup2 (&node, sizeof node)) : self;
}

void
emb_space_map (EmbSpace **self, EmbMapping mapping)
{
  const EmbMapping *first = emb_space_find (*self, mapping.start),
                   *last = emb_space_find (*self, mapping.end - 1);
  EmbMapping left = first != NULL ? *first : mapping, right = last != NULL ? *last : mapping;
  EmbSpace *below, *covered, *above;

  g_assert (mapping.start < mapping.end);
  split (*self, left.start, &below, &above);
  split (above, mapping.end, &covered, &above);
  emb_space_unref (covered);

  /* What sticks out on either side stays. */
  left.end = mapping.start;
  right.offset += mapping.end - right.start;
  right.start = mapping.end;
  *self = join (append (append (append (below, left), mapping), right), above);
}

const EmbMapping *
emb_space_find_next (const EmbSpace *self, guint64 address)
{
  const EmbMapping *found = NULL;

  while (self != NULL && (found == NULL || found->start > address))
    {
      if (self->mapping.end > address)
        found = &self->mapping;
      self = self->mapping.end > address ? self->below : self->above;
    }
  return found;
}

const EmbMapping *
emb_space_find (const EmbSpace *self, guint64 address)
{
  const EmbMapping *found = emb_space_find_next (self, address);

  return found != NULL && found->start <= address ? found : NULL;
}
