#include "symbols/emb-dwarf.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "base/emb-text.h"

#define MAX_NESTING 512
#define MAX_LINKS 8

typedef struct
{
  guint64 start, end;
  guint32 item;      /* a unit, or an inlined call */
  guint32 enclosing; /* the range around this one, by number from 1 */
} Range;

typedef EMB_COLUMN (Range) Ranges;

typedef struct
{
  EmbInline call; /* filled in when first asked for */
  Dwarf_Die die;
  guint32 caller; /* by number from 1 */
} Call;

typedef struct
{
  Dwarf_Die die;
  gboolean is_indexed;
  Ranges ranges;
  EMB_COLUMN (Call) calls;
} Unit;

struct EmbDwarf
{
  Dwarf *dwarf;
  EmbElf *shared_file;
  Dwarf *shared;
  gboolean has_unlisted_units;
  EMB_COLUMN (Unit) units;
  Ranges ranges;
  GHashTable *qualified_names; /* by the address of a declaration */
};

static void
add_ranges (Ranges *ranges, Dwarf_Die *die, guint32 item)
{
  Dwarf_Addr base, start, end;

  /* Code that the linker dropped is left at address 0, or 1. */
  for (ptrdiff_t offset = 0; (offset = dwarf_ranges (die, offset, &base, &start, &end)) > 0;)
    if (start > 1 && start < end)
      emb_column_append (ranges, (Range){ start, end, item, 0 });
}

/* The sort is stable, and outer ranges were added first. */
static void
link_ranges (Ranges *ranges)
{
  emb_column_sort_by_key (ranges);
  for (guint32 i = 1; i < ranges->len; i++)
    {
      guint32 enclosing = i;

      while (enclosing != 0 && ranges->at[enclosing - 1].end <= ranges->at[i].start)
        enclosing = ranges->at[enclosing - 1].enclosing;
      ranges->at[i].enclosing = enclosing;
    }
}

static const Range *
find_range (const Ranges *ranges, guint64 address)
{
  guint32 number = emb_column_upper_bound (ranges, address);

  while (number != 0 && ranges->at[number - 1].end <= address)
    number = ranges->at[number - 1].enclosing;
  return number != 0 ? &ranges->at[number - 1] : NULL;
}

/* Left to itself, libdw would open whatever is at the path that the file names. */
static gboolean
attach_shared (EmbDwarf *self, const EmbElf *elf, const EmbFinder *finder)
{
  const char *link;
  const void *id;
  ssize_t id_size = dwelf_dwarf_gnu_debugaltlink (self->dwarf, &link, &id);
  g_autofree char *build_id = id_size > 0 ? emb_text_hex (id, id_size) : NULL;

  if (build_id == NULL)
    return TRUE;
  self->shared_file = emb_finder_find_shared (finder, elf, link, build_id);
  self->shared =
      self->shared_file != NULL ? dwarf_begin_elf (self->shared_file->elf, DWARF_C_READ, NULL) : NULL;
  if (self->shared == NULL)
    return FALSE;
  emb_elf_release (self->shared_file);
  dwarf_setalt (self->dwarf, self->shared);
  return TRUE;
}

/* libdw reads and inflates every section that it knows. Those about variables and macros are a third of all.
 */
static void
hide_unused_sections (EmbElf *elf)
{
  static const char *const names[] = { ".debug_loc",     ".debug_loclists", ".debug_macro",
                                       ".debug_macinfo", ".debug_pubnames", ".debug_aranges" };
  GElf_Shdr header;

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      Elf_Scn *section = emb_elf_find_section (elf, names[i], &header);

      header.sh_type = SHT_NOBITS;
      if (section != NULL)
        gelf_update_shdr (section, &header);
    }
}

EmbDwarf *
emb_dwarf_open (EmbElf *elf, const EmbFinder *finder)
{
  EmbDwarf *self = g_new0 (EmbDwarf, 1);

  self->qualified_names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  hide_unused_sections (elf);
  self->dwarf = dwarf_begin_elf (elf->elf, DWARF_C_READ, NULL);
  if (self->dwarf == NULL)
    g_clear_pointer (&self, emb_dwarf_free);
  else
    self->has_unlisted_units = attach_shared (self, elf, finder);
  return self;
}

