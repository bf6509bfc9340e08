#include "perf/emb-perf-stacks.h"

/* Marks a resolved stack. */
#define IS_CUT_BY_KERNEL (1U << 31)

void
emb_perf_stacks_clear (EmbPerfStacks *self)
{
  emb_map_clear (&self->contested);
  emb_column_clear (&self->pending);
}

/* A walk through code without frame pointers strays among unmapped addresses, often in a loop, until the
 * kernel gives up. That is one unknown caller, not a deep stack. */
static guint32
add_frame (EmbPerfStacks *self, const EmbPerfProcess *process, const EmbPerfStep *step, guint32 callers)
{
  EmbBuilder *builder = self->machine->builder;
  guint32 frame =
      emb_perf_machine_resolve (self->machine, process, step->kind & EMB_PERF_MISC_MODE, step->address);
  if (step->kind < EMB_STEP_LEAF)
    {
      gboolean is_unmapped = frame == self->machine->unmapped_frame;

      if (!is_unmapped && callers == 0
          && emb_perf_chains_get (self->chains, step->callers)->step.kind == EMB_STEP_CUT_BY_KERNEL)
        callers = emb_builder_get_truncated_root (builder) | IS_CUT_BY_KERNEL;
      else if (is_unmapped && builder->model->stacks.at[callers & ~IS_CUT_BY_KERNEL].frame == frame)
        return callers;
    }
  return emb_builder_intern_stack (builder, callers & ~IS_CUT_BY_KERNEL, frame)
         | (callers & IS_CUT_BY_KERNEL);
}

static guint32
resolve (EmbPerfStacks *self, const EmbPerfProcess *process, guint32 chain)
{
  gsize n_others = self->pending.len;
  EmbPerfLink *link;
  guint32 stack;

  for (; (link = emb_perf_chains_get (self->chains, chain))->version != process->version && chain != 0;
       chain = link->step.callers)
    emb_column_append (&self->pending, chain);

  for (stack = link->stack; self->pending.len > n_others;)
    {
      link = emb_perf_chains_get (self->chains, self->pending.at[--self->pending.len]);
      if (link->step.kind == EMB_STEP_DEFERRED)
        stack = resolve (self, process, emb_map_get (&self->chains->deferred, link->step.address));
      else if (link->step.kind == EMB_STEP_CUT_UNWINDING)
        stack = emb_builder_get_truncated_root (self->machine->builder);
      else if (link->step.kind != EMB_STEP_CUT_BY_KERNEL)
        stack = add_frame (self, process, &link->step, stack);
      link->version = process->version;
      link->stack = stack;
    }
  return stack;
}

static void
take_turn (EmbPerfStacks *self, const EmbPerfProcess *process, guint32 chain)
{
  guint64 key = emb_pair (process->version, chain);
  guint32 stack = emb_map_get (&self->contested, key);

  if (stack != 0)
    {
      emb_perf_chains_get (self->chains, chain)->version = process->version;
      emb_perf_chains_get (self->chains, chain)->stack = stack;
    }
  else if ((stack = resolve (self, process, chain)) != 0)
    emb_map_set (&self->contested, key, stack);
}

/* Most new chains differ from a known one in their leaf alone. Each pass fetches what the next one reads. */
void
emb_perf_stacks_prefetch (EmbPerfStacks *self, const EmbPerfEntry *entries, gsize n_entries)
{
  const EmbBuilder *builder = self->machine->builder;
  struct
  {
    const EmbPerfEntry *entry;
    const EmbPerfLink *callers;
    guint32 binary;
    guint64 offset;
  } leaves[EMB_PERF_HANDFUL];
  gsize n_leaves = 0;

  for (gsize i = 0; i < n_entries; i++)
    if (entries[i].slot != 0)
      __builtin_prefetch (emb_perf_chains_get (self->chains, entries[i].chain));

  /* Which are new cannot be predicted, so this does not branch on it. */
  for (gsize i = 0; i < n_entries; i++)
    if (entries[i].slot != 0 && entries[i].chain != 0 && entries[i].user_state == 0)
      {
        leaves[n_leaves].entry = &entries[i];
        n_leaves += emb_perf_chains_get (self->chains, entries[i].chain)->version == 0;
      }

  for (gsize i = 0; i < n_leaves; i++)
    {
      const EmbPerfEntry *entry = leaves[i].entry;
      const EmbPerfStep *step = &emb_perf_chains_get (self->chains, entry->chain)->step;

      leaves[i].callers = emb_perf_chains_get (self->chains, step->callers);
      leaves[i].offset = step->address;
      leaves[i].binary = emb_perf_machine_guess (self->machine, entry->pid, entry->mode, &leaves[i].offset);
      __builtin_prefetch (leaves[i].callers);
      emb_map_prefetch (&builder->frame_ids.at[leaves[i].binary], leaves[i].offset);
    }

  for (gsize i = 0; i < n_leaves; i++)
    {
      guint32 callers = leaves[i].callers->stack & ~IS_CUT_BY_KERNEL;
      guint32 frame = emb_map_get (&builder->frame_ids.at[leaves[i].binary], leaves[i].offset);

      __builtin_prefetch (&builder->model->stacks.at[callers + 1]);
      emb_map_prefetch (&builder->stack_ids, emb_pair (callers, frame));
    }
}

guint32
emb_perf_stacks_get (EmbPerfStacks *self, const EmbPerfProcess *process, guint32 chain)
{
  const EmbPerfLink *link = emb_perf_chains_get (self->chains, chain);

  if (chain != 0 && link->version != process->version)
    {
      guint32 version = emb_perf_chains_get (self->chains, link->step.callers)->version;

      if (version != process->version && version != 0)
        take_turn (self, process, link->step.callers);
      resolve (self, process, chain);
    }
  if (link->stack & IS_CUT_BY_KERNEL)
    emb_builder_count_flaw (self->machine->builder, EMB_FLAW_TRUNCATED_STACKS, 1);
  return link->stack & ~IS_CUT_BY_KERNEL;
}
