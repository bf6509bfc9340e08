#include "ftrace/emb-trace-courier.h"

#include "ftrace/emb-trace-stacks.h"
#include "model/emb-sched-decoder.h"

#define NO_TYPE G_MAXUINT16

/* How to treat the records with one event id. */
typedef struct
{
  const EmbFormat *format;
  gboolean has_usual_tid;
  EmbTraceRoutine routine;
  const EmbField *callers; /* NULL unless they are stacks */
  EmbTraceStackKind stack_kind;
  const EmbField *depth;
} Decoder;

struct EmbTraceCourier
{
  EmbBuilder *builder;
  const EmbTraceContainer *container;
  const EmbTraceRoutine **routines;
  GError **error;
  EMB_COLUMN (Decoder *) decoders; /* by event id */
  EmbEvent blank;
  EmbTraceStacks stacks;

  EmbColumn64 name_hashes; /* by task: one that stands for its name */
  EmbDigest *digest;       /* the last that was delivered, which other cores may be reading */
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

  *decoder = (Decoder){
    format,
    format != NULL && is_usual_tid (&format->pid),
    { { NO_TYPE, .slices = emb_cue_reader (format) }, G_MAXUINT, .names = emb_sched_fields_find (format) }
  };
  if (format != NULL && g_str_equal (format->system, "ftrace"))
    {
      decoder->callers = emb_format_find_field (format, "caller");
      decoder->depth = emb_format_find_field (format, "size");
      decoder->stack_kind =
          g_str_equal (format->name, "user_stack") ? EMB_TRACE_STACK_USER : EMB_TRACE_STACK_KERNEL;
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
get_payload (const EmbTraceCourier *self, EmbTracePick pick)
{
  return emb_cursor (pick.batch->bytes + pick.record->offset, pick.record->size,
                     self->container->meta->big_endian);
}

static G_NO_INLINE void
add_decoder (EmbTraceCourier *self, guint16 id)
{
  emb_column_pad (&self->decoders, (gsize) id + 1);
  self->decoders.at[id] = decoder_new (find_format (self, id));
}

static inline Decoder *
get_decoder (EmbTraceCourier *self, guint16 id)
{
  if (G_UNLIKELY (id >= self->decoders.len || self->decoders.at[id] == NULL))
    add_decoder (self, id);
  return self->decoders.at[id];
}

/* Returns FALSE for a record that cannot be understood. */
static inline G_ALWAYS_INLINE gboolean
read_tid (const EmbTraceCourier *self, const Decoder *decoder, EmbTracePick pick, gint32 *tid)
{
  guint64 pid;

  *tid = pick.record->tid;
  if (G_LIKELY (decoder->has_usual_tid && pick.record->size >= EMB_TRACE_HEAD_SIZE))
    return TRUE;

  if (decoder->format == NULL
      || !emb_field_get_number (&decoder->format->pid, get_payload (self, pick), &pid))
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

  decoder->routine.common.sched = emb_sched_reader (&type);
  return emb_builder_add_type (self->builder, type, &decoder->routine.common.type, self->error);
}

static void
read_callers (const EmbTraceCourier *self, const Decoder *decoder, EmbTracePick pick,
              EmbTraceCallers *callers)
{
  callers[decoder->stack_kind] =
      emb_trace_callers_read (decoder->format, decoder->callers, decoder->depth, get_payload (self, pick));
}

static EmbTraceGap
get_gap (EmbTracePick pick)
{
  return emb_trace_batch_get_gap (pick.batch, pick.record - pick.batch->records.at);
}

static gboolean
is_gap (EmbTraceGap gap)
{
  return gap.is_loss || gap.is_damage;
}

/* Moves on to the next record of the stream, if it has one. */
static gboolean
step (EmbTraceCourier *self, EmbTracePick *pick)
{
  if (++pick->record < pick->batch->records.at + pick->batch->records.len)
    return TRUE;
  pick->batch = emb_trace_stream_get_next (pick->batch->stream, pick->batch, self->error);
  pick->record = pick->batch != NULL ? pick->batch->records.at : NULL;
  return pick->batch != NULL;
}

/* The kernel writes an event's stacks as events of their own, right behind it. */
static guint32
take_stacks (EmbTraceCourier *self, const Decoder *decoder, EmbTracePick pick, gint32 owner)
{
  EmbTraceCallers callers[EMB_N_TRACE_STACK_KINDS] = { 0 };

  if (decoder->callers != NULL)
    read_callers (self, decoder, pick, callers);
  while (step (self, &pick))
    {
      gint32 tid;

      decoder = get_decoder (self, pick.record->id);
      if (decoder->callers == NULL || is_gap (get_gap (pick)) || !read_tid (self, decoder, pick, &tid)
          || tid != owner || callers[decoder->stack_kind].bytes.left > 0)
        break;
      read_callers (self, decoder, pick, callers);
      __atomic_store_n (&pick.record->note, EMB_NOTE_TAKEN, __ATOMIC_RELAXED);
    }
  return emb_trace_stacks_intern (&self->stacks, callers);
}

static guint32
resolve_in_kernel (gpointer reader, guint64 address)
{
  EmbTraceCourier *self = reader;

  return emb_builder_intern_frame (self->builder, self->stacks.kernel, address);
}

static void
deliver_gap (EmbTraceCourier *self, EmbTracePick pick, EmbTraceGap gap)
{
  EmbEvent event = { EMB_EVENT_LOST,
                     .time_ns = pick.record->time_ns,
                     .cpu = pick.batch->buffer->cpu,
                     .pid = EMB_NO_ID,
                     .tid = EMB_NO_ID,
                     .lost = { .count = gap.n_lost, .is_overwritten = self->container->overwrites } };

  if (gap.is_loss)
    emb_builder_deliver (self->builder, &event);
  else if (event.time_ns != EMB_NO_TIME)
    emb_sched_decoder_lose (self->builder->sched, event.cpu, event.time_ns, 0);
}

/* A brief must name the tasks that its cue speaks of, and no others. Only a switch may give two names,
 * because a digest checks only there that they are of different tasks. */
static gboolean
names_its_tasks (const EmbTraceRoutine *routine)
{
  const EmbSchedReader *sched = &routine->common.sched;
  const EmbField *const *tids = routine->names.tids;

  if (sched->role != EMB_SCHED_SWITCH && sched->role != EMB_SCHED_WAKE && sched->role != EMB_SCHED_RUNTIME)
    return tids[1] == NULL;
  return tids[0] != NULL && tids[0] == sched->fields[0]
         && tids[1] == (sched->role == EMB_SCHED_SWITCH ? sched->fields[1] : NULL);
}

/* From now on the workers read ahead in such records. */
static void
publish_routine (EmbTraceCourier *self, Decoder *decoder, guint16 id)
{
  EmbTraceRoutine *routine = &decoder->routine;

  routine->common.has_note = routine->names.tids[0] != NULL;
  routine->is_brief =
      emb_builder_complete_routine (self->builder, &routine->common) && names_its_tasks (routine);
  __atomic_store_n (&self->routines[id], routine, __ATOMIC_RELEASE);
}

/* Takes any record, and those of its stacks. */
static void
deliver_record (EmbTraceCourier *self, EmbTracePick pick)
{
  gboolean is_surprise = pick.record->note == EMB_NOTE_SURPRISE, is_first;
  EmbTraceGap gap = is_surprise ? get_gap (pick) : (EmbTraceGap){ 0 };
  EmbEvent event = self->blank;
  Decoder *decoder;

  emb_builder_await (self->builder, pick.record->time_ns);
  if (is_gap (gap))
    deliver_gap (self, pick, gap);

  decoder = get_decoder (self, pick.record->id);
  if (!read_tid (self, decoder, pick, &event.tid) || pick.record->time_ns == EMB_NO_TIME
      || (decoder->routine.common.type == NO_TYPE && !add_type (self, decoder)))
    {
      emb_builder_count_flaw (self->builder, EMB_FLAW_DAMAGED_RECORDS, 1);
      return;
    }
  is_first = decoder->routine.instance == G_MAXUINT;
  if (is_first)
    decoder->routine.instance = pick.batch->buffer->instance;

  event.time_ns = pick.record->time_ns;
  event.cpu = pick.batch->buffer->cpu;
  event.row.type = decoder->routine.common.type;
  event.row.is_repeat = decoder->routine.instance != pick.batch->buffer->instance;
  event.row.span = emb_trace_batch_get_span (pick.batch, pick.record);
  event.row.payload = get_payload (self, pick);
  emb_sched_fields_name_tasks (&decoder->routine.names, self->builder, &event.row.payload, TRUE);
  event.row.task = emb_builder_get_task (self->builder, EMB_NO_ID, event.tid);
  event.row.stack = is_surprise ? take_stacks (self, decoder, pick, event.tid) : 0;
  emb_builder_deliver_row (self->builder, &event);

  if (is_first && decoder->has_usual_tid && decoder->callers == NULL)
    publish_routine (self, decoder, pick.record->id);
}

static void
deliver_alone (EmbTraceCourier *self, const EmbTracePick *first, const EmbTracePick *end)
{
  for (const EmbTracePick *pick = first; pick < end && *self->error == NULL; pick++)
    if (pick->record->note != EMB_NOTE_TAKEN)
      {
        __builtin_prefetch (pick->record + 32);
        __builtin_prefetch (pick->batch->bytes + pick->record->offset + 512);
        deliver_record (self, *pick);
      }
}

/* Of the event that first names @actor. */
static const EmbSchedFields *
get_naming (const EmbTraceCourier *self, const EmbTraceLot *lot, const EmbActor *actor, EmbCursor *payload)
{
  EmbTracePick pick = lot->picks.at[actor->named_at - 1];

  *payload = get_payload (self, pick);
  return &self->routines[pick.record->id]->names;
}

static gboolean
keeps_names (EmbTraceCourier *self, const EmbTraceLot *lot, const EmbSpell *spell)
{
  EmbCursor payload;

  emb_column_pad (&self->name_hashes, self->builder->model->tasks.len);
  emb_spell_for_each (spell, lot->digest, actor)
    if (actor->named_at != 0 && (actor->task == 0 || self->name_hashes.at[actor->task] != actor->name_hash))
      {
        if (!emb_sched_fields_keep_names (get_naming (self, lot, actor, &payload), self->builder, &payload))
          return FALSE;
        self->name_hashes.at[actor->task] = actor->name_hash;
      }
  return TRUE;
}

static gboolean
deliver_spell (EmbTraceCourier *self, const EmbTraceLot *lot, const EmbSpell *spell)
{
  EmbCursor payload;

  if (!emb_builder_fits_spell (self->builder, lot->digest, spell) || !keeps_names (self, lot, spell))
    return FALSE;
  emb_spell_for_each (spell, lot->digest, actor)
    if (actor->task == 0)
      emb_sched_fields_name_tasks (get_naming (self, lot, actor, &payload), self->builder, &payload, TRUE);
  emb_builder_deliver_spell (self->builder, lot->digest, spell, &self->blank);
  return TRUE;
}

void
emb_trace_courier_deliver (EmbTraceCourier *self, EmbTraceLot *lot)
{
  EmbDigest *digest = lot->digest;
  const EmbTracePick *next = lot->picks.at;

  for (gsize i = 0; i < digest->spells.len; i++)
    {
      const EmbSpell *spell = &digest->spells.at[i];

      deliver_alone (self, next, &lot->picks.at[spell->first.event]);
      next = &lot->picks.at[deliver_spell (self, lot, spell) ? spell->end.event : spell->first.event];
    }
  deliver_alone (self, next, lot->picks.at + lot->picks.len);

  emb_builder_dispatch (self->builder);
  lot->digest = self->digest;
  self->digest = digest;
}

EmbTraceCourier *
emb_trace_courier_new (const EmbTraceStreams *streams, GError **error)
{
  EmbTraceCourier *self = g_new0 (EmbTraceCourier, 1);

  self->container = streams->container;
  self->builder = streams->container->builder;
  self->routines = streams->routines;
  self->error = error;
  self->digest = emb_digest_new (self->builder->listener.wants_only_threads);
  emb_trace_stacks_init (&self->stacks, self->builder);
  self->blank = (EmbEvent){ EMB_EVENT_TRACE, .pid = EMB_NO_ID,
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
  emb_column_clear (&self->name_hashes);
  emb_digest_free (self->digest);
  emb_trace_stacks_clear (&self->stacks);
  g_free (self);
}
