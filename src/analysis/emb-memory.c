#include "analysis/emb-memory.h"

#include "analysis/emb-kernel-names.h"
#include "base/emb-map.h"

#define CANCEL_STEP 65536

static gboolean
is_before_end (const EmbSelection *selection, guint64 time_ns)
{
  return time_ns < selection->end_ns || selection->end_ns == EMB_NO_TIME;
}

static guint8 *
dup_fates (const EmbResources *resources, const EmbSelection *selection)
{
  guint8 *fates = g_malloc0 (resources->allocations.len + 1);

  for (gsize i = 0; i < resources->frees.len; i++)
    {
      const EmbFree *event = &resources->frees.at[i];
      guint16 cpu = resources->allocations.at[event->allocation].cpu;

      if (is_before_end (selection, event->time_ns))
        fates[event->allocation] =
            event->cpu != cpu && event->cpu != EMB_NO_CPU ? EMB_FATE_FREED_ELSEWHERE : EMB_FATE_FREED;
    }
  return fates;
}

void
emb_memory_visit (const EmbModel *model, const EmbSelection *selection, gboolean wants_pages,
                  EmbAllocationFunc func, gpointer data, GCancellable *cancellable)
{
  const EmbResources *resources = &model->resources;
  g_autofree guint8 *is_selected = emb_selection_dup_task_mask (selection, model);
  g_autofree guint8 *fates = dup_fates (resources, selection);
  g_auto (EmbFilteredPaths) filtered = emb_filter_paths (model, &selection->filters);

  for (gsize i = 0;
       i < resources->allocations.len && (i % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable));
       i++)
    {
      const EmbAllocation *allocation = &resources->allocations.at[i];

      if (allocation->is_pages == wants_pages && allocation->time_ns >= selection->start_ns
          && is_before_end (selection, allocation->time_ns) && is_selected[allocation->task]
          && emb_id_set_has (&selection->cpus, allocation->cpu)
          && emb_filtered_paths_keep_stack (&filtered, model, allocation->stack))
        func (allocation, allocation->is_void ? EMB_FATE_FREED : fates[i], data);
    }
}

typedef struct
{
  EmbKernelNames names;
  EmbMemoryBy by;
  EmbMemory memory;
  EmbMap numbers; /* of the uses, from 1 */
} Adding;

static void
count (EmbMemoryUse *use, const EmbAllocation *allocation, EmbFate fate)
{
  if (allocation->is_pages && allocation->is_void)
    {
      use->n_failures++;
      return;
    }
  use->given += allocation->given;
  use->requested += allocation->requested;
  use->n_allocations++;
  use->unfreed += fate == EMB_FATE_KEPT ? allocation->given : 0;
  use->n_unfreed += fate == EMB_FATE_KEPT;
  use->n_cross_cpu_frees += fate == EMB_FATE_FREED_ELSEWHERE;
}

static void
add_allocation (const EmbAllocation *allocation, EmbFate fate, gpointer data)
{
  Adding *self = data;
  const EmbModel *model = self->names.model;
  EmbMemoryUse use = { .site = allocation->site };
  guint32 path = model->names.path_of_stack.at[model->resources.sites.at[allocation->site].stack];
  guint64 key;

  if (self->by == EMB_MEMORY_BY_PAGE_CALLER)
    path = emb_kernel_names_skip (&self->names, model->names.path_of_stack.at[allocation->stack],
                                  EMB_ROLE_TRACING | EMB_ROLE_ALLOCATOR);
  use.function = model->names.paths.at[path].function;
  use.order = allocation->is_pages ? g_bit_storage (allocation->requested) - 1 : 0;
  key = allocation->is_pages ? emb_pair (use.function, use.order) : use.site;

  if (emb_map_get (&self->numbers, key) == 0)
    {
      emb_column_append (&self->memory.uses, use);
      emb_map_set (&self->numbers, key, self->memory.uses.len);
    }
  count (&self->memory.uses.at[emb_map_get (&self->numbers, key) - 1], allocation, fate);
  count (&self->memory.total, allocation, fate);
}

static gint
compare_uses (gconstpointer a, gconstpointer b, gpointer data)
{
  const EmbMemoryUse *first = a, *second = b;

  return *(const EmbMemoryBy *) data == EMB_MEMORY_BY_ORDER ? EMB_COMPARE (first->order, second->order)
                                                            : EMB_COMPARE (second->given, first->given);
}

EmbMemory
emb_memory (const EmbModel *model, const EmbSelection *selection, EmbMemoryBy by, GCancellable *cancellable)
{
  Adding self = { { model }, by };

  emb_memory_visit (model, selection, by != EMB_MEMORY_BY_SITE, add_allocation, &self, cancellable);
  emb_column_sort (&self.memory.uses, compare_uses, &by);
  emb_kernel_names_clear (&self.names);
  emb_map_clear (&self.numbers);
  return self.memory;
}
