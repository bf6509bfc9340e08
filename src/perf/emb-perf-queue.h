/* Decoded records that wait for their turn.
 *
 * perf copies each CPU's buffer out in a block, so a file is a series of sorted runs, and a mapping may come
 * after the samples that need it. A whole file may wait here, so an entry keeps only the words in which it
 * differs from the one before it: mostly eight bytes. */
#pragma once

#include "base/emb-store.h"
#include "perf/emb-perf-machine.h"
#include "perf/emb-perf-sample.h"

/* Anything but a sample. */
typedef struct
{
  guint32 type; /* EmbPerfRecordType */
  guint16 misc;
  EmbEvent event;
  EmbPerfFileId file; /* of a mapping */
} EmbPerfNotice;

typedef struct
{
  guint64 time_ns;
  guint64 period; /* or a running total */
  EmbSpan raw;
  EmbSpan user_state; /* the registers, the size of the stack copy, and its valid part */
  gint32 pid, tid;
  guint32 chain; /* or the index of a notice */
  guint32 slot;  /* 0 for a notice */
  guint16 cpu;
  guint8 mode;
  guint8 flags; /* EmbPerfEntryFlags */
  guint32 unused;
} EmbPerfEntry;

typedef enum
{
  EMB_ENTRY_IS_TOTAL = 1 << 0,
  EMB_ENTRY_MAY_BE_SWAPPED =
      1 << 1, /* perf's two writers of off-CPU samples disagree on the order of pid and tid */
} EmbPerfEntryFlags;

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
  gsize n_notices;
  EMB_COLUMN (EmbColumn32) runs;

  /*< private >*/
  EMB_COLUMN (struct EmbPerfNoticePage *) notice_pages;
  EmbPerfEntry last;
  gboolean is_run_open; /* the last one may grow */
} EmbPerfQueue;

typedef EMB_COLUMN (EmbPerfEntry) EmbPerfEntries;

/* Takes entries out of a queue by time, and those of one time in the order they were added. */
typedef struct EmbPerfMerger EmbPerfMerger;

void emb_perf_queue_clear (EmbPerfQueue *self);
void emb_perf_queue_add (EmbPerfQueue *self, const EmbPerfEntry *entry);
void emb_perf_queue_add_notice (EmbPerfQueue *self, guint64 time_ns, const EmbPerfNotice *notice);

EmbPerfNotice *emb_perf_queue_get_notice (const EmbPerfQueue *self, const EmbPerfEntry *entry);

/* Says that the notice of an entry that was handed over is needed no more. */
void emb_perf_queue_drop_notice (EmbPerfQueue *self, const EmbPerfEntry *entry);

EmbPerfStreak emb_perf_streak_begin (EmbColumn32 *words, const EmbPerfEntry *entry);
void emb_perf_streak_add (EmbPerfStreak *self, EmbColumn32 *words, const EmbPerfEntry *entry);

void emb_perf_streak_finish (EmbPerfStreak *self, const EmbColumn32 *words);

/* Takes its run. */
void emb_perf_queue_add_streak (EmbPerfQueue *self, EmbPerfStreak *streak, const EmbColumn32 *words);

/* For the entries up to @limit_ns, in lots of @lot_size. Nothing may be added until it is freed, which ends
 * the life of the notices that it has handed over. */
EmbPerfMerger *emb_perf_merger_new (EmbPerfQueue *queue, EmbWorkers *workers, guint64 limit_ns,
                                    gsize lot_size);
void emb_perf_merger_free (EmbPerfMerger *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbPerfMerger, emb_perf_merger_free)

/* Returns the next lot, or NULL at the end. */
const EmbPerfEntries *emb_perf_merger_take (EmbPerfMerger *self);

/* Gives that lot back, and has another core fill it again. */
void emb_perf_merger_refill (EmbPerfMerger *self);
