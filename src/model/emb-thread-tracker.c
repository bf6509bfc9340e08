#include "model/emb-thread-tracker.h"

#include "model/emb-life.h"
#include "model/emb-tid-map.h"

/* A switch takes time: the task that leaves still causes events, and may be woken before it is gone. */
#define SWITCH_GRACE_NS 2000000

/* A virtual machine can stand still for this long in the middle of one. */
#define STALLED_SWITCH_NS 20000000

/* Only some tasks were recorded if more than one switch in this many does not follow on from the one before.
 * perf drops an event now and then without a word; ftrace does not, so there a second such break is enough.
 */
#define SWITCHES_PER_BREAK 16
#define MAX_FTRACE_BREAKS 1

/* A thread that was woken this long before the end and never ran, though a CPU is idle, counts as a break. */
#define STRANDED_NS 50000000

typedef struct
{
  EmbLife *running; /* as last seen; it may since have turned up elsewhere */
  gboolean is_idle; /* with neither, there is no telling */

  /* Until the recording's first switch. */
  guint32 first_task;
  guint64 first_ns;
} Cpu;

struct EmbThreadTracker
{
  EmbModel *model;
  EmbCpuTracker *cpu_tracker;
  gboolean skips_waits;
  EmbChronicler chronicler;
  EMB_COLUMN (EmbLife *) lives;
  EmbTidMap life_numbers;            /* from 1 */
  EMB_COLUMN (EmbLife *) last_lives; /* by task: what it was last found to be */
  EMB_COLUMN (Cpu) cpus;             /* the first stands for EMB_NO_CPU */
  guint64 n_switches;
  guint64 n_breaks;
  gboolean has_seen_idle_leave;
  gboolean has_ftrace_switches;
  gboolean has_task_records;
  gboolean has_wake_ups, has_wakings;
  gboolean has_wait_stacks;
};

EmbThreadTracker *
emb_thread_tracker_new (EmbCpuTracker *cpus, EmbWorkers *workers, gboolean skips_waits)
{
  EmbThreadTracker *self = g_new0 (EmbThreadTracker, 1);

  self->model = cpus->model;
  self->cpu_tracker = cpus;
  self->skips_waits = skips_waits;
  self->chronicler = emb_chronicler_new (workers);
  return self;
}

void
emb_thread_tracker_free (EmbThreadTracker *self)
{
  emb_chronicler_clear (&self->chronicler);
  for (gsize i = 0; i < self->lives.len; i++)
    {
      emb_chronicle_free (self->lives.at[i]->chronicle);
      g_free (self->lives.at[i]);
    }
  emb_column_clear (&self->lives);
  emb_column_clear (&self->last_lives);
  emb_column_clear (&self->cpus);
  emb_tid_map_clear (&self->life_numbers);
  g_free (self);
}

static gint32
get_tid (const EmbThreadTracker *self, guint32 task)
{
  return self->model->tasks.at[task].tid;
}

static G_NO_INLINE EmbLife *
look_life_up (EmbThreadTracker *self, guint32 task)
{
  guint32 number = emb_tid_map_get (&self->life_numbers, get_tid (self, task));

  if (number == 0)
    return NULL;
  emb_column_pad (&self->last_lives, (gsize) task + 1);
  return self->last_lives.at[task] = self->lives.at[number - 1];
}

/* A life is ended before another takes its tid. */
static inline EmbLife *
find_life (EmbThreadTracker *self, guint32 task)
{
  EmbLife *life = task < self->last_lives.len ? self->last_lives.at[task] : NULL;

  return G_LIKELY (life != NULL && !life->thread.has_exited) ? life : look_life_up (self, task);
}

static G_NO_INLINE EmbLife *
add_life (EmbThreadTracker *self, guint32 task, guint64 start_ns)
{
  EmbLife *life = g_new (EmbLife, 1), *before = find_life (self, task);

  if (before != NULL && !before->thread.has_exited)
    emb_life_end (before);
  if (before != NULL)
    start_ns = MAX (start_ns, before->thread.end_ns);
  *life = (EmbLife){ &self->chronicler,
                     emb_chronicle_new (start_ns),
                     self->lives.len,
                     self->skips_waits,
                     .open.cpu = EMB_NO_CPU,
                     .woken_on = EMB_NO_CPU,
                     .thread = { task, get_tid (self, task), start_ns, start_ns } };
  emb_column_append (&self->lives, life);
  emb_tid_map_set (&self->life_numbers, life->thread.tid, self->lives.len);
  return life;
}

