/* Lists the lines and instructions of the symbols that a function's samples fell in. */
#include "analysis/emb-annotation-private.h"

#include <glib/gi18n.h>

#include "base/emb-limits.h"
#include "base/emb-text.h"
#include "symbols/emb-namer.h"

/* Beyond these, only the sampled addresses are listed, and files by their names. */
#define MAX_BLOCK_SIZE (4 * EMB_MIB)
#define MAX_INSTRUCTIONS 500000
#define MAX_READ_FILES 256

/* Of a function that another was inlined into, this much is shown around the inlined code. */
#define N_CONTEXT_INSTRUCTIONS 3

#define BARE_BLOCK G_MAXUINT64

/* What is being listed. */
typedef struct
{
  guint32 binary;
  EmbImage *image; /* may be NULL */
  guint32 holder;
} Origin;

static const char *
keep_text (EmbAnnotating *self, char *text)
{
  g_autofree char *owned = text;
  g_autofree char *valid = g_utf8_make_valid (owned, -1);

  return g_string_chunk_insert_const (self->result->texts, valid);
}

static const char *
get_name (EmbAnnotating *self, const char *symbol)
{
  const char *name = g_hash_table_lookup (self->names, symbol);

  if (name == NULL)
    {
      name = keep_text (self, emb_demangle (symbol));
      g_hash_table_insert (self->names, (gpointer) symbol, (gpointer) name);
    }
  return name;
}

/* A binary that was copied or downloaded is younger than its build, which came before the recording too. */
static gboolean
is_newer (const EmbSourceText *text, const EmbCode *code, const EmbInfo *info)
{
  struct timespec built = code != NULL ? code->modified : (struct timespec){ 0 };

  if (info->modified_s != 0 && text->modified.tv_sec > info->modified_s)
    return TRUE;
  return built.tv_sec != 0
         && (text->modified.tv_sec != built.tv_sec ? text->modified.tv_sec > built.tv_sec
                                                   : text->modified.tv_nsec > built.tv_nsec);
}

static void
read_file (EmbAnnotating *self, const Origin *origin, EmbAnnotatedFile *file, const char *path,
           gboolean may_download)
{
  const EmbCode *code = origin->image != NULL ? emb_image_get_code (origin->image) : NULL;
  const EmbBinary *binary = &self->model->binaries.at[origin->binary];
  const char *build_id = code != NULL && code->build_id != NULL ? code->build_id : binary->build_id;

  if (file - self->result->files.at > MAX_READ_FILES)
    return;
  file->text = emb_source_text_find (&self->finder, self->options, path, binary->symbol_source,
                                     may_download ? build_id : NULL);
  file->is_newer = file->text != NULL && is_newer (file->text, code, &self->model->info);
}

/* Only the function's own files are worth waiting for a download. */
static guint32
get_file (EmbAnnotating *self, const Origin *origin, const EmbSourcePlace *place, gboolean is_own)
{
  g_autofree char *path = place->file != NULL ? emb_source_place_dup_path (place) : NULL;
  guint32 index = path != NULL ? GPOINTER_TO_UINT (g_hash_table_lookup (self->files_by_path, path)) : 0;
  gboolean is_new = path != NULL && index == 0;
  EmbAnnotatedFile *file;

  if (is_new)
    {
      index = self->result->files.len;
      emb_column_append (&self->result->files, (EmbAnnotatedFile){ keep_text (self, g_strdup (path)) });
      g_hash_table_insert (self->files_by_path, g_strdup (path), GUINT_TO_POINTER (index));
    }
  file = &self->result->files.at[index];
  if (is_new || (index != 0 && is_own && !file->is_own && file->text == NULL))
    read_file (self, origin, file, path, is_own);
  file->is_own |= is_own;
  return index;
}

static void
add_line (EmbAnnotating *self, const Origin *origin, const EmbSourcePlace *place)
{
  EmbAnnotation *result = self->result;
  guint32 file = get_file (self, origin, place, TRUE), line = file != 0 ? place->line : 0;
  guint32 number = emb_map_get (&self->lines_by_place, emb_pair (file, line));

  if (number == 0)
    {
      emb_column_append (&result->lines, (EmbAnnotatedLine){ file, line });
      number = result->lines.len;
      emb_map_set (&self->lines_by_place, emb_pair (file, line), number);
      result->has_lines |= file != 0;
    }
  emb_column_append (&self->site_lines, number - 1);
}

/* Appends to `site_lines` the function's own lines among the inlined calls at @place. Where the model does
 * not tell inlined functions apart, their lines are their holder's too. */
