#include "perf/emb-perf-merger.h"

#include "base/emb-heap.h"
#include "base/emb-pages.h"
#include "base/emb-parallel.h"

/* What a lot is meant to take from the queue: so many words, and at least so many for each run that it
 * visits. */
#define LOT_WORDS 28000
#define WORDS_PER_RUN 32

/* Free memory is given back whenever runs of this many words have ended. */
#define RELEASE_WORDS 300000

/* What is left of a run, or the part of that which is in one lot. */
typedef struct
{
  EmbPerfEntry entry;      /* the next */
  const guint32 *at, *end; /* the words of the others */
  guint64 last_ns;
  guint32 run;
} Share;

typedef EMB_COLUMN (Share) Shares;
typedef EMB_COLUMN (EmbColumn32) Words;

typedef struct
{
  EmbJob job;
  Shares shares;
  EmbHeap heap; /* the next entry of each share */
  Words ending; /* of the runs that end in this lot */
  Words spent;  /* of those that ended in its last, which no core reads any more */
  gboolean releases_pages;
  EmbPerfLot lot;
} Stretch;

struct EmbPerfMerger
{
  EmbPerfQueue *queue;
  EmbWorkers *workers;
  guint64 limit_ns;

  EMB_COLUMN (EmbHeapItem) starts; /* of the runs, sorted */
  gsize n_started;
  Shares open;         /* the runs that have started, but not ended */
  gboolean is_drained; /* the lots so far reach up to the next start, or else the limit */
  gsize n_ended_words; /* since memory was last given back */

  Stretch *ring;
  gsize ring_size, n_planned, n_taken;
};

/* Goes to the next entry. Returns whether the share has one. */
static inline gboolean
advance (Share *share)
{
  if (share->at == share->end)
    return FALSE;
  share->at = emb_perf_run_read (share->at, &share->entry);
  return share->entry.time_ns <= share->last_ns;
}

static void
free_words (Words *words)
{
  for (; words->len > 0; words->len--)
    emb_column_clear (&emb_column_last (words));
}

static void
merge (EmbJob *job)
{
  Stretch *self = (Stretch *) job;
  EmbHeap *heap = &self->heap;

  free_words (&self->spent);
  if (self->releases_pages)
    emb_release_free_pages ();

  /* An item has its run's number, which decides a tie, above the index of its share. */
  for (gsize i = 0; i < self->shares.len; i++)
    emb_heap_push (heap,
                   (EmbHeapItem){ self->shares.at[i].entry.time_ns, emb_pair (self->shares.at[i].run, i) });

  emb_perf_lot_begin (&self->lot);
  for (; heap->len > 0; emb_heap_pop (heap))
    for (EmbHeapItem top = heap->at[0];;)
      {
        Share *share = &self->shares.at[(guint32) top.run];

        emb_perf_lot_add (&self->lot, &share->entry);
        if (!advance (share))
          break;
        top = emb_heap_trade (heap, (EmbHeapItem){ share->entry.time_ns, top.run });
      }
  emb_perf_lot_end (&self->lot);
}

static gsize
get_quota (const EmbPerfMerger *self)
{
  return MAX (LOT_WORDS, WORDS_PER_RUN * self->open.len);
}

static void
open_runs (EmbPerfMerger *self)
{
  for (gsize n_words = 0, quota = get_quota (self); n_words < quota && self->n_started < self->starts.len;)
    {
      guint32 number = self->starts.at[self->n_started++].run;
      const EmbPerfRun *run = &self->queue->runs.at[number];
      Share rest = { .at = run->words.at, run->words.at + run->words.len, run->last_ns, number };

      while (advance (&rest) && rest.entry.time_ns < run->first_ns)
        continue;
      emb_column_append (&self->open, rest);
      n_words += run->words.len;
    }
}

/* Where many runs overlap, they have too much for one lot. Each is taken to be spread evenly over its time.
 */
static guint64
find_latest_end (const EmbPerfMerger *self)
{
  guint64 now_ns = EMB_NO_TIME;
  double words_per_ns = 0, length_ns;
  gsize n_words = 0;

  for (const Share *rest = self->open.at; rest < self->open.at + self->open.len; rest++)
    {
      now_ns = MIN (now_ns, rest->entry.time_ns);
      n_words += rest->end - rest->at;
    }
  if (n_words <= 3 * get_quota (self))
    return EMB_NO_TIME;
  for (const Share *rest = self->open.at; rest < self->open.at + self->open.len; rest++)
    words_per_ns += (double) (rest->end - rest->at) / ((double) (rest->last_ns - now_ns) + 1);
  length_ns = 1.5 * (double) get_quota (self) / words_per_ns;
  return length_ns < (double) (EMB_NO_TIME - now_ns) / 2 ? now_ns + (guint64) length_ns : EMB_NO_TIME;
}

