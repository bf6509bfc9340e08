/* A packed column of depths, in which the nearest one below a limit is found in logarithmic time. That takes
 * the place of a tree's links. A zeroed one is empty. */
#pragma once

#include "base/emb-packed.h"

#define EMB_DEPTHS_N_LEVELS 10

typedef struct
{
  EmbPacked values;

  /*< private >*/
  EmbColumn32 minima[EMB_DEPTHS_N_LEVELS]; /* each level has the least of every few in the one before */
} EmbDepths;

/* To be called once all `values` are there. */
void emb_depths_index (EmbDepths *self);
void emb_depths_clear (EmbDepths *self);

/* The index of the nearest depth below @limit, from @start on, in the direction of @step: 1 or -1. There must
 * be one. */
guint32 emb_depths_find (const EmbDepths *self, guint32 start, int step, guint32 limit);

static inline guint32
emb_depths_get (const EmbDepths *self, guint32 index)
{
  return emb_packed_get (&self->values, index);
}
