#pragma once

#include "symbols/emb-symbol-options.h"

/* Copies the bundled examples to the user's cache, where they open like any file. Returns the path of the one
 * called @name, and sets @symbol_options for it. */
char *emb_examples_unpack (const char *name, EmbSymbolOptions *symbol_options, GError **error);
