#include "export/emb-listing.h"

#include <glib/gi18n.h>

#include "analysis/emb-describe.h"
#include "base/emb-text.h"

/* A function's lines are listed with what lies between them, unless that is longer. */
#define MAX_GAP 12

/* More arrows side by side could not be followed; the longest share the outermost lane. */
#define MAX_LANES 6

static EmbListing *
listing_new (EmbAnnotation *annotation, gboolean is_assembly)
{
  EmbListing *self = g_new0 (EmbListing, 1);

  *self = (EmbListing){ emb_annotation_ref (annotation), is_assembly, .texts = g_string_chunk_new (4096) };
  return self;
}

void
emb_listing_free (EmbListing *self)
{
  emb_annotation_unref (self->annotation);
  emb_column_clear (&self->rows);
  emb_column_clear (&self->hot_rows);
  g_string_chunk_free (self->texts);
  g_free (self);
}

static EmbListing *
rank_rows (EmbListing *self)
{
  for (guint32 i = 0; i < self->rows.len; i++)
    if (self->rows.at[i].cost != NULL
        && emb_annotation_get_heat (self->annotation, self->rows.at[i].cost) > 0)
      emb_column_append (&self->hot_rows,
                         (EmbHotRow){ emb_annotation_get_heat (self->annotation, self->rows.at[i].cost), i });
  emb_column_sort (&self->hot_rows, emb_compare_keys_descending, NULL);
  return self;
}

/* Takes @text, which has names from the recording in it. */
static const char *
keep (EmbListing *self, char *text)
{
  g_autofree char *owned = text;
  g_autofree char *printable = emb_text_printable (g_strdelimit (owned, "\t", ' '));
  g_autoptr (GString) line = g_string_new (printable);

  /* A text widget starts another line at a paragraph separator. */
  g_string_replace (line, "\u2029", " ", 0);
  return g_string_chunk_insert (self->texts, line->str);
}

static void
add_remark (EmbListing *self, EmbListingKind kind, char *text)
{
  emb_column_append (&self->rows, (EmbListingRow){ kind, keep (self, text), .jump = EMB_NO_ROW });
}

static void
add_line (EmbListing *self, guint32 file, guint32 line, const EmbPlaceCost *cost)
{
  const char *text = emb_source_text_get_line (self->annotation->files.at[file].text, line);

  emb_column_append (&self->rows,
                     (EmbListingRow){ EMB_LISTING_LINE, text, cost, file, line, .jump = EMB_NO_ROW });
}

/* Adds the lines without code from @first up to @end, as far as the file has them. */
static void
add_plain_lines (EmbListing *self, guint32 file, guint32 first, guint32 end)
{
  const EmbSourceText *text = self->annotation->files.at[file].text;

  for (guint32 line = first; text != NULL && line < end && line <= text->n_lines; line++)
    add_line (self, file, line, NULL);
}

EmbListing *
emb_listing_new_for_file (EmbAnnotation *annotation, guint32 file)
{
  EmbListing *self = listing_new (annotation, FALSE);
  guint32 next = 1;

  for (gsize i = 0; i < annotation->lines.len; i++)
    if (annotation->lines.at[i].file == file)
      {
        add_plain_lines (self, file, next, annotation->lines.at[i].line);
        add_line (self, file, annotation->lines.at[i].line, &annotation->lines.at[i].cost);
        next = annotation->lines.at[i].line + 1;
      }
  add_plain_lines (self, file, next, G_MAXUINT32);
  return rank_rows (self);
}

EmbListing *
emb_listing_new_for_lines (EmbAnnotation *annotation, gboolean with_headings)
{
  EmbListing *self = listing_new (annotation, FALSE);

  for (gsize i = 0; i < annotation->lines.len; i++)
    {
      const EmbAnnotatedLine *line = &annotation->lines.at[i];
      const char *path = annotation->files.at[line->file].path;

      if (line->file == 0 && line->cost.total.n_samples == 0)
        continue;
      if (i > 0 && line[-1].file == line->file)
        {
          if (line->line - line[-1].line <= MAX_GAP)
            add_plain_lines (self, line->file, line[-1].line + 1, line->line);
        }
      else if (with_headings)
        add_remark (self, EMB_LISTING_HEADING, g_strdup (path != NULL ? path : _ ("Without a line")));
      add_line (self, line->file, line->line, &line->cost);
    }
  return rank_rows (self);
}

static void
add_source_remark (EmbListing *self, const EmbInstruction *instruction)
{
  const EmbAnnotatedFile *file = &self->annotation->files.at[instruction->file];
  const char *text = emb_source_text_get_line (file->text, instruction->line);
  g_autofree char *inlined =
      instruction->inlined != NULL ? emb_text_shorten_name (instruction->inlined) : NULL;
  GString *remark = g_string_new (NULL);

  if (text != NULL)
    g_string_printf (remark, "%s   ", text + strspn (text, " \t"));
  g_string_append_printf (remark, "— %s:%u", emb_path_get_name (file->path), instruction->line);
  if (inlined != NULL)
    /* Translators: follows a source line, and names the function that it belongs to. */
    g_string_append_printf (remark, _ (", in %s"), inlined);
  add_remark (self, EMB_LISTING_REMARK, g_string_free (remark, FALSE));
}

