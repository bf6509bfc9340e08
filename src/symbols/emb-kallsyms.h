#pragma once

#include "symbols/emb-symtab.h"

/* Addresses that tell how a table fits a recording; 0 if it lacks them. */
typedef struct
{
  guint64 anchor;
  guint64 text_end;
  guint64 data_end;
} EmbKernelMarks;

/* Fills @symtab from the text of /proc/kallsyms, which it changes. @anchor may be NULL. */
EmbKernelMarks emb_kallsyms_parse (EmbSymtab *symtab, char *text, const char *anchor);

/* The same for a file, without holding all its text. One that cannot be read has no symbols. */
EmbKernelMarks emb_kallsyms_read (EmbSymtab *symtab, const char *path, const char *anchor);
