#include "export/emb-wait-sheets.h"

#include <glib/gi18n.h>

typedef struct
{
  EmbModel *model;
  EmbWaitRefs waits;
  EmbWaitGroups groups;
  EmbColumn32 row_groups, group_rows;
  char **sleepers; /* by row; NULL for a branch, which has its parent's */

  /* Finding a stack's landmarks fills in `names`. */
  GMutex lock;
  EmbKernelNames names;
} Waits;

static Waits *
waits_new (EmbModel *model)
{
  Waits *self = g_new0 (Waits, 1);

  self->names.model = self->model = emb_model_ref (model);
  g_mutex_init (&self->lock);
  return self;
}

static void
waits_free (gpointer data)
{
  Waits *self = data;

  for (gsize row = 0; row < self->row_groups.len; row++)
    g_free (self->sleepers[row]);
  g_free (self->sleepers);
  emb_column_clear (&self->waits);
  emb_column_clear (&self->groups);
  emb_column_clear (&self->row_groups);
  emb_column_clear (&self->group_rows);
  emb_kernel_names_clear (&self->names);
  g_mutex_clear (&self->lock);
  emb_model_unref (self->model);
  g_free (self);
}

static void
set_stack (EmbCell *cell, const EmbModel *model, guint32 path, guint32 root)
{
  GString *json;

  if (path == root)
    return;
  json = g_string_new ("[");
  for (; path != root && path != 0; path = model->names.paths.at[path].parent)
    {
      const EmbFunction *function = emb_model_get_leaf (model, path);

      g_string_append (json, json->len > 1 ? ",{\"symbol\":" : "{\"symbol\":");
      emb_json_append_string (json, function->name);
      g_string_append (json, ",\"dso\":");
      emb_json_append_string (json, model->binaries.at[function->binary].path);
      g_string_append_c (json, '}');
    }
  emb_cell_take_json (cell, g_string_free (g_string_append_c (json, ']'), FALSE));
}

static const char *
get_name (const EmbModel *model, guint32 path)
{
  return emb_function_get_plain_name (model, emb_model_get_leaf (model, path));
}

/* "pthread_mutex_lock from handle_request"; NULL if the stack has no names. */
static char *
describe_place (Waits *self, guint32 path)
{
  guint32 call = emb_path_find_call (&self->names, path, 0),
          caller = emb_path_find_caller (&self->names, path, 0);

  if (call == caller)
    return call != 0 ? g_strdup (get_name (self->model, call)) : NULL;
  return g_strdup_printf (_ ("%s from %s"), get_name (self->model, call), get_name (self->model, caller));
}

static char *
describe_waker (Waits *self, const EmbWaker *waker)
{
  g_autofree char *who = emb_describe_waker (self->model, waker);
  guint32 caller = waker->kind == EMB_WAKER_TASK ? emb_path_find_caller (&self->names, waker->path, 0) : 0;

  return caller != 0 ? g_strdup_printf (_ ("%s from %s"), who, get_name (self->model, caller))
                     : g_steal_pointer (&who);
}

enum
{
  START,
  TID,
  COMM,
  DURATION,
  STATE,
  PLACE,
  WAKER,
  KERNEL_STATE,
  IS_CUT,
  LATENCY,
  CPU,
  STACK,
  WAKER_KIND,
  WAKER_TID,
  WAKER_COMM,
  WAKER_INTERRUPT,
  WAKER_STACK,
};

static const EmbSheetColumn wait_columns[] = {
  { "start_ns", N_ ("Time (s)"), EMB_AS_ID },
  { "tid", N_ ("TID"), EMB_AS_ID },
  { "comm", N_ ("Thread") },
  { "duration_ns", N_ ("Duration"), EMB_AS_DURATION },
  { "state", N_ ("State") },
  { NULL, N_ ("Waited In") },
  { NULL, N_ ("Woken By") },
  { "kernel_state" },
  { "is_cut" },
  { "latency_ns" },
  { "cpu" },
  { "stack" },
  { "waker_kind" },
  { "waker_tid" },
  { "waker_comm" },
  { "waker_interrupt" },
  { "waker_stack" },
  { 0 },
};

