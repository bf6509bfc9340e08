/* What functions cost, read off a top-down call tree. However often something recurs in a stack,
 * the stack counts towards it once. */
#pragma once

#include "analysis/emb-call-tree.h"

typedef struct
{
  guint32 id; /* of a function */
  EmbWeight self;
  EmbWeight total;
} EmbCost;

typedef EMB_COLUMN (EmbCost) EmbCosts;

/* Heaviest first: by their own cost, */
EmbCosts emb_costs_by_function (const EmbCallTree *tree);

/* and these by the total of the calls. */
void emb_costs_around (const EmbCallTree *tree, guint32 function, EmbCosts *callers, EmbCosts *callees);

static inline void
emb_costs_clear (EmbCosts *self)
{
  emb_column_clear (self);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbCosts, emb_costs_clear)
