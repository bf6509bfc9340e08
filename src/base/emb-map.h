/* A hash table from a 64-bit key to a non-zero 32-bit id. A zeroed map is empty.
 *
 * It is probed several times for each event, where GHashTable would need an allocation for each key. */
#pragma once

#include <glib.h>

typedef struct __attribute__ ((packed))
{
  guint64 key;
  guint32 id;
} EmbMapSlot;

typedef struct
{
  EmbMapSlot *slots;
  gsize mask;
  gsize n_used;
  guint64 seed; /* random, so that a file cannot choose keys that collide */
} EmbMap;

void emb_map_set (EmbMap *self, guint64 key, guint32 id);
void emb_map_clear (EmbMap *self);

/* Makes room for @n_keys in all, which spares it growing step by step. */
void emb_map_reserve (EmbMap *self, gsize n_keys);

/* Returns the id that @key has, after giving it @id if it had none. */
guint32 emb_map_intern (EmbMap *self, guint64 key, guint32 id);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbMap, emb_map_clear)

static inline guint64
emb_pair (guint32 high, guint32 low)
{
  return (guint64) high << 32 | low;
}

static inline guint64
emb_make_seed (void)
{
  return emb_pair (g_random_int (), g_random_int ());
}

static inline guint64
emb_mix (guint64 value)
{
  value *= 0x9e3779b97f4a7c15U;
  value ^= value >> 32;
  value *= 0xd6e8feb86659fd93U;
  return value ^ value >> 32;
}

/* A quicker hash, which may give two values the same. Each @salt makes another. */
static inline guint64
emb_fold (guint64 value, guint64 salt)
{
  guint64 factor = 0x9e3779b97f4a7c15U * (2 * salt + 1);
  unsigned __int128 product = (unsigned __int128) value * factor;

  return (guint64) product ^ (guint64) (product >> 64);
}

static inline gsize
emb_map_get_home (const EmbMap *self, guint64 key)
{
  return emb_fold (key ^ self->seed, 0) & self->mask;
}

static inline EmbMapSlot *
emb_map_probe (const EmbMap *self, guint64 key)
{
  gsize i = emb_map_get_home (self, key);

  while (self->slots[i].id != 0 && self->slots[i].key != key)
    i = (i + 1) & self->mask;
  return &self->slots[i];
}

/* For a key that is soon to be asked for. gcc drops a call to a function that only prefetches, so such
 * functions are always inlined. */
static inline G_ALWAYS_INLINE void
emb_map_prefetch (const EmbMap *self, guint64 key)
{
  if (self->slots != NULL)
    __builtin_prefetch (&self->slots[emb_map_get_home (self, key)]);
}

/* Returns 0 for a key that is not there. */
static inline guint32
emb_map_get (const EmbMap *self, guint64 key)
{
  return self->slots != NULL ? emb_map_probe (self, key)->id : 0;
}
