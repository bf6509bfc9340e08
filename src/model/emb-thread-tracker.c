#include "model/emb-thread-tracker.h"

#include "model/emb-tid-map.h"

/* A switch takes time: the task that leaves still causes events, and may be woken before it is gone. */
#define SWITCH_GRACE_NS 2000000

/* Only some tasks were recorded if more than one switch in this many does not follow on from the one before.
 * perf drops an event now and then without a word; ftrace does not, so there a few such breaks are enough. */
#define SWITCHES_PER_BREAK 16
#define MAX_FTRACE_BREAKS 8

#define IDLE G_MAXUINT32

typedef struct
{
  EmbThread thread;   /* its `end_ns` is where the open period begins */
  EmbStateTimes sums; /* of the closed periods */
  gboolean is_draft;  /* a copy for a snapshot, whose columns are not to grow */

  EmbStoredPeriod open;
  guint64 confirmed_ns; /* when it was last seen running */
  EmbStoredWait wait;
  gboolean has_wait;

  /* Of its last switch off a CPU, until it runs again. */
  guint64 left_ns;
  guint32 sources;

  /* These came while it was running, ahead of the switch that they belong to. */
  EmbWakeUp early_waker;
  guint64 early_waker_ns;
  guint32 early_stack;
  guint64 early_stack_ns;

  guint64 n_switches, n_missed_switches, n_missed_wake_ups;
  gboolean is_followed;
  gboolean has_records; /* of its own, which tell of every switch in */
  gboolean is_newborn;
  gboolean is_exiting;
} Life;

typedef struct
{
  guint32 running; /* a life's number, IDLE, or 0 if there is no telling */

  /* Until the recording's first switch. */
  guint32 first_task;
  guint64 first_ns;
} Cpu;

struct EmbThreadTracker
{
  EmbModel *model;
  EmbCpuTracker *cpu_tracker;
  EMB_COLUMN (Life *) lives;
  EmbTidMap life_numbers; /* from 1 */
  EMB_COLUMN (Cpu) cpus;  /* the first stands for EMB_NO_CPU */
  guint64 n_switches;
  guint64 n_breaks;
  gboolean has_seen_idle_leave;
  gboolean has_ftrace_switches;
  gboolean has_task_records;
  gboolean has_wake_ups;
  gboolean has_wait_stacks;
};

EmbThreadTracker *
emb_thread_tracker_new (EmbCpuTracker *cpus)
{
  EmbThreadTracker *self = g_new0 (EmbThreadTracker, 1);

  self->model = cpus->model;
  self->cpu_tracker = cpus;
  return self;
}

void
emb_thread_tracker_free (EmbThreadTracker *self)
{
  for (gsize i = 0; i < self->lives.len; i++)
    {
      emb_thread_clear (&self->lives.at[i]->thread);
      g_free (self->lives.at[i]);
    }
  emb_column_clear (&self->lives);
  emb_column_clear (&self->cpus);
  emb_tid_map_clear (&self->life_numbers);
  g_free (self);
}

/* One thread's periods */

static gboolean
is_asleep (const Life *life)
{
  return life->open.state >= EMB_STATE_SLEEPING;
}

static gboolean
is_off_cpu (const Life *life)
{
  return life->open.state >= EMB_STATE_RUNNABLE;
}

static void
close_period (Life *life, guint64 end_ns, EmbThreadState next_state)
{
  EmbThread *thread = &life->thread;

  end_ns = MAX (end_ns, thread->end_ns);
  if (end_ns > thread->end_ns || life->open.flags != 0 || life->has_wait)
    {
      if (life->is_draft)
        {
          thread->last_ends[thread->n_periods - thread->ends.len] = end_ns;
          thread->last_periods[thread->n_periods - thread->ends.len] = life->open;
        }
      else
        {
          emb_column_append (&thread->ends, end_ns);
          emb_column_append (&thread->periods, life->open);
          life->sums.ns[life->open.state] += end_ns - thread->end_ns;
          if (thread->ends.len % EMB_PERIODS_PER_SUM == 0)
            emb_column_append (&thread->sums, life->sums);
        }
      thread->n_periods++;
      life->wait.n_periods += life->has_wait;
    }
  thread->end_ns = end_ns;
  life->open = (EmbStoredPeriod){ next_state, 0, life->open.cpu };
}

