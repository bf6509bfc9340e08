#include "base/emb-trie.h"

#include "base/emb-pages.h"

#define LOOKAHEAD 16

typedef struct
{
  guint32 parent, key;
} Node;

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

/* Returns the index of the node, or else enters it as @id. */
static inline guint32
find_or_enter (EmbTrie *self, const Node *nodes, Node node, guint32 id)
{
  guint64 hash = emb_trie_hash (self, node.parent, node.key);
  guint32 tag = hash >> 32 & ~self->mask, i = hash & self->mask;

  for (guint32 slot; (slot = self->slots[i]) != 0; i = (i + 1) & self->mask)
    if ((slot & ~self->mask) == tag && is_same (nodes[slot & self->mask], node))
      return slot & self->mask;
  self->slots[i] = tag | id;
  self->n_used++;
  return id;
}

static inline gboolean
has_room (const EmbTrie *self, gsize n_nodes)
{
  return n_nodes < self->mask && self->n_used < self->mask / 3 * 2;
}

static G_NO_INLINE void
grow (EmbTrie *self, const Node *nodes, gsize n_nodes)
{
  g_free (self->slots);
  while (!has_room (self, n_nodes))
    self->mask = self->mask * 2 + 1;
  *self = (EmbTrie){ emb_alloc_table0 (((gsize) self->mask + 1) * sizeof (guint32)), self->mask,
                     .seed = emb_pair (g_random_int (), g_random_int ()) };
  for (guint32 id = 1; id < n_nodes; id++)
    {
      if (id + LOOKAHEAD < n_nodes)
        emb_trie_prefetch (self, nodes[id + LOOKAHEAD].parent, nodes[id + LOOKAHEAD].key);
      if (id != nodes[id].parent + 1)
        find_or_enter (self, nodes, nodes[id], id);
    }
}

guint32
emb_trie_intern_untyped (EmbTrie *self, EmbColumn *nodes, guint32 parent, guint32 key)
{
  Node node = { parent, key };
  guint32 id = parent + 1;

  if (id < nodes->len && !is_same (((Node *) nodes->at)[id], node))
    {
      if (G_UNLIKELY (!has_room (self, nodes->len)))
        grow (self, nodes->at, nodes->len);
      id = find_or_enter (self, nodes->at, node, nodes->len);
    }
  if (id == nodes->len)
    *(Node *) emb_column_untyped_add (nodes, 1, sizeof node) = node;
  return id;
}
