/* The selection's cost by function, binary, thread or the like, for one event or for all side by side. */
#pragma once

#include "analysis/emb-costs.h"

typedef enum
{
  EMB_BY_FUNCTION,
  EMB_BY_BINARY,
  EMB_BY_COMM,
  EMB_BY_THREAD,
  EMB_BY_PROCESS,
  EMB_BY_CPU,
  EMB_BY_FILE, /* these two go by the line that was running, so they have no totals of their own */
  EMB_BY_LINE,
} EmbBreakdownBy;

typedef enum
{
  EMB_BREAKDOWN_ALL_EVENTS = 1 << 0, /* the other events that have stacks follow the selected one */
  EMB_BREAKDOWN_NESTED = 1 << 1,     /* each group has its functions below it */
} EmbBreakdownFlags;

#define EMB_NO_PARENT G_MAXUINT32

typedef struct
{
  guint32 group;    /* a binary, task, CPU or line; for a file, one of its lines */
  guint32 function; /* 0 in a group's own row */
  guint32 parent;   /* the group's row, which comes earlier */
  guint32 slot;     /* in each event's `costs` */
} EmbBreakdownRow;

/* However often something recurs in a stack, the stack counts towards its total once. */
typedef struct
{
  EmbWeight self;
  guint64 total;
} EmbBreakdownCost;

typedef struct
{
  const EmbEventType *type;
  guint64 whole;
  EMB_COLUMN (EmbBreakdownCost) costs;
} EmbBreakdownEvent;

typedef struct
{
  EmbModel *model;
  EmbBreakdownBy by;
  gboolean is_nested;
  EMB_COLUMN (EmbBreakdownEvent) events;
  /* Heaviest first, by the first event's self cost; groups before functions. */
  EMB_COLUMN (EmbBreakdownRow) rows;
} EmbBreakdown;

/* @selection has an event or a measure. A cancelled breakdown is incomplete. */
EmbBreakdown *emb_breakdown_new (EmbModel *model, const EmbSelection *selection, EmbBreakdownBy by,
                                 EmbBreakdownFlags flags, GCancellable *cancellable);
/* The same by function, from costs that are known already. */
EmbBreakdown *emb_breakdown_new_for_costs (EmbModel *model, const EmbEventType *type, const EmbCosts *costs,
                                           guint64 whole);
void emb_breakdown_free (EmbBreakdown *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbBreakdown, emb_breakdown_free)

static inline EmbBreakdownCost
emb_breakdown_get_cost (const EmbBreakdown *self, const EmbBreakdownRow *row, gsize event)
{
  const EmbBreakdownEvent *column = &self->events.at[event];

  return row->slot < column->costs.len ? column->costs.at[row->slot] : (EmbBreakdownCost){ 0 };
}
