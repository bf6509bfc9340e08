/* Source lines and inlined calls, from an index of our own: libdw's lookups by address are slow, and find
 * nothing in what clang and rustc write. One thread may use it at a time. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/emb-finder.h"

typedef struct EmbDwarf EmbDwarf;
typedef struct EmbInline EmbInline;

struct EmbInline
{
  const char *name;        /* raw; may be NULL */
  const EmbInline *caller; /* what it was inlined into */
  gboolean is_inlined;     /* all but the outermost are */
};

/* The texts live as long as the index. */
typedef struct
{
  const EmbInline *inlined; /* the innermost */
  const char *folder;       /* that a relative file is in */
  const char *file;
  guint32 line;
} EmbSourcePlace;

/* Returns NULL if @elf, which must outlive the result, has no DWARF. */
EmbDwarf *emb_dwarf_open (EmbElf *elf, const EmbFinder *finder);
void emb_dwarf_free (EmbDwarf *self);

gboolean emb_dwarf_has_lines (const EmbDwarf *self);
EmbSourcePlace emb_dwarf_find (EmbDwarf *self, guint64 address, gboolean with_inlines);

/* The rules in .debug_frame, or NULL. */
Dwarf_CFI *emb_dwarf_get_cfi (EmbDwarf *self);
