#include "analysis/emb-tally.h"

#include "analysis/emb-measure.h"
#include "base/emb-map.h"
#include "base/emb-parallel.h"

#define CANCEL_STEP 65536
#define BLOCK_LEN EMB_PACKED_BLOCK_LEN
#define BATCH_SIZE 128
#define MIN_ROWS_PER_CORE 100000

static guint64
get_task_key (const EmbTask *task, EmbGroupBy group_by)
{
  if (group_by == EMB_GROUP_BY_PROCESS)
    return (guint32) task->pid;
  return group_by == EMB_GROUP_BY_THREAD ? (guint32) task->tid : (guintptr) emb_task_get_label (task);
}

static gboolean
stands_for_group (const EmbTask *task, const EmbTask *rival, EmbGroupBy group_by)
{
  if (group_by == EMB_GROUP_BY_PROCESS && (task->tid == task->pid) != (rival->tid == rival->pid))
    return task->tid == task->pid;
  return task->serial > rival->serial;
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

      if (leader == 0 || stands_for_group (&tasks[id], &tasks[leader - 1], group_by))
        emb_map_set (&leaders, get_task_key (&tasks[id], group_by), id + 1);
    }
  for (guint32 id = 0; id < model->tasks.len; id++)
    groups[id] = emb_map_get (&leaders, get_task_key (&tasks[id], group_by)) - 1;
  return groups;
}

typedef enum
{
  WITH_NOTHING,
  WITH_PATHS,
  WITH_STACKS
} Detail;

typedef struct
{
  const EmbModel *model;
  EmbGroupBy group_by;
  Detail detail;
  const EmbSelection *selection;
  GCancellable *cancellable;
  gsize first, end; /* of the rows to add */
  guint16 type;     /* of the row being added */
  const guint32 *task_groups;
  const EmbFilteredPaths *filtered;

  /* These have stacks for paths. Each lookup misses the cache, so they go through each step together. */
  EmbTallyEntry batch[BATCH_SIZE];
  guint n_batched;

  EmbMap numbers; /* of the entries, from 1 */
  EmbTally tally;
} Tallying;

static inline guint32
get_group (const Tallying *self, guint32 task, guint16 cpu, guint32 stack)
{
  switch (self->group_by)
    {
    case EMB_GROUP_BY_CPU:
      return cpu;
    case EMB_GROUP_BY_TYPE:
      return self->type;
    case EMB_GROUP_BY_LINE:
      return emb_model_get_line (self->model, stack) - self->model->names.lines.at;
    default:
      return self->task_groups[task];
    }
}

static inline void
merge (EmbTallyEntry *entry, const EmbTallyEntry *more)
{
  emb_weight_add (&entry->weight, more->weight);
  entry->squares += more->squares;
}

static void
flush (Tallying *self)
{
  EmbTallyEntry *batch = self->batch;
  guint32 numbers[BATCH_SIZE] = { 0 };

  for (guint i = 0; i < self->n_batched && self->detail == WITH_PATHS; i++)
    batch[i].path = self->model->names.path_of_stack.at[batch[i].path];
  for (guint i = 0; i < self->n_batched; i++)
    emb_map_prefetch (&self->numbers, emb_pair (batch[i].group, batch[i].path));
  for (guint i = 0; i < self->n_batched; i++)
    {
      guint64 key = emb_pair (batch[i].group, batch[i].path);

      numbers[i] = emb_map_get (&self->numbers, key);
      if (numbers[i] == 0)
        {
          emb_column_append (&self->tally, (EmbTallyEntry){ .group = batch[i].group, .path = batch[i].path });
          emb_map_set (&self->numbers, key, numbers[i] = self->tally.len);
        }
      __builtin_prefetch (&self->tally.at[numbers[i] - 1]);
    }
  for (guint i = 0; i < self->n_batched; i++)
    merge (&self->tally.at[numbers[i] - 1], &batch[i]);
  self->n_batched = 0;
}

/* Takes the tally of @other, which has paths already. */
static void
absorb (Tallying *self, Tallying *other)
{
  Detail detail = self->detail;

  emb_map_clear (&other->numbers);
  self->detail = WITH_STACKS;
  for (gsize i = 0; i < other->tally.len; i += BATCH_SIZE)
    {
      self->n_batched = MIN (other->tally.len - i, BATCH_SIZE);
      memcpy (self->batch, &other->tally.at[i], self->n_batched * sizeof (EmbTallyEntry));
      flush (self);
    }
  self->detail = detail;
  emb_column_clear (&other->tally);
}

static inline G_ALWAYS_INLINE void
add (Tallying *self, guint32 task, guint16 cpu, guint32 stack, guint64 period)
{
  guint32 group, path = self->detail != WITH_NOTHING ? stack : 0;
  EmbTallyEntry *entry = &self->batch[MAX (self->n_batched, 1) - 1];

  if (!emb_filtered_paths_keep_stack (self->filtered, self->model, stack))
    return;
  group = get_group (self, task, cpu, stack);
  if (self->n_batched == 0 || path != 0 || entry->path != 0 || entry->group != group)
    {
      if (self->n_batched == BATCH_SIZE)
        flush (self);
      entry = &self->batch[self->n_batched++];
      *entry = (EmbTallyEntry){ .group = group, .path = path };
    }
  entry->weight.period += period;
  entry->weight.n_samples += self->model->info.is_aggregated ? period : 1;
  entry->squares += (double) period * (double) period;
}

