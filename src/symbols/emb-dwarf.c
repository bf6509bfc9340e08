#include "symbols/emb-dwarf.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "base/emb-parallel.h"
#include "base/emb-text.h"
#include "symbols/emb-dwarf-names.h"

/* A handle takes kilobytes for each unit, so there is one for each time the average unit has this size. */
#define UNIT_SIZE_PER_HANDLE 4096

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
  guint handle; /* that the DIEs are of */
  guint task;   /* while it is being prepared; by number from 1 */
  guint8 is_begun, is_indexed;
  Ranges ranges;
  EMB_COLUMN (Call) calls;
} Unit;

/* libdw keeps what it has read in its handle. Several can use the same sections at once. */
typedef struct
{
  Dwarf *dwarf, *shared;
  EmbDwarfNames *names;
} Handle;

struct EmbDwarf
{
  EmbElf *file, *shared_file;
  EMB_COLUMN (Handle) handles;
  gboolean has_unlisted_units;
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

static gboolean
attach_shared (const EmbDwarf *self, Handle *handle)
{
  handle->shared =
      self->shared_file != NULL ? dwarf_begin_elf (self->shared_file->elf, DWARF_C_READ, NULL) : NULL;
  if (handle->shared != NULL)
    dwarf_setalt (handle->dwarf, handle->shared);
  return handle->shared != NULL;
}

/* Left to itself, libdw would open whatever is at the path that the file names. */
static gboolean
find_shared (EmbDwarf *self, const EmbFinder *finder)
{
  const char *link;
  const void *id;
  ssize_t id_size = dwelf_dwarf_gnu_debugaltlink (self->handles.at->dwarf, &link, &id);
  g_autofree char *build_id = id_size > 0 ? emb_text_hex (id, id_size) : NULL;

  if (build_id == NULL)
    return TRUE;
  self->shared_file = emb_finder_find_shared (finder, self->file, link, build_id);
  if (!attach_shared (self, self->handles.at))
    return FALSE;
  emb_elf_release (self->shared_file);
  return TRUE;
}

static gboolean
add_handle (EmbDwarf *self)
{
  Handle handle = { dwarf_begin_elf (self->file->elf, DWARF_C_READ, NULL) };

  if (handle.dwarf == NULL || (self->shared_file != NULL && !attach_shared (self, &handle)))
    {
      dwarf_end (handle.dwarf);
      return FALSE;
    }
  handle.names = emb_dwarf_names_new ();
  emb_column_append (&self->handles, handle);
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

  hide_unused_sections (elf);
  self->file = elf;
  if (!add_handle (self))
    g_clear_pointer (&self, emb_dwarf_free);
  else
    self->has_unlisted_units = find_shared (self, finder);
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
       dwarf_get_units (self->handles.at->dwarf, cu, &cu, NULL, NULL, &unit.die, NULL) == 0
       && unit.die.cu != NULL;)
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
  for (gsize i = 0; i < self->handles.len; i++)
    {
      emb_dwarf_names_free (self->handles.at[i].names);
      dwarf_end (self->handles.at[i].dwarf);
      dwarf_end (self->handles.at[i].shared);
    }
  emb_column_clear (&self->handles);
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

