/* Filters that drop stacks or reshape them. They apply in order, each to what the last one left.
 *
 * They go by name, so they hold when names are found anew, and in another recording of the same program. */
#pragma once

#include "model/emb-model.h"

typedef enum
{
  EMB_FILTER_FOCUS,              /* keeps the stacks with the function, from its outermost call on */
  EMB_FILTER_MERGE,              /* takes the function out; its caller gets its cost and its calls */
  EMB_FILTER_COLLAPSE_RECURSION, /* takes out what lies between the function and its inner calls */
  EMB_FILTER_COLLAPSE_BINARY, /* of each run of the binary's functions, keeps the one that was called first */
  EMB_FILTER_DROP,            /* drops the stacks with the function */
  EMB_N_FILTER_KINDS
} EmbFilterKind;

typedef struct
{
  EmbFilterKind kind;
  const char *name; /* a function's label or a binary's file name, from g_intern_string() */
} EmbStackFilter;

typedef EMB_COLUMN (EmbStackFilter) EmbStackFilters;

EmbStackFilter emb_stack_filter_for_function (EmbFilterKind kind, const EmbModel *model, guint32 function);

gboolean emb_stack_filter_has_target (const EmbStackFilter *self, const EmbModel *model);

/* "Focus: parse" */
char *emb_stack_filter_describe (const EmbStackFilter *self);

gboolean emb_stack_filters_equal (const EmbStackFilters *a, const EmbStackFilters *b);

/* Sets @is_target for each function that the filter is aimed at. */
void emb_stack_filter_mark_targets (const EmbStackFilter *self, const EmbModel *model, guint8 *is_target);

/* For each path, whether any function on it has @is_target set. */
guint8 *emb_paths_dup_mask (const EmbPath *paths, gsize n_paths, const guint8 *is_target);

/* The model's paths as the filters leave them. Each keeps its index and its function, but may get another
 * parent, or give way to an ancestor. Two that remain may have the same calls. */
typedef struct
{
  EmbPaths paths;
  guint32 *new_path; /* for each: itself if it remains; NULL if there are no filters */
} EmbFilteredPaths;

EmbFilteredPaths emb_filter_paths (const EmbModel *model, const EmbStackFilters *filters);
/* The same for other @paths of the model's functions. */
EmbFilteredPaths emb_filter_other_paths (const EmbModel *model, const EmbPaths *paths,
                                         const EmbStackFilters *filters);

void emb_filtered_paths_clear (EmbFilteredPaths *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbFilteredPaths, emb_filtered_paths_clear)

/* What becomes of one of the model's paths: an index into `paths`, or EMB_DROPPED_PATH. */
static inline guint32
emb_filtered_paths_get (const EmbFilteredPaths *self, guint32 path)
{
  return self->new_path != NULL ? self->new_path[path] : path;
}

static inline gboolean
emb_filtered_paths_keep_stack (const EmbFilteredPaths *self, const EmbModel *model, guint32 stack)
{
  return self->new_path == NULL || self->new_path[model->names.path_of_stack.at[stack]] != EMB_DROPPED_PATH;
}
