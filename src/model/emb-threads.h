/* What each thread did, from its birth or the start of the recording to its exit or the end.
 *
 * A thread's periods follow each other without a gap, so its states add up to its lifetime. */
#pragma once

#include "base/emb-packed.h"

typedef enum
{
  EMB_STATE_UNKNOWN,
  EMB_STATE_RUNNING,
  EMB_STATE_RUNNABLE,
  EMB_STATE_SLEEPING,
  EMB_STATE_BLOCKED, /* uninterruptible, mostly on a disk or a kernel lock */
  EMB_N_STATES
} EmbThreadState;

typedef enum
{
  EMB_PERIOD_LEAVES_CPU = 1 << 0, /* it begins with a switch */
  EMB_PERIOD_MIGRATED = 1 << 1,   /* it is on another CPU than the run before */
  EMB_PERIOD_IS_LATENCY = 1 << 2, /* runnable, from a wake-up or a preemption until the thread ran */
} EmbPeriodFlags;

/* May be of no length. */
typedef struct
{
  guint64 start_ns, end_ns;
  EmbThreadState state;
  EmbPeriodFlags flags;
  guint16 cpu; /* that it runs on, or ran on last; may be EMB_NO_CPU */
} EmbThreadPeriod;

typedef enum
{
  EMB_WAKER_UNKNOWN,
  EMB_WAKER_TASK,
  EMB_WAKER_HARD_INTERRUPT,
  EMB_WAKER_SOFT_INTERRUPT,
} EmbWakerKind;

typedef struct
{
  guint32 task; /* of an interrupt: the task that it landed on, which is not to blame */
  guint32 stack;
  guint16 cpu;
  guint16 interrupt; /* in EmbThreads.interrupts; 0 if it has no name */
  guint8 kind;       /* EmbWakerKind, as far as events tell; analysis/emb-waker.h also reads the stack */
} __attribute__ ((packed)) EmbWakeUp;

/* One stay off the CPU: asleep from `start_ns` to `woken_ns`, then runnable until `end_ns`. */
typedef struct
{
  guint64 start_ns, woken_ns, end_ns;
  EmbThreadState state; /* RUNNABLE if it was preempted, or if the sleep was not observed */
  char letter;          /* the kernel's for the state: 'R' if preempted; 0 if not recorded */
  gboolean is_cut;      /* by the end of the recording, or by lost events */
  guint16 cpu;          /* that it left */
  guint32 task;
  guint32 stack;
  EmbWakeUp waker; /* of a preemption: the task that took the CPU */
} EmbWait;

/* In this order a copy loads each part as it was stored. A load that spans two recent stores waits for both.
 */
typedef struct
{
  guint16 cpu;
  guint8 state : 3;
  guint8 flags : 5;
} __attribute__ ((packed)) EmbStoredPeriod;

/* All about a wait but its times. Most of a thread's waits are like an earlier one. It has no padding. */
typedef struct
{
  guint32 task;
  guint32 stack;
  EmbWakeUp waker;
  char letter;
  guint8 n_periods; /* 2 if a runnable one follows the sleep */
  guint8 is_cut;
} EmbStoredWait;

typedef struct
{
  guint64 ns[EMB_N_STATES];
} EmbStateTimes;

typedef struct
{
  guint32 task; /* under the name that it had last */
  gint32 tid;
  guint64 start_ns, end_ns;
  gboolean has_exited;
  gboolean ends_with_switch;
  gboolean is_bystander; /* glimpsed by a recording of other tasks; all its time is unknown */
  gsize n_periods;
  gsize n_waits;

  /*< private >*/
  EmbPacked ends;
  EMB_COLUMN (EmbStoredPeriod) periods;
  EMB_COLUMN (EmbStateTimes) sums; /* of the first EMB_PERIODS_PER_SUM periods, of twice as many, and so on */
  EmbPacked wait_periods;          /* the first of each wait */
  EmbPacked wait_kinds;
  EMB_COLUMN (EmbStoredWait) kinds;

  /* What was still going on when the snapshot was taken follows the columns. */
  guint64 last_ends[2];
  EmbStoredPeriod last_periods[2];
  EmbStoredWait last_wait;
  gsize last_wait_period;
} EmbThread;

