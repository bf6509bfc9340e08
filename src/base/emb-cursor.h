/* Bounds-checked reading of untrusted bytes.
 *
 * A read past the end yields zeros and sets `failed` for good, so a parser reads a whole structure and
 * checks once. */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct
{
  const guint8 *at;
  gsize left;
  gboolean big_endian;
  gboolean failed;
} EmbCursor;

static inline guint64
emb_load (const guint8 *at, gsize size, gboolean big_endian)
{
  guint16 u16;
  guint32 u32;
  guint64 u64;

  switch (size)
    {
    case 1:
      return *at;
    case 2:
      memcpy (&u16, at, 2);
      return big_endian ? GUINT16_FROM_BE (u16) : GUINT16_FROM_LE (u16);
    case 4:
      memcpy (&u32, at, 4);
      return big_endian ? GUINT32_FROM_BE (u32) : GUINT32_FROM_LE (u32);
    case 8:
      memcpy (&u64, at, 8);
      return big_endian ? GUINT64_FROM_BE (u64) : GUINT64_FROM_LE (u64);
    default:
      return 0;
    }
}

static inline EmbCursor
emb_cursor (gconstpointer data, gsize size, gboolean big_endian)
{
  return (EmbCursor){ data, size, big_endian, FALSE };
}

/* A cursor on no bytes at all has already failed. */
static inline EmbCursor
emb_cursor_for_bytes (GBytes *bytes, gboolean big_endian)
{
  if (bytes == NULL)
    return (EmbCursor){ .big_endian = big_endian, .failed = TRUE };
  return emb_cursor (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), big_endian);
}

/* Steps over @n_items of @item_size bytes each. Returns their start, or NULL if they are not all there. */
static inline const guint8 *
emb_cursor_take (EmbCursor *self, guint64 n_items, gsize item_size)
{
  const guint8 *start = self->at;
  guint64 size;

  if (G_UNLIKELY (!g_uint64_checked_mul (&size, n_items, item_size) || size > self->left))
    {
      self->failed = TRUE;
      self->left = 0;
      return NULL;
    }
  if (size > 0)
    self->at += size;
  self->left -= size;
  return start;
}

static inline void
emb_cursor_skip (EmbCursor *self, guint64 size)
{
  emb_cursor_take (self, size, 1);
}

static inline guint64
emb_cursor_uint (EmbCursor *self, gsize size)
{
  const guint8 *at = emb_cursor_take (self, 1, size);

  return at != NULL ? emb_load (at, size, self->big_endian) : 0;
}

#define emb_cursor_u8(self) ((guint8) emb_cursor_uint (self, 1))
#define emb_cursor_u16(self) ((guint16) emb_cursor_uint (self, 2))
#define emb_cursor_u32(self) ((guint32) emb_cursor_uint (self, 4))
#define emb_cursor_i32(self) ((gint32) emb_cursor_uint (self, 4))
#define emb_cursor_u64(self) emb_cursor_uint (self, 8)

/* Splits off the next @size bytes. */
static inline EmbCursor
emb_cursor_slice (EmbCursor *self, guint64 size)
{
  const guint8 *at = emb_cursor_take (self, size, 1);

  return (EmbCursor){ at, self->failed ? 0 : size, self->big_endian, self->failed };
}

/* Splits off a length of @length_size bytes and as many bytes as it says. */
static inline EmbCursor
emb_cursor_blob (EmbCursor *self, gsize length_size)
{
  return emb_cursor_slice (self, emb_cursor_uint (self, length_size));
}

/* Returns text that ends with a NUL inside the bytes, or "" after failing. */
static inline const char *
emb_cursor_cstring (EmbCursor *self)
{
  gsize length = self->left > 0 ? strnlen ((const char *) self->at, self->left) : 0;
  const guint8 *text = emb_cursor_take (self, length + 1, 1);

  return text != NULL ? (const char *) text : "";
}

/* Copies what is left as text, which need not have a NUL. */
static inline char *
emb_cursor_dup_text (EmbCursor self)
{
  return g_strndup (self.left > 0 ? (const char *) self.at : "", self.left);
}
