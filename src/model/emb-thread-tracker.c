#include "model/emb-thread-tracker.h"

#include "model/emb-life.h"
#include "model/emb-tid-map.h"

/* Only some tasks were recorded if more than one switch in this many does not follow on from the one before.
 * perf drops an event now and then without a word; ftrace does not, so there a second such break is enough.
 */
#define SWITCHES_PER_BREAK 16
#define MAX_FTRACE_BREAKS 1

/* A thread that was woken this long before the end and never ran, though a CPU is idle, counts as a break. */
#define STRANDED_NS 50000000

#define HANDFUL 256

/* What must be known of a thread to make sense of the next event. The rest is in its life. */
typedef struct
{
  EmbLife *life;
  guint64 confirmed_ns; /* when it was last seen running */
  guint64 changed_ns;   /* when it last came or left; a clock that steps back cannot undo that */
  guint64 n_switches;

  guint32 sources; /* of its last switch off a CPU, until it runs again */
  guint32 task;
  gint32 tid;
  guint16 cpu;  /* that it runs on */
  guint8 where; /* an EmbWhere */
  guint8 is_followed;
  guint8 has_records; /* of its own, which tell of every switch in */
  guint8 is_newborn;
  guint8 is_exiting;
  guint8 has_exited;
} Thread;

typedef struct
{
  Thread *running;  /* as last seen; it may since have turned up elsewhere */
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
  EmbConveyor moves;
  EMB_COLUMN (Thread *) threads;
  EMB_COLUMN (Thread *) last_threads; /* by task: what it was last found to be */
  EMB_COLUMN (Cpu) cpus;              /* the first stands for EMB_NO_CPU */
  guint64 n_switches;
  guint64 n_breaks;
  gboolean has_seen_idle_leave;
  gboolean has_ftrace_switches;
  gboolean has_task_records;
  gboolean has_wake_ups, has_wakings;
  EmbTidMap thread_numbers; /* from 1 */
  EmbSurroundings around;
};

static void
follow_moves (const EmbParcel *parcel, guint hand, gpointer around)
{
  EmbMove moves[HANDFUL];

  if (parcel->sender == NULL)
    emb_lives_follow (parcel->items, parcel->n_items, around);
  for (gsize i = 0; i < parcel->n_items && parcel->sender != NULL; i += HANDFUL)
    {
      gsize n = MIN (parcel->n_items - i, HANDFUL);

      memcpy (moves, (const EmbMove *) parcel->items + i, n * sizeof *moves);
      emb_digest_complete_moves (parcel->sender, moves, n);
      emb_lives_follow (moves, n, around);
    }
}

EmbThreadTracker *
emb_thread_tracker_new (EmbCpuTracker *cpus, EmbWorkers *workers, gboolean skips_waits)
{
  EmbThreadTracker *self = g_new0 (EmbThreadTracker, 1);

  self->model = cpus->model;
  self->around.model = self->model;
  self->cpu_tracker = cpus;
  self->skips_waits = skips_waits;
  self->moves = emb_conveyor_new (workers, sizeof (EmbMove), follow_moves, &self->around);
  return self;
}

void
emb_thread_tracker_free (EmbThreadTracker *self)
{
  emb_conveyor_clear (&self->moves);
  for (gsize i = 0; i < self->threads.len; i++)
    {
      emb_thread_clear (&self->threads.at[i]->life->thread);
      g_aligned_free (self->threads.at[i]->life);
      g_free (self->threads.at[i]);
    }
  for (gsize i = 0; i < self->around.lost.len; i++)
    emb_periods_clear (&self->around.lost.at[i]);
  emb_column_clear (&self->around.lost);
  emb_column_clear (&self->threads);
  emb_column_clear (&self->last_threads);
  emb_column_clear (&self->cpus);
  emb_tid_map_clear (&self->thread_numbers);
  g_free (self);
}

EmbConveyor *
emb_thread_tracker_get_conveyor (EmbThreadTracker *self)
{
  return &self->moves;
}

