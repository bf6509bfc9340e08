/* One thread while it is being read: its closed periods and waits, and those that are still open. */
#pragma once

#include "model/emb-chronicle.h"
#include "model/emb-cpu-tracker.h"

typedef struct
{
  EmbChronicler *chronicler; /* NULL in a draft: a copy for a snapshot, whose thread has its past */
  EmbChronicle *chronicle;
  guint number; /* its key on the chronicler's conveyors */
  gboolean skips_waits;

  EmbStoredPeriod open;
  guint64 confirmed_ns; /* when it was last seen running */
  EmbStoredWait wait;
  gsize wait_period;
  gboolean has_wait;
  guint16 woken_on; /* the CPU that its last wake-up named */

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

  EmbThread thread; /* its `end_ns` is where the open period begins */
} EmbLife;

static inline gboolean
emb_life_is_asleep (const EmbLife *life)
{
  return life->open.state >= EMB_STATE_SLEEPING;
}

static inline gboolean
emb_life_is_off_cpu (const EmbLife *life)
{
  return life->open.state >= EMB_STATE_RUNNABLE;
}

/* Appends the open period, unless it is empty and says nothing, and opens the next. */
void emb_life_close_period (EmbLife *life, guint64 end_ns, EmbThreadState next_state);

/* The wait takes in the periods that are closed from now on. */
void emb_life_open_wait (EmbLife *life, guint16 waker_cpu);

void emb_life_close_wait (EmbLife *life);

/* Something was missed. A run held until it was last confirmed; nothing says how long any other state did. */
void emb_life_lose_track (EmbLife *life);

void emb_life_end (EmbLife *life);

/* The open period holds until @time_ns, and nothing is known beyond. */
void emb_life_cut_wait (EmbLife *life, guint64 time_ns);

/* A thread may have run unseen where events were lost: on the CPU that it left, or the one it turns up on. */
static inline void
emb_life_cut_at_loss (EmbLife *life, const EmbCpuTracker *cpus, guint16 cpu)
{
  guint64 loss_ns;

  if (G_LIKELY (cpus->last_loss_ns <= life->thread.end_ns) || !emb_life_is_off_cpu (life))
    return;
  loss_ns = MIN (emb_cpu_tracker_find_loss (cpus, life->open.cpu, life->thread.end_ns),
                 emb_cpu_tracker_find_loss (cpus, cpu, life->thread.end_ns));
  if (loss_ns != EMB_NO_TIME)
    emb_life_cut_wait (life, loss_ns);
}

void emb_life_wake (EmbLife *life, guint64 time_ns, const EmbWakeUp *waker);
