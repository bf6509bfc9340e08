/* The selected rows, added up by group and path. Call trees, reports and folded stacks all start from this.
 */
#pragma once

#include "analysis/emb-numbering.h"

typedef struct
{
  guint64 period;
  guint64 n_samples;
} EmbWeight;

static inline void
emb_weight_add (EmbWeight *self, EmbWeight more)
{
  self->period += more.period;
  self->n_samples += more.n_samples;
}

static inline EmbWeight
emb_weight_subtract (EmbWeight from, EmbWeight less)
{
  return (EmbWeight){ from.period - less.period, from.n_samples - less.n_samples };
}

static inline EmbWeight
emb_weigh_row (const EmbModel *model, guint64 period)
{
  return (EmbWeight){ period, model->info.is_aggregated ? period : 1 };
}

typedef struct
{
  EmbWeight weight;
  guint32 group;
  guint32 path;
  double squares; /* of the periods, summed: the variance that sampling gives their sum */
} EmbTallyEntry;

typedef EMB_COLUMN (EmbTallyEntry) EmbTally;

/* A cancelled tally is incomplete. Without @with_paths, every path is 0. The stack filters decide which rows
 * count, but the paths are the model's own, not yet reshaped. */
EmbTally emb_tally (const EmbModel *model, const EmbSelection *selection, EmbGroupBy group_by,
                    gboolean with_paths, GCancellable *cancellable);

/* The same with one of the model's stacks in each `path`, for what needs addresses. */
EmbTally emb_tally_stacks (const EmbModel *model, const EmbSelection *selection, EmbGroupBy group_by,
                           GCancellable *cancellable);

/* The event or the measure that a tally adds up; NULL for the rows of all events. */
const EmbEventType *emb_tally_get_type (const EmbModel *model, const EmbSelection *selection);

/* By thread: the selected time on a CPU as the period, and the slices as the samples. */
EmbTally emb_tally_running (const EmbModel *model, const EmbSelection *selection);

static inline void
emb_tally_clear (EmbTally *self)
{
  emb_column_clear (self);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbTally, emb_tally_clear)

/* Puts the heaviest first. */
void emb_tally_sort (EmbTally *self);
