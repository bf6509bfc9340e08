#pragma once

#include "symbols/emb-symbol-paths.h"

/* Copies the bundled examples to the user's cache, where they open like any file. Returns the path of the one
 * called @name, and sets @symbol_paths for it. */
char *emb_examples_unpack (const char *name, EmbSymbolPaths *symbol_paths, GError **error);
