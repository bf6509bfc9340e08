#include "model/emb-path-sort.h"

#include "base/emb-map.h"
#include "base/emb-pages.h"
#include "base/emb-parallel.h"

#define LOOKAHEAD 32
#define MAX_INSERTED 24            /* more callees than these are left to the library's sort */
#define SHARE_SIZE ((gsize) 16384) /* of the nodes, for one core at a time */

/* A walk stops after so many paths, and leaves what is pending to up to so many others. */
#define WALK_LEN 2048
#define MAX_SEQUELS 16

/* A path before all are numbered. */
typedef struct
{
  guint32 walk, index;
} Spot;

/* One of the nodes. */
typedef struct
{
  guint32 function; /* or frame */
  union
  {
    struct
    {
      guint32 first_child, next_sibling;
    };
    Spot spot; /* once the children have been taken */
  };
} Link;

/* A call whose caller has its path. */
typedef struct
{
  guint64 key; /* its depth and its rank, as a pair */
  guint32 link;
  guint32 call; /* its function, or the index of that among the frames' */
  Spot parent;
} Callee;

/* These ascend by key. Those with equal keys are twins, and make one path. */
typedef EMB_COLUMN (Callee) Callees;

typedef struct
{
  Spot parent;
  guint32 function;
} Found;

/* Makes a stretch of the paths. Those of its sequels follow, one sequel after the other. */
typedef struct
{
  Callees pending;
  EMB_COLUMN (Found) paths;
  guint32 first_sequel, n_sequels;
  guint32 n_paths; /* with those of its sequels */
  guint32 first_path;
} Walk;

typedef struct
{
  EmbCallNodes tree;
  Link *links;
  EMB_COLUMN (Walk) walks;
  gsize first_walk; /* of those that are under way */
  EmbPaths paths;
  guint32 *path_of_node;
} Sorting;

static gint
compare_labels (gconstpointer a, gconstpointer b, gpointer data)
{
  const char *const *labels = data;

  return g_strcmp0 (labels[*(const guint32 *) a], labels[*(const guint32 *) b]);
}