static void
add_own_lines (EmbAnnotating *self, const Origin *origin, EmbSourcePlace place)
{
  const char *label = self->model->names.functions.at[self->result->function].label;
  gboolean skips_inlines =
      self->finder.options->skips_inlines || emb_binary_is_kernel (&self->model->binaries.at[origin->binary]);
  gboolean is_holder = origin->holder == self->result->function;

  if (skips_inlines && is_holder && place.inlined != NULL && place.inlined->is_inlined)
    add_line (self, origin, &place);
  for (; place.inlined != NULL && place.inlined->is_inlined; place = emb_source_place_get_caller (&place))
    if (!skips_inlines && place.inlined->name != NULL
        && g_str_equal (get_name (self, place.inlined->name), label))
      add_line (self, origin, &place);
  if (is_holder)
    add_line (self, origin, &place);
}

static guint32
add_instruction (EmbAnnotating *self, const Origin *origin, EmbInstruction instruction, EmbSourcePlace place,
                 guint64 target)
{
  EmbAnnotation *result = self->result;
  gsize first_line = self->site_lines.len;
  const EmbInline *call = place.inlined;

  add_own_lines (self, origin, place);
  if (self->site_lines.len > first_line)
    {
      instruction.own_file = result->lines.at[self->site_lines.at[first_line]].file;
      instruction.own_line = result->lines.at[self->site_lines.at[first_line]].line;
    }
  emb_column_append (&self->is_own, self->site_lines.len > first_line);
  self->site_lines.len = first_line;

  instruction.file = get_file (self, origin, &place, FALSE);
  instruction.line = instruction.file != 0 ? place.line : 0;
  instruction.inlined = call != NULL && call->is_inlined && call->name != NULL
                            ? get_name (self, call->name)
                            : self->model->names.functions.at[origin->holder].label;
  if (g_str_equal (instruction.inlined, self->model->names.functions.at[result->function].label))
    instruction.inlined = NULL;
  instruction.jump = EMB_NO_INSTRUCTION;
  emb_column_append (&result->instructions, instruction);
  emb_column_append (&self->targets, target);
  return result->instructions.len - 1;
}

static const char *
name_target (EmbAnnotating *self, const Origin *origin, const EmbDecoded *decoded, const EmbSymbol *symbol)
{
  const EmbSymbol *slot = emb_symtab_find (&emb_image_get_code (origin->image)->slots, decoded->slot);
  EmbSymbol target = emb_image_find_function (origin->image, decoded->target);
  guint64 distance = decoded->target - target.start;

  if (decoded->slot != 0 && slot != NULL)
    return get_name (self, slot->name);
  if (decoded->target == 0 || target.start == target.end)
    return NULL;
  if (target.start == symbol->start && decoded->flow == EMB_FLOW_JUMP)
    return keep_text (self, g_strdup_printf ("+0x%" G_GINT64_MODIFIER "x", distance));
  if (target.name == NULL)
    return keep_text (self,
                      g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x",
                                       emb_path_get_name (self->model->binaries.at[origin->binary].path),
                                       decoded->target));
  if (distance == 0)
    return get_name (self, target.name);
  return keep_text (self,
                    g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x", get_name (self, target.name), distance));
}

/* Returns where the instructions end. */
static guint64
disassemble (EmbAnnotating *self, const Origin *origin, const EmbSymbol *symbol, guint32 block)
{
  g_autoptr (GBytes) bytes =
      emb_image_dup_bytes (origin->image, symbol->start, MIN (symbol->end - symbol->start, MAX_BLOCK_SIZE));
  g_autoptr (EmbDisassembler) disassembler =
      emb_disassembler_new (emb_image_get_code (origin->image)->machine);
  EmbCursor code = emb_cursor_for_bytes (bytes, FALSE);
  guint64 address = symbol->start;

  if (disassembler == NULL && bytes != NULL)
    self->result->code_problem = _ ("Only code for x86 and aarch64 can be disassembled.");
  while (disassembler != NULL && code.left > 0 && self->result->instructions.len < MAX_INSTRUCTIONS
         && !g_cancellable_is_cancelled (self->finder.cancellable))
    {
      EmbDecoded decoded = emb_disassemble (disassembler, code.at, code.left, address);
      EmbInstruction instruction = { address, block,
                                     g_string_chunk_insert (self->result->texts, decoded.text) };

      if (decoded.flow != EMB_FLOW_ON)
        instruction.target = name_target (self, origin, &decoded, symbol);
      instruction.is_indirect = decoded.flow == EMB_FLOW_CALL && instruction.target == NULL;
      add_instruction (self, origin, instruction,
                       emb_image_find_place_at (origin->image, address, TRUE).source,
                       decoded.flow == EMB_FLOW_JUMP ? decoded.target : 0);
      self->result->has_code = TRUE;
      address += decoded.size;
      emb_cursor_skip (&code, decoded.size);
    }
  return address;
}

