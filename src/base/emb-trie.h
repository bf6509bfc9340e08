/* Interns the nodes of a tree in a column of (parent, key) pairs.
 *
 * Most nodes are only children, made right after their parents. They are found there, and take no room in the
 * map. */
#pragma once

#include <string.h>

#include "base/emb-column.h"
#include "base/emb-map.h"

#define emb_trie_intern(nodes, others, parent, key)                                                          \
  emb_trie_intern_untyped (&(nodes)->untyped, others, parent, key)

static inline guint32
emb_trie_intern_untyped (EmbColumn *nodes, EmbMap *others, guint32 parent, guint32 key)
{
  const guint32 node[2] = { parent, key };
  guint32 id = parent + 1;

  if (id < nodes->len && memcmp ((char *) nodes->at + id * sizeof node, node, sizeof node) == 0)
    return id;
  if (id < nodes->len && (id = emb_map_intern (others, emb_pair (parent, key), nodes->len)) < nodes->len)
    return id;
  memcpy (emb_column_untyped_add (nodes, 1, sizeof node), node, sizeof node);
  return id;
}