static void
add_measured (guint32 task, guint16 cpu, guint32 stack, guint64 period, gpointer data)
{
  add (data, task, cpu, stack, period);
}

static void
add_part (guint index, guint worker, gpointer parts)
{
  Tallying *self = (Tallying *) parts + index;
  const EmbSelection *selection = self->selection;
  GCancellable *cancellable = self->cancellable;
  const EmbRows *rows = &self->model->rows;
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (selection, self->model);
  gsize first = self->first, end = self->end;

  if (self->detail == WITH_PATHS)
    {
      /* About half of all paths end a stack. */
      gsize n_likely = MIN (end - first, self->model->names.paths.len) / 2;

      emb_map_reserve (&self->numbers, n_likely);
      emb_column_untyped_grow (&self->tally.untyped, 2 * n_likely, sizeof (EmbTallyEntry));
    }

  for (gsize base = first - first % BLOCK_LEN;
       base < end && (base % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable));
       base += BLOCK_LEN)
    {
      guint64 types[BLOCK_LEN], tasks[BLOCK_LEN], cpus[BLOCK_LEN], stacks[BLOCK_LEN],
          extra_periods[BLOCK_LEN];

      emb_packed_unpack (&rows->type, base, types);
      emb_packed_unpack (&rows->task, base, tasks);
      emb_packed_unpack (&rows->cpu, base, cpus);
      emb_packed_unpack (&rows->stack, base, stacks);
      emb_packed_unpack (&rows->extra_period, base, extra_periods);
      for (gsize i = MAX (first, base) - base; i < MIN (end - base, BLOCK_LEN); i++)
        {
          self->type = types[i];
          if ((selection->type == EMB_ANY_TYPE || self->type == selection->type) && is_selected[tasks[i]]
              && emb_id_set_has (&selection->cpus, (gint32) cpus[i]))
            add (self, tasks[i], cpus[i], stacks[i], extra_periods[i] + 1);
        }
    }
  flush (self);
}

static void
add_rows (Tallying *self)
{
  g_autofree Tallying *parts = NULL;
  gsize first, end, n_parts;

  emb_selection_get_rows (self->selection, self->model, &first, &end);
  end = MAX (first, end);
  n_parts = CLAMP ((end - first) / MIN_ROWS_PER_CORE, 1, emb_get_n_workers ());
  parts = g_new (Tallying, n_parts);
  for (gsize i = 0; i < n_parts; i++)
    {
      parts[i] = *self;
      parts[i].first = first + (end - first) * i / n_parts;
      parts[i].end = first + (end - first) * (i + 1) / n_parts;
    }
  emb_parallel_for (n_parts, add_part, parts);
  *self = parts[0];
  for (gsize i = 1; i < n_parts; i++)
    absorb (self, &parts[i]);
}

static EmbTally
tally_in_detail (const EmbModel *model, const EmbSelection *selection, EmbGroupBy group_by, Detail detail,
                 GCancellable *cancellable)
{
  g_autofree guint32 *task_groups = emb_dup_task_groups (model, group_by);
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (model, &selection->filters);
  Tallying tallying = {
    model, group_by, detail, selection, cancellable, .task_groups = task_groups, .filtered = &filtered
  };

  if (selection->measure == EMB_MEASURE_ROWS || group_by == EMB_GROUP_BY_TYPE)
    add_rows (&tallying);
  else
    emb_measure_visit (selection->measure, model, selection, add_measured, &tallying, cancellable);
  flush (&tallying);
  emb_map_clear (&tallying.numbers);
  return tallying.tally;
}

EmbTally
emb_tally (const EmbModel *model, const EmbSelection *selection, EmbGroupBy group_by, gboolean with_paths,
           GCancellable *cancellable)
{
  return tally_in_detail (model, selection, group_by, with_paths ? WITH_PATHS : WITH_NOTHING, cancellable);
}

EmbTally
emb_tally_stacks (const EmbModel *model, const EmbSelection *selection, EmbGroupBy group_by,
                  GCancellable *cancellable)
{
  return tally_in_detail (model, selection, group_by, WITH_STACKS, cancellable);
}

const EmbEventType *
emb_tally_get_type (const EmbModel *model, const EmbSelection *selection)
{
  if (selection->measure != EMB_MEASURE_ROWS)
    return emb_measure_get_type (selection->measure);
  return selection->type != EMB_ANY_TYPE ? &model->types.at[selection->type] : NULL;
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
           i < cpu->task.len && emb_periods_get_start (&cpu->busy, i) < selection->end_ns; i++)
        {
          guint64 start_ns = MAX (emb_periods_get_start (&cpu->busy, i), selection->start_ns),
                  end_ns = emb_periods_get_end (&cpu->busy, i);

          if (is_selected[emb_cpu_get_task (cpu, i)])
            emb_weight_add (&weights[threads[emb_cpu_get_task (cpu, i)]],
                            (EmbWeight){ MIN (end_ns, selection->end_ns) - start_ns, 1 });
        }
    }
  for (guint32 task = 0; task < model->tasks.len; task++)
    if (weights[task].n_samples > 0)
      emb_column_append (&tally, (EmbTallyEntry){ weights[task], task, 0 });
  return tally;
}

void
emb_tally_sort (EmbTally *self)
{
  emb_column_sort (self, emb_compare_keys_descending, NULL);
}
