#include "base/emb-packed.h"

#include <string.h>

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN

/* Wider items take a whole word. */
#define MAX_BITS 56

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

static inline guint64
find_least (const guint64 *items)
{
  /* Two, so that neither waits for the other. */
  guint64 even = items[0], odd = items[1];

#pragma GCC unroll 32
  for (guint i = 2; i < BLOCK_LEN; i += 2)
    {
      even = MIN (even, items[i]);
      odd = MIN (odd, items[i + 1]);
    }
  return MIN (even, odd);
}

/* Returns the bits that are set in any of the differences. */
static inline guint64
subtract (const guint64 *restrict items, guint64 base, guint64 *restrict differences)
{
  guint64 bits = 0;

#pragma GCC unroll 8
  for (guint i = 0; i < BLOCK_LEN; i++)
    bits |= differences[i] = items[i] - base;
  return bits;
}

/* Spoils the items, and the word after the last. */
static void
write_bits (guint64 *items, gsize n_bits, guint8 *out)
{
  gsize n = BLOCK_LEN, n_filled = 0;
  guint64 word = 0, stored;

  /* Joining neighbours is cheaper than the loops below. */
  for (; n_bits <= MAX_BITS / 2 && n > 8; n_bits *= 2, n /= 2)
    for (gsize first = 0; first < n / 2; first += 8)
#pragma GCC unroll 8
      for (gsize i = first; i < first + 8; i++)
        items[i] = items[2 * i] | items[2 * i + 1] << n_bits;

  if (n_bits % 8 == 0)
#pragma GCC unroll 8
    for (gsize i = 0; i < n; i++, out += n_bits / 8)
      memcpy (out, (stored = GUINT64_TO_LE (items[i]), &stored), sizeof stored);
  else
#pragma GCC unroll 8
    for (gsize i = 0; i < n; i++)
      {
        stored = GUINT64_TO_LE (word |= items[i] << n_filled);
        memcpy (out, &stored, sizeof stored);
        n_filled += n_bits;
        out += n_filled / 8;
        word >>= n_filled / 8 * 8;
        n_filled %= 8;
      }
}

static void
pack_tail (EmbPacked *self)
{
  const guint64 *items = self->tail.at;
  guint64 differences[BLOCK_LEN], least = items[0], bits = 0;
  guint n_bits;

  /* In most columns the first is the least. A difference below zero shows that it is not. */
  if (items[1] < least || items[BLOCK_LEN - 1] < least
      || (gint64) (bits = subtract (items, least, differences)) < 0)
    bits = subtract (items, least = find_least (items), differences);
  n_bits = 64 - __builtin_clzll (bits | 1);
  n_bits = n_bits > MAX_BITS ? 64 : n_bits;
  if (self->words.len == 0)
    emb_column_append (&self->words, 0);
  emb_column_append (&self->blocks, (EmbPackedBlock){ least, n_bits, self->words.len });
  if (bits == 0)
    emb_column_append (&self->words, 0);
  else
    {
      write_bits (differences, n_bits, emb_column_add (&self->words, n_bits + 1));
      self->words.len--;
    }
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
  guint64 least;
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
  if (n_bits == 1 && words[0] == 0)
    for (guint i = 0; i < BLOCK_LEN; i++)
      items[i] = least;
  else
#pragma GCC unroll 8
    for (gsize i = 0; i < BLOCK_LEN; i++)
      items[i] = least + emb_packed_load_bits (words, (i + 1) * n_bits, n_bits);
}

void
emb_packed_extend (EmbPacked *self, const guint64 *items, gsize n_items)
{
  for (gsize n; n_items > 0; items += n, n_items -= n)
    {
      guint64 *out = (n = n_items, emb_packed_add (self, &n));

      memcpy (out, items, n * sizeof *items);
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
