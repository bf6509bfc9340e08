#include "base/emb-shared-map.h"

#include <string.h>

#include "base/emb-map.h"
#include "base/emb-pages.h"
#include "base/emb-parallel.h"

#define FIRST_BITS 12

/* Up to this size it grows fourfold, because all threads wait meanwhile. */
#define LEAPING_BITS 18

/* A thread reports its keys so many at a time. */
#define COUNT_STEP 64

/* How many slots a core moves at a time. */
#define SHARE_SIZE ((gsize) 65536)

typedef struct
{
  EmbSharedMap *map;
  const EmbSharedSlot *slots;
  gsize n_slots;
} Move;

static void
allocate (EmbSharedMap *self, guint n_bits)
{
  self->slots = emb_alloc_table0 (sizeof (EmbSharedSlot) << n_bits);
  self->mask = ((gsize) 1 << n_bits) - 1;
  self->shift = 64 - n_bits;
}

void
emb_shared_map_init (EmbSharedMap *self)
{
  *self = (EmbSharedMap){ .factor = emb_make_seed () | 1 };
  g_rw_lock_init (&self->lock);
  allocate (self, FIRST_BITS);
}

void
emb_shared_map_clear (EmbSharedMap *self)
{
  g_free (self->slots);
  g_rw_lock_clear (&self->lock);
}

void
emb_shared_map_shrink (EmbSharedMap *self)
{
  emb_shared_map_clear (self);
  emb_shared_map_init (self);
  self->stays_small = TRUE;
}

void
emb_shared_map_enter (EmbSharedMap *self)
{
  g_rw_lock_reader_lock (&self->lock);
}

void
emb_shared_map_leave (EmbSharedMap *self)
{
  g_rw_lock_reader_unlock (&self->lock);
}

static inline void
insert (EmbSharedMap *self, guint64 key, guint32 id)
{
  for (gsize i = emb_shared_map_get_home (self, key), n_left = self->mask; n_left > 0; i++, n_left--)
    {
      EmbSharedSlot *slot = &self->slots[i & self->mask];
      guint32 seen = 0;

      /* To read a new page first would cost a second fault, which interrupts all cores. */
      if (__atomic_compare_exchange_n (&slot->id, &seen, EMB_SHARED_SLOT_BUSY, FALSE, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED))
        {
          slot->key = key;
          __atomic_store_n (&slot->id, id, __ATOMIC_RELEASE);
          return;
        }
    }
}

static void
move_share (guint index, guint worker, gpointer data)
{
  const Move *move = data;
  const EmbSharedSlot *slots = move->slots + index * SHARE_SIZE;
  gsize n = MIN (SHARE_SIZE, move->n_slots - index * SHARE_SIZE);

  for (gsize i = 0; i < n; i++)
    if (slots[i].id != 0)
      insert (move->map, slots[i].key, slots[i].id);

  /* Keys keep their order, so the new table fills as the old one goes. */
  emb_release_pages (slots, n * sizeof *slots);
}

static gboolean
is_crowded (const EmbSharedMap *self)
{
  return __atomic_load_n (&self->n_counted, __ATOMIC_RELAXED) * 10 >= self->mask * 7;
}

/* The other threads come to wait here too, so their cores are free to help. */
static void
grow (EmbSharedMap *self)
{
  emb_shared_map_leave (self);
  g_rw_lock_writer_lock (&self->lock);
  if (is_crowded (self) && self->stays_small && 64 - self->shift >= LEAPING_BITS)
    {
      memset (self->slots, 0, (self->mask + 1) * sizeof *self->slots);
      __atomic_store_n (&self->n_counted, 0, __ATOMIC_RELAXED);
    }
  else if (is_crowded (self))
    {
      g_autofree EmbSharedSlot *old = self->slots;
      Move move = { self, old, self->mask + 1 };
      guint n_bits = 64 - self->shift;

      allocate (self, n_bits + (n_bits < LEAPING_BITS ? 2 : 1));
      emb_parallel_for ((move.n_slots + SHARE_SIZE - 1) / SHARE_SIZE, move_share, &move);
    }
  g_rw_lock_writer_unlock (&self->lock);
  emb_shared_map_enter (self);
}

void
emb_shared_map_count (EmbSharedMap *self, guint *n_uncounted)
{
  __atomic_add_fetch (&self->n_counted, *n_uncounted, __ATOMIC_RELAXED);
  *n_uncounted = 0;
}

void
emb_shared_map_put (EmbSharedMap *self, guint64 key, guint32 id, guint *n_uncounted)
{
  insert (self, key, id);
  if (++*n_uncounted < COUNT_STEP)
    return;
  emb_shared_map_count (self, n_uncounted);
  if (is_crowded (self))
    grow (self);
}