/* For an event that only a living thread can have. Returns NULL for the idle task and for no task. */
static inline G_ALWAYS_INLINE EmbLife *
get_life (EmbThreadTracker *self, guint32 task, guint64 time_ns)
{
  EmbLife *life = find_life (self, task);

  if (life == NULL)
    return get_tid (self, task) > 0 ? add_life (self, task, self->model->start_ns) : NULL;
  if (life->thread.has_exited)
    return add_life (self, task, time_ns);
  life->thread.task = task;
  return life;
}

static Cpu *
get_cpu (EmbThreadTracker *self, guint16 cpu)
{
  gsize i = (guint16) (cpu + 1);

  if (G_UNLIKELY (i >= self->cpus.len))
    emb_column_pad (&self->cpus, i + 1);
  return &self->cpus.at[i];
}

static gboolean
is_taken (const Cpu *cpu)
{
  return cpu->running != NULL || cpu->is_idle;
}

static void
set_running (Cpu *cpu, EmbLife *life, gboolean is_idle)
{
  cpu->running = life;
  cpu->is_idle = is_idle;
}

static inline EmbLife *
get_running (EmbThreadTracker *self, guint16 cpu)
{
  gsize i = (guint16) (cpu + 1);
  EmbLife *life = i < self->cpus.len ? self->cpus.at[i].running : NULL;

  return life != NULL && life->open.state == EMB_STATE_RUNNING && life->open.cpu == cpu ? life : NULL;
}

static gboolean
is_running_on (const EmbLife *life, guint16 cpu)
{
  return life->open.state == EMB_STATE_RUNNING
         && (life->open.cpu == cpu || cpu == EMB_NO_CPU || life->open.cpu == EMB_NO_CPU);
}

static void
miss_switch_out (EmbLife *life)
{
  if (life->is_exiting)
    emb_life_end (life);
  else
    {
      life->n_missed_switches++;
      emb_life_lose_track (life);
    }
}

/* The CPU turns out to be running something else than was thought. */
static void
vacate (EmbThreadTracker *self, guint16 cpu)
{
  EmbLife *life = get_running (self, cpu);

  self->n_breaks += is_taken (get_cpu (self, cpu));
  if (life != NULL)
    miss_switch_out (life);
  set_running (get_cpu (self, cpu), NULL, FALSE);
}

static void
start_running (EmbThreadTracker *self, EmbLife *life, guint16 cpu, guint64 time_ns)
{
  guint16 last_cpu = life->open.cpu;

  emb_life_close_period (life, time_ns, EMB_STATE_RUNNING);
  emb_life_close_wait (life);
  life->open.cpu = cpu;
  if (cpu != last_cpu && cpu != EMB_NO_CPU && last_cpu != EMB_NO_CPU)
    life->open.flags = EMB_PERIOD_MIGRATED;
  life->confirmed_ns = life->thread.end_ns;
  life->sources = 0;
  life->early_waker_ns = 0;
  life->is_newborn = FALSE;
  if (cpu != EMB_NO_CPU)
    set_running (get_cpu (self, cpu), life, FALSE);
}

static G_NO_INLINE void
miss_switch_in (EmbThreadTracker *self, EmbLife *life, guint16 cpu, guint64 time_ns)
{
  emb_life_cut_at_loss (life, self->cpu_tracker, cpu);
  life->n_missed_switches += life->open.state != EMB_STATE_UNKNOWN || is_taken (get_cpu (self, cpu));
  self->n_breaks += cpu == EMB_NO_CPU && life->open.state != EMB_STATE_UNKNOWN;
  vacate (self, cpu);
  emb_life_lose_track (life);
  start_running (self, life, cpu, time_ns);
}

/* The thread is on the CPU, whether or not it was seen to arrive. */
static inline void
confirm (EmbThreadTracker *self, EmbLife *life, guint16 cpu, guint64 time_ns)
{
  if (G_LIKELY (is_running_on (life, cpu)))
    life->confirmed_ns = MAX (life->confirmed_ns, time_ns);
  else
    miss_switch_in (self, life, cpu, time_ns);
}

