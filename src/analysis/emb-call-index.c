#include "analysis/emb-call-index.h"

#include <stdlib.h>

#include "base/emb-parallel.h"

#define PART_SIZE 65536
#define NO_RANK G_MAXUINT32

typedef struct
{
  guint32 group; /* a task that stands for its name */
  guint32 path;
} Entry;

/* A filtered path, in an array that is depth first with siblings by name. */
typedef struct
{
  guint32 function;
  guint32 parent;
  guint32 end;
} Place;

typedef struct
{
  guint32 group;
  guint32 place;
  guint32 entry;
} Leaf;

typedef EMB_COLUMN (Leaf) Leaves;

struct EmbCallIndex
{
  EmbModel *model;
  gint type;
  EMB_COLUMN (Entry) entries; /* 0 takes the rows of other events */
  EmbColumn32 entry_of_row;

  EmbStackFilters filters;
  gboolean merges_threads;
  guint32 *ranks; /* for each function and then each task, how many of both come before it by name */
  Place *places;
  Leaves leaves;
  gsize max_nodes;
};

/* Turns counts, each stored one beyond its key, into the index at which each key starts. */
static void
accumulate (guint32 *starts, gsize n_keys)
{
  for (gsize key = 0; key < n_keys; key++)
    starts[key + 1] += starts[key];
}

static void
look_paths_up (guint part, guint worker, gpointer data)
{
  EmbCallIndex *self = data;
  const EmbModel *model = self->model;

  for (gsize row = (gsize) part * PART_SIZE; row < MIN ((part + 1UL) * PART_SIZE, self->entry_of_row.len);
       row++)
    self->entry_of_row.at[row] = model->names.path_of_stack.at[emb_rows_get_stack (&model->rows, row)];
}

/* The rows of the event, with those of each group together. @ends gets where each group's end. */
static guint32 *
dup_rows_by_group (const EmbCallIndex *self, guint32 *ends)
{
  const EmbRows *rows = &self->model->rows;
  g_autofree guint32 *groups = emb_dup_task_groups (self->model, EMB_GROUP_BY_COMM);
  guint32 *sorted = g_new0 (guint32, rows->time.len + 1);

  for (gsize row = 0; row < rows->time.len; row++)
    if (emb_rows_get_type (rows, row) == self->type)
      ends[groups[emb_rows_get_task (rows, row)] + 1]++;
  accumulate (ends, self->model->tasks.len);
  for (gsize row = 0; row < rows->time.len; row++)
    if (emb_rows_get_type (rows, row) == self->type)
      sorted[ends[groups[emb_rows_get_task (rows, row)]]++] = row;
    else
      self->entry_of_row.at[row] = 0;
  return sorted;
}

static void
number_entries (EmbCallIndex *self)
{
  const EmbModel *model = self->model;
  g_autofree guint32 *ends = g_new0 (guint32, model->tasks.len + 1);
  g_autofree guint32 *entry_of_path = g_new0 (guint32, model->names.paths.len);
  g_autofree guint32 *rows = NULL;
  gsize i = 0;

  emb_column_pad (&self->entry_of_row, model->rows.time.len);
  emb_parallel_for ((model->rows.time.len + PART_SIZE - 1) / PART_SIZE, look_paths_up, self);
  rows = dup_rows_by_group (self, ends);

  emb_column_pad (&self->entries, 1);
  for (guint32 group = 0; group < model->tasks.len; group++)
    for (gsize first_entry = self->entries.len; i < ends[group]; i++)
      {
        guint32 path = self->entry_of_row.at[rows[i]];

        if (entry_of_path[path] < first_entry)
          {
            entry_of_path[path] = self->entries.len;
            emb_column_append (&self->entries, (Entry){ group, path });
          }
        self->entry_of_row.at[rows[i]] = entry_of_path[path];
      }
}

static gint
compare_labels (gconstpointer a, gconstpointer b, gpointer data)
{
  const char *const *labels = data;

  return g_strcmp0 (labels[*(const guint32 *) a], labels[*(const guint32 *) b]);
}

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

