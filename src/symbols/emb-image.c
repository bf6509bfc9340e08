#include "symbols/emb-image.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/emb-map.h"
#include "base/emb-text.h"

#define JUMP_SIZE ((guint64) 5)
#define ENTRY_SIZE 96

struct EmbImage
{
  EmbBinaryKind kind;
  EmbSymbolStatus status;
  char *source;
  EmbFiles files;
  EmbElf *mini; /* the symbols that a stripped file has packed away */
  EmbSegments segments;
  EmbSymtab symtab;
  EmbSymtab inherited; /* the perf map of the process that this one's memory came from */
  EmbColumn64 function_starts;
  EmbJitLoads loads;
  guint64 slide; /* a vmlinux's addresses less the recording's */
  EmbCode code;

  /* Until it is finished */
  const EmbFinder *finder;
  gboolean is_stripped;
  gboolean has_debug_frames; /* else unwinding need not wait for that */
  gsize is_finished;

  /* libdw changes its state even when it only looks something up. */
  GMutex lock;
  EmbDwarf *dwarf;
  Dwarf_CFI *cfi;
  EmbMap rule_numbers; /* by address */
  GPtrArray *rules;
};

/* On x86-64, the vDSO's exported functions may only jump to their nameless bodies. */
static void
name_jump_targets (EmbImage *self)
{
  for (gsize i = 0, n = self->symtab.symbols.len; i < n && self->files.code->header.e_machine == EM_X86_64;
       i++)
    {
      EmbSymbol symbol = self->symtab.symbols.at[i];
      guint8 code[JUMP_SIZE] = { 0 };
      gsize next;

      emb_file_read (self->files.code->file, symbol.end - JUMP_SIZE, code, sizeof code);
      if (symbol.end - symbol.start > 2 * JUMP_SIZE || code[0] != 0xe9)
        continue;
      symbol.start = symbol.end + (gint32) emb_load (code + 1, 4, FALSE);
      next = emb_column_upper_bound (&self->function_starts, symbol.start);
      symbol.end = next < self->function_starts.len ? self->function_starts.at[next] : symbol.start;
      emb_symtab_add (&self->symtab, symbol);
    }
}

static void
read_code (EmbImage *self, EmbElf *code)
{
  emb_elf_read_segments (code, &self->segments);
  emb_elf_read_symbols (code, &self->symtab, NULL);
  emb_elf_read_function_starts (code, &self->function_starts);
  if (self->kind == EMB_BINARY_VDSO)
    name_jump_targets (self);
  emb_symtab_finish (&self->symtab);
  emb_elf_read_stubs (code, &self->symtab);
  self->cfi = dwarf_getcfi_elf (code->elf);
}

static void
note_age (EmbImage *self, const EmbElf *elf)
{
  struct stat status;

  if (elf != NULL && fstat (elf->file->fd, &status) == 0
      && (self->code.modified.tv_sec == 0 || status.st_mtime < self->code.modified.tv_sec))
    self->code.modified = status.st_mtim;
}

static void
keep_code (EmbImage *self, EmbElf *richest, const EmbBinary *binary)
{
  self->code.machine = richest->header.e_machine;
  self->code.build_id = g_strdup (richest->build_id);
  note_age (self, self->files.code);
  note_age (self, self->files.debug);
  if (self->kind == EMB_BINARY_KERNEL)
    {
      EmbSymtab unused = { 0 };

      self->slide = emb_elf_read_symbols (richest, &unused, binary->anchor) - binary->address;
      emb_symtab_clear (&unused);
    }
  if (self->files.code != NULL)
    {
      self->code.file = emb_file_ref (self->files.code->file);
      emb_elf_read_slots (self->files.code, &self->symtab, &self->code.slots);
    }
}

static EmbElf *
get_richest (const EmbImage *self)
{
  return self->files.debug != NULL ? self->files.debug : self->files.code;
}

