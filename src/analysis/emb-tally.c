#include "analysis/emb-tally.h"

#include "base/emb-map.h"

#define CANCEL_STEP 65536

guint32 *
emb_dup_task_groups (const EmbModel *model, EmbGroupBy group_by)
{
  g_auto (EmbMap) leaders = { 0 };
  guint32 *groups = g_new0 (guint32, model->tasks.len);

  for (gsize i = 0; i < model->tasks.len; i++)
    {
      guint32 id = group_by == EMB_GROUP_BY_THREAD ? model->tasks.len - 1 - i : i;
      const EmbTask *task = &model->tasks.at[id];
      guint64 key =
          group_by == EMB_GROUP_BY_THREAD ? (guint32) task->tid : (guintptr) emb_task_get_label (task);

      if (emb_map_get (&leaders, key) == 0)
        emb_map_set (&leaders, key, id + 1);
      groups[id] = emb_map_get (&leaders, key) - 1;
    }
  return groups;
}

EmbTally
emb_tally (const EmbModel *model, const EmbSelection *selection, EmbGroupBy group_by, gboolean with_paths,
           GCancellable *cancellable)
{
  const EmbRows *rows = &model->rows;
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (selection, model);
  g_autofree guint32 *task_groups = emb_dup_task_groups (model, group_by);
  /* Entries by number, from 1. Most paths occur in one group, which spares them the hash table. */
  g_autofree guint32 *first_of_path = g_new0 (guint32, with_paths ? model->names.paths.len : 1);
  g_auto (EmbMap) others = { 0 };
  EmbTally tally = { 0 };
  gsize first, end;

  emb_selection_get_rows (selection, model, &first, &end);
  for (gsize row = first; row < end && (row % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable));
       row++)
    {
      guint32 group, path, number;

      if ((selection->type != EMB_ANY_TYPE && rows->type.at[row] != selection->type)
          || !is_selected[rows->task.at[row]] || !emb_id_set_has (&selection->cpus, rows->cpu.at[row]))
        continue;

      group = group_by == EMB_GROUP_BY_CPU    ? rows->cpu.at[row]
              : group_by == EMB_GROUP_BY_TYPE ? rows->type.at[row]
                                              : task_groups[rows->task.at[row]];
      path = with_paths ? model->names.path_of_stack.at[emb_rows_get_stack (rows, row)] : 0;
      number = first_of_path[path];
      if (number != 0 && tally.at[number - 1].group != group)
        number = emb_map_get (&others, emb_pair (group, path));
      if (number == 0)
        {
          emb_column_append (&tally, (EmbTallyEntry){ .group = group, .path = path });
          number = tally.len;
          if (first_of_path[path] == 0)
            first_of_path[path] = number;
          else
            emb_map_set (&others, emb_pair (group, path), number);
        }
      emb_weight_add (&tally.at[number - 1].weight, (EmbWeight){ emb_rows_get_period (rows, row), 1 });
    }
  return tally;
}

static gint
compare_descending (gconstpointer a, gconstpointer b, gpointer unused)
{
  return emb_compare_keys (b, a, NULL);
}

void
emb_tally_sort (EmbTally *self)
{
  emb_column_sort (self, compare_descending, NULL);
}
