/* The symbols of one program or library, from files that are known to be the one that ran. */
#pragma once

#include "model/emb-model.h"
#include "symbols/emb-symbol-paths.h"

typedef struct EmbImage EmbImage;

/* Looks for the binary's files, and notes the outcome in @binary. */
EmbImage *emb_image_load (EmbModel *model, EmbBinary *binary, const EmbSymbolPaths *paths);
void emb_image_free (EmbImage *self);

/* The raw name of the function at @offset in the file, or NULL. */
const char *emb_image_find_name (const EmbImage *self, guint64 offset);