static void
open_wait (Life *life, EmbStoredWait wait)
{
  life->wait = wait;
  life->wait.period = life->thread.n_periods;
  life->wait.task = life->thread.task;
  life->has_wait = TRUE;
}

static void
close_wait (Life *life)
{
  if (life->has_wait && life->wait.n_periods > 0)
    {
      if (life->is_draft)
        life->thread.last_wait = life->wait;
      else
        emb_column_append (&life->thread.waits, life->wait);
      life->thread.n_waits++;
    }
  life->has_wait = FALSE;
}

/* Something was missed. A run held until it was last confirmed; nothing says how long any other state did. */
static void
lose_track (Life *life)
{
  if (life->open.state == EMB_STATE_RUNNING)
    close_period (life, life->confirmed_ns, EMB_STATE_UNKNOWN);
  close_wait (life);
  life->open.state = EMB_STATE_UNKNOWN;
}

static void
end_life (Life *life)
{
  lose_track (life);
  life->thread.ends_with_switch = (life->open.flags & EMB_PERIOD_LEAVES_CPU) != 0;
  life->thread.has_exited = TRUE;
}

static void
cut_wait (Life *life, guint64 time_ns)
{
  if (time_ns > life->thread.end_ns)
    {
      life->wait.is_cut = is_asleep (life) || life->wait.n_periods == 0;
      close_period (life, time_ns, EMB_STATE_UNKNOWN);
    }
  lose_track (life);
}

static guint64
find_loss (const EmbModel *model, guint16 cpu, guint64 after_ns)
{
  const EmbPeriods *lost = cpu < model->cpus.len ? &model->cpus.at[cpu].lost : NULL;
  gsize i = lost != NULL && lost->start.len > 0 ? emb_periods_find (lost, after_ns) : G_MAXSIZE;

  return lost != NULL && i < lost->start.len ? lost->start.at[i] : EMB_NO_TIME;
}

/* A thread may have run unseen where events were lost: on the CPU that it left, or the one it turns up on. */
static void
cut_at_loss (const EmbModel *model, Life *life, guint16 cpu)
{
  guint64 left_ns = find_loss (model, life->open.cpu, life->thread.end_ns);
  guint64 found_ns = find_loss (model, cpu, life->thread.end_ns);

  if (is_off_cpu (life) && MIN (left_ns, found_ns) != EMB_NO_TIME)
    cut_wait (life, MIN (left_ns, found_ns));
}

/* Threads and CPUs */

static gint32
get_tid (const EmbThreadTracker *self, guint32 task)
{
  return self->model->tasks.at[task].tid;
}

static inline Life *
find_life (EmbThreadTracker *self, guint32 task)
{
  guint32 number = emb_tid_map_get (&self->life_numbers, get_tid (self, task));

  return number != 0 ? self->lives.at[number - 1] : NULL;
}

static Life *
add_life (EmbThreadTracker *self, guint32 task, guint64 start_ns)
{
  Life *life = g_new0 (Life, 1), *before = find_life (self, task);

  if (before != NULL && !before->thread.has_exited)
    end_life (before);
  if (before != NULL)
    start_ns = MAX (start_ns, before->thread.end_ns);
  life->thread = (EmbThread){ task, get_tid (self, task), start_ns, start_ns };
  life->open.cpu = EMB_NO_CPU;
  emb_column_append (&self->lives, life);
  emb_tid_map_set (&self->life_numbers, life->thread.tid, self->lives.len);
  return life;
}

