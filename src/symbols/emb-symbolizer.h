/* Fills in a model's names: the functions and the line of each frame, and the path of each stack. */
#pragma once

#include "symbols/emb-images.h"

typedef struct EmbSymbolizer EmbSymbolizer;

/* @model, which is still being built, and its @images must outlive the result. */
EmbSymbolizer *emb_symbolizer_new (EmbModel *model, EmbImages *images);
void emb_symbolizer_free (EmbSymbolizer *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbSymbolizer, emb_symbolizer_free)

/* Names what the model has gained since the last call, opening each binary when it is first needed. Returns
 * FALSE if it was cancelled. */
gboolean emb_symbolizer_update (EmbSymbolizer *self);

/* The same for the last time, once the model gains no more. If it is the first as well, all cores make the
 * paths. */
gboolean emb_symbolizer_finish (EmbSymbolizer *self);
