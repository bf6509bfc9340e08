/* A plan's events, opened for each of the target's threads and CPUs. */
#pragma once

#include "perf/emb-perf-writer.h"
#include "record/emb-plan.h"

typedef struct
{
  int fd;
  guint event; /* in the plan */
  gint32 cpu;  /* -1 for a counter that follows its thread */
  guint thread;
  guint64 id;
} EmbProbe;

typedef struct
{
  EmbPlan *plan;
  EmbIds threads; /* just -1 for the whole system */
  EmbIds cpus;
  EMB_COLUMN (EmbProbe) probes; /* by event */
} EmbProbes;

/* Takes @threads. Eases what the kernel rejects in the plan's attrs. A counter that the machine lacks is left
 * without probes. Clear @self even after a failure. */
gboolean emb_probes_open (EmbProbes *self, EmbPlan *plan, const EmbSetup *setup, EmbIds threads,
                          EmbLink *link, GError **error);
void emb_probes_clear (EmbProbes *self);

/* The events with their ids and groups go ahead of the data, and their units into it. */
void emb_probes_add_events (const EmbProbes *self, EmbPerfWriter *writer);
void emb_probes_add_units (const EmbProbes *self, EmbPerfWriter *writer);

/* Starts the events from @first on, except those that wait for the command to be executed. */
void emb_probes_enable (const EmbProbes *self, guint first);
void emb_probes_disable (const EmbProbes *self);

static inline const struct perf_event_attr *
emb_probes_get_attr (const EmbProbes *self, const EmbProbe *probe)
{
  return &self->plan->events.at[probe->event].attr;
}