static void
get_waker_cell (Waits *self, const EmbWait *wait, guint column, EmbCell *cell)
{
  static const char *const kinds[] = { NULL, "task", "interrupt", "softirq" };
  EmbWaker waker = emb_waker_resolve_with (&self->names, wait);

  if (column == WAKER)
    emb_cell_take_text (cell, describe_waker (self, &waker));
  else if (column == WAKER_KIND)
    emb_cell_set_text (cell, kinds[waker.kind]);
  else if (column == WAKER_TID && waker.task != 0)
    emb_cell_set_int (cell, self->model->tasks.at[waker.task].tid);
  else if (column == WAKER_COMM)
    emb_cell_set_text (cell, self->model->tasks.at[waker.task].comm);
  else if (column == WAKER_INTERRUPT)
    emb_cell_set_text (cell, waker.interrupt);
  else if (column == WAKER_STACK)
    set_stack (cell, self->model, waker.path, waker.interrupted);
}

static void
get_wait_cell (gpointer data, guint32 row, guint column, EmbCell *cell)
{
  Waits *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  EmbWait wait = emb_wait_ref_get (&self->waits.at[row], self->model);

  switch (column)
    {
    case START:
      emb_cell_set_uint (cell, wait.start_ns);
      if (cell->wants_label)
        cell->label = g_strdup_printf ("%.6f", (double) wait.start_ns / 1e9);
      break;
    case TID:
      emb_cell_set_int (cell, self->model->tasks.at[wait.task].tid);
      break;
    case COMM:
      emb_cell_set_text (cell, self->model->tasks.at[wait.task].comm);
      break;
    case DURATION:
      emb_cell_set_uint (cell, wait.woken_ns - wait.start_ns);
      break;
    case STATE:
      emb_cell_set_text (cell, emb_thread_state_get_name (wait.state));
      break;
    case PLACE:
      emb_cell_take_text (cell, describe_place (self, emb_wait_get_path (&self->names, &wait)));
      break;
    case KERNEL_STATE:
      emb_cell_take_text (cell, wait.letter != 0 ? g_strndup (&wait.letter, 1) : NULL);
      break;
    case IS_CUT:
      emb_cell_take_json (cell, g_strdup (wait.is_cut ? "true" : "false"));
      break;
    case LATENCY:
      if (wait.end_ns > wait.woken_ns)
        emb_cell_set_uint (cell, wait.end_ns - wait.woken_ns);
      break;
    case CPU:
      if (wait.cpu != EMB_NO_CPU)
        emb_cell_set_uint (cell, wait.cpu);
      break;
    case STACK:
      set_stack (cell, self->model, emb_wait_get_path (&self->names, &wait), 0);
      break;
    default:
      get_waker_cell (self, &wait, column, cell);
    }
}

EmbSheet *
emb_wait_sheet_new (EmbModel *model, const EmbSelection *selection)
{
  static const EmbSheetFuncs funcs = { get_wait_cell, waits_free };
  Waits *self = waits_new (model);

  self->waits = emb_waits_list (model, selection);
  return emb_sheet_new (wait_columns, self->waits.len, &funcs, self);
}

enum
{
  GROUP_SLEEPER,
  GROUP_WAKER,
  GROUP_TOTAL,
  GROUP_COUNT,
  GROUP_LONGEST,
  GROUP_STATE,
  GROUP_STACK,
  GROUP_IS_PART,
};

static const EmbSheetColumn group_columns[] = {
  { "sleeper", N_ ("Who Waited, and Where"), .width = 28, .expands = TRUE },
  { "waker", N_ ("Woken By"), .width = 18, .expands = TRUE },
  { "total_ns", N_ ("Total"), EMB_AS_DURATION, .tip = N_ ("Time asleep, within the selected range") },
  { "waits", N_ ("Waits"), EMB_AS_COUNT },
  { "max_ns", N_ ("Longest"), EMB_AS_DURATION },
  { "state" },
  { "stack" },
  { "is_part" },
  { 0 },
};

static const EmbWaitGroup *
get_group (const Waits *self, guint32 row)
{
  return &self->groups.at[self->row_groups.at[row]];
}

static char *
describe_sleeper (Waits *self, const EmbWaitGroup *group)
{
  EmbWait wait = emb_wait_ref_get (&group->longest, self->model);
  const char *comm = emb_task_get_label (&self->model->tasks.at[wait.task]);
  g_autofree char *place = describe_place (self, group->path);

  if (wait.state == EMB_STATE_BLOCKED)
    return place != NULL ? g_strdup_printf (_ ("%s blocked in %s"), comm, place)
                         : g_strdup_printf (_ ("%s blocked"), comm);
  return place != NULL ? g_strdup_printf (_ ("%s in %s"), comm, place) : g_strdup (comm);
}

