/* A typed array that grows at its end, and whose contents so far can be shared with other threads for free.
 *
 * A zeroed column is empty. Items that have been shared must not change; appending is always allowed. */
#pragma once

#include <glib.h>

typedef struct
{
  gpointer at;
  gsize len;
  gsize capacity;
} EmbColumn;

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define EMB_COLUMN(Type)                                                                                     \
  union                                                                                                      \
  {                                                                                                          \
    EmbColumn untyped;                                                                                       \
    struct                                                                                                   \
    {                                                                                                        \
      Type *at;                                                                                              \
      gsize len;                                                                                             \
      gsize capacity;                                                                                        \
    };                                                                                                       \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

typedef EMB_COLUMN (guint32) EmbColumn32;
typedef EMB_COLUMN (guint64) EmbColumn64;

void emb_column_untyped_grow (EmbColumn *self, gsize n_more, gsize item_size);
void emb_column_untyped_pad (EmbColumn *self, gsize len, gsize item_size);
void emb_column_untyped_extend (EmbColumn *self, gconstpointer items, gsize n_items, gsize item_size);
void emb_column_untyped_share (EmbColumn *copy, const EmbColumn *source);
void emb_column_untyped_clear (EmbColumn *self);
void emb_column_untyped_recycle (EmbColumn *self, gsize item_size);
void emb_column_untyped_sort_by_key (EmbColumn *self, gsize item_size);

static inline gpointer
emb_column_untyped_add (EmbColumn *self, gsize n_items, gsize item_size)
{
  if (G_UNLIKELY (self->len + n_items > self->capacity))
    emb_column_untyped_grow (self, n_items, item_size);
  self->len += n_items;
  return (char *) self->at + (self->len - n_items) * item_size;
}

#define emb_column_append(self, ...)                                                                         \
  do                                                                                                         \
    {                                                                                                        \
      if (G_UNLIKELY ((self)->len >= (self)->capacity))                                                      \
        emb_column_untyped_grow (&(self)->untyped, 1, sizeof *(self)->at);                                   \
      (self)->at[(self)->len] = (__VA_ARGS__);                                                               \
      (self)->len++;                                                                                         \
    }                                                                                                        \
  while (0)

#define emb_column_extend(self, items, n)                                                                    \
  emb_column_untyped_extend (&(self)->untyped, items, n, sizeof *(self)->at)

/* Appends zeroed items until there are at least @n. */
#define emb_column_pad(self, n) emb_column_untyped_pad (&(self)->untyped, n, sizeof *(self)->at)

/* Appends @n items that are yet to be filled in, and returns the first. */
#define emb_column_add(self, n) emb_column_untyped_add (&(self)->untyped, n, sizeof *(self)->at)

#define emb_column_share(copy, source) emb_column_untyped_share (&(copy)->untyped, &(source)->untyped)
#define emb_column_clear(self) emb_column_untyped_clear (&(self)->untyped)
#define emb_column_last(self) ((self)->at[(self)->len - 1])

/* Empties a column that another core has read, and that this one is about to fill. The items are overwritten
 * in one sweep, which fetches many cache lines at once. Among other work, each store would wait for its own.
 */
#define emb_column_recycle(self) emb_column_untyped_recycle (&(self)->untyped, sizeof *(self)->at)

#define emb_column_sort(self, compare, data)                                                                 \
  g_qsort_with_data ((self)->at, (gint) (self)->len, sizeof *(self)->at, compare, data)

/* By the items' leading guint64, keeping the order of equal ones. */
#define emb_column_sort_by_key(self) emb_column_untyped_sort_by_key (&(self)->untyped, sizeof *(self)->at)

/* The index of the first item whose leading guint64 exceeds @key, in a column sorted by that member. */
#define emb_column_upper_bound(self, key) emb_upper_bound ((self)->at, (self)->len, sizeof *(self)->at, key)

/* The same for the first item that is not below @key. */
#define emb_column_lower_bound(self, key) ((key) == 0 ? 0 : emb_column_upper_bound (self, (key) -1))

static inline gsize
emb_upper_bound (gconstpointer items, gsize n_items, gsize item_size, guint64 key)
{
  gsize low = 0;

  if (n_items == 0)
    return 0;

  /* It has no branch to mispredict. */
  for (gsize half; (half = n_items / 2) > 0; n_items -= half)
    low = *(const guint64 *) ((const char *) items + (low + half) * item_size) <= key ? low + half : low;
  return low + (*(const guint64 *) ((const char *) items + low * item_size) <= key);
}

#define EMB_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Orders items by their leading guint64, for emb_column_sort(). */
gint emb_compare_keys (gconstpointer a, gconstpointer b, gpointer unused);
gint emb_compare_keys_descending (gconstpointer a, gconstpointer b, gpointer unused);
