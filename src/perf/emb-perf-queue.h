/* Decoded records that wait for their turn.
 *
 * perf copies each CPU's buffer out in a block, so a file is a series of sorted runs, and a mapping may come
 * after the samples that need it. A whole file may wait here, so an entry keeps only the words in which it
 * differs from the one before it: mostly eight bytes. */
#pragma once

#include "base/emb-workers.h"
#include "perf/emb-perf-entry.h"

/* Entries in order of time, which any thread can prepare for a queue. They are in a column of words that the
 * streak shares with others. */
typedef struct
{
  guint64 first_ns;
  EmbPerfEntry last;
  gsize n_entries;
  gsize first_word, end_word;
  EmbColumn32 run; /* a copy of the words, if they are worth a run of their own */
} EmbPerfStreak;

/* A zeroed one is empty. */
typedef struct
{
  gsize n_entries;
  EMB_COLUMN (EmbColumn32) runs;

  /*< private >*/
  EmbPerfEntry last;
  gboolean is_run_open; /* the last one may grow */
} EmbPerfQueue;

/* Takes entries out of a queue by time, and those of one time in the order they were added. */
typedef struct EmbPerfMerger EmbPerfMerger;

void emb_perf_queue_clear (EmbPerfQueue *self);
void emb_perf_queue_add (EmbPerfQueue *self, const EmbPerfEntry *entry);

EmbPerfStreak emb_perf_streak_begin (EmbColumn32 *words, const EmbPerfEntry *entry);
void emb_perf_streak_add (EmbPerfStreak *self, EmbColumn32 *words, const EmbPerfEntry *entry);

/* Makes its run, once no more is added. */
void emb_perf_streak_finish (EmbPerfStreak *self, const EmbColumn32 *words);

/* Takes its run. */
void emb_perf_queue_add_streak (EmbPerfQueue *self, EmbPerfStreak *streak, const EmbColumn32 *words);

/* For the entries up to @limit_ns, in lots of @lot_size. Nothing may be added until it is freed. */
EmbPerfMerger *emb_perf_merger_new (EmbPerfQueue *queue, EmbWorkers *workers, guint64 limit_ns,
                                    gsize lot_size);
void emb_perf_merger_free (EmbPerfMerger *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbPerfMerger, emb_perf_merger_free)

/* Returns the next lot, or NULL at the end. */
const EmbPerfEntries *emb_perf_merger_take (EmbPerfMerger *self);

/* Gives that lot back, and has another core fill it again. */
void emb_perf_merger_refill (EmbPerfMerger *self);
