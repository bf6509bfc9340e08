/* The events of a recording, and the ids by which its records refer to them. */
#pragma once

#include "ftrace/emb-trace-meta.h"
#include "ftrace/emb-trace-sched.h"
#include "perf/emb-perf-attr.h"

typedef struct
{
  EmbPerfAttr attr;
  guint16 type;      /* in the model */
  gboolean has_ids;  /* an event that could not be opened has none */
  gboolean is_named; /* by the file */
  gboolean is_off_cpu;
  const char *unit;
  double scale;
  EmbSchedFields sched;
  guint32 default_slot; /* for records that give no id */
} EmbPerfEvent;

/* One opened counter: an event has one for each CPU or thread. */
typedef struct
{
  guint64 total; /* at its last sample */
  guint16 event;
} EmbPerfSlot;

typedef struct
{
  EmbBuilder *builder;
  EMB_COLUMN (EmbPerfEvent) events;
  EMB_COLUMN (EmbPerfSlot) slots; /* 0 is unused */
  gboolean has_switch_records;    /* with their CPUs */

  /*< private >*/
  EmbMap slots_by_id;
  EmbMap thread_totals; /* (slot, tid) to an index in `totals`, plus one */
  EmbColumn64 totals;
  EmbTraceMeta *tracing;
} EmbPerfEvents;

void emb_perf_events_clear (EmbPerfEvents *self);

gboolean emb_perf_events_add (EmbPerfEvents *self, EmbCursor attr, EmbCursor ids, GError **error);
/* Adds to the ids of the last event. */
gboolean emb_perf_events_add_ids (EmbPerfEvents *self, EmbCursor ids, GError **error);

void emb_perf_events_set_name (EmbPerfEvents *self, guint event, EmbCursor name);

/* Gives the tracepoints their formats. Returns whether @data was sound. */
gboolean emb_perf_events_set_tracing_data (EmbPerfEvents *self, GBytes *data);

/* Returns 0 for an unknown id. */
static inline guint32
emb_perf_events_find_id (const EmbPerfEvents *self, guint64 id)
{
  return emb_map_get (&self->slots_by_id, id);
}

/* The slot that a kernel record belongs to, or 0. */
guint32 emb_perf_events_find_record (const EmbPerfEvents *self, const EmbPerfRecord *record);

static inline const EmbPerfEvent *
emb_perf_events_get (const EmbPerfEvents *self, guint32 slot)
{
  return &self->events.at[self->slots.at[slot].event];
}

/* Takes a running total read in a sample, and returns its gain since the one before. */
guint64 emb_perf_events_advance (EmbPerfEvents *self, guint32 slot, gint32 tid, guint64 total);
