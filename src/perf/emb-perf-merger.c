#include "perf/emb-perf-merger.h"

#include "base/emb-heap.h"
#include "base/emb-pages.h"
#include "base/emb-parallel.h"

/* The runs that start in a lot have about so many words. */
#define LOT_WORDS 28000

/* Runs that began in an earlier lot are read again from their start. They have at most so many times as many
 * words as the new ones. */
#define MAX_REREADING 4

/* Free memory is given back whenever runs of this many words have ended. */
#define RELEASE_WORDS 300000

/* The part of a run that is in one lot. */
typedef struct
{
  EmbPerfEntry entry;
  const guint32 *at, *end;
  guint64 first_ns, last_ns;
  guint32 run;
} Share;

typedef EMB_COLUMN (EmbColumn32) Words;

typedef struct
{
  EmbJob job;
  EMB_COLUMN (Share) shares;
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
  EmbColumn32 open;    /* the runs that have started, but not ended */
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

static gboolean
go_to_first (Share *share)
{
  while (advance (share))
    if (share->entry.time_ns >= share->first_ns)
      return TRUE;
  return FALSE;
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
    if (go_to_first (&self->shares.at[i]))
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

static void
open_runs (EmbPerfMerger *self)
{
  const EmbPerfRun *runs = self->queue->runs.at;
  gsize n_old = 0;

  for (gsize i = 0; i < self->open.len; i++)
    n_old += runs[self->open.at[i]].words.len;
  for (gsize n = 0; n < MAX (LOT_WORDS, n_old / MAX_REREADING) && self->n_started < self->starts.len;)
    {
      emb_column_append (&self->open, self->starts.at[self->n_started++].run);
      n += runs[emb_column_last (&self->open)].words.len;
    }
}

/* The lot ends just before the first entry of the next run to start. */
static guint64
find_last_ns (const EmbPerfMerger *self, guint32 run)
{
  if (self->n_started == self->starts.len)
    return self->limit_ns;
  return self->starts.at[self->n_started].time - (run > self->starts.at[self->n_started].run);
}

static void
share_out (EmbPerfMerger *self, Stretch *stretch)
{
  gsize n_open = 0;

  for (gsize i = 0; i < self->open.len; i++)
    {
      guint32 number = self->open.at[i];
      EmbPerfRun *run = &self->queue->runs.at[number];
      guint64 last_ns = find_last_ns (self, number);

      emb_column_append (
          &stretch->shares,
          (Share){ .at = run->words.at, run->words.at + run->words.len, run->first_ns, last_ns, number });
      if (run->last_ns > last_ns)
        {
          run->first_ns = last_ns + 1;
          self->open.at[n_open++] = number;
          continue;
        }
      self->n_ended_words += run->words.len;
      emb_column_append (&stretch->ending, run->words);
      run->words = (EmbColumn32){ 0 };
    }
  self->open.len = n_open;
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
  open_runs (self);
  share_out (self, stretch);
  stretch->job.run = merge;
  emb_workers_start (self->workers, &stretch->job);
}

EmbPerfMerger *
emb_perf_merger_new (EmbPerfQueue *queue, EmbWorkers *workers, guint64 limit_ns)
{
  EmbPerfMerger *self = g_new (EmbPerfMerger, 1);

  /* Two lots are in use, and merging is about a third of the work. */
  *self = (EmbPerfMerger){ queue, workers, limit_ns, .ring_size = 3 + emb_get_n_workers () / 3 };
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

EmbPerfLot *
emb_perf_merger_take (EmbPerfMerger *self)
{
  Stretch *stretch;

  while (self->n_planned + 1 < self->n_taken + self->ring_size && self->n_started < self->starts.len)
    plan_lot (self);
  if (self->n_taken == self->n_planned)
    return NULL;
  stretch = &self->ring[self->n_taken++ % self->ring_size];
  emb_workers_finish (self->workers, &stretch->job);
  return &stretch->lot;
}
