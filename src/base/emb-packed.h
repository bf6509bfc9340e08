/* A column of numbers that takes only the bits by which neighbours differ.
 *
 * Times, addresses and ids change little from row to row, so this is a third the size of a plain column, and
 * any item is still one calculation away. Like a column it grows at its end, and is cheap to share. A zeroed
 * one is empty. */
#pragma once

#include "base/emb-column.h"
#include "base/emb-cursor.h"

/* So a block whose items have n bits is n words long. */
#define EMB_PACKED_BLOCK_LEN 64

typedef struct
{
  guint64 least;
  guint64 n_bits : 8; /* up to 56, or 64: so one load reaches any item */
  guint64 first_word : 56;
} EmbPackedBlock;

typedef struct
{
  gsize len;

  /*< private >*/
  EMB_COLUMN (EmbPackedBlock) blocks;
  EmbColumn64 words; /* little-endian; the first is of no block */
  EmbColumn64 tail;  /* the items behind the blocks, the last one always among them */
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

/* The item that ends at @end_bit. Its load reaches back, because what lies ahead may be being written. */
static inline guint64
emb_packed_load_bits (const guint64 *words, gsize end_bit, guint n_bits)
{
  return emb_load ((const guint8 *) words + (end_bit + 7) / 8 - 8, 8, FALSE) << -end_bit % 8 >> (64 - n_bits);
}

static inline guint64
emb_packed_get (const EmbPacked *self, gsize i)
{
  const EmbPackedBlock *block;
  if (G_UNLIKELY (i / EMB_PACKED_BLOCK_LEN >= self->blocks.len))
    return self->tail.at[i % EMB_PACKED_BLOCK_LEN];
  block = &self->blocks.at[i / EMB_PACKED_BLOCK_LEN];
  return block->least
         + emb_packed_load_bits (self->words.at + block->first_word,
                                 (i % EMB_PACKED_BLOCK_LEN + 1) * block->n_bits, block->n_bits);
}
