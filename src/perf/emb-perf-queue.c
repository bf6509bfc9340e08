#include "perf/emb-perf-queue.h"

#include "base/emb-heap.h"
#include "base/emb-workers.h"

#define ENTRY_WORDS (sizeof (EmbPerfEntry) / 4)

/* A longer one is continued in the next, so that the queue can shrink while the model grows. */
#define MAX_RUN_WORDS 500000

/* A run while it is being merged. */
typedef struct
{
  EmbPerfEntry entry;
  const guint32 *at, *end;
} Run;

void
emb_perf_queue_clear (EmbPerfQueue *self)
{
  for (gsize i = 0; i < self->runs.len; i++)
    emb_column_clear (&self->runs.at[i]);
  emb_column_clear (&self->runs);
  emb_column_clear (&self->notices);
}

/* An entry is stored as a mask, and the words that the mask names. */
static void
encode (EmbColumn32 *words, EmbPerfEntry *last, const EmbPerfEntry *entry)
{
  guint32 now[ENTRY_WORDS], before[ENTRY_WORDS], mask = 0, *out = emb_column_add (words, 1 + ENTRY_WORDS);
  gsize n = 1;

  memcpy (now, entry, sizeof now);
  memcpy (before, last, sizeof before);
  *last = *entry;
  emb_prefetch_to_write (out);
#pragma GCC unroll 16
  for (guint i = 0; i < ENTRY_WORDS; i++)
    if (now[i] != before[i])
      {
        out[n++] = now[i];
        mask |= 1U << i;
      }
  out[0] = mask;
  words->len -= 1 + ENTRY_WORDS - n;
}

void
emb_perf_queue_add (EmbPerfQueue *self, const EmbPerfEntry *entry)
{
  if (self->n_entries++ == 0 || entry->time_ns < self->last.time_ns
      || emb_column_last (&self->runs).len > MAX_RUN_WORDS)
    {
      emb_column_pad (&self->runs, self->runs.len + 1);
      self->last = (EmbPerfEntry){ 0 };
    }
  encode (&emb_column_last (&self->runs), &self->last, entry);
}

EmbPerfStreak
emb_perf_streak_begin (const EmbColumn32 *words, const EmbPerfEntry *entry)
{
  return (EmbPerfStreak){ *entry, *entry, 1, words->len, words->len };
}

void
emb_perf_streak_add (EmbPerfStreak *self, EmbColumn32 *words, const EmbPerfEntry *entry)
{
  encode (words, &self->last, entry);
  self->n_entries++;
  self->end_word = words->len;
}

void
emb_perf_queue_continue (EmbPerfQueue *self, const EmbPerfStreak *streak, const EmbColumn32 *words)
{
  if (streak->n_entries == 1)
    return;
  emb_column_extend (&emb_column_last (&self->runs), words->at + streak->first_word,
                     streak->end_word - streak->first_word);
  self->n_entries += streak->n_entries - 1;
  self->last = streak->last;
}

static inline void
advance (Run *run)
{
  const guint32 *at = run->at;

  for (guint32 mask = *at++; mask != 0; mask &= mask - 1)
    memcpy ((char *) &run->entry + (gsize) 4 * __builtin_ctz (mask), at++, 4);
  run->at = at;
}

void
emb_perf_queue_add_notice (EmbPerfQueue *self, guint64 time_ns, const EmbPerfNotice *notice)
{
  emb_perf_queue_add (self, &(EmbPerfEntry){ .time_ns = time_ns, .chain = self->notices.len });
  emb_column_append (&self->notices, *notice);
}

static Run *
start_runs (const EmbPerfQueue *self, EmbHeap *heap)
{
  Run *runs = g_new0 (Run, self->runs.len);

  for (gsize i = 0; i < self->runs.len; i++)
    {
      runs[i].at = self->runs.at[i].at;
      runs[i].end = runs[i].at + self->runs.at[i].len;
      advance (&runs[i]);
      emb_heap_push (heap, (EmbHeapItem){ runs[i].entry.time_ns, i });
    }
  return runs;
}

gboolean
emb_perf_queue_release (EmbPerfQueue *self, guint64 limit_ns, EmbPerfQueueFunc func, gpointer data,
                        GError **error)
{
  EmbHeap heap = { 0 }; /* the next entry of each run */
  g_autofree Run *runs = start_runs (self, &heap);
  g_autofree EmbPerfEntry *handful = g_new (EmbPerfEntry, EMB_PERF_HANDFUL);
  EmbPerfQueue kept = { 0 };
  gboolean ok = TRUE;

  for (gsize n_done = 1, n = 0; ok && heap.len > 0; n_done++)
    {
      Run *run = &runs[heap.at[0].run];

      if (heap.at[0].time <= limit_ns)
        handful[n++] = run->entry;
      else if (run->entry.slot == 0)
        emb_perf_queue_add_notice (&kept, run->entry.time_ns, &self->notices.at[run->entry.chain]);
      else
        emb_perf_queue_add (&kept, &run->entry);

      if (run->at < run->end)
        {
          advance (run);
          emb_heap_replace_top (&heap, (EmbHeapItem){ run->entry.time_ns, heap.at[0].run });
        }
      else
        {
          emb_column_clear (&self->runs.at[heap.at[0].run]);
          emb_heap_pop (&heap);
        }

      if (n == EMB_PERF_HANDFUL || (n > 0 && heap.len == 0))
        {
          ok = func (handful, n, (double) n_done / (double) self->n_entries, data, error);
          n = 0;
        }
    }

  ok = ok && func (handful, 0, 1, data, error);

  emb_column_clear (&heap);
  emb_perf_queue_clear (self);
  *self = kept;
  return ok;
}
