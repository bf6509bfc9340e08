#include "analysis/emb-numbering.h"

#include "base/emb-map.h"
#include "base/emb-parallel.h"

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN
#define BATCH_LEN 1024
#define PART_LEN ((gsize) 8 * BATCH_LEN)
#define PARTS_PER_CORE 8
#define LOOKAHEAD 32

struct EmbNumbering
{
  const EmbModel *model;
  const EmbSelection *selection;
  EmbGroupBy group_by;
  EmbDetail detail;
  guint32 *task_groups;
  EmbFilteredPaths filtered;
  EmbMap numbers;
  EmbLeaves leaves;
};

/* A row whose leaf had no number when its round began. */
typedef struct
{
  guint64 key;
  guint32 *number;
} Newcomer;

typedef EMB_COLUMN (Newcomer) Newcomers;

typedef struct
{
  gsize first, n;
  guint32 *numbers;
} Round;

/* In each round all cores look rows up, and some hand the last round's on. Between rounds the newcomers get
 * their numbers. So the map needs no lock, and the numbers do not depend on the cores. */
typedef struct
{
  const EmbNumbering *self;
  const EmbNumbersTaker *taker;
  const guint8 *is_selected; /* by task */
  gboolean has_all;          /* of the rows in its range */
  gsize first, end;
  Round round, last_round;
  Newcomers *newcomers; /* by part */
} Scan;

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

EmbNumbering *
emb_numbering_new (const EmbModel *model, const EmbSelection *selection, EmbGroupBy group_by,
                   EmbDetail detail)
{
  EmbNumbering self = { model,
                        selection,
                        group_by,
                        detail,
                        emb_dup_task_groups (model, group_by),
                        emb_filter_paths (model, &selection->filters) };

  return g_memdup2 (&self, sizeof self);
}

EmbLeaves
emb_numbering_finish (EmbNumbering *self)
{
  EmbLeaves leaves = self->leaves;

  g_free (self->task_groups);
  emb_filtered_paths_clear (&self->filtered);
  emb_map_clear (&self->numbers);
  g_free (self);
  return leaves;
}

/* For @n rows at once. Most look-ups miss the cache, and only a tight loop has many under way. */
static inline void
get_keys (const EmbNumbering *self, gsize n, const guint64 *tasks, const guint64 *cpus, const guint64 *stacks,
          guint64 *restrict keys)
{
  const EmbModel *model = self->model;

  if (self->group_by == EMB_GROUP_BY_LINE)
    {
      for (gsize i = 0; i < n; i++)
        keys[i] = model->stacks.at[stacks[i]].frame;
      for (gsize i = 0; i < n; i++)
        keys[i] = model->names.line_of_frame.at[keys[i]];
    }
  else if (self->group_by == EMB_GROUP_BY_CPU)
    memcpy (keys, cpus, n * sizeof *keys);
  else
    for (gsize i = 0; i < n; i++)
      keys[i] = self->task_groups[tasks[i]];

  if (self->detail == EMB_WITH_PATHS)
    for (gsize i = 0; i < n; i++)
      keys[i] = emb_pair (keys[i], model->names.path_of_stack.at[stacks[i]]);
  else
    for (gsize i = 0; i < n; i++)
      keys[i] = emb_pair (keys[i], self->detail == EMB_WITH_STACKS ? stacks[i] : 0);
}

static inline guint32
enter (EmbNumbering *self, guint64 key)
{
  guint32 number = emb_map_intern (&self->numbers, key, self->leaves.len + 1);

  if (number > self->leaves.len)
    emb_column_append (&self->leaves, (EmbLeaf){ key >> 32, (guint32) key });
  return number;
}

guint32
emb_numbering_add (EmbNumbering *self, guint32 task, guint16 cpu, guint32 stack)
{
  guint64 key;

  if (!emb_filtered_paths_keep_stack (&self->filtered, self->model, stack))
    return 0;
  get_keys (self, 1, &(guint64){ task }, &(guint64){ cpu }, &(guint64){ stack }, &key);
  return enter (self, key);
}

/* Returns a bit for each row of the block that is selected. */
static guint64
read_block (const Scan *scan, gsize base, guint64 keys[BLOCK_LEN])
{
  const EmbNumbering *self = scan->self;
  const EmbSelection *selection = self->selection;
  const EmbRows *rows = &self->model->rows;
  guint64 types[BLOCK_LEN], tasks[BLOCK_LEN], cpus[BLOCK_LEN], stacks[BLOCK_LEN];
  guint64 selected = G_MAXUINT64 << (MAX (scan->first, base) - base)
                     & G_MAXUINT64 >> (BLOCK_LEN - MIN (scan->end - base, BLOCK_LEN));

  if (!scan->has_all)
    emb_packed_unpack (&rows->type, base, types);
  emb_packed_unpack (&rows->task, base, tasks);
  emb_packed_unpack (&rows->stack, base, stacks);
  if (selection->cpus.len > 0 || self->group_by == EMB_GROUP_BY_CPU)
    emb_packed_unpack (&rows->cpu, base, cpus);
  get_keys (self, BLOCK_LEN, tasks, cpus, stacks, keys);

  for (gsize i = 0; i < BLOCK_LEN && !scan->has_all; i++)
    if ((selection->type != EMB_ANY_TYPE && (gint) types[i] != selection->type)
        || !scan->is_selected[tasks[i]]
        || (selection->cpus.len > 0 && !emb_id_set_has (&selection->cpus, (gint32) cpus[i]))
        || !emb_filtered_paths_keep_stack (&self->filtered, self->model, stacks[i]))
      selected &= ~((guint64) 1 << i);
  return selected;
}

