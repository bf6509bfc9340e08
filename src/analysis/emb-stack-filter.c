#include "analysis/emb-stack-filter.h"

#include <glib/gi18n.h>

#include "base/emb-text.h"
#include "base/emb-trie.h"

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

/* One filter's pass over the paths. A path's parent precedes it, so one pass in order is enough. */
typedef struct
{
  EmbFilterKind kind;
  guint8 *is_target; /* for each function */
  EmbFilteredPaths result;
  EmbTrie children;
  EmbColumn32 outermost; /* for each new path, where on it the target is first called, or 0 */
} Pass;

static guint32
extend (Pass *self, guint32 parent, guint32 function)
{
  guint32 path = emb_trie_intern (&self->children, &self->result.paths, parent, function);
  guint32 outermost = self->outermost.at[parent];

  if (path == self->outermost.len)
    emb_column_append (&self->outermost, outermost == 0 && self->is_target[function] ? path : outermost);
  return path;
}

/* What a call of @function makes of the new path @parent. */
static guint32
add_call (Pass *self, guint32 parent, guint32 function)
{
  if (!self->is_target[function])
    return parent == EMB_DROPPED_PATH ? parent : extend (self, parent, function);

  switch (self->kind)
    {
    case EMB_FILTER_FOCUS:
      return extend (self, parent == EMB_DROPPED_PATH ? 0 : parent, function);
    case EMB_FILTER_MERGE:
      return parent;
    case EMB_FILTER_COLLAPSE_RECURSION:
      return self->outermost.at[parent] != 0 ? self->outermost.at[parent] : extend (self, parent, function);
    default:
      return self->is_target[self->result.paths.at[parent].function] ? parent
                                                                     : extend (self, parent, function);
    }
}

static void
reshape (Pass *self, const EmbFilteredPaths *before, guint32 *becomes)
{
  emb_column_pad (&self->result.paths, 1);
  emb_column_pad (&self->outermost, 1);
  becomes[0] = self->kind == EMB_FILTER_FOCUS ? EMB_DROPPED_PATH : 0;
  for (gsize i = 1; i < before->paths.len; i++)
    becomes[i] = add_call (self, becomes[before->paths.at[i].parent], before->paths.at[i].function);
  emb_trie_clear (&self->children);
  emb_column_clear (&self->outermost);
}

/* The paths stay as they are, though nothing leads to some. */
static void
drop (Pass *self, const EmbFilteredPaths *before, guint32 *becomes)
{
  const EmbPath *paths = before->paths.at;

  emb_column_share (&self->result.paths, &before->paths);
  for (guint32 i = 1; i < before->paths.len; i++)
    becomes[i] = self->is_target[paths[i].function] || becomes[paths[i].parent] == EMB_DROPPED_PATH
                     ? EMB_DROPPED_PATH
                     : i;
}

static EmbFilteredPaths
apply (const EmbModel *model, const EmbFilteredPaths *before, const EmbStackFilter *filter)
{
  g_autofree guint8 *is_target = g_malloc0 (model->names.functions.len);
  g_autofree guint32 *becomes = g_new0 (guint32, before->paths.len);
  Pass pass = { filter->kind, is_target };

  for (guint32 id = 1; id < model->names.functions.len; id++)
    is_target[id] = is_aimed_at (filter, model, id);
  (filter->kind == EMB_FILTER_DROP ? drop : reshape) (&pass, before, becomes);

  pass.result.new_path = g_new (guint32, model->names.paths.len);
  for (guint32 i = 0; i < model->names.paths.len; i++)
    {
      guint32 path = emb_filtered_paths_get (before, i);

      pass.result.new_path[i] = path != EMB_DROPPED_PATH ? becomes[path] : path;
    }
  return pass.result;
}

EmbFilteredPaths
emb_filter_paths (const EmbModel *model, const EmbStackFilters *filters)
{
  EmbFilteredPaths self = { 0 };

  emb_column_share (&self.paths, &model->names.paths);
  for (gsize i = 0; i < filters->len; i++)
    {
      g_auto (EmbFilteredPaths) before = self;

      self = apply (model, &before, &filters->at[i]);
    }
  return self;
}

void
emb_filtered_paths_clear (EmbFilteredPaths *self)
{
  emb_column_clear (&self->paths);
  g_clear_pointer (&self->new_path, g_free);
}
