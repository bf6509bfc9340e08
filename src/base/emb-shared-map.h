/* A table from 64-bit hashes to non-zero 32-bit ids, which several threads search and fill at once.
 *
 * It is a cache: two threads that put one key at the same moment may both succeed, and either id is found
 * later. */
#pragma once

#include <glib.h>

typedef struct __attribute__ ((packed, aligned (4)))
{
  guint64 key;
  guint32 id;
} EmbSharedSlot;

typedef struct
{
  /*< private >*/
  EmbSharedSlot *slots;
  gsize mask;
  guint shift;
  guint64 factor;  /* random, so that a file cannot choose keys that collide */
  char apart[64];  /* the members above change only while it grows */
  GRWLock lock;    /* held for writing while it grows */
  gsize n_counted; /* of its keys */
  gboolean stays_small;
} EmbSharedMap;

/* The id of a slot whose key is still being written. */
#define EMB_SHARED_SLOT_BUSY G_MAXUINT32

void emb_shared_map_init (EmbSharedMap *self);
void emb_shared_map_clear (EmbSharedMap *self);

/* Forgets all keys. From now on it stays small, and does so again whenever it is full. */
void emb_shared_map_shrink (EmbSharedMap *self);

/* The functions below may be called between these two. A thread that stays for long can hold the others up.
 */
void emb_shared_map_enter (EmbSharedMap *self);
void emb_shared_map_leave (EmbSharedMap *self);

/* @n_uncounted belongs to the calling thread, and begins as 0. */
void emb_shared_map_put (EmbSharedMap *self, guint64 key, guint32 id, guint *n_uncounted);

/* For a thread that puts no more. It need not have entered. */
void emb_shared_map_count (EmbSharedMap *self, guint *n_uncounted);

static inline gsize
emb_shared_map_get_home (const EmbSharedMap *self, guint64 key)
{
  return key * self->factor >> self->shift;
}

static inline G_ALWAYS_INLINE void
emb_shared_map_prefetch (const EmbSharedMap *self, guint64 key)
{
  __builtin_prefetch (&self->slots[emb_shared_map_get_home (self, key)]);
}

/* Returns 0 for a key that is not there. */
static inline guint32
emb_shared_map_get (const EmbSharedMap *self, guint64 key)
{
  for (gsize i = emb_shared_map_get_home (self, key), n_left = self->mask; n_left > 0; i++, n_left--)
    {
      const EmbSharedSlot *slot = &self->slots[i & self->mask];
      guint32 id = __atomic_load_n (&slot->id, __ATOMIC_ACQUIRE);

      if (id == 0 || (id != EMB_SHARED_SLOT_BUSY && slot->key == key))
        return id;
    }
  return 0;
}
