#include "symbols/emb-dwarf.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "base/emb-text.h"

#define MAX_NESTING 512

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
  EMB_COLUMN (Unit) units;
  Ranges ranges;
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
  emb_column_sort (ranges, emb_compare_keys, NULL);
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

EmbDwarf *
emb_dwarf_open (EmbElf *elf, const EmbFinder *finder)
{
  EmbDwarf *self = g_new0 (EmbDwarf, 1);
  Unit unit = { 0 };

  self->dwarf = emb_elf_has_debug_info (elf) ? dwarf_begin_elf (elf->elf, DWARF_C_READ, NULL) : NULL;
  if (self->dwarf != NULL && attach_shared (self, elf, finder))
    for (Dwarf_CU *cu = NULL;
         dwarf_get_units (self->dwarf, cu, &cu, NULL, NULL, &unit.die, NULL) == 0 && unit.die.cu != NULL;)
      {
        add_ranges (&self->ranges, &unit.die, self->units.len);
        emb_column_append (&self->units, unit);
      }

  link_ranges (&self->ranges);
  if (self->ranges.len == 0)
    g_clear_pointer (&self, emb_dwarf_free);
  return self;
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
  dwarf_end (self->dwarf);
  dwarf_end (self->shared);
  g_clear_pointer (&self->shared_file, emb_elf_free);
  g_free (self);
}

static void
index_children (Unit *unit, Dwarf_Die *parent, guint32 caller, guint nesting)
{
  Dwarf_Die die;

  for (int status = nesting < MAX_NESTING ? dwarf_child (parent, &die) : 1; status == 0;
       status = dwarf_siblingof (&die, &die))
    switch (dwarf_tag (&die))
      {
      case DW_TAG_inlined_subroutine:
        add_ranges (&unit->ranges, &die, unit->calls.len);
        emb_column_append (&unit->calls, (Call){ .die = die, .caller = caller });
        index_children (unit, &die, unit->calls.len, nesting + 1);
        break;
      case DW_TAG_lexical_block:
      case DW_TAG_try_block:
      case DW_TAG_catch_block:
        index_children (unit, &die, caller, nesting + 1);
        break;
      case DW_TAG_subprogram:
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

static const EmbInline *
get_call (Unit *unit, Call *call)
{
  if (call->call.name == NULL)
    {
      call->call.name = get_text (&call->die, DW_AT_linkage_name);
      if (call->call.name == NULL)
        call->call.name = get_text (&call->die, DW_AT_MIPS_linkage_name);
      if (call->call.name == NULL)
        call->call.name = get_text (&call->die, DW_AT_name);
      call->call.caller = call->caller != 0 ? get_call (unit, &unit->calls.at[call->caller - 1]) : NULL;
    }
  return &call->call;
}

EmbSourcePlace
emb_dwarf_find (EmbDwarf *self, guint64 address, gboolean with_inlines)
{
  const Range *range = find_range (&self->ranges, address);
  Unit *unit = range != NULL ? &self->units.at[range->item] : NULL;
  EmbSourcePlace place = { 0 };
  Dwarf_Line *row = unit != NULL ? dwarf_getsrc_die (&unit->die, address) : NULL;
  int line = 0;

  if (row != NULL && dwarf_lineno (row, &line) == 0 && line > 0)
    place = (EmbSourcePlace){ NULL, get_text (&unit->die, DW_AT_comp_dir), dwarf_linesrc (row, NULL, NULL),
                              line };
  if (unit == NULL || !with_inlines)
    return place;

  if (!unit->is_indexed)
    {
      index_children (unit, &unit->die, 0, 0);
      link_ranges (&unit->ranges);
      unit->is_indexed = TRUE;
    }
  range = find_range (&unit->ranges, address);
  place.inlined = range != NULL ? get_call (unit, &unit->calls.at[range->item]) : NULL;
  return place;
}

Dwarf_CFI *
emb_dwarf_get_cfi (EmbDwarf *self)
{
  return dwarf_getcfi (self->dwarf);
}
