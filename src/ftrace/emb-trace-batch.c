#include "ftrace/emb-trace-batch.h"

#include <kbuffer.h>

#include "ftrace/emb-trace-page.h"

/* An absolute stamp in a page has 59 bits, and kbuffer forgets the rest. */
#define HIGH_STAMP_BITS (G_MAXUINT64 << 59)

static EmbTraceGap *
get_gap (EmbTraceBatch *self)
{
  if (self->gaps.len == 0 || emb_column_last (&self->gaps).record != self->records.len)
    emb_column_append (&self->gaps, (EmbTraceGap){ self->records.len });
  return &emb_column_last (&self->gaps);
}

static void
add_damage (EmbTraceBatch *self, guint64 size)
{
  self->damaged_size += size;
  get_gap (self)->is_damage = TRUE;
}

static inline void
add_note (EmbTraceBatch *self, EmbTraceRecord *record, EmbCursor payload)
{
  const EmbTraceRoutine *routine = __atomic_load_n (&self->routines[record->id], __ATOMIC_ACQUIRE);

  record->note = EMB_NO_NOTE;
  if (G_UNLIKELY (routine == NULL || payload.left < EMB_TRACE_HEAD_SIZE || record->time_ns == EMB_NO_TIME
                  || self->notes.len == EMB_NO_NOTE))
    emb_column_append (&self->surprises, record - self->records.at);
  else if (routine->sched.role != EMB_SCHED_OTHER || routine->names.tids[0] != NULL)
    {
      EmbTraceNote *note = emb_column_add (&self->notes, 1);

      emb_prefetch_to_write (note);
      record->note = note - self->notes.at;
      emb_sched_fields_hash (&routine->names, &payload, note->name_hashes);
      emb_sched_cue_read (&note->cue, &routine->sched, &payload);
    }
}

static void
add_records (EmbTraceBatch *self, guint8 *page, guint64 high_stamp)
{
  const EmbTraceClock *clock = &self->container->clock;
  gboolean big_endian = self->container->meta->big_endian;
  gboolean converts = !emb_trace_clock_is_identity (clock);
  unsigned long long stamp = 0;

  kbuffer_load_subbuffer (self->kbuffer, page);
  for (const guint8 *data = kbuffer_read_event (self->kbuffer, &stamp); data != NULL;
       data = kbuffer_next_event (self->kbuffer, &stamp))
    {
      guint32 size = kbuffer_event_size (self->kbuffer);

      EmbTraceRecord *record = emb_column_add (&self->records, 1);

      record->time_ns = converts ? emb_trace_clock_convert (clock, self->buffer->cpu, stamp | high_stamp)
                                 : stamp | high_stamp;
      emb_prefetch_to_write (record);
      record->offset = data - self->bytes;
      record->size = size;
      record->tid =
          size >= EMB_TRACE_HEAD_SIZE ? (gint32) emb_load (data + EMB_TRACE_TID_OFFSET, 4, big_endian) : 0;
      record->id = size >= 2 ? emb_load (data, 2, big_endian) : 0;
      add_note (self, record, emb_cursor (data, size, big_endian));
    }
}

static void
add_page (EmbTraceBatch *self, guint8 *bytes, gsize size)
{
  const EmbTraceMeta *meta = self->container->meta;
  EmbTracePage page = emb_trace_page_check (emb_cursor (bytes, size, meta->big_endian),
                                            self->buffer->page_size, meta->long_size);

  if (page.follows_loss)
    {
      get_gap (self)->is_loss = TRUE;
      get_gap (self)->n_lost += page.n_lost;
    }
  if (page.damaged_size > 0)
    add_damage (self, page.damaged_size);
  if (page.sound_size > 0)
    {
      emb_trace_page_seal (&page, bytes, meta->big_endian, meta->long_size);
      add_records (self, bytes, page.first_stamp & HIGH_STAMP_BITS);
    }
}

/* Returns how many bytes there are. */
static gsize
read_piece (EmbTraceBatch *self, const EmbTracePiece *piece, guint8 *bytes)
{
  g_autoptr (GBytes) stored = NULL;

  if (self->buffer->codec == EMB_CODEC_NONE)
    {
      gsize size = emb_file_read (self->file, piece->offset, bytes, piece->size);

      self->missing_size += piece->size - size;
      return size;
    }
  stored = emb_file_dup_range (self->file, piece->offset, piece->stored_size);
  if (emb_inflate (self->buffer->codec, stored, bytes, piece->size))
    return piece->size;
  add_damage (self, EMB_TRACE_CHUNK_HEADER_SIZE + piece->stored_size);
  return 0;
}

static void
run (EmbJob *job)
{
  EmbTraceBatch *self = (EmbTraceBatch *) job;
  const EmbTraceMeta *meta = self->container->meta;
  gsize page_size = self->buffer->page_size, start = 0;

  if (self->size > self->capacity)
    {
      g_free (self->bytes);
      self->bytes = g_malloc (self->capacity = self->size);
    }
  self->kbuffer = kbuffer_alloc (meta->long_size == 4 ? KBUFFER_LSIZE_4 : KBUFFER_LSIZE_8,
                                 meta->big_endian ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
  self->records.len = self->notes.len = self->surprises.len = self->gaps.len = 0;
  self->damaged_size = self->missing_size = 0;

  for (gsize i = 0; i < self->pieces.len; start += self->pieces.at[i++].size)
    {
      const EmbTracePiece *piece = &self->pieces.at[i];
      if (piece->follows_damage)
        add_damage (self, 0);
      for (gsize size = read_piece (self, piece, self->bytes + start), at = 0; at < size; at += page_size)
        add_page (self, self->bytes + start + at, MIN (page_size, size - at));
    }
  kbuffer_free (self->kbuffer);
}

void
emb_trace_batch_init (EmbTraceBatch *self, const EmbTraceContainer *container,
                      const EmbTraceRoutine *const *routines, const EmbTraceBuffer *buffer, EmbFile *file)
{
  *self = (EmbTraceBatch){ { run }, container, routines, buffer, file };
}

void
emb_trace_batch_clear (EmbTraceBatch *self)
{
  emb_column_clear (&self->pieces);
  emb_column_clear (&self->records);
  emb_column_clear (&self->notes);
  emb_column_clear (&self->surprises);
  emb_column_clear (&self->gaps);
  g_free (self->bytes);
}
