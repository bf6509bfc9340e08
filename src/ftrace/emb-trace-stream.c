#include "ftrace/emb-trace-stream.h"

#include <glib/gi18n.h>
#include <kbuffer.h>
#include <sys/stat.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "ftrace/emb-trace-page.h"

#define READ_SIZE ((gsize) 64 * 1024)
#define CHUNK_COUNT_SIZE 4
#define CHUNK_HEADER_SIZE 8
#define CHUNK_PROBE_SIZE (CHUNK_HEADER_SIZE + 4)

/* An absolute stamp in a page has 59 bits, and kbuffer forgets the rest. */
#define HIGH_STAMP_BITS (G_MAXUINT64 << 59)

struct EmbTraceStream
{
  EmbTraceContainer *container;
  EmbTraceBuffer buffer;
  EmbTraceTotals *totals;
  EmbFile *file;
  guint64 file_address;  /* that the start of the file would have in the store */
  guint64 position, end; /* what is yet to be read from the file */

  guint8 *pages; /* a chunk, or a stretch of plain pages */
  gsize pages_capacity;
  gsize pages_size;
  gsize next_page;
  guint64 pages_address;

  struct kbuffer *kbuffer;
  gboolean has_page;
  guint64 high_stamp;
  EmbTraceRecord gap; /* what the next record is to say about events before it */
};

static void
set_end (EmbTraceStream *self, guint64 end)
{
  self->end = end;
  if (end > self->position && self->buffer.codec == EMB_CODEC_NONE)
    self->file_address = emb_store_add_range (self->container->builder->model->store, self->file,
                                              self->position, end - self->position)
                         - self->position;
}

void
emb_trace_stream_resume (EmbTraceStream *self)
{
  struct stat status;

  if (fstat (self->file->fd, &status) == 0)
    set_end (self, status.st_size - status.st_size % self->buffer.page_size);
}

