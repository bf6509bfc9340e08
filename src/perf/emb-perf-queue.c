#include "perf/emb-perf-queue.h"

#include "base/emb-heap.h"

void
emb_perf_queue_clear (EmbPerfQueue *self)
{
  emb_column_clear (&self->entries);
  emb_column_clear (&self->notices);
}

void
emb_perf_queue_add_notice (EmbPerfQueue *self, guint64 time_ns, const EmbPerfNotice *notice)
{
  emb_column_append (&self->entries, (EmbPerfEntry){ .time_ns = time_ns, .chain = self->notices.len });
  emb_column_append (&self->notices, *notice);
}

gboolean
emb_perf_queue_release (EmbPerfQueue *self, guint64 limit_ns, EmbPerfQueueFunc func, gpointer data,
                        GError **error)
{
  const EmbPerfEntry *entries = self->entries.at;
  gsize n_entries = self->entries.len;
  EmbPerfQueue kept = { 0 };
  EmbHeap heap = { 0 };
  gboolean ok = TRUE;

  /* The heap holds the next entry of each run. */
  for (gsize i = 0; i < n_entries; i++)
    if (i == 0 || entries[i].time_ns < entries[i - 1].time_ns)
      emb_heap_push (&heap, (EmbHeapItem){ entries[i].time_ns, i });

  for (gsize n_done = 0; ok && heap.len > 0; n_done++)
    {
      gsize i = heap.at[0].run;
      EmbPerfNotice *notice = entries[i].slot == 0 ? &self->notices.at[entries[i].chain] : NULL;

      if (entries[i].time_ns <= limit_ns)
        ok = func (&entries[i], notice, (double) n_done / (double) n_entries, data, error);
      else if (notice != NULL)
        emb_perf_queue_add_notice (&kept, entries[i].time_ns, notice);
      else
        emb_column_append (&kept.entries, entries[i]);

      if (i + 1 < n_entries && entries[i + 1].time_ns >= entries[i].time_ns)
        emb_heap_replace_top (&heap, (EmbHeapItem){ entries[i + 1].time_ns, i + 1 });
      else
        emb_heap_pop (&heap);
    }

  emb_column_clear (&heap);
  emb_perf_queue_clear (self);
  *self = kept;
  return ok;
}
