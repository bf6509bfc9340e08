/* An address space: which binary is mapped where.
 *
 * It is a search tree whose versions share their nodes, so a fork or a sample keeps the space of its moment
 * for free, and a JIT's million mappings cost a logarithm each. Any thread may look things up; only one may
 * map, take references or drop them. */
#pragma once

#include <glib.h>

typedef struct
{
  guint64 start;
  guint64 end;
  guint64 offset; /* of `start`, in the binary */
  guint32 binary;
} EmbMapping;

typedef struct EmbSpace EmbSpace;

/* NULL is the empty space. */
EmbSpace *emb_space_ref (EmbSpace *self);
void emb_space_unref (EmbSpace *self);

/* Puts @mapping in place of whatever it overlaps. Those who hold the space keep it as it was. */
void emb_space_map (EmbSpace **self, EmbMapping mapping);

const EmbMapping *emb_space_find (const EmbSpace *self, guint64 address);

/* The first mapping that ends after @address. */
const EmbMapping *emb_space_find_next (const EmbSpace *self, guint64 address);