  for (int status = nesting < EMB_DWARF_MAX_NESTING ? dwarf_child (parent, &die) : 1; status == 0;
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
get_call (const EmbDwarf *self, Unit *unit, Call *call)
{
  if (call->call.name == NULL)
    {
      call->call.name = emb_dwarf_names_get (self->handles.at[unit->handle].names, call->die);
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

static Unit *
find_unit (EmbDwarf *self, guint64 address)
{
  const Range *range = emb_dwarf_has_lines (self) ? find_range (&self->ranges, address) : NULL;

  return range != NULL ? &self->units.at[range->item] : NULL;
}

static EmbSourcePlace
find_in_unit (const EmbDwarf *self, Unit *unit, guint64 address, gboolean with_inlines)
{
  EmbSourcePlace place = { .folder = emb_dwarf_get_text (&unit->die, DW_AT_comp_dir) };
  Dwarf_Line *row = dwarf_getsrc_die (&unit->die, address);
  const Range *range;
  int line = 0;

  unit->is_begun = TRUE;
  if (row != NULL && dwarf_lineno (row, &line) == 0 && line > 0)
    place = (EmbSourcePlace){ NULL, place.folder, dwarf_linesrc (row, NULL, NULL), line };
  if (!with_inlines)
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

EmbSourcePlace
emb_dwarf_find (EmbDwarf *self, guint64 address, gboolean with_inlines)
{
  Unit *unit = find_unit (self, address);

  return unit != NULL ? find_in_unit (self, unit, address, with_inlines) : (EmbSourcePlace){ 0 };
}

/* Reading units side by side */

typedef struct
{
  Unit *unit;
  EmbColumn64 addresses;
} Task;

typedef struct
{
  const EmbDwarf *self;
  gboolean with_inlines;
  GCancellable *cancellable;
  EMB_COLUMN (Task) tasks;
} Reading;

static void
read_unit (guint index, guint handle, gpointer data)
{
  const Reading *reading = data;
  const Task *task = &reading->tasks.at[index];
  Unit unit = *task->unit; /* a copy, because other cores have its neighbours */

  unit.handle = handle;
  if (dwarf_offdie (reading->self->handles.at[handle].dwarf, dwarf_dieoffset (&unit.die), &unit.die) == NULL
      || unit.die.addr != task->unit->die.addr)
    return;
  for (gsize i = 0; i < task->addresses.len && !g_cancellable_is_cancelled (reading->cancellable); i++)
    find_in_unit (reading->self, &unit, task->addresses.at[i], reading->with_inlines);
  *task->unit = unit;
}

/* Each new handle tries to inflate sections in the old GNU form, and might free what the others use. */
static gboolean
may_be_reopened (EmbElf *elf)
{
  GElf_Shdr header;

  for (Elf_Scn *section = NULL; elf != NULL && (section = elf_nextscn (elf->elf, section)) != NULL;)
    if (g_str_has_prefix (emb_elf_get_section_name (elf, section, &header), ".zdebug"))
      return FALSE;
  return TRUE;
}

static void
add_handles (EmbDwarf *self, gsize n_wanted)
{
  GElf_Shdr info;

  if (self->handles.len >= n_wanted || emb_elf_find_section (self->file, ".debug_info", &info) == NULL
      || !may_be_reopened (self->file) || !may_be_reopened (self->shared_file))
    return;
  while (self->handles.len < MIN (n_wanted, info.sh_size / self->units.len / UNIT_SIZE_PER_HANDLE)
         && add_handle (self))
    continue;
}

void
emb_dwarf_prepare (EmbDwarf *self, const EmbColumn64 *addresses, gboolean with_inlines,
                   GCancellable *cancellable)
{
  Reading reading = { self, with_inlines, cancellable };

  for (gsize i = 0; i < addresses->len; i++)
    {
      Unit *unit = find_unit (self, addresses->at[i]);

      if (unit == NULL || unit->is_begun)
        continue;
      if (unit->task == 0)
        {
          emb_column_append (&reading.tasks, (Task){ unit });
          unit->task = reading.tasks.len;
        }
      emb_column_append (&reading.tasks.at[unit->task - 1].addresses, addresses->at[i]);
    }
  add_handles (self, MIN (reading.tasks.len, emb_get_n_workers ()));
  if (self->handles.len > 1)
    emb_parallel_for_on (self->handles.len, reading.tasks.len, read_unit, &reading);
  for (gsize i = 0; i < reading.tasks.len; i++)
    {
      reading.tasks.at[i].unit->task = 0;
      emb_column_clear (&reading.tasks.at[i].addresses);
    }
  emb_column_clear (&reading.tasks);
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
  return dwarf_getcfi (self->handles.at->dwarf);
}
