#include "perf/emb-perf-scouts.h"

#include "base/emb-parallel.h"
#include "base/emb-workers.h"
#include "perf/emb-perf-header.h"

#define HEADER_SIZE EMB_PERF_RECORD_HEADER_SIZE
#define STRETCH_SIZE ((gsize) 192 * 1024)
#define MAX_RECORD_SIZE ((gsize) 65536)
#define SCOUTS_PER_CORE 4

/* So many records are read before their chains are looked up, by when those have reached the cache. */
#define HANDFUL 32

/* How many records in a row must look right for a guess, unless the stretch ends first. The unused part of a
 * stack copy is full of real records, from the kernel's last lap through its buffer. */
#define GUESS_RECORDS 128

/* The reading may join in at any of the first few findings. */
#define N_ENTRANCES 4

typedef struct
{
  guint32 offset;
  gboolean is_decoded; /* else the record is left for the reading */
  gboolean is_sample;  /* that is decoded but for its chain's id */
  EmbPerfEntry entry;
  EmbPerfCallchain callchain;
} Preview;

typedef struct
{
  guint32 offset;
  gboolean is_streak; /* the next of the scout's; else the next of its leftovers */
  gboolean has_stack_copies;
  guint n_sightings;
} Finding;

/* Of a file, in a mapping. */
typedef struct
{
  guint64 time_ns;
  guint32 label;
} Sighting;

typedef struct
{
  EmbJob job;
  const EmbPerfScouts *team;
  guint64 start; /* in the file */
  guint8 *bytes; /* while it explores: its worker's, which so stay in one core's cache */
  gsize size;
  gsize end; /* of the last finding */
  EMB_COLUMN (Finding) findings;
  EMB_COLUMN (EmbPerfStreak) streaks;
  EmbColumn32 words;
  EMB_COLUMN (Sighting) sightings;
  EMB_COLUMN (guint8) leftovers; /* the records that are yet to be decoded */
  EmbPerfChainer chainer;
} Scout;

struct EmbPerfScouts
{
  EmbPerf *perf;
  EmbFile *file;
  guint64 address;
  guint64 end;
  EmbWorkers *workers;
  Scout *scouts;
  guint8 **buffers; /* for each worker */
  guint n_scouts;
  guint nearest;
};

/* Reads on until there are @size bytes. Returns whether the file had them. */
static gboolean
want (Scout *self, gsize size)
{
  const EmbPerfScouts *team = self->team;

  if (G_UNLIKELY (self->size < size) && self->start + self->size < team->end)
    self->size += emb_file_read (team->file, self->start + self->size, self->bytes + self->size,
                                 MIN (size, team->end - self->start) - self->size);
  return self->size >= size;
}

static inline G_ALWAYS_INLINE EmbPerfHeader
get_header (const Scout *self, gsize offset)
{
  return emb_perf_header_parse (self->bytes + offset, self->team->perf->big_endian);
}

static inline G_ALWAYS_INLINE EmbPerfRecord
get_record (const Scout *self, const guint8 *at, gsize offset)
{
  gboolean big_endian = self->team->perf->big_endian;

  return emb_perf_header_get_record (emb_perf_header_parse (at, big_endian), at, big_endian,
                                     self->team->address + self->start + offset);
}

static gboolean
looks_like_records (const Scout *self, gsize offset)
{
  for (guint n = 0; n < GUESS_RECORDS && offset < STRETCH_SIZE && offset != self->size; n++)
    {
      if (offset + HEADER_SIZE > self->size || !emb_perf_header_is_likely (get_header (self, offset))
          || !emb_perf_header_is_plain (get_header (self, offset)))
        return FALSE;
      offset += get_header (self, offset).size;
    }
  return TRUE;
}

