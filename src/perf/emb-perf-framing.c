/* Cuts bytes into records: plain ones, those inside compressed ones, and those that follow damage. */
#include "perf/emb-perf.h"

#include <zstd.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "perf/emb-perf-header.h"
#include "perf/emb-perf-scouts.h"

#define HEADER_SIZE EMB_PERF_RECORD_HEADER_SIZE
#define INFLATED_SIZE ((gsize) 256 * 1024)
#define PROGRESS_BYTES ((guint64) 1024 * 1024)
#define ROUND_MARGIN_NS 50000000
#define STREAM_UPDATE_US (100 * G_TIME_SPAN_MILLISECOND)

/* How many records in a row must look right before reading goes on after damage. */
#define RESUME_RECORDS 3

/* How many plain ones in a row make it worth sending scouts, the first time. */
#define SCOUTING_RECORDS 64

typedef struct
{
  EmbPerf *perf;
  EmbReader *reader;
  guint64 address; /* that the start of the file would have in the store */
  GError *error;

  /* All compressed records of a file continue one zstd stream, whose output breaks records anywhere. */
  ZSTD_DStream *zstd;
  guint8 *inflated;
  gsize n_unread;
  gboolean is_zstd_broken;
  guint64 n_inflated_bytes;

  /* For a file */
  EmbPerfScouts *scouts;
  guint64 n_plain_records;
  guint n_recalls; /* of the scouts, each of which wasted their work */

  /* For a stream */
  gint64 round_began_us;   /* 0 between rounds */
  guint64 round_length_ns; /* how long the last one took to arrive */
  guint64 released_ns;
  gint64 next_update_us;
} Framer;

static EmbPerfHeader
parse_header (const Framer *self, const guint8 *at)
{
  return emb_perf_header_parse (at, self->perf->big_endian);
}

static void
count (Framer *self, EmbFlaw flaw, guint64 amount)
{
  emb_builder_count_flaw (self->perf->builder, flaw, amount);
}

static gboolean
can_resume (Framer *self)
{
  EmbReader *reader = self->reader;
  gsize offset = 0;

  for (guint n = 0; n < RESUME_RECORDS; n++)
    {
      EmbPerfHeader header;

      if (!emb_reader_want (reader, offset + HEADER_SIZE))
        return n > 0 && reader->left >= offset;
      header = parse_header (self, reader->at + offset);
      if (!emb_perf_header_is_likely (header))
        return FALSE;
      offset += header.size;
    }
  return TRUE;
}

/* What memory is taken up with, in units of about one record. */
static guint64
count_held (const EmbPerf *perf)
{
  return perf->queue.n_entries + perf->queue.runs.len + perf->labels.labels.len
         + emb_perf_chains_count (perf->chains) / 2 + perf->stat.round.len
         + perf->builder->model->counters.readings.len;
}

static gboolean
report_progress (Framer *self)
{
  EmbPerf *perf = self->perf;
  double done = (double) (perf->done_size + self->reader->position);

  perf->builder->n_pending = count_held (perf);
  return emb_builder_progress (
      perf->builder, perf->total_size > 0 ? EMB_PERF_DECODE_SHARE * done / (double) perf->total_size : -1,
      &self->error);
}

static void
skip_damage (Framer *self)
{
  guint64 start = self->reader->position;

  do
    emb_reader_consume (self->reader, 1);
  while (emb_reader_want (self->reader, 1) && !can_resume (self)
         && (self->reader->position % PROGRESS_BYTES != 0 || report_progress (self)));

  count (self, EMB_FLAW_DAMAGED_BYTES, self->reader->position - start);
  self->is_zstd_broken |= self->zstd != NULL;
}

static void
decode_inflated (Framer *self, gsize size)
{
  gsize offset = 0;

  while (self->error == NULL && size - offset >= HEADER_SIZE)
    {
      EmbPerfHeader header = parse_header (self, self->inflated + offset);
      EmbPerfRecord record =
          emb_perf_header_get_record (header, self->inflated + offset, self->perf->big_endian, 0);

      self->is_zstd_broken = !emb_perf_header_is_possible (header);
      if (self->is_zstd_broken || header.size > size - offset)
        break;
      emb_perf_decode (self->perf, &record, &self->error);

      offset += header.size;
    }
  self->n_unread = size - offset;
  memmove (self->inflated, self->inflated + offset, self->n_unread);
}

