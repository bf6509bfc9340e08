#include "model/emb-sched-decoder.h"

#include "model/emb-thread-tracker.h"

/* The byte that follows a payload's event id. */
#define FLAGS_OFFSET 2
#define FLAG_HARD_INTERRUPT 0x08
#define FLAG_SOFT_INTERRUPT 0x10
#define FLAG_NMI 0x40

#define FLAG_CLONE_THREAD 0x10000

#define N_RECENT_STATES 5

typedef enum
{
  ROLE_UNDECIDED,
  ROLE_OTHER,
  ROLE_SWITCH,
  ROLE_SWITCH_SAMPLE, /* the software event, which has a stack and nothing else */
  ROLE_WAKE,
  ROLE_RUNTIME,
  ROLE_FORK,
  ROLE_EXEC,
  ROLE_EXIT,
  ROLE_ENTER,
  ROLE_LEAVE,
} Role;

/* From the outermost in. */
typedef enum
{
  LEVEL_SOFT,
  LEVEL_HARD,
  LEVEL_TIMER,
  N_LEVELS
} Level;

static const struct
{
  const char *pattern;
  Role role;
  guint detail; /* an EmbWakePhase or a Level */
  const char *fields[3];
} roles[] = {
  { "sched_switch", ROLE_SWITCH, 0, { "prev_pid", "next_pid", "prev_state" } },
  { "sched_waking", ROLE_WAKE, EMB_WAKE_BEGINS, { "pid", "target_cpu" } },
  { "sched_wakeup", ROLE_WAKE, EMB_WAKE_ENDS, { "pid", "target_cpu", "success" } },
  { "sched_wakeup_new", ROLE_WAKE, EMB_WAKE_NEW, { "pid", "target_cpu" } },
  { "sched_stat_runtime", ROLE_RUNTIME, 0, { "pid", "runtime" } },
  { "sched_process_fork", ROLE_FORK, 0, { "child_pid" } },
  { "task_newtask", ROLE_FORK, 0, { "pid", "clone_flags" } },
  { "sched_process_exec", ROLE_EXEC },
  { "sched_process_exit", ROLE_EXIT },
  { "softirq_entry", ROLE_ENTER, LEVEL_SOFT, { "vec" } },
  { "softirq_exit", ROLE_LEAVE, LEVEL_SOFT },
  { "irq_handler_entry", ROLE_ENTER, LEVEL_HARD, { "name" } },
  { "irq_handler_exit", ROLE_LEAVE, LEVEL_HARD },
  { "local_timer_entry", ROLE_ENTER, LEVEL_HARD },
  { "local_timer_exit", ROLE_LEAVE, LEVEL_HARD },
  { "call_function*_entry", ROLE_ENTER, LEVEL_HARD },
  { "call_function*_exit", ROLE_LEAVE, LEVEL_HARD },
  { "irq_work_entry", ROLE_ENTER, LEVEL_HARD },
  { "irq_work_exit", ROLE_LEAVE, LEVEL_HARD },
  { "ipi_entry", ROLE_ENTER, LEVEL_HARD },
  { "ipi_exit", ROLE_LEAVE, LEVEL_HARD },
  { "hrtimer_expire_entry", ROLE_ENTER, LEVEL_TIMER },
  { "hrtimer_expire_exit", ROLE_LEAVE, LEVEL_TIMER },
};

/* What the bits of a task's state mean. */
typedef struct
{
  guint64 bits;
  gboolean is_known;
  EmbThreadState state;
  char letter;
  gboolean is_exit;
} Meaning;

typedef struct
{
  Role role;
  guint detail; /* of a switch: its source */
  const EmbFormat *format;
  const EmbField *fields[3];
  Meaning recent[N_RECENT_STATES];
} Type;

/* The interrupts that a CPU is in. */
typedef struct
{
  gboolean is_in[N_LEVELS];
  guint16 names[N_LEVELS];
} Nesting;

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
  self->tracker = emb_thread_tracker_new (&builder->tracker);
  emb_column_pad (&self->interrupts, 1);
  return self;
}

void
emb_sched_decoder_free (EmbSchedDecoder *self)
{
  emb_thread_tracker_free (self->tracker);
  emb_column_clear (&self->types);
  emb_column_clear (&self->cpus);
  emb_column_clear (&self->interrupts);
  emb_map_clear (&self->interrupt_ids);
  emb_map_clear (&self->leaders);
  g_free (self);
}

