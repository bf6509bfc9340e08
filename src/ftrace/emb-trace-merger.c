#include "ftrace/emb-trace-merger.h"

#include "base/emb-heap.h"
#include "base/emb-parallel.h"
#include "model/emb-thread-tracker.h"

/* A stretch uses up steps of so many bytes, and more for each core, because it takes a job in each lane. */
#define STRETCH_SIZE ((gsize) 256 * 1024)
#define STRETCH_SIZE_PER_CORE ((gsize) 64 * 1024)
#define STRETCH_SIZE_PER_STREAM 2048

/* A step is a batch, or so many records of a huge one. */
#define MAX_STEP_RECORDS 8192

/* A stream's records that are in no stretch yet, as far as its present step goes. Zeroed at its end. */
typedef struct
{
  EmbTracePick first;
  EmbTraceRecord *end;
  guint64 latest_ns; /* in the step */
} Cursor;

/* Consecutive records of one stream. They may go on in the batches that follow. */
typedef struct
{
  EmbTraceBatch *batch;
  gsize n_records; /* between the two, or else they are loaded as one, and that waits for the last store */
  EmbTraceRecord *first;
} Run;

typedef struct
{
  EmbJob job;
  EMB_COLUMN (Run) runs;
  gsize n_records;
  EMB_COLUMN (EmbTraceStream *) finished; /* once for each batch that it uses up */
  gsize size;                             /* of the steps that it uses up */
  gboolean expects_switches;
  EmbHeap heap;
  EmbTraceLot lot;
} Stretch;

struct EmbTraceMerger
{
  EmbBuilder *builder;
  EmbTraceStream **streams;
  gsize n_streams;
  gsize stretch_size;
  Cursor *cursors; /* for each stream */
  EmbHeap ends;    /* their latest times */
  Stretch *ring;
  guint ring_len, oldest, n_started;
  gsize started_size;
  gboolean is_lent; /* the oldest */
};

static inline EmbTraceRecord *
get_end (const EmbTraceBatch *batch)
{
  return batch->records.at + batch->records.len;
}

static void
merge (Stretch *self)
{
  EmbHeap *heap = &self->heap;
  EmbTracePick *out;
  EmbHeapItem top;

  for (gsize i = 0; i < self->runs.len; i++)
    if (self->runs.at[i].n_records > 0)
      emb_heap_push (heap, (EmbHeapItem){ self->runs.at[i].first->time_ns, i });
  emb_column_recycle (&self->lot.picks);
  out = emb_column_add (&self->lot.picks, self->n_records);

  for (top = heap->at[0]; heap->len > 0;)
    {
      Run *run = &self->runs.at[top.run];

      *out++ = (EmbTracePick){ run->batch, run->first++ };
      __builtin_prefetch (run->first + 16);
      if (G_UNLIKELY (--run->n_records == 0))
        {
          emb_heap_pop (heap);
          top = heap->at[0];
          continue;
        }
      if (G_UNLIKELY (run->first == get_end (run->batch)))
        *run = (Run){ run->batch->next, run->n_records, run->batch->next->records.at };
      top = emb_heap_trade (heap, (EmbHeapItem){ run->first->time_ns, top.run });
    }
}

static void
digest (const EmbTraceLot *lot, gboolean expects_switches)
{
  emb_digest_begin (lot->digest, expects_switches);
  for (gsize first = 0; first < lot->picks.len; first += EMB_DIGEST_HANDFUL)
    {
      const EmbTracePick *picks = &lot->picks.at[first];
      gsize n = MIN (lot->picks.len - first, EMB_DIGEST_HANDFUL);
      EmbBrief briefs[EMB_DIGEST_HANDFUL];

      for (gsize i = 0; i < n; i++)
        emb_trace_batch_make_brief (picks[i].batch, picks[i].record, &briefs[i]);
      emb_digest_add (lot->digest, briefs, n);
    }
  emb_digest_end (lot->digest);
}

static void
run (EmbJob *job)
{
  Stretch *self = (Stretch *) job;

  merge (self);
  digest (&self->lot, self->expects_switches);
}

EmbTraceMerger *
emb_trace_merger_new (EmbBuilder *builder, EmbTraceStream **streams, gsize n_streams)
{
  EmbTraceMerger *self = g_new (EmbTraceMerger, 1);

  *self = (EmbTraceMerger){ builder,
                            streams,
                            n_streams,
                            STRETCH_SIZE + STRETCH_SIZE_PER_CORE * emb_get_n_workers ()
                                + STRETCH_SIZE_PER_STREAM * n_streams,
                            g_new0 (Cursor, n_streams),
                            .ring_len = emb_get_n_workers () / 2 + 2 };
  self->ring = g_aligned_alloc (self->ring_len, sizeof (Stretch), EMB_CACHE_LINE);
  for (guint i = 0; i < self->ring_len; i++)
    self->ring[i] = (Stretch){ { run }, .lot.digest = emb_digest_new (builder->listener.wants_only_threads) };
  return self;
}

void
emb_trace_merger_free (EmbTraceMerger *self)
{
  for (Stretch *stretch = self->ring; stretch < self->ring + self->ring_len; stretch++)
    {
      emb_workers_withdraw (self->builder->workers, &stretch->job);
      emb_column_clear (&stretch->runs);
      emb_column_clear (&stretch->finished);
      emb_column_clear (&stretch->heap);
      emb_column_clear (&stretch->lot.picks);
      emb_digest_free (stretch->lot.digest);
    }
  emb_column_clear (&self->ends);
  g_aligned_free (self->ring);
  g_free (self->cursors);
  g_free (self);
}

