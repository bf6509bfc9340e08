#include "export/emb-folded.h"

#include <unistd.h>

#include "base/emb-text.h"

typedef struct
{
  FILE *out;
  gboolean counts_samples;
  GString **names; /* by function */
  EMB_COLUMN (char) line;
  EmbColumn64 lengths; /* of the line, at each depth */
} Folding;

/* The format has no escapes, so a name gives up its semicolons. It ends with one. */
static GString *
name_new (const char *label)
{
  g_autofree char *printable = emb_text_printable (label);

  return g_string_append_c (g_string_new (g_strdelimit (printable, ";", ':')), ';');
}

static void
write_line (Folding *self, guint64 weight)
{
  char digits[24], *first = digits + sizeof digits;
  gssize n_written = 0;

  *--first = '\n';
  do
    *--first = (char) ('0' + weight % 10);
  while ((weight /= 10) > 0);
  *--first = ' ';
  self->line.len--;
  emb_column_extend (&self->line, first, digits + sizeof digits - first);

  /* stdio would copy both ends of a long line, and write it in two parts. */
  if (self->line.len > BUFSIZ && fflush_unlocked (self->out) == 0)
    n_written = write (fileno_unlocked (self->out), self->line.at, self->line.len);
  n_written = MAX (n_written, 0);
  fwrite_unlocked (self->line.at + n_written, 1, self->line.len - n_written, self->out);
  self->line.at[emb_column_last (&self->lengths) - 1] = ';';
}

static void
add_node (const EmbCallNode *node, gpointer data)
{
  Folding *self = data;
  GString **name = &self->names[node->function];

  if (node->depth == 0 || ferror_unlocked (self->out))
    return;
  /* Thread names take turns in the first place. */
  if (node->function == 0 && *name != NULL)
    g_string_free (g_steal_pointer (name), TRUE);
  if (*name == NULL)
    *name = name_new (node->label);

  self->lengths.len = node->depth;
  self->line.len = emb_column_last (&self->lengths);
  emb_column_extend (&self->line, (*name)->str, (*name)->len);
  emb_column_append (&self->lengths, self->line.len);
  if (node->self.n_samples > 0)
    write_line (self, self->counts_samples ? node->self.n_samples : node->self.period);
}

void
emb_folded_write (const EmbModel *model, const EmbSelection *selection, gboolean counts_samples, FILE *out,
                  GCancellable *cancellable)
{
  g_auto (EmbTally) tally = emb_tally (model, selection, EMB_GROUP_BY_COMM, TRUE, cancellable);
  g_autofree GString **names = g_new0 (GString *, model->names.functions.len);
  Folding self = { out, counts_samples, names };

  emb_column_pad (&self.lengths, 1);
  emb_call_tree_visit (model, &tally, &selection->filters, add_node, &self, cancellable);
  for (gsize i = 0; i < model->names.functions.len; i++)
    if (names[i] != NULL)
      g_string_free (names[i], TRUE);
  emb_column_clear (&self.line);
  emb_column_clear (&self.lengths);
}
