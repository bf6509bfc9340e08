/* What has changed from a baseline to a selection: by function and by stack, or by counter. */
#pragma once

#include "analysis/emb-baseline.h"
#include "analysis/emb-call-tree.h"
#include "analysis/emb-counter-table.h"
#include "analysis/emb-matching.h"

typedef struct
{
  guint32 function; /* of the joint model */
  EmbAmounts self;
  guint64 total[EMB_N_SIDES];
  double chance; /* that the change of `self` is noise */
} EmbChange;

typedef struct
{
  EmbCounterRow of[EMB_N_SIDES];
  gboolean is_in[EMB_N_SIDES];
  double chance;
} EmbCounterChange;

static inline gboolean
emb_counter_change_has (const EmbCounterChange *self, EmbSide side)
{
  return self->is_in[side] && self->of[side].status == EMB_COUNT_COUNTED;
}

static inline gboolean
emb_counter_change_is_known (const EmbCounterChange *self)
{
  return emb_counter_change_has (self, EMB_BEFORE) && emb_counter_change_has (self, EMB_AFTER);
}

/* What a node of the flame graph shows. */
typedef enum
{
  EMB_VERDICT_BETTER,
  EMB_VERDICT_BETTER_WITHIN, /* the change lies in what it calls */
  EMB_VERDICT_NOISE,
  EMB_VERDICT_WORSE_WITHIN,
  EMB_VERDICT_WORSE,
} EmbVerdict;

typedef struct
{
  EmbModel *models[EMB_N_SIDES];
  gboolean by_share;
  guint n_significant;

  /* Of samples; `type` is NULL otherwise */
  const EmbEventType *type;
  EmbAmounts whole;
  EmbNoise noise;
  EmbMatching matching;
  EmbColumn32 later_functions; /* for each joint function, one of the later recording, or 0 if it is gone */
  EMB_COLUMN (EmbChange) changes; /* largest first */
  EmbCallTree *tree;              /* in which each stack weighs the larger of its two costs */
  EmbAmounts *totals;             /* for each node */
  guint8 *verdicts;               /* for each node */

  /* Of counters */
  EMB_COLUMN (EmbCounterChange) counters;
} EmbComparison;

/* Fails if the two have nothing to compare, or once cancelled. */
EmbComparison *emb_comparison_new (EmbModel *model, const EmbSelection *selection,
                                   const EmbBaseline *baseline, gboolean by_share, GCancellable *cancellable,
                                   GError **error);
EmbComparison *emb_comparison_ref (EmbComparison *self);
void emb_comparison_unref (EmbComparison *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbComparison, emb_comparison_unref)

/* A period of one side in the terms of the comparison: as it is, or as a share of that side's whole. */
double emb_comparison_weigh (const EmbComparison *self, EmbSide side, guint64 period);

/* In those terms. */
double emb_comparison_get_delta (const EmbComparison *self, guint64 before, guint64 after);