/* Returns it, for what else its kind has. */
static inline EmbMove *
add_move (EmbThreadTracker *self, const Thread *thread, EmbMoveKind kind, guint16 cpu, guint64 time_ns)
{
  EmbMove *move = emb_conveyor_add (&self->moves, emb_move_get_lane (thread->tid), EmbMove);

  move->life = thread->life;
  move->time_ns = time_ns;
  move->task = thread->task;
  move->cpu = cpu;
  move->kind = kind;
  return move;
}

/* @kind is MISS, LOSE or END. */
static G_NO_INLINE void
lose_track (EmbThreadTracker *self, Thread *thread, EmbMoveKind kind)
{
  add_move (self, thread, kind, EMB_NO_CPU, thread->confirmed_ns);
  if (thread->where == EMB_WHERE_ON_CPU)
    thread->changed_ns = thread->confirmed_ns;
  thread->where = EMB_WHERE_UNKNOWN;
  thread->has_exited = kind == EMB_MOVE_END;
}

static inline gint32
get_tid (const EmbThreadTracker *self, guint32 task)
{
  return self->model->tasks.at[task].tid;
}

static G_NO_INLINE Thread *
look_thread_up (EmbThreadTracker *self, guint32 task)
{
  guint32 number = emb_tid_map_get (&self->thread_numbers, get_tid (self, task));

  if (number == 0)
    return NULL;
  emb_column_pad (&self->last_threads, (gsize) task + 1);
  return self->last_threads.at[task] = self->threads.at[number - 1];
}

/* A thread is ended before another takes its tid. */
static inline Thread *
find_thread (EmbThreadTracker *self, guint32 task)
{
  Thread *thread = task < self->last_threads.len ? self->last_threads.at[task] : NULL;

  return G_LIKELY (thread != NULL && !thread->has_exited) ? thread : look_thread_up (self, task);
}

static G_NO_INLINE Thread *
add_thread (EmbThreadTracker *self, guint32 task, guint64 start_ns, gboolean is_newborn)
{
  Thread *thread = g_new (Thread, 1), *before = find_thread (self, task);
  EmbMove *move;

  if (before != NULL && !before->has_exited)
    lose_track (self, before, EMB_MOVE_END);
  *thread = (Thread){ g_aligned_alloc (1, sizeof (EmbLife), EMB_CACHE_LINE),
                      .changed_ns = MAX (start_ns, before != NULL ? before->changed_ns : 0),
                      .task = task,
                      get_tid (self, task),
                      .where = is_newborn ? EMB_WHERE_OFF_CPU : EMB_WHERE_UNKNOWN,
                      .is_newborn = is_newborn };
  *thread->life = (EmbLife){ .skips_waits = self->skips_waits, .thread.tid = thread->tid };
  move = add_move (self, thread, EMB_MOVE_BEGIN, EMB_NO_CPU, start_ns);
  move->is_newborn = is_newborn;
  move->predecessor = before != NULL ? before->life : NULL;
  emb_column_append (&self->threads, thread);
  emb_tid_map_set (&self->thread_numbers, thread->tid, self->threads.len);
  return thread;
}

/* For an event that only a living thread can have. Returns NULL for the idle task and for no task. */
static inline G_ALWAYS_INLINE Thread *
get_thread (EmbThreadTracker *self, guint32 task, guint64 time_ns)
{
  Thread *thread = find_thread (self, task);

  if (thread == NULL)
    return get_tid (self, task) > 0 ? add_thread (self, task, self->model->start_ns, FALSE) : NULL;
  if (thread->has_exited)
    return add_thread (self, task, time_ns, FALSE);
  thread->task = task;
  return thread;
}

static inline Cpu *
get_cpu (EmbThreadTracker *self, guint16 cpu)
{
  gsize i = (guint16) (cpu + 1);

  if (G_UNLIKELY (i >= self->cpus.len))
    emb_column_pad (&self->cpus, i + 1);
  return &self->cpus.at[i];
}

static inline gboolean
is_taken (const Cpu *cpu)
{
  return cpu->running != NULL || cpu->is_idle;
}

