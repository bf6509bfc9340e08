#include "base/emb-pool.h"

#include "base/emb-column.h"

typedef struct
{
  gpointer data;
  GDestroyNotify destroy;
} Kept;

struct EmbPool
{
  GStringChunk *chunk;
  GHashTable *texts;
  GString *scratch;
  EMB_COLUMN (Kept) kept;
};

EmbPool *
emb_pool_new (void)
{
  EmbPool *self = g_atomic_rc_box_new0 (EmbPool);

  self->chunk = g_string_chunk_new (16384);
  self->texts = g_hash_table_new (g_str_hash, g_str_equal);
  self->scratch = g_string_new (NULL);
  return self;
}

EmbPool *
emb_pool_ref (EmbPool *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbPool *self = data;

  for (gsize i = 0; i < self->kept.len; i++)
    self->kept.at[i].destroy (self->kept.at[i].data);
  emb_column_clear (&self->kept);
  g_string_free (self->scratch, TRUE);
  g_hash_table_unref (self->texts);
  g_string_chunk_free (self->chunk);
}

void
emb_pool_unref (EmbPool *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

const char *
emb_pool_intern (EmbPool *self, const char *text)
{
  char *interned = g_hash_table_lookup (self->texts, text);
  g_autofree char *valid = NULL;

  if (interned != NULL)
    return interned;

  valid = g_utf8_make_valid (text, -1);
  interned = g_hash_table_lookup (self->texts, valid);
  if (interned == NULL)
    {
      interned = g_string_chunk_insert (self->chunk, valid);
      g_hash_table_add (self->texts, interned);
    }
  return interned;
}

const char *
emb_pool_intern_slice (EmbPool *self, EmbCursor text)
{
  g_string_truncate (self->scratch, 0);
  if (text.left > 0)
    g_string_append_len (self->scratch, (const char *) text.at, (gssize) text.left);
  return emb_pool_intern (self, self->scratch->str);
}

gpointer
emb_pool_keep (EmbPool *self, gpointer data, GDestroyNotify destroy)
{
  emb_column_append (&self->kept, (Kept){ data, destroy });
  return data;
}