/* libdw takes kilobytes for each unit. By the time they are needed, the reader has given its memory back. */
static void
list_units (EmbDwarf *self)
{
  Unit unit = { 0 };

  if (!self->has_unlisted_units)
    return;
  self->has_unlisted_units = FALSE;
  for (Dwarf_CU *cu = NULL;
       dwarf_get_units (self->dwarf, cu, &cu, NULL, NULL, &unit.die, NULL) == 0 && unit.die.cu != NULL;)
    {
      add_ranges (&self->ranges, &unit.die, self->units.len);
      emb_column_append (&self->units, unit);
    }
  link_ranges (&self->ranges);
}

void
emb_dwarf_free (EmbDwarf *self)
{
  for (gsize i = 0; i < self->units.len; i++)
    {
      emb_column_clear (&self->units.at[i].ranges);
      emb_column_clear (&self->units.at[i].calls);
    }
  emb_column_clear (&self->units);
  emb_column_clear (&self->ranges);
  g_hash_table_unref (self->qualified_names);
  dwarf_end (self->dwarf);
  dwarf_end (self->shared);
  g_clear_pointer (&self->shared_file, emb_elf_free);
  g_free (self);
}

static void index_children (Unit *unit, Dwarf_Die *parent, guint32 caller, guint nesting);

static void
index_call (Unit *unit, Dwarf_Die *die, guint32 caller, guint nesting)
{
  gboolean is_inlined = dwarf_tag (die) == DW_TAG_inlined_subroutine;
  gsize n_ranges = unit->ranges.len;

  add_ranges (&unit->ranges, die, unit->calls.len);
  if (is_inlined || unit->ranges.len > n_ranges)
    {
      emb_column_append (&unit->calls, (Call){ { .is_inlined = is_inlined }, *die, is_inlined ? caller : 0 });
      caller = unit->calls.len;
    }
  index_children (unit, die, caller, nesting + 1);
}

static void
index_children (Unit *unit, Dwarf_Die *parent, guint32 caller, guint nesting)
{
  Dwarf_Die die;

  for (int status = nesting < MAX_NESTING ? dwarf_child (parent, &die) : 1; status == 0;
       status = dwarf_siblingof (&die, &die))
    switch (dwarf_tag (&die))
      {
      case DW_TAG_subprogram:
      case DW_TAG_inlined_subroutine:
        index_call (unit, &die, caller, nesting);
        break;
      case DW_TAG_lexical_block:
      case DW_TAG_try_block:
      case DW_TAG_catch_block:
        index_children (unit, &die, caller, nesting + 1);
        break;
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
        index_children (unit, &die, 0, nesting + 1);
        break;
      default:
        break;
      }
}

static const char *
get_text (Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;

  return dwarf_formstring (dwarf_attr_integrate (die, name, &attribute));
}

static void
append_scope (GString *name, Dwarf_Die *scope)
{
  const char *own = get_text (scope, DW_AT_name);
  int tag = dwarf_tag (scope), line = 0;
  Dwarf_Die member;

  if (tag == DW_TAG_lexical_block)
    return;
  if (own != NULL && own[0] != '<')
    g_string_append_printf (name, "%s::", own);
  else if (tag == DW_TAG_namespace)
    g_string_append (name, "(anonymous namespace)::");
  else
    {
      /* The type of a lambda has neither a name nor, from gcc, always a line. Its members have. */
      for (int status = dwarf_decl_line (scope, &line) != 0 ? dwarf_child (scope, &member) : 1;
           status == 0 && dwarf_decl_line (&member, &line) != 0;)
        status = dwarf_siblingof (&member, &member);
      g_string_append_printf (name, "{unnamed at line %d}::", line);
    }
}

/* DIEs lie in the order of the tree, so the way down to one leads through the last child that does not follow
 * it. */
static char *
qualify (Dwarf_Die *declaration)
{
  GString *name = g_string_new (NULL);
  Dwarf_Die scope, next;

  if (dwarf_diecu (declaration, &scope, NULL, NULL) != NULL)
    for (guint nesting = 0; nesting < MAX_NESTING && dwarf_child (&scope, &scope) == 0; nesting++)
      {
        while (dwarf_siblingof (&scope, &next) == 0 && next.addr <= declaration->addr)
          scope = next;
        if (scope.addr >= declaration->addr)
          break;
        append_scope (name, &scope);
      }
  return g_string_free (g_string_append (name, get_text (declaration, DW_AT_name)), FALSE);
}

