#include "model/emb-sched-decoder.h"

#include "model/emb-thread-tracker.h"

struct EmbSchedDecoder
{
  EmbBuilder *builder;
  EmbThreadTracker *tracker;
  EMB_COLUMN (EmbSchedReader) readers; /* by type */
  EmbColumn32 sources;                 /* by type of switch */
  EMB_COLUMN (EmbNesting) cpus;
  EMB_COLUMN (const char *) interrupts;
  EmbMap interrupt_ids;
  EmbMap leaders; /* the tids that were seen to exec */
  guint n_switch_types;
  gboolean has_switches;
};

EmbSchedDecoder *
emb_sched_decoder_new (EmbBuilder *builder)
{
  EmbSchedDecoder *self = g_new0 (EmbSchedDecoder, 1);

  self->builder = builder;
  self->tracker = builder->threads;
  emb_column_pad (&self->interrupts, 1);
  return self;
}

void
emb_sched_decoder_free (EmbSchedDecoder *self)
{
  emb_column_clear (&self->readers);
  emb_column_clear (&self->sources);
  emb_column_clear (&self->cpus);
  emb_column_clear (&self->interrupts);
  emb_map_clear (&self->interrupt_ids);
  emb_map_clear (&self->leaders);
  g_free (self);
}

gboolean
emb_sched_decoder_add_type (EmbSchedDecoder *self, guint16 type)
{
  emb_column_pad (&self->readers, (gsize) type + 1);
  emb_column_pad (&self->sources, (gsize) type + 1);
  self->readers.at[type] = emb_sched_reader (&self->builder->model->types.at[type]);
  if (self->readers.at[type].role == EMB_SCHED_SWITCH)
    self->sources.at[type] = EMB_SOURCE_RECORDS << (1 + self->n_switch_types++ % 31);
  return self->readers.at[type].role != EMB_SCHED_OTHER;
}

static inline guint32
get_task (EmbSchedDecoder *self, gint32 tid)
{
  return tid != EMB_NO_ID ? emb_builder_get_task (self->builder, EMB_NO_ID, tid) : 0;
}

static EmbNesting *
get_nesting (EmbSchedDecoder *self, guint16 cpu)
{
  gsize i = (guint16) (cpu + 1);

  if (G_UNLIKELY (i >= self->cpus.len))
    emb_column_pad (&self->cpus, i + 1);
  return &self->cpus.at[i];
}

static void
take_switch (EmbSchedDecoder *self, const EmbEvent *event, const EmbSchedCue *cue)
{
  guint32 previous = get_task (self, cue->tid), next = get_task (self, cue->next_tid);

  if (previous == 0 || next == 0)
    return;
  *get_nesting (self, event->cpu) = (EmbNesting){ 0 };
  self->has_switches = TRUE;
  emb_thread_tracker_switch (self->tracker, &(EmbSwitch){ event->time_ns, event->cpu, previous, next,
                                                          event->row.stack, self->sources.at[event->row.type],
                                                          cue->parting, event->kind == EMB_EVENT_SAMPLE });
}

static guint16
intern_interrupt (EmbSchedDecoder *self, EmbCursor text)
{
  const char *name = emb_pool_intern_slice (self->builder->model->pool, text);
  guint32 id = emb_map_get (&self->interrupt_ids, (guintptr) name);

  if (id == 0 && name[0] != '\0' && self->interrupts.len <= G_MAXUINT16)
    {
      id = self->interrupts.len;
      emb_column_append (&self->interrupts, name);
      emb_map_set (&self->interrupt_ids, (guintptr) name, id);
    }
  return id;
}

static void
take_wake (EmbSchedDecoder *self, EmbWakePhase phase, const EmbEvent *event, const EmbSchedCue *cue)
{
  EmbWakeUp waker = { event->row.task, event->row.stack, event->cpu,
                      .kind = cue->context != EMB_WAKER_UNKNOWN ? cue->context : event->row.context };

  emb_nesting_blame (*get_nesting (self, event->cpu), event->tid, &waker);
  emb_thread_tracker_wake (self->tracker, event->time_ns, get_task (self, cue->tid), cue->target_cpu, phase,
                           &waker);
}

static void
take_interrupt (EmbSchedDecoder *self, const EmbSchedReader *reader, const EmbEvent *event)
{
  get_nesting (self, event->cpu)->levels[reader->detail] =
      reader->role == EMB_SCHED_ENTER
          ? intern_interrupt (self, emb_sched_read_interrupt (reader, event->row.payload)) + 1
          : 0;
}

/* A trace tells a thread's process only by how the thread was made. */
static void
take_fork (EmbSchedDecoder *self, const EmbSchedReader *reader, const EmbEvent *event, const EmbSchedCue *cue)
{
  guint32 child = get_task (self, cue->tid);
  EmbTask *tasks = self->builder->model->tasks.at, *parent = &tasks[event->row.task];

  if (reader->fields[1] != NULL && child != 0 && tasks[child].pid == EMB_NO_ID)
    {
      if (parent->pid == EMB_NO_ID && emb_map_get (&self->leaders, (guint32) parent->tid) != 0)
        parent->pid = parent->tid;
      tasks[child].pid = cue->is_new_thread ? parent->pid : tasks[child].tid;
    }
  emb_thread_tracker_fork (self->tracker, event->time_ns, child);
}