/* Gives @stretch the entries that precede @end. Runs that go on are read up to there, to be shared again. */
static void
share_out (EmbPerfMerger *self, Stretch *stretch, EmbHeapItem end)
{
  gsize n_open = 0;

  for (gsize i = 0; i < self->open.len; i++)
    {
      Share rest = self->open.at[i];
      EmbPerfRun *run = &self->queue->runs.at[rest.run];
      guint64 last_ns = end.time - (rest.run > end.run);

      if (rest.entry.time_ns <= last_ns)
        {
          emb_column_append (&stretch->shares, rest);
          emb_column_last (&stretch->shares).last_ns = last_ns;
        }
      if (rest.last_ns > last_ns)
        {
          while (rest.entry.time_ns <= last_ns)
            advance (&rest);
          run->first_ns = rest.entry.time_ns;
          self->open.at[n_open++] = rest;
          continue;
        }
      self->n_ended_words += run->words.len;
      emb_column_append (&stretch->ending, run->words);
      run->words = (EmbColumn32){ 0 };
    }
  self->open.len = n_open;
}

/* The next lot ends before the first entry of a run that has not started, if not earlier. */
static EmbHeapItem
choose_end (EmbPerfMerger *self)
{
  EmbHeapItem end = { self->limit_ns, G_MAXSIZE };
  guint64 latest_ns;

  if (self->is_drained)
    open_runs (self);
  if (self->n_started < self->starts.len)
    end = self->starts.at[self->n_started];
  latest_ns = find_latest_end (self);
  self->is_drained = latest_ns >= end.time;
  return self->is_drained ? end : (EmbHeapItem){ latest_ns, G_MAXSIZE };
}

static void
plan_lot (EmbPerfMerger *self)
{
  Stretch *stretch = &self->ring[self->n_planned++ % self->ring_size];
  Words empty = stretch->spent;

  stretch->spent = stretch->ending;
  stretch->ending = empty;
  stretch->releases_pages = self->n_ended_words > RELEASE_WORDS;
  if (stretch->releases_pages)
    self->n_ended_words = 0;
  stretch->shares.len = 0;
  share_out (self, stretch, choose_end (self));
  stretch->job.run = merge;
  emb_workers_start (self->workers, &stretch->job);
}

EmbPerfMerger *
emb_perf_merger_new (EmbPerfQueue *queue, EmbWorkers *workers, guint64 limit_ns)
{
  EmbPerfMerger *self = g_new (EmbPerfMerger, 1);

  /* Two lots are in use, and merging is about a third of the work. */
  *self = (EmbPerfMerger){ queue, workers, limit_ns, .is_drained = TRUE,
                           .ring_size = 3 + emb_get_n_workers () / 3 };
  self->ring = g_aligned_alloc0 (self->ring_size, sizeof (Stretch), EMB_CACHE_LINE);
  emb_perf_queue_close_run (queue);
  for (gsize i = 0; i < queue->runs.len; i++)
    if (queue->runs.at[i].first_ns <= limit_ns)
      emb_column_append (&self->starts, (EmbHeapItem){ queue->runs.at[i].first_ns, i });
  emb_column_sort_by_key (&self->starts);
  return self;
}

void
emb_perf_merger_free (EmbPerfMerger *self)
{
  for (Stretch *stretch = self->ring; stretch < self->ring + self->ring_size; stretch++)
    emb_workers_withdraw (self->workers, &stretch->job);
  for (Stretch *stretch = self->ring; stretch < self->ring + self->ring_size; stretch++)
    {
      free_words (&stretch->ending);
      free_words (&stretch->spent);
      emb_column_clear (&stretch->ending);
      emb_column_clear (&stretch->spent);
      emb_column_clear (&stretch->shares);
      emb_column_clear (&stretch->heap);
      emb_perf_lot_clear (&stretch->lot);
    }
  emb_perf_queue_sweep (self->queue);
  emb_column_clear (&self->starts);
  emb_column_clear (&self->open);
  g_aligned_free (self->ring);
  g_free (self);
}

const EmbPerfLot *
emb_perf_merger_take (EmbPerfMerger *self)
{
  Stretch *stretch;

  while (self->n_planned + 1 < self->n_taken + self->ring_size
         && (self->n_started < self->starts.len || !self->is_drained))
    plan_lot (self);
  if (self->n_taken == self->n_planned)
    return NULL;
  stretch = &self->ring[self->n_taken++ % self->ring_size];
  emb_workers_finish (self->workers, &stretch->job);
  return &stretch->lot;
}
