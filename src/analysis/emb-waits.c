#include "analysis/emb-waits.h"

#include "base/emb-map.h"

#define CANCEL_STEP 65536
#define LEFT_OUT G_MAXUINT32

static gboolean
is_kernel_thread_name (const char *comm)
{
  static const char *const prefixes[] = { "kworker/", "ksoftirqd/", "migration/", "cpuhp/",     "irq/",
                                          "rcu_",     "rcuc/",      "rcuo",       "kcompactd",  "khugepaged",
                                          "kswapd",   "kthreadd",   "kauditd",    "khungtaskd", "jbd2/" };

  for (guint i = 0; comm != NULL && i < G_N_ELEMENTS (prefixes); i++)
    if (g_str_has_prefix (comm, prefixes[i]))
      return TRUE;
  return FALSE;
}

gboolean
emb_model_has_kernel_threads (const EmbModel *model)
{
  for (const EmbThread *thread = model->threads.all.at; thread < model->threads.all.at + model->threads.all.len; thread++)
    if (thread->n_waits > 0 && is_kernel_thread_name (model->tasks.at[thread->task].comm))
      return TRUE;
  return FALSE;
}

static gboolean
is_idle_kernel_thread (EmbKernelNames *names, const EmbWait *wait)
{
  const EmbModel *model = names->model;

  if (wait->letter == 'I' || wait->letter == 'P')
    return TRUE;
  if (wait->state != EMB_STATE_SLEEPING)
    return FALSE;
  if (is_kernel_thread_name (model->tasks.at[wait->task].comm))
    return TRUE;
  for (guint32 path = emb_wait_get_path (names, wait); path != 0; path = model->names.paths.at[path].parent)
    if ((emb_kernel_names_get_roles (names, path) & EMB_ROLE_KERNEL_THREAD) != 0)
      return TRUE;
  return FALSE;
}

void
emb_waits_visit (const EmbModel *model, const EmbSelection *selection, EmbWaitFunc func, gpointer data,
                 GCancellable *cancellable)
{
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (selection, model);
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (model, &selection->filters);
  g_auto (EmbKernelNames) names = { model };

  for (guint32 index = 0; index < model->threads.all.len; index++)
    {
      const EmbThread *thread = &model->threads.all.at[index];

      if (!emb_id_set_has (&selection->tids, thread->tid))
        continue;
      for (gsize i = emb_thread_find_wait (thread, selection->start_ns); i < thread->n_waits; i++)
        {
          EmbWait wait = emb_thread_get_wait (thread, i);

          if (wait.start_ns >= selection->end_ns
              || (i % CANCEL_STEP == 0 && g_cancellable_is_cancelled (cancellable)))
            break;
          if (is_selected[wait.task] && emb_id_set_has (&selection->cpus, wait.cpu)
              && emb_filtered_paths_keep_stack (&filtered, model, wait.stack) && !(selection->skips_idle && is_idle_kernel_thread (&names, &wait)))
            func (&wait,
                  (EmbWaitRef){ emb_selection_measure (selection, wait.start_ns, wait.woken_ns), index, i },
                  data);
        }
    }
}

static void
list_wait (const EmbWait *wait, EmbWaitRef ref, gpointer data)
{
  if (ref.duration_ns > 0)
    emb_column_append ((EmbWaitRefs *) data,
                       (EmbWaitRef){ wait->woken_ns - wait->start_ns, ref.thread, ref.index });
}

static gint
compare_longest_first (gconstpointer a, gconstpointer b, gpointer unused)
{
  return emb_compare_keys (b, a, NULL);
}

EmbWaitRefs
emb_waits_list (const EmbModel *model, const EmbSelection *selection)
{
  EmbWaitRefs refs = { 0 };

  emb_waits_visit (model, selection, list_wait, &refs, NULL);
  emb_column_sort (&refs, compare_longest_first, NULL);
  return refs;
}

typedef struct
{
  EmbKernelNames names;
  gboolean with_idle;
  EmbWaitGroups groups;
  EmbMap numbers;   /* by key, from 1 */
  EmbMap shortcuts; /* the same for the waker's group, by what the wait holds, to spare walking its stacks */
} Grouping;