#define EMB_PERIODS_PER_SUM 32

/* Only snapshots have these. There are no threads unless the recording has context switches, and the idle
 * task is never one. */
typedef struct
{
  EMB_COLUMN (EmbThread) all; /* by tid, and by time where a tid was used again */
  EMB_COLUMN (const char *) interrupts;
  guint64 n_waits;
  gboolean has_wait_stacks;
  gboolean has_wake_ups;
  gboolean has_wakings; /* sched_wakeup alone may run in an interrupt, on behalf of a waker on another CPU */
  gboolean lacks_switch_ins; /* as when only the sched_switch events of some tasks were recorded */
} EmbThreads;

/* "NET_RX"; NULL for a number that the kernel does not use. */
const char *emb_soft_interrupt_get_name (guint64 vector);

void emb_threads_clear (EmbThreads *self);
void emb_threads_share (EmbThreads *copy, const EmbThreads *source);

/* The thread that had @tid at that time, or else nearest to it. NULL if there is none. */
const EmbThread *emb_threads_find (const EmbThreads *self, gint32 tid, guint64 time_ns);

void emb_thread_clear (EmbThread *self);
void emb_thread_share (EmbThread *copy, const EmbThread *source);

static inline guint64
emb_thread_get_period_end (const EmbThread *self, gsize i)
{
  return i < self->ends.len ? emb_packed_get (&self->ends, i) : self->last_ends[i - self->ends.len];
}

static inline G_ALWAYS_INLINE EmbThreadPeriod
emb_thread_get_period (const EmbThread *self, gsize i)
{
  EmbStoredPeriod stored = i < self->ends.len ? self->periods.at[i] : self->last_periods[i - self->ends.len];

  return (EmbThreadPeriod){ i > 0 ? emb_thread_get_period_end (self, i - 1) : self->start_ns,
                            emb_thread_get_period_end (self, i), stored.state, stored.flags, stored.cpu };
}

/* Gives periods one after another, which is quicker. */
typedef struct
{
  const EmbThread *thread;
  gsize next;
  guint64 start_ns;
  guint64 ends[EMB_PACKED_BLOCK_LEN];
} EmbPeriodWalk;

EmbPeriodWalk emb_period_walk (const EmbThread *thread, gsize first);

/* There must be one more. */
static inline EmbThreadPeriod
emb_period_walk_step (EmbPeriodWalk *self)
{
  const EmbThread *thread = self->thread;
  gsize i = self->next++;
  guint64 start_ns = self->start_ns;

  if (G_UNLIKELY (i >= thread->ends.len))
    return emb_thread_get_period (thread, i);
  if (i % EMB_PACKED_BLOCK_LEN == 0)
    emb_packed_unpack (&thread->ends, i, self->ends);
  self->start_ns = self->ends[i % EMB_PACKED_BLOCK_LEN];
  return (EmbThreadPeriod){ start_ns, self->start_ns, thread->periods.at[i].state,
                            thread->periods.at[i].flags, thread->periods.at[i].cpu };
}

/* The index of the first period that ends after @time_ns; `n_periods` if none does. */
gsize emb_thread_find_period (const EmbThread *self, guint64 time_ns);

/* The time in each state within the range. It takes two bisections, however long the range. */
EmbStateTimes emb_thread_measure (const EmbThread *self, guint64 start_ns, guint64 end_ns);

EmbWait emb_thread_get_wait (const EmbThread *self, gsize i);

/* The index of the first wait that ends after @time_ns; `n_waits` if none does. */
gsize emb_thread_find_wait (const EmbThread *self, guint64 time_ns);
