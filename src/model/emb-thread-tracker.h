/* Follows which thread is on which CPU. It tells each thread's life of its moves, from which other cores make
 * periods and waits, and passes the switches on to the CPUs.
 *
 * A state is believed only between two things that were seen and agree about it. A period is appended once it
 * is over, because until then it may turn out to be unknown. */
#pragma once

#include "model/emb-cpu-tracker.h"
#include "model/emb-sched-cue.h"

typedef struct EmbThreadTracker EmbThreadTracker;

/* The kernel's own switch records. Each kind of event that tells of switches has another bit. */
#define EMB_SOURCE_RECORDS 1U

typedef struct
{
  guint64 time_ns;
  guint16 cpu;
  guint32 previous, next; /* tasks; 0 where the recording does not tell */
  guint32 stack;
  guint32 source; /* one switch may come from several */
  EmbParting parting;
  gboolean is_sample; /* from perf, which may be following some tasks only */
} EmbSwitch;

EmbThreadTracker *emb_thread_tracker_new (EmbCpuTracker *cpus, EmbWorkers *workers, gboolean skips_waits);
void emb_thread_tracker_free (EmbThreadTracker *self);

/* That to those cores, which read the model's stacks. */
EmbConveyor *emb_thread_tracker_get_conveyor (EmbThreadTracker *self);

/* In all of these, a CPU may be EMB_NO_CPU. */

/* @task caused an event. @is_followed: one that is recorded only for tasks whose switches are. */
void emb_thread_tracker_observe (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task,
                                 gboolean is_followed);

/* The scheduler has charged @task, which is running, for the last @runtime_ns. */
void emb_thread_tracker_charge (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task,
                                guint64 runtime_ns);

void emb_thread_tracker_switch (EmbThreadTracker *self, const EmbSwitch *event);

/* A switch record for the task that arrives. */
void emb_thread_tracker_switch_in (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task,
                                   gboolean is_cpu_wide);

/* The stack of a task that is leaving its CPU, from another event than the switch. */
void emb_thread_tracker_give_stack (EmbThreadTracker *self, guint64 time_ns, guint32 task, guint32 stack);

void emb_thread_tracker_wake (EmbThreadTracker *self, guint64 time_ns, guint32 task, guint16 target_cpu,
                              EmbWakePhase phase, const EmbWakeUp *waker);

void emb_thread_tracker_fork (EmbThreadTracker *self, guint64 time_ns, guint32 child);
void emb_thread_tracker_exit (EmbThreadTracker *self, guint32 task);

/* Events are missing before @time_ns: the CPU's or, without one, those of @task. */
void emb_thread_tracker_lose (EmbThreadTracker *self, guint16 cpu, guint64 time_ns, guint32 task);

gboolean emb_thread_tracker_has_switches (const EmbThreadTracker *self);

/* Whether a spell, whose actors have their tasks, follows on from what is known. */
gboolean emb_thread_tracker_fits_spell (EmbThreadTracker *self, const EmbDigest *digest,
                                        const EmbSpell *spell);

/* For one that does. @sources has that of each type of switch. */
void emb_thread_tracker_take_spell (EmbThreadTracker *self, EmbDigest *digest, const EmbSpell *spell,
                                    const guint32 *sources);

/* Fills in the threads of a snapshot, after a drain. */
void emb_thread_tracker_publish (const EmbThreadTracker *self, EmbThreads *threads);
