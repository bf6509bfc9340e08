/* Names PLT stubs by the slot that each one jumps through. Linkers differ in how they lay stubs out, but not
 * in that. */
#include "symbols/emb-elf.h"

#include "base/emb-cursor.h"
#include "base/emb-map.h"

#define STUB_SIZE 16

typedef struct
{
  EmbMap numbers; /* by the address of a slot */
  GPtrArray *names;
} Slots;

static void
read_relocations (EmbElf *elf, const char *section_name, Slots *slots)
{
  GElf_Shdr header, table_header;
  Elf_Scn *section = emb_elf_find_section (elf, section_name, &header);
  Elf_Scn *table = section != NULL ? elf_getscn (elf->elf, header.sh_link) : NULL;
  GElf_Rela relocation;
  GElf_Sym symbol;

  if (gelf_getshdr (table, &table_header) == NULL)
    return;
  for (int i = 0; gelf_getrela (elf_getdata (section, NULL), i, &relocation) != NULL; i++)
    if (GELF_R_SYM (relocation.r_info) != 0
        && gelf_getsym (elf_getdata (table, NULL), (int) GELF_R_SYM (relocation.r_info), &symbol) != NULL)
      {
        g_ptr_array_add (slots->names, elf_strptr (elf->elf, table_header.sh_link, symbol.st_name));
        emb_map_set (&slots->numbers, relocation.r_offset, slots->names->len);
      }
}

/* Returns the slot that the code at @address jumps through, or 0. */
static guint64
decode_jump (guint machine, const guint8 *code, gsize size, guint64 address)
{
  guint32 adrp, ldr;

  /* jmp *offset(%rip) */
  if (machine == EM_X86_64)
    return size >= 6 && code[0] == 0xff && code[1] == 0x25
               ? address + 6 + (gint32) emb_load (code + 2, 4, FALSE)
               : 0;

  /* adrp x16, page; ldr x17, [x16, offset] */
  if (machine != EM_AARCH64 || size < 8 || address % 4 != 0)
    return 0;
  adrp = emb_load (code, 4, FALSE);
  ldr = emb_load (code + 4, 4, FALSE);
  if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
    return 0;
  return (address & ~(guint64) 4095)
         + (gint64) (gint32) (((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3)) << 11) * 2
         + (guint64) (ldr >> 10 & 4095) * 8;
}

static void
read_section (EmbElf *elf, const char *name, const Slots *slots, EmbSymtab *symtab)
{
  guint64 address = 0, stub_size;
  g_autoptr (GBytes) bytes = emb_elf_dup_section (elf, name, &address);
  EmbCursor code = emb_cursor_for_bytes (bytes, FALSE);
  GElf_Shdr header;

  if (emb_elf_find_section (elf, name, &header) == NULL)
    return;
  stub_size = header.sh_entsize == 8 ? 8 : STUB_SIZE;

  for (gsize i = 0; i < code.left; i++)
    {
      guint32 number = emb_map_get (
          &slots->numbers, decode_jump (elf->header.e_machine, code.at + i, code.left - i, address + i));
      guint64 start = address + (elf->header.e_machine == EM_X86_64 ? i / stub_size * stub_size : i);

      if (number != 0 && slots->names->pdata[number - 1] != NULL)
        {
          g_autofree char *stub = g_strconcat (slots->names->pdata[number - 1], "@plt", NULL);

          emb_symtab_add (symtab, (EmbSymbol){ start, start + stub_size, stub, .binding = STB_GLOBAL });
        }
    }
}

void
emb_elf_read_stubs (EmbElf *self, EmbSymtab *symtab)
{
  static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got" };
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  Slots slots = { .names = names };

  read_relocations (self, ".rela.plt", &slots);
  if (emb_elf_find_section (self, ".plt.got", NULL) != NULL)
    read_relocations (self, ".rela.dyn", &slots);
  for (guint i = 0; i < G_N_ELEMENTS (sections); i++)
    read_section (self, sections[i], &slots, symtab);
  emb_map_clear (&slots.numbers);
}
