#include "analysis/emb-call-order.h"

#include "base/emb-parallel.h"

#define MAX_INSERTED 32 /* more than these are sorted by radix */
#define PART_SIZE 16384
#define LOOKAHEAD 8

/* An item while it is sorted. */
typedef struct
{
  guint32 key;
  guint32 index;
  EmbCallLeaf leaf; /* in an inverted order: what is left of it */
} Runner;

/* Runners that have their first calls in common. */
typedef struct
{
  guint32 first, end;
  guint32 n_shared;
} Party;

typedef EMB_COLUMN (Party) Parties;

typedef struct
{
  EmbCallOrder *order;
  const guint32 *function_ranks, *task_ranks; /* how many of both come before it by name */
  guint32 n_ranks;                            /* also the rank of a stack's end */
  Runner *runners, *spare;
  Parties parties;
  guint32 *places; /* for a top-down order */
} Sorting;

EmbCallPaths
emb_call_paths_copy (const EmbCallPaths *self)
{
  EmbCallPaths copy = { self->is_inverted };

  emb_column_share (&copy.filtered, &self->filtered);
  emb_column_share (&copy.rungs, &self->rungs);
  return copy;
}

void
emb_call_paths_clear (EmbCallPaths *self)
{
  emb_column_clear (&self->filtered);
  emb_column_clear (&self->rungs);
}

guint32
emb_call_paths_find (const EmbCallPaths *self, EmbCallLeaf leaf, guint32 depth)
{
  const EmbCallRung *rungs = self->rungs.at;
  guint32 path = leaf.path, length = rungs[path].depth;
  guint32 wanted = self->is_inverted ? length - MIN (depth - 1, length) : depth - (leaf.group != 0);

  while (rungs[path].depth > wanted)
    path = rungs[rungs[path].jump].depth >= wanted ? rungs[path].jump : self->filtered.at[path].parent;
  return path;
}

/* Two jumps of equal length in a row make the next one twice as long. */
static void
add_rungs (EmbCallPaths *self)
{
  EmbCallRung *rungs = emb_column_add (&self->rungs, self->filtered.len);

  rungs[0] = (EmbCallRung){ 0 };
  for (gsize path = 1; path < self->filtered.len; path++)
    {
      guint32 parent = self->filtered.at[path].parent;
      EmbCallRung first = rungs[parent], second = rungs[first.jump];
      gboolean are_equal = first.depth - second.depth == second.depth - rungs[second.jump].depth;

      rungs[path] = (EmbCallRung){ first.depth + 1, are_equal ? second.jump : parent };
    }
}

static gint
compare_labels (gconstpointer a, gconstpointer b, gpointer data)
{
  const char *const *labels = data;

  return g_strcmp0 (labels[*(const guint32 *) a], labels[*(const guint32 *) b]);
}

/* For each function and then each task. */
static guint32 *
dup_ranks (const EmbModel *model)
{
  gsize n_functions = model->names.functions.len, n = n_functions + model->tasks.len;
  g_autofree const char **labels = g_new (const char *, n);
  g_autofree guint32 *order = g_new (guint32, n);
  guint32 *ranks = g_new (guint32, n);

  for (guint32 id = 0; id < n; id++)
    {
      order[id] = id;
      labels[id] = id < n_functions ? model->names.functions.at[id].label
                                    : emb_task_get_label (&model->tasks.at[id - n_functions]);
    }
  g_qsort_with_data (order, (gint) n, sizeof *order, compare_labels, labels);
  for (guint32 rank = 0; rank < n; rank++)
    ranks[order[rank]] = rank;
  return ranks;
}

/* Of the path's function or, for the path 0, of the thread's name. */
static inline guint32
get_rank (const Sorting *self, EmbCallLeaf leaf)
{
  if (leaf.path != 0)
    return self->function_ranks[self->order->paths.filtered.at[leaf.path].function];
  return leaf.group != 0 ? self->task_ranks[leaf.group] : self->n_ranks;
}

/* Turns counts, each stored one beyond its key, into the index at which each key starts. */
static void
accumulate (guint32 *starts, gsize n_keys)
{
  for (gsize key = 0; key < n_keys; key++)
    starts[key + 1] += starts[key];
}