static inline void
set_running (Cpu *cpu, Thread *thread, gboolean is_idle)
{
  cpu->running = thread;
  cpu->is_idle = is_idle;
}

static inline Thread *
get_running (EmbThreadTracker *self, guint16 cpu)
{
  gsize i = (guint16) (cpu + 1);
  Thread *thread = i < self->cpus.len ? self->cpus.at[i].running : NULL;

  return thread != NULL && thread->where == EMB_WHERE_ON_CPU && thread->cpu == cpu ? thread : NULL;
}

static inline gboolean
is_running_on (const Thread *thread, guint16 cpu)
{
  return thread->where == EMB_WHERE_ON_CPU
         && (thread->cpu == cpu || cpu == EMB_NO_CPU || thread->cpu == EMB_NO_CPU);
}

/* The CPU turns out to be running something else than was thought. */
static void
vacate (EmbThreadTracker *self, guint16 cpu)
{
  Thread *thread = get_running (self, cpu);

  self->n_breaks += is_taken (get_cpu (self, cpu));
  if (thread != NULL)
    lose_track (self, thread, thread->is_exiting ? EMB_MOVE_END : EMB_MOVE_MISS);
  set_running (get_cpu (self, cpu), NULL, FALSE);
}

/* @kind says how. Returns the move. */
static inline G_ALWAYS_INLINE EmbMove *
start_running (EmbThreadTracker *self, Thread *thread, EmbMoveKind kind, guint16 cpu, guint64 time_ns)
{
  Cpu *state = get_cpu (self, cpu);

  if (G_UNLIKELY (is_taken (state)))
    vacate (self, cpu);
  if (G_UNLIKELY (thread->where == EMB_WHERE_ON_CPU))
    lose_track (self, thread, EMB_MOVE_MISS);
  thread->where = EMB_WHERE_ON_CPU;
  thread->cpu = cpu;
  thread->confirmed_ns = thread->changed_ns = MAX (thread->changed_ns, time_ns);
  thread->sources = 0;
  thread->is_newborn = FALSE;
  if (cpu != EMB_NO_CPU)
    set_running (state, thread, FALSE);
  return add_move (self, thread, kind, cpu, time_ns);
}

static G_NO_INLINE void
miss_switch_in (EmbThreadTracker *self, Thread *thread, guint16 cpu, guint64 time_ns)
{
  /* If it was running elsewhere, that counts as what was missed. */
  gboolean is_cpu_taken = is_taken (get_cpu (self, cpu)) && thread->where != EMB_WHERE_ON_CPU;

  start_running (self, thread, EMB_MOVE_TURN_UP, cpu, time_ns)->is_cpu_taken = is_cpu_taken;
}

/* The thread is on the CPU, whether or not it was seen to arrive. */
static inline void
confirm (EmbThreadTracker *self, Thread *thread, guint16 cpu, guint64 time_ns)
{
  if (G_LIKELY (is_running_on (thread, cpu)))
    thread->confirmed_ns = MAX (thread->confirmed_ns, time_ns);
  else
    miss_switch_in (self, thread, cpu, time_ns);
}

static inline G_ALWAYS_INLINE void
switch_in (EmbThreadTracker *self, Thread *thread, guint16 cpu, guint64 time_ns)
{
  if (is_running_on (thread, cpu))
    confirm (self, thread, cpu, time_ns);
  else
    start_running (self, thread, EMB_MOVE_ARRIVE, cpu, time_ns)->expects_wake_up = self->has_wake_ups;
}

/* Most recordings have no switches. Until there is one, only each CPU's last task is kept. */
static inline void
count_switch (EmbThreadTracker *self)
{
  if (G_LIKELY (self->n_switches++ > 0))
    return;
  for (gsize i = 0; i < self->cpus.len; i++)
    emb_thread_tracker_observe (self, i - 1, self->cpus.at[i].first_ns, self->cpus.at[i].first_task, FALSE);
}

static inline gboolean
has_just_left (const Thread *thread, guint64 time_ns)
{
  return thread->sources != 0 && time_ns - thread->changed_ns < EMB_SWITCH_GRACE_NS;
}

