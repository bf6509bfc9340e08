/* Function symbols, sorted for lookup by address. A zeroed table is empty. */
#pragma once

#include "base/emb-column.h"

typedef struct
{
  guint64 start;
  guint64 end;
  const char *name;       /* NULL for what merely ends the symbol before it */
  const char *module;     /* of a kernel symbol; NULL in the kernel itself */
  guint8 binding;         /* STB_LOCAL, STB_GLOBAL or STB_WEAK */
  gboolean is_open_ended; /* it has no size, and reaches to the next symbol or to `end` */
} EmbSymbol;

typedef struct
{
  EMB_COLUMN (EmbSymbol) symbols;
  GStringChunk *names;
} EmbSymtab;

/* Copies the texts in @symbol. */
void emb_symtab_add (EmbSymtab *self, EmbSymbol symbol);

/* Its texts must outlive the table. */
void emb_symtab_add_borrowed (EmbSymtab *self, EmbSymbol symbol);

/* Makes the table ready for lookups. Of several names for one address, it keeps the most public. */
void emb_symtab_finish (EmbSymtab *self);

const EmbSymbol *emb_symtab_find (const EmbSymtab *self, guint64 address);
void emb_symtab_clear (EmbSymtab *self);