static guint32 *
dup_paths_by_name (const EmbCallIndex *self, const EmbPath *paths, gsize n_paths)
{
  const guint32 *ranks = self->ranks;
  gsize n_ranks = self->model->names.functions.len + self->model->tasks.len;
  g_autofree guint32 *starts = g_new0 (guint32, n_ranks + 1);
  guint32 *sorted = g_new0 (guint32, n_paths);

  for (gsize path = 1; path < n_paths; path++)
    starts[ranks[paths[path].function] + 1]++;
  accumulate (starts, n_ranks);
  for (gsize path = 1; path < n_paths; path++)
    sorted[starts[ranks[paths[path].function]]++] = path;
  return sorted;
}

/* Returns the place of each path. A path's parent precedes it, so no pass needs to follow links. */
static guint32 *
place_paths (EmbCallIndex *self, const EmbPath *paths, gsize n_paths)
{
  g_autofree guint32 *by_name = dup_paths_by_name (self, paths, n_paths);
  g_autofree guint32 *n_below = g_new0 (guint32, n_paths);
  g_autofree guint32 *n_placed_below = g_new0 (guint32, n_paths);
  guint32 *place_of_path = g_new0 (guint32, n_paths);

  for (gsize path = n_paths - 1; path > 0; path--)
    n_below[paths[path].parent] += n_below[path] + 1;
  for (gsize i = 0; i + 1 < n_paths; i++)
    {
      guint32 path = by_name[i], parent = paths[path].parent;

      place_of_path[path] = n_placed_below[parent] + 1;
      n_placed_below[parent] += n_below[path] + 1;
    }

  self->places = g_new (Place, n_paths);
  self->places[0] = (Place){ .end = n_paths };
  for (gsize path = 1; path < n_paths; path++)
    {
      guint32 parent = place_of_path[paths[path].parent], place = place_of_path[path] += parent;

      self->places[place] = (Place){ paths[path].function, parent, place + n_below[path] + 1 };
    }
  return place_of_path;
}

/* A stable counting sort, by place or, given their ranks, by group. */
static void
sort_leaves (Leaves *leaves, const guint32 *group_ranks, gsize n_keys)
{
  g_autofree guint32 *starts = g_new0 (guint32, n_keys + 1);
  Leaves sorted = { 0 };

  emb_column_pad (&sorted, leaves->len);
  for (gsize i = 0; i < leaves->len; i++)
    starts[(group_ranks != NULL ? group_ranks[leaves->at[i].group] : leaves->at[i].place) + 1]++;
  accumulate (starts, n_keys);
  for (gsize i = 0; i < leaves->len; i++)
    sorted.at[starts[group_ranks != NULL ? group_ranks[leaves->at[i].group] : leaves->at[i].place]++] =
        leaves->at[i];
  emb_column_clear (leaves);
  *leaves = sorted;
}

/* How many nodes the tree of all rows has. */
static gsize
count_nodes (const EmbCallIndex *self)
{
  gsize n = 1;

  for (const Leaf *leaf = self->leaves.at; leaf < self->leaves.at + self->leaves.len; leaf++)
    {
      gboolean begins_group = leaf == self->leaves.at || leaf[-1].group != leaf->group;

      n += begins_group;
      for (guint32 place = leaf->place; place > (begins_group ? 0 : leaf[-1].place);
           place = self->places[place].parent)
        n++;
    }
  return n;
}

static void
list_leaves (EmbCallIndex *self)
{
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (self->model, &self->filters);
  g_autofree guint32 *place_of_path = place_paths (self, filtered.paths.at, filtered.paths.len);
  gsize n_functions = self->model->names.functions.len;

  for (guint32 i = 1; i < self->entries.len; i++)
    {
      guint32 path = emb_filtered_paths_get (&filtered, self->entries.at[i].path);

      if (path != EMB_DROPPED_PATH)
        emb_column_append (&self->leaves, (Leaf){ self->merges_threads ? 0 : self->entries.at[i].group,
                                                  place_of_path[path], i });
    }
  sort_leaves (&self->leaves, NULL, filtered.paths.len);
  sort_leaves (&self->leaves, self->ranks + n_functions, n_functions + self->model->tasks.len);
  self->max_nodes = count_nodes (self);
}

