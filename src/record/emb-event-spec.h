/* Events by perf's names: cycles:u, L1-dcache-load-misses, r1a8, cpu/event=0x3c,period=1000/, sched:sched_*,
 * {cycles,instructions}:S. The names that perf takes from its own tables of CPU models are not known. */
#pragma once

#include <linux/perf_event.h>

#include "record/emb-link.h"
#include "record/emb-system.h"

#define EMB_PMU_FOLDER "/sys/bus/event_source/devices"

typedef struct
{
  struct perf_event_attr attr; /* a period or frequency only if the name gave one */
  char *name;
  char *unit; /* NULL for a plain count */
  double scale;
  char *tracepoint; /* NULL for other events; the attr lacks its id */
  EmbIds cpus;      /* on which its PMU counts; empty for all */
  guint position;   /* in its group, whose leader comes first */
  gboolean reads_group;
  gboolean wants_precision; /* as much as there is */
  gboolean names_modes;     /* user or kernel */
} EmbEventSpec;

typedef EMB_COLUMN (EmbEventSpec) EmbEventSpecs;

void emb_event_specs_clear (EmbEventSpecs *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbEventSpecs, emb_event_specs_clear)

/* Appends the events of a list. @link is needed only for tracepoints. */
gboolean emb_event_specs_parse (EmbEventSpecs *self, const char *list, const char *pmu_folder, EmbLink *link,
                                GError **error);

/* Whether there are several kinds of core, each with a PMU of its own. */
gboolean emb_pmus_are_hybrid (const char *pmu_folder);
