/* Decoded records that wait for their turn.
 *
 * perf copies each CPU's buffer out in a block, so a file is a series of sorted runs, and a mapping may come
 * after the samples that need it. A whole file may wait here, so an entry keeps only the words in which it
 * differs from the one before it: mostly eight bytes. */
#pragma once

#include "perf/emb-perf-entry.h"

/* A longer run is continued in the next, because a run can only be read from its start, and freed whole. */
#define EMB_PERF_MAX_RUN_ENTRIES 1024

#define EMB_PERF_HAS_MASK (1U << 31)

/* Entries in order of time. */
typedef struct
{
  guint64 first_ns; /* any earlier ones have been taken */
  guint64 last_ns;
  gsize n_entries;
  EmbColumn32 words;
} EmbPerfRun;

/* The same, as any thread can prepare them for a queue. They are in a column of words that the streak shares
 * with others. */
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
  EMB_COLUMN (EmbPerfRun) runs; /* in the order in which they were added */

  /*< private >*/
  EmbPerfRun open;
  EmbPerfEntry last;
} EmbPerfQueue;

void emb_perf_queue_clear (EmbPerfQueue *self);
void emb_perf_queue_add (EmbPerfQueue *self, const EmbPerfEntry *entry);

/* Afterwards `runs` has all entries. */
void emb_perf_queue_close_run (EmbPerfQueue *self);

/* Forgets the runs whose words have been taken. */
void emb_perf_queue_sweep (EmbPerfQueue *self);

EmbPerfStreak emb_perf_streak_begin (EmbColumn32 *words, const EmbPerfEntry *entry);
void emb_perf_streak_add (EmbPerfStreak *self, EmbColumn32 *words, const EmbPerfEntry *entry);

/* Makes its run, once no more is added. */
void emb_perf_streak_finish (EmbPerfStreak *self, const EmbColumn32 *words);

/* Takes its run. */
void emb_perf_queue_add_streak (EmbPerfQueue *self, EmbPerfStreak *streak, const EmbColumn32 *words);

/* Turns @entry, which is zeroed at first, into the one whose words are @at. Returns where those end.
 *
 * An entry is stored as the time since the last and its chain, or else as a mask and the words that it names.
 */
static inline const guint32 *
emb_perf_run_read (const guint32 *at, EmbPerfEntry *entry)
{
  guint32 first = *at++;

  if (first < EMB_PERF_HAS_MASK)
    {
      entry->time_ns += first;
      entry->chain = *at++;
    }
  else
    for (guint32 mask = first - EMB_PERF_HAS_MASK; mask != 0; mask &= mask - 1)
      memcpy ((char *) entry + (gsize) 4 * __builtin_ctz (mask), at++, 4);
  return at;
}
