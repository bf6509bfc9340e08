/* Turns a setup into the events that this kernel will open for this user. */
#pragma once

#include <errno.h>

#include "record/emb-event-spec.h"
#include "record/emb-setup.h"

typedef struct
{
  EmbEventSpecs events; /* unless counting, the last one reports names and mappings */
  EmbEventSpecs traced; /* by ftrace */
  gboolean is_counting;
  guint interval_ms; /* between readings of counters */
  gboolean has_big_samples;
  GPtrArray *remarks; /* sentences on what differs from what was asked for */
} EmbPlan;

/* Clear @self even after a failure. */
gboolean emb_plan_make (EmbPlan *self, const EmbSetup *setup, EmbLink *link, GError **error);
void emb_plan_clear (EmbPlan *self);

void emb_plan_remark (EmbPlan *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Returns the event's descriptor, or -1 with errno set. */
int emb_event_open (EmbLink *link, const struct perf_event_attr *attr, gint32 tid, gint32 cpu, int group_fd);

/* Explains why the event @name failed with @code. Returns FALSE. */
gboolean emb_fail_to_open (const EmbSetup *setup, const char *name, int code, GError **error);

static inline gboolean
emb_event_is_absent (int code)
{
  return code == ENOENT || code == EOPNOTSUPP || code == ENODEV || code == ENXIO;
}
