/* Lays out bytes for a file: the counterpart of EmbCursor. */
#pragma once

#include "base/emb-column.h"
#include "base/emb-cursor.h"

typedef struct
{
  EMB_COLUMN (guint8) bytes;
  gboolean big_endian;
} EmbPacker;

#define EMB_NATIVE_PACKER ((EmbPacker){ .big_endian = G_BYTE_ORDER == G_BIG_ENDIAN })

static inline void
emb_packer_clear (EmbPacker *self)
{
  emb_column_clear (&self->bytes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbPacker, emb_packer_clear)

static inline EmbCursor
emb_packer_get_cursor (const EmbPacker *self)
{
  return emb_cursor (self->bytes.at, self->bytes.len, self->big_endian);
}

static inline void
emb_pack_bytes (EmbPacker *self, gconstpointer data, gsize size)
{
  if (size > 0)
    emb_column_extend (&self->bytes, data, size);
}

/* Fills in a number that was not known when its place was packed. */
static inline void
emb_pack_at (EmbPacker *self, gsize offset, guint64 value, gsize size)
{
  for (gsize i = 0; i < size; i++, value >>= 8)
    self->bytes.at[offset + (self->big_endian ? size - 1 - i : i)] = value;
}

static inline void
emb_pack_uint (EmbPacker *self, guint64 value, gsize size)
{
  emb_column_pad (&self->bytes, self->bytes.len + size);
  emb_pack_at (self, self->bytes.len - size, value, size);
}

#define emb_pack_u8(self, value) emb_pack_uint (self, value, 1)
#define emb_pack_u16(self, value) emb_pack_uint (self, value, 2)
#define emb_pack_u32(self, value) emb_pack_uint (self, value, 4)
#define emb_pack_u64(self, value) emb_pack_uint (self, value, 8)

static inline void
emb_pack_zeros (EmbPacker *self, gsize size)
{
  while (size-- > 0)
    emb_column_append (&self->bytes, 0);
}

/* Text with its NUL, padded with more of them to a multiple of @alignment. */
static inline void
emb_pack_text (EmbPacker *self, const char *text, gsize alignment)
{
  emb_pack_bytes (self, text, strlen (text));
  emb_pack_zeros (self, alignment - strlen (text) % alignment);
}

/* A length of @length_size bytes, and the bytes. */
static inline void
emb_pack_blob (EmbPacker *self, EmbCursor blob, gsize length_size)
{
  emb_pack_uint (self, blob.left, length_size);
  emb_pack_bytes (self, blob.at, blob.left);
}
