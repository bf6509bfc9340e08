#include "symbols/emb-elf.h"

#include <lzma.h>

#include "base/emb-cursor.h"
#include "base/emb-limits.h"
#include "base/emb-text.h"

#define MAX_NOTES_SIZE 65536
#define RECORDED_ID_DIGITS 40

char *
emb_build_id_from_notes (gconstpointer notes, gsize size, gboolean big_endian)
{
  EmbCursor cursor = emb_cursor (notes, size, big_endian);

  while (cursor.left > 0)
    {
      guint64 name_size = emb_cursor_u32 (&cursor);
      guint64 id_size = emb_cursor_u32 (&cursor);
      guint32 type = emb_cursor_u32 (&cursor);
      const guint8 *name = emb_cursor_take (&cursor, (name_size + 3) / 4, 4);
      const guint8 *id = emb_cursor_take (&cursor, (id_size + 3) / 4, 4);

      if (!cursor.failed && type == NT_GNU_BUILD_ID && name_size == 4 && memcmp (name, "GNU", 4) == 0
          && id_size > 0)
        return emb_text_hex (id, id_size);
    }
  return NULL;
}

gboolean
emb_build_id_matches (const char *actual, const char *recorded)
{
  gsize length = actual != NULL ? MIN (strlen (actual), RECORDED_ID_DIGITS) : 0;

  return length > 0 && strncmp (actual, recorded, length) == 0
         && recorded[length + strspn (recorded + length, "0")] == '\0';
}

static char *
read_notes (EmbElf *self, guint64 offset, guint64 size)
{
  g_autoptr (GBytes) notes = emb_file_dup_range (self->file, offset, MIN (size, MAX_NOTES_SIZE));

  return emb_build_id_from_notes (g_bytes_get_data (notes, NULL), g_bytes_get_size (notes),
                                  emb_elf_is_big_endian (self));
}

static char *
read_build_id (EmbElf *self)
{

  char *id = NULL;

  GElf_Shdr section_header;
  GElf_Phdr segment;

  for (Elf_Scn *section = NULL; id == NULL && (section = elf_nextscn (self->elf, section)) != NULL;)
    if (gelf_getshdr (section, &section_header) != NULL && section_header.sh_type == SHT_NOTE)
      id = read_notes (self, section_header.sh_offset, section_header.sh_size);
  for (int i = 0; id == NULL && gelf_getphdr (self->elf, i, &segment) != NULL; i++)
    if (segment.p_type == PT_NOTE)
      id = read_notes (self, segment.p_offset, segment.p_filesz);
  return id;
}

/* Takes @file, which may be NULL. */
static EmbElf *
begin (EmbFile *file, const char *path)
{
  g_autoptr (EmbElf) self = g_new0 (EmbElf, 1);

  self->file = file;
  if (file == NULL)
    return NULL;
  elf_version (EV_CURRENT);
  self->elf = elf_begin (file->fd, ELF_C_READ, NULL);
  if (gelf_getehdr (self->elf, &self->header) == NULL)
    return NULL;
  self->path = g_strdup (path);
  self->build_id = read_build_id (self);
  return g_steal_pointer (&self);
}

EmbElf *
emb_elf_open (const char *path)
{
  return begin (emb_file_open (path, NULL), path);
}

EmbElf *
emb_elf_open_bytes (gconstpointer data, gsize size, const char *name)
{
  g_autoptr (EmbFile) spool = emb_file_new_spool (NULL);

  return spool != NULL && emb_file_append (spool, data, size, NULL) ? begin (g_steal_pointer (&spool), name)
                                                                    : NULL;
}

void
emb_elf_release (EmbElf *self)
{
  elf_cntl (self->elf, ELF_C_FDDONE);
  g_clear_pointer (&self->file, emb_file_unref);
}

