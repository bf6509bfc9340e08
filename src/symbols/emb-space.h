/* An address space: which binary is mapped where. Forked processes share one until either maps something. */
#pragma once

#include "base/emb-column.h"

typedef struct
{
  guint64 start;
  guint64 end;
  guint64 offset; /* of `start`, in the binary */
  guint32 binary;
} EmbMapping;

typedef struct EmbSpace EmbSpace;

/* NULL serves as an empty space everywhere. */
EmbSpace *emb_space_ref (EmbSpace *self);
void emb_space_unref (EmbSpace *self);

/* Puts @mapping in place of whatever it overlaps, in a copy if others hold the space. @n_mappings, which must
 * outlive the space, is kept at the number of mappings in all spaces that share it. */
void emb_space_map (EmbSpace **self, EmbMapping mapping, gsize *n_mappings);

/* The first mapping that ends after @address. */
const EmbMapping *emb_space_find_next (const EmbSpace *self, guint64 address);

const EmbMapping *emb_space_find (const EmbSpace *self, guint64 address);
