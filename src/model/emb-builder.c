#include "model/emb-builder.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "model/emb-pairer.h"
#include "model/emb-payloads.h"
#include "model/emb-resource-tracker.h"
#include "model/emb-sched-decoder.h"
#include "model/emb-slicer.h"
#include "model/emb-thread-tracker.h"

#define LOOKAHEAD ((gsize) 8)

enum
{
  AUDIENCE_KNOWN = 1 << 0,
  AUDIENCE_SCHED = 1 << 1,
  AUDIENCE_SLICER = 1 << 2,
  AUDIENCE_RESOURCES = 1 << 3,
};

EmbBuilder *
emb_builder_new (const EmbListener *listener)
{
  EmbBuilder *self = g_new0 (EmbBuilder, 1);

  self->model = emb_model_new ();
  self->listener = *listener;
  self->workers = emb_workers_new ();
  emb_row_writer_init (&self->rows, &self->model->rows, self->workers);
  emb_cpu_tracker_init (&self->tracker, self->model, self->workers, listener->wants_only_threads);
  self->threads = emb_thread_tracker_new (&self->tracker, self->workers, listener->wants_only_threads);
  self->sched = emb_sched_decoder_new (self);
  self->resources = emb_resource_tracker_new (self);
  self->turn_ends_ns = EMB_NO_TIME;
  self->slicer = emb_slicer_new (self);
  emb_column_pad (&self->frame_ids, 1);
  return self;
}

void
emb_builder_free (EmbBuilder *self)
{
  emb_row_writer_clear (&self->rows);
  emb_column_clear (&self->audiences);
  for (gsize i = 0; i < self->frame_ids.len; i++)
    emb_map_clear (&self->frame_ids.at[i]);
  emb_column_clear (&self->frame_ids);
  emb_map_clear (&self->task_ids);
  emb_tid_map_clear (&self->current_tasks);
  emb_trie_clear (&self->stack_ids);
  emb_slicer_free (self->slicer);
  emb_sched_decoder_free (self->sched);
  emb_thread_tracker_free (self->threads);
  emb_resource_tracker_free (self->resources);
  g_clear_pointer (&self->payloads, emb_payloads_free);
  emb_cpu_tracker_clear (&self->tracker);
  emb_workers_free (self->workers);
  emb_model_unref (self->model);
  g_free (self);
}

gboolean
emb_builder_add_type (EmbBuilder *self, EmbEventType type, guint16 *index, GError **error)
{
  if (self->model->types.len >= EMB_MAX_EVENT_TYPES)
    return emb_fail (error, EMB_ERROR_LIMIT, _ ("The recording has more than %d kinds of event."),
                     EMB_MAX_EVENT_TYPES);
  *index = self->model->types.len;
  emb_column_append (&self->model->types, type);
  emb_column_append (&self->audiences, 0);
  return TRUE;
}

static guint32
intern_task (EmbBuilder *self, gint32 pid, gint32 tid, const char *comm)
{
  /* Tasks that collide under this key take turns in the table, at the price of a repeated entry. */
  guint64 key = emb_mix (emb_pair (pid, tid)) ^ (guintptr) comm;
  guint32 id = emb_map_get (&self->task_ids, key);
  const EmbTask *task = &self->model->tasks.at[id];

  if (task->pid != pid || task->tid != tid || task->comm != comm)
    {
      id = self->model->tasks.len;
      emb_column_append (&self->model->tasks, (EmbTask){ pid, tid, comm });
      emb_map_set (&self->task_ids, key, id);
    }
  return id;
}

guint32
emb_builder_name_task (EmbBuilder *self, gint32 pid, gint32 tid, const char *comm)
{
  guint32 id = emb_tid_map_get (&self->current_tasks, tid);
  EmbTask *task = &self->model->tasks.at[id];

  if (tid == EMB_NO_ID)
    return intern_task (self, pid, tid, comm);
  if (pid == EMB_NO_ID)
    pid = task->pid;
  if (id != 0 && task->pid == pid && (task->comm == comm || task->comm == NULL))
    {
      /* The first name that turns up also serves the events before it. */
      task->comm = comm;
      return id;
    }
  id = intern_task (self, pid, tid, comm);
  self->model->tasks.at[id].serial = ++self->last_serial;
  emb_tid_map_set (&self->current_tasks, tid, id);
  return id;
}

guint32
emb_builder_add_binary (EmbBuilder *self, EmbBinary binary)
{
  emb_column_append (&self->model->binaries, binary);
  emb_column_pad (&self->frame_ids, self->model->binaries.len);
  return self->model->binaries.len - 1;
}