static G_NO_INLINE void
observe_newcomer (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task, gboolean is_followed)
{
  Thread *thread;

  if (self->n_switches == 0)
    {
      Cpu *state = get_cpu (self, cpu);

      if (get_tid (self, state->first_task) != get_tid (self, task))
        state->first_ns = time_ns;
      state->first_task = task;
      return;
    }

  thread = find_thread (self, task);
  if (thread != NULL
      && (thread->has_exited || (thread->sources != 0 && thread->has_records)
          || has_just_left (thread, time_ns)))
    return;
  if (thread == NULL && (thread = get_thread (self, task, time_ns)) == NULL)
    return;
  thread->task = task;
  thread->is_followed |= is_followed;
  confirm (self, thread, cpu, time_ns);
}

void
emb_thread_tracker_observe (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task,
                            gboolean is_followed)
{
  Thread *thread = get_running (self, cpu);

  if (thread != NULL && thread->task == task)
    {
      thread->is_followed |= is_followed;
      thread->confirmed_ns = MAX (thread->confirmed_ns, time_ns);
    }
  else
    observe_newcomer (self, cpu, time_ns, task, is_followed);
}

void
emb_thread_tracker_charge (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task,
                           guint64 runtime_ns)
{
  Thread *thread = find_thread (self, task);
  guint64 start_ns = time_ns - MIN (runtime_ns, time_ns);

  if (thread != NULL && thread->where == EMB_WHERE_OFF_CPU && !thread->has_records && self->n_switches > 0
      && emb_surroundings_find_loss (&self->around, cpu, start_ns) == EMB_NO_TIME)
    switch_in (self, thread, cpu, start_ns);
  emb_thread_tracker_observe (self, cpu, time_ns, task, FALSE);
}

/* @kind is LEAVE or LEAVE_AGAIN. */
static inline void
tell_of_parting (EmbThreadTracker *self, Thread *thread, EmbMoveKind kind, const EmbSwitch *event)
{
  EmbMove *move = add_move (self, thread, kind, event->cpu, event->time_ns);

  thread->has_exited = event->parting.is_exit || (event->parting.letter == 'x' && thread->is_exiting);
  thread->where = thread->has_exited ? EMB_WHERE_UNKNOWN : EMB_WHERE_OFF_CPU;
  move->stack = event->stack;
  move->next = get_tid (self, event->next) > 0 ? event->next : 0;
  move->parting = (EmbParting){ event->parting.state, event->parting.letter, thread->has_exited };
}

/* Returns whether the switch is news. */
static inline gboolean
leave (EmbThreadTracker *self, const EmbSwitch *event, guint32 *previous)
{
  gint32 tid = get_tid (self, event->previous);
  Thread *thread = tid > 0 ? find_thread (self, event->previous) : get_running (self, event->cpu);
  gboolean is_news;

  if (tid == 0)
    {
      self->has_seen_idle_leave = TRUE;
      if (thread != NULL && thread->tid == get_tid (self, event->next))
        return FALSE;
      if (!get_cpu (self, event->cpu)->is_idle)
        vacate (self, event->cpu);
      return TRUE;
    }
  /* A task that has exited has lost its tid by the time that it leaves. */
  if (tid < 0 && (thread == NULL || thread->tid == get_tid (self, event->next)))
    return thread == NULL;

  is_news = thread == NULL || thread->sources == 0 || (thread->sources & event->source) != 0;
  if (is_news)
    {
      thread = tid > 0 ? get_thread (self, event->previous, event->time_ns) : thread;
      confirm (self, thread, event->cpu, event->time_ns);
      thread->changed_ns = MAX (thread->changed_ns, event->time_ns);
      thread->n_switches++;
    }
  thread->is_exiting |= tid < 0;
  thread->sources |= event->source;
  if (is_news || thread->where == EMB_WHERE_OFF_CPU)
    tell_of_parting (self, thread, is_news ? EMB_MOVE_LEAVE : EMB_MOVE_LEAVE_AGAIN, event);
  *previous = thread->task;
  return is_news;
}

