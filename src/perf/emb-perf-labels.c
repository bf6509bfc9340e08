#include "perf/emb-perf-labels.h"

#include "base/emb-hash.h"
#include "base/emb-text.h"

void
emb_perf_labels_init (EmbPerfLabels *self)
{
  *self = (EmbPerfLabels){ .seed = emb_make_seed () };
  emb_shared_map_init (&self->numbers);
  emb_column_pad (&self->labels, 1);
}

void
emb_perf_labels_clear (EmbPerfLabels *self)
{
  emb_shared_map_clear (&self->numbers);
  emb_column_clear (&self->labels);
}

static guint64
hash_label (const EmbPerfLabels *self, const EmbPerfEntry *entry, EmbCursor bytes)
{
  return emb_hash_bytes (emb_mix (self->seed ^ emb_pair (entry->type, entry->misc)), bytes);
}

guint32
emb_perf_labels_find (const EmbPerfLabels *self, const EmbPerfEntry *entry, EmbCursor bytes)
{
  return emb_shared_map_get (&self->numbers, hash_label (self, entry, bytes));
}

static EmbPerfFileId
read_file_id (EmbPool *pool, guint16 misc, EmbCursor *bytes)
{
  const guint8 *at = emb_cursor_take (bytes, EMB_PERF_FILE_ID_SIZE, 1);

  if (at == NULL)
    return (EmbPerfFileId){ 0 };
  if (misc & EMB_PERF_MISC_MMAP_BUILD_ID)
    {
      g_autofree char *hex = emb_text_hex (at + 4, MIN (at[0], EMB_PERF_BUILD_ID_SIZE));

      return (EmbPerfFileId){ hex[0] != '\0' ? emb_pool_intern (pool, hex) : NULL };
    }
  return (EmbPerfFileId){ NULL, emb_load (at, 8, bytes->big_endian), emb_load (at + 8, 8, bytes->big_endian),
                          emb_load (at + 16, 8, bytes->big_endian) };
}

guint32
emb_perf_labels_intern (EmbPerfLabels *self, EmbPool *pool, const EmbPerfEntry *entry, EmbCursor bytes)
{
  guint64 hash = hash_label (self, entry, bytes);
  guint32 number = emb_shared_map_get (&self->numbers, hash);
  EmbPerfLabel label = { 0 };

  if (number != 0)
    return number;
  if (entry->type == EMB_PERF_MMAP2)
    label.file = read_file_id (pool, entry->misc, &bytes);
  label.text = emb_pool_intern_slice (pool, bytes);
  number = self->labels.len;
  emb_column_append (&self->labels, label);

  emb_shared_map_enter (&self->numbers);
  emb_shared_map_put (&self->numbers, hash, number, &self->n_uncounted);
  emb_shared_map_leave (&self->numbers);
  return number;
}