static guint32
intern_frame (EmbBuilder *self, EmbFrame frame)
{
  guint32 id = emb_builder_find_frame (self, &frame);

  if (id == 0)
    {
      id = self->model->frames.len;
      emb_column_append (&self->model->frames, frame);
      emb_map_set (&self->frame_ids.at[frame.binary], emb_frame_get_key (&frame), id);
    }
  return id;
}

guint32
emb_builder_intern_frame (EmbBuilder *self, guint32 binary, guint64 offset)
{
  return intern_frame (self, (EmbFrame){ offset, binary, NULL });
}

guint32
emb_builder_intern_named_frame (EmbBuilder *self, guint32 binary, const char *name)
{
  return intern_frame (self, (EmbFrame){ 0, binary, name });
}

guint32
emb_builder_intern_stack (EmbBuilder *self, guint32 parent, guint32 frame)
{
  emb_conveyor_guard (emb_thread_tracker_get_conveyor (self->threads), &self->model->stacks);
  return emb_trie_intern (&self->stack_ids, &self->model->stacks, parent, frame);
}

guint32
emb_builder_get_truncated_root (EmbBuilder *self)
{
  return emb_builder_intern_stack (
      self, 0, emb_builder_intern_named_frame (self, 0, emb_pool_intern (self->model->pool, "[truncated]")));
}

void
emb_builder_fetch_payload (EmbBuilder *self, EmbEvent *event, gboolean big_endian)
{
  if (self->payloads == NULL)
    self->payloads = emb_payloads_new (self->model);
  event->row.payload = emb_payloads_get_span (self->payloads, event->row.span, event->cpu, big_endian);
}

/* A type may be given its format after it is added, but not after its first row. */
static G_NO_INLINE guint
find_audience (EmbBuilder *self, guint16 type)
{
  guint audience = AUDIENCE_KNOWN;

  if (emb_sched_decoder_add_type (self->sched, type))
    audience |= AUDIENCE_SCHED;
  if (!self->listener.wants_only_threads && emb_slicer_add_type (self->slicer, type))
    audience |= AUDIENCE_SLICER;
  if (!self->listener.wants_only_threads && emb_resource_tracker_add_type (self->resources, type))
    audience |= AUDIENCE_RESOURCES;
  return self->audiences.at[type] = audience;
}

/* Of all but the threads, which only snapshots have. */
static void
flush_columns (EmbBuilder *self)
{
  emb_conveyor_drain (&self->rows.conveyor);
  emb_conveyor_drain (&self->tracker.runs);
  emb_slicer_flush (self->slicer);
}

void
emb_builder_flush (EmbBuilder *self)
{
  flush_columns (self);
  emb_conveyor_drain (emb_thread_tracker_get_conveyor (self->threads));
}

static G_NO_INLINE void
tell_listener (EmbBuilder *self, EmbEvent *event)
{
  flush_columns (self);
  event->model = self->model;
  self->listener.event (event, self->listener.data);
}

static inline void
read_payload (EmbBuilder *self, const EmbEvent *event, guint audience)
{
  if ((audience & AUDIENCE_RESOURCES) && event->row.span != 0 && !event->row.is_repeat)
    emb_resource_tracker_take (self->resources, event);
  if (audience & AUDIENCE_SLICER)
    emb_slicer_take_row (self->slicer, event);
}

void
emb_builder_deliver_row (EmbBuilder *self, EmbEvent *event)
{
  EmbModel *model = self->model;
  EmbEventType *type = &model->types.at[event->row.type];
  guint audience = self->audiences.at[event->row.type];

  if (G_UNLIKELY (audience == 0))
    audience = find_audience (self, event->row.type);
  self->n_rows++;
  type->n_rows++;
  type->n_stacks += event->row.stack != 0;
  if (event->kind == EMB_EVENT_SAMPLE)
    model->n_samples += model->info.is_aggregated ? event->row.period : 1;
  if (!self->listener.wants_only_threads)
    emb_row_writer_add (&self->rows,
                        (EmbLooseRow){ event->time_ns, event->row.period - 1, event->row.span,
                                       event->row.stack, event->row.task, event->row.type, event->cpu });

  if (event->time_ns != EMB_NO_TIME)
    {
      emb_builder_take_in_time (self, event->time_ns);
      if (event->cpu != EMB_NO_CPU)
        emb_cpu_tracker_observe (&self->tracker, event->cpu, event->time_ns, event->row.task);
      if (!event->row.is_repeat && (audience & AUDIENCE_SCHED))
        emb_sched_decoder_take_row (self->sched, event);
      else if (!event->row.is_repeat)
        emb_thread_tracker_observe (self->threads, event->cpu, event->time_ns, event->row.task, TRUE);
    }
  read_payload (self, event, audience);
  if (emb_builder_is_heard (self, event->kind))
    tell_listener (self, event);
}

