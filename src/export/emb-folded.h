#pragma once

#include <stdio.h>

#include "analysis/emb-tally.h"

/* Writes a "comm;root;...;leaf WEIGHT" line for each stack of the selection. */
void emb_folded_write (const EmbModel *model, const EmbSelection *selection, gboolean counts_samples,
                       FILE *out, GCancellable *cancellable);
