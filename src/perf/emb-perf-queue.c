#include "perf/emb-perf-queue.h"

#include "base/emb-heap.h"
#include "base/emb-pages.h"

#define ENTRY_WORDS (sizeof (EmbPerfEntry) / 4)

#define HAS_MASK (1U << 31)

/* Free memory is given back whenever runs of this many words have ended. */
#define RELEASE_WORDS 300000

/* A longer one is continued in the next, so that the queue can shrink while the model grows. */
#define MAX_RUN_WORDS 100000

/* A streak of so many words is not copied into the queue, but becomes a run. */
#define MIN_RUN_WORDS 256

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
}

static inline gboolean
differs_only_in_time_and_chain (const EmbPerfEntry *a, const EmbPerfEntry *b)
{
  return a->period == b->period && a->raw == b->raw && a->user_state == b->user_state && a->pid == b->pid
         && a->tid == b->tid && a->slot == b->slot && a->cpu == b->cpu && a->mode == b->mode
         && a->flags == b->flags && a->type == b->type && a->misc == b->misc;
}

/* An entry is stored as the time since the last and its chain, or else as a mask and the words that it names.
 */
static void
encode (EmbColumn32 *words, EmbPerfEntry *last, const EmbPerfEntry *entry)
{
  guint32 now[ENTRY_WORDS], before[ENTRY_WORDS], *out = emb_column_add (words, 1 + ENTRY_WORDS);
  gsize n = 1;

  if (entry->time_ns - last->time_ns < HAS_MASK && differs_only_in_time_and_chain (entry, last))
    {
      out[0] = entry->time_ns - last->time_ns;
      out[n++] = entry->chain;
      last->time_ns = entry->time_ns;
      last->chain = entry->chain;
    }
  else
    {
      memcpy (now, entry, sizeof now);
      memcpy (before, last, sizeof before);
      *last = *entry;
      out[0] = HAS_MASK;
      for (guint i = 0; i < ENTRY_WORDS; i++)
        if (now[i] != before[i])
          {
            out[n++] = now[i];
            out[0] |= 1U << i;
          }
    }
  words->len -= 1 + ENTRY_WORDS - n;
}

/* The run in which an entry at @time_ns can follow. */
static EmbColumn32 *
get_open_run (EmbPerfQueue *self, guint64 time_ns)
{
  if (!self->is_run_open || time_ns < self->last.time_ns || emb_column_last (&self->runs).len > MAX_RUN_WORDS)
    {
      emb_column_pad (&self->runs, self->runs.len + 1);
      self->last = (EmbPerfEntry){ 0 };
      self->is_run_open = TRUE;
    }
  return &emb_column_last (&self->runs);
}

void
emb_perf_queue_add (EmbPerfQueue *self, const EmbPerfEntry *entry)
{
  encode (get_open_run (self, entry->time_ns), &self->last, entry);
  self->n_entries++;
}

/* The first entry has all its words, so that it can follow any. */
EmbPerfStreak
emb_perf_streak_begin (EmbColumn32 *words, const EmbPerfEntry *entry)
{
  gsize first_word = words->len;

  emb_column_append (words, HAS_MASK | ((1U << ENTRY_WORDS) - 1));
  emb_column_extend (words, entry, ENTRY_WORDS);
  return (EmbPerfStreak){ entry->time_ns, *entry, 1, first_word, words->len };
}

void
emb_perf_streak_add (EmbPerfStreak *self, EmbColumn32 *words, const EmbPerfEntry *entry)
{
  encode (words, &self->last, entry);
  self->n_entries++;
  self->end_word = words->len;
}

void
emb_perf_streak_finish (EmbPerfStreak *self, const EmbColumn32 *words)
{
  if (self->end_word - self->first_word >= MIN_RUN_WORDS)
    emb_column_extend (&self->run, words->at + self->first_word, self->end_word - self->first_word);
}

