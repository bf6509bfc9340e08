#pragma once

#include <stdio.h>

#include "analysis/emb-call-tree.h"

/* Writes a "comm;root;...;leaf WEIGHT" line for each stack of a top-down tree. */
void emb_folded_write (const EmbCallTree *tree, gboolean counts_samples, FILE *out);