static void
load_elf (EmbImage *self, const EmbFinder *finder, const EmbBinary *binary)
{
  EmbElf *richest;

  self->files = emb_finder_find (finder, binary);
  richest = get_richest (self);
  self->status = richest != NULL            ? EMB_SYMBOLS_FOUND
                 : self->files.saw_mismatch ? EMB_SYMBOLS_MISMATCH
                                            : EMB_SYMBOLS_MISSING;
  if (richest == NULL)
    return;

  self->source = g_strdup (richest->path);
  self->mini = emb_elf_open_mini_debug_info (richest);
  if (self->mini != NULL)
    {
      emb_elf_read_symbols (self->mini, &self->symtab, NULL);
      emb_elf_release (self->mini);
    }
  if (self->files.debug != NULL)
    emb_elf_read_symbols (richest, &self->symtab, NULL);
  if (self->files.code != NULL)
    read_code (self, self->files.code);
  else
    emb_elf_infer_segments (richest, binary->code_offset, &self->segments);

  self->is_stripped = self->mini == NULL && self->kind != EMB_BINARY_VDSO
                      && emb_elf_find_section (richest, ".symtab", NULL) == NULL;
  self->has_debug_frames = emb_elf_find_section (richest, ".debug_frame", NULL) != NULL
                           || emb_elf_find_section (richest, ".zdebug_frame", NULL) != NULL;
  if (finder->wants_code)
    keep_code (self, richest, binary);
}

static void
finish_elf (EmbImage *self, EmbElf *richest)
{
  self->dwarf = emb_dwarf_open (richest, self->finder);
  if (self->is_stripped)
    self->status = EMB_SYMBOLS_STRIPPED;

  emb_elf_release (richest);
  if (self->files.code != NULL)
    emb_elf_release (self->files.code);
}

void
emb_image_finish (EmbImage *self)
{
  if (g_once_init_enter (&self->is_finished))
    {
      if (get_richest (self) != NULL)
        finish_elf (self, get_richest (self));
      g_once_init_leave (&self->is_finished, TRUE);
    }
}

/* A file at the recorded path is only this process's if it was made here, and before the recording ended. */
static gboolean
may_be_own (const EmbFinder *finder, const char *path)
{
  struct statx status;

  return statx (AT_FDCWD, path, 0, STATX_BTIME, &status) == 0 && emb_finder_is_at_home (finder)
         && (finder->info->modified_s == 0 || !(status.stx_mask & STATX_BTIME)
             || status.stx_btime.tv_sec <= finder->info->modified_s);
}

/* Also notes the file as the source of names, if it is the first. */
static EmbFile *
open_jit_file (EmbImage *self, const EmbFinder *finder, const char *recorded)
{
  const char *sysroot = finder->options->sysroot, *name = emb_path_get_name (recorded);
  const char *places[][2] = {
    { sysroot, recorded }, { sysroot, name }, { "/", recorded }, { finder->info->folder, name }
  };
  gboolean is_own = may_be_own (finder, recorded);

  for (guint i = 0; i < G_N_ELEMENTS (places); i++)
    {
      g_autofree char *path =
          places[i][0] != NULL ? g_build_filename (places[i][0], places[i][1], NULL) : NULL;
      EmbFile *file = path != NULL && (is_own || places[i][0] == sysroot || !g_str_equal (path, recorded))
                          ? emb_file_open (path, NULL)
                          : NULL;

      if (file != NULL && self->source == NULL)
        self->source = g_steal_pointer (&path);
      if (file != NULL)
        return file;
    }
  return NULL;
}

static void
load_perf_map (EmbImage *self, const EmbFinder *finder, gint32 pid, EmbSymtab *symtab)
{
  g_autofree char *path = g_strdup_printf ("/tmp/perf-%d.map", pid);
  g_autoptr (EmbFile) file = open_jit_file (self, finder, path);

  if (file != NULL)
    self->status = emb_perf_map_read (file, symtab) || self->status == EMB_SYMBOLS_AMBIGUOUS
                       ? EMB_SYMBOLS_AMBIGUOUS
                       : EMB_SYMBOLS_FOUND;
}

static void
load_jit (EmbImage *self, const EmbFinder *finder, const EmbBinary *binary)
{
  if (self->kind == EMB_BINARY_JITDUMP)
    {
      g_autoptr (EmbFile) file = open_jit_file (self, finder, binary->path);

      if (file != NULL)
        self->status =
            emb_jitdump_read (file, &self->symtab, &self->loads) ? EMB_SYMBOLS_FOUND : EMB_SYMBOLS_MISMATCH;
      if (finder->wants_code && self->status == EMB_SYMBOLS_FOUND)
        self->code = (EmbCode){ emb_file_ref (file), emb_jitdump_read_machine (file) };
      return;
    }
  load_perf_map (self, finder, binary->pid, &self->symtab);
  if (binary->mapped_by != binary->pid)
    load_perf_map (self, finder, binary->mapped_by, &self->inherited);
  emb_symtab_finish (&self->inherited);
}