void
emb_perf_queue_add_streak (EmbPerfQueue *self, EmbPerfStreak *streak, const EmbColumn32 *words)
{
  if (streak->run.len > 0)
    {
      emb_column_append (&self->runs, streak->run);
      streak->run = (EmbColumn32){ 0 };
      self->is_run_open = FALSE;
    }
  else
    {
      EmbColumn32 *run = get_open_run (self, streak->first_ns);

      emb_column_extend (run, words->at + streak->first_word, streak->end_word - streak->first_word);
    }
  self->n_entries += streak->n_entries;
  self->last = streak->last;
}

static inline void
advance (Run *run)
{
  const guint32 *at = run->at;
  guint32 first = *at++;

  if (first < HAS_MASK)
    {
      run->entry.time_ns += first;
      run->entry.chain = *at++;
    }
  else
    for (guint32 mask = first - HAS_MASK; mask != 0; mask &= mask - 1)
      memcpy ((char *) &run->entry + (gsize) 4 * __builtin_ctz (mask), at++, 4);
  run->at = at;
}

struct EmbPerfMerger
{
  EmbJob job;
  EmbPerfQueue *queue;
  EmbWorkers *workers;
  guint64 limit_ns;
  gsize lot_size;
  Run *runs;
  EmbHeap heap;        /* the next entry of each run */
  EmbPerfQueue kept;   /* the entries beyond the limit */
  gsize n_freed_words; /* since memory was last given back */
  EmbPerfEntries lot;
};

static void
start_runs (EmbPerfMerger *self)
{
  const EmbPerfQueue *queue = self->queue;

  self->runs = g_new0 (Run, queue->runs.len);
  for (gsize i = 0; i < queue->runs.len; i++)
    {
      self->runs[i].at = queue->runs.at[i].at;
      self->runs[i].end = self->runs[i].at + queue->runs.at[i].len;
      advance (&self->runs[i]);
      emb_heap_push (&self->heap, (EmbHeapItem){ self->runs[i].entry.time_ns, i });
    }
}

static void
merge_lot (EmbJob *job)
{
  EmbPerfMerger *self = (EmbPerfMerger *) job;
  EmbHeap *heap = &self->heap;

  emb_column_recycle (&self->lot);
  while (self->lot.len < self->lot_size && heap->len > 0)
    {
      Run *run = &self->runs[heap->at[0].run];

      if (heap->at[0].time <= self->limit_ns)
        emb_column_append (&self->lot, run->entry);
      else
        emb_perf_queue_add (&self->kept, &run->entry);

      if (run->at < run->end)
        {
          advance (run);
          emb_heap_replace_top (heap, (EmbHeapItem){ run->entry.time_ns, heap->at[0].run });
        }
      else
        {
          self->n_freed_words += self->queue->runs.at[heap->at[0].run].len;
          emb_column_clear (&self->queue->runs.at[heap->at[0].run]);
          emb_heap_pop (heap);
        }
    }
  if (self->n_freed_words > RELEASE_WORDS)
    {
      emb_release_free_pages ();
      self->n_freed_words = 0;
    }
}

EmbPerfMerger *
emb_perf_merger_new (EmbPerfQueue *queue, EmbWorkers *workers, guint64 limit_ns, gsize lot_size)
{
  EmbPerfMerger *self = g_aligned_alloc (1, sizeof *self, EMB_CACHE_LINE);

  *self = (EmbPerfMerger){ { merge_lot }, queue, workers, limit_ns, lot_size };
  start_runs (self);
  merge_lot (&self->job);
  return self;
}

void
emb_perf_merger_free (EmbPerfMerger *self)
{
  emb_workers_withdraw (self->workers, &self->job);
  emb_perf_queue_clear (self->queue);
  *self->queue = self->kept;
  g_free (self->runs);
  emb_column_clear (&self->heap);
  emb_column_clear (&self->lot);
  g_aligned_free (self);
}

const EmbPerfEntries *
emb_perf_merger_take (EmbPerfMerger *self)
{
  emb_workers_finish (self->workers, &self->job);
  return self->lot.len > 0 ? &self->lot : NULL;
}

void
emb_perf_merger_refill (EmbPerfMerger *self)
{
  emb_workers_start (self->workers, &self->job);
}
