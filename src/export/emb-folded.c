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
  const EmbModel *model;
  const EmbSelection *selection;
  gboolean counts_samples;
  GCancellable *cancellable;

  EmbTally tally;
  EmbCallPaths *paths;
  guint32 *new_paths;
  GString **function_names, **thread_names; /* the latter by task */
  guint64 *path_sizes;                      /* of all its names */
  EmbCallOrder *order;
} Folding;

/* Some lines, which any core can word. */
typedef struct
{
  EmbJob job;
  const Folding *folding;
  gsize first, end; /* in the order */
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
name_all (Folding *self)
{
  const EmbModel *model = self->model;
  const EmbPath *paths = self->paths->sorted.at;

  self->function_names = g_new0 (GString *, model->names.functions.len);
  self->thread_names = g_new0 (GString *, model->tasks.len);
  self->path_sizes = g_new0 (guint64, self->paths->sorted.len);
  for (gsize i = 1; i < model->names.functions.len; i++)
    self->function_names[i] = name_new (model->names.functions.at[i].label);
  for (gsize i = 1; i < model->tasks.len; i++)
    self->thread_names[i] = name_new (emb_task_get_label (&model->tasks.at[i]));
  for (gsize i = 1; i < self->paths->sorted.len; i++)
    if (paths[i].function != 0)
      self->path_sizes[i] = self->path_sizes[paths[i].parent] + self->function_names[paths[i].function]->len;
}

/* The two steps do not depend on each other. */
static void
prepare (guint step, guint worker, gpointer data)
{
  Folding *self = data;

  if (step == 0)
    self->tally = emb_tally (self->model, self->selection, EMB_GROUP_BY_COMM, TRUE, self->cancellable);
  else
    {
      self->paths = emb_call_paths_new (self->model, NULL, &self->selection->filters, &self->new_paths);
      name_all (self);
    }
}

static gsize
measure (const Folding *self, EmbLeaf leaf)
{
  return (leaf.group != 0 ? self->thread_names[leaf.group]->len : 0) + self->path_sizes[leaf.path];
}

/* Filters can make stacks equal. */
static gboolean
repeats (const EmbCallOrder *order, gsize position)
{
  return emb_packed_get (&order->path, position) == emb_packed_get (&order->path, position - 1)
         && emb_packed_get (&order->group, position) == emb_packed_get (&order->group, position - 1);
}

/* All but the last @n_new names are copied from the line that begins at @previous. */
static void
add_line (Part *self, EmbLeaf leaf, guint32 n_new, gsize previous, guint64 weight)
{
  const Folding *folding = self->folding;
  gsize size = measure (folding, leaf), n_left = size;
  char digits[MAX_WEIGHT_SIZE], *first = digits + sizeof digits, *line = emb_column_add (&self->text, size);
  guint32 path = leaf.path;

  while (n_new-- > 0)
    {
      EmbPath call = folding->paths->sorted.at[path];
      const GString *name =
          path != 0 ? folding->function_names[call.function] : folding->thread_names[leaf.group];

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
  const EmbCallOrder *order = folding->order;
  EmbWeight weight = { 0 };
  guint32 n_shared = 0;
  gsize previous = 0;

  for (gsize i = self->first; i < self->end; i++)
    {
      gsize start = self->text.len, ahead = MIN (i + PREFETCH_DISTANCE, self->end - 1);
      guint32 depth = emb_packed_get (&order->depth, i);

      __builtin_prefetch (&folding->tally.at[emb_packed_get (&order->index, ahead)]);
      __builtin_prefetch (&folding->path_sizes[emb_packed_get (&order->path, ahead)]);
      __builtin_prefetch (&folding->paths->sorted.at[emb_packed_get (&order->path, ahead)]);
      n_shared = MIN (n_shared, emb_packed_get (&order->n_shared, i));
      emb_weight_add (&weight, folding->tally.at[emb_packed_get (&order->index, i)].weight);
      if (i + 1 < self->end && repeats (order, i + 1))
        continue;
      if (weight.n_samples > 0 && depth > 0)
        {
          add_line (self, emb_call_order_get_leaf (order, i), depth - n_shared, previous,
                    folding->counts_samples ? weight.n_samples : weight.period);
          previous = start;
          n_shared = depth;
        }
      weight = (EmbWeight){ 0 };
    }
}

/* Returns the end of the part that begins at @position. */
static gsize
cut_part (const Folding *self, gsize position)
{
  gsize end = self->order->index.len;

  for (gsize size = 0; position < end && size < PART_SIZE; position++)
    size += measure (self, emb_call_order_get_leaf (self->order, position)) + MAX_WEIGHT_SIZE;
  while (position < end && repeats (self->order, position))
    position++;
  return position;
}

static void
write_parts (const Folding *self, FILE *out)
{
  gsize next = 0, end = self->order->index.len;
  guint n_parts = PARTS_PER_CORE * emb_get_n_workers (), n_busy = 0;
  Part *parts = g_aligned_alloc0 (n_parts, sizeof (Part), EMB_CACHE_LINE);
  EmbWorkers *workers = emb_workers_new ();

  for (guint i = 0; next < end || n_busy > 0; i = (i + 1) % n_parts)
    {
      Part *part = &parts[i];

      if (part->end != 0)
        {
          emb_workers_finish (workers, &part->job);
          if (part->text.len > 0)
            fwrite (part->text.at, 1, part->text.len, out);
          part->text.len = 0;
          part->end = 0;
          n_busy--;
        }
      if (ferror (out) || g_cancellable_is_cancelled (self->cancellable))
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
  Folding self = { model, selection, counts_samples, cancellable };

  emb_parallel_for (2, prepare, &self);
  self.order = emb_call_order_new_for_tally (self.paths, self.new_paths, &self.tally);
  g_free (self.new_paths);
  write_parts (&self, out);

  emb_tally_clear (&self.tally);
  emb_call_paths_unref (self.paths);
  names_free (self.function_names, model->names.functions.len);
  names_free (self.thread_names, model->tasks.len);
  g_free (self.path_sizes);
  emb_call_order_unref (self.order);
}
