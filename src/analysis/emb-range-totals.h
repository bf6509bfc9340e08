/* What the selected CPUs and threads did in the selected range. */
#pragma once

#include <gio/gio.h>

#include "analysis/emb-tracks.h"

typedef struct
{
  guint64 total_ns; /* within the range. A slice inside another of its name does not count again. */
  guint64 count;
  EmbSliceKind kind;
  const char *name;
} EmbSliceTotal;

typedef struct
{
  guint64 start_ns, end_ns;
  guint64 busy_ns, observed_ns; /* of the CPUs */
  EmbStateTimes states;
  EMB_COLUMN (EmbSliceTotal) slices; /* by kind, the longest first */
} EmbRangeTotals;

/* Cancelled totals are incomplete. */
EmbRangeTotals *emb_range_totals_new (const EmbTracks *tracks, const EmbSelection *selection,
                                      GCancellable *cancellable);
void emb_range_totals_free (EmbRangeTotals *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbRangeTotals, emb_range_totals_free)
