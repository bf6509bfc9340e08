#include "model/emb-sched-decoder.h"

#include "model/emb-thread-tracker.h"

typedef struct
{
  EmbSchedReader reader;
  guint32 source; /* of a switch */
} Type;

/* The interrupts that a CPU is in. */
typedef struct
{
  gboolean is_in[EMB_N_NESTINGS];
  guint16 names[EMB_N_NESTINGS];
} Nesting;

/* What a row may have that a brief has not. */
typedef struct
{
  guint32 stack;
  EmbWakerKind context;
  gboolean is_sample;
} Details;

struct EmbSchedDecoder
{
  EmbBuilder *builder;
  EmbThreadTracker *tracker;
  EMB_COLUMN (Type) types;
  EMB_COLUMN (Nesting) cpus;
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
  emb_column_clear (&self->types);
  emb_column_clear (&self->cpus);
  emb_column_clear (&self->interrupts);
  emb_map_clear (&self->interrupt_ids);
  emb_map_clear (&self->leaders);
  g_free (self);
}

gboolean
emb_sched_decoder_add_type (EmbSchedDecoder *self, guint16 index)
{
  Type type = { emb_sched_reader (&self->builder->model->types.at[index]) };

  if (type.reader.role == EMB_SCHED_SWITCH)
    type.source = EMB_SOURCE_RECORDS << (1 + self->n_switch_types++ % 31);
  emb_column_pad (&self->types, (gsize) index + 1);
  self->types.at[index] = type;
  return type.reader.role != EMB_SCHED_OTHER;
}

static inline guint32
get_task (EmbSchedDecoder *self, gint32 tid)
{
  return tid != EMB_NO_ID ? emb_builder_get_task (self->builder, EMB_NO_ID, tid) : 0;
}

static Nesting *
get_nesting (EmbSchedDecoder *self, guint16 cpu)
{
  gsize i = (guint16) (cpu + 1);

  if (G_UNLIKELY (i >= self->cpus.len))
    emb_column_pad (&self->cpus, i + 1);
  return &self->cpus.at[i];
}

static inline void
take_switch (EmbSchedDecoder *self, const EmbBrief *row, Details details)
{
  guint32 previous = get_task (self, row->cue->tid), next = get_task (self, row->cue->next_tid);

  if (previous == 0 || next == 0)
    return;
  *get_nesting (self, row->cpu) = (Nesting){ 0 };
  self->has_switches = TRUE;
  emb_thread_tracker_switch (self->tracker, &(EmbSwitch){ row->time_ns, row->cpu, previous, next,
                                                          details.stack, self->types.at[row->type].source,
                                                          row->cue->parting, details.is_sample });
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

static inline void
take_wake (EmbSchedDecoder *self, EmbWakePhase phase, const EmbBrief *row, Details details)
{
  const Nesting *nesting = get_nesting (self, row->cpu);
  const EmbSchedCue *cue = row->cue;
  EmbWakeUp waker = { row->task, details.stack, row->cpu,
                      .kind = cue->context != EMB_WAKER_UNKNOWN ? cue->context : details.context };

  /* Some texts leave out the flags, and some tools do not fill them in. */
  if (waker.kind == EMB_WAKER_UNKNOWN || (waker.kind == EMB_WAKER_TASK && row->tid == 0))
    {
      if (nesting->is_in[EMB_NESTING_SOFT] && !nesting->is_in[EMB_NESTING_HARD]
          && !nesting->is_in[EMB_NESTING_TIMER])
        waker.kind = EMB_WAKER_SOFT_INTERRUPT;
      else
        waker.kind = nesting->is_in[EMB_NESTING_HARD] || nesting->is_in[EMB_NESTING_TIMER] || row->tid == 0
                         ? EMB_WAKER_HARD_INTERRUPT
                         : EMB_WAKER_TASK;
    }
  if (waker.kind == EMB_WAKER_SOFT_INTERRUPT)
    waker.interrupt = nesting->names[EMB_NESTING_SOFT];
  else if (waker.kind == EMB_WAKER_HARD_INTERRUPT)
    waker.interrupt =
        nesting->names[nesting->is_in[EMB_NESTING_TIMER] ? EMB_NESTING_TIMER : EMB_NESTING_HARD];
  emb_thread_tracker_wake (self->tracker, row->time_ns, get_task (self, cue->tid), cue->target_cpu, phase,
                           &waker);
}

static void
take_interrupt (EmbSchedDecoder *self, const EmbSchedReader *reader, const EmbEvent *event)
{
  Nesting *nesting = get_nesting (self, event->cpu);

  nesting->is_in[reader->detail] = reader->role == EMB_SCHED_ENTER;
  nesting->names[reader->detail] =
      reader->role == EMB_SCHED_ENTER
          ? intern_interrupt (self, emb_sched_read_interrupt (reader, event->row.payload))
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

/* All that the row's cue tells. */
static inline G_ALWAYS_INLINE void
take_cue (EmbSchedDecoder *self, const EmbBrief *row, Details details)
{
  const EmbSchedReader *reader = &self->types.at[row->type].reader;
  EmbSchedRole role = reader->role;

  if (role == EMB_SCHED_SWITCH)
    take_switch (self, row, details);
  else if (role == EMB_SCHED_RUNTIME && get_task (self, row->cue->tid) == row->task
           && row->cue->runtime_ns != EMB_NO_NUMBER)
    emb_thread_tracker_charge (self->tracker, row->cpu, row->time_ns, row->task, row->cue->runtime_ns);
  else
    {
      /* perf also records these two in other tasks, if they are about one that it follows. */
      emb_thread_tracker_observe (self->tracker, row->cpu, row->time_ns, row->task,
                                  role != EMB_SCHED_WAKE && role != EMB_SCHED_RUNTIME);
      if (role == EMB_SCHED_WAKE && row->cue->has_succeeded)
        take_wake (self, reader->detail, row, details);
    }
}

void
emb_sched_decoder_take_row (EmbSchedDecoder *self, const EmbEvent *event)
{
  const EmbSchedReader *reader = &self->types.at[event->row.type].reader;
  EmbSchedRole role = reader->role;
  EmbSchedCue cue = { 0 };

  emb_sched_cue_read (&cue, reader, &event->row.payload);
  take_cue (self,
            &(EmbBrief){ event->time_ns, .cue = &cue, event->row.task, event->tid, .type = event->row.type,
                         event->cpu },
            (Details){ event->row.stack, event->row.context, event->kind == EMB_EVENT_SAMPLE });
  if (role == EMB_SCHED_SWITCH_SAMPLE)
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
emb_sched_decoder_take_briefs (EmbSchedDecoder *self, const EmbBrief *briefs, gsize n_briefs)
{
  EmbCpuTracker *cpus = &self->builder->tracker;

  for (const EmbBrief *brief = briefs; brief < briefs + n_briefs; brief++)
    {
      emb_cpu_tracker_observe (cpus, brief->cpu, brief->time_ns, brief->task);
      if (brief->cue != NULL)
        take_cue (self, brief, (Details){ 0 });
      else
        emb_thread_tracker_observe (self->tracker, brief->cpu, brief->time_ns, brief->task, TRUE);
    }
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
  *get_nesting (self, cpu) = (Nesting){ 0 };
  emb_thread_tracker_lose (self->tracker, cpu, time_ns, task);
}

void
emb_sched_decoder_publish (const EmbSchedDecoder *self, EmbThreads *threads)
{
  emb_thread_tracker_publish (self->tracker, threads);
  emb_column_share (&threads->interrupts, &self->interrupts);
}
