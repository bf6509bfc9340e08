#include "export/emb-folded.h"

#include "analysis/emb-call-order.h"
#include "base/emb-parallel.h"
#include "base/emb-text.h"
#include "base/emb-workers.h"

#define PART_SIZE ((gsize) 256 * 1024)
#define PARTS_PER_CORE 2
#define PREFETCH_DISTANCE 8
#define MAX_WEIGHT_SIZE 21 /* with its newline */

typedef struct
{
  EmbTally tally;
  EmbCallOrder order;
  gboolean counts_samples;
  GString **function_names, **thread_names; /* the latter by task */
  guint64 *path_sizes;                      /* of all its names */
} Folding;

/* Some lines, which any core can word. */
typedef struct
{
  EmbJob job;
  const Folding *folding;
  const EmbCallItem *first, *end;
  EMB_COLUMN (char) text;
} Part;

/* The format has no escapes, so a name gives up its semicolons. It ends with one. */
static GString *
name_new (const char *label)
{
  g_autofree char *printable = emb_text_printable (label);

  return g_string_append_c (g_string_new (g_strdelimit (printable, ";", ':')), ';');
}

static void
names_free (GString **names, gsize n)
{
  for (gsize i = 1; i < n; i++)
    g_string_free (names[i], TRUE);
  g_free (names);
}

static void
name_all (Folding *self, const EmbModel *model)
{
  const EmbPath *paths = self->order.paths.filtered.at;

  self->function_names = g_new0 (GString *, model->names.functions.len);
  self->thread_names = g_new0 (GString *, model->tasks.len);
  self->path_sizes = g_new0 (guint64, self->order.paths.filtered.len);
  for (gsize i = 1; i < model->names.functions.len; i++)
    self->function_names[i] = name_new (model->names.functions.at[i].label);
  for (gsize i = 1; i < model->tasks.len; i++)
    self->thread_names[i] = name_new (emb_task_get_label (&model->tasks.at[i]));
  for (gsize i = 1; i < self->order.paths.filtered.len; i++)
    self->path_sizes[i] = self->path_sizes[paths[i].parent] + self->function_names[paths[i].function]->len;
}

static gsize
measure (const Folding *self, EmbCallLeaf leaf)
{
  return (leaf.group != 0 ? self->thread_names[leaf.group]->len : 0) + self->path_sizes[leaf.path];
}

/* Filters can make stacks equal. */
static gboolean
repeats (const EmbCallItem *item)
{
  return item->leaf.group == item[-1].leaf.group && item->leaf.path == item[-1].leaf.path;
}

/* The first @n_shared names are copied from the line that begins at @previous. */
static void
add_line (Part *self, const EmbCallItem *item, guint32 n_shared, gsize previous, guint64 weight)
{
  const Folding *folding = self->folding;
  gsize size = measure (folding, item->leaf), n_left = size;
  char digits[MAX_WEIGHT_SIZE], *first = digits + sizeof digits, *line = emb_column_add (&self->text, size);
  guint32 path = item->leaf.path;

  for (guint32 depth = item->depth; depth > n_shared; depth--)
    {
      EmbPath call = folding->order.paths.filtered.at[path];
      const GString *name =
          path != 0 ? folding->function_names[call.function] : folding->thread_names[item->leaf.group];

      memcpy (line + (n_left -= name->len), name->str, name->len);
      path = call.parent;
    }
  memcpy (line, self->text.at + previous, n_left);
  if (n_left > 0)
    line[n_left - 1] = ';';
  line[size - 1] = ' ';

  *--first = '\n';
  do
    *--first = (char) ('0' + weight % 10);
  while ((weight /= 10) > 0);
  emb_column_extend (&self->text, first, digits + sizeof digits - first);
}

