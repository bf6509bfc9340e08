/* Fills in a model's names: the function of each frame, and the path of each stack. */
#pragma once

#include "model/emb-model.h"
#include "symbols/emb-symbol-paths.h"

typedef struct EmbSymbolizer EmbSymbolizer;

/* @model, which is still being built, and @paths must outlive the result. */
EmbSymbolizer *emb_symbolizer_new (EmbModel *model, const EmbSymbolPaths *paths);
void emb_symbolizer_free (EmbSymbolizer *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbSymbolizer, emb_symbolizer_free)

/* Names what the model has gained since the last call, opening each binary when it is first needed. Returns
 * FALSE if it was cancelled. */
gboolean emb_symbolizer_update (EmbSymbolizer *self, GCancellable *cancellable);