static gboolean
is_named (const char *full_name, const char *name)
{
  return g_str_has_prefix (full_name, name) && strchr (":/", full_name[strlen (name)]) != NULL;
}

static G_NO_INLINE Type
classify (EmbSchedDecoder *self, const EmbEventType *event_type)
{
  const char *name = event_type->name != NULL ? event_type->name : "";
  Type type = { ROLE_OTHER, .format = event_type->format };

  if (is_named (name, "context-switches") || is_named (name, "cs"))
    type.role = ROLE_SWITCH_SAMPLE;
  for (guint i = 0; type.format != NULL && i < G_N_ELEMENTS (roles); i++)
    if (g_pattern_match_simple (roles[i].pattern, type.format->name))
      {
        type.role = roles[i].role;
        type.detail = type.role == ROLE_SWITCH ? EMB_SOURCE_RECORDS << (1 + self->n_switch_types++ % 31)
                                               : roles[i].detail;
        for (guint j = 0; j < G_N_ELEMENTS (type.fields) && roles[i].fields[j] != NULL; j++)
          type.fields[j] = emb_format_find_field (type.format, roles[i].fields[j]);
      }
  return type;
}

static inline Type *
get_type (EmbSchedDecoder *self, guint16 index)
{
  if (G_UNLIKELY (index >= self->types.len))
    emb_column_pad (&self->types, (gsize) index + 1);
  if (G_UNLIKELY (self->types.at[index].role == ROLE_UNDECIDED))
    self->types.at[index] = classify (self, &self->builder->model->types.at[index]);
  return &self->types.at[index];
}

static inline G_ALWAYS_INLINE guint32
read_task (EmbSchedDecoder *self, const EmbField *field, const EmbEvent *event)
{
  guint64 tid;

  return emb_field_get_number (field, event->row.payload, &tid)
             ? emb_builder_get_task (self->builder, EMB_NO_ID, (gint32) tid)
             : 0;
}

static Nesting *
get_nesting (EmbSchedDecoder *self, guint16 cpu)
{
  gsize i = (guint16) (cpu + 1);

  if (G_UNLIKELY (i >= self->cpus.len))
    emb_column_pad (&self->cpus, i + 1);
  return &self->cpus.at[i];
}

/* The letters of a state, as the kernel would print them. Returns FALSE if it has no state. */
static gboolean
read_letters (const Type *type, EmbCursor payload, char letters[EMB_N_STATE_BITS + 1])
{
  guint64 bits;
  guint n = 0;

  if (type->format->is_text)
    {
      EmbCursor text = emb_field_get_bytes (type->fields[2], payload);

      for (; n < MIN (text.left, EMB_N_STATE_BITS); n++)
        letters[n] = (char) text.at[n];
    }
  else if (emb_field_get_number (type->fields[2], payload, &bits))
    {
      for (guint bit = 0; bit < EMB_N_STATE_BITS && bits >> bit != 0; bit++)
        if ((bits >> bit & 1) != 0)
          letters[n++] = type->format->state_letters[bit];
      if (n == 0)
        letters[n++] = 'R';
    }
  letters[n] = '\0';
  return n > 0;
}

static void
interpret_state (const Type *type, EmbCursor payload, Meaning *event)
{
  char letters[EMB_N_STATE_BITS + 1];

  event->state = EMB_STATE_SLEEPING;
  if (!read_letters (type, payload, letters) || !g_ascii_isalpha (letters[0]))
    return;

  /* Old kernels write an idle kernel thread as D|N. trace-cmd's own wording has W for I, and x for P. */
  event->letter = letters[0];
  if (strpbrk (letters, "R+") != NULL)
    event->letter = 'R';
  else if (strchr (letters, 'N') != NULL || g_str_equal (letters, "W"))
    event->letter = 'I';
  event->is_exit = strchr (type->format->is_text ? "XZ" : "XZx", event->letter) != NULL;
  if (event->letter == 'R')
    event->state = EMB_STATE_RUNNABLE;
  else if (event->letter == 'D')
    event->state = EMB_STATE_BLOCKED;
}

static void
read_state (Type *type, const EmbEvent *event, EmbSwitch *change)
{
  guint64 bits = 0;
  gboolean has_bits =
      !type->format->is_text && emb_field_get_number (type->fields[2], event->row.payload, &bits);
  Meaning *meaning = &type->recent[bits % N_RECENT_STATES];

  if (!has_bits || !meaning->is_known || meaning->bits != bits)
    {
      *meaning = (Meaning){ bits, has_bits };
      interpret_state (type, event->row.payload, meaning);
    }
  change->state = meaning->state;
  change->letter = meaning->letter;
  change->is_exit = meaning->is_exit;
}