static gboolean
was_woken_early (const EmbLife *life, guint64 time_ns)
{
  return emb_life_is_asleep (life) && life->early_waker_ns != 0
         && (life->left_ns - life->early_waker_ns < SWITCH_GRACE_NS
             || time_ns - life->early_waker_ns < STALLED_SWITCH_NS);
}

static void
switch_in (EmbThreadTracker *self, EmbLife *life, guint16 cpu, guint64 time_ns)
{
  if (is_running_on (life, cpu))
    {
      confirm (self, life, cpu, time_ns);
      return;
    }
  if (is_taken (get_cpu (self, cpu)))
    vacate (self, cpu);
  if (life->open.state == EMB_STATE_RUNNING)
    {
      life->n_missed_switches++;
      emb_life_lose_track (life);
    }
  emb_life_cut_at_loss (life, self->cpu_tracker, cpu);
  if (was_woken_early (life, time_ns))
    emb_life_wake (life, life->left_ns, &life->early_waker);
  life->n_missed_wake_ups += emb_life_is_asleep (life) && self->has_wake_ups;
  if (life->open.state == EMB_STATE_RUNNABLE && life->has_wait)
    life->open.flags |= EMB_PERIOD_IS_LATENCY;
  start_running (self, life, cpu, time_ns);
}

/* Most recordings have no switches. Until there is one, only each CPU's last task is kept. */
static void
count_switch (EmbThreadTracker *self)
{
  if (self->n_switches++ > 0)
    return;
  for (gsize i = 0; i < self->cpus.len; i++)
    emb_thread_tracker_observe (self, i - 1, self->cpus.at[i].first_ns, self->cpus.at[i].first_task, FALSE);
}

static G_NO_INLINE void
observe_newcomer (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task, gboolean is_followed)
{
  EmbLife *life;

  if (self->n_switches == 0)
    {
      Cpu *state = get_cpu (self, cpu);

      if (get_tid (self, state->first_task) != get_tid (self, task))
        state->first_ns = time_ns;
      state->first_task = task;
      return;
    }

  life = find_life (self, task);
  if (life != NULL
      && (life->thread.has_exited
          || (life->sources != 0 && (life->has_records || time_ns - life->left_ns < SWITCH_GRACE_NS))))
    return;
  if (life == NULL && (life = get_life (self, task, time_ns)) == NULL)
    return;
  life->thread.task = task;
  life->is_followed |= is_followed;
  confirm (self, life, cpu, time_ns);
}

void
emb_thread_tracker_observe (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task,
                            gboolean is_followed)
{
  EmbLife *life = get_running (self, cpu);

  if (life != NULL && life->thread.task == task)
    {
      life->is_followed |= is_followed;
      life->confirmed_ns = MAX (life->confirmed_ns, time_ns);
    }
  else
    observe_newcomer (self, cpu, time_ns, task, is_followed);
}

void
emb_thread_tracker_charge (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task,
                           guint64 runtime_ns)
{
  EmbLife *life = find_life (self, task);
  guint64 start_ns = time_ns - MIN (runtime_ns, time_ns);

  if (life != NULL && (life->thread.has_exited || life->has_records))
    life = NULL;
  if (life != NULL && self->n_switches > 0 && emb_life_is_off_cpu (life)
      && emb_cpu_tracker_find_loss (self->cpu_tracker, cpu, start_ns) == EMB_NO_TIME)
    switch_in (self, life, cpu, start_ns);
  emb_thread_tracker_observe (self, cpu, time_ns, task, FALSE);
}

static guint
get_depth (const EmbModel *model, guint32 stack)
{
  guint depth = 0;

  for (; stack != 0; stack = model->stacks.at[stack].parent)
    depth++;
  return depth;
}

/* Of two accounts of one event, one may lack the user's frames. */
static guint32
choose_stack (const EmbModel *model, guint32 first, guint32 second)
{
  if (first == 0 || second == 0 || first == second)
    return MAX (first, second);
  return get_depth (model, second) > get_depth (model, first) ? second : first;
}

static void
add_wait_stack (EmbThreadTracker *self, EmbLife *life, guint32 stack)
{
  life->wait.stack = choose_stack (self->model, life->wait.stack, stack);
  self->has_wait_stacks |= stack != 0;
}

