#include "ftrace/emb-trace-courier.h"

#include "base/emb-limits.h"
#include "model/emb-sched-decoder.h"

#define KNOWN_NAME_BITS 15
#define NO_TYPE G_MAXUINT16

typedef enum
{
  STACK_KERNEL,
  STACK_USER,
  STACK_NONE
} StackKind;

/* How to treat the records with one event id. */
typedef struct
{
  const EmbFormat *format;
  gboolean has_usual_tid;
  guint16 type;
  guint instance; /* the first that has such events; one may be recorded in several */
  EmbTraceRoutine routine;
  StackKind stack_kind;
  const EmbField *callers;
  const EmbField *depth;
} Decoder;

struct EmbTraceCourier
{
  EmbBuilder *builder;
  const EmbTraceContainer *container;
  const EmbTraceRoutine **routines;
  GError **error;
  EMB_COLUMN (Decoder *) decoders; /* by event id */
  EMB_COLUMN (guint8) payload;     /* of the event in hand, if its batch may go before it is delivered */
  EmbEvent event;
  EmbColumn32 frames[STACK_NONE]; /* leaf first */
  guint32 kernel;

  /* Hashes of names that their tasks are known to have, each plus the builder's serial at the time. */
  guint64 known_names[1 << KNOWN_NAME_BITS];
};

static gboolean
is_usual_tid (const EmbField *field)
{
  return field->place == EMB_FIELD_INLINE && field->offset == EMB_TRACE_TID_OFFSET && field->size == 4
         && field->item_size == 4;
}

static Decoder *
decoder_new (const EmbFormat *format)
{
  Decoder *decoder = g_new0 (Decoder, 1);

  *decoder = (Decoder){ format,
                        format != NULL && is_usual_tid (&format->pid),
                        NO_TYPE,
                        G_MAXUINT,
                        { emb_sched_fields_find (format) },
                        .stack_kind = STACK_NONE };
  if (format != NULL && g_str_equal (format->system, "ftrace"))
    {
      decoder->callers = emb_format_find_field (format, "caller");
      decoder->depth = emb_format_find_field (format, "size");
      if (decoder->callers != NULL)
        decoder->stack_kind = g_str_equal (format->name, "user_stack") ? STACK_USER : STACK_KERNEL;
    }
  return decoder;
}

/* With its format destroyed, an event still has its time, and its task where all events have that. */
static const EmbFormat *
find_format (EmbTraceCourier *self, guint16 id)
{
  const EmbFormat *format = emb_trace_meta_get_format (self->container->meta, id);
  EmbModel *model = self->builder->model;
  g_autofree char *name = NULL;
  EmbFormat bare = { "unknown", .big_endian = self->container->meta->big_endian,
                     .pid = {
                         .offset = EMB_TRACE_TID_OFFSET, .size = 4, .item_size = 4, .is_signed = TRUE } };

  if (format != NULL || id == 0 || model->quality.counts[EMB_FLAW_DAMAGED_METADATA] == 0)
    return format;
  name = g_strdup_printf ("event-%u", id);
  bare.name = emb_pool_intern (model->pool, name);
  return emb_pool_keep (model->pool, g_memdup2 (&bare, sizeof bare), g_free);
}

static inline EmbCursor
get_payload (const EmbTraceCourier *self, const EmbTraceStream *source)
{
  return emb_cursor (source->bytes + source->record->offset, source->record->size,
                     self->container->meta->big_endian);
}

static G_NO_INLINE void
add_decoder (EmbTraceCourier *self, guint16 id)
{
  emb_column_pad (&self->decoders, (gsize) id + 1);
  self->decoders.at[id] = decoder_new (find_format (self, id));
}

static inline Decoder *
get_decoder (EmbTraceCourier *self, const EmbTraceStream *source)
{
  guint16 id = source->record->id;

  if (G_UNLIKELY (id >= self->decoders.len || self->decoders.at[id] == NULL))
    add_decoder (self, id);
  return self->decoders.at[id];
}

/* Returns FALSE for a record that cannot be understood. */
static inline G_ALWAYS_INLINE gboolean
read_tid (const EmbTraceCourier *self, const Decoder *decoder, const EmbTraceStream *source, gint32 *tid)
{
  guint64 pid;

  *tid = source->record->tid;
  if (G_LIKELY (decoder->has_usual_tid && source->record->size >= EMB_TRACE_HEAD_SIZE))
    return TRUE;

  if (decoder->format == NULL
      || !emb_field_get_number (&decoder->format->pid, get_payload (self, source), &pid))
    return FALSE;
  *tid = (gint32) pid;
  return TRUE;
}