EmbTraceStream *
emb_trace_stream_new (EmbTraceContainer *container, const EmbTraceBuffer *buffer, EmbTraceTotals *totals)
{
  EmbTraceStream *self = g_new0 (EmbTraceStream, 1);
  const EmbTraceMeta *meta = container->meta;

  self->container = container;
  self->buffer = *buffer;
  self->totals = totals;
  self->file = buffer->spool != NULL ? buffer->spool : container->file;
  self->position = buffer->offset + (buffer->codec != EMB_CODEC_NONE ? CHUNK_COUNT_SIZE : 0);
  set_end (self, MIN (buffer->offset + buffer->size, self->file->size));
  self->kbuffer = kbuffer_alloc (meta->long_size == 4 ? KBUFFER_LSIZE_4 : KBUFFER_LSIZE_8,
                                 meta->big_endian ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
  return self;
}

void
emb_trace_stream_free (EmbTraceStream *self)
{
  kbuffer_free (self->kbuffer);
  g_free (self->pages);
  g_free (self);
}

static void
count_damage (EmbTraceStream *self, guint64 size)
{
  emb_builder_count_flaw (self->container->builder, EMB_FLAW_DAMAGED_BYTES, size);
  self->gap.follows_damage = TRUE;
}

static void
advance (EmbTraceStream *self, guint64 size)
{
  self->position += size;
  self->totals->n_stored_bytes += size;
}

/* The file is shorter than when it was opened. */
static void
stop_early (EmbTraceStream *self)
{
  emb_builder_count_flaw (self->container->builder, EMB_FLAW_CUT_SHORT, self->end - self->position);
  self->position = self->end;
}

static void
make_room (EmbTraceStream *self, gsize size)
{
  if (size > self->pages_capacity)
    {
      self->totals->n_held_bytes += size - self->pages_capacity;
      self->pages_capacity = size;
      self->pages = g_realloc (self->pages, size);
    }
}

static void
read_pages (EmbTraceStream *self)
{
  gsize page_size = self->buffer.page_size;
  gsize wanted = MIN (self->end - self->position, MAX (READ_SIZE / page_size, 1) * page_size);

  make_room (self, wanted);
  self->pages_address = self->file_address + self->position;
  self->pages_size = emb_file_read (self->file, self->position, self->pages, wanted);
  advance (self, self->pages_size);
  if (self->pages_size < wanted)
    stop_early (self);
}

static gboolean
parse_chunk_header (EmbTraceStream *self, const guint8 *probe, guint32 *stored_size, guint32 *size)
{
  const guint8 *data = probe + CHUNK_HEADER_SIZE;

  *stored_size = emb_load (probe, 4, self->container->meta->big_endian);
  *size = emb_load (probe + 4, 4, self->container->meta->big_endian);
  return *stored_size >= 4 && *stored_size <= EMB_MAX_CHUNK_SIZE && *size > 0
         && *size % self->buffer.page_size == 0
         && (self->buffer.codec == EMB_CODEC_ZSTD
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
      gsize n = emb_file_read (self->container->file, self->position, window,
                               MIN (sizeof window, self->end - self->position));
      gsize i = 0;

      while (i + CHUNK_PROBE_SIZE <= n
             && !(found = parse_chunk_header (self, window + i, &stored_size, &size)))
        i++;
      advance (self, n < CHUNK_PROBE_SIZE ? self->end - self->position : i);
    }
  count_damage (self, self->position - start);
}

static gboolean
read_chunk (EmbTraceStream *self, GError **error)
{
  EmbTraceContainer *container = self->container;
  EmbTraceTotals *totals = self->totals;
  g_autoptr (GBytes) stored = NULL;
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
  if (self->position + CHUNK_HEADER_SIZE + stored_size > self->end)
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
  totals->n_inflated_bytes += size;
  if (!emb_check_expansion (container->file->size, totals->n_inflated_bytes,
                            container->builder->model->rows.time.len, error))
    return FALSE;

  make_room (self, size);
  stored = emb_file_dup_range (container->file, self->position + CHUNK_HEADER_SIZE, stored_size);
  if (emb_inflate (self->buffer.codec, stored, self->pages, size))
    {
      self->pages_size = size;
      self->pages_address =
          emb_store_add_chunk (container->builder->model->store, container->file, self->buffer.codec,
                               self->position + CHUNK_HEADER_SIZE, stored_size, size);
    }
  else
    count_damage (self, CHUNK_HEADER_SIZE + stored_size);
  advance (self, CHUNK_HEADER_SIZE + stored_size);
  return TRUE;
}

static void
load_page (EmbTraceStream *self)
{
  const EmbTraceMeta *meta = self->container->meta;
  guint8 *bytes = self->pages + self->next_page;
  gsize size = MIN (self->buffer.page_size, self->pages_size - self->next_page);
  EmbTracePage page = emb_trace_page_check (emb_cursor (bytes, size, meta->big_endian),
                                            self->buffer.page_size, meta->long_size);

  self->next_page += size;
  self->gap.follows_loss |= page.follows_loss;
  self->gap.n_lost += page.n_lost;
  if (page.damaged_size > 0)
    count_damage (self, page.damaged_size);

  self->has_page = page.sound_size > 0;
  if (self->has_page)
    {
      self->high_stamp = page.first_stamp & HIGH_STAMP_BITS;
      emb_trace_page_seal (&page, bytes, meta->big_endian, meta->long_size);
      kbuffer_load_subbuffer (self->kbuffer, bytes);
    }
}

gboolean
emb_trace_stream_next (EmbTraceStream *self, EmbTraceRecord *record, GError **error)
{
  unsigned long long stamp = 0;
  const guint8 *data = self->has_page ? kbuffer_next_event (self->kbuffer, &stamp) : NULL;
  gsize size;

  while (data == NULL)
    {
      self->has_page = FALSE;
      if (self->next_page < self->pages_size)
        {
          load_page (self);
          data = self->has_page ? kbuffer_read_event (self->kbuffer, &stamp) : NULL;
          continue;
        }
      self->next_page = self->pages_size = 0;
      if (self->position >= self->end)
        {
          /* No record follows to tell of this loss. */
          emb_builder_count_flaw (self->container->builder,
                                  self->gap.n_lost > 0 ? EMB_FLAW_LOST_EVENTS : EMB_FLAW_LOST_UNCOUNTED,
                                  MAX (self->gap.n_lost, (guint64) self->gap.follows_loss));
          self->gap =
              (EmbTraceRecord){ .follows_damage = self->gap.follows_loss || self->gap.follows_damage };
          return FALSE;
        }
      if (self->buffer.codec == EMB_CODEC_NONE)
        read_pages (self);
      else if (!read_chunk (self, error))
        return FALSE;
    }

  size = kbuffer_event_size (self->kbuffer);
  *record = self->gap;
  record->time_ns =
      emb_trace_clock_convert (&self->container->clock, self->buffer.cpu, stamp | self->high_stamp);
  record->payload = emb_cursor (data, size, self->container->meta->big_endian);
  record->span = emb_span (self->pages_address + (data - self->pages), size);
  self->gap = (EmbTraceRecord){ 0 };
  return TRUE;
}
