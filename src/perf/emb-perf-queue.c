#include "perf/emb-perf-queue.h"

#define ENTRY_WORDS (sizeof (EmbPerfEntry) / 4)

/* A streak of so many words is not copied into the queue, but becomes a run. */
#define MIN_RUN_WORDS 256

void
emb_perf_queue_clear (EmbPerfQueue *self)
{
  for (gsize i = 0; i < self->runs.len; i++)
    emb_column_clear (&self->runs.at[i].words);
  emb_column_clear (&self->runs);
  emb_column_clear (&self->open.words);
}

static inline gboolean
differs_only_in_time_and_chain (const EmbPerfEntry *a, const EmbPerfEntry *b)
{
  return a->period == b->period && a->raw == b->raw && a->user_state == b->user_state && a->pid == b->pid
         && a->tid == b->tid && a->slot == b->slot && a->cpu == b->cpu && a->mode == b->mode
         && a->flags == b->flags && a->type == b->type && a->misc == b->misc;
}

static void
encode (EmbColumn32 *words, EmbPerfEntry *last, const EmbPerfEntry *entry)
{
  guint32 now[ENTRY_WORDS], before[ENTRY_WORDS], *out = emb_column_add (words, 1 + ENTRY_WORDS);
  gsize n = 1;

  if (entry->time_ns - last->time_ns < EMB_PERF_HAS_MASK && differs_only_in_time_and_chain (entry, last))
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
      out[0] = EMB_PERF_HAS_MASK;
      for (guint i = 0; i < ENTRY_WORDS; i++)
        if (now[i] != before[i])
          {
            out[n++] = now[i];
            out[0] |= 1U << i;
          }
    }
  words->len -= 1 + ENTRY_WORDS - n;
}

void
emb_perf_queue_close_run (EmbPerfQueue *self)
{
  EmbPerfRun run = { self->open.first_ns, self->last.time_ns, self->open.n_entries };

  if (run.n_entries == 0)
    return;
  emb_column_extend (&run.words, self->open.words.at, self->open.words.len);
  emb_column_append (&self->runs, run);
  self->open.n_entries = self->open.words.len = 0;
}

/* Returns the words to which @n_entries from @first_ns on are to be appended. */
static EmbColumn32 *
make_room (EmbPerfQueue *self, guint64 first_ns, gsize n_entries)
{
  if (first_ns < self->last.time_ns || self->open.n_entries >= EMB_PERF_MAX_RUN_ENTRIES)
    emb_perf_queue_close_run (self);
  if (self->open.n_entries == 0)
    {
      self->open.first_ns = first_ns;
      self->last = (EmbPerfEntry){ 0 };
    }
  self->open.n_entries += n_entries;
  self->n_entries += n_entries;
  return &self->open.words;
}

void
emb_perf_queue_add (EmbPerfQueue *self, const EmbPerfEntry *entry)
{
  encode (make_room (self, entry->time_ns, 1), &self->last, entry);
}

void
emb_perf_queue_sweep (EmbPerfQueue *self)
{
  gsize n_kept = 0;

  for (gsize i = 0; i < self->runs.len; i++)
    if (self->runs.at[i].words.len > 0)
      self->runs.at[n_kept++] = self->runs.at[i];
    else
      self->n_entries -= self->runs.at[i].n_entries;
  self->runs.len = n_kept;
}

/* The first entry has all its words, so that it can follow any. */
EmbPerfStreak
emb_perf_streak_begin (EmbColumn32 *words, const EmbPerfEntry *entry)
{
  gsize first_word = words->len;

  emb_column_append (words, EMB_PERF_HAS_MASK | ((1U << ENTRY_WORDS) - 1));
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
      emb_perf_queue_close_run (self);
      emb_column_append (&self->runs, (EmbPerfRun){ streak->first_ns, streak->last.time_ns, streak->n_entries,
                                                    streak->run });
      streak->run = (EmbColumn32){ 0 };
      self->n_entries += streak->n_entries;
    }
  else
    emb_column_extend (make_room (self, streak->first_ns, streak->n_entries), words->at + streak->first_word,
                       streak->end_word - streak->first_word);
  self->last = streak->last;
}
