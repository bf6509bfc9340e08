/* Turns context switches into each CPU's periods.
 *
 * A task is taken to have run only between two things that were seen and agree about it. Where a switch does
 * not follow on from the one before, as when only some tasks were traced, the time between is left unknown.
 */
#pragma once

#include "model/emb-digest.h"

typedef struct
{
  guint64 start_ns, end_ns;
  guint32 task; /* 0 if the CPU was idle; in a digest, the actor */
  guint32 cpu;
} EmbRun;

typedef struct
{
  guint32 task; /* believed to be running; 0 if there is no telling */
  guint64 since_ns;
  guint64 confirmed_ns; /* when that task was last seen */
  guint64 last_event_ns;
  gboolean has_switched; /* since the start, or the last loss */
  gboolean uses_switches;
} EmbCpuState;

typedef struct
{
  EmbModel *model;
  EMB_COLUMN (EmbCpuState) cpus;
  gboolean keeps_only_losses;
  EmbConveyor runs; /* to be drained before the busy and observed periods are read */
} EmbCpuTracker;

void emb_cpu_tracker_init (EmbCpuTracker *self, EmbModel *model, EmbWorkers *workers,
                           gboolean keeps_only_losses);
void emb_cpu_tracker_clear (EmbCpuTracker *self);

/* Returns the CPU's entry in the model, adding entries as needed. @cpu is below EMB_MAX_CPUS. */
EmbCpu *emb_cpu_tracker_ensure (EmbCpuTracker *self, guint cpu);

void emb_cpu_tracker_observe_newcomer (EmbCpuTracker *self, guint cpu, guint64 time_ns, guint32 task);

/* @task caused an event. */
static inline void
emb_cpu_tracker_observe (EmbCpuTracker *self, guint cpu, guint64 time_ns, guint32 task)
{
  if (G_LIKELY (cpu < self->cpus.len && self->cpus.at[cpu].task == task))
    self->cpus.at[cpu].last_event_ns = self->cpus.at[cpu].confirmed_ns = time_ns;
  else
    emb_cpu_tracker_observe_newcomer (self, cpu, time_ns, task);
}

/* Either task may be 0, where the recording does not tell. */
void emb_cpu_tracker_switch (EmbCpuTracker *self, guint cpu, guint64 time_ns, guint32 previous, guint32 next);

/* The second half of a switch, which a recording of some tasks only may have without the first. */
void emb_cpu_tracker_switch_in (EmbCpuTracker *self, guint cpu, guint64 time_ns, guint32 task);

void emb_cpu_tracker_take_spell (EmbCpuTracker *self, const EmbDigest *digest, const EmbSpell *spell);

/* Events are missing between the CPU's last one and @time_ns. Returns the start of that gap. */
guint64 emb_cpu_tracker_lose (EmbCpuTracker *self, guint cpu, guint64 time_ns);

/* Closes the periods that are open at the end of the recording. */
void emb_cpu_tracker_finish (EmbCpuTracker *self);