/* @symbol is NULL for the block that takes the addresses which no instruction covers. */
static guint32
get_block (EmbAnnotating *self, const Origin *origin, const EmbSymbol *symbol)
{
  EmbAnnotation *result = self->result;
  guint64 key =
      emb_mix (emb_pair (origin->binary, origin->holder)) ^ (symbol != NULL ? symbol->start : BARE_BLOCK);
  guint32 number = emb_map_get (&self->blocks_by_start, key);
  EmbBlockRange range = { result->instructions.len };

  if (number != 0)
    return number - 1;
  number = result->blocks.len;
  emb_column_append (&result->blocks, (EmbCodeBlock){ origin->holder, symbol != NULL ? symbol->start : 0 });
  emb_map_set (&self->blocks_by_start, key, number + 1);
  if (symbol != NULL)
    range.end_address = disassemble (self, origin, symbol, number);
  range.end = result->instructions.len;
  emb_column_append (&self->ranges, range);
  return number;
}

/* A caller's frame points into the middle of its call. */
static guint32
find_instruction (EmbAnnotating *self, const Origin *origin, guint64 address)
{
  EmbSymbol symbol = emb_image_find_function (origin->image, address);
  guint32 block = symbol.start < symbol.end ? get_block (self, origin, &symbol) : 0;
  const EmbBlockRange *range = symbol.start < symbol.end ? &self->ranges.at[block] : NULL;

  if (range == NULL || range->first == range->end || address >= range->end_address)
    return EMB_NO_INSTRUCTION;
  return range->first - 1
         + emb_upper_bound (&self->result->instructions.at[range->first], range->end - range->first,
                            sizeof (EmbInstruction), address);
}

static guint32
get_bare_instruction (EmbAnnotating *self, const Origin *origin, guint64 address, EmbSourcePlace place)
{
  guint32 block = get_block (self, origin, NULL);
  guint32 number = emb_map_get (&self->bare_instructions, emb_mix (block + 1) ^ address);

  if (number == 0)
    {
      number = add_instruction (self, origin, (EmbInstruction){ address, block }, place, 0) + 1;
      emb_map_set (&self->bare_instructions, emb_mix (block + 1) ^ address, number);
    }
  return number - 1;
}

static const char *
explain_missing_code (const EmbBinary *binary, EmbImage *image)
{
  const char *source;

  if (emb_binary_is_kernel (binary))
    return _ ("The kernel’s code is only in its vmlinux, and that of modules and BPF programs is not read.");
  if (binary->kind == EMB_BINARY_ANONYMOUS)
    return _ ("This code was made while the program ran, and only a jitdump keeps such code.");
  if (binary->symbols == EMB_SYMBOLS_MISMATCH
      || (image != NULL && emb_image_get_status (image, &source) == EMB_SYMBOLS_MISMATCH))
    return _ ("The binary has changed since it was recorded.");
  return _ ("The binary was not found, and a debug file has no machine code.");
}

static EmbSite
make_site (EmbAnnotating *self, guint32 frame, guint32 holder)
{
  const EmbFrame *recorded = &self->model->frames.at[frame];
  const EmbLine *known = &self->model->names.lines.at[self->model->names.line_of_frame.at[frame]];
  Origin origin = { recorded->binary,
                    emb_annotator_get_image (self->annotator, self->model, recorded->binary), holder };
  EmbSite site = { EMB_NO_INSTRUCTION };
  EmbSourcePlace place = { 0 };
  guint64 address = recorded->offset;

  if (origin.image != NULL && emb_image_get_address (origin.image, recorded->offset, &address))
    {
      place = emb_image_find_place_at (origin.image, address, TRUE).source;
      site.instruction = find_instruction (self, &origin, address);
    }
  /* The model remembers the innermost line of a binary that has been rebuilt since. */
  if (place.file == NULL && place.inlined == NULL && known->function == self->result->function)
    place = (EmbSourcePlace){ .file = known->file, .line = known->line };
  if (site.instruction == EMB_NO_INSTRUCTION)
    {
      site.instruction = get_bare_instruction (self, &origin, address, place);
      if (self->result->code_problem == NULL)
        self->result->code_problem =
            explain_missing_code (&self->model->binaries.at[origin.binary], origin.image);
    }

  site.first_line = self->site_lines.len;
  add_own_lines (self, &origin, place);
  if (self->site_lines.len == site.first_line)
    add_line (self, &origin, known->function == self->result->function ? &place : &(EmbSourcePlace){ 0 });
  site.n_lines = self->site_lines.len - site.first_line;
  self->is_own.at[site.instruction] = TRUE;
  return site;
}

