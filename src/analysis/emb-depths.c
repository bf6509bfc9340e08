#include "analysis/emb-depths.h"

#define FAN_OUT 8

void
emb_depths_index (EmbDepths *self)
{
  for (gsize base = 0; base < self->values.len; base += EMB_PACKED_BLOCK_LEN)
    {
      guint64 values[EMB_PACKED_BLOCK_LEN];
      guint32 *minima = emb_column_add (&self->minima[0], EMB_PACKED_BLOCK_LEN / FAN_OUT);

      /* The zeros beyond the end do no harm: a search finds what it must before it comes to them. */
      emb_packed_unpack (&self->values, base, values);
      for (gsize i = 0; i < EMB_PACKED_BLOCK_LEN; i++)
        minima[i / FAN_OUT] = i % FAN_OUT == 0 ? values[i] : MIN (minima[i / FAN_OUT], values[i]);
    }
  for (EmbColumn32 *below = self->minima, *level = below + 1; below->len > FAN_OUT; below = level++)
    for (gsize i = 0; i < below->len; i++)
      if (i % FAN_OUT == 0)
        emb_column_append (level, below->at[i]);
      else
        emb_column_last (level) = MIN (emb_column_last (level), below->at[i]);
}

void
emb_depths_clear (EmbDepths *self)
{
  emb_packed_clear (&self->values);
  for (guint i = 0; i < EMB_DEPTHS_N_LEVELS; i++)
    emb_column_clear (&self->minima[i]);
}

/* Goes up the levels to the first least depth that is below the limit, and down again to where it is from. */
guint32
emb_depths_find (const EmbDepths *self, guint32 start, int step, guint32 limit)
{
  const EmbColumn32 *level = self->minima;
  guint32 index = start, entrance = step > 0 ? 0 : FAN_OUT - 1;

  if (emb_depths_get (self, index) < limit)
    return index;
  if (level->at[index / FAN_OUT] < limit)
    while ((index += step) % FAN_OUT != entrance)
      {
        if (emb_depths_get (self, index) < limit)
          return index;
      }

  for (index = start / FAN_OUT + step; level->at[index] >= limit;)
    if ((index += step) % FAN_OUT == entrance)
      {
        index /= FAN_OUT;
        level++;
      }
  while (level > self->minima)
    for (level--, index = index * FAN_OUT + entrance; level->at[index] >= limit;)
      index += step;
  for (index = index * FAN_OUT + entrance; emb_depths_get (self, index) >= limit;)
    index += step;
  return index;
}