const char *
emb_elf_get_section_name (EmbElf *self, Elf_Scn *section, GElf_Shdr *header)
{
  gsize names = 0;
  const char *name;

  elf_getshdrstrndx (self->elf, &names);
  name = gelf_getshdr (section, header) != NULL && header->sh_type != SHT_NOBITS
             ? elf_strptr (self->elf, names, header->sh_name)
             : NULL;
  return name != NULL ? name : "";
}

Elf_Scn *
emb_elf_find_section (EmbElf *self, const char *name, GElf_Shdr *header)
{
  GElf_Shdr unused;

  for (Elf_Scn *section = NULL; (section = elf_nextscn (self->elf, section)) != NULL;)
    if (g_str_equal (emb_elf_get_section_name (self, section, header != NULL ? header : &unused), name))
      return section;
  return NULL;
}

GBytes *
emb_elf_dup_section (EmbElf *self, const char *name, guint64 *address)
{
  GElf_Shdr header;

  if (emb_elf_find_section (self, name, &header) == NULL)
    return NULL;
  if (address != NULL)
    *address = header.sh_addr;
  return emb_file_dup_range (self->file, header.sh_offset, header.sh_size);
}

gboolean
emb_elf_has_debug_info (EmbElf *self)
{
  return emb_elf_find_section (self, ".debug_info", NULL) != NULL
         || emb_elf_find_section (self, ".zdebug_info", NULL) != NULL;
}

EmbElf *
emb_elf_open_mini_debug_info (EmbElf *self)
{
  g_autoptr (GBytes) packed = emb_elf_dup_section (self, ".gnu_debugdata", NULL);

  for (gsize room = 4 * EMB_MIB; packed != NULL && room <= EMB_MAX_SECTION_SIZE; room *= 4)
    {
      g_autofree guint8 *plain = g_malloc (room);
      guint64 memory_limit = EMB_MAX_SECTION_SIZE;
      gsize n_read = 0, size = 0;
      lzma_ret result = lzma_stream_buffer_decode (&memory_limit, 0, NULL, g_bytes_get_data (packed, NULL),
                                                   &n_read, g_bytes_get_size (packed), plain, &size, room);

      if (result != LZMA_BUF_ERROR)
        return result == LZMA_OK ? emb_elf_open_bytes (plain, size, self->path) : NULL;
    }
  return NULL;
}

void
emb_elf_read_function_starts (EmbElf *self, EmbColumn64 *starts)
{
  guint64 address = 0;
  g_autoptr (GBytes) bytes = emb_elf_dup_section (self, ".eh_frame", &address);
  EmbCursor section = emb_cursor_for_bytes (bytes, emb_elf_is_big_endian (self));

  for (const guint8 *first = section.at; section.left > 0;)
    {
      EmbCursor entry = emb_cursor_blob (&section, 4);

      /* Compilers write a function's start as four bytes, counted from where they stand. */
      if (emb_cursor_u32 (&entry) != 0)
        {
          guint64 here = address + (entry.at - first);

          emb_column_append (starts, here + emb_cursor_i32 (&entry));
        }
    }
  emb_column_sort_by_key (starts);
}

void
emb_elf_infer_segments (EmbElf *self, guint64 code_offset, EmbSegments *segments)
{
  GElf_Phdr header;

  for (int i = 0; gelf_getphdr (self->elf, i, &header) != NULL; i++)
    {
      if (header.p_type != PT_LOAD || (header.p_flags & PF_X) == 0)
        continue;

      /* The mapping began at a page, and an address and its offset differ by a multiple of the alignment. */
      for (guint64 page_size = 4096; page_size <= 65536; page_size *= 4)
        {
          guint64 address = header.p_vaddr & ~(page_size - 1);

          if ((address - code_offset) % CLAMP (header.p_align, 1, 65536) == 0)
            {
              emb_column_append (
                  segments, (EmbSegment){ code_offset, header.p_vaddr + header.p_memsz - address, address });
              return;
            }
        }
    }
}