/* Reads the records from `end` on. Returns how many there were: less than a handful at the end. */
static guint
preview_handful (Scout *self, Preview previews[HANDFUL])
{
  const EmbPerf *perf = self->team->perf;
  guint n = 0;

  for (; n < HANDFUL && self->end < STRETCH_SIZE && self->end + HEADER_SIZE <= self->size; n++)
    {
      EmbPerfHeader header = get_header (self, self->end);
      Preview *preview = &previews[n];
      EmbPerfRecord record;

      if (!emb_perf_header_is_possible (header) || !emb_perf_header_is_plain (header)
          || !want (self, self->end + header.size + HEADER_SIZE)
          || emb_perf_header_runs_into_zeros (header, self->bytes + self->end))
        break;

      record = get_record (self, self->bytes + self->end, self->end);
      preview->offset = self->end;
      preview->is_sample = record.type == EMB_PERF_SAMPLE
                           && emb_perf_preview_sample (perf, &record, &preview->callchain, &preview->entry);
      preview->is_decoded = record.type == EMB_PERF_SAMPLE
                                ? preview->is_sample
                                : emb_perf_preview_notice (perf, &record, &preview->entry);
      if (preview->is_sample)
        emb_perf_callchain_prefetch (&preview->callchain, perf->chains);
      self->end += header.size;
    }
  return n;
}

/* A streak's last entry must have its newest time. */
static gboolean
can_follow (const EmbPerfEntry *entry, const EmbPerfStreak *streak)
{
  guint64 last_ns = streak->last.time_ns;

  return entry->time_ns >= last_ns && (entry->time_ns != EMB_NO_TIME || last_ns == EMB_NO_TIME)
         && streak->n_entries < EMB_PERF_MAX_RUN_ENTRIES;
}

static void
add_finding (Scout *self, const Preview *preview)
{
  const EmbPerfEntry *entry = &preview->entry;

  if (!preview->is_decoded)
    {
      emb_column_append (&self->findings, (Finding){ preview->offset });
      emb_column_extend (&self->leftovers, self->bytes + preview->offset,
                         get_header (self, preview->offset).size);
      return;
    }

  if (self->findings.len >= N_ENTRANCES && emb_column_last (&self->findings).is_streak
      && can_follow (entry, &emb_column_last (&self->streaks)))
    emb_perf_streak_add (&emb_column_last (&self->streaks), &self->words, entry);
  else
    {
      emb_column_append (&self->findings, (Finding){ preview->offset, .is_streak = TRUE });
      emb_column_append (&self->streaks, emb_perf_streak_begin (&self->words, entry));
    }

  if (emb_perf_entry_has_stack_copy (entry))
    emb_column_last (&self->findings).has_stack_copies = TRUE;
  if (emb_perf_entry_is_mapping (entry))
    {
      emb_column_append (&self->sightings, (Sighting){ entry->time_ns, entry->label });
      emb_column_last (&self->findings).n_sightings++;
    }
}

static void
forget_findings (Scout *self)
{
  for (gsize i = 0; i < self->streaks.len; i++)
    emb_column_clear (&self->streaks.at[i].run);
  self->size = self->end = self->findings.len = self->streaks.len = 0;
  emb_column_recycle (&self->words);
  self->sightings.len = self->leftovers.len = 0;
}

static void
explore (EmbJob *job)
{
  Scout *self = (Scout *) job;
  EmbSharedMap *ids = &self->chainer.chains->ids, *labels = &self->team->perf->labels.numbers;
  guint8 **buffer = &self->team->buffers[job->worker];
  Preview previews[HANDFUL];
  guint n;

  forget_findings (self);
  if (*buffer == NULL)
    *buffer = g_malloc (STRETCH_SIZE + MAX_RECORD_SIZE + HEADER_SIZE);
  self->bytes = *buffer;
  want (self, STRETCH_SIZE + HEADER_SIZE);
  while (self->end < MAX_RECORD_SIZE && !looks_like_records (self, self->end))
    self->end += 8;

  emb_shared_map_enter (labels);
  emb_shared_map_enter (ids);
  do
    {
      n = preview_handful (self, previews);
      for (Preview *preview = previews; preview < previews + n; preview++)
        if (preview->is_sample)
          preview->entry.chain = emb_perf_callchain_find (&preview->callchain, self->chainer.chains);
      for (Preview *preview = previews; preview < previews + n; preview++)
        if (preview->is_sample && preview->entry.chain == 0)
          preview->entry.chain = emb_perf_callchain_intern (&preview->callchain, &self->chainer);
      for (guint i = 0; i < n; i++)
        add_finding (self, &previews[i]);
    }
  while (n == HANDFUL);
  emb_shared_map_leave (ids);
  emb_shared_map_leave (labels);
  for (gsize i = 0; i < self->streaks.len; i++)
    emb_perf_streak_finish (&self->streaks.at[i], &self->words);
}

