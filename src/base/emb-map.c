#include "base/emb-map.h"

static void
grow (EmbMap *self)
{
  EmbMap old = *self;

  if (old.slots == NULL)
    self->seed = emb_pair (g_random_int (), g_random_int ());
  self->mask = old.mask * 2 | 7;
  self->slots = g_new0 (EmbMapSlot, self->mask + 1);
  for (gsize i = 0; old.slots != NULL && i <= old.mask; i++)
    if (old.slots[i].id != 0)
      *emb_map_probe (self, old.slots[i].key) = old.slots[i];
  g_free (old.slots);
}

void
emb_map_set (EmbMap *self, guint64 key, guint32 id)
{
  EmbMapSlot *slot;

  g_assert (id != 0);
  if (self->slots == NULL || self->n_used * 3 >= self->mask * 2)
    grow (self);
  slot = emb_map_probe (self, key);
  self->n_used += slot->id == 0;
  *slot = (EmbMapSlot){ key, id };
}

void
emb_map_clear (EmbMap *self)
{
  g_free (self->slots);
  *self = (EmbMap){ 0 };
}
