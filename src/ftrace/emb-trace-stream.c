#include "ftrace/emb-trace-stream.h"

#include <glib/gi18n.h>
#include <sys/stat.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "base/emb-parallel.h"

#define CHUNK_COUNT_SIZE 4
#define CHUNK_PROBE_SIZE (EMB_TRACE_CHUNK_HEADER_SIZE + 4)

/* The streams share this much for each core, and twice more, among the batches that they read ahead. */
#define LOOKAHEAD_SIZE ((gsize) 256 * 1024)

#define MIN_BATCH_SIZE ((gsize) 32 * 1024)
#define MAX_BATCH_SIZE ((gsize) 128 * 1024)

static EmbBuilder *
get_builder (const EmbTraceStream *self)
{
  return self->streams->container->builder;
}

static gsize
get_lookahead (const EmbTraceStream *self)
{
  gsize size =
      MIN (LOOKAHEAD_SIZE * (emb_get_n_workers () + 2), emb_trace_get_greatest_lead (get_builder (self)));

  return MAX (size / self->streams->container->buffers.len, MIN_BATCH_SIZE);
}

static gsize
get_batch_size (const EmbTraceStream *self)
{
  return MAX (MIN (get_lookahead (self), MAX_BATCH_SIZE) / self->buffer->page_size, 1)
         * self->buffer->page_size;
}

static void
set_end (EmbTraceStream *self, guint64 end)
{
  self->end = end;
  if (end > self->position && self->buffer->codec == EMB_CODEC_NONE)
    self->file_address = emb_store_add_range (get_builder (self)->model->store, self->file, self->position,
                                              end - self->position)
                         - self->position;
}

void
emb_trace_stream_resume (EmbTraceStream *self)
{
  struct stat status;

  if (fstat (self->file->fd, &status) == 0)
    set_end (self, status.st_size - status.st_size % self->buffer->page_size);
}

EmbTraceStream *
emb_trace_stream_new (EmbTraceStreams *streams, const EmbTraceBuffer *buffer)
{
  EmbTraceStream *self = g_new0 (EmbTraceStream, 1);
  self->streams = streams;
  self->buffer = buffer;
  self->file = buffer->spool != NULL ? buffer->spool : streams->container->file;
  self->position = buffer->offset + (buffer->codec != EMB_CODEC_NONE ? CHUNK_COUNT_SIZE : 0);
  set_end (self, MIN (buffer->offset + buffer->size, self->file->size));
  return self;
}

void
emb_trace_streams_clear (EmbTraceStreams *self)
{
  g_slist_free_full (self->spare, (GDestroyNotify) emb_trace_batch_free);
  g_free (self->routines);
}

void
emb_trace_stream_free (EmbTraceStream *self)
{
  for (const GList *link = self->ahead.head; link != NULL; link = link->next)
    emb_workers_withdraw (get_builder (self)->workers, link->data);
  g_queue_clear_full (&self->ahead, (GDestroyNotify) emb_trace_batch_free);
  g_queue_clear_full (&self->out, (GDestroyNotify) emb_trace_batch_free);
  g_free (self);
}

static void
advance (EmbTraceStream *self, guint64 size)
{
  self->position += size;
  self->streams->n_stored_bytes += size;
}

/* The file is shorter than when it was opened. */
static void
stop_early (EmbTraceStream *self)
{
  emb_builder_count_flaw (get_builder (self), EMB_FLAW_CUT_SHORT, self->end - self->position);
  self->position = self->end;
}

static void
add_piece (EmbTraceStream *self, EmbTraceBatch *batch, EmbTracePiece piece, guint64 address)
{
  if (batch->pieces.len == 0)
    batch->address = address;
  piece.follows_damage = self->has_skipped;
  self->has_skipped = FALSE;
  emb_column_append (&batch->pieces, piece);
  batch->size += piece.size;
  self->n_bytes_ahead += piece.size;
  self->streams->n_held_bytes += piece.size;
  self->streams->n_inflated_bytes += piece.size;
  advance (self, piece.offset + piece.stored_size - self->position);
}

static void
add_pages (EmbTraceStream *self, EmbTraceBatch *batch)
{
  guint32 size = MIN (self->end - self->position, get_batch_size (self));

  add_piece (self, batch, (EmbTracePiece){ self->position, size, size }, self->file_address + self->position);
}

static gboolean
parse_chunk_header (EmbTraceStream *self, const guint8 *probe, guint32 *stored_size, guint32 *size)
{
  const guint8 *data = probe + EMB_TRACE_CHUNK_HEADER_SIZE;

  *stored_size = emb_load (probe, 4, self->streams->container->meta->big_endian);
  *size = emb_load (probe + 4, 4, self->streams->container->meta->big_endian);
  return *stored_size >= 4 && *stored_size <= EMB_MAX_CHUNK_SIZE && *size > 0
         && *size % self->buffer->page_size == 0
         && (self->buffer->codec == EMB_CODEC_ZSTD
                 ? memcmp (data, "\x28\xb5\x2f\xfd", 4) == 0
                 : (data[0] & 15) == 8 && emb_load (data, 2, TRUE) % 31 == 0);
}

/* Moves to the next thing that looks like a chunk, or to the end. */
static void
skip_damage (EmbTraceStream *self)
{
  guint64 start = self->position;
  guint32 stored_size, size;
  gboolean found = FALSE;

  advance (self, 1);
  while (!found && self->position < self->end)
    {
      guint8 window[4096];
      gsize n = emb_file_read (self->streams->container->file, self->position, window,
                               MIN (sizeof window, self->end - self->position));
      gsize i = 0;

      while (i + CHUNK_PROBE_SIZE <= n
             && !(found = parse_chunk_header (self, window + i, &stored_size, &size)))
        i++;
      advance (self, n < CHUNK_PROBE_SIZE ? self->end - self->position : i);
    }
  emb_builder_count_flaw (get_builder (self), EMB_FLAW_DAMAGED_BYTES, self->position - start);
  self->has_skipped = TRUE;
}