static gboolean
is_jit (const EmbImage *self)
{
  return self->kind == EMB_BINARY_ANONYMOUS || self->kind == EMB_BINARY_JITDUMP;
}

EmbImage *
emb_image_begin (const EmbFinder *finder, const EmbBinary *binary)
{
  EmbImage *self = g_new0 (EmbImage, 1);

  self->finder = finder;

  self->kind = binary->kind;
  self->status = EMB_SYMBOLS_MISSING;
  self->rules = g_ptr_array_new_with_free_func (g_free);
  g_mutex_init (&self->lock);
  (is_jit (self) ? load_jit : load_elf) (self, finder, binary);
  emb_symtab_finish (&self->symtab);
  return self;
}

EmbImage *
emb_image_load (const EmbFinder *finder, const EmbBinary *binary)
{
  EmbImage *self = emb_image_begin (finder, binary);

  emb_image_finish (self);
  return self;
}

void
emb_image_reconsider (EmbImage *self, guint64 code_offset)
{
  if (self->files.debug == NULL || self->files.code != NULL)
    return;
  emb_image_finish (self);
  self->segments.len = 0;
  emb_elf_infer_segments (self->files.debug, code_offset, &self->segments);
}

void
emb_image_free (EmbImage *self)
{
  g_ptr_array_unref (self->rules);
  emb_map_clear (&self->rule_numbers);
  g_clear_pointer (&self->cfi, dwarf_cfi_end);
  g_clear_pointer (&self->dwarf, emb_dwarf_free);
  emb_files_clear (&self->files);
  g_clear_pointer (&self->mini, emb_elf_free);
  emb_column_clear (&self->segments);
  emb_column_clear (&self->function_starts);
  emb_column_clear (&self->loads);
  emb_symtab_clear (&self->symtab);
  emb_symtab_clear (&self->inherited);
  emb_symtab_clear (&self->code.slots);
  g_clear_pointer (&self->code.file, emb_file_unref);
  g_free (self->code.build_id);
  g_mutex_clear (&self->lock);
  g_free (self->source);
  g_free (self);
}

EmbSymbolStatus
emb_image_get_status (EmbImage *self, const char **source)
{
  gboolean has_lines;

  emb_image_finish (self);
  g_mutex_lock (&self->lock);
  has_lines = self->dwarf != NULL && emb_dwarf_has_lines (self->dwarf);
  g_mutex_unlock (&self->lock);
  *source = self->source;
  return has_lines ? EMB_SYMBOLS_WITH_LINES : self->status;
}

const EmbJitLoads *
emb_image_get_loads (const EmbImage *self)
{
  return &self->loads;
}

gboolean
emb_image_is_entry (const EmbImage *self, guint64 offset)
{
  guint64 address;

  return self->files.code != NULL && emb_segments_get_address (&self->segments, offset, &address)
         && address - self->files.code->header.e_entry < ENTRY_SIZE;
}

static const EmbUnwindRule *
find_rule_at (EmbImage *self, guint64 address)
{
  EmbUnwindRule *rule;
  guint32 number;

  g_mutex_lock (&self->lock);
  number = emb_map_get (&self->rule_numbers, address);
  rule = number != 0 ? self->rules->pdata[number - 1] : emb_unwind_rule_new (self->cfi, address);
  if (number == 0)
    {
      if (rule == NULL && self->has_debug_frames)
        {
          emb_image_finish (self);
          if (self->dwarf != NULL)
            rule = emb_unwind_rule_new (emb_dwarf_get_cfi (self->dwarf), address);
        }
      g_ptr_array_add (self->rules, rule);
      emb_map_set (&self->rule_numbers, address, self->rules->len);
    }
  g_mutex_unlock (&self->lock);
  return rule;
}

const EmbUnwindRule *
emb_image_find_rule (EmbImage *self, guint64 offset)
{
  guint64 address;

  return emb_segments_get_address (&self->segments, offset, &address) ? find_rule_at (self, address) : NULL;
}

gboolean
emb_image_get_address (const EmbImage *self, guint64 offset, guint64 *address)
{
  *address = offset + self->slide;
  return is_jit (self) || self->kind == EMB_BINARY_KERNEL
         || emb_segments_get_address (&self->segments, offset, address);
}