/* For an event that only a living thread can have. Returns NULL for the idle task and for no task. */
static Life *
get_life (EmbThreadTracker *self, guint32 task, guint64 time_ns)
{
  Life *life = find_life (self, task);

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

static Life *
get_running (EmbThreadTracker *self, guint16 cpu)
{
  guint32 number = get_cpu (self, cpu)->running;
  Life *life = number != 0 && number != IDLE ? self->lives.at[number - 1] : NULL;

  return life != NULL && life->open.state == EMB_STATE_RUNNING && life->open.cpu == cpu ? life : NULL;
}

static gboolean
is_running_on (const Life *life, guint16 cpu)
{
  return life->open.state == EMB_STATE_RUNNING
         && (life->open.cpu == cpu || cpu == EMB_NO_CPU || life->open.cpu == EMB_NO_CPU);
}

static void
miss_switch_out (Life *life)
{
  if (life->is_exiting)
    end_life (life);
  else
    {
      life->n_missed_switches++;
      lose_track (life);
    }
}

/* The CPU turns out to be running something else than was thought. */
static void
vacate (EmbThreadTracker *self, guint16 cpu)
{
  Life *life = get_running (self, cpu);

  self->n_breaks += get_cpu (self, cpu)->running != 0;
  if (life != NULL)
    miss_switch_out (life);
  get_cpu (self, cpu)->running = 0;
}

static void
start_running (EmbThreadTracker *self, Life *life, guint16 cpu, guint64 time_ns)
{
  guint16 last_cpu = life->open.cpu;

  close_period (life, time_ns, EMB_STATE_RUNNING);
  close_wait (life);
  life->open.cpu = cpu;
  if (cpu != last_cpu && cpu != EMB_NO_CPU && last_cpu != EMB_NO_CPU)
    life->open.flags = EMB_PERIOD_MIGRATED;
  life->confirmed_ns = life->thread.end_ns;
  life->sources = 0;
  life->early_waker_ns = 0;
  life->is_newborn = FALSE;
  if (cpu != EMB_NO_CPU)
    get_cpu (self, cpu)->running = emb_tid_map_get (&self->life_numbers, life->thread.tid);
}

/* The thread is on the CPU, whether or not it was seen to arrive. */
static void
confirm (EmbThreadTracker *self, Life *life, guint16 cpu, guint64 time_ns)
{
  if (is_running_on (life, cpu))
    {
      life->confirmed_ns = MAX (life->confirmed_ns, time_ns);
      return;
    }
  cut_at_loss (self->model, life, cpu);
  life->n_missed_switches += life->open.state != EMB_STATE_UNKNOWN || get_cpu (self, cpu)->running != 0;
  self->n_breaks += cpu == EMB_NO_CPU && life->open.state != EMB_STATE_UNKNOWN;
  vacate (self, cpu);
  lose_track (life);
  start_running (self, life, cpu, time_ns);
}

static void
wake (Life *life, guint64 time_ns, EmbWakeUp waker)
{
  close_period (life, time_ns, EMB_STATE_RUNNABLE);
  if (!life->has_wait)
    open_wait (life, (EmbStoredWait){ 0 });
  life->wait.waker = waker;
}

static gboolean
was_woken_early (const Life *life)
{
  return is_asleep (life) && life->early_waker_ns != 0
         && life->left_ns - life->early_waker_ns < SWITCH_GRACE_NS;
}

static void
switch_in (EmbThreadTracker *self, Life *life, guint16 cpu, guint64 time_ns)
{
  if (is_running_on (life, cpu))
    {
      confirm (self, life, cpu, time_ns);
      return;
    }
  vacate (self, cpu);
  if (life->open.state == EMB_STATE_RUNNING)
    {
      life->n_missed_switches++;
      lose_track (life);
    }
  cut_at_loss (self->model, life, cpu);
  if (was_woken_early (life))
    wake (life, life->left_ns, life->early_waker);
  life->n_missed_wake_ups += is_asleep (life) && self->has_wake_ups;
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

void
emb_thread_tracker_observe (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task,
                            gboolean is_followed)
{
  Life *life;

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
emb_thread_tracker_charge (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task,
                           guint64 runtime_ns)
{
  Life *life = find_life (self, task);
  guint64 start_ns = time_ns - MIN (runtime_ns, time_ns);

  if (life != NULL && (life->thread.has_exited || life->has_records))
    life = NULL;
  if (life != NULL && self->n_switches > 0 && is_off_cpu (life)
      && find_loss (self->model, cpu, start_ns) == EMB_NO_TIME)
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
add_wait_stack (EmbThreadTracker *self, Life *life, guint32 stack)
{
  life->wait.stack = choose_stack (self->model, life->wait.stack, stack);
  self->has_wait_stacks |= stack != 0;
}

static void
switch_out (EmbThreadTracker *self, Life *life, const EmbSwitch *event)
{
  confirm (self, life, event->cpu, event->time_ns);
  close_period (life, event->time_ns, event->state);
  life->open.flags = EMB_PERIOD_LEAVES_CPU;
  life->left_ns = life->thread.end_ns;
  life->n_switches++;
  open_wait (life, (EmbStoredWait){ .waker.cpu = event->cpu });
  if (life->early_stack != 0 && event->time_ns - life->early_stack_ns < SWITCH_GRACE_NS)
    add_wait_stack (self, life, life->early_stack);
  life->early_stack = 0;
}

/* Each account of a switch may add to what the first one told. */
static void
describe_wait (EmbThreadTracker *self, Life *life, const EmbSwitch *event)
{
  life->sources |= event->source;
  if (!life->has_wait)
    return;
  if (event->is_exit || (event->letter == 'x' && life->is_exiting))
    {
      end_life (life);
      return;
    }
  add_wait_stack (self, life, event->stack);
  if (life->wait.n_periods > 0 || event->letter == 0)
    return;
  life->wait.letter = event->letter;
  life->open.state = event->state;
  if (event->state == EMB_STATE_RUNNABLE && get_tid (self, event->next) > 0)
    life->wait.waker = (EmbWakeUp){ event->next, .cpu = event->cpu, .kind = EMB_WAKER_TASK };
}

/* Returns whether the switch is news. */
static gboolean
leave (EmbThreadTracker *self, const EmbSwitch *event, guint32 *previous)
{
  gint32 tid = get_tid (self, event->previous);
  Life *life = tid > 0 ? find_life (self, event->previous) : get_running (self, event->cpu);
  gboolean is_news;

  if (tid == 0)
    {
      self->has_seen_idle_leave = TRUE;
      if (life != NULL && life->thread.tid == get_tid (self, event->next))
        return FALSE;
      if (get_cpu (self, event->cpu)->running != IDLE)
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

  Life *life;

  count_switch (self);
  self->has_ftrace_switches |= !event->is_sample && event->source != EMB_SOURCE_RECORDS;
  /* Where tasks have switch records, the next one may be no part of the recording. If it is, it will say so.
   */
  if (event->is_sample && self->has_task_records && !self->has_seen_idle_leave)
    next = 0;

  if (leave (self, event, &previous))
    {
      get_cpu (self, event->cpu)->running = has_cpu && get_tid (self, next) == 0 ? IDLE : 0;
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
  Life *life;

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
  Life *life = find_life (self, task);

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
                         EmbWakePhase phase, EmbWakeUp waker)
{
  Life *life = find_life (self, task);

  self->has_wake_ups = TRUE;
  if (phase == EMB_WAKE_NEW && (life == NULL || !life->is_newborn))
    emb_thread_tracker_fork (self, time_ns, task);
  life = get_life (self, task, time_ns);
  if (life == NULL)
    return;

  cut_at_loss (self->model, life, target_cpu);
  if (life->open.state == EMB_STATE_RUNNING)
    {
      /* A wake-up that also ends while the thread runs has kept it from sleeping. */
      if (phase != EMB_WAKE_BEGINS || life->early_waker_ns == 0 || life->early_waker.task != waker.task
          || time_ns - life->early_waker_ns >= SWITCH_GRACE_NS)
        life->early_waker = waker;
      life->early_waker_ns = phase == EMB_WAKE_BEGINS ? time_ns : 0;
    }
  else if (phase == EMB_WAKE_ENDS && was_woken_early (life))
    wake (life, life->left_ns, life->early_waker);
  else if (life->open.state != EMB_STATE_RUNNABLE || !life->has_wait)
    wake (life, time_ns, waker);
  else if (phase != EMB_WAKE_ENDS && life->wait.letter != 'R' && life->wait.waker.task == waker.task)
    life->wait.waker.stack = choose_stack (self->model, life->wait.waker.stack, waker.stack);
}

void
emb_thread_tracker_fork (EmbThreadTracker *self, guint64 time_ns, guint32 child)
{
  Life *life = find_life (self, child);

  if (get_tid (self, child) <= 0 || (life != NULL && life->is_newborn))
    return;
  life = add_life (self, child, time_ns);
  life->open.state = EMB_STATE_RUNNABLE;
  life->is_newborn = TRUE;
}

void
emb_thread_tracker_exit (EmbThreadTracker *self, guint32 task)
{
  Life *life = find_life (self, task);

  if (life != NULL)
    life->is_exiting = TRUE;
}

void
emb_thread_tracker_lose (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task)
{
  Life *life = cpu != EMB_NO_CPU ? get_running (self, cpu) : find_life (self, task);

  if (life != NULL && !life->thread.has_exited)
    lose_track (life);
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
is_bystander (const EmbThreadTracker *self, const Life *life, gboolean needs_own_events)
{
  if (life->is_followed || life->has_records)
    return FALSE;
  if (!sees_both_ways (self))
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

static void
close_draft (const EmbThreadTracker *self, Life *life, gboolean sees_switch_ins)
{
  if (life->is_exiting)
    {
      end_life (life);
      return;
    }
  cut_at_loss (self->model, life, EMB_NO_CPU);
  if (is_off_cpu (life) && sees_switch_ins)
    cut_wait (life, self->model->end_ns);
  lose_track (life);
  close_period (life, self->model->end_ns, EMB_STATE_UNKNOWN);
}

static gint
compare_threads (gconstpointer a, gconstpointer b, gpointer unused)
{
  return EMB_COMPARE (((const EmbThread *) a)->tid, ((const EmbThread *) b)->tid);
}

void
emb_thread_tracker_publish (const EmbThreadTracker *self, EmbThreads *threads)
{
  gboolean is_partial = self->n_breaks * SWITCHES_PER_BREAK > self->n_switches
                        || (self->has_ftrace_switches && self->n_breaks > MAX_FTRACE_BREAKS)
                        || (self->has_task_records && !self->has_seen_idle_leave);
  gboolean needs_own_events = self->has_ftrace_switches && has_own_events (self);

  if (self->n_switches == 0)
    return;
  threads->has_wait_stacks = self->has_wait_stacks;
  threads->has_wake_ups = self->has_wake_ups;
  threads->lacks_switch_ins = is_partial && !sees_both_ways (self) && !self->has_task_records;
  emb_column_pad (&threads->all, self->lives.len);
  for (gsize i = 0; i < self->lives.len; i++)
    {
      Life draft = *self->lives.at[i];
      const EmbThread *thread = &self->lives.at[i]->thread;

      draft.is_draft = TRUE;
      if (is_partial && is_bystander (self, &draft, needs_own_events))
        {
          draft = (Life){ { thread->task, thread->tid, thread->start_ns, thread->start_ns, thread->has_exited,
                            .is_bystander = TRUE },
                          .is_draft = TRUE,
                          .open.cpu = EMB_NO_CPU };
          close_period (&draft, thread->has_exited ? thread->end_ns : self->model->end_ns, EMB_STATE_UNKNOWN);
        }
      else if (!thread->has_exited)
        close_draft (self, &draft, !threads->lacks_switch_ins);
      emb_thread_share (&threads->all.at[i], &draft.thread);
      threads->n_waits += draft.thread.n_waits;
    }
  emb_column_sort (&threads->all, compare_threads, NULL);
}