static void
inflate (Framer *self, EmbCursor bytes)
{
  ZSTD_inBuffer input = { bytes.at, emb_count_sound_bytes (bytes.at, bytes.left), 0 };
  gboolean has_more = TRUE;

  if (self->zstd == NULL)
    {
      self->zstd = ZSTD_createDStream ();
      self->inflated = g_malloc (INFLATED_SIZE);
    }

  self->is_zstd_broken |= bytes.failed;

  while (has_more && !self->is_zstd_broken && self->error == NULL)
    {
      ZSTD_outBuffer output = { self->inflated, INFLATED_SIZE, self->n_unread };

      self->is_zstd_broken = ZSTD_isError (ZSTD_decompressStream (self->zstd, &output, &input));
      if (self->is_zstd_broken)
        break;
      has_more = input.pos < input.size || output.pos == output.size;
      self->n_inflated_bytes += output.pos - self->n_unread;
      if (emb_check_expansion (self->perf->done_size + self->reader->position, self->n_inflated_bytes,
                               count_held (self->perf), &self->error))
        decode_inflated (self, output.pos);
    }
  /* Everything later in the stream builds on what was lost. */
  self->is_zstd_broken |= input.size < bytes.left;
  if (self->is_zstd_broken)
    count (self, EMB_FLAW_DAMAGED_BYTES, MAX (bytes.left, 1));
}

static void
read_tracing_data (Framer *self, EmbPerfHeader header, EmbCursor body)
{
  EmbReader *reader = self->reader;
  gsize size = emb_cursor_u32 (&body);
  g_autoptr (GBytes) data = NULL;

  /* perf puts the data behind the record, and simpleperf inside it. */
  if (header.size > 16)
    data = g_bytes_new (body.at, MIN (size, body.left));
  else if (size <= EMB_MAX_SECTION_SIZE)
    {
      emb_reader_want (reader, size);
      data = g_bytes_new (reader->at, MIN (size, reader->left));
      emb_reader_consume (reader, g_bytes_get_size (data));
    }
  if (data == NULL || g_bytes_get_size (data) == 0
      || !emb_perf_read_feature (self->perf, EMB_PERF_FEATURE_TRACING_DATA, data))
    count (self, EMB_FLAW_DAMAGED_METADATA, 1);
}

static void
time_round (Framer *self, EmbPerfHeader header)
{
  if (self->round_began_us == 0)
    self->round_began_us = g_get_monotonic_time ();
  if (header.type == EMB_PERF_FINISHED_ROUND)
    {
      self->round_length_ns = (g_get_monotonic_time () - self->round_began_us) * 1000 + ROUND_MARGIN_NS;
      self->round_began_us = 0;
    }
}

static void
direct_scouts (Framer *self, EmbPerfHeader header)
{
  if (!emb_perf_header_is_plain (header))
    {
      self->n_plain_records = 0;
      self->n_recalls += self->scouts != NULL;
      g_clear_pointer (&self->scouts, emb_perf_scouts_free);
    }
  else if (++self->n_plain_records == (guint64) SCOUTING_RECORDS << self->n_recalls
           && self->perf->copier == NULL)
    self->scouts = emb_perf_scouts_new (self->perf, self->reader, self->address);
}

static void
take_record (Framer *self, EmbPerfHeader header)
{
  EmbReader *reader = self->reader;
  EmbPerfRecord record =
      emb_perf_header_get_record (header, reader->at, self->perf->big_endian,
                                  reader->file != NULL ? self->address + reader->position : 0);
  guint64 size;

  if (reader->file == NULL)
    time_round (self, header);
  else
    direct_scouts (self, header);
  emb_reader_consume (reader, header.size);
  switch (header.type)
    {
    case EMB_PERF_COMPRESSED:
      inflate (self, record.body);
      break;
    case EMB_PERF_COMPRESSED2:
      inflate (self, emb_cursor_blob (&record.body, 8));
      break;
    case EMB_PERF_HEADER_TRACING_DATA:
      read_tracing_data (self, header, record.body);
      break;
    case EMB_PERF_AUXTRACE:
      if (self->perf->copier != NULL)
        emb_perf_decode (self->perf, &record, &self->error);
      size = emb_cursor_u64 (&record.body);
      count (self, EMB_FLAW_AUX_BYTES, size);
      if (!emb_reader_skip (reader, size))
        count (self, EMB_FLAW_CUT_SHORT, 1);
      break;
    default:
      emb_perf_decode (self->perf, &record, &self->error);
      break;
    }
}

