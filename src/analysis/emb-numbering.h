/* Numbers the distinct (group, path) of a selection, from 1 and in the order in which they first occur. */
#pragma once

#include "analysis/emb-selection.h"

typedef enum
{
  EMB_GROUP_BY_COMM,    /* a group is one of the tasks with that name */
  EMB_GROUP_BY_THREAD,  /* a group is the task that the thread became last */
  EMB_GROUP_BY_PROCESS, /* the same for its main thread, if that was seen */
  EMB_GROUP_BY_CPU,
  EMB_GROUP_BY_LINE,    /* of the leaf */
  EMB_GROUP_BY_NOTHING, /* the one group is the task "none" */
} EmbGroupBy;

/* What stands in a leaf's `path`. */
typedef enum
{
  EMB_WITH_NOTHING,
  EMB_WITH_PATHS,
  EMB_WITH_STACKS
} EmbDetail;

typedef struct
{
  guint32 group;
  guint32 path;
} EmbLeaf;

typedef EMB_COLUMN (EmbLeaf) EmbLeaves;

typedef struct EmbNumbering EmbNumbering;

/* Gets one stretch of rows after another, on any thread. */
typedef struct
{
  /* Is called for each hand, and for all at once. Rows that are not selected have the number 0. @first and @n
   * are multiples of EMB_PACKED_BLOCK_LEN. */
  void (*take) (gsize first, const guint32 *numbers, gsize n, guint hand, gpointer data);
  gpointer data;
  guint n_hands;

  /* Says beforehand what no number exceeds. It may be NULL. */
  void (*make_room) (guint32 n_leaves, gpointer data);
} EmbNumbersTaker;

/* @model and @selection must outlive the result. */
EmbNumbering *emb_numbering_new (const EmbModel *model, const EmbSelection *selection, EmbGroupBy group_by,
                                 EmbDetail detail);

/* Numbers the selected rows, on all cores. */
void emb_numbering_add_rows (EmbNumbering *self, const EmbNumbersTaker *taker, GCancellable *cancellable);

/* Numbers something that is no row. Returns 0 if the filters drop its stack. */
guint32 emb_numbering_add (EmbNumbering *self, guint32 task, guint16 cpu, guint32 stack);

/* Frees @self. The leaf with the number 1 comes first. */
EmbLeaves emb_numbering_finish (EmbNumbering *self);

/* For each task, the task that stands for its group. */
guint32 *emb_dup_task_groups (const EmbModel *model, EmbGroupBy group_by);