static void
switch_out (EmbThreadTracker *self, EmbLife *life, const EmbSwitch *event)
{
  confirm (self, life, event->cpu, event->time_ns);
  emb_life_close_period (life, event->time_ns, event->parting.state);
  life->open.flags = EMB_PERIOD_LEAVES_CPU;
  life->left_ns = life->thread.end_ns;
  life->n_switches++;
  emb_life_open_wait (life, event->cpu);
  if (life->early_stack != 0 && event->time_ns - life->early_stack_ns < SWITCH_GRACE_NS)
    add_wait_stack (self, life, life->early_stack);
  life->early_stack = 0;
}

/* Each account of a switch may add to what the first one told. */
static void
describe_wait (EmbThreadTracker *self, EmbLife *life, const EmbSwitch *event)
{
  life->sources |= event->source;
  if (!life->has_wait)
    return;
  if (event->parting.is_exit || (event->parting.letter == 'x' && life->is_exiting))
    {
      emb_life_end (life);
      return;
    }
  add_wait_stack (self, life, event->stack);
  if (life->wait.n_periods > 0 || event->parting.letter == 0)
    return;
  life->wait.letter = event->parting.letter;
  life->open.state = event->parting.state;
  if (event->parting.state == EMB_STATE_RUNNABLE && get_tid (self, event->next) > 0)
    life->wait.waker = (EmbWakeUp){ event->next, .cpu = event->cpu, .kind = EMB_WAKER_TASK };
}

/* Returns whether the switch is news. */
static gboolean
leave (EmbThreadTracker *self, const EmbSwitch *event, guint32 *previous)
{
  gint32 tid = get_tid (self, event->previous);
  EmbLife *life = tid > 0 ? find_life (self, event->previous) : get_running (self, event->cpu);
  gboolean is_news;

  if (tid == 0)
    {
      self->has_seen_idle_leave = TRUE;
      if (life != NULL && life->thread.tid == get_tid (self, event->next))
        return FALSE;
      if (!get_cpu (self, event->cpu)->is_idle)
        vacate (self, event->cpu);
      return TRUE;
    }
  /* A task that has exited has lost its tid by the time that it leaves. */
  if (tid < 0 && (life == NULL || life->thread.tid == get_tid (self, event->next)))
    return life == NULL;

  is_news = life == NULL || life->sources == 0 || (life->sources & event->source) != 0;
  if (is_news)
    {
      life = tid > 0 ? get_life (self, event->previous, event->time_ns) : life;
      switch_out (self, life, event);
    }
  life->is_exiting |= tid < 0;
  describe_wait (self, life, event);
  *previous = life->thread.task;
  return is_news;
}

void
emb_thread_tracker_switch (EmbThreadTracker *self, const EmbSwitch *event)
{
  guint32 previous = event->previous, next = event->next;
  gboolean has_cpu = event->cpu != EMB_NO_CPU;

  EmbLife *life;

  count_switch (self);
  self->has_ftrace_switches |= !event->is_sample && event->source != EMB_SOURCE_RECORDS;
  /* Where tasks have switch records, the next one may be no part of the recording. If it is, it will say so.
   */
  if (event->is_sample && self->has_task_records && !self->has_seen_idle_leave)
    next = 0;

  if (leave (self, event, &previous))
    {
      set_running (get_cpu (self, event->cpu), NULL, has_cpu && get_tid (self, next) == 0);
      if (has_cpu)
        emb_cpu_tracker_switch (self->cpu_tracker, event->cpu, event->time_ns, previous, next);
    }
  else if (has_cpu && next != 0)
    emb_cpu_tracker_switch_in (self->cpu_tracker, event->cpu, event->time_ns, next);

  life = get_life (self, next, event->time_ns);
  if (life != NULL)
    switch_in (self, life, event->cpu, event->time_ns);
}

void
emb_thread_tracker_switch_in (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task,
                              gboolean is_cpu_wide)
{
  EmbLife *life;

  count_switch (self);
  self->has_task_records |= !is_cpu_wide;
  life = get_life (self, task, time_ns);
  if (life != NULL)
    {
      life->has_records = TRUE;
      switch_in (self, life, cpu, time_ns);
    }
  if (cpu != EMB_NO_CPU)
    emb_cpu_tracker_switch_in (self->cpu_tracker, cpu, time_ns, task);
}