static guint64
combine (guint64 key, guint64 more)
{
  return emb_mix (key + 1) ^ more;
}

static guint32
intern_group (Grouping *self, EmbWaitGroup group)
{
  if (emb_map_get (&self->numbers, group.key) == 0)
    {
      emb_column_append (&self->groups, group);
      emb_map_set (&self->numbers, group.key, self->groups.len);
      if (group.parent != EMB_NO_GROUP)
        self->groups.at[group.parent].n_wakers++;
    }
  return emb_map_get (&self->numbers, group.key) - 1;
}

static guint32
find_group (Grouping *self, const EmbWait *wait)
{
  const EmbTask *tasks = self->names.model->tasks.at;
  EmbWaitGroup group = { .parent = EMB_NO_GROUP, .path = emb_wait_get_path (&self->names, wait) };

  group.key = combine (emb_mix ((guintptr) tasks[wait->task].comm), emb_pair (group.path, wait->state));
  group.parent = intern_group (self, group);
  group.waker = emb_waker_resolve_with (&self->names, wait);

  /* An interrupt is the same one whatever it lands on. */
  group.key = combine (combine (group.key, (guintptr) tasks[group.waker.task].comm),
                       (guintptr) group.waker.interrupt);
  group.key = combine (group.key, emb_pair (group.waker.kind == EMB_WAKER_TASK ? group.waker.path : 0,
                                            group.waker.kind << 1 | wait->is_cut));
  return intern_group (self, group);
}

static void
count_wait (EmbWaitGroup *group, EmbWaitRef ref)
{
  group->total_ns += ref.duration_ns;
  group->n_waits++;
  if (ref.duration_ns > group->longest.duration_ns)
    group->longest = ref;
}

static void
group_wait (const EmbWait *wait, EmbWaitRef ref, gpointer data)
{
  Grouping *self = data;
  guint64 shortcut;
  EmbWaitGroup *group;

  if (ref.duration_ns == 0)
    return;
  shortcut =
      combine (combine (emb_pair (wait->task, wait->stack), emb_pair (wait->waker.task, wait->waker.stack)),
               emb_pair (wait->waker.interrupt, (guint8) wait->letter << 16 | wait->waker.kind << 8
                                                    | wait->state << 1 | wait->is_cut));
  if (emb_map_get (&self->shortcuts, shortcut) == 0)
    emb_map_set (&self->shortcuts, shortcut,
                 self->with_idle || !is_idle_kernel_thread (&self->names, wait) ? find_group (self, wait) + 1
                                                                        : LEFT_OUT);
  if (emb_map_get (&self->shortcuts, shortcut) == LEFT_OUT)
    return;
  group = &self->groups.at[emb_map_get (&self->shortcuts, shortcut) - 1];
  count_wait (group, ref);
  count_wait (&self->groups.at[group->parent], ref);
}

static gboolean
tells_more (const EmbWaitGroup *group, const EmbWaitGroup *rival)
{
  if ((group->waker.kind == EMB_WAKER_UNKNOWN) != (rival->waker.kind == EMB_WAKER_UNKNOWN))
    return rival->waker.kind == EMB_WAKER_UNKNOWN;
  return group->total_ns > rival->total_ns;
}

EmbWaitGroups
emb_waits_group (const EmbModel *model, const EmbSelection *selection, gboolean with_idle,
                 GCancellable *cancellable)
{
  Grouping self = { { model }, with_idle };
  EmbSelection all = *selection;
  EmbWaitGroup *groups;

  all.skips_idle = FALSE;
  emb_waits_visit (model, &all, group_wait, &self, cancellable);
  groups = self.groups.at;
  for (guint32 i = 0; i < self.groups.len; i++)
    if (groups[i].parent != EMB_NO_GROUP)
      {
        guint32 *main_waker = &groups[groups[i].parent].main_waker;

        if (*main_waker == 0 || tells_more (&groups[i], &groups[*main_waker]))
          *main_waker = i;
      }
  emb_kernel_names_clear (&self.names);
  emb_map_clear (&self.numbers);
  emb_map_clear (&self.shortcuts);
  return self.groups;
}