static void
add_remarks (EmbListing *self, const EmbInstruction *instruction, const EmbInstruction *previous)
{
  const EmbAnnotation *annotation = self->annotation;
  guint32 holder = annotation->blocks.at[instruction->block].holder;
  const char *name = annotation->model->names.functions.at[holder].short_label;
  gboolean starts_block = previous == NULL || previous->block != instruction->block;

  if (starts_block && holder != annotation->function)
    add_remark (self, EMB_LISTING_HEADING, g_strdup_printf (_ ("Inlined into %s"), name));
  else if (starts_block
           && annotation->instructions.at[0].block != emb_column_last (&annotation->instructions).block)
    add_remark (self, EMB_LISTING_HEADING, g_strdup (name));
  if (instruction->follows_gap)
    add_remark (self, EMB_LISTING_REMARK, g_strdup ("⋮"));
  /* Without its text, a line is worth a row only where another function or file begins. */
  if (instruction->file != 0
      && (starts_block || instruction->follows_gap || previous->file != instruction->file
          || previous->inlined != instruction->inlined
          || (previous->line != instruction->line && annotation->files.at[instruction->file].text != NULL)))
    add_source_remark (self, instruction);
}

static const char *
get_instruction_text (EmbListing *self, const EmbInstruction *instruction, gboolean is_for_people)
{
  g_autofree char *target = NULL;

  if (instruction->target == NULL)
    return instruction->text;
  target = is_for_people ? emb_text_shorten_name (instruction->target) : g_strdup (instruction->target);
  return keep (
      self, g_strdup_printf ("%s <%s%s>", instruction->text, instruction->is_indirect ? "→ " : "", target));
}

typedef struct
{
  guint64 length;
  guint32 row;
} Jump;

/* The shortest jumps run nearest to the code. */
static void
assign_lanes (EmbListing *self)
{
  g_autofree guint8 *used = g_malloc0 (self->rows.len + 1); /* by row, a bit for each lane */
  EMB_COLUMN (Jump) jumps = { 0 };

  for (guint32 i = 0; i < self->rows.len; i++)
    if (self->rows.at[i].jump != EMB_NO_ROW)
      emb_column_append (&jumps, (Jump){ ABS ((gint64) self->rows.at[i].jump - i), i });
  emb_column_sort_by_key (&jumps);
  for (gsize i = 0; i < jumps.len; i++)
    {
      EmbListingRow *row = &self->rows.at[jumps.at[i].row];
      guint32 first = MIN (row->jump, jumps.at[i].row), last = MAX (row->jump, jumps.at[i].row);
      guint full = (1 << (MAX_LANES - 1)) - 1, taken = 0;

      for (guint32 j = first; j <= last && taken != full; j++)
        taken |= used[j];
      row->lane = g_bit_nth_lsf (~taken, -1);
      for (guint32 j = first; j <= last && taken != full; j++)
        used[j] |= 1 << row->lane;
      self->n_lanes = MAX (self->n_lanes, row->lane + 1);
    }
  emb_column_clear (&jumps);
}

EmbListing *
emb_listing_new_for_code (EmbAnnotation *annotation, gboolean with_remarks)
{
  EmbListing *self = listing_new (annotation, TRUE);
  g_autofree guint32 *rows = g_new (guint32, annotation->instructions.len + 1);

  for (gsize i = 0; i < annotation->instructions.len; i++)
    {
      const EmbInstruction *instruction = &annotation->instructions.at[i];
      const char *text = get_instruction_text (self, instruction, with_remarks);

      if (with_remarks)
        add_remarks (self, instruction, i > 0 ? instruction - 1 : NULL);
      rows[i] = self->rows.len;
      emb_column_append (&self->rows,
                         (EmbListingRow){ EMB_LISTING_INSTRUCTION, text, &instruction->cost,
                                          instruction->file, instruction->line, instruction, EMB_NO_ROW });
    }
  for (gsize i = 0; i < annotation->instructions.len; i++)
    if (annotation->instructions.at[i].jump != EMB_NO_INSTRUCTION)
      self->rows.at[rows[i]].jump = rows[annotation->instructions.at[i].jump];
  assign_lanes (self);
  return rank_rows (self);
}

char *
emb_listing_describe_row (const EmbListing *self, const EmbListingRow *row)
{
  const EmbAnnotation *annotation = self->annotation;
  g_autofree char *own = NULL;
  g_autofree char *samples = NULL;
  g_autofree char *total = NULL;
  g_autofree char *callee = NULL;

  if (row->cost == NULL || row->cost->total.n_samples == 0)
    return NULL;
  own = emb_describe_share (annotation->type, row->cost->self.period, annotation->whole);
  samples = emb_describe_rows (annotation->type, row->cost->self.n_samples);
  if (row->cost->callee == 0)
    /* Translators: as in “Self 1.24 s (38.0%) in 1,240 samples”. */
    return g_strdup_printf (_ ("Self %s in %s"), own, samples);
  total = emb_describe_share (annotation->type, row->cost->total.period, annotation->whole);
  callee = emb_text_printable (annotation->model->names.functions.at[row->cost->callee].short_label);
  return g_strdup_printf (_ ("Total %s; Enter opens %s"), total, callee);
}