void
emb_thread_tracker_give_stack (EmbThreadTracker *self, guint64 time_ns, guint32 task, guint32 stack)
{
  EmbLife *life = find_life (self, task);

  if (life != NULL && life->sources != 0 && time_ns - life->left_ns < SWITCH_GRACE_NS)
    {
      if (life->wait.stack == 0)
        add_wait_stack (self, life, stack);
    }
  else if (life != NULL || (life = get_life (self, task, time_ns)) != NULL)
    {
      life->early_stack = stack;
      life->early_stack_ns = time_ns;
    }
}

void
emb_thread_tracker_wake (EmbThreadTracker *self, guint64 time_ns, guint32 task, guint16 target_cpu,
                         EmbWakePhase phase, const EmbWakeUp *waker)
{
  EmbLife *life = find_life (self, task);

  self->has_wake_ups = TRUE;
  self->has_wakings |= phase == EMB_WAKE_BEGINS;
  if (phase == EMB_WAKE_NEW && (life == NULL || !life->is_newborn))
    emb_thread_tracker_fork (self, time_ns, task);
  life = get_life (self, task, time_ns);
  if (life == NULL)
    return;

  life->woken_on = target_cpu;
  emb_life_cut_at_loss (life, self->cpu_tracker, target_cpu);
  if (life->open.state == EMB_STATE_RUNNING)
    {
      /* A wake-up that also ends while the thread runs has kept it from sleeping. */
      if (phase != EMB_WAKE_BEGINS || life->early_waker_ns == 0 || life->early_waker.task != waker->task
          || time_ns - life->early_waker_ns >= SWITCH_GRACE_NS)
        life->early_waker = *waker;
      life->early_waker_ns = phase == EMB_WAKE_BEGINS ? time_ns : 0;
    }
  else if (phase == EMB_WAKE_ENDS && was_woken_early (life, time_ns))
    emb_life_wake (life, life->left_ns, &life->early_waker);
  else if (life->open.state != EMB_STATE_RUNNABLE || !life->has_wait)
    emb_life_wake (life, time_ns, waker);
  else if (phase != EMB_WAKE_ENDS && life->wait.letter != 'R' && life->wait.waker.task == waker->task)
    life->wait.waker.stack = choose_stack (self->model, life->wait.waker.stack, waker->stack);
}

void
emb_thread_tracker_fork (EmbThreadTracker *self, guint64 time_ns, guint32 child)
{
  EmbLife *life = find_life (self, child);

  if (get_tid (self, child) <= 0 || (life != NULL && life->is_newborn))
    return;
  life = add_life (self, child, time_ns);
  life->open.state = EMB_STATE_RUNNABLE;
  life->is_newborn = TRUE;
}

void
emb_thread_tracker_exit (EmbThreadTracker *self, guint32 task)
{
  EmbLife *life = find_life (self, task);

  if (life != NULL)
    life->is_exiting = TRUE;
}

void
emb_thread_tracker_lose (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task)
{
  EmbLife *life = cpu != EMB_NO_CPU ? get_running (self, cpu) : find_life (self, task);

  if (life != NULL && !life->thread.has_exited)
    emb_life_lose_track (life);
  *get_cpu (self, cpu) = (Cpu){ 0 };
  if (cpu != EMB_NO_CPU)
    emb_cpu_tracker_lose (self->cpu_tracker, cpu, time_ns);
}

/* Snapshots */

/* perf records only the switches away from the tasks that it follows, and so never one from the idle task.
 * ftrace records those in both directions, but on a busy machine the idle task has none. */
static gboolean
sees_both_ways (const EmbThreadTracker *self)
{
  return self->has_seen_idle_leave || (self->has_ftrace_switches && self->n_breaks * 2 < self->n_switches);
}

/* A recording of some tasks also catches others, when they wake those tasks or swap places with them. What
 * such a thread did in between was not observed. */
static gboolean
is_bystander (const EmbThreadTracker *self, const EmbLife *life, guint64 n_breaks, gboolean needs_own_events)
{
  if (life->is_followed || life->has_records)
    return FALSE;
  if (life->n_switches == 0 || !sees_both_ways (self) || n_breaks <= MAX_FTRACE_BREAKS)
    return life->n_switches == 0;
  return needs_own_events || (life->n_missed_switches + life->n_missed_wake_ups) * 32 > life->n_switches;
}

