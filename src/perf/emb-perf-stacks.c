#include "perf/emb-perf-stacks.h"

/* Marks a resolved stack. */
#define IS_CUT_BY_KERNEL (1U << 31)

void
emb_perf_stacks_clear (EmbPerfStacks *self)
{
  emb_column_clear (&self->last);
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
      gboolean is_unmapped = builder->model->frames.at[frame].binary == 0;

      if (!is_unmapped && callers == 0
          && emb_perf_chains_get (self->chains, step->callers)->kind == EMB_STEP_CUT_BY_KERNEL)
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
  guint32 stack;

  for (; chain != 0 && self->last.at[chain].version != process->version;
       chain = emb_perf_chains_get (self->chains, chain)->callers)
    emb_column_append (&self->pending, chain);

  for (stack = self->last.at[chain].stack; self->pending.len > n_others;)
    {
      const EmbPerfStep *step = emb_perf_chains_get (self->chains, chain = emb_column_last (&self->pending));

      self->pending.len--;
      if (step->kind == EMB_STEP_DEFERRED)
        stack = resolve (self, process, emb_map_get (&self->chains->deferred, step->address));
      else if (step->kind == EMB_STEP_CUT_UNWINDING)
        stack = emb_builder_get_truncated_root (self->machine->builder);
      else if (step->kind != EMB_STEP_CUT_BY_KERNEL)
        stack = add_frame (self, process, step, stack);
      self->last.at[chain] = (EmbPerfResolved){ process->version, stack };
    }
  return stack;
}

static void
take_turn (EmbPerfStacks *self, const EmbPerfProcess *process, guint32 chain)
{
  guint64 key = emb_pair (process->version, chain);
  guint32 stack = emb_map_get (&self->contested, key);

  if (stack != 0)
    self->last.at[chain] = (EmbPerfResolved){ process->version, stack };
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
    guint32 callers, binary;
    guint64 offset;
  } leaves[EMB_PERF_HANDFUL];
  gsize n_leaves = 0;

  emb_column_pad (&self->last, emb_perf_chains_count (self->chains));
  for (gsize i = 0; i < n_entries; i++)
    if (entries[i].slot != 0 && entries[i].chain != 0)
      __builtin_prefetch (&self->last.at[entries[i].chain]);

  for (const EmbPerfEntry *entry = entries; entry < entries + n_entries; entry++)
    if (entry->slot != 0 && entry->chain != 0 && entry->user_state == 0
        && self->last.at[entry->chain].version == 0)
      {
        leaves[n_leaves].callers = emb_perf_chains_get (self->chains, entry->chain)->callers;
        leaves[n_leaves].offset = emb_perf_chains_get (self->chains, entry->chain)->address;
        leaves[n_leaves].binary =
            emb_perf_machine_guess (self->machine, entry->pid, entry->mode, &leaves[n_leaves].offset);
        __builtin_prefetch (&self->last.at[leaves[n_leaves].callers]);
        emb_map_prefetch (&builder->frame_ids.at[leaves[n_leaves].binary], leaves[n_leaves].offset);
        n_leaves++;
      }

  for (gsize i = 0; i < n_leaves; i++)
    {
      guint32 callers = self->last.at[leaves[i].callers].stack & ~IS_CUT_BY_KERNEL;
      guint32 frame = emb_map_get (&builder->frame_ids.at[leaves[i].binary], leaves[i].offset);

      __builtin_prefetch (&builder->model->stacks.at[callers + 1]);
      emb_map_prefetch (&builder->stack_ids, emb_pair (callers, frame));
    }
}

guint32
emb_perf_stacks_get (EmbPerfStacks *self, const EmbPerfProcess *process, guint32 chain)
{
  if (chain == 0)
    return 0;
  if (chain >= self->last.len || self->last.at[chain].version != process->version)
    {
      guint32 callers = emb_perf_chains_get (self->chains, chain)->callers;

      emb_column_pad (&self->last, emb_perf_chains_count (self->chains));

      if (self->last.at[callers].version != process->version && self->last.at[callers].version != 0)
        take_turn (self, process, callers);
      resolve (self, process, chain);
    }
  if (self->last.at[chain].stack & IS_CUT_BY_KERNEL)
    emb_builder_count_flaw (self->machine->builder, EMB_FLAW_TRUNCATED_STACKS, 1);
  return self->last.at[chain].stack & ~IS_CUT_BY_KERNEL;
}
