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

/* Returns the record's `note`. */
static inline guint16
take_note (EmbTraceBatch *self, const EmbTraceRecord *record, EmbCursor payload)
{
  const EmbTraceRoutine *routine = __atomic_load_n (&self->routines[record->id], __ATOMIC_ACQUIRE);
  EmbBriefNote *note;
  guint64 number = 0;

  if (G_UNLIKELY (routine == NULL || payload.left < EMB_TRACE_HEAD_SIZE || record->time_ns == EMB_NO_TIME
                  || self->notes.len == EMB_NOTE_NONE))
    return EMB_NOTE_SURPRISE;
  if (!routine->is_brief || routine->instance != self->buffer->instance || payload.left > EMB_SPAN_MAX_SIZE)
    return EMB_NOTE_UNREAD;
  if (routine->common.is_system_call)
    return (routine->common.slices.blank.action == EMB_CUE_END
            || emb_field_get_number (routine->common.slices.fields[0], payload, &number))
                   && number < EMB_NOTE_NONE
               ? number
               : EMB_NOTE_UNREAD;
  if (!routine->common.has_note)
    return EMB_NOTE_NONE;

  note = emb_column_add (&self->notes, 1);
  emb_sched_fields_note (&routine->names, &payload, note);
  emb_sched_cue_read (&note->cue, &routine->common.sched, &payload);
  return note - self->notes.at;
}

static void
add_records (EmbTraceBatch *self, guint8 *page, guint64 high_stamp)
{
  const EmbTraceClock *clock = &self->container->clock;
  gboolean big_endian = self->container->meta->big_endian;
  gboolean converts = !emb_trace_clock_is_identity (clock);
  unsigned long long stamp = 0;
  struct kbuffer *kbuffer = self->kbuffer;
  guint64 last_ns = self->records.len > 0 ? emb_column_last (&self->records).time_ns : 0;

  kbuffer_load_subbuffer (kbuffer, page);
  for (const guint8 *data = kbuffer_read_event (kbuffer, &stamp); data != NULL;
       data = kbuffer_next_event (kbuffer, &stamp))
    {
      guint32 size = kbuffer_event_size (kbuffer);
      EmbTraceRecord record = { stamp | high_stamp, data - self->bytes, size };

      if (converts)
        record.time_ns = emb_trace_clock_convert (clock, self->buffer->cpu, record.time_ns);
      if (G_LIKELY (size >= EMB_TRACE_HEAD_SIZE))
        {
          record.id = emb_load (data, 2, big_endian);
          record.tid = (gint32) emb_load (data + EMB_TRACE_TID_OFFSET, 4, big_endian);
        }
      else if (size >= 2)
        record.id = emb_load (data, 2, big_endian);
      record.note = take_note (self, &record, emb_cursor (data, size, big_endian));
      if (G_UNLIKELY (record.note == EMB_NOTE_SURPRISE) && self->records.len > 0)
        emb_column_last (&self->records).note = EMB_NOTE_SURPRISE;
      emb_column_append (&self->records, record);
      if (G_UNLIKELY (record.time_ns < last_ns))
        self->is_sorted = FALSE;
      last_ns = record.time_ns;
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
mark_gaps (EmbTraceBatch *self)
{
  for (gsize i = 0; i < self->gaps.len; i++)
    if (self->gaps.at[i].record < self->records.len)
      self->records.at[self->gaps.at[i].record].note = EMB_NOTE_SURPRISE;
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
  emb_column_recycle (&self->records);
  emb_column_recycle (&self->notes);
  self->gaps.len = 0;
  self->damaged_size = self->missing_size = 0;
  self->is_sorted = TRUE;

  for (gsize i = 0; i < self->pieces.len; start += self->pieces.at[i++].size)
    {
      const EmbTracePiece *piece = &self->pieces.at[i];
      if (piece->follows_damage)
        add_damage (self, 0);
      for (gsize size = read_piece (self, piece, self->bytes + start), at = 0; at < size; at += page_size)
        add_page (self, self->bytes + start + at, MIN (page_size, size - at));
    }
  kbuffer_free (self->kbuffer);
  mark_gaps (self);
}

EmbTraceBatch *
emb_trace_batch_new (const EmbTraceContainer *container, const EmbTraceRoutine *const *routines)
{
  EmbTraceBatch *self = g_aligned_alloc (1, sizeof *self, EMB_CACHE_LINE);

  *self = (EmbTraceBatch){ { run }, .container = container, .routines = routines };
  return self;
}

void
emb_trace_batch_free (EmbTraceBatch *self)
{
  emb_column_clear (&self->pieces);
  emb_column_clear (&self->records);
  emb_column_clear (&self->notes);
  emb_column_clear (&self->gaps);
  g_free (self->bytes);
  g_aligned_free (self);
}

void
emb_trace_batch_join (EmbTraceBatch *before, EmbTraceBatch *self)
{
  EmbTraceRecord *first = self->records.at;

  if (before != NULL && first->note == EMB_NOTE_SURPRISE
      && emb_column_last (&before->records).note < EMB_NOTE_SURPRISE)
    emb_column_last (&before->records).note = EMB_NOTE_SURPRISE;
  if (self->gap.is_loss || self->gap.is_damage)
    first->note = EMB_NOTE_SURPRISE;
  if (before != NULL)
    before->next = self;
}

EmbTraceGap
emb_trace_batch_get_gap (const EmbTraceBatch *self, gsize record)
{
  gsize i = emb_column_lower_bound (&self->gaps, record);
  EmbTraceGap gap = record == 0 ? self->gap : (EmbTraceGap){ 0 };

  if (i < self->gaps.len && self->gaps.at[i].record == record)
    {
      gap.is_loss |= self->gaps.at[i].is_loss;
      gap.is_damage |= self->gaps.at[i].is_damage;
      gap.n_lost += self->gaps.at[i].n_lost;
    }
  return gap;
}