/* By key, keeping the order of equal ones. */
static void
sort_runners (const Sorting *self, gsize first, gsize end)
{
  Runner *runners = self->runners + first, *spare = self->spare + first;
  guint32 differing = 0;
  gsize n = end - first;

  for (gsize i = 1; i < n && n <= MAX_INSERTED; i++)
    {
      Runner runner = runners[i];
      gsize at = i;

      for (; at > 0 && runners[at - 1].key > runner.key; at--)
        runners[at] = runners[at - 1];
      runners[at] = runner;
    }
  for (gsize i = 1; i < n && n > MAX_INSERTED; i++)
    differing |= runners[i].key ^ runners[0].key;
  for (guint shift = 0; differing != 0; shift += 8, differing >>= 8)
    {
      guint32 starts[257] = { 0 };

      for (gsize i = 0; i < n; i++)
        starts[(runners[i].key >> shift & 255) + 1]++;
      accumulate (starts, 256);
      memcpy (spare, runners, n * sizeof *spare);
      for (gsize i = 0; i < n; i++)
        runners[starts[spare[i].key >> shift & 255]++] = spare[i];
    }
}

static guint32 *
dup_paths_by_name (const Sorting *self)
{
  const EmbPath *paths = self->order->paths.filtered.at;
  gsize n_paths = self->order->paths.filtered.len;
  g_autofree guint32 *starts = g_new0 (guint32, self->n_ranks + 1);
  guint32 *sorted = g_new0 (guint32, n_paths);

  for (gsize path = 1; path < n_paths; path++)
    starts[self->function_ranks[paths[path].function] + 1]++;
  accumulate (starts, self->n_ranks);
  for (gsize path = 1; path < n_paths; path++)
    sorted[starts[self->function_ranks[paths[path].function]]++] = path;
  return sorted;
}

/* For each path, how many come after it. A path's parent precedes it, so no pass needs to follow links. */
static guint32 *
dup_places (const Sorting *self)
{
  const EmbPath *paths = self->order->paths.filtered.at;
  gsize n_paths = self->order->paths.filtered.len;
  g_autofree guint32 *by_name = dup_paths_by_name (self);
  g_autofree guint32 *n_unplaced = g_new0 (guint32, n_paths); /* below it */
  guint32 *places = g_new0 (guint32, n_paths);

  for (gsize path = n_paths - 1; path > 0; path--)
    {
      places[path] = n_unplaced[path] + 1;
      n_unplaced[paths[path].parent] += places[path];
    }
  /* Each gives up its size for its distance from its parent, and then for that from the root. */
  for (gsize i = 0; i + 1 < n_paths; i++)
    places[by_name[i]] = (n_unplaced[paths[by_name[i]].parent] -= places[by_name[i]]) + 1;
  for (gsize path = 1; path < n_paths; path++)
    places[path] += places[paths[path].parent];
  return places;
}

static void
survey_paths (guint step, guint worker, gpointer data)
{
  Sorting *self = data;

  if (step == 0)
    add_rungs (&self->order->paths);
  else
    self->places = dup_places (self);
}

static void
compare_neighbours (guint part, guint worker, gpointer data)
{
  const Sorting *self = data;
  const EmbCallPaths *paths = &self->order->paths;
  gsize end = MIN ((part + 1UL) * PART_SIZE, self->order->items.len);

  for (gsize i = MAX ((gsize) part * PART_SIZE, 1); i < end; i++)
    {
      EmbCallLeaf a = self->runners[i - 1].leaf, b = self->runners[i].leaf;

      __builtin_prefetch (&paths->filtered.at[self->runners[MIN (i + LOOKAHEAD, end - 1)].leaf.path]);
      if (a.group != b.group)
        continue;
      while (a.path != b.path)
        if (a.path > b.path)
          a.path = paths->filtered.at[a.path].parent;
        else
          b.path = paths->filtered.at[b.path].parent;
      self->order->items.at[i].n_shared = paths->rungs.at[a.path].depth + (a.group != 0);
    }
}

static void
sort_top_down (Sorting *self)
{
  const EmbCallPaths *paths = &self->order->paths;
  const guint32 *places = self->places;
  gsize n = self->order->items.len;

  for (Runner *runner = self->runners; runner < self->runners + n; runner++)
    runner->key = paths->filtered.len - places[runner->leaf.path];
  sort_runners (self, 0, n);
  for (Runner *runner = self->runners; runner < self->runners + n; runner++)
    runner->key = get_rank (
        self, (EmbCallLeaf){ runner->leaf.group,
                             runner->leaf.group == 0 ? emb_call_paths_find (paths, runner->leaf, 1) : 0 });
  sort_runners (self, 0, n);
  emb_parallel_for ((n + PART_SIZE - 1) / PART_SIZE, compare_neighbours, self);
}