static gboolean
add_chunk (EmbTraceStream *self, EmbTraceBatch *batch, GError **error)
{
  EmbTraceContainer *container = self->streams->container;
  EmbTraceStreams *totals = self->streams;
  guint8 probe[CHUNK_PROBE_SIZE];
  guint32 stored_size, size;

  if (self->end - self->position <= CHUNK_COUNT_SIZE)
    {
      self->position = self->end;
      return TRUE;
    }
  if (emb_file_read (container->file, self->position, probe, sizeof probe) < sizeof probe)
    {
      stop_early (self);
      return TRUE;
    }
  if (!parse_chunk_header (self, probe, &stored_size, &size))
    {
      skip_damage (self);
      return TRUE;
    }
  if (self->position + EMB_TRACE_CHUNK_HEADER_SIZE + stored_size > self->end)
    {
      if (self->end == container->file->size)
        stop_early (self);
      else
        skip_damage (self);
      return TRUE;
    }

  if (size > EMB_MAX_CHUNK_SIZE
      || totals->n_held_bytes + size > 4 * EMB_MAX_CHUNK_SIZE + 16 * container->file->size)
    return emb_fail (error, EMB_ERROR_LIMIT,
                     _ ("The trace’s compressed chunks are larger than the limit of %d MiB."),
                     (int) (EMB_MAX_CHUNK_SIZE / EMB_MIB));
  if (!emb_check_expansion (container->file->size, totals->n_inflated_bytes + size,
                            container->builder->n_rows, error))
    return FALSE;

  add_piece (self, batch, (EmbTracePiece){ self->position + EMB_TRACE_CHUNK_HEADER_SIZE, stored_size, size },
             emb_store_add_chunk (container->builder->model->store, container->file, self->buffer->codec,
                                  self->position + EMB_TRACE_CHUNK_HEADER_SIZE, stored_size, size));
  return TRUE;
}

static EmbTraceBatch *
get_empty_batch (EmbTraceStream *self)
{
  EmbTraceStreams *streams = self->streams;
  EmbTraceBatch *batch = streams->spare != NULL ? streams->spare->data
                                                : emb_trace_batch_new (streams->container, streams->routines);

  streams->spare = g_slist_remove (streams->spare, batch);
  batch->stream = self;
  batch->buffer = self->buffer;
  batch->file = self->file;
  batch->next = NULL;
  batch->pieces.len = batch->size = 0;
  return batch;
}

/* Gives the workers the next batches. */
static void
look_ahead (EmbTraceStream *self, GError **error)
{
  while (self->position < self->end && *error == NULL && self->n_bytes_ahead < get_lookahead (self))
    {
      EmbTraceBatch *batch = get_empty_batch (self);

      if (self->buffer->codec == EMB_CODEC_NONE)
        add_pages (self, batch);
      else
        while (self->position < self->end && batch->size < get_batch_size (self)
               && add_chunk (self, batch, error))
          continue;
      g_queue_push_tail (&self->ahead, batch);
      emb_workers_start (get_builder (self)->workers, &batch->job);
    }
}

/* A file may have chunks so large that no more of them should be held than need be. */
static gboolean
is_huge (const EmbTraceBatch *batch)
{
  return batch->size > 8 * MAX_BATCH_SIZE;
}

static void
put_aside (EmbTraceStreams *self, EmbTraceBatch *batch)
{
  self->n_held_bytes -= batch->size;
  if (is_huge (batch))
    emb_trace_batch_free (batch);
  else
    self->spare = g_slist_prepend (self->spare, batch);
}

static EmbTraceBatch *
take_batch (EmbTraceStream *self, GError **error)
{
  EmbTraceBatch *batch;

  look_ahead (self, error);
  if (*error != NULL || (batch = g_queue_pop_head (&self->ahead)) == NULL)
    return NULL;
  self->n_bytes_ahead -= batch->size;
  if (!is_huge (batch))
    look_ahead (self, error);
  emb_workers_finish (get_builder (self)->workers, &batch->job);
  emb_builder_count_flaw (get_builder (self), EMB_FLAW_DAMAGED_BYTES, batch->damaged_size);
  emb_builder_count_flaw (get_builder (self), EMB_FLAW_CUT_SHORT, batch->missing_size);
  if (batch->missing_size > 0)
    stop_early (self);
  batch->gap = self->gap;
  self->gap = emb_trace_batch_get_gap (batch, batch->records.len);
  return batch;
}

EmbTraceBatch *
emb_trace_stream_get_next (EmbTraceStream *self, EmbTraceBatch *batch, GError **error)
{
  EmbTraceBatch *next;

  if (batch != NULL && batch->next != NULL)
    return batch->next;
  while ((next = take_batch (self, error)) != NULL && next->records.len == 0)
    put_aside (self->streams, next);
  if (next != NULL)
    {
      emb_trace_batch_join (batch, next);
      g_queue_push_tail (&self->out, next);
      return next;
    }

  /* No record follows to tell of this loss. */
  emb_builder_count_flaw (get_builder (self),
                          self->gap.n_lost > 0 ? EMB_FLAW_LOST_EVENTS : EMB_FLAW_LOST_UNCOUNTED,
                          MAX (self->gap.n_lost, (guint64) self->gap.is_loss));
  self->gap = (EmbTraceGap){ .is_damage = self->gap.is_loss || self->gap.is_damage };
  return NULL;
}

void
emb_trace_stream_release (EmbTraceStream *self)
{
  put_aside (self->streams, g_queue_pop_head (&self->out));
}
