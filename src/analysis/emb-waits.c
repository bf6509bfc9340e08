#include "analysis/emb-waits.h"

#include "base/emb-map.h"
#include "base/emb-parallel.h"

#define CANCEL_STEP 65536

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
  for (const EmbThread *thread = model->threads.all.at;
       thread < model->threads.all.at + model->threads.all.len; thread++)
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

/* A selection, made ready for testing waits. Any thread may read it. */
typedef struct
{
  const EmbModel *model;
  const EmbSelection *selection;
  GCancellable *cancellable;
  guint8 *is_selected; /* by task */
  EmbFilteredPaths filtered;
} Sieve;

static Sieve
sieve_new (const EmbModel *model, const EmbSelection *selection, GCancellable *cancellable)
{
  return (Sieve){ model, selection, cancellable, emb_selection_dup_task_mask (selection, model),
                  emb_filter_paths (model, &selection->filters) };
}

static void
sieve_clear (Sieve *self)
{
  g_free (self->is_selected);
  emb_filtered_paths_clear (&self->filtered);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Sieve, sieve_clear)

/* Given @names, it leaves idle kernel threads out. */
static inline void
visit_thread (const Sieve *self, guint32 index, EmbKernelNames *names, EmbWaitFunc func, gpointer data)
{
  const EmbSelection *selection = self->selection;
  const EmbThread *thread = &self->model->threads.all.at[index];

  if (!emb_id_set_has (&selection->tids, thread->tid))
    return;
  for (gsize i = emb_thread_find_wait (thread, selection->start_ns); i < thread->n_waits; i++)
    {
      EmbWait wait = emb_thread_get_wait (thread, i);

      if (wait.start_ns >= selection->end_ns
          || (i % CANCEL_STEP == 0 && g_cancellable_is_cancelled (self->cancellable)))
        break;
      if (self->is_selected[wait.task] && emb_id_set_has (&selection->cpus, wait.cpu)
          && emb_filtered_paths_keep_stack (&self->filtered, self->model, wait.stack)
          && (names == NULL || !is_idle_kernel_thread (names, &wait)))
        func (&wait,
              (EmbWaitRef){ emb_selection_measure (selection, wait.start_ns, wait.woken_ns), index, i },
              data);
    }
}

void
emb_waits_visit (const EmbModel *model, const EmbSelection *selection, EmbWaitFunc func, gpointer data,
                 GCancellable *cancellable)
{
  g_auto (Sieve) sieve = sieve_new (model, selection, cancellable);
  g_auto (EmbKernelNames) names = { model };

  for (guint32 index = 0; index < model->threads.all.len; index++)
    visit_thread (&sieve, index, selection->skips_idle ? &names : NULL, func, data);
}

static void
list_wait (const EmbWait *wait, EmbWaitRef ref, gpointer data)
{
  if (ref.duration_ns > 0)
    emb_column_append ((EmbWaitRefs *) data,
                       (EmbWaitRef){ wait->woken_ns - wait->start_ns, ref.thread, ref.index });
}

EmbWaitRefs
emb_waits_list (const EmbModel *model, const EmbSelection *selection)
{
  EmbWaitRefs refs = { 0 };

  emb_waits_visit (model, selection, list_wait, &refs, NULL);
  emb_column_sort (&refs, emb_compare_keys_descending, NULL);
  return refs;
}

/* The sleeps of one thread that differ in nothing but their time. */
typedef struct
{
  guint64 total_ns;
  guint64 n_waits;
  EmbWaitRef longest;
} Bundle;

typedef EMB_COLUMN (Bundle) Bundles;

typedef struct
{
  Bundles bundles;
  EmbMap numbers; /* from 1 */
} Bundling;

typedef struct
{
  const Sieve *sieve;
  Bundles *bundles; /* by thread */
  EmbKernelNames names;
  EmbWaitGroups groups;
  EmbMap numbers; /* by key, from 1 */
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
  const EmbPath *paths = self->names.model->names.paths.at;
  guint32 caller = 0;
  EmbWaitGroup group = { .parent = EMB_NO_GROUP, .path = emb_wait_get_path (&self->names, wait) };

  group.key = combine (emb_mix ((guintptr) tasks[wait->task].comm), emb_pair (group.path, wait->state));
  group.parent = intern_group (self, group);
  group.waker = emb_waker_resolve_with (&self->names, wait);

  /* An interrupt is the same one whatever it lands on, and a task whichever way the kernel took for it. */
  if (group.waker.kind == EMB_WAKER_TASK)
    caller = paths[emb_path_find_caller (&self->names, group.waker.path, 0)].function;
  group.key = combine (combine (group.key, (guintptr) tasks[group.waker.task].comm),
                       (guintptr) group.waker.interrupt);
  group.key = combine (group.key, emb_pair (caller, group.waker.kind << 1 | wait->is_cut));
  return intern_group (self, group);
}

static void
add_bundle (EmbWaitGroup *group, const Bundle *bundle)
{
  group->total_ns += bundle->total_ns;
  group->n_waits += bundle->n_waits;
  if (bundle->longest.duration_ns > group->longest.duration_ns)
    group->longest = bundle->longest;
}

static inline void
bundle_wait (const EmbWait *wait, EmbWaitRef ref, gpointer data)
{
  Bundling *self = data;
  guint32 rest = (guint8) wait->letter << 16 | wait->waker.kind << 8 | wait->state << 1 | wait->is_cut;
  guint64 key;
  guint32 number;
  Bundle *bundle;

  if (ref.duration_ns == 0)
    return;
  key = combine (combine (emb_pair (wait->task, wait->stack), emb_pair (wait->waker.task, wait->waker.stack)),
                 emb_pair (wait->waker.interrupt, rest));
  number = emb_map_get (&self->numbers, key);
  if (number == 0)
    {
      emb_map_set (&self->numbers, key, number = self->bundles.len + 1);
      emb_column_pad (&self->bundles, number);
    }

  bundle = &self->bundles.at[number - 1];
  bundle->total_ns += ref.duration_ns;
  bundle->n_waits++;
  if (ref.duration_ns > bundle->longest.duration_ns)
    bundle->longest = ref;
}

static void
bundle_thread (guint index, guint worker, gpointer data)
{
  Grouping *self = data;
  Bundling bundling = { 0 };

  visit_thread (self->sieve, index, NULL, bundle_wait, &bundling);
  emb_map_clear (&bundling.numbers);
  self->bundles[index] = bundling.bundles;
}

static void
group_bundles (Grouping *self, const Bundles *bundles, gboolean with_idle)
{
  for (gsize i = 0; i < bundles->len; i++)
    {
      EmbWait wait = emb_wait_ref_get (&bundles->at[i].longest, self->names.model);
      guint32 group;

      if (!with_idle && is_idle_kernel_thread (&self->names, &wait))
        continue;
      group = find_group (self, &wait);
      add_bundle (&self->groups.at[group], &bundles->at[i]);
      add_bundle (&self->groups.at[self->groups.at[group].parent], &bundles->at[i]);
    }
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
  g_auto (Sieve) sieve = sieve_new (model, selection, cancellable);
  g_autofree Bundles *bundles = g_new0 (Bundles, model->threads.all.len);
  Grouping self = { &sieve, bundles, { model } };
  EmbWaitGroup *groups;

  emb_parallel_for (model->threads.all.len, bundle_thread, &self);
  for (gsize i = 0; i < model->threads.all.len; i++)
    {
      group_bundles (&self, &bundles[i], with_idle);
      emb_column_clear (&bundles[i]);
    }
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
  return self.groups;
}