/* Takes the party one call further, and adds the parties that it falls into to @parts. */
static void
split_party (const Sorting *self, Party party, Parties *parts)
{
  const EmbCallPaths *paths = &self->order->paths;
  Runner *runners = self->runners;
  guint32 path = runners[party.first].leaf.path, i = party.first;
  gboolean has_one_path;

  while (i < party.end && runners[i].leaf.path == path)
    i++;
  has_one_path = i == party.end;
  party.n_shared += has_one_path ? paths->rungs.at[path].depth : 0;
  for (i = party.first; i < party.end; i++)
    {
      EmbCallLeaf leaf = { runners[i].leaf.group, has_one_path ? 0 : runners[i].leaf.path };

      runners[i].key = get_rank (self, leaf);
      runners[i].leaf =
          (EmbCallLeaf){ leaf.path != 0 ? leaf.group : 0, paths->filtered.at[leaf.path].parent };
    }
  sort_runners (self, party.first, party.end);

  for (guint32 first = i = party.first; first < party.end; first = i)
    {
      for (i++; i < party.end && runners[i].key == runners[first].key && runners[i].key != self->n_ranks;)
        i++;
      if (first > party.first)
        self->order->items.at[first].n_shared = party.n_shared;
      if (i - first > 1)
        emb_column_append (parts, (Party){ first, i, party.n_shared + 1 });
    }
}

static void
sort_party (guint index, guint worker, gpointer data)
{
  const Sorting *self = data;
  Parties pending = { 0 };

  split_party (self, self->parties.at[index], &pending);
  while (pending.len > 0)
    {
      pending.len--;
      split_party (self, pending.at[pending.len], &pending);
    }
  emb_column_clear (&pending);
}

static void
sort_inverted (Sorting *self)
{
  split_party (self, (Party){ 0, self->order->items.len }, &self->parties);
  emb_parallel_for (self->parties.len, sort_party, self);
  emb_column_clear (&self->parties);
}

static inline EmbCallLeaf
filter_leaf (EmbCallLeaf leaf, const EmbFilteredPaths *filtered, EmbCallFlags flags)
{
  return (EmbCallLeaf){ flags & EMB_CALLS_MERGE_THREADS ? 0 : leaf.group,
                        emb_filtered_paths_get (filtered, leaf.path) };
}

EmbCallOrder
emb_call_order_new (const EmbModel *model, const EmbCallLeaf *leaves, gsize n_leaves,
                    const EmbStackFilters *filters, EmbCallFlags flags)
{
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (model, filters);
  g_autofree guint32 *ranks = dup_ranks (model);
  g_autofree Runner *runners = g_new (Runner, 2 * n_leaves + 1);
  EmbCallOrder self = { { (flags & EMB_CALLS_INVERTED) != 0 } };
  gsize n_functions = model->names.functions.len, n = 0;
  Sorting sorting = {
    &self, ranks, ranks + n_functions, n_functions + model->tasks.len, runners, runners + n_leaves
  };

  emb_column_share (&self.paths.filtered, &filtered.paths);
  emb_parallel_for (self.paths.is_inverted ? 1 : 2, survey_paths, &sorting);
  for (guint32 i = 0; i < n_leaves; i++)
    {
      runners[n] = (Runner){ 0, i, filter_leaf (leaves[i], &filtered, flags) };
      n += runners[n].leaf.path != EMB_DROPPED_PATH;
    }
  emb_column_pad (&self.items, n);
  if (n > 0)
    (self.paths.is_inverted ? sort_inverted : sort_top_down) (&sorting);
  g_free (sorting.places);

  for (gsize i = 0; i < n; i++)
    {
      EmbCallItem *item = &self.items.at[i];

      item->index = runners[i].index;
      item->leaf = filter_leaf (leaves[item->index], &filtered, flags);
      item->depth = self.paths.rungs.at[item->leaf.path].depth + (item->leaf.group != 0);
    }
  return self;
}

EmbCallOrder
emb_call_order_copy (const EmbCallOrder *self)
{
  EmbCallOrder copy = { emb_call_paths_copy (&self->paths) };

  emb_column_share (&copy.items, &self->items);
  return copy;
}

void
emb_call_order_clear (EmbCallOrder *self)
{
  emb_call_paths_clear (&self->paths);
  emb_column_clear (&self->items);
}
