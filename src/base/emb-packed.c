#include "base/emb-packed.h"

#include <string.h>

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN

void
emb_packed_clear (EmbPacked *self)
{
  emb_column_clear (&self->blocks);
  emb_column_clear (&self->words);
  emb_column_clear (&self->tail);
  self->len = 0;
}

void
emb_packed_share (EmbPacked *copy, const EmbPacked *source)
{
  *copy = (EmbPacked){ source->len };
  emb_column_share (&copy->blocks, &source->blocks);
  emb_column_share (&copy->words, &source->words);
  emb_column_extend (&copy->tail, source->tail.at, source->tail.len);
  copy->tail.capacity = copy->tail.len;
}

static inline void
find_range (const guint64 *items, guint64 *least, guint64 *most)
{
  /* Two of each, so that neither waits for the other. */
  guint64 lows[2] = { items[0], items[1] }, highs[2] = { items[0], items[1] };

  for (guint i = 2; i < BLOCK_LEN; i += 2)
    {
      lows[0] = MIN (lows[0], items[i]);
      lows[1] = MIN (lows[1], items[i + 1]);
      highs[0] = MAX (highs[0], items[i]);
      highs[1] = MAX (highs[1], items[i + 1]);
    }
  *least = MIN (lows[0], lows[1]);
  *most = MAX (highs[0], highs[1]);
}

/* Spoils the items. */
static void
write_bits (guint64 *items, guint64 least, guint n_bits, guint64 *out)
{
  guint n = BLOCK_LEN, n_filled = 0;
  guint64 word = 0;

  for (guint i = 0; i < BLOCK_LEN; i++)
    items[i] -= least;

  /* Joining neighbours is far cheaper than the loop below. */
  for (; n_bits <= 32; n_bits *= 2, n /= 2)
    for (gsize i = 0; i < n / 2; i++)
      items[i] = items[2 * i] | items[2 * i + 1] << n_bits;

  for (guint i = 0; i < n; i++)
    {
      guint64 is_full = (n_filled + n_bits) / 64;

      *out = word |= items[i] << n_filled;
      word = (word & (is_full - 1)) | items[i] >> 1 >> (63 - n_filled);
      out += is_full;
      n_filled = (n_filled + n_bits) % 64;
    }
}

static void
pack_tail (EmbPacked *self)
{
  guint64 least, most, *out;
  guint n_bits;

  find_range (self->tail.at, &least, &most);
  n_bits = 64 - __builtin_clzll ((most - least) | 1);
  emb_column_append (&self->blocks, (EmbPackedBlock){ least, n_bits, self->words.len });
  out = emb_column_add (&self->words, n_bits);
  *out = 0;
  if (most > least)
    write_bits (self->tail.at, least, n_bits, out);
  self->tail.len = 0;
}

void
emb_packed_make_room (EmbPacked *self)
{
  if (self->tail.len == BLOCK_LEN)
    pack_tail (self);
  else
    {
      emb_column_untyped_grow (&self->tail.untyped, 1, sizeof *self->tail.at);
      self->tail.capacity = MIN (self->tail.capacity, BLOCK_LEN);
    }
}

void
emb_packed_unpack (const EmbPacked *self, gsize first, guint64 items[BLOCK_LEN])
{
  const EmbPackedBlock *block =
      first / BLOCK_LEN < self->blocks.len ? &self->blocks.at[first / BLOCK_LEN] : NULL;
  const guint64 *words;
  guint64 least, mask;
  guint n_bits;

  if (block == NULL)
    {
      for (gsize i = 0; i < BLOCK_LEN; i++)
        items[i] = first + i < self->len ? self->tail.at[i] : 0;
      return;
    }
  words = self->words.at + block->first_word;
  least = block->least;
  n_bits = block->n_bits;
  mask = G_MAXUINT64 >> (64 - n_bits);
  if (n_bits == 1 && words[0] == 0)
    for (guint i = 0; i < BLOCK_LEN; i++)
      items[i] = least;
  else
    for (guint i = 0, bit = 0; i < BLOCK_LEN; i++, bit += n_bits)
      items[i] = least + (emb_packed_load_bits (words, bit, n_bits) & mask);
}

void
emb_packed_extend (EmbPacked *self, const guint64 *items, gsize n_items)
{
  for (gsize n; n_items > 0; items += n, n_items -= n)
    {
      if (self->tail.len == self->tail.capacity)
        emb_packed_make_room (self);
      n = MIN (n_items, self->tail.capacity - self->tail.len);
      memcpy (self->tail.at + self->tail.len, items, n * sizeof *items);
      self->tail.len += n;
      self->len += n;
    }
}

void
emb_packed_pad (EmbPacked *self, gsize len)
{
  while (self->len < len)
    emb_packed_append (self, 0);
}

void
emb_packed_permute (EmbPacked *self, const guint32 *order)
{
  EmbPacked sorted = { 0 };

  for (gsize i = 0; i < self->len; i++)
    emb_packed_append (&sorted, emb_packed_get (self, order[i]));
  emb_packed_clear (self);
  *self = sorted;
}

gsize
emb_packed_upper_bound (const EmbPacked *self, guint64 value)
{
  gsize low, high;

  if (self->len > 0 && self->tail.at[0] <= value)
    return self->blocks.len * BLOCK_LEN + emb_column_upper_bound (&self->tail, value);

  high = emb_column_upper_bound (&self->blocks, value) * BLOCK_LEN;
  for (low = high - MIN (high, BLOCK_LEN); low < high;)
    {
      gsize middle = low + (high - low) / 2;

      if (emb_packed_get (self, middle) <= value)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}
