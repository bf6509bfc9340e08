#include "analysis/emb-tally.h"

#include "base/emb-map.h"

#define CANCEL_STEP 65536

static guint64
get_task_key (const EmbTask *task, EmbGroupBy group_by)
{
  return group_by == EMB_GROUP_BY_THREAD ? (guint32) task->tid : (guintptr) emb_task_get_label (task);
}

guint32 *
emb_dup_task_groups (const EmbModel *model, EmbGroupBy group_by)
{
  const EmbTask *tasks = model->tasks.at;
  g_auto (EmbMap) leaders = { 0 }; /* by number, from 1 */
  guint32 *groups = g_new0 (guint32, model->tasks.len);

  if (group_by == EMB_GROUP_BY_NOTHING)
    return groups;
  for (guint32 id = 0; id < model->tasks.len; id++)
    {
      guint32 leader = emb_map_get (&leaders, get_task_key (&tasks[id], group_by));

      if (leader == 0 || tasks[id].serial > tasks[leader - 1].serial)
        emb_map_set (&leaders, get_task_key (&tasks[id], group_by), id + 1);
    }
  for (guint32 id = 0; id < model->tasks.len; id++)
    groups[id] = emb_map_get (&leaders, get_task_key (&tasks[id], group_by)) - 1;
  return groups;
}

static guint32
get_group (const EmbModel *model, gsize row, EmbGroupBy group_by, const guint32 *task_groups)
{
  switch (group_by)
    {
    case EMB_GROUP_BY_CPU:
      return model->rows.cpu.at[row];
    case EMB_GROUP_BY_TYPE:
      return model->rows.type.at[row];
    case EMB_GROUP_BY_LINE:
      return emb_model_get_line (model, emb_rows_get_stack (&model->rows, row)) - model->names.lines.at;
    default:
      return task_groups[model->rows.task.at[row]];
    }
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
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (model, &selection->filters);
  EmbTally tally = { 0 };
  gsize first, end;

  emb_selection_get_rows (selection, model, &first, &end);
  for (gsize row = first; row < end && (row % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable));
       row++)
    {
      guint64 period = emb_rows_get_period (rows, row);
      guint32 group, path, number;

      if ((selection->type != EMB_ANY_TYPE && rows->type.at[row] != selection->type)
          || !is_selected[rows->task.at[row]] || !emb_id_set_has (&selection->cpus, rows->cpu.at[row])
          || !emb_filtered_paths_keep_stack (&filtered, model, emb_rows_get_stack (rows, row)))
        continue;

      group = get_group (model, row, group_by, task_groups);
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
      emb_weight_add (&tally.at[number - 1].weight,
                      (EmbWeight){ period, model->info.is_aggregated ? period : 1 });
    }
  return tally;
}

EmbTally
emb_tally_running (const EmbModel *model, const EmbSelection *selection)
{
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (selection, model);
  g_autofree guint32 *threads = emb_dup_task_groups (model, EMB_GROUP_BY_THREAD);
  g_autofree EmbWeight *weights = g_new0 (EmbWeight, model->tasks.len);
  EmbTally tally = { 0 };

  for (gint32 index = 0; index < (gint32) model->cpus.len; index++)
    {
      const EmbCpu *cpu = &model->cpus.at[index];

      if (!emb_id_set_has (&selection->cpus, index))
        continue;
      for (gsize i = emb_periods_find (&cpu->busy, selection->start_ns);
           i < cpu->task.len && cpu->busy.start.at[i] < selection->end_ns; i++)
        {
          guint64 start_ns = MAX (cpu->busy.start.at[i], selection->start_ns),
                  end_ns = emb_periods_get_end (&cpu->busy, i);

          if (is_selected[cpu->task.at[i]])
            emb_weight_add (&weights[threads[cpu->task.at[i]]],
                            (EmbWeight){ MIN (end_ns, selection->end_ns) - start_ns, 1 });
        }
    }
  for (guint32 task = 0; task < model->tasks.len; task++)
    if (weights[task].n_samples > 0)
      emb_column_append (&tally, (EmbTallyEntry){ weights[task], task, 0 });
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