static void
look_up (const Scan *scan, gsize first, gsize n, guint32 *numbers, Newcomers *newcomers)
{
  const EmbMap map = scan->self->numbers; /* a copy, which the compiler knows the numbers not to overlap */
  guint64 keys[BATCH_LEN + LOOKAHEAD] = { 0 }, selected[BATCH_LEN / BLOCK_LEN];

  for (gsize i = 0; i < n; i += BLOCK_LEN)
    selected[i / BLOCK_LEN] = read_block (scan, first + i, keys + i);
  for (gsize i = 0; i < n; i++)
    {
      emb_map_prefetch (&map, keys[i + LOOKAHEAD]);
      if ((selected[i / BLOCK_LEN] >> i % BLOCK_LEN & 1) == 0)
        numbers[i] = 0;
      else if ((numbers[i] = emb_map_get (&map, keys[i])) == 0)
        emb_column_append (newcomers, (Newcomer){ keys[i], &numbers[i] });
    }
}

static void
run_job (guint job, guint worker, gpointer data)
{
  const Scan *scan = data;
  const Round *round = &scan->round, *last = &scan->last_round;
  gsize part = job - scan->taker->n_hands;
  Newcomers newcomers;

  if (job < scan->taker->n_hands)
    {
      scan->taker->take (last->first, last->numbers, last->n, job, scan->taker->data);
      return;
    }
  newcomers = scan->newcomers[part];
  for (gsize i = part * PART_LEN; i < MIN ((part + 1) * PART_LEN, round->n); i += BATCH_LEN)
    look_up (scan, round->first + i, MIN (round->n - i, BATCH_LEN), round->numbers + i, &newcomers);
  scan->newcomers[part] = newcomers;
}

static void
admit (EmbNumbering *self, Newcomers *newcomers)
{
  for (gsize i = 0; i < newcomers->len; i++)
    {
      emb_map_prefetch (&self->numbers, newcomers->at[MIN (i + LOOKAHEAD, newcomers->len - 1)].key);
      *newcomers->at[i].number = enter (self, newcomers->at[i].key);
    }
  newcomers->len = 0;
}

static gboolean
takes_all_rows (const EmbNumbering *self)
{
  const EmbSelection *selection = self->selection;

  return (selection->type == EMB_ANY_TYPE
          || self->model->types.at[selection->type].n_rows == self->model->rows.time.len)
         && emb_selection_has_all_tasks (selection) && selection->cpus.len + selection->filters.len == 0;
}

void
emb_numbering_add_rows (EmbNumbering *self, const EmbNumbersTaker *taker, GCancellable *cancellable)
{
  gsize max_parts = (gsize) PARTS_PER_CORE * emb_get_n_workers (), start, end;
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (self->selection, self->model);
  g_autofree guint32 *numbers = g_new (guint32, 2 * max_parts * PART_LEN);
  g_autofree Newcomers *newcomers = g_new0 (Newcomers, max_parts);
  Scan scan = { self, taker, is_selected, takes_all_rows (self), .newcomers = newcomers };

  emb_selection_get_rows (self->selection, self->model, &scan.first, &scan.end);
  if (scan.first >= scan.end)
    return;
  start = scan.first - scan.first % BLOCK_LEN;
  end = scan.end + -scan.end % BLOCK_LEN;
  scan.round = (Round){ start, 0, numbers };
  scan.last_round.numbers = numbers + max_parts * PART_LEN;

  /* About half of all paths end a stack. */
  if (self->detail != EMB_WITH_NOTHING)
    emb_map_reserve (&self->numbers, MIN (end - start, self->model->names.paths.len) / 2);
  do
    {
      /* At first all rows are newcomers, so the rounds begin small. */
      gsize first = scan.round.first + scan.round.n;
      gsize n = MIN (CLAMP (first - start, PART_LEN, max_parts * PART_LEN), end - first);
      gsize n_parts = (n + PART_LEN - 1) / PART_LEN;
      Round next = { first, n, scan.last_round.numbers };

      scan.last_round = scan.round;
      scan.round = next;
      if (taker->make_room != NULL)
        taker->make_room (self->leaves.len, taker->data);
      emb_parallel_for (taker->n_hands + n_parts, run_job, &scan);
      for (gsize i = 0; i < n_parts; i++)
        admit (self, &newcomers[i]);
    }
  while (scan.round.n > 0 && !g_cancellable_is_cancelled (cancellable));
  for (gsize i = 0; i < max_parts; i++)
    emb_column_clear (&newcomers[i]);
}
