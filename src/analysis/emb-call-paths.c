#include "analysis/emb-call-paths.h"

#include "base/emb-map.h"
#include "base/emb-pages.h"

#define LOOKAHEAD 32
#define MAX_INSERTED 24 /* more callees than these are left to the library's sort */

/* One of the filtered paths. */
typedef struct
{
  guint32 function;
  guint32 next_sibling;
  union
  {
    guint32 first_child;
    guint32 sorted_path; /* once the children have been taken */
  };
} Link;

/* A filtered path whose caller has been sorted. */
typedef struct
{
  guint64 key; /* its depth and its rank, as a pair */
  guint32 link;
  guint32 parent;
} Callee;

typedef EMB_COLUMN (Callee) Callees;

static gint
compare_labels (gconstpointer a, gconstpointer b, gpointer data)
{
  const char *const *labels = data;

  return g_strcmp0 (labels[*(const guint32 *) a], labels[*(const guint32 *) b]);
}

static void
add_ranks (EmbCallPaths *self, const EmbModel *model)
{
  gsize n_functions = model->names.functions.len, n = n_functions + model->tasks.len;
  g_autofree const char **labels = g_new (const char *, n);
  g_autofree guint32 *order = g_new (guint32, n);

  for (guint32 id = 0; id < n; id++)
    {
      order[id] = id;
      labels[id] = id < n_functions ? model->names.functions.at[id].label
                                    : emb_task_get_label (&model->tasks.at[id - n_functions]);
    }
  g_qsort_with_data (order, (gint) n, sizeof *order, compare_labels, labels);
  self->n_ranks = n;
  self->function_ranks = g_atomic_rc_box_alloc (n * sizeof (guint32));
  self->task_ranks = self->function_ranks + n_functions;
  for (guint32 rank = 0; rank < n; rank++)
    self->function_ranks[order[rank]] = rank;
}

static Link *
dup_links (const EmbFilteredPaths *filtered)
{
  Link *links = emb_alloc_dense0 (filtered->paths.len * sizeof (Link));

  for (guint32 i = 1; i < filtered->paths.len; i++)
    {
      EmbPath path = filtered->paths.at[i];

      __builtin_prefetch (&links[filtered->paths.at[MIN (i + LOOKAHEAD, filtered->paths.len - 1)].parent]);
      if (emb_filtered_paths_get (filtered, i) != i)
        continue;
      links[i] = (Link){ path.function, links[path.parent].first_child };
      links[path.parent].first_child = i;
    }
  return links;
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
add_path (EmbCallPaths *self, guint32 parent, guint32 function, guint32 depth)
{
  emb_column_append (&self->sorted, (EmbPath){ parent, function });
  emb_packed_append (&self->depths.values, depth);
  return self->sorted.len - 1;
}

static inline gboolean
has_one_callee (const Link *links, guint32 link)
{
  return links[link].first_child != 0 && links[links[link].first_child].next_sibling == 0;
}

/* Makes @link a part of @path, which is at @depth. */
static inline void
take_callees (const EmbCallPaths *self, Link *links, guint32 link, guint32 path, guint32 depth,
              Callees *pending)
{
  for (guint32 child = links[link].first_child; child != 0; child = links[child].next_sibling)
    {
      __builtin_prefetch (&links[links[child].first_child]);
      emb_column_append (pending, (Callee){ emb_pair (depth + 1, self->function_ranks[links[child].function]),
                                            child, path });
    }
  links[link].sorted_path = path;
}

/* The callees that are pending ascend by key. Those at the top with equal keys are twins, and make one path.
 */
static void
sort_paths (EmbCallPaths *self, Link *links)
{
  Callees pending = { 0 };
  EmbColumn32 twins = { 0 };

  emb_column_append (&pending, (Callee){ 0 });
  while (pending.len > 0)
    {
      const Callee *top = &pending.at[--pending.len];
      guint32 depth = top->key >> 32, link = top->link;
      guint32 path = add_path (self, top->parent, links[link].function, depth);
      gsize n_others;

      for (twins.len = 0; pending.len > 0 && emb_column_last (&pending).key == top->key; pending.len--)
        emb_column_append (&twins, emb_column_last (&pending).link);

      /* Most paths have one callee, which need not wait. */
      while (twins.len == 0 && has_one_callee (links, link))
        {
          guint32 child = links[link].first_child;

          links[link].sorted_path = path;
          path = add_path (self, path, links[child].function, ++depth);
          link = child;
        }

      n_others = pending.len;
      take_callees (self, links, link, path, depth, &pending);
      for (gsize i = 0; i < twins.len; i++)
        take_callees (self, links, twins.at[i], path, depth, &pending);
      sort_callees (pending.at + n_others, pending.len - n_others);
    }
  emb_column_clear (&pending);
  emb_column_clear (&twins);
}

EmbCallPaths *
emb_call_paths_new (const EmbModel *model, const EmbCallPaths *source, const EmbStackFilters *filters,
                    guint32 **new_paths)
{
  EmbCallPaths *self = g_atomic_rc_box_new0 (EmbCallPaths);
  EmbFilteredPaths filtered = source != NULL ? emb_filter_other_paths (model, &source->sorted, filters)
                                             : emb_filter_paths (model, filters);
  g_autofree Link *links = dup_links (&filtered);
  gsize n_paths = filtered.paths.len;

  emb_column_clear (&filtered.paths);
  if (source != NULL)
    *self = (EmbCallPaths){ .function_ranks = g_atomic_rc_box_acquire (source->function_ranks),
                            .task_ranks = source->task_ranks,
                            .n_ranks = source->n_ranks };
  else
    add_ranks (self, model);
  emb_column_untyped_grow (&self->sorted.untyped, n_paths, sizeof (EmbPath));
  sort_paths (self, links);
  emb_depths_index (&self->depths);

  *new_paths = filtered.new_path != NULL ? filtered.new_path : g_new (guint32, n_paths);
  for (guint32 i = 0; i < n_paths; i++)
    {
      guint32 path = emb_filtered_paths_get (&filtered, i);

      (*new_paths)[i] = path != EMB_DROPPED_PATH ? links[path].sorted_path : path;
    }
  return self;
}

EmbCallPaths *
emb_call_paths_ref (EmbCallPaths *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbCallPaths *self = data;

  emb_column_clear (&self->sorted);
  emb_depths_clear (&self->depths);
  g_atomic_rc_box_release (self->function_ranks);
}

void
emb_call_paths_unref (EmbCallPaths *self)
{
  g_atomic_rc_box_release_full (self, clear);
}
