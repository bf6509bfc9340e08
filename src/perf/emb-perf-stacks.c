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
  gboolean is_unmapped = builder->model->frames.at[frame].binary == 0;

  if (self->chains->steps.at[step->callers].kind == EMB_STEP_CUT_BY_KERNEL && !is_unmapped)
    callers = emb_builder_get_truncated_root (builder) | IS_CUT_BY_KERNEL;
  else if (is_unmapped && step->kind < EMB_STEP_LEAF
           && builder->model->stacks.at[callers & ~IS_CUT_BY_KERNEL].frame == frame)
    return callers;
  return emb_builder_intern_stack (builder, callers & ~IS_CUT_BY_KERNEL, frame)
         | (callers & IS_CUT_BY_KERNEL);
}

static guint32
resolve (EmbPerfStacks *self, const EmbPerfProcess *process, guint32 chain)
{
  const EmbPerfStep *steps = self->chains->steps.at;
  gsize n_others = self->pending.len;
  guint32 stack;

  for (; chain != 0 && self->last.at[chain].version != process->version; chain = steps[chain].callers)
    emb_column_append (&self->pending, chain);

  for (stack = self->last.at[chain].stack; self->pending.len > n_others;)
    {
      chain = self->pending.at[--self->pending.len];
      if (steps[chain].kind == EMB_STEP_DEFERRED)
        stack = resolve (self, process, emb_perf_chains_find_deferred (self->chains, steps[chain].address));
      else if (steps[chain].kind == EMB_STEP_CUT_UNWINDING)
        stack = emb_builder_get_truncated_root (self->machine->builder);
      else if (steps[chain].kind != EMB_STEP_CUT_BY_KERNEL)
        stack = add_frame (self, process, &steps[chain], stack);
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

guint32
emb_perf_stacks_get (EmbPerfStacks *self, const EmbPerfProcess *process, guint32 chain)
{
  if (chain == 0)
    return 0;
  if (G_UNLIKELY (self->last.len < self->chains->steps.len))
    emb_column_pad (&self->last, self->chains->steps.len);

  if (self->last.at[chain].version != process->version)
    {
      guint32 callers = self->chains->steps.at[chain].callers;

      if (self->last.at[callers].version != process->version && self->last.at[callers].version != 0)
        take_turn (self, process, callers);
      resolve (self, process, chain);
    }
  if (self->last.at[chain].stack & IS_CUT_BY_KERNEL)
    emb_builder_count_flaw (self->machine->builder, EMB_FLAW_TRUNCATED_STACKS, 1);
  return self->last.at[chain].stack & ~IS_CUT_BY_KERNEL;
}
