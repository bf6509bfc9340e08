#include "symbols/emb-space.h"

#include <string.h>

#define MAX_SHELF_LEN 16
#define SHELF_STEP 4 /* it has room for a multiple of this */

/* Neighbouring mappings, in order. It changes only while one node has it. */
typedef struct
{
  guint32 len;
  guint32 ref_count;
  EmbMapping at[];
} Shelf;

/* A node of a treap: in order by address, and a heap by a random priority, which keeps it shallow. */
struct EmbSpace
{
  guint64 start, end; /* of all that is on the shelf */
  Shelf *shelf;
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
      if (--self->shelf->ref_count == 0)
        g_free (self->shelf);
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
  self = g_memdup2 (shared, sizeof *shared);
  self->ref_count = 1;
  self->shelf->ref_count++;
  emb_space_ref (self->below);
  emb_space_ref (self->above);
  return self;
}

/* Parts the nodes that start before @address from the rest. */
static void
split (EmbSpace *self, guint64 address, EmbSpace **below, EmbSpace **above)
{
  while (self != NULL)
    {
      self = make_writable (self);
      if (self->start < address)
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

static void
fill_shelf (EmbSpace *self, const EmbMapping *mappings, gsize n)
{
  gsize n_steps = (n + SHELF_STEP - 1) / SHELF_STEP;

  if (self->shelf != NULL && --self->shelf->ref_count > 0)
    self->shelf = NULL;
  self->shelf = g_realloc (self->shelf, sizeof (Shelf) + n_steps * SHELF_STEP * sizeof *mappings);
  self->shelf->ref_count = 1;
  self->shelf->len = n;
  memcpy (self->shelf->at, mappings, n * sizeof *mappings);
  self->start = mappings[0].start;
  self->end = mappings[n - 1].end;
}

static EmbSpace *
make_node (const EmbMapping *mappings, gsize n)
{
  EmbSpace node = { .priority = g_random_int (), .ref_count = 1 };

  fill_shelf (&node, mappings, n);
  return g_memdup2 (&node, sizeof node);
}

/* The node that begins at @start, which no other space shares from now on. */
static EmbSpace *
take_node (EmbSpace **self, guint64 start)
{
  while (*self != NULL && (*self = make_writable (*self))->start != start)
    self = start < (*self)->start ? &(*self)->below : &(*self)->above;
  g_assert (*self != NULL);
  return *self;
}

/* The first node that ends after @address, or else the last. */
static const EmbSpace *
find_node (const EmbSpace *self, guint64 address)
{
  const EmbSpace *found = self;

  for (; self != NULL; self = self->end > address ? self->below : self->above)
    {
      if (self->end > address || found->end <= address)
        found = self;
      if (self->start <= address && address < self->end)
        break;
    }
  return found;
}

/* Returns how many it wrote to @out. What sticks out on either side of @mapping stays. */
static gsize
insert (const Shelf *left, EmbMapping mapping, const Shelf *right, EmbMapping *out)
{
  gsize n = 0, first_right = right->len;

  for (; n < left->len && left->at[n].start < mapping.start; n++)
    out[n] = left->at[n];
  if (n > 0)
    out[n - 1].end = MIN (out[n - 1].end, mapping.start);
  out[n++] = mapping;

  while (first_right > 0 && right->at[first_right - 1].end > mapping.end)
    first_right--;
  memcpy (&out[n], &right->at[first_right], (right->len - first_right) * sizeof *out);
  if (first_right < right->len && out[n].start < mapping.end)
    {
      out[n].offset += mapping.end - out[n].start;
      out[n].start = mapping.end;
    }
  return n + right->len - first_right;
}

void
emb_space_map (EmbSpace **self, EmbMapping mapping)
{
  const EmbSpace *left = find_node (*self, mapping.start), *right = find_node (*self, mapping.end - 1);
  EmbMapping mappings[2 * MAX_SHELF_LEN + 1];
  EmbSpace *below, *covered, *above;
  guint64 end;
  gsize n;

  g_assert (mapping.start < mapping.end);
  if (*self == NULL)
    {
      *self = make_node (&mapping, 1);
      return;
    }
  n = insert (left->shelf, mapping, right->shelf, mappings);
  if (left == right && n <= MAX_SHELF_LEN)
    {
      fill_shelf (take_node (self, left->start), mappings, n);
      return;
    }

  end = right->end;
  split (*self, left->start, &below, &above);
  split (above, end, &covered, &above);
  emb_space_unref (covered);

  for (gsize i = 0, n_nodes = (n - 1) / MAX_SHELF_LEN + 1; i < n_nodes; i++)
    {
      gsize first = n * i / n_nodes;

      below = join (below, make_node (&mappings[first], n * (i + 1) / n_nodes - first));
    }
  *self = join (below, above);
}

const EmbMapping *
emb_space_find_next (const EmbSpace *self, guint64 address)
{
  const EmbSpace *node = find_node (self, address);
  const EmbMapping *first;

  if (node == NULL || node->end <= address)
    return NULL;
  first = node->shelf->at;
  for (gsize n = node->shelf->len, half; (half = n / 2) > 0; n -= half)
    first += first[half - 1].end <= address ? half : 0;
  return first;
}

const EmbMapping *
emb_space_find (const EmbSpace *self, guint64 address)
{
  const EmbMapping *found = emb_space_find_next (self, address);

  return found != NULL && found->start <= address ? found : NULL;
}