static gboolean
add_type (EmbTraceCourier *self, Decoder *decoder)
{
  g_autofree char *name = g_strconcat (decoder->format->system, ":", decoder->format->name, NULL);
  EmbEventType type = { .name = emb_pool_intern (self->builder->model->pool, name),
                        .format = decoder->format };

  decoder->routine.sched = emb_sched_reader (&type);
  return emb_builder_add_type (self->builder, type, &decoder->type, self->error);
}

static void
read_frames (EmbTraceCourier *self, const Decoder *decoder, EmbCursor payload)
{
  EmbColumn32 *frames = &self->frames[decoder->stack_kind];
  guint long_size = decoder->format->long_size;
  guint64 depth = EMB_MAX_STACK_DEPTH;
  guint64 end_mark = G_MAXUINT64 >> (64 - 8 * long_size);

  /* The field is declared with eight entries, and holds as many as `size` says. */
  emb_field_get_number (decoder->depth, payload, &depth);
  emb_cursor_skip (&payload, decoder->callers->offset);
  while (frames->len < MIN (depth, EMB_MAX_STACK_DEPTH))
    {
      guint64 address = emb_cursor_uint (&payload, long_size);

      if (address == 0 || address == end_mark)
        break;
      emb_column_append (
          frames, emb_builder_intern_frame (
                      self->builder, decoder->stack_kind == STACK_KERNEL ? self->kernel : 0, address - 1));
    }
}

static void
copy_payload (EmbTraceCourier *self)
{
  EmbCursor *payload = &self->event.row.payload;

  if (payload->at == self->payload.at)
    return;
  self->payload.len = 0;
  emb_column_extend (&self->payload, payload->at, payload->left);
  payload->at = self->payload.at;
}

/* The kernel writes an event's stacks as events of their own, right behind it. */
static G_NO_INLINE guint32
take_stacks (EmbTraceCourier *self, EmbTraceStream *source, gint32 owner)
{
  guint32 stack = 0;

  while (source->record != NULL && !source->gap.is_loss && !source->gap.is_damage)
    {
      const Decoder *decoder = get_decoder (self, source);
      gint32 tid;

      if (decoder->stack_kind == STACK_NONE || !read_tid (self, decoder, source, &tid) || tid != owner
          || self->frames[decoder->stack_kind].len > 0)
        break;
      read_frames (self, decoder, get_payload (self, source));
      if (!emb_trace_stream_keeps_bytes (source))
        copy_payload (self);
      emb_trace_stream_advance (source, self->error);
    }

  for (int kind = STACK_USER; kind >= STACK_KERNEL; kind--)
    for (EmbColumn32 *frames = &self->frames[kind]; frames->len > 0; frames->len--)
      stack = emb_builder_intern_stack (self->builder, stack, emb_column_last (frames));
  return stack;
}

static guint32
resolve_in_kernel (gpointer reader, guint64 address)
{
  EmbTraceCourier *self = reader;

  return emb_builder_intern_frame (self->builder, self->kernel, address);
}

static G_NO_INLINE void
deliver_gap (EmbTraceCourier *self, EmbTraceStream *source)
{
  EmbEvent event = { EMB_EVENT_LOST,
                     .time_ns = source->record->time_ns,
                     .cpu = source->buffer->cpu,
                     .pid = EMB_NO_ID,
                     .tid = EMB_NO_ID,
                     .lost = { .count = source->gap.n_lost, .is_overwritten = self->container->overwrites } };

  if (source->gap.is_loss)
    emb_builder_deliver (self->builder, &event);
  else if (event.time_ns != EMB_NO_TIME)
    emb_sched_decoder_lose (self->builder->sched, event.cpu, event.time_ns, 0);
  source->gap = (EmbTraceGap){ 0 };
}

static inline void
describe (EmbTraceCourier *self, const Decoder *decoder, const EmbTraceStream *source,
          const EmbTraceRecord *record)
{
  EmbEvent *event = &self->event;

  event->time_ns = record->time_ns;
  event->cpu = source->buffer->cpu;
  event->row.type = decoder->type;
  event->row.stack = 0;
  event->row.is_repeat = decoder->instance != source->buffer->instance;
  event->row.span = emb_span (source->address + record->offset, record->size);
  event->row.payload.at = source->bytes + record->offset;
  event->row.payload.left = record->size;
  event->row.sched_cue = NULL;
}

