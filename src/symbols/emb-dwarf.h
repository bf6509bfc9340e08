/* Source lines and inlined calls, from an index of our own: libdw's lookups by address are slow, and find
 * nothing in what clang and rustc write. One thread may use it at a time. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/emb-finder.h"

typedef struct EmbDwarf EmbDwarf;
typedef struct EmbInline EmbInline;

/* The texts live as long as the index. */
typedef struct
{
  const EmbInline *inlined; /* the innermost call that the place is in */
  const char *folder;       /* that a relative file is in */
  const char *file;
  guint32 line;
} EmbSourcePlace;

struct EmbInline
{
  const char *name;        /* raw; may be NULL */
  const EmbInline *caller; /* what it was inlined into */
  gboolean is_inlined;     /* all but the outermost are */
  const char *call_file;   /* where that was, if known */
  guint32 call_line;
};

/* The place from which the code at @self was inlined. */
static inline EmbSourcePlace
emb_source_place_get_caller (const EmbSourcePlace *self)
{
  return (EmbSourcePlace){ self->inlined->caller, self->folder, self->inlined->call_file,
                           self->inlined->call_line };
}

/* The file, made absolute if its folder is. */
char *emb_source_place_dup_path (const EmbSourcePlace *self);

/* Returns NULL if @elf, which must outlive the result, has no DWARF. */
EmbDwarf *emb_dwarf_open (EmbElf *elf, const EmbFinder *finder);
void emb_dwarf_free (EmbDwarf *self);

gboolean emb_dwarf_has_lines (EmbDwarf *self);

/* Has all cores read what it takes to find these addresses. */
void emb_dwarf_prepare (EmbDwarf *self, const EmbColumn64 *addresses, gboolean with_inlines,
                        GCancellable *cancellable);
EmbSourcePlace emb_dwarf_find (EmbDwarf *self, guint64 address, gboolean with_inlines);

/* The rules in .debug_frame, or NULL. */
Dwarf_CFI *emb_dwarf_get_cfi (EmbDwarf *self);