guint32 *
emb_dup_name_ranks (const EmbModel *model, gboolean has_tasks)
{
  gsize n_functions = model->names.functions.len, n = n_functions + (has_tasks ? model->tasks.len : 0);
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

static inline guint32
get_stand_in (const Sorting *self, guint32 node)
{
  return self->tree.stand_ins != NULL ? self->tree.stand_ins[node] : node;
}

/* The order of siblings depends on the cores, but they are sorted later. */
static void
link_share (guint share, guint worker, gpointer data)
{
  const Sorting *self = data;
  const EmbPath *nodes = self->tree.nodes;

  for (guint32 i = MAX (share * SHARE_SIZE, 1), end = MIN ((share + 1) * SHARE_SIZE, self->tree.n_nodes);
       i < end; i++)
    {
      __builtin_prefetch (&self->links[nodes[MIN (i + LOOKAHEAD, end - 1)].parent], 1);
      if (get_stand_in (self, i) != i)
        continue;
      self->links[i].function = nodes[i].function;
      self->links[i].next_sibling =
          __atomic_exchange_n (&self->links[nodes[i].parent].first_child, i, __ATOMIC_RELAXED);
    }
}

static inline void
sort_callees (Callee *callees, gsize n)
{
  if (n > MAX_INSERTED)
    g_qsort_with_data (callees, (gint) n, sizeof *callees, emb_compare_keys, NULL);
  for (gsize i = 1; i < n && n <= MAX_INSERTED; i++)
    {
      Callee callee = callees[i];
      gsize at = i;

      for (; at > 0 && callees[at - 1].key > callee.key; at--)
        callees[at] = callees[at - 1];
      callees[at] = callee;
    }
}

static inline guint32
get_function (const Sorting *self, guint32 call)
{
  return self->tree.functions != NULL ? self->tree.functions[call] : call;
}

static inline void
add_callee (const Sorting *self, Callees *callees, guint32 depth, guint32 link, guint32 call, Spot parent)
{
  emb_column_append (
      callees, (Callee){ emb_pair (depth, self->tree.ranks[get_function (self, call)]), link, call, parent });
}

/* Makes @caller a part of the path at @spot. */
static inline void
take_callees (const Sorting *self, const Callee *caller, Spot spot, Callees *callees)
{
  const guint32 *ends = self->tree.functions_end;
  Link *links = self->links, *link = &links[caller->link];
  guint32 depth = (caller->key >> 32) + 1;

  if (ends != NULL && caller->call + 1 < ends[link->function])
    {
      add_callee (self, callees, depth, caller->link, caller->call + 1, spot);
      return;
    }
  for (guint32 child = link->first_child; child != 0; child = links[child].next_sibling)
    {
      __builtin_prefetch (&links[links[child].first_child]);
      add_callee (self, callees, depth, child,
                  ends != NULL ? ends[links[child].function - 1] : links[child].function, spot);
    }
  link->spot = spot;
}

static void
take_walk (guint index, guint worker, gpointer data)
{
  const Sorting *self = data;
  guint32 number = self->first_walk + index;
  Walk walk = self->walks.at[number];
  Callees *pending = &walk.pending, twins = { 0 };

  while (pending->len > 0 && walk.paths.len < WALK_LEN)
    {
      Callee top = pending->at[--pending->len];
      Spot spot = { number, walk.paths.len };
      gsize n_others;

      emb_column_append (&walk.paths,
                         (Found){ top.parent, top.link != 0 ? get_function (self, top.call) : 0 });
      for (twins.len = 0; pending->len > 0 && emb_column_last (pending).key == top.key; pending->len--)
        emb_column_append (&twins, emb_column_last (pending));
      n_others = pending->len;
      take_callees (self, &top, spot, pending);
      for (gsize i = 0; i < twins.len; i++)
        take_callees (self, &twins.at[i], spot, pending);
      sort_callees (pending->at + n_others, pending->len - n_others);
    }
  emb_column_clear (&twins);
  self->walks.at[number] = walk;
}

/* Twins stay together. */
static void
add_sequels (Sorting *self, guint32 number)
{
  Callees pending = self->walks.at[number].pending;
  gsize first_sequel = self->walks.len, share = (pending.len + MAX_SEQUELS - 1) / MAX_SEQUELS;

  for (gsize end = pending.len, first; end > 0; end = first)
    {
      for (first = end - MIN (share, end); first > 0 && pending.at[first - 1].key == pending.at[first].key;)
        first--;
      emb_column_append (&self->walks, (Walk){ 0 });
      emb_column_extend (&emb_column_last (&self->walks).pending, pending.at + first, end - first);
    }
  self->walks.at[number].first_sequel = first_sequel;
  self->walks.at[number].n_sequels = self->walks.len - first_sequel;
  emb_column_clear (&self->walks.at[number].pending);
}

static void
walk_all (Sorting *self)
{
  emb_column_pad (&self->walks, 1);
  emb_column_pad (&self->walks.at[0].pending, 1);
  for (gsize end; self->first_walk < (end = self->walks.len);)
    {
      emb_parallel_for (end - self->first_walk, take_walk, self);
      while (self->first_walk < end)
        add_sequels (self, self->first_walk++);
    }
}

static void
place_walks (Sorting *self)
{
  Walk *walks = self->walks.at;

  for (gsize number = self->walks.len; number-- > 0;)
    {
      Walk *walk = &walks[number];

      walk->n_paths = walk->paths.len;
      for (guint32 i = 0; i < walk->n_sequels; i++)
        walk->n_paths += walks[walk->first_sequel + i].n_paths;
    }
  for (const Walk *walk = walks; walk < walks + self->walks.len; walk++)
    for (guint32 i = 0, next = walk->first_path + walk->paths.len; i < walk->n_sequels; i++)
      {
        walks[walk->first_sequel + i].first_path = next;
        next += walks[walk->first_sequel + i].n_paths;
      }
}

static inline guint32
get_path (const Sorting *self, Spot spot)
{
  return self->walks.at[spot.walk].first_path + spot.index;
}

static void
number_nodes (guint share, guint worker, gpointer data)
{
  const Sorting *self = data;

  for (gsize i = share * SHARE_SIZE; i < MIN ((share + 1) * SHARE_SIZE, self->tree.n_nodes); i++)
    {
      guint32 node = get_stand_in (self, i);

      self->path_of_node[i] = node != EMB_DROPPED_PATH ? get_path (self, self->links[node].spot) : node;
    }
}

static void
number_paths (guint number, guint worker, gpointer data)
{
  const Sorting *self = data;
  Walk *walk = &self->walks.at[number];

  for (gsize i = 0; i < walk->paths.len; i++)
    self->paths.at[walk->first_path + i] =
        (EmbPath){ get_path (self, walk->paths.at[i].parent), walk->paths.at[i].function };
  emb_column_clear (&walk->paths);
}

EmbPaths
emb_sort_paths (const EmbCallNodes *tree, guint32 *path_of_node)
{
  Sorting self = { *tree, emb_alloc_dense0 (tree->n_nodes * sizeof (Link)), .path_of_node = path_of_node };
  guint n_shares = (tree->n_nodes + SHARE_SIZE - 1) / SHARE_SIZE;

  emb_parallel_for (n_shares, link_share, &self);
  walk_all (&self);
  place_walks (&self);
  emb_parallel_for (n_shares, number_nodes, &self);
  g_free (self.links);

  emb_column_add (&self.paths, self.walks.at[0].n_paths);
  emb_parallel_for (self.walks.len, number_paths, &self);
  emb_column_clear (&self.walks);
  return self.paths;
}
