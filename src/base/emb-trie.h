/* Interns the nodes of a tree in a column of (parent, key) pairs. Node 0 is the root. */
#pragma once

#include "base/emb-column.h"
#include "base/emb-map.h"

/* Finds the nodes of one column. A zeroed one is empty.
 *
 * Many nodes are only children, made right after their parents. They are found there, and take no room here.
 */
typedef struct
{
  guint32 *slots; /* each a node's index within `mask`, and above that some bits of its hash */
  guint32 mask;
  guint32 n_used;
  guint64 seed; /* random, so that a file cannot choose nodes that collide */
} EmbTrie;

void emb_trie_clear (EmbTrie *self);

guint32 emb_trie_intern_untyped (EmbTrie *self, EmbColumn *nodes, guint32 parent, guint32 key);
guint32 emb_trie_find_untyped (const EmbTrie *self, const EmbColumn *nodes, guint32 parent, guint32 key);

/* Returns 0 for a node that is not there. Any number of threads may ask while none interns. */
#define emb_trie_find(self, nodes, parent, key) emb_trie_find_untyped (self, &(nodes)->untyped, parent, key)

#define emb_trie_intern(self, nodes, parent, key)                                                            \
  emb_trie_intern_untyped (self, &(nodes)->untyped, parent, key)

static inline guint64
emb_trie_hash (const EmbTrie *self, guint32 parent, guint32 key)
{
  return emb_fold (emb_pair (parent, key) ^ self->seed, 0);
}

/* For a node that is soon to be asked for. */
static inline G_ALWAYS_INLINE void
emb_trie_prefetch (const EmbTrie *self, guint32 parent, guint32 key)
{
  if (self->slots != NULL)
    __builtin_prefetch (&self->slots[emb_trie_hash (self, parent, key) & self->mask]);
}