/* g++ gives no linkage name to what is local to a unit, and "operator()" alone tells nothing apart. */
static const char *
get_name (EmbDwarf *self, Dwarf_Die die)
{
  const char *linkage_name = get_text (&die, DW_AT_linkage_name);
  Dwarf_Attribute link;

  if (linkage_name == NULL)
    linkage_name = get_text (&die, DW_AT_MIPS_linkage_name);
  if (linkage_name != NULL || get_text (&die, DW_AT_name) == NULL)
    return linkage_name;

  for (guint i = 0; i < MAX_LINKS
                    && (dwarf_attr (&die, DW_AT_abstract_origin, &link) != NULL
                        || dwarf_attr (&die, DW_AT_specification, &link) != NULL);
       i++)
    if (dwarf_formref_die (&link, &die) == NULL)
      return NULL;
  if (get_text (&die, DW_AT_name) == NULL)
    return NULL;
  if (!g_hash_table_contains (self->qualified_names, die.addr))
    g_hash_table_insert (self->qualified_names, die.addr, qualify (&die));
  return g_hash_table_lookup (self->qualified_names, die.addr);
}

static Dwarf_Word
get_number (Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;
  Dwarf_Word number;

  return dwarf_formudata (dwarf_attr (die, name, &attribute), &number) == 0 ? number : 0;
}

static void
read_call_site (Unit *unit, Call *call)
{
  guint32 line = get_number (&call->die, DW_AT_call_line);
  Dwarf_Files *files;

  if (line == 0 || dwarf_getsrcfiles (&unit->die, &files, NULL) != 0)
    return;
  call->call.call_file = dwarf_filesrc (files, get_number (&call->die, DW_AT_call_file), NULL, NULL);
  call->call.call_line = line;
}

static const EmbInline *
get_call (EmbDwarf *self, Unit *unit, Call *call)
{
  if (call->call.name == NULL)
    {
      call->call.name = get_name (self, call->die);
      read_call_site (unit, call);
      call->call.caller = call->caller != 0 ? get_call (self, unit, &unit->calls.at[call->caller - 1]) : NULL;
    }
  return &call->call;
}

gboolean
emb_dwarf_has_lines (EmbDwarf *self)
{
  list_units (self);
  return self->ranges.len > 0;
}

EmbSourcePlace
emb_dwarf_find (EmbDwarf *self, guint64 address, gboolean with_inlines)
{
  const Range *range = emb_dwarf_has_lines (self) ? find_range (&self->ranges, address) : NULL;
  Unit *unit = range != NULL ? &self->units.at[range->item] : NULL;
  EmbSourcePlace place = { 0 };
  Dwarf_Line *row = unit != NULL ? dwarf_getsrc_die (&unit->die, address) : NULL;
  int line = 0;

  if (unit != NULL)
    place.folder = get_text (&unit->die, DW_AT_comp_dir);
  if (row != NULL && dwarf_lineno (row, &line) == 0 && line > 0)
    place = (EmbSourcePlace){ NULL, place.folder, dwarf_linesrc (row, NULL, NULL), line };
  if (unit == NULL || !with_inlines)
    return place;

  if (!unit->is_indexed)
    {
      index_children (unit, &unit->die, 0, 0);
      link_ranges (&unit->ranges);
      unit->is_indexed = TRUE;
    }
  range = find_range (&unit->ranges, address);
  place.inlined = range != NULL ? get_call (self, unit, &unit->calls.at[range->item]) : NULL;
  return place;
}

char *
emb_source_place_dup_path (const EmbSourcePlace *self)
{
  return self->folder != NULL && self->folder[0] == '/' ? g_canonicalize_filename (self->file, self->folder)
                                                        : g_strdup (self->file);
}

Dwarf_CFI *
emb_dwarf_get_cfi (EmbDwarf *self)
{
  return dwarf_getcfi (self->dwarf);
}