/* Adds to each of @rows, which read alike, a function that sets its stack apart. */
static void
add_landmarks (Waits *self, GArray *rows)
{
  g_autofree guint32 *paths = g_new (guint32, rows->len);

  for (guint i = 0; i < rows->len; i++)
    paths[i] = get_group (self, g_array_index (rows, guint32, i))->path;
  emb_paths_tell_apart (self->model, paths, rows->len);
  for (guint i = 0; i < rows->len; i++)
    if (paths[i] != 0)
      {
        char **sleeper = &self->sleepers[g_array_index (rows, guint32, i)];
        g_autofree char *plain = *sleeper;

        /* Translators: who waited and where, and a function in that stack. */
        *sleeper = g_strdup_printf (_ ("%s, via %s"), plain, get_name (self->model, paths[i]));
      }
}

static void
add_numbers (Waits *self, GArray *rows)
{
  for (guint i = 0; i < rows->len; i++)
    {
      char **sleeper = &self->sleepers[g_array_index (rows, guint32, i)];
      g_autofree char *plain = *sleeper;

      /* Translators: who waited and where, and a number that tells such rows apart. */
      *sleeper = g_strdup_printf (_ ("%s (stack %u)"), plain, i + 1);
    }
}

static void
reword_alike (Waits *self, void (*reword) (Waits *self, GArray *rows))
{
  g_autoptr (GHashTable) sets =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  GHashTableIter iter;
  GArray *rows;

  for (guint32 row = 0; row < self->row_groups.len; row++)
    if (self->sleepers[row] != NULL)
      {
        rows = g_hash_table_lookup (sets, self->sleepers[row]);
        if (rows == NULL)
          g_hash_table_insert (sets, g_strdup (self->sleepers[row]),
                               rows = g_array_new (FALSE, FALSE, sizeof row));
        g_array_append_val (rows, row);
      }
  g_hash_table_iter_init (&iter, sets);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &rows))
    if (rows->len > 1)
      reword (self, rows);
}

static const char *
explain_no_waker (const Waits *self, const EmbWaitGroup *group)
{
  EmbWait wait = emb_wait_ref_get (&group->longest, self->model);

  if (!wait.is_cut || group->n_wakers > 1)
    return _ ("not recorded");
  return wait.end_ns == self->model->end_ns ? _ ("still waiting at the end") : _ ("events were lost");
}

static void
set_group_waker (Waits *self, guint32 row, EmbCell *cell)
{
  const EmbWaitGroup *group = get_group (self, row);
  const EmbWaitGroup *chief = group->parent == EMB_NO_GROUP ? &self->groups.at[group->main_waker] : group;
  g_autofree char *waker = describe_waker (self, &chief->waker);
  guint n_others = 0;

  if (waker == NULL)
    {
      emb_cell_set_text (cell, explain_no_waker (self, group));
      cell->tone = EMB_TONE_DIM;
      return;
    }
  if (group->n_wakers <= 1)
    {
      emb_cell_take_text (cell, g_steal_pointer (&waker));
      return;
    }
  for (guint32 i = 1; i <= group->n_wakers; i++)
    n_others +=
        get_group (self, row + i) != chief && get_group (self, row + i)->waker.kind != EMB_WAKER_UNKNOWN;
  if (n_others > 0)
    emb_cell_take_text (
        cell, g_strdup_printf (ngettext ("%s and %u other", "%s and %u others", n_others), waker, n_others));
  else if (chief->total_ns > group->total_ns / 2)
    /* Translators: %s ended these waits; who ended the others is not known. */
    emb_cell_take_text (cell, g_strdup_printf (_ ("mostly %s"), waker));
  else
    /* Translators: %s ended some of these waits; who ended the others is not known. */
    emb_cell_take_text (cell, g_strdup_printf (_ ("partly %s"), waker));
}