const EmbSite *
emb_annotating_get_site (EmbAnnotating *self, guint32 frame, guint32 holder)
{
  if (emb_map_get (&self->sites_by_frame, frame) == 0)
    {
      EmbSite site = make_site (self, frame, holder);

      emb_column_append (&self->sites, site);
      emb_map_set (&self->sites_by_frame, frame, self->sites.len);
    }
  return &self->sites.at[emb_map_get (&self->sites_by_frame, frame) - 1];
}

static gint
compare_lines (gconstpointer first, gconstpointer second, gpointer unused)
{
  const EmbAnnotatedLine *a = first, *b = second;

  return EMB_COMPARE (emb_pair (a->file, a->line), emb_pair (b->file, b->line));
}

static gint
compare_instructions (gconstpointer first, gconstpointer second, gpointer data)
{
  const EmbAnnotation *result = data;
  const EmbInstruction *a = &result->instructions.at[*(const guint32 *) first];
  const EmbInstruction *b = &result->instructions.at[*(const guint32 *) second];
  gint by_cost = EMB_COMPARE (result->blocks.at[b->block].period, result->blocks.at[a->block].period);

  if (a->block == b->block)
    return EMB_COMPARE (a->address, b->address);
  return by_cost != 0 ? by_cost : EMB_COMPARE (a->block, b->block);
}

static gboolean
is_shown (const EmbAnnotating *self, guint32 index)
{
  const EmbBlockRange *range = &self->ranges.at[self->result->instructions.at[index].block];

  for (guint32 i = MAX (index, range->first + N_CONTEXT_INSTRUCTIONS) - N_CONTEXT_INSTRUCTIONS;
       i <= index + N_CONTEXT_INSTRUCTIONS && i < range->end; i++)
    if (self->is_own.at[i])
      return TRUE;
  return self->is_own.at[index];
}

static guint32
find_jump (const EmbAnnotating *self, guint32 index)
{
  const EmbInstruction *all = self->result->instructions.at;
  const EmbBlockRange *range = &self->ranges.at[all[index].block];
  guint64 target = self->targets.at[index];
  gsize n = emb_upper_bound (&all[range->first], range->end - range->first, sizeof *all, target);

  return target != 0 && n > 0 && all[range->first + n - 1].address == target ? range->first + n - 1
                                                                             : EMB_NO_INSTRUCTION;
}

/* An interrupt that happened to land on a busy place is not what that place calls. */
static void
forget_minor_callee (EmbPlaceCost *cost)
{
  if (cost->total.period / 2 < cost->self.period)
    cost->callee = 0;
}

void
emb_annotating_finish (EmbAnnotating *self)
{
  EmbAnnotation *result = self->result;
  g_autofree guint32 *new_index = g_new (guint32, result->instructions.len + 1);
  typeof (result->instructions) shown = { 0 };
  EmbColumn32 order = { 0 };

  for (guint32 i = 0; i < result->instructions.len; i++)
    {
      new_index[i] = EMB_NO_INSTRUCTION;
      if (is_shown (self, i))
        emb_column_append (&order, i);
    }
  emb_column_sort (&order, compare_instructions, result);
  for (guint32 i = 0; i < order.len; i++)
    new_index[order.at[i]] = i;
  for (guint32 i = 0; i < order.len; i++)
    {
      EmbInstruction instruction = result->instructions.at[order.at[i]];
      guint32 jump = find_jump (self, order.at[i]);

      instruction.jump = jump != EMB_NO_INSTRUCTION ? new_index[jump] : jump;
      instruction.follows_gap = instruction.text != NULL && i > 0 && order.at[i - 1] + 1 != order.at[i]
                                && shown.at[i - 1].block == instruction.block;
      forget_minor_callee (&instruction.cost);
      if (instruction.is_indirect && instruction.cost.callee != 0)
        instruction.target = self->model->names.functions.at[instruction.cost.callee].label;
      emb_column_append (&shown, instruction);
    }
  emb_column_clear (&order);
  emb_column_clear (&result->instructions);
  result->instructions = shown;
  emb_column_sort (&result->lines, compare_lines, NULL);
  for (gsize i = 0; i < result->lines.len; i++)
    forget_minor_callee (&result->lines.at[i].cost);
}
