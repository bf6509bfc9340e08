#include "perf/emb-perf-scouts.h"

#include "base/emb-parallel.h"
#include "base/emb-workers.h"
#include "perf/emb-perf-header.h"

#define HEADER_SIZE EMB_PERF_RECORD_HEADER_SIZE
#define STRETCH_SIZE ((gsize) 256 * 1024)
#define MAX_RECORD_SIZE ((gsize) 65536)
#define SCOUTS_PER_CORE 2
#define PREFETCH_DISTANCE 12
#define PREFETCH_SIZE 1024

/* How many records in a row must look right for a guess. */
#define GUESS_RECORDS 3

typedef struct
{
  EmbPerfEntry entry; /* its slot is 0 if the record is yet to be decoded */
  guint64 hash, callers_hash;
  guint64 ip;
  guint32 offset;
  guint32 leaf_kind;
} Finding;

typedef struct
{
  EmbJob job;
  const EmbPerfScouts *team;
  guint64 start; /* in the file */
  guint8 *bytes;
  gsize size;
  gsize end; /* of the last finding */
  EMB_COLUMN (Finding) findings;
} Scout;

struct EmbPerfScouts
{
  EmbPerf *perf;
  EmbFile *file;
  guint64 address;
  guint64 end;
  EmbWorkers *workers;
  Scout *scouts;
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
get_record (const Scout *self, gsize offset)
{
  return emb_perf_header_get_record (get_header (self, offset), self->bytes + offset,
                                     self->team->perf->big_endian,
                                     self->team->address + self->start + offset);
}

static gboolean
looks_like_records (const Scout *self, gsize offset)
{
  for (guint n = 0; n < GUESS_RECORDS; n++)
    {
      if (offset + HEADER_SIZE > self->size || !emb_perf_header_is_likely (get_header (self, offset))
          || !emb_perf_header_is_plain (get_header (self, offset)))
        return FALSE;
      offset += get_header (self, offset).size;
    }
  return TRUE;
}

static void
add_finding (Scout *self, gsize offset)
{
  EmbPerfRecord record = get_record (self, offset);
  Finding *finding = emb_column_add (&self->findings, 1);

  EmbPerfRawChain chain;

  if (record.type != EMB_PERF_SAMPLE
      || !emb_perf_preview_sample (self->team->perf, &record, &chain, &finding->entry)
      || chain.leaf.kind == 0)
    {
      *finding = (Finding){ .offset = offset };
      return;
    }
  finding->hash = chain.hash;
  finding->callers_hash = chain.callers_hash;
  finding->ip = chain.leaf.address;
  finding->offset = offset;
  finding->leaf_kind = chain.leaf.kind;
}

static void
explore (EmbJob *job)
{
  Scout *self = (Scout *) job;
  gsize offset = 0;

  self->size = 0;
  emb_job_recycle (&self->findings);
  want (self, STRETCH_SIZE + HEADER_SIZE);
  while (offset < MAX_RECORD_SIZE && !looks_like_records (self, offset))
    offset += 8;

  while (offset < STRETCH_SIZE && offset + HEADER_SIZE <= self->size)
    {
      EmbPerfHeader header = get_header (self, offset);

      if (!emb_perf_header_is_possible (header) || !emb_perf_header_is_plain (header)
          || !want (self, offset + header.size + HEADER_SIZE)
          || emb_perf_header_runs_into_zeros (header, self->bytes + offset))
        break;
      for (gsize at = 0; at < MIN (header.size, PREFETCH_SIZE); at += EMB_CACHE_LINE)
        __builtin_prefetch (self->bytes + offset + PREFETCH_SIZE + at);
      add_finding (self, offset);
      offset += header.size;
    }
  self->end = offset;
}

EmbPerfScouts *
emb_perf_scouts_new (EmbPerf *perf, const EmbReader *reader, guint64 address)
{
  EmbPerfScouts *self;

  if (reader->end - reader->position < 2 * STRETCH_SIZE)
    return NULL;
  self = g_new (EmbPerfScouts, 1);
  *self =
      (EmbPerfScouts){ perf,        reader->file,       address,
                       reader->end, emb_workers_new (), .n_scouts = SCOUTS_PER_CORE * emb_get_n_workers () };
  self->scouts = g_aligned_alloc (self->n_scouts, sizeof (Scout), EMB_CACHE_LINE);
  for (guint i = 0; i < self->n_scouts; i++)
    {
      self->scouts[i] = (Scout){ { explore },
                                 self,
                                 reader->position + i * STRETCH_SIZE,
                                 g_malloc (STRETCH_SIZE + MAX_RECORD_SIZE + HEADER_SIZE) };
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
      emb_column_clear (&scout->findings);
      g_free (scout->bytes);
    }
  emb_workers_free (self->workers);
  g_aligned_free (self->scouts);
  g_free (self);
}

static void
queue_findings (EmbPerf *perf, Scout *scout, gsize first, GError **error)
{
  const Finding *findings = scout->findings.at;

  for (gsize i = first; i < scout->findings.len; i++)
    {
      EmbPerfEntry entry = findings[i].entry;
      EmbPerfRecord record;

      if (i + PREFETCH_DISTANCE < scout->findings.len)
        {
          __builtin_prefetch (&findings[MIN (i + (gsize) 2 * PREFETCH_DISTANCE, scout->findings.len)]);
          emb_perf_chains_prefetch_leaf (&perf->chains, findings[i + PREFETCH_DISTANCE].hash,
                                         findings[i + PREFETCH_DISTANCE].callers_hash);
        }
      if (entry.slot != 0)
        entry.chain =
            emb_perf_chains_intern_leaf (&perf->chains, findings[i].hash, findings[i].callers_hash,
                                         (EmbPerfStep){ findings[i].ip, .kind = findings[i].leaf_kind });
      if (entry.chain != 0)
        {
          emb_perf_queue_sample (perf, &entry);
          continue;
        }
      record = get_record (scout, findings[i].offset);
      if (!emb_perf_decode (perf, &record, error))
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
  for (gsize i = 0; i < MIN (scout->findings.len, GUESS_RECORDS + 1); i++)
    if (scout->start + scout->findings.at[i].offset == position)
      {
        queue_findings (self->perf, scout, i, error);
        return scout->end - scout->findings.at[i].offset;
      }
  return 0;
}