void
emb_thread_tracker_switch (EmbThreadTracker *self, const EmbSwitch *event)
{
  guint32 previous = event->previous, next = event->next;
  gboolean has_cpu = event->cpu != EMB_NO_CPU;
  Thread *thread;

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

  thread = get_thread (self, next, event->time_ns);
  if (thread != NULL)
    switch_in (self, thread, event->cpu, event->time_ns);
}

void
emb_thread_tracker_switch_in (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task,
                              gboolean is_cpu_wide)
{
  Thread *thread;

  count_switch (self);
  self->has_task_records |= !is_cpu_wide;
  thread = get_thread (self, task, time_ns);
  if (thread != NULL)
    {
      thread->has_records = TRUE;
      switch_in (self, thread, cpu, time_ns);
    }
  if (cpu != EMB_NO_CPU)
    emb_cpu_tracker_switch_in (self->cpu_tracker, cpu, time_ns, task);
}

void
emb_thread_tracker_give_stack (EmbThreadTracker *self, guint64 time_ns, guint32 task, guint32 stack)
{
  Thread *thread = find_thread (self, task);

  if (thread != NULL || (thread = get_thread (self, task, time_ns)) != NULL)
    add_move (self, thread, has_just_left (thread, time_ns) ? EMB_MOVE_STACK_AFTER : EMB_MOVE_STACK_BEFORE,
              EMB_NO_CPU, time_ns)
        ->stack = stack;
}

void
emb_thread_tracker_wake (EmbThreadTracker *self, guint64 time_ns, guint32 task, guint16 target_cpu,
                         EmbWakePhase phase, const EmbWakeUp *waker)
{
  Thread *thread;
  EmbMove *move;

  self->has_wake_ups = TRUE;
  self->has_wakings |= phase == EMB_WAKE_BEGINS;
  if (phase == EMB_WAKE_NEW)
    emb_thread_tracker_fork (self, time_ns, task);
  thread = get_thread (self, task, time_ns);
  if (thread == NULL)
    return;

  if (thread->where == EMB_WHERE_UNKNOWN)
    thread->where = EMB_WHERE_OFF_CPU;
  move = add_move (self, thread, EMB_MOVE_WAKE, target_cpu, time_ns);
  move->phase = phase;

  /* The caller has just written it member by member, and a wider read would wait for that. */
  move->waker = (EmbWakeUp){ waker->task, waker->stack, waker->cpu, waker->interrupt, waker->kind };
}

void
emb_thread_tracker_fork (EmbThreadTracker *self, guint64 time_ns, guint32 child)
{
  const Thread *thread = find_thread (self, child);

  if (get_tid (self, child) > 0 && (thread == NULL || !thread->is_newborn))
    add_thread (self, child, time_ns, TRUE);
}

void
emb_thread_tracker_exit (EmbThreadTracker *self, guint32 task)
{
  Thread *thread = find_thread (self, task);

  if (thread != NULL)
    thread->is_exiting = TRUE;
}

void
emb_thread_tracker_lose (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task)
{
  Thread *thread = cpu != EMB_NO_CPU ? get_running (self, cpu) : find_thread (self, task);

  if (thread != NULL && !thread->has_exited)
    lose_track (self, thread, EMB_MOVE_LOSE);
  *get_cpu (self, cpu) = (Cpu){ 0 };
  if (cpu == EMB_NO_CPU)
    return;
  /* Earlier moves must not see this loss. */
  emb_conveyor_drain (&self->moves);
  emb_column_pad (&self->around.lost, (gsize) cpu + 1);
  emb_periods_add (&self->around.lost.at[cpu], emb_cpu_tracker_lose (self->cpu_tracker, cpu, time_ns),
                   time_ns);
  self->around.last_loss_ns = MAX (self->around.last_loss_ns, time_ns);
}

/* Spells */

gboolean
emb_thread_tracker_has_switches (const EmbThreadTracker *self)
{
  return self->n_switches > 0;
}

