#include "base/emb-column.h"

#include <string.h>

#include "base/emb-pages.h"

/* The items follow a reference count, padded so that they keep malloc's alignment. */
#define HEADER_SIZE 16

static gatomicrefcount *
get_block (const EmbColumn *self)
{
  return (gatomicrefcount *) ((char *) self->at - HEADER_SIZE);
}

void
emb_column_untyped_grow (EmbColumn *self, gsize n_more, gsize item_size)
{
  gsize len = self->len;
  gsize capacity = MAX (len + n_more, len + len / 2 + 4);
  gsize size = HEADER_SIZE + capacity * item_size;
  gatomicrefcount *block;

  if (self->at != NULL && g_atomic_ref_count_compare (get_block (self), 1))
    block = emb_realloc_table (get_block (self), size);
  else
    {
      block = emb_realloc_table (NULL, size);
      g_atomic_ref_count_init (block);
      if (self->at != NULL)
        memcpy ((char *) block + HEADER_SIZE, self->at, len * item_size);
      emb_column_untyped_clear (self);
    }
  *self = (EmbColumn){ (char *) block + HEADER_SIZE, len, capacity };
}

void
emb_column_untyped_pad (EmbColumn *self, gsize len, gsize item_size)
{
  if (len > self->len)
    {
      gsize n_items = len - self->len;

      memset (emb_column_untyped_add (self, n_items, item_size), 0, n_items * item_size);
    }
}

void
emb_column_untyped_extend (EmbColumn *self, gconstpointer items, gsize n_items, gsize item_size)
{
  if (n_items > 0)
    memcpy (emb_column_untyped_add (self, n_items, item_size), items, n_items * item_size);
}

void
emb_column_untyped_share (EmbColumn *copy, const EmbColumn *source)
{
  if (source->at != NULL)
    g_atomic_ref_count_inc (get_block (source));
  /* With no spare capacity, appending to the copy moves it to a block of its own. */
  *copy = (EmbColumn){ source->at, source->len, source->len };
}

void
emb_column_untyped_clear (EmbColumn *self)
{
  if (self->at != NULL && g_atomic_ref_count_dec (get_block (self)))
    g_free (get_block (self));
  *self = (EmbColumn){ 0 };
}

void
emb_column_untyped_recycle (EmbColumn *self, gsize item_size)
{
  if (self->len > 0)
    memset (self->at, 0, self->len * item_size);
  self->len = 0;
}

/* A kernel's symbols, or the events of a text, mostly come in order. */
void
emb_column_untyped_sort_by_key (EmbColumn *self, gsize item_size)
{
  const char *items = self->at;
  gsize i = 1;

  while (i < self->len && emb_compare_keys (items + (i - 1) * item_size, items + i * item_size, NULL) <= 0)
    i++;
  if (i < self->len)
    g_qsort_with_data (self->at, (gint) self->len, item_size, emb_compare_keys, NULL);
}

gint
emb_compare_keys (gconstpointer a, gconstpointer b, gpointer unused)
{
  return EMB_COMPARE (*(const guint64 *) a, *(const guint64 *) b);
}

gint
emb_compare_keys_descending (gconstpointer a, gconstpointer b, gpointer unused)
{
  return emb_compare_keys (b, a, NULL);
}