void
emb_image_prepare_places (EmbImage *self, const EmbColumn64 *offsets, gboolean with_inlines,
                          GCancellable *cancellable)
{
  EmbColumn64 addresses = { 0 };
  guint64 address;

  emb_image_finish (self);
  if (self->dwarf == NULL)
    return;
  for (gsize i = 0; i < offsets->len; i++)
    if (emb_image_get_address (self, offsets->at[i], &address))
      emb_column_append (&addresses, address);
  g_mutex_lock (&self->lock);
  emb_dwarf_prepare (self->dwarf, &addresses, with_inlines, cancellable);
  g_mutex_unlock (&self->lock);
  emb_column_clear (&addresses);
}

EmbPlace
emb_image_find_place (EmbImage *self, guint64 offset, gboolean with_inlines)
{
  guint64 address;

  return emb_image_get_address (self, offset, &address)
             ? emb_image_find_place_at (self, address, with_inlines)
             : (EmbPlace){ 0 };
}

EmbPlace
emb_image_find_place_at (EmbImage *self, guint64 address, gboolean with_inlines)
{
  EmbPlace place = { 0 };
  const EmbSymbol *symbol;
  gsize n_starts;

  symbol = emb_symtab_find (&self->symtab, address);
  if (symbol == NULL)
    symbol = emb_symtab_find (&self->inherited, address);
  place.symbol = symbol != NULL ? symbol->name : NULL;

  emb_image_finish (self);
  if (self->dwarf != NULL)
    {
      g_mutex_lock (&self->lock);
      place.source = emb_dwarf_find (self->dwarf, address, with_inlines || symbol == NULL);
      g_mutex_unlock (&self->lock);
    }
  for (const EmbInline *call = place.source.inlined; call != NULL && symbol == NULL; call = call->caller)
    if (!call->is_inlined)
      place.symbol = call->name;
  if (!with_inlines)
    place.source.inlined = NULL;

  n_starts = place.symbol == NULL ? emb_column_upper_bound (&self->function_starts, address) : 0;
  if (n_starts > 0 && find_rule_at (self, address) != NULL)
    place.start = self->function_starts.at[n_starts - 1];
  return place;
}

EmbSymbol
emb_image_find_function (const EmbImage *self, guint64 address)
{
  const EmbSymbol *symbol = emb_symtab_find (&self->symtab, address);
  const EmbColumn64 *starts = &self->function_starts;
  gsize next = emb_column_upper_bound (starts, address);
  GElf_Shdr text;

  if (symbol != NULL)
    return *symbol;
  if (next > 0 && next < starts->len)
    return (EmbSymbol){ starts->at[next - 1], starts->at[next] };
  if (next > 0 && emb_elf_find_section (self->files.code, ".text", &text) != NULL
      && address - text.sh_addr < text.sh_size)
    return (EmbSymbol){ starts->at[next - 1], text.sh_addr + text.sh_size };
  return (EmbSymbol){ 0 };
}

const EmbCode *
emb_image_get_code (const EmbImage *self)
{
  return &self->code;
}

GBytes *
emb_image_dup_bytes (const EmbImage *self, guint64 address, guint64 size)
{
  if (self->code.file == NULL)
    return NULL;
  if (is_jit (self))
    return emb_file_dup_range (self->code.file, address, size);
  for (const EmbSegment *at = self->segments.at; at < self->segments.at + self->segments.len; at++)
    if (address - at->address < at->size)
      return emb_file_dup_range (self->code.file, at->offset + (address - at->address),
                                 MIN (size, at->size - (address - at->address)));
  return NULL;
}

gboolean
emb_image_is_stub (const EmbImage *self, guint64 offset)
{
  guint64 address;
  const EmbSymbol *symbol = emb_segments_get_address (&self->segments, offset, &address)
                                ? emb_symtab_find (&self->symtab, address)
                                : NULL;

  return symbol != NULL && g_str_has_suffix (symbol->name, "@plt");
}

gboolean
emb_image_is_signal_return (const EmbImage *self, guint64 offset)
{
  const EmbSymbol *symbol = self->kind == EMB_BINARY_VDSO ? emb_symtab_find (&self->symtab, offset) : NULL;

  return symbol != NULL && g_str_equal (symbol->name, "__kernel_rt_sigreturn");
}
