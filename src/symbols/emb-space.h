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

/* Puts @mapping in place of whatever it overlaps, in a copy if others hold the space. Returns how many
 * mappings that added to memory. */
gsize emb_space_map (EmbSpace **self, EmbMapping mapping);

const EmbMapping *emb_space_find (const EmbSpace *self, guint64 address);