EmbCallIndex *
emb_call_index_new (EmbModel *model, const EmbSelection *selection, gboolean merges_threads,
                    EmbCallIndex *previous)
{
  gboolean has_same_rows = previous != NULL && previous->model == model && previous->type == selection->type;
  EmbCallIndex *self;

  if (has_same_rows && previous->merges_threads == merges_threads
      && emb_stack_filters_equal (&previous->filters, &selection->filters))
    return g_atomic_rc_box_acquire (previous);

  self = g_atomic_rc_box_new0 (EmbCallIndex);
  *self = (EmbCallIndex){ emb_model_ref (model), selection->type, .merges_threads = merges_threads };
  emb_column_share (&self->filters, &selection->filters);
  if (has_same_rows)
    {
      emb_column_share (&self->entries, &previous->entries);
      emb_column_share (&self->entry_of_row, &previous->entry_of_row);
    }
  else
    number_entries (self);
  self->ranks = dup_ranks (model);
  list_leaves (self);
  return self;
}

static void
clear (gpointer data)
{
  EmbCallIndex *self = data;

  emb_column_clear (&self->entries);
  emb_column_clear (&self->entry_of_row);
  emb_column_clear (&self->filters);
  emb_column_clear (&self->leaves);
  g_free (self->ranks);
  g_free (self->places);
  emb_model_unref (self->model);
}