void
emb_trace_courier_deliver_next (EmbTraceCourier *self, EmbTraceStream *source)
{
  const EmbTraceRecord *record = source->record;
  EmbEvent *event = &self->event;
  Decoder *decoder;

  emb_builder_await (self->builder, record->time_ns);
  if (G_UNLIKELY (source->gap.is_loss || source->gap.is_damage))
    deliver_gap (self, source);

  decoder = get_decoder (self, source);
  if (!read_tid (self, decoder, source, &event->tid) || record->time_ns == EMB_NO_TIME
      || (decoder->type == NO_TYPE && !add_type (self, decoder)))
    {
      emb_builder_count_flaw (self->builder, EMB_FLAW_DAMAGED_RECORDS, 1);
      if (*self->error == NULL)
        emb_trace_stream_advance (source, self->error);
      return;
    }
  if (G_UNLIKELY (decoder->instance == G_MAXUINT))
    {
      decoder->instance = source->buffer->instance;
      if (decoder->has_usual_tid && decoder->stack_kind == STACK_NONE)
        __atomic_store_n (&self->routines[record->id], &decoder->routine, __ATOMIC_RELEASE);
    }

  describe (self, decoder, source, record);
  if (G_UNLIKELY (!emb_trace_stream_keeps_bytes (source)))
    copy_payload (self);
  emb_sched_fields_name_tasks (&decoder->routine.names, self->builder, &event->row.payload, TRUE);
  if (G_UNLIKELY (decoder->stack_kind != STACK_NONE))
    read_frames (self, decoder, event->row.payload);
  emb_trace_stream_advance (source, self->error);

  event->row.task = emb_builder_get_task (self->builder, EMB_NO_ID, event->tid);
  if (G_UNLIKELY (decoder->stack_kind != STACK_NONE
                  || (source->record != NULL && get_decoder (self, source)->stack_kind != STACK_NONE)))
    event->row.stack = take_stacks (self, source, event->tid);
  emb_builder_deliver_row (self->builder, event);
}

static inline gboolean
is_name_known (const EmbTraceCourier *self, guint64 hash)
{
  return hash == 0 || self->known_names[hash >> (64 - KNOWN_NAME_BITS)] == hash + self->builder->last_serial;
}

static G_NO_INLINE void
learn_names (EmbTraceCourier *self, const Decoder *decoder, const guint64 hashes[2])
{
  guint64 serial = self->builder->last_serial;

  emb_sched_fields_name_tasks (&decoder->routine.names, self->builder, &self->event.row.payload, TRUE);
  for (guint i = 0; i < 2; i++)
    self->known_names[hashes[i] >> (64 - KNOWN_NAME_BITS)] = hashes[i] + serial;
}

static inline void
deliver_routine (EmbTraceCourier *self, EmbTracePick pick)
{
  const Decoder *decoder = self->decoders.at[pick.record->id];
  EmbEvent *event = &self->event;

  emb_builder_await (self->builder, pick.record->time_ns);
  describe (self, decoder, pick.source, pick.record);
  if (pick.record->note != EMB_NO_NOTE)
    {
      const EmbTraceNote *note = &pick.source->notes[pick.record->note];

      if (!is_name_known (self, note->name_hashes[0]) || !is_name_known (self, note->name_hashes[1]))
        learn_names (self, decoder, note->name_hashes);
      event->row.sched_cue = &note->cue;
      __builtin_prefetch (note + 16);
    }
  event->tid = pick.record->tid;
  event->row.task = emb_builder_get_task (self->builder, EMB_NO_ID, event->tid);
  emb_builder_deliver_row (self->builder, event);
}

void
emb_trace_courier_deliver_routine (EmbTraceCourier *self, const EmbTracePick *picks, guint n_picks)
{
  for (guint i = 0; i < n_picks; i++)
    deliver_routine (self, picks[i]);
}

EmbTraceCourier *
emb_trace_courier_new (const EmbTraceStreams *streams, GError **error)
{
  EmbTraceCourier *self = g_new0 (EmbTraceCourier, 1);

  self->container = streams->container;
  self->builder = streams->container->builder;
  self->routines = streams->routines;
  self->error = error;
  self->kernel = emb_builder_add_binary (
      self->builder, (EmbBinary){ emb_pool_intern (self->builder->model->pool, "[kernel.kallsyms]"),
                                  .kind = EMB_BINARY_KERNEL });
  self->event = (EmbEvent){ EMB_EVENT_TRACE, .pid = EMB_NO_ID,
                            .row = { .period = 1,
                                     .payload.big_endian = self->container->meta->big_endian,
                                     .resolve = resolve_in_kernel,
                                     .reader = self } };
  return self;
}

void
emb_trace_courier_free (EmbTraceCourier *self)
{
  for (gsize i = 0; i < self->decoders.len; i++)
    g_free (self->decoders.at[i]);
  emb_column_clear (&self->decoders);
  emb_column_clear (&self->payload);
  emb_column_clear (&self->frames[STACK_KERNEL]);
  emb_column_clear (&self->frames[STACK_USER]);
  g_free (self);
}
