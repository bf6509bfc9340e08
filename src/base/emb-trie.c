#include "base/emb-trie.h"

#include "base/emb-pages.h"
#include "base/emb-parallel.h"

#define LOOKAHEAD 16

/* How many nodes a core enters in a new table at a time. */
#define SHARE_SIZE ((gsize) 65536)

typedef struct
{
  guint32 parent, key;
} Node;

typedef struct
{
  EmbTrie *trie;
  const Node *nodes;
  gsize n_nodes;
} Growth;

void
emb_trie_clear (EmbTrie *self)
{
  g_free (self->slots);
  *self = (EmbTrie){ 0 };
}

static inline gboolean
is_same (Node a, Node b)
{
  return a.parent == b.parent && a.key == b.key;
}

static inline guint32
get_tag (const EmbTrie *self, guint64 hash)
{
  return hash >> 32 & ~self->mask;
}

/* Returns the slot that has the node, or else the empty one that would. */
static inline guint32 *
probe (const EmbTrie *self, const Node *nodes, Node node, guint64 hash)
{
  guint32 i = hash & self->mask;

  for (guint32 slot; (slot = self->slots[i]) != 0; i = (i + 1) & self->mask)
    if ((slot & ~self->mask) == get_tag (self, hash) && is_same (nodes[slot & self->mask], node))
      break;
  return &self->slots[i];
}

static inline gboolean
has_room (const EmbTrie *self, gsize n_nodes)
{
  return n_nodes < self->mask && self->n_used < self->mask / 3 * 2;
}

static void
enter_share (guint index, guint worker, gpointer data)
{
  const Growth *growth = data;
  const Node *nodes = growth->nodes;
  const EmbTrie *self = growth->trie;
  guint32 end = MIN ((index + 1) * SHARE_SIZE, growth->n_nodes);

  for (guint32 id = MAX (index * SHARE_SIZE, 1); id < end; id++)
    {
      guint64 hash = emb_trie_hash (self, nodes[id].parent, nodes[id].key);

      if (id + LOOKAHEAD < end)
        emb_trie_prefetch (self, nodes[id + LOOKAHEAD].parent, nodes[id + LOOKAHEAD].key);
      for (guint32 i = hash; id != nodes[id].parent + 1; i++)
        if (__sync_bool_compare_and_swap (&self->slots[i & self->mask], 0, get_tag (self, hash) | id))
          break;
    }
}

static G_NO_INLINE void
grow (EmbTrie *self, const Node *nodes, gsize n_nodes)
{
  g_free (self->slots);
  while (!has_room (self, n_nodes))
    self->mask = self->mask * 2 + 1;
  self->slots = emb_alloc_slots0 (((gsize) self->mask + 1) * sizeof (guint32));
  self->seed = emb_make_seed ();
  emb_parallel_for ((n_nodes + SHARE_SIZE - 1) / SHARE_SIZE, enter_share, &(Growth){ self, nodes, n_nodes });
}

guint32
emb_trie_find_untyped (const EmbTrie *self, const EmbColumn *nodes, guint32 parent, guint32 key)
{
  Node node = { parent, key };

  if (parent + 1 < nodes->len && is_same (((const Node *) nodes->at)[parent + 1], node))
    return parent + 1;
  return self->slots != NULL ? *probe (self, nodes->at, node, emb_trie_hash (self, parent, key)) & self->mask
                             : 0;
}

guint32
emb_trie_intern_untyped (EmbTrie *self, EmbColumn *nodes, guint32 parent, guint32 key)
{
  Node node = { parent, key };
  guint32 id = parent + 1;

  if (id < nodes->len && !is_same (((Node *) nodes->at)[id], node))
    {
      guint64 hash;
      guint32 *slot;

      if (G_UNLIKELY (!has_room (self, nodes->len)))
        grow (self, nodes->at, nodes->len);
      hash = emb_trie_hash (self, parent, key);
      slot = probe (self, nodes->at, node, hash);
      if (*slot == 0)
        {
          *slot = get_tag (self, hash) | nodes->len;
          self->n_used++;
        }
      id = *slot & self->mask;
    }
  if (id == nodes->len)
    *(Node *) emb_column_untyped_add (nodes, 1, sizeof node) = node;
  return id;
}