/* Whether nearly all switches are those of threads that have other events too, such as system calls. */
static gboolean
has_own_events (const EmbThreadTracker *self)
{
  guint64 n_with = 0, n_without = 0;

  for (gsize i = 0; i < self->lives.len; i++)
    *(self->lives.at[i]->is_followed ? &n_with : &n_without) += self->lives.at[i]->n_switches;
  return n_with > 9 * n_without;
}

static guint64
count_stranded (const EmbThreadTracker *self)
{
  gboolean has_idle_cpu = FALSE;
  guint64 n = 0;

  for (gsize i = 0; i < self->cpus.len; i++)
    has_idle_cpu |= self->cpus.at[i].is_idle;
  for (gsize i = 0; has_idle_cpu && i < self->lives.len; i++)
    {
      const EmbLife *life = self->lives.at[i];

      n += life->n_switches == 0 && life->open.state == EMB_STATE_RUNNABLE
           && life->thread.end_ns + STRANDED_NS < self->model->end_ns
           && emb_cpu_tracker_find_loss (self->cpu_tracker, life->woken_on, life->thread.end_ns)
                  == EMB_NO_TIME;
    }
  return n;
}

static void
close_draft (const EmbThreadTracker *self, EmbLife *life, gboolean sees_switch_ins)
{
  if (life->is_exiting)
    {
      emb_life_end (life);
      return;
    }
  emb_life_cut_at_loss (life, self->cpu_tracker,
                        life->open.state == EMB_STATE_RUNNABLE ? life->woken_on : EMB_NO_CPU);
  if (emb_life_is_off_cpu (life) && sees_switch_ins)
    emb_life_cut_wait (life, self->model->end_ns);
  emb_life_lose_track (life);
  emb_life_close_period (life, self->model->end_ns, EMB_STATE_UNKNOWN);
}

static gint
compare_threads (gconstpointer a, gconstpointer b, gpointer unused)
{
  return EMB_COMPARE (((const EmbThread *) a)->tid, ((const EmbThread *) b)->tid);
}

void
emb_thread_tracker_publish (EmbThreadTracker *self, EmbThreads *threads)
{
  guint64 n_breaks = self->n_breaks + (self->has_ftrace_switches ? count_stranded (self) : 0);
  gboolean is_partial = self->n_breaks * SWITCHES_PER_BREAK > self->n_switches
                        || (self->has_ftrace_switches && n_breaks > MAX_FTRACE_BREAKS)
                        || (self->has_task_records && !self->has_seen_idle_leave);
  gboolean needs_own_events = self->has_ftrace_switches && has_own_events (self);

  if (self->n_switches == 0)
    return;
  threads->has_wait_stacks = self->has_wait_stacks;
  threads->has_wake_ups = self->has_wake_ups;
  threads->has_wakings = self->has_wakings;
  threads->lacks_switch_ins = is_partial && !sees_both_ways (self) && !self->has_task_records;
  emb_chronicler_flush (&self->chronicler);
  emb_column_pad (&threads->all, self->lives.len);
  for (gsize i = 0; i < self->lives.len; i++)
    {
      EmbLife draft = *self->lives.at[i];
      const EmbThread *thread = &self->lives.at[i]->thread;

      draft.chronicler = NULL;
      draft.thread.past = emb_chronicle_get_past (draft.chronicle);
      if (is_partial && is_bystander (self, &draft, n_breaks, needs_own_events))
        {
          draft = (EmbLife){ .open.cpu = EMB_NO_CPU,
                             .thread = { thread->task, thread->tid, thread->start_ns, thread->start_ns,
                                         thread->has_exited, .is_bystander = TRUE } };
          emb_life_close_period (&draft, thread->has_exited ? thread->end_ns : self->model->end_ns,
                                 EMB_STATE_UNKNOWN);
        }
      else if (!thread->has_exited)
        close_draft (self, &draft, !threads->lacks_switch_ins);
      emb_thread_share (&threads->all.at[i], &draft.thread);
      threads->n_waits += draft.thread.n_waits;
    }
  emb_column_sort (&threads->all, compare_threads, NULL);
}
