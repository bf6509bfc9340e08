#include "analysis/emb-locks.h"

#include "analysis/emb-kernel-names.h"
#include "base/emb-map.h"

#define CANCEL_STEP 65536
#define EITHER_WAY (EMB_LOCK_READ | EMB_LOCK_WRITE)

const char *
emb_lock_flags_get_name (EmbLockFlags flags)
{
  static const struct
  {
    EmbLockFlags kind;
    const char *names[4]; /* plain, for reading, for writing, for either */
  } kinds[] = {
    { 0, { "semaphore", "rwsem:R", "rwsem:W", "rwsem" } },
    { EMB_LOCK_SPIN, { "spinlock", "rwlock:R", "rwlock:W", "rwlock" } },
    { EMB_LOCK_RT, { "rtmutex", "rwlock-rt:R", "rwlock-rt:W", "rwlock-rt" } },
    { EMB_LOCK_PERCPU, { NULL, "pcpu-sem:R", "pcpu-sem:W", "pcpu-sem" } },
    { EMB_LOCK_MUTEX, { "mutex" } },
    { EMB_LOCK_MUTEX | EMB_LOCK_SPIN, { "mutex" } },
  };

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (kinds[i].kind == (flags & ~EITHER_WAY))
      return kinds[i].names[(flags & EITHER_WAY) / EMB_LOCK_READ];
  return NULL;
}

void
emb_locks_visit (const EmbModel *model, const EmbSelection *selection, EmbContentionFunc func, gpointer data,
                 GCancellable *cancellable)
{
  const EmbResources *resources = &model->resources;
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (selection, model);
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (model, &selection->filters);

  for (gsize i = emb_column_lower_bound (&resources->contentions, selection->start_ns);
       i < resources->contentions.len && (i % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable));
       i++)
    {
      const EmbContention *contention = &resources->contentions.at[i];

      if (contention->start_ns < selection->end_ns && is_selected[contention->task]
          && emb_id_set_has (&selection->cpus, contention->cpu)
          && emb_filtered_paths_keep_stack (&filtered, model, contention->stack))
        func (contention, emb_selection_measure (selection, contention->start_ns, contention->end_ns), data);
    }
}

typedef struct
{
  EmbKernelNames names;
  EmbLocksBy by;
  EmbLockUses uses;
  EmbMap numbers; /* by key, from 1 */
} Adding;

static void
add_contention (const EmbContention *contention, guint64 selected_ns, gpointer data)
{
  Adding *self = data;
  const EmbModel *model = self->names.model;
  guint32 index = contention - model->resources.contentions.at;
  EmbLockUse fresh = { .longest = index, .flags = contention->flags }, *use;

  if ((fresh.flags & EMB_LOCK_MUTEX) != 0)
    fresh.flags = EMB_LOCK_MUTEX;
  if (self->by != EMB_LOCKS_BY_LOCK)
    fresh.function =
        model->names.paths
            .at[emb_kernel_names_skip (&self->names, model->names.path_of_stack.at[contention->stack],
                                       EMB_ROLE_TRACING | EMB_ROLE_LOCKING)]
            .function;
  else if ((fresh.flags & EITHER_WAY) != 0)
    fresh.flags |= EITHER_WAY;
  fresh.key = emb_mix (self->by != EMB_LOCKS_BY_CALLER ? contention->lock : 0)
              ^ emb_pair (fresh.function, fresh.flags);

  if (emb_map_get (&self->numbers, fresh.key) == 0)
    {
      emb_column_append (&self->uses, fresh);
      emb_map_set (&self->numbers, fresh.key, self->uses.len);
    }
  use = &self->uses.at[emb_map_get (&self->numbers, fresh.key) - 1];
  use->n_contentions++;
  use->total_ns += selected_ns;
  if (selected_ns > use->max_ns)
    {
      use->max_ns = selected_ns;
      use->longest = index;
    }
}

EmbLockUses
emb_locks (const EmbModel *model, const EmbSelection *selection, EmbLocksBy by, GCancellable *cancellable)
{
  Adding self = { { model }, by };

  emb_locks_visit (model, selection, add_contention, &self, cancellable);
  emb_column_sort (&self.uses, emb_compare_keys_descending, NULL);
  emb_kernel_names_clear (&self.names);
  emb_map_clear (&self.numbers);
  return self.uses;
}