static gboolean
runs_into_zeros (Framer *self, EmbPerfHeader header)
{
  EmbReader *reader = self->reader;

  if (reader->file != NULL)
    emb_reader_want (reader, header.size + HEADER_SIZE);
  return reader->left >= header.size + HEADER_SIZE && emb_perf_header_runs_into_zeros (header, reader->at);
}

/* Takes one record, or many that scouts have prepared. Returns FALSE at the end. */
static gboolean
take_next (Framer *self)
{
  EmbReader *reader = self->reader;
  gsize n_scouted =
      self->scouts != NULL ? emb_perf_scouts_take (self->scouts, reader->position, &self->error) : 0;
  EmbPerfHeader header;

  if (n_scouted > 0)
    {
      emb_reader_seek (reader, reader->position + n_scouted);
      return TRUE;
    }
  if (!emb_reader_want (reader, HEADER_SIZE))
    return FALSE;
  header = parse_header (self, reader->at);
  if (emb_perf_header_is_possible (header) && !emb_reader_want (reader, header.size))
    return FALSE;
  if (!emb_perf_header_is_possible (header) || runs_into_zeros (self, header))
    skip_damage (self);
  else if (self->error == NULL)
    take_record (self, header);
  return TRUE;
}

/* Shows what has arrived of a stream, up to @limit_ns. */
static void
update_listener (Framer *self, guint64 limit_ns)
{
  EmbPerf *perf = self->perf;
  const EmbListener *listener = &perf->builder->listener;

  if (listener->pause == NULL || self->error != NULL)
    return;
  if (limit_ns > self->released_ns && !emb_perf_replay (perf, limit_ns, &self->error))
    return;
  self->released_ns = MAX (self->released_ns, limit_ns);
  self->next_update_us = g_get_monotonic_time () + STREAM_UPDATE_US;
  listener->pause (listener->data);
}

/* The next round may be many seconds away. It can only bring records older than this round's if they were
 * written while this one was being sent. */
static void
on_idle (gpointer data)
{
  Framer *self = data;
  const EmbPerf *perf = self->perf;

  update_listener (self,
                   MAX (perf->settled_ns, perf->round_ns - MIN (perf->round_ns, self->round_length_ns)));
}

gboolean
emb_perf_read_records (EmbPerf *perf, EmbReader *reader, GError **error)
{
  Framer self = { perf, reader,
                  .address = reader->file != NULL
                                 ? emb_store_add_range (perf->builder->model->store, reader->file,
                                                        reader->position, reader->end - reader->position)
                                       - reader->position
                                 : 0 };
  const guint64 *flaws = perf->builder->model->quality.counts;
  guint64 next_progress = 0;

  reader->on_idle = on_idle;
  reader->idle_data = &self;
  while (
      self.error == NULL
      && !emb_builder_has_enough (perf->builder, perf->done_size + reader->position + self.n_inflated_bytes)
      && take_next (&self))
    {

      if (reader->position >= next_progress && self.error == NULL)
        {
          next_progress = reader->position + PROGRESS_BYTES;
          if (report_progress (&self) && reader->file == NULL
              && g_get_monotonic_time () >= self.next_update_us)
            update_listener (&self, perf->settled_ns);
        }
    }
  reader->on_idle = NULL;
  g_clear_pointer (&self.scouts, emb_perf_scouts_free);

  if ((reader->left > 0 || (self.n_unread > 0 && !self.is_zstd_broken) || emb_reader_has_shrunk (reader))
      && !perf->builder->model->info.is_excerpt && flaws[EMB_FLAW_CUT_SHORT] == 0
      && flaws[EMB_FLAW_UNFINISHED] == 0)
    count (&self, EMB_FLAW_CUT_SHORT, 1);
  ZSTD_freeDStream (self.zstd);
  g_free (self.inflated);
  if (self.error != NULL)
    g_propagate_error (error, self.error);
  return self.error == NULL;
}
