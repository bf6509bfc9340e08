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

void emb_packed_extend (EmbPacked *self, const guint64 *items, gsize n_items);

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

/* Gives the block of items from @first on, which is a multiple of its length. Those beyond the end are 0. */
void emb_packed_unpack (const EmbPacked *self, gsize first, guint64 items[EMB_PACKED_BLOCK_LEN]);

void emb_packed_make_room (EmbPacked *self);

static inline void
emb_packed_append (EmbPacked *self, guint64 value)
{
  if (G_UNLIKELY (self->tail.len == self->tail.capacity))
    emb_packed_make_room (self);
  self->tail.at[self->tail.len++] = value;
  self->len++;
}

/* Appends at least one item and at most @n_items, which is changed to how many. They are to be filled in. */
static inline guint64 *
emb_packed_add (EmbPacked *self, gsize *n_items)
{
  if (self->tail.len == self->tail.capacity)
    emb_packed_make_room (self);
  *n_items = MIN (*n_items, self->tail.capacity - self->tail.len);
  self->tail.len += *n_items;
  self->len += *n_items;
  return self->tail.at + self->tail.len - *n_items;
}

/* May be assigned to; copies do not see that. */
#define emb_packed_last(self) emb_column_last (&(self)->tail)

/* What lies above the @n_bits is to be masked away. */
static inline guint64
emb_packed_load_bits (const guint64 *words, guint bit, guint n_bits)
{
  return words[bit / 64] >> bit % 64 | words[(bit + n_bits - 1) / 64] << 1 << (63 - bit % 64);
}

static inline guint64
emb_packed_get (const EmbPacked *self, gsize i)
{
  const EmbPackedBlock *block;
  guint n_bits;

  if (G_UNLIKELY (i / EMB_PACKED_BLOCK_LEN >= self->blocks.len))
    return self->tail.at[i % EMB_PACKED_BLOCK_LEN];
  block = &self->blocks.at[i / EMB_PACKED_BLOCK_LEN];
  n_bits = block->n_bits;
  return block->least
         + (emb_packed_load_bits (self->words.at + block->first_word, i % EMB_PACKED_BLOCK_LEN * n_bits,
                                  n_bits)
            & G_MAXUINT64 >> (64 - n_bits));
}