/* Whether they make nothing but rows, of tasks that are known. Gives the actors those. */
static gboolean
fits_samples (EmbBuilder *self, const EmbSampleSpell *spell)
{
  if (emb_builder_is_heard (self, EMB_EVENT_SAMPLE) || self->model->info.is_aggregated
      || emb_sample_spell_get_last_ns (spell) > self->turn_ends_ns)
    return FALSE;
  for (EmbSampleActor *actor = spell->actors; actor < spell->actors + spell->n_actors; actor++)
    {
      actor->task = emb_builder_find_task (self, actor->tid);
      if (self->audiences.at[actor->type] != AUDIENCE_KNOWN || actor->task == 0
          || self->model->tasks.at[actor->task].pid != actor->pid)
        return FALSE;
    }
  return TRUE;
}

static inline void
observe_actor (EmbBuilder *self, const EmbSampleActor *actor, guint64 time_ns)
{
  if (actor->cpu != EMB_NO_CPU)
    emb_cpu_tracker_observe (&self->tracker, actor->cpu, time_ns, actor->task);
  emb_thread_tracker_observe (self->threads, actor->cpu, time_ns, actor->task, TRUE);
}

gboolean
emb_builder_deliver_samples (EmbBuilder *self, const EmbSampleSpell *spell)
{
  const EmbSampleActor *actors = spell->actors;

  if (!fits_samples (self, spell))
    return FALSE;
  emb_builder_take_in_time (self, spell->rows[0].time_ns);
  emb_builder_take_in_time (self, emb_sample_spell_get_last_ns (spell));
  self->n_rows += spell->n_rows;
  self->model->n_samples += spell->n_rows;
  for (const EmbSampleActor *actor = actors; actor < actors + spell->n_actors; actor++)
    {
      self->model->types.at[actor->type].n_rows += actor->n_rows;
      self->model->types.at[actor->type].n_stacks += actor->n_rows;
    }
  if (!self->listener.wants_only_threads)
    emb_row_writer_add_samples (&self->rows, spell);

  /* Where switches are recorded, any sample may show that one is missing. */
  if (emb_thread_tracker_has_switches (self->threads))
    for (const EmbSampleRow *row = spell->rows; row < spell->rows + spell->n_rows; row++)
      observe_actor (self, &actors[row->actor], row->time_ns);
  else
    for (const EmbSampleVisit *visit = spell->visits; visit < spell->visits + spell->n_visits; visit++)
      {
        observe_actor (self, &actors[visit->last_but_one], visit->arrived_ns);
        observe_actor (self, &actors[visit->last], visit->arrived_ns);
        observe_actor (self, &actors[visit->last], visit->end_ns);
      }
  return TRUE;
}

gboolean
emb_builder_complete_routine (const EmbBuilder *self, EmbRoutine *routine)
{
  guint audience = self->audiences.at[routine->type];

  routine->is_system_call = emb_cue_reader_has_call_numbers (&routine->slices);
  routine->is_news = routine->has_note || routine->sched.role >= EMB_SCHED_ENTER;
  routine->is_followed = emb_sched_role_is_followed (routine->sched.role);
  routine->is_chore = (audience & AUDIENCE_RESOURCES)
                      || ((audience & AUDIENCE_SLICER) && !emb_cue_is_edge (&routine->slices.blank));
  return !emb_builder_is_heard (self, EMB_EVENT_TRACE) && emb_digest_takes (routine);
}

gboolean
emb_builder_fits_spell (EmbBuilder *self, EmbDigest *digest, const EmbSpell *spell)
{
  if (emb_spell_get_first_ns (spell, digest) < self->model->start_ns || spell->last_ns > self->turn_ends_ns)
    return FALSE;
  emb_spell_for_each (spell, digest, actor)
    {
      actor->task = emb_builder_find_task (self, actor->tid);
      if (actor->task == 0 && !actor->is_introduced)
        return FALSE;
    }
  return emb_thread_tracker_fits_spell (self->threads, digest, spell);
}

