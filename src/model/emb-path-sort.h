/* Makes paths of a tree of calls, on all cores: each path only once, and numbered depth first with the last
 * name first. */
#pragma once

#include "model/emb-model.h"

typedef struct
{
  const EmbPath *nodes; /* each after its parent; the first is the root */
  gsize n_nodes;
  const guint32 *ranks; /* from emb_dup_name_ranks() */

  /* Unless these are NULL, a node has a frame in place of its function. Frame i has at least one function:
   * those from functions_end[i - 1] up to functions_end[i], outermost first. */
  const guint32 *functions, *functions_end;

  /* Unless this is NULL, only the nodes that stand for themselves are in the tree. Any other has the path of
   * the one that it names, or EMB_DROPPED_PATH if it names that. */
  const guint32 *stand_ins;
} EmbCallNodes;

/* For each function, and with @has_tasks then for each task: how many of these come before it by name. */
guint32 *emb_dup_name_ranks (const EmbModel *model, gboolean has_tasks);

/* Fills in @path_of_node. */
EmbPaths emb_sort_paths (const EmbCallNodes *tree, guint32 *path_of_node);