static gboolean
fits_actor (EmbThreadTracker *self, const EmbActor *actor, guint64 first_ns)
{
  const Thread *thread = find_thread (self, actor->task);

  return thread == NULL
         || (!thread->has_exited && MAX (thread->changed_ns, thread->confirmed_ns) <= first_ns
             && !(actor->was_off_cpu && thread->where == EMB_WHERE_ON_CPU));
}

static gboolean
fits_visit (EmbThreadTracker *self, const EmbVisit *visit, const EmbActor *first)
{
  const Thread *running = get_running (self, visit->cpu);

  if (first->tid == 0)
    return visit->n_changes == 0 || get_cpu (self, visit->cpu)->is_idle;
  return running != NULL && running->tid == first->tid;
}

gboolean
emb_thread_tracker_fits_spell (EmbThreadTracker *self, const EmbDigest *digest, const EmbSpell *spell)
{
  if (digest->expects_switches != (self->n_switches > 0) || (spell->wake_phases != 0 && !self->has_wake_ups))
    return FALSE;
  emb_spell_for_each (spell, digest, actor)
    if (actor->is_scheduled && !fits_actor (self, actor, emb_spell_get_first_ns (spell, digest)))
      return FALSE;
  emb_spell_for_each (spell, digest, visit)
    if (digest->expects_switches && !fits_visit (self, visit, &digest->actors.at[visit->first.actor]))
      return FALSE;
  return TRUE;
}

static void
take_actor (EmbThreadTracker *self, EmbActor *actor, const guint32 *sources)
{
  Thread *thread = get_thread (self, actor->task, 0);

  actor->life = thread->life;
  actor->expects_wake_ups = self->has_wake_ups;
  thread->is_followed |= actor->is_followed;
  thread->n_switches += actor->n_switches;
  if (actor->was_off_cpu || actor->n_switches > 0)
    {
      thread->where = actor->where;
      thread->confirmed_ns = thread->changed_ns = actor->changed_ns;
      thread->sources = actor->where == EMB_WHERE_OFF_CPU ? sources[actor->switch_type] : 0;
      thread->is_newborn = FALSE;
    }
  else if (thread->where == EMB_WHERE_UNKNOWN)
    thread->where = EMB_WHERE_OFF_CPU;
}

static void
take_visit (EmbThreadTracker *self, const EmbDigest *digest, const EmbVisit *visit)
{
  guint32 task = digest->actors.at[visit->last.actor].task;

  if (visit->n_changes > 0 && digest->expects_switches)
    {
      Thread *thread = find_thread (self, task);

      if (thread != NULL)
        thread->cpu = visit->cpu;
      set_running (get_cpu (self, visit->cpu), thread, thread == NULL);
    }
  else if (visit->n_changes > 0)
    emb_thread_tracker_observe (self, visit->cpu, visit->last.time_ns,
                                digest->actors.at[visit->last_but_one].task, FALSE);
  emb_thread_tracker_observe (self, visit->cpu,
                              digest->expects_switches ? visit->end_ns : visit->last.time_ns, task, FALSE);
}

void
emb_thread_tracker_take_spell (EmbThreadTracker *self, EmbDigest *digest, const EmbSpell *spell,
                               const guint32 *sources)
{
  self->n_switches += spell->n_switches;
  self->has_ftrace_switches |= spell->n_switches > 0;
  self->has_wakings |= (spell->wake_phases & 1 << EMB_WAKE_BEGINS) != 0;
  emb_spell_for_each (spell, digest, actor)
    if (actor->is_scheduled)
      take_actor (self, actor, sources);
    else if (actor->tid == 0 && actor->n_switches > 0)
      self->has_seen_idle_leave = TRUE;
  emb_spell_for_each (spell, digest, visit)
    take_visit (self, digest, visit);
  emb_conveyor_add_cargo (&self->moves, &digest->moves, spell->number, digest);
}

/* Snapshots */

/* perf records only the switches away from the tasks that it follows, and so never one from the idle task.
 * ftrace records those in both directions, but on a busy machine the idle task has none. */