EmbPerfScouts *
emb_perf_scouts_new (EmbPerf *perf, const EmbReader *reader, guint64 address)
{
  EmbPerfScouts *self;

  if (reader->end - reader->position < 2 * STRETCH_SIZE)
    return NULL;
  self = g_new (EmbPerfScouts, 1);
  *self = (EmbPerfScouts){
    perf,        reader->file,           address,
    reader->end, perf->builder->workers, .n_scouts = SCOUTS_PER_CORE * emb_get_n_workers ()
  };
  self->buffers = g_new0 (guint8 *, emb_get_n_workers ());
  self->scouts = g_aligned_alloc (self->n_scouts, sizeof (Scout), EMB_CACHE_LINE);
  for (guint i = 0; i < self->n_scouts; i++)
    {
      self->scouts[i] =
          (Scout){ { explore }, self, reader->position + i * STRETCH_SIZE, .chainer = { perf->chains } };
      emb_workers_start (self->workers, &self->scouts[i].job);
    }
  return self;
}

void
emb_perf_scouts_free (EmbPerfScouts *self)
{
  for (Scout *scout = self->scouts; scout < self->scouts + self->n_scouts; scout++)
    {
      emb_workers_withdraw (self->workers, &scout->job);
      forget_findings (scout);
      emb_column_clear (&scout->findings);
      emb_column_clear (&scout->streaks);
      emb_column_clear (&scout->words);
      emb_column_clear (&scout->sightings);
      emb_perf_chainer_clear (&scout->chainer);
      emb_column_clear (&scout->leftovers);
    }
  for (guint i = 0; i < emb_get_n_workers (); i++)
    g_free (self->buffers[i]);
  g_free (self->buffers);
  g_aligned_free (self->scouts);
  g_free (self);
}

static void
queue_streak (EmbPerf *perf, const Finding *finding, EmbPerfStreak *streak, const EmbColumn32 *words)
{
  if (finding->has_stack_copies)
    perf->builder->model->info.depends_on_binaries = TRUE;
  emb_perf_note_time (perf, streak->last.time_ns);
  emb_perf_queue_add_streak (&perf->queue, streak, words);
}

static void
foresee (EmbPerf *perf, const Scout *scout, gsize first, gsize n)
{
  for (gsize i = first; i < first + n; i++)
    emb_perf_machine_foresee (&perf->machine,
                              emb_perf_labels_get (&perf->labels, scout->sightings.at[i].label),
                              scout->sightings.at[i].time_ns);
}

static void
queue_findings (EmbPerf *perf, Scout *scout, gsize first, GError **error)
{
  EmbPerfStreak *streak = scout->streaks.at;
  const guint8 *leftover = scout->leftovers.at;
  gsize n_sightings = 0;

  for (gsize i = 0; i < scout->findings.len; i++)
    if (scout->findings.at[i].is_streak)
      {
        if (i >= first)
          {
            queue_streak (perf, &scout->findings.at[i], streak, &scout->words);
            foresee (perf, scout, n_sightings, scout->findings.at[i].n_sightings);
          }
        n_sightings += scout->findings.at[i].n_sightings;
        streak++;
      }
    else
      {
        EmbPerfRecord record = get_record (scout, leftover, scout->findings.at[i].offset);

        leftover += HEADER_SIZE + record.body.left;
        if (i >= first && !emb_perf_decode (perf, &record, error))
          return;
      }
}

gsize
emb_perf_scouts_take (EmbPerfScouts *self, guint64 position, GError **error)
{
  Scout *scout;

  while (position >= (scout = &self->scouts[self->nearest])->start + STRETCH_SIZE)
    {
      emb_workers_withdraw (self->workers, &scout->job);
      scout->start += self->n_scouts * STRETCH_SIZE;
      emb_workers_start (self->workers, &scout->job);
      self->nearest = (self->nearest + 1) % self->n_scouts;
    }

  /* A wrong guess may still have fallen into step. */
  emb_workers_finish (self->workers, &scout->job);
  for (gsize i = 0; i < MIN (scout->findings.len, N_ENTRANCES); i++)
    if (scout->start + scout->findings.at[i].offset == position)
      {
        queue_findings (self->perf, scout, i, error);
        return scout->end - scout->findings.at[i].offset;
      }
  return 0;
}
