#pragma once

#include "symbols/emb-symtab.h"

/* Fills @symtab from the text of /proc/kallsyms, which it changes. Returns the address of @anchor, or 0. */
guint64 emb_kallsyms_parse (EmbSymtab *symtab, char *text, const char *anchor);
