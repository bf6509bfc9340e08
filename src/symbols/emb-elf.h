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
  EmbFile *file;
  Elf *elf;
  char *build_id; /* in hex; NULL if it has none */
} EmbElf;

/* Returns NULL unless @path is a regular ELF file. */
EmbElf *emb_elf_open (const char *path);
void emb_elf_free (EmbElf *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbElf, emb_elf_free)

/* Whether the file has the build ID @recorded, which old versions of perf pad with zeros. */
gboolean emb_build_id_matches (const char *actual, const char *recorded);

/* Finds the build ID in the bytes of ELF notes. */
char *emb_build_id_from_notes (gconstpointer notes, gsize size, gboolean big_endian);

/* The loadable segments that have bytes in the file. */
void emb_elf_read_segments (EmbElf *self, EmbSegments *segments);

/* Adds the functions of .symtab and .dynsym. Returns whether there was a .symtab. */
gboolean emb_elf_read_symbols (EmbElf *self, EmbSymtab *symtab);

/* Turns an offset in the file into the address that its symbols use. */
gboolean emb_segments_get_address (const EmbSegments *self, guint64 offset, guint64 *address);
