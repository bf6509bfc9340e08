/* Names PLT stubs by the slot that each one jumps through. Linkers differ in how they lay stubs out, but not
 * in that. */
#include "symbols/emb-elf.h"

#include "base/emb-cursor.h"

#define STUB_SIZE 16

#define SLOT_SIZE 8

/* A slot is filled with another binary's symbol, or with what a resolver in this one picks for the processor.
 */
static char *
dup_slot_name (EmbElf *elf, const GElf_Shdr *section, const GElf_Rela *relocation, const EmbSymtab *symtab)
{
  Elf_Scn *table = elf_getscn (elf->elf, section->sh_link);
  guint type = GELF_R_TYPE (relocation->r_info);
  GElf_Shdr header;
  GElf_Sym symbol;

  if (type == (elf->header.e_machine == EM_X86_64 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE))
    {
      const EmbSymbol *resolver = emb_symtab_find (symtab, relocation->r_addend);

      return resolver != NULL
                 ? g_strdup (resolver->name)
                 : g_strdup_printf ("ifunc+0x%" G_GINT64_MODIFIER "x", (guint64) relocation->r_addend);
    }
  if (type == (elf->header.e_machine == EM_X86_64 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE))
    {
      const EmbSymbol *own = emb_symtab_find (symtab, relocation->r_addend);

      return own != NULL && own->start == (guint64) relocation->r_addend ? g_strdup (own->name) : NULL;
    }
  if (GELF_R_SYM (relocation->r_info) == 0 || gelf_getshdr (table, &header) == NULL
      || gelf_getsym (elf_getdata (table, NULL), (int) GELF_R_SYM (relocation->r_info), &symbol) == NULL
      || elf_strptr (elf->elf, header.sh_link, symbol.st_name) == NULL)
    return NULL;
  return g_strdup (elf_strptr (elf->elf, header.sh_link, symbol.st_name));
}

static void
read_relocations (EmbElf *elf, const char *section_name, const EmbSymtab *symtab, EmbSymtab *slots)
{
  GElf_Shdr header;
  Elf_Scn *section = emb_elf_find_section (elf, section_name, &header);
  GElf_Rela relocation;

  for (int i = 0; section != NULL && gelf_getrela (elf_getdata (section, NULL), i, &relocation) != NULL; i++)
    {
      g_autofree char *name = dup_slot_name (elf, &header, &relocation, symtab);

      if (name != NULL)
        emb_symtab_add (slots, (EmbSymbol){ relocation.r_offset, relocation.r_offset + SLOT_SIZE, name });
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
read_section (EmbElf *elf, const char *name, const EmbSymtab *slots, EmbSymtab *symtab)
{
  guint64 address = 0;
  g_autoptr (GBytes) bytes = emb_elf_dup_section (elf, name, &address);
  EmbCursor code = emb_cursor_for_bytes (bytes, FALSE);

  for (gsize i = 0; i < code.left; i++)
    {
      guint64 target = decode_jump (elf->header.e_machine, code.at + i, code.left - i, address + i);
      const EmbSymbol *slot = target != 0 ? emb_symtab_find (slots, target) : NULL;
      g_autofree char *stub = slot != NULL ? g_strconcat (slot->name, "@plt", NULL) : NULL;
      /* On x86-64 the jump begins a stub of half the size, or may follow other instructions in a whole one.
       */
      gsize start =
          elf->header.e_machine != EM_X86_64 || i % (STUB_SIZE / 2) == 0 ? i : i / STUB_SIZE * STUB_SIZE;

      if (stub != NULL)
        emb_symtab_add (symtab, (EmbSymbol){ address + start, address + MIN (start + STUB_SIZE, code.left),
                                             stub, .binding = STB_GLOBAL });
    }
}

void
emb_elf_read_stubs (EmbElf *self, EmbSymtab *symtab)
{
  static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
  EmbSymtab slots = { 0 };

  read_relocations (self, ".rela.plt", symtab, &slots);
  if (emb_elf_find_section (self, ".plt.got", NULL) != NULL
      || emb_elf_find_section (self, ".iplt", NULL) != NULL)
    read_relocations (self, ".rela.dyn", symtab, &slots);
  emb_symtab_finish (&slots);
  for (guint i = 0; i < G_N_ELEMENTS (sections); i++)
    read_section (self, sections[i], &slots, symtab);
  emb_symtab_clear (&slots);
  emb_symtab_finish (symtab);
}

void
emb_elf_read_slots (EmbElf *self, const EmbSymtab *symtab, EmbSymtab *slots)
{
  read_relocations (self, ".rela.plt", symtab, slots);
  read_relocations (self, ".rela.dyn", symtab, slots);
  emb_symtab_finish (slots);
}