static G_NO_INLINE void
take_switch (EmbSchedDecoder *self, Type *type, const EmbEvent *event)
{
  EmbSwitch change = { event->time_ns,   event->cpu,   read_task (self, type->fields[0], event),    0,
                       event->row.stack, type->detail, .is_sample = event->kind == EMB_EVENT_SAMPLE };

  change.next = read_task (self, type->fields[1], event);
  if (change.previous == 0 || change.next == 0)
    return;
  read_state (type, event, &change);
  *get_nesting (self, event->cpu) = (Nesting){ 0 };
  self->has_switches = TRUE;
  emb_thread_tracker_switch (self->tracker, &change);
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

static guint16
name_interrupt (EmbSchedDecoder *self, const Type *type, EmbCursor payload)
{
  const char *name = type->format->name;
  guint64 vector = G_MAXUINT64;

  if (type->detail == LEVEL_SOFT)
    {
      emb_field_get_number (type->fields[0], payload, &vector);
      name = emb_soft_interrupt_get_name (vector);
      return name != NULL ? intern_interrupt (self, emb_cursor (name, strlen (name), FALSE)) : 0;
    }
  if (type->fields[0] != NULL)
    return intern_interrupt (self, emb_field_get_bytes (type->fields[0], payload));
  name = strstr (name, "timer") != NULL ? "timer" : "IPI";
  return intern_interrupt (self, emb_cursor (name, strlen (name), FALSE));
}

static EmbWakerKind
read_context (const Type *type, const EmbEvent *event)
{
  guint8 flags;

  if (type->format->is_text || event->row.payload.left <= FLAGS_OFFSET)
    return event->row.context;
  flags = event->row.payload.at[FLAGS_OFFSET];
  if ((flags & (FLAG_HARD_INTERRUPT | FLAG_NMI)) != 0)
    return EMB_WAKER_HARD_INTERRUPT;
  return (flags & FLAG_SOFT_INTERRUPT) != 0 ? EMB_WAKER_SOFT_INTERRUPT : EMB_WAKER_TASK;
}

static EmbWakeUp
read_waker (EmbSchedDecoder *self, const Type *type, const EmbEvent *event)
{
  const Nesting *nesting = get_nesting (self, event->cpu);
  EmbWakeUp waker = { event->row.task, event->row.stack, event->cpu, .kind = read_context (type, event) };

  /* Some texts leave out the flags, and some tools do not fill them in. */
  if (waker.kind == EMB_WAKER_UNKNOWN || (waker.kind == EMB_WAKER_TASK && event->tid == 0))
    {
      if (nesting->is_in[LEVEL_SOFT] && !nesting->is_in[LEVEL_HARD] && !nesting->is_in[LEVEL_TIMER])
        waker.kind = EMB_WAKER_SOFT_INTERRUPT;
      else
        waker.kind = nesting->is_in[LEVEL_HARD] || nesting->is_in[LEVEL_TIMER] || event->tid == 0
                         ? EMB_WAKER_HARD_INTERRUPT
                         : EMB_WAKER_TASK;
    }
  if (waker.kind == EMB_WAKER_SOFT_INTERRUPT)
    waker.interrupt = nesting->names[LEVEL_SOFT];
  else if (waker.kind == EMB_WAKER_HARD_INTERRUPT)
    waker.interrupt = nesting->names[nesting->is_in[LEVEL_TIMER] ? LEVEL_TIMER : LEVEL_HARD];
  return waker;
}

static G_NO_INLINE void
take_wake (EmbSchedDecoder *self, const Type *type, const EmbEvent *event)
{
  guint64 target = EMB_NO_CPU, has_succeeded = TRUE;

  emb_field_get_number (type->fields[1], event->row.payload, &target);
  emb_field_get_number (type->fields[2], event->row.payload, &has_succeeded);
  if (has_succeeded)
    emb_thread_tracker_wake (self->tracker, event->time_ns, read_task (self, type->fields[0], event),
                             MIN (target, EMB_NO_CPU), type->detail, read_waker (self, type, event));
}

static void
take_interrupt (EmbSchedDecoder *self, const Type *type, const EmbEvent *event)
{
  Nesting *nesting = get_nesting (self, event->cpu);

  nesting->is_in[type->detail] = type->role == ROLE_ENTER;
  nesting->names[type->detail] =
      type->role == ROLE_ENTER ? name_interrupt (self, type, event->row.payload) : 0;
}

/* The flags are worded in hex, without "0x". */
static gboolean
is_new_thread (const EmbField *field, EmbCursor payload)
{
  guint64 flags = 0;

  if (field->place == EMB_FIELD_WORDED)
    {
      g_autofree char *text = emb_cursor_dup_text (emb_field_get_bytes (field, payload));

      flags = g_ascii_strtoull (text, NULL, 16);
    }
  else
    emb_field_get_number (field, payload, &flags);
  return (flags & FLAG_CLONE_THREAD) != 0;
}

/* A trace tells a thread's process only by how the thread was made. */
static void
take_fork (EmbSchedDecoder *self, const Type *type, const EmbEvent *event)
{
  guint32 child = read_task (self, type->fields[0], event);
  EmbTask *tasks = self->builder->model->tasks.at, *parent = &tasks[event->row.task];

  if (type->fields[1] != NULL && child != 0 && tasks[child].pid == EMB_NO_ID)
    {
      if (parent->pid == EMB_NO_ID && emb_map_get (&self->leaders, (guint32) parent->tid) != 0)
        parent->pid = parent->tid;
      tasks[child].pid = is_new_thread (type->fields[1], event->row.payload) ? parent->pid : tasks[child].tid;
    }
  emb_thread_tracker_fork (self->tracker, event->time_ns, child);
}

static void
take_row (EmbSchedDecoder *self, const EmbEvent *event)
{
  Type *type = get_type (self, event->row.type);
  guint64 runtime_ns;

  if (type->role == ROLE_SWITCH)
    {
      take_switch (self, type, event);
      return;
    }
  if (type->role == ROLE_RUNTIME && read_task (self, type->fields[0], event) == event->row.task
      && emb_field_get_number (type->fields[1], event->row.payload, &runtime_ns))
    {
      emb_thread_tracker_charge (self->tracker, event->cpu, event->time_ns, event->row.task, runtime_ns);
      return;
    }

  /* perf also records these two in other tasks, if they are about one that it follows. */
  emb_thread_tracker_observe (self->tracker, event->cpu, event->time_ns, event->row.task,
                              type->role != ROLE_WAKE && type->role != ROLE_RUNTIME);
  if (type->role == ROLE_WAKE)
    take_wake (self, type, event);
  else if (type->role == ROLE_SWITCH_SAMPLE)
    emb_thread_tracker_give_stack (self->tracker, event->time_ns, event->row.task, event->row.stack);
  else if (type->role == ROLE_FORK)
    take_fork (self, type, event);
  else if (type->role == ROLE_EXEC)
    emb_map_set (&self->leaders, (guint32) event->tid, TRUE);
  else if (type->role == ROLE_EXIT)
    emb_thread_tracker_exit (self->tracker, event->row.task);
  else if (type->role == ROLE_ENTER || type->role == ROLE_LEAVE)
    take_interrupt (self, type, event);
}

static void
take_switch_record (EmbSchedDecoder *self, const EmbEvent *event, guint32 task)
{
  gboolean is_cpu_wide = event->context_switch.other_tid != EMB_NO_ID;
  gboolean is_preempted = event->context_switch.is_preempted;
  EmbSwitch change = { event->time_ns,
                       event->cpu,
                       task,
                       .source = EMB_SOURCE_RECORDS,
                       .state = is_preempted ? EMB_STATE_RUNNABLE : EMB_STATE_SLEEPING,
                       .letter = is_preempted ? 'R' : 0 };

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
take_notice (EmbSchedDecoder *self, const EmbEvent *event)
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
emb_sched_decoder_take (EmbSchedDecoder *self, const EmbEvent *event)
{
  if (event->kind == EMB_EVENT_SAMPLE || event->kind == EMB_EVENT_TRACE)
    {
      if (!event->row.is_repeat)
        take_row (self, event);
    }
  else if (event->kind == EMB_EVENT_LOST)
    emb_sched_decoder_lose (self, event->cpu, event->time_ns,
                            event->tid > 0 ? emb_builder_get_task (self->builder, event->pid, event->tid)
                                           : 0);
  else if (event->time_ns > 0
           && (event->kind == EMB_EVENT_SWITCH || event->kind == EMB_EVENT_FORK
               || event->kind == EMB_EVENT_EXIT || (event->kind == EMB_EVENT_COMM && event->comm.is_exec)))
    take_notice (self, event);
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