static void
get_group_cell (gpointer data, guint32 row, guint column, EmbCell *cell)
{
  Waits *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const EmbWaitGroup *group = get_group (self, row);
  EmbWait longest = emb_wait_ref_get (&group->longest, self->model);

  switch (column)
    {
    case GROUP_SLEEPER:
      emb_cell_set_text (
          cell, self->sleepers[group->parent != EMB_NO_GROUP ? self->group_rows.at[group->parent] : row]);
      cell->tone = group->parent != EMB_NO_GROUP ? EMB_TONE_DIM : EMB_TONE_PLAIN;
      break;
    case GROUP_WAKER:
      set_group_waker (self, row, cell);
      break;
    case GROUP_TOTAL:
      emb_cell_set_uint (cell, group->total_ns);
      cell->bar = (double) group->total_ns / (double) get_group (self, 0)->total_ns;
      break;
    case GROUP_COUNT:
      emb_cell_set_uint (cell, group->n_waits);
      break;
    case GROUP_LONGEST:
      emb_cell_set_uint (cell, group->longest.duration_ns);
      break;
    case GROUP_STATE:
      emb_cell_set_text (cell, emb_thread_state_get_name (longest.state));
      break;
    case GROUP_STACK:
      set_stack (cell, self->model, group->path, 0);
      break;
    default:
      emb_cell_take_json (cell, g_strdup (group->parent != EMB_NO_GROUP ? "true" : "false"));
    }
}

static guint64
get_group_id (gpointer data, guint32 row)
{
  return get_group (data, row)->key;
}

static guint32
get_group_parent (gpointer data, guint32 row)
{
  Waits *self = data;
  guint32 parent = get_group (self, row)->parent;

  return parent != EMB_NO_GROUP ? self->group_rows.at[parent] : EMB_NO_ROW;
}

/* The heaviest first, each followed by its wakers. */
static gint
compare_groups (gconstpointer a, gconstpointer b, gpointer data)
{
  const EmbWaitGroup *groups = data, *first = &groups[*(const guint32 *) a],
                     *second = &groups[*(const guint32 *) b];
  const EmbWaitGroup *first_top = first->parent != EMB_NO_GROUP ? &groups[first->parent] : first;
  const EmbWaitGroup *second_top = second->parent != EMB_NO_GROUP ? &groups[second->parent] : second;

  if (first_top == second_top)
    return EMB_COMPARE (second->total_ns, first->total_ns);
  return first_top->total_ns != second_top->total_ns ? EMB_COMPARE (second_top->total_ns, first_top->total_ns)
                                                     : EMB_COMPARE (first_top, second_top);
}

EmbSheet *
emb_wait_group_sheet_new (EmbModel *model, const EmbSelection *selection, gboolean with_idle,
                          GCancellable *cancellable)
{
  static const EmbSheetFuncs funcs = { get_group_cell, waits_free, get_group_id, get_group_parent };
  Waits *self = waits_new (model);

  self->groups = emb_waits_group (model, selection, with_idle, cancellable);
  for (guint32 i = 0; i < self->groups.len; i++)
    if (self->groups.at[i].parent == EMB_NO_GROUP || self->groups.at[self->groups.at[i].parent].n_wakers > 1)
      emb_column_append (&self->row_groups, i);
  emb_column_sort (&self->row_groups, compare_groups, self->groups.at);
  emb_column_pad (&self->group_rows, self->groups.len);
  self->sleepers = g_new0 (char *, self->row_groups.len);
  for (guint32 row = 0; row < self->row_groups.len; row++)
    {
      self->group_rows.at[self->row_groups.at[row]] = row;
      if (get_group (self, row)->parent == EMB_NO_GROUP)
        self->sleepers[row] = describe_sleeper (self, get_group (self, row));
    }
  reword_alike (self, add_landmarks);
  reword_alike (self, add_numbers);
  return emb_sheet_new (group_columns, self->row_groups.len, &funcs, self);
}

EmbWait
emb_wait_group_sheet_get_longest (const EmbSheet *sheet, guint32 row)
{
  const Waits *self = sheet->data;

  return emb_wait_ref_get (&get_group (self, row)->longest, self->model);
}

void
emb_wait_group_sheet_get_totals (const EmbSheet *sheet, guint64 *n_waits, guint64 *total_ns)
{
  *n_waits = *total_ns = 0;
  for (guint32 row = 0; row < sheet->n_rows; row++)
    if (get_group (sheet->data, row)->parent == EMB_NO_GROUP)
      {
        *n_waits += get_group (sheet->data, row)->n_waits;
        *total_ns += get_group (sheet->data, row)->total_ns;
      }
}
