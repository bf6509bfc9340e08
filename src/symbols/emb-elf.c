#include "symbols/emb-elf.h"

#include "base/emb-cursor.h"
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
read_build_id (EmbElf *self)
{
  const char *ident = elf_getident (self->elf, NULL);
  char *id = NULL;

  for (Elf_Scn *section = NULL; id == NULL && (section = elf_nextscn (self->elf, section)) != NULL;)
    {
      GElf_Shdr header;

      if (gelf_getshdr (section, &header) != NULL && header.sh_type == SHT_NOTE)
        {
          g_autoptr (GBytes) notes =
              emb_file_dup_range (self->file, header.sh_offset, MIN (header.sh_size, MAX_NOTES_SIZE));

          id = emb_build_id_from_notes (g_bytes_get_data (notes, NULL), g_bytes_get_size (notes),
                                        ident[EI_DATA] == ELFDATA2MSB);
        }
    }
  return id;
}

EmbElf *
emb_elf_open (const char *path)
{
  g_autoptr (EmbElf) self = g_new0 (EmbElf, 1);

  self->file = emb_file_open (path, NULL);
  if (self->file == NULL)
    return NULL;
  elf_version (EV_CURRENT);
  self->elf = elf_begin (self->file->fd, ELF_C_READ, NULL);
  if (self->elf == NULL || elf_kind (self->elf) != ELF_K_ELF)
    return NULL;
  self->path = g_strdup (path);
  self->build_id = read_build_id (self);
  return g_steal_pointer (&self);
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
read_table (EmbElf *self, Elf_Scn *table, const GElf_Shdr *header, EmbSymtab *symtab)
{
  Elf_Data *data = elf_getdata (table, NULL);
  GElf_Ehdr file_header = { 0 };
  GElf_Sym entry;

  gelf_getehdr (self->elf, &file_header);
  for (int i = 0; data != NULL && gelf_getsym (data, i, &entry) != NULL; i++)
    {
      int type = GELF_ST_TYPE (entry.st_info);
      EmbSymbol symbol = { .start = entry.st_value,
                           .binding = GELF_ST_BIND (entry.st_info),
                           .is_open_ended = entry.st_size == 0 };
      GElf_Shdr home;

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

      if (file_header.e_machine == EM_ARM)
        symbol.start &= ~(guint64) 1; /* the Thumb bit */
      symbol.end = symbol.is_open_ended ? home.sh_addr + home.sh_size : symbol.start + entry.st_size;
      emb_symtab_add (symtab, symbol);
    }
}

gboolean
emb_elf_read_symbols (EmbElf *self, EmbSymtab *symtab)
{
  gboolean has_symtab = FALSE;

  for (Elf_Scn *section = NULL; (section = elf_nextscn (self->elf, section)) != NULL;)
    {
      GElf_Shdr header;

      if (gelf_getshdr (section, &header) != NULL
          && (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
        {
          read_table (self, section, &header, symtab);
          has_symtab |= header.sh_type == SHT_SYMTAB;
        }
    }
  return has_symtab;
}
