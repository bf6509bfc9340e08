/* A column of numbers that takes only the bits by which neighbours differ.
 *
 * Times, addresses and ids change little from row to row, so this is a third the size of a plain column, and
 * any item is still one calculation away. Like a column it grows at its end, and is cheap to share. A zeroed
 * one is empty. */
#pragma once

#include "base/emb-column.h"

/* So a block whose items have n bits is n words long. */
#define EMB_PACKED_BLOCK_LEN 64

typedef struct
{
  guint64 least;
  guint64 n_bits : 8;
  guint64 first_word : 56;
} EmbPackedBlock;

typedef struct
{
  gsize len;

  /*< private >*/
  EMB_COLUMN (EmbPackedBlock) blocks;
  EmbColumn64 words;
  EmbColumn64 tail; /* the items behind the blocks, the last one always among them */
} EmbPacked;

void emb_packed_clear (EmbPacked *self);
void emb_packed_share (EmbPacked *copy, const EmbPacked *source);

/* Appends zeros until there are at least @len items. */
void emb_packed_pad (EmbPacked *self, gsize len);

/* Item i becomes the former item order[i]. */
void emb_packed_permute (EmbPacked *self, const guint32 *order);

/* In a sorted column, the index of the first item that exceeds @value. */
gsize emb_packed_upper_bound (const EmbPacked *self, guint64 value);

/* The same for the first item that is not below it. */
static inline gsize
emb_packed_lower_bound (const EmbPacked *self, guint64 value)
{
  return value == 0 ? 0 : emb_packed_upper_bound (self, value - 1);
}

void emb_packed_make_room (EmbPacked *self);

static inline void
emb_packed_append (EmbPacked *self, guint64 value)
{
  if (G_UNLIKELY (self->tail.len == self->tail.capacity))
    emb_packed_make_room (self);
  self->tail.at[self->tail.len++] = value;
  self->len++;
}

/* May be assigned to; copies do not see that. */
#define emb_packed_last(self) emb_column_last (&(self)->tail)

static inline guint64
emb_packed_get (const EmbPacked *self, gsize i)
{
  EmbPackedBlock block;
  const guint64 *words;
  gsize bit;

  if (G_UNLIKELY (i / EMB_PACKED_BLOCK_LEN >= self->blocks.len))
    return self->tail.at[i % EMB_PACKED_BLOCK_LEN];
  block = self->blocks.at[i / EMB_PACKED_BLOCK_LEN];
  words = self->words.at + block.first_word;
  bit = i % EMB_PACKED_BLOCK_LEN * block.n_bits;

  /* For an item that lies in one word, the second term is masked away. */
  return block.least
         + ((words[bit / 64] >> bit % 64 | words[(bit + block.n_bits - 1) / 64] << 1 << (63 - bit % 64))
            & G_MAXUINT64 >> (64 - block.n_bits));
}