static gboolean
sees_both_ways (const EmbThreadTracker *self, guint64 n_breaks)
{
  return self->has_seen_idle_leave || (self->has_ftrace_switches && n_breaks * 2 < self->n_switches);
}

/* A recording of some tasks also catches others, when they wake those tasks or swap places with them. What
 * such a thread did in between was not observed. */
static gboolean
is_bystander (const Thread *thread, gboolean sees_others_switch, gboolean needs_own_events)
{
  if (thread->is_followed || thread->has_records)
    return FALSE;
  if (thread->n_switches == 0 || !sees_others_switch)
    return thread->n_switches == 0;
  return needs_own_events || thread->life->n_missed * 32 > thread->n_switches;
}

/* Whether nearly all switches are those of threads that have other events too, such as system calls. */
static gboolean
has_own_events (const EmbThreadTracker *self)
{
  guint64 n_with = 0, n_without = 0;

  for (gsize i = 0; i < self->threads.len; i++)
    *(self->threads.at[i]->is_followed ? &n_with : &n_without) += self->threads.at[i]->n_switches;
  return n_with > 9 * n_without;
}

static guint64
count_breaks (const EmbThreadTracker *self)
{
  guint64 n = self->n_breaks;

  for (gsize i = 0; i < self->threads.len; i++)
    n += self->threads.at[i]->life->n_breaks;
  return n;
}

static guint64
count_stranded (const EmbThreadTracker *self)
{
  gboolean has_idle_cpu = FALSE;
  guint64 n = 0;

  for (gsize i = 0; i < self->cpus.len; i++)
    has_idle_cpu |= self->cpus.at[i].is_idle;
  for (gsize i = 0; has_idle_cpu && i < self->threads.len; i++)
    {
      const EmbLife *life = self->threads.at[i]->life;

      n += self->threads.at[i]->n_switches == 0 && life->open.state == EMB_STATE_RUNNABLE
           && life->thread.end_ns + STRANDED_NS < self->model->end_ns
           && emb_surroundings_find_loss (&self->around, life->woken_on, life->thread.end_ns) == EMB_NO_TIME;
    }
  return n;
}

static gint
compare_threads (gconstpointer a, gconstpointer b, gpointer unused)
{
  return EMB_COMPARE (((const EmbThread *) a)->tid, ((const EmbThread *) b)->tid);
}

void
emb_thread_tracker_publish (const EmbThreadTracker *self, EmbThreads *threads)
{
  guint64 n_breaks = count_breaks (self);
  gboolean has_ftrace_breaks =
      self->has_ftrace_switches && n_breaks + count_stranded (self) > MAX_FTRACE_BREAKS;
  gboolean is_partial = n_breaks * SWITCHES_PER_BREAK > self->n_switches || has_ftrace_breaks
                        || (self->has_task_records && !self->has_seen_idle_leave);
  gboolean sees_others_switch =
      sees_both_ways (self, n_breaks) && (has_ftrace_breaks || n_breaks > MAX_FTRACE_BREAKS);
  gboolean needs_own_events = self->has_ftrace_switches && has_own_events (self);

  if (self->n_switches == 0)
    return;
  threads->has_wake_ups = self->has_wake_ups;
  threads->has_wakings = self->has_wakings;
  threads->lacks_switch_ins = is_partial && !sees_both_ways (self, n_breaks) && !self->has_task_records;
  emb_column_pad (&threads->all, self->threads.len);
  for (gsize i = 0; i < self->threads.len; i++)
    {
      const Thread *thread = self->threads.at[i];
      EmbThread closed = is_partial && is_bystander (thread, sees_others_switch, needs_own_events)
                             ? emb_life_get_bystander (thread->life, &self->around)
                             : emb_life_get_thread (thread->life, &self->around, thread->confirmed_ns,
                                                    thread->is_exiting, !threads->lacks_switch_ins);

      closed.task = thread->task;
      emb_thread_share (&threads->all.at[i], &closed);
      threads->n_waits += closed.n_waits;
      threads->has_wait_stacks |= thread->life->has_wait_stacks;
    }
  emb_column_sort (&threads->all, compare_threads, NULL);
}