void
emb_call_index_unref (EmbCallIndex *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

static EmbWeight *
weigh_entries (const EmbCallIndex *self, const EmbSelection *selection)
{
  const EmbModel *model = self->model;
  const EmbRows *rows = &model->rows;
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (selection, model);
  gboolean has_all = emb_selection_has_all_tasks (selection) && selection->cpus.len == 0;
  EmbWeight *weights = g_new0 (EmbWeight, self->entries.len);
  gsize first, end;

  emb_selection_get_rows (selection, model, &first, &end);
  for (gsize row = first; row < end; row++)
    if (has_all
        || (is_selected[emb_rows_get_task (rows, row)]
            && emb_id_set_has (&selection->cpus, emb_rows_get_cpu (rows, row))))
      {
        guint64 period = emb_rows_get_period (rows, row);

        emb_weight_add (&weights[self->entry_of_row.at[row]],
                        (EmbWeight){ period, model->info.is_aggregated ? period : 1 });
      }
  return weights;
}

typedef struct
{
  const EmbCallIndex *index;
  EmbCallGrowth nodes;
  guint32 place; /* of the open node, in a top-down tree */
  guint32 group;
  EmbColumn32 calls;
} Growth;

static inline void
close_place (Growth *self)
{
  emb_call_growth_close (&self->nodes);
  self->place = self->index->places[self->place].parent;
}

static void
add_leaf (Growth *self, const Leaf *leaf, EmbWeight weight)
{
  const EmbModel *model = self->index->model;
  const Place *places = self->index->places;

  if (leaf->group != self->group)
    {
      while (self->nodes.node != 0)
        close_place (self);
      self->group = leaf->group;
      if (leaf->group != 0)
        emb_call_growth_open (&self->nodes, emb_task_get_label (&model->tasks.at[leaf->group]), 0);
    }
  while (leaf->place >= places[self->place].end)
    close_place (self);

  for (guint32 place = leaf->place; place != self->place; place = places[place].parent)
    emb_column_append (&self->calls, places[place].function);
  for (; self->calls.len > 0; self->calls.len--)
    emb_call_growth_open (&self->nodes, model->names.functions.at[emb_column_last (&self->calls)].label,
                          emb_column_last (&self->calls));
  self->place = leaf->place;
  emb_call_growth_add (&self->nodes, weight);
}

/* A leaf on its way from the innermost function to the thread's name. */
typedef struct
{
  guint32 rank; /* of what comes next, or NO_RANK */
  Leaf leaf;
} Climber;

typedef struct
{
  Climber *first, *end;
} Party;

static gint
compare_climbers (gconstpointer a, gconstpointer b)
{
  return EMB_COMPARE (((const Climber *) a)->rank, ((const Climber *) b)->rank);
}

static inline Party
line_up (const EmbCallIndex *self, Climber *first, Climber *end)
{
  gboolean is_sorted = TRUE;

  for (Climber *climber = first; climber < end; climber++)
    {
      const Leaf *leaf = &climber->leaf;

      climber->rank = leaf->place != 0   ? self->ranks[self->places[leaf->place].function]
                      : leaf->group != 0 ? self->ranks[self->model->names.functions.len + leaf->group]
                                         : NO_RANK;
      is_sorted &= climber == first || climber[-1].rank <= climber->rank;
    }
  if (!is_sorted)
    qsort (first, end - first, sizeof *first, compare_climbers);
  return (Party){ first, end };
}

/* Opens the node that the first of @party go to, and returns those. */
static Party
split_party (Growth *self, Party *party)
{
  const EmbModel *model = self->index->model;
  const Place *places = self->index->places;
  Climber *first = party->first;
  guint32 function = places[first->leaf.place].function;

  emb_call_growth_open (&self->nodes,
                        first->leaf.place != 0 ? model->names.functions.at[function].label
                                               : emb_task_get_label (&model->tasks.at[first->leaf.group]),
                        function);
  for (; party->first < party->end && party->first->rank == first->rank; party->first++)
    if (party->first->leaf.place != 0)
      party->first->leaf.place = places[party->first->leaf.place].parent;
    else
      party->first->leaf.group = 0;
  return line_up (self->index, first, party->first);
}

static gboolean
is_empty (EmbWeight weight)
{
  return (weight.n_samples | weight.period) == 0;
}

/* Each open node has the party of leaves that pass through it, which splits wherever their callers differ. */
static void
grow_inverted (Growth *self, const EmbWeight *weights, GCancellable *cancellable)
{
  const Leaves *leaves = &self->index->leaves;
  g_autofree Climber *climbers = g_new (Climber, leaves->len + 1);
  EMB_COLUMN (Party) parties = { 0 };
  gsize n = 0;

  for (gsize i = 0; i < leaves->len; i++)
    if (!is_empty (weights[leaves->at[i].entry]))
      climbers[n++].leaf = leaves->at[i];
  emb_column_append (&parties, line_up (self->index, climbers, climbers + n));

  for (n = 0; parties.len > 0 && (n % PART_SIZE != 0 || !g_cancellable_is_cancelled (cancellable)); n++)
    {
      Party *party = &emb_column_last (&parties);

      if (party->first < party->end && party->first->rank != NO_RANK)
        {
          Party part = split_party (self, party);

          emb_column_append (&parties, part);
          continue;
        }
      for (; party->first < party->end; party->first++)
        emb_call_growth_add (&self->nodes, weights[party->first->leaf.entry]);
      if (--parties.len > 0)
        emb_call_growth_close (&self->nodes);
    }
  emb_column_clear (&parties);
}

EmbCallTree *
emb_call_index_dup_tree (const EmbCallIndex *self, const EmbSelection *selection, gboolean is_inverted,
                         GCancellable *cancellable)
{
  g_autofree EmbWeight *weights = weigh_entries (self, selection);
  Growth growth = { self, emb_call_growth_begin (self->model, is_inverted, self->max_nodes) };

  if (is_inverted)
    grow_inverted (&growth, weights, cancellable);
  else
    for (gsize i = 0; i < self->leaves.len; i++)
      if (!is_empty (weights[self->leaves.at[i].entry]))
        add_leaf (&growth, &self->leaves.at[i], weights[self->leaves.at[i].entry]);
  emb_column_clear (&growth.calls);
  return emb_call_growth_finish (&growth.nodes, cancellable);
}