void
emb_elf_free (EmbElf *self)
{
  g_clear_pointer (&self->elf, elf_end);
  g_clear_pointer (&self->file, emb_file_unref);
  g_free (self->build_id);
  g_free (self->path);
  g_free (self);
}

void
emb_elf_read_segments (EmbElf *self, EmbSegments *segments)
{
  GElf_Phdr header;

  for (int i = 0; gelf_getphdr (self->elf, i, &header) != NULL; i++)
    if (header.p_type == PT_LOAD && header.p_filesz > 0)
      emb_column_append (segments, (EmbSegment){ header.p_offset, header.p_filesz, header.p_vaddr });
}

gboolean
emb_segments_get_address (const EmbSegments *self, guint64 offset, guint64 *address)
{
  for (gsize i = 0; i < self->len; i++)
    if (offset - self->at[i].offset < self->at[i].size)
      {
        *address = offset - self->at[i].offset + self->at[i].address;
        return TRUE;
      }
  return FALSE;
}

static void
read_table (EmbElf *self, Elf_Scn *table, const GElf_Shdr *header, EmbSymtab *symtab, const char *anchor,
            guint64 *anchor_address)
{
  Elf_Data *data = elf_getdata (table, NULL);

  GElf_Sym entry;

  for (int i = 0; data != NULL && gelf_getsym (data, i, &entry) != NULL; i++)
    {
      int type = GELF_ST_TYPE (entry.st_info);
      EmbSymbol symbol = { .start = entry.st_value,
                           .binding = GELF_ST_BIND (entry.st_info),
                           .is_open_ended = entry.st_size == 0 };
      GElf_Shdr home;

      if (anchor != NULL && g_strcmp0 (elf_strptr (self->elf, header->sh_link, entry.st_name), anchor) == 0)
        *anchor_address = entry.st_value;

      if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || entry.st_shndx == SHN_UNDEF
          || gelf_getshdr (elf_getscn (self->elf, entry.st_shndx), &home) == NULL
          || (home.sh_flags & SHF_EXECINSTR) == 0)
        continue;

      /* With only the exported names to go by, the next symbol may be many functions away. */
      if (symbol.is_open_ended && header->sh_type == SHT_DYNSYM)
        continue;

      /* "$x" and the like mark Arm's kinds of code, and ".L" the assembler's own labels. */
      symbol.name = elf_strptr (self->elf, header->sh_link, entry.st_name);
      if (symbol.name == NULL || symbol.name[0] == '\0'
          || (type == STT_NOTYPE && strchr ("$.", symbol.name[0]) != NULL))
        continue;

      /* mold names its stubs, in a way of its own. */
      if (strstr (symbol.name, "$plt") != NULL)
        continue;

      if (self->header.e_machine == EM_ARM)
        symbol.start &= ~(guint64) 1; /* the Thumb bit */
      symbol.end = symbol.is_open_ended ? home.sh_addr + home.sh_size : symbol.start + entry.st_size;
      emb_symtab_add_borrowed (symtab, symbol);
    }
}

/* libdw inflates such a section in place, which would free any names in it. */
static gboolean
is_debug_section (EmbElf *self, gsize index)
{
  const char *name = NULL;
  GElf_Shdr header;
  gsize names = 0;

  elf_getshdrstrndx (self->elf, &names);
  if (gelf_getshdr (elf_getscn (self->elf, index), &header) != NULL)
    name = elf_strptr (self->elf, names, header.sh_name);
  return name != NULL && strstr (name, "debug") != NULL;
}

guint64
emb_elf_read_symbols (EmbElf *self, EmbSymtab *symtab, const char *anchor)
{
  guint64 anchor_address = 0;
  GElf_Shdr header;

  for (Elf_Scn *section = NULL; (section = elf_nextscn (self->elf, section)) != NULL;)
    if (gelf_getshdr (section, &header) != NULL
        && (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
        && !is_debug_section (self, header.sh_link))
      read_table (self, section, &header, symtab, anchor, &anchor_address);
  return anchor_address;
}