static void
word_part (EmbJob *job)
{
  Part *self = (Part *) job;
  const Folding *folding = self->folding;
  EmbWeight weight = { 0 };
  guint32 n_shared = 0;
  gsize previous = 0;

  for (const EmbCallItem *item = self->first; item < self->end; item++)
    {
      gsize start = self->text.len;

      if (item + PREFETCH_DISTANCE < self->end)
        {
          __builtin_prefetch (&folding->tally.at[item[PREFETCH_DISTANCE].index]);
          __builtin_prefetch (&folding->path_sizes[item[PREFETCH_DISTANCE].leaf.path]);
          __builtin_prefetch (&folding->order.paths.filtered.at[item[PREFETCH_DISTANCE].leaf.path]);
        }
      n_shared = MIN (n_shared, item->n_shared);
      emb_weight_add (&weight, folding->tally.at[item->index].weight);
      if (item + 1 < self->end && repeats (item + 1))
        continue;
      if (weight.n_samples > 0 && item->depth > 0)
        {
          add_line (self, item, n_shared, previous,
                    folding->counts_samples ? weight.n_samples : weight.period);
          previous = start;
          n_shared = item->depth;
        }
      weight = (EmbWeight){ 0 };
    }
}

/* Returns the end of the part that begins with @first. */
static const EmbCallItem *
cut_part (const Folding *self, const EmbCallItem *first)
{
  const EmbCallItem *item = first, *end = self->order.items.at + self->order.items.len;

  for (gsize size = 0; item < end && (size < PART_SIZE || repeats (item)); item++)
    size += measure (self, item->leaf) + MAX_WEIGHT_SIZE;
  return item;
}

static void
write_parts (const Folding *self, FILE *out, GCancellable *cancellable)
{
  const EmbCallItem *next = self->order.items.at, *end = next + self->order.items.len;
  guint n_parts = PARTS_PER_CORE * emb_get_n_workers (), n_busy = 0;
  Part *parts = g_aligned_alloc0 (n_parts, sizeof (Part), EMB_CACHE_LINE);
  EmbWorkers *workers = emb_workers_new ();

  for (guint i = 0; next < end || n_busy > 0; i = (i + 1) % n_parts)
    {
      Part *part = &parts[i];

      if (part->first != NULL)
        {
          emb_workers_finish (workers, &part->job);
          if (part->text.len > 0)
            fwrite (part->text.at, 1, part->text.len, out);
          part->text.len = 0;
          part->first = NULL;
          n_busy--;
        }
      if (ferror (out) || g_cancellable_is_cancelled (cancellable))
        next = end;
      if (next < end)
        {
          part->job.run = word_part;
          part->folding = self;
          part->first = next;
          part->end = next = cut_part (self, next);
          emb_workers_start (workers, &part->job);
          n_busy++;
        }
    }
  for (guint i = 0; i < n_parts; i++)
    emb_column_clear (&parts[i].text);
  emb_workers_free (workers);
  g_aligned_free (parts);
}

void
emb_folded_write (const EmbModel *model, const EmbSelection *selection, gboolean counts_samples, FILE *out,
                  GCancellable *cancellable)
{
  g_auto (EmbTally) tally = emb_tally (model, selection, EMB_GROUP_BY_COMM, TRUE, cancellable);
  g_autofree EmbCallLeaf *leaves = g_new (EmbCallLeaf, tally.len);
  Folding self = { tally, .counts_samples = counts_samples };

  if (tally.len == 0)
    return;
  for (gsize i = 0; i < tally.len; i++)
    leaves[i] = (EmbCallLeaf){ tally.at[i].group, tally.at[i].path };
  self.order = emb_call_order_new (model, leaves, tally.len, &selection->filters, 0);
  name_all (&self, model);
  if (self.order.items.len > 0)
    write_parts (&self, out, cancellable);

  names_free (self.function_names, model->names.functions.len);
  names_free (self.thread_names, model->tasks.len);
  g_free (self.path_sizes);
  emb_call_order_clear (&self.order);
}
