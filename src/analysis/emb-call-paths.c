#include "analysis/emb-call-paths.h"

#include "model/emb-path-sort.h"

static void
add_ranks (EmbCallPaths *self, const EmbModel *model)
{
  g_autofree guint32 *ranks = emb_dup_name_ranks (model, TRUE);

  self->n_ranks = model->names.functions.len + model->tasks.len;
  self->function_ranks = g_atomic_rc_box_dup (self->n_ranks * sizeof *ranks, ranks);
  self->task_ranks = self->function_ranks + model->names.functions.len;
}

/* Returns what has become of each path. */
static guint32 *
sort_filtered (EmbCallPaths *self, EmbFilteredPaths filtered)
{
  guint32 *new_paths = g_new (guint32, filtered.paths.len);

  self->sorted = emb_sort_paths (&(EmbCallNodes){ filtered.paths.at, filtered.paths.len, self->function_ranks,
                                                  .stand_ins = filtered.new_path },
                                 new_paths);
  emb_filtered_paths_clear (&filtered);
  return new_paths;
}

static void
add_depths (EmbCallPaths *self)
{
  g_autofree guint32 *depths = g_new0 (guint32, self->sorted.len);

  for (gsize i = 0; i < self->sorted.len; i++)
    {
      depths[i] = depths[self->sorted.at[i].parent] + (i > 0);
      emb_packed_append (&self->depths.values, depths[i]);
    }
  emb_depths_index (&self->depths);
}

EmbCallPaths *
emb_call_paths_new (const EmbModel *model, const EmbCallPaths *source, const EmbStackFilters *filters,
                    guint32 **new_paths)
{
  EmbCallPaths *self = g_atomic_rc_box_new0 (EmbCallPaths);

  if (source != NULL)
    *self = (EmbCallPaths){ .function_ranks = g_atomic_rc_box_acquire (source->function_ranks),
                            .task_ranks = source->task_ranks,
                            .n_ranks = source->n_ranks };
  else
    add_ranks (self, model);

  *new_paths = NULL;
  if (source != NULL)
    *new_paths = sort_filtered (self, emb_filter_other_paths (model, &source->sorted, filters));
  else if (filters->len > 0 || !model->names.are_paths_sorted)
    *new_paths = sort_filtered (self, emb_filter_paths (model, filters));
  else
    emb_column_share (&self->sorted, &model->names.paths);
  add_depths (self);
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
