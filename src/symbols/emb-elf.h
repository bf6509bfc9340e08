/* An ELF file, opened through libelf. One thread may use it at a time. */
#pragma once

#include <gelf.h>

#include "base/emb-file.h"
#include "symbols/emb-symtab.h"

typedef struct
{
  guint64 offset;
  guint64 size;
  guint64 address;
} EmbSegment;

typedef EMB_COLUMN (EmbSegment) EmbSegments;

typedef struct
{
  char *path;
  EmbFile *file; /* NULL once released */
  GElf_Ehdr header;
  Elf *elf;
  char *build_id; /* in hex; NULL if it has none */
} EmbElf;

/* Returns NULL unless @path is a regular ELF file. */
EmbElf *emb_elf_open (const char *path);
/* @name stands in for a path. */
EmbElf *emb_elf_open_bytes (gconstpointer data, gsize size, const char *name);

/* Closes the descriptor, of which there are too few to keep one for each binary. What libelf has read stays.
 */
void emb_elf_release (EmbElf *self);

void emb_elf_free (EmbElf *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbElf, emb_elf_free)

/* Whether the file has the build ID @recorded, which old versions of perf pad with zeros. */
gboolean emb_build_id_matches (const char *actual, const char *recorded);

/* Finds the build ID in the bytes of ELF notes. */
char *emb_build_id_from_notes (gconstpointer notes, gsize size, gboolean big_endian);

/* Fills in @header. The name is empty unless the section has bytes in this file. */
const char *emb_elf_get_section_name (EmbElf *self, Elf_Scn *section, GElf_Shdr *header);

/* Returns NULL unless there is such a section, with bytes in this file. @header may be NULL. */
Elf_Scn *emb_elf_find_section (EmbElf *self, const char *name, GElf_Shdr *header);

/* The section's bytes as stored, or NULL. */
GBytes *emb_elf_dup_section (EmbElf *self, const char *name, guint64 *address);

gboolean emb_elf_has_debug_info (EmbElf *self);

/* The symbols that some distributions keep compressed inside a stripped binary, or NULL. */
EmbElf *emb_elf_open_mini_debug_info (EmbElf *self);

static inline gboolean
emb_elf_is_big_endian (const EmbElf *self)
{
  return self->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

/* Adds a symbol "NAME@plt" for each stub to @symtab, which must be finished, and is again afterwards. */
void emb_elf_read_stubs (EmbElf *self, EmbSymtab *symtab);

/* Adds to @slots a symbol for each pointer that the dynamic loader sets to a function. */
void emb_elf_read_slots (EmbElf *self, const EmbSymtab *symtab, EmbSymtab *slots);

/* Where the functions begin by .eh_frame, in order. */
void emb_elf_read_function_starts (EmbElf *self, EmbColumn64 *starts);

/* The loadable segments that have bytes in the file. */
void emb_elf_read_segments (EmbElf *self, EmbSegments *segments);

/* A debug file keeps no offsets. This supplies one for its code, from the offset at which that was mapped. */
void emb_elf_infer_segments (EmbElf *self, guint64 code_offset, EmbSegments *segments);

/* Adds the functions of .symtab and .dynsym, whose names live as long as @self. Returns the address of
 * @anchor, which may be NULL, or 0. */
guint64 emb_elf_read_symbols (EmbElf *self, EmbSymtab *symtab, const char *anchor);

/* Turns an offset in the file into the address that its symbols use. */
gboolean emb_segments_get_address (const EmbSegments *self, guint64 offset, guint64 *address);
