#include "base/emb-map.h"

#include "base/emb-pages.h"

static inline gboolean
has_room (gsize mask, gsize n_keys)
{
  return n_keys * 10 <= mask * 7;
}

void
emb_map_reserve (EmbMap *self, gsize n_keys)
{
  EmbMap old = *self;

  if (has_room (self->mask, n_keys))
    return;

  if (old.slots == NULL)
    self->seed = emb_make_seed ();
  while (!has_room (self->mask, n_keys))
    self->mask = self->mask * 2 | 7;
  self->slots = emb_alloc_slots0 ((self->mask + 1) * sizeof (EmbMapSlot));
  for (gsize i = 0; old.slots != NULL && i <= old.mask; i++)
    if (old.slots[i].id != 0)
      *emb_map_probe (self, old.slots[i].key) = old.slots[i];
  g_free (old.slots);
}

static inline EmbMapSlot *
claim (EmbMap *self, guint64 key, guint32 id)
{
  EmbMapSlot *slot;

  g_assert (id != 0);
  if (G_UNLIKELY (self->slots == NULL || !has_room (self->mask, self->n_used + 1)))
    emb_map_reserve (self, self->n_used + 1);
  slot = emb_map_probe (self, key);
  if (slot->id == 0)
    {
      self->n_used++;
      *slot = (EmbMapSlot){ key, id };
    }
  return slot;
}

void
emb_map_set (EmbMap *self, guint64 key, guint32 id)
{
  claim (self, key, id)->id = id;
}

guint32
emb_map_intern (EmbMap *self, guint64 key, guint32 id)
{
  return claim (self, key, id)->id;
}

void
emb_map_clear (EmbMap *self)
{
  g_free (self->slots);
  *self = (EmbMap){ 0 };
}