void
emb_sched_decoder_take_row (EmbSchedDecoder *self, const EmbEvent *event)
{
  const EmbSchedReader *reader = &self->readers.at[event->row.type];
  EmbSchedRole role = reader->role;
  EmbSchedCue cue = { 0 };

  emb_sched_cue_read (&cue, reader, &event->row.payload);
  if (role == EMB_SCHED_SWITCH)
    take_switch (self, event, &cue);
  else if (role == EMB_SCHED_RUNTIME && get_task (self, cue.tid) == event->row.task
           && cue.runtime_ns != EMB_NO_NUMBER)
    emb_thread_tracker_charge (self->tracker, event->cpu, event->time_ns, event->row.task, cue.runtime_ns);
  else
    emb_thread_tracker_observe (self->tracker, event->cpu, event->time_ns, event->row.task,
                                emb_sched_role_is_followed (role));

  if (role == EMB_SCHED_WAKE && cue.has_succeeded)
    take_wake (self, reader->detail, event, &cue);
  else if (role == EMB_SCHED_SWITCH_SAMPLE)
    emb_thread_tracker_give_stack (self->tracker, event->time_ns, event->row.task, event->row.stack);
  else if (role == EMB_SCHED_FORK)
    take_fork (self, reader, event, &cue);
  else if (role == EMB_SCHED_EXEC)
    emb_map_set (&self->leaders, (guint32) event->tid, TRUE);
  else if (role == EMB_SCHED_EXIT)
    emb_thread_tracker_exit (self->tracker, event->row.task);
  else if (role == EMB_SCHED_ENTER || role == EMB_SCHED_LEAVE)
    take_interrupt (self, reader, event);
}

void
emb_sched_decoder_take_spell (EmbSchedDecoder *self, EmbDigest *digest, const EmbSpell *spell)
{
  self->has_switches |= spell->n_switches > 0;
  emb_spell_for_each (spell, digest, interrupt)
    interrupt->name = intern_interrupt (self, interrupt->cue.name);
  emb_spell_for_each (spell, digest, visit)
    {
      EmbNesting *nesting = get_nesting (self, visit->cpu);

      visit->before = *nesting;
      *nesting = emb_digest_get_nesting (digest, visit, visit->nesting);
    }
  emb_thread_tracker_take_spell (self->tracker, digest, spell, self->sources.at);
}

static void
take_switch_record (EmbSchedDecoder *self, const EmbEvent *event, guint32 task)
{
  gboolean is_cpu_wide = event->context_switch.other_tid != EMB_NO_ID;
  gboolean is_preempted = event->context_switch.is_preempted;
  EmbSwitch change = { event->time_ns, event->cpu, task, .source = EMB_SOURCE_RECORDS,
                       .parting = { is_preempted ? EMB_STATE_RUNNABLE : EMB_STATE_SLEEPING,
                                    is_preempted ? 'R' : 0 } };

  self->has_switches = TRUE;
  emb_builder_take_in_time (self->builder, event->time_ns);
  if (!event->context_switch.is_out)
    {
      emb_thread_tracker_switch_in (self->tracker, event->cpu, event->time_ns, task, is_cpu_wide);
      return;
    }
  if (is_cpu_wide)
    change.next = emb_builder_get_task (self->builder, event->context_switch.other_pid,
                                        event->context_switch.other_tid);
  emb_thread_tracker_switch (self->tracker, &change);
}

static void
take_task_record (EmbSchedDecoder *self, const EmbEvent *event)
{
  guint32 task = emb_builder_get_task (self->builder, event->pid, event->tid);

  if (event->kind == EMB_EVENT_SWITCH)
    take_switch_record (self, event, task);
  else if (event->kind == EMB_EVENT_FORK)
    {
      if (self->builder->has_times)
        emb_thread_tracker_fork (self->tracker, event->time_ns, task);
    }
  else
    {
      if (self->has_switches)
        emb_builder_take_in_time (self->builder, event->time_ns);
      emb_thread_tracker_observe (self->tracker, event->cpu, event->time_ns, task, TRUE);
      if (event->kind == EMB_EVENT_EXIT)
        emb_thread_tracker_exit (self->tracker, task);
    }
}

void
emb_sched_decoder_take_notice (EmbSchedDecoder *self, const EmbEvent *event)
{
  if (event->kind == EMB_EVENT_LOST)
    emb_sched_decoder_lose (self, event->cpu, event->time_ns,
                            event->tid > 0 ? emb_builder_get_task (self->builder, event->pid, event->tid)
                                           : 0);
  else if (event->time_ns > 0
           && (event->kind == EMB_EVENT_SWITCH || event->kind == EMB_EVENT_FORK
               || event->kind == EMB_EVENT_EXIT || (event->kind == EMB_EVENT_COMM && event->comm.is_exec)))
    take_task_record (self, event);
}

void
emb_sched_decoder_lose (EmbSchedDecoder *self, guint16 cpu, guint64 time_ns, guint32 task)
{
  *get_nesting (self, cpu) = (EmbNesting){ 0 };
  emb_thread_tracker_lose (self->tracker, cpu, time_ns, task);
}

void
emb_sched_decoder_publish (const EmbSchedDecoder *self, EmbThreads *threads)
{
  emb_thread_tracker_publish (self->tracker, threads);
  emb_column_share (&threads->interrupts, &self->interrupts);
}