/* Sets of slices and their names are numbered in the order of the events, whichever way those come. */
static void
do_chores (EmbBuilder *self, EmbDigest *digest, const EmbSpell *spell, EmbEvent event)
{
  EmbDigestMark numbered = spell->first;

  emb_spell_for_each (spell, digest, chore)
    {
      const EmbActor *actor = &digest->actors.at[chore->row.actor];

      __builtin_prefetch (chore + 2 * LOOKAHEAD);
      __builtin_prefetch (
          digest->chores.at[MIN (chore - digest->chores.at + LOOKAHEAD, spell->end.chore - 1)].payload);
      emb_slicer_number (self->slicer, digest, &numbered, chore->n_owners, chore->n_names);
      event.time_ns = chore->row.time_ns;
      event.cpu = chore->row.cpu;
      event.tid = actor->tid;
      event.row.type = chore->row.type;
      event.row.task = actor->task;
      event.row.span = chore->row.span;
      event.row.payload =
          emb_cursor (chore->payload, emb_span_get_size (chore->row.span), event.row.payload.big_endian);
      read_payload (self, &event, self->audiences.at[event.row.type]);
    }
  emb_slicer_number (self->slicer, digest, &numbered, spell->end.owner, spell->end.name);
}

void
emb_builder_deliver_spell (EmbBuilder *self, EmbDigest *digest, const EmbSpell *spell, const EmbEvent *blank)
{
  emb_spell_for_each (spell, digest, actor)
    if (actor->task == 0)
      actor->task = emb_builder_find_task (self, actor->tid);
  self->n_rows += spell->end.event - spell->first.event;
  emb_spell_for_each (spell, digest, count)
    self->model->types.at[count->type].n_rows += count->n_rows;
  emb_builder_take_in_time (self, spell->last_ns);
  emb_conveyor_add_cargo (&self->rows.conveyor, &digest->rows, spell->number, digest);
  emb_cpu_tracker_take_spell (&self->tracker, digest, spell);
  emb_sched_decoder_take_spell (self->sched, digest, spell);
  do_chores (self, digest, spell, *blank);
  emb_slicer_take_spell (self->slicer, digest, spell);
}

void
emb_builder_dispatch (EmbBuilder *self)
{
  emb_conveyor_dispatch (&self->rows.conveyor);
  emb_conveyor_dispatch (emb_thread_tracker_get_conveyor (self->threads));
  emb_slicer_dispatch (self->slicer);
  emb_conveyor_dispatch (&self->tracker.runs);
}

void
emb_builder_deliver (EmbBuilder *self, EmbEvent *event)
{
  if (event->kind == EMB_EVENT_SAMPLE || event->kind == EMB_EVENT_TRACE)
    {
      emb_builder_deliver_row (self, event);
      return;
    }

  if (event->kind == EMB_EVENT_STAT)
    emb_column_append (&self->model->counters.readings, event->stat);
  else if (event->kind == EMB_EVENT_LOST && event->lost.is_overwritten)
    emb_builder_count_flaw (self, EMB_FLAW_OVERWRITTEN, 1);
  else if (event->kind == EMB_EVENT_LOST)
    {
      emb_builder_count_flaw (self, EMB_FLAW_LOST_EVENTS, event->lost.count);
      emb_builder_count_flaw (self, EMB_FLAW_LOST_UNCOUNTED, event->lost.count == 0);
    }
  if (event->time_ns != EMB_NO_TIME)
    emb_sched_decoder_take_notice (self->sched, event);
  emb_slicer_take_notice (self->slicer, event);
  if (emb_builder_is_heard (self, event->kind))
    tell_listener (self, event);
}

static guint64
count_input_bytes (const EmbBuilder *self)
{
  guint64 n = self->n_input_bytes;

  for (const GSList *link = self->open_positions; link != NULL; link = link->next)
    n += *(const guint64 *) link->data;
  return n;
}

gboolean
emb_builder_progress (EmbBuilder *self, double fraction, GError **error)
{
  if (self->n_rows > EMB_MAX_ROWS || self->model->stacks.len > EMB_MAX_ROWS)
    return emb_fail (error, EMB_ERROR_LIMIT, _ ("The recording has more than %u events or stack frames."),
                     EMB_MAX_ROWS);
  if (self->has_gzip
      && !emb_check_expansion (count_input_bytes (self), 0,
                               self->n_rows + self->model->counters.readings.len + self->model->stacks.len / 8
                                   + self->n_pending,
                               error))
    return FALSE;
  if (self->listener.progress != NULL)
    self->listener.progress (fraction, self->listener.data);
  return !g_cancellable_set_error_if_cancelled (self->listener.cancellable, error);
}

void
emb_builder_finish (EmbBuilder *self)
{
  emb_cpu_tracker_finish (&self->tracker);
  emb_slicer_finish (self->slicer);
  emb_builder_flush (self);
  emb_trie_clear (&self->stack_ids);
}

EmbModel *
emb_builder_snapshot (EmbBuilder *self)
{
  EmbModel *snapshot;

  emb_builder_flush (self);
  emb_row_writer_settle (&self->rows);
  snapshot = emb_model_snapshot (self->model);
  emb_sched_decoder_publish (self->sched, &snapshot->threads);
  return snapshot;
}