static void
take_next_step (EmbTraceMerger *self, gsize stream, GError **error)
{
  Cursor *cursor = &self->cursors[stream];
  EmbTraceBatch *batch = cursor->first.batch;
  EmbTraceRecord *first = cursor->end;

  if (batch == NULL || first == get_end (batch))
    {
      batch = emb_trace_stream_get_next (self->streams[stream], batch, error);
      *cursor = (Cursor){ 0 };
      if (batch == NULL)
        return;
      first = batch->records.at;
    }
  *cursor = (Cursor){ { batch, first }, first + MIN (get_end (batch) - first, MAX_STEP_RECORDS) };
  for (const EmbTraceRecord *record = batch->is_sorted ? cursor->end - 1 : first; record < cursor->end;
       record++)
    cursor->latest_ns = MAX (cursor->latest_ns, record->time_ns);
  emb_heap_push (&self->ends, (EmbHeapItem){ cursor->latest_ns, stream });
}

/* The cursor's first record that would be merged after @horizon. There is one. */
static EmbTraceRecord *
find_cut (const Cursor *cursor, gsize stream, EmbHeapItem horizon)
{
  EmbTraceRecord *cut = cursor->first.record;

  if (cursor->first.batch->is_sorted && horizon.time > 0)
    cut += emb_upper_bound (cut, cursor->end - cut, sizeof *cut, horizon.time - 1);
  while (!emb_heap_item_precedes (horizon, (EmbHeapItem){ cut->time_ns, stream }))
    cut++;
  return cut;
}

static void
extend_run (Stretch *stretch, gsize stream, Cursor *cursor, EmbTraceRecord *end)
{
  stretch->runs.at[stream].n_records += end - cursor->first.record;
  stretch->n_records += end - cursor->first.record;
  cursor->first.record = end;
}

/* Takes whole steps in the order of their ends, and then what the other streams have up to there. */
static void
plan (EmbTraceMerger *self, Stretch *stretch, guint64 limit_ns, GError **error)
{
  /* Planning visits every stream, so there must be more to show for it than a step. */
  gsize size = CLAMP (emb_trace_get_greatest_lead (self->builder), STRETCH_SIZE_PER_STREAM * self->n_streams,
                      self->stretch_size);
  EmbHeapItem horizon = { 0 };

  stretch->runs.len = stretch->finished.len = stretch->n_records = stretch->size = 0;
  for (gsize i = 0; i < self->n_streams; i++)
    emb_column_append (&stretch->runs,
                       (Run){ self->cursors[i].first.batch, 0, self->cursors[i].first.record });

  while (self->ends.len > 0 && stretch->size < size && *error == NULL)
    {
      EmbHeapItem end = self->ends.at[0];
      Cursor *cursor = &self->cursors[end.run];
      gboolean ends_batch = cursor->end == get_end (cursor->first.batch);

      if (end.time > limit_ns)
        {
          horizon = (EmbHeapItem){ limit_ns, G_MAXSIZE };
          break;
        }
      if (emb_heap_item_precedes (horizon, end))
        horizon = end;
      extend_run (stretch, end.run, cursor, cursor->end);
      if (ends_batch)
        emb_column_append (&stretch->finished, self->streams[end.run]);
      stretch->size += ends_batch ? cursor->first.batch->size : MAX_STEP_RECORDS * sizeof (EmbTraceRecord);
      emb_heap_pop (&self->ends);
      take_next_step (self, end.run, error);
    }

  for (gsize i = 0; i < self->n_streams; i++)
    if (self->cursors[i].end != NULL
        && emb_heap_item_precedes (horizon, (EmbHeapItem){ self->cursors[i].latest_ns, i }))
      extend_run (stretch, i, &self->cursors[i], find_cut (&self->cursors[i], i, horizon));
}

static void
release_oldest (EmbTraceMerger *self)
{
  const Stretch *stretch = &self->ring[self->oldest];

  for (gsize i = 0; i < stretch->finished.len; i++)
    emb_trace_stream_release (stretch->finished.at[i]);
  self->started_size -= stretch->size;
  self->oldest = (self->oldest + 1) % self->ring_len;
  self->n_started--;
}

EmbTraceLot *
emb_trace_merger_take (EmbTraceMerger *self, guint64 limit_ns, GError **error)
{
  if (self->is_lent)
    release_oldest (self);
  else
    for (gsize i = 0; i < self->n_streams; i++)
      if (self->cursors[i].end == NULL)
        take_next_step (self, i, error);

  while (self->n_started < self->ring_len
         && self->started_size
                < MIN (2 * self->stretch_size * self->ring_len, emb_trace_get_greatest_lead (self->builder)))
    {
      Stretch *stretch = &self->ring[(self->oldest + self->n_started) % self->ring_len];

      plan (self, stretch, limit_ns, error);
      if (stretch->n_records == 0)
        break;
      stretch->expects_switches = emb_thread_tracker_has_switches (self->builder->threads);
      emb_workers_start (self->builder->workers, &stretch->job);
      self->started_size += stretch->size;
      self->n_started++;
    }

  self->is_lent = self->n_started > 0 && *error == NULL;
  if (!self->is_lent)
    return NULL;
  emb_workers_finish (self->builder->workers, &self->ring[self->oldest].job);
  return &self->ring[self->oldest].lot;
}
