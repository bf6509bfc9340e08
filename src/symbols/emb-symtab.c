#include "symbols/emb-symtab.h"

#include <elf.h>
#include <string.h>

/* How many symbols back to look for one that encloses a smaller one. */
#define MAX_NESTED 8

void
emb_symtab_add (EmbSymtab *self, EmbSymbol symbol)
{
  if (self->names == NULL)
    self->names = g_string_chunk_new (65536);
  if (symbol.name != NULL)
    symbol.name = g_string_chunk_insert (self->names, symbol.name);
  if (symbol.module != NULL)
    symbol.module = g_string_chunk_insert_const (self->names, symbol.module);
  emb_column_append (&self->symbols, symbol);
}

void
emb_symtab_add_borrowed (EmbSymtab *self, EmbSymbol symbol)
{
  emb_column_append (&self->symbols, symbol);
}

static gboolean
is_better_alias (const EmbSymbol *a, const EmbSymbol *b)
{
  if (a->name == NULL || b->name == NULL)
    return a->name != NULL;
  if (a->is_open_ended != b->is_open_ended)
    return b->is_open_ended;
  /* glibc's debug files add an internal alias for most public names. */
  if (g_str_has_prefix (a->name, "__GI_") != g_str_has_prefix (b->name, "__GI_"))
    return g_str_has_prefix (b->name, "__GI_");
  if ((a->binding == STB_WEAK) != (b->binding == STB_WEAK))
    return b->binding == STB_WEAK;
  if ((a->binding == STB_GLOBAL) != (b->binding == STB_GLOBAL))
    return a->binding == STB_GLOBAL;
  if (strspn (a->name, "_") != strspn (b->name, "_"))
    return strspn (a->name, "_") < strspn (b->name, "_");
  return strlen (a->name) < strlen (b->name);
}

void
emb_symtab_finish (EmbSymtab *self)
{
  EmbSymbol *symbols;
  gsize n = 0;

  emb_column_sort_by_key (&self->symbols);
  symbols = self->symbols.at;
  for (gsize i = 0; i < self->symbols.len; i++)
    {
      EmbSymbol *previous = n > 0 ? &symbols[n - 1] : NULL;

      if (previous != NULL && previous->start == symbols[i].start)
        {
          if (is_better_alias (&symbols[i], previous))
            *previous = symbols[i];
          continue;
        }
      if (previous != NULL && previous->is_open_ended)
        previous->end = MIN (previous->end, symbols[i].start);
      /* A label inside a function is not a function. */
      if (previous == NULL || !symbols[i].is_open_ended || previous->end <= symbols[i].start)
        symbols[n++] = symbols[i];
    }
  self->symbols.len = n;
}

const EmbSymbol *
emb_symtab_find (const EmbSymtab *self, guint64 address)
{
  gsize n = emb_column_upper_bound (&self->symbols, address);

  for (gsize i = n; i > 0 && n - i < MAX_NESTED; i--)
    if (address < self->symbols.at[i - 1].end)
      return self->symbols.at[i - 1].name != NULL ? &self->symbols.at[i - 1] : NULL;
  return NULL;
}

void
emb_symtab_clear (EmbSymtab *self)
{
  emb_column_clear (&self->symbols);
  g_clear_pointer (&self->names, g_string_chunk_free);
}
