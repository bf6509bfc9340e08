#include "analysis/emb-stack-filter.h"

#include <glib/gi18n.h>

#include "base/emb-pages.h"
#include "base/emb-text.h"

static const char *
get_name (EmbFilterKind kind, const EmbModel *model, guint32 id)
{
  const EmbFunction *function = &model->names.functions.at[id];
  const char *path = model->binaries.at[function->binary].path;

  if (kind != EMB_FILTER_COLLAPSE_BINARY)
    return function->label;
  return path != NULL ? emb_path_get_name (path) : NULL;
}

EmbStackFilter
emb_stack_filter_for_function (EmbFilterKind kind, const EmbModel *model, guint32 function)
{
  return (EmbStackFilter){ kind, g_intern_string (get_name (kind, model, function)) };
}

static gboolean
is_aimed_at (const EmbStackFilter *self, const EmbModel *model, guint32 function)
{
  return g_strcmp0 (get_name (self->kind, model, function), self->name) == 0;
}

gboolean
emb_stack_filter_has_target (const EmbStackFilter *self, const EmbModel *model)
{
  for (guint32 id = 1; id < model->names.functions.len; id++)
    if (is_aimed_at (self, model, id))
      return TRUE;
  return FALSE;
}

char *
emb_stack_filter_describe (const EmbStackFilter *self)
{
  g_autofree char *name = emb_text_shorten_name (self->name);

  switch (self->kind)
    {
    case EMB_FILTER_FOCUS:
      return g_strdup_printf (_ ("Focus: %s"), name);
    case EMB_FILTER_MERGE:
      return g_strdup_printf (_ ("Merged: %s"), name);
    case EMB_FILTER_COLLAPSE_RECURSION:
      return g_strdup_printf (_ ("No recursion: %s"), name);
    case EMB_FILTER_COLLAPSE_BINARY:
      return g_strdup_printf (_ ("Collapsed: %s"), name);
    default:
      return g_strdup_printf (_ ("Dropped: %s"), name);
    }
}

gboolean
emb_stack_filters_equal (const EmbStackFilters *a, const EmbStackFilters *b)
{
  for (gsize i = 0; i < MIN (a->len, b->len); i++)
    if (a->at[i].kind != b->at[i].kind || a->at[i].name != b->at[i].name)
      return FALSE;
  return a->len == b->len;
}

void
emb_stack_filter_mark_targets (const EmbStackFilter *self, const EmbModel *model, guint8 *is_target)
{
  for (guint32 id = 1; id < model->names.functions.len; id++)
    is_target[id] |= is_aimed_at (self, model, id);
}

guint8 *
emb_paths_dup_mask (const EmbPath *paths, gsize n_paths, const guint8 *is_target)
{
  guint8 *mask = g_malloc0 (n_paths);

  for (gsize i = 1; i < n_paths; i++)
    mask[i] = is_target[paths[i].function] | mask[paths[i].parent];
  return mask;
}

/* One filter's pass over the paths. A path's parent precedes it, so one pass in order is enough. */
typedef struct
{
  EmbFilterKind kind;
  const guint8 *is_target; /* for each function */
  EmbPath *paths;
  guint32 *becomes;
  guint32 *outermost; /* for each path, where on it the target is first called, or 0 */
} Pass;

/* What the pass has made of a path that the last one left. */
static inline guint32
follow (const Pass *self, guint32 path)
{
  if (path == 0)
    return self->kind == EMB_FILTER_FOCUS ? EMB_DROPPED_PATH : 0;
  return path != EMB_DROPPED_PATH ? self->becomes[path] : path;
}

static inline guint32
keep (const Pass *self, guint32 path, guint32 parent)
{
  if (self->kind == EMB_FILTER_COLLAPSE_RECURSION)
    self->outermost[path] = self->is_target[self->paths[path].function] ? path : self->outermost[parent];
  if (self->paths[path].parent != parent)
    self->paths[path].parent = parent;
  return path;
}

static inline guint32
decide (const Pass *self, guint32 path)
{
  guint32 parent = follow (self, self->paths[path].parent);

  if (!self->is_target[self->paths[path].function])
    return parent == EMB_DROPPED_PATH ? parent : keep (self, path, parent);

  switch (self->kind)
    {
    case EMB_FILTER_FOCUS:
      return keep (self, path, parent == EMB_DROPPED_PATH ? 0 : parent);
    case EMB_FILTER_MERGE:
      return parent;
    case EMB_FILTER_COLLAPSE_RECURSION:
      return self->outermost[parent] != 0 ? self->outermost[parent] : keep (self, path, parent);
    case EMB_FILTER_COLLAPSE_BINARY:
      return self->is_target[self->paths[parent].function] ? parent : keep (self, path, parent);
    default:
      return EMB_DROPPED_PATH;
    }
}

static void
apply (EmbFilteredPaths *self, const EmbModel *model, const EmbStackFilter *filter)
{
  gsize n_paths = self->paths.len;
  g_autofree guint8 *is_target = g_malloc0 (model->names.functions.len);
  g_autofree guint32 *outermost =
      emb_alloc_dense0 ((filter->kind == EMB_FILTER_COLLAPSE_RECURSION ? n_paths : 1) * sizeof (guint32));
  Pass pass = { filter->kind, is_target, self->paths.at, self->new_path, outermost };

  emb_stack_filter_mark_targets (filter, model, is_target);
  pass.becomes[0] = follow (&pass, pass.becomes[0]);
  for (guint32 i = 1; i < n_paths; i++)
    pass.becomes[i] = pass.becomes[i] == i ? decide (&pass, i) : follow (&pass, pass.becomes[i]);
}

EmbFilteredPaths
emb_filter_paths (const EmbModel *model, const EmbStackFilters *filters)
{
  return emb_filter_other_paths (model, &model->names.paths, filters);
}

EmbFilteredPaths
emb_filter_other_paths (const EmbModel *model, const EmbPaths *paths, const EmbStackFilters *filters)
{
  EmbFilteredPaths self = { 0 };
  gboolean changes_parents = FALSE;

  for (gsize i = 0; i < filters->len; i++)
    changes_parents |= filters->at[i].kind != EMB_FILTER_DROP;
  if (changes_parents)
    emb_column_extend (&self.paths, paths->at, paths->len);
  else
    emb_column_share (&self.paths, paths);
  if (filters->len == 0)
    return self;

  self.new_path = emb_alloc_dense0 (self.paths.len * sizeof (guint32));
  for (guint32 i = 0; i < self.paths.len; i++)
    self.new_path[i] = i;
  for (gsize i = 0; i < filters->len; i++)
    apply (&self, model, &filters->at[i]);
  return self;
}

void
emb_filtered_paths_clear (EmbFilteredPaths *self)
{
  emb_column_clear (&self->paths);
  g_clear_pointer (&self->new_path, g_free);
}
