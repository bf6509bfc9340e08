#pragma once

#include <stdio.h>

#include "analysis/emb-selection.h"

/* Writes the selected stacks as a gzipped profile.proto, labelled by thread. */
void emb_pprof_write (const EmbModel *model, const EmbSelection *selection, FILE *out,
                      GCancellable *cancellable);
