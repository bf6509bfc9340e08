#include "perf/emb-perf-stacks.h"

/* Marks a resolved stack. */
#define IS_CUT_BY_KERNEL (1U << 31)

#define MAX_NOVELTIES ((gsize) 2 * EMB_PERF_HANDFUL)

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

/* A step that is yet to be resolved. */
typedef struct
{
  const EmbPerfLink *link, *callers;
  gint32 pid;
  guint32 binary;
  guint64 offset;
} Novelty;

/* Each pass fetches what the next one reads. */
void
emb_perf_stacks_prefetch (EmbPerfStacks *self, const EmbPerfEntry *entries, gsize n_entries)
{
  const EmbBuilder *builder = self->machine->builder;
  Novelty novelties[MAX_NOVELTIES + 1];
  gsize n = 0, n_chains = 0;

  for (gsize i = 0; i < n_entries; i++)
    if (entries[i].slot != 0 && entries[i].chain != 0 && entries[i].user_state == 0)
      {
        novelties[n_chains].link = emb_perf_chains_get (self->chains, entries[i].chain);
        novelties[n_chains].pid = entries[i].pid;
        __builtin_prefetch (novelties[n_chains++].link);
      }

  /* Which are new cannot be predicted, so neither of these branches on it. */
  for (gsize i = 0; i < n_chains; i++)
    {
      novelties[n].link = novelties[i].link;
      novelties[n].pid = novelties[i].pid;
      n += novelties[i].link->version == 0;
    }
  for (gsize first = 0, end = n; first < end; first = end, end = n)
    {
      for (Novelty *step = novelties + first; step < novelties + end; step++)
        {
          step->callers = emb_perf_chains_get (self->chains, step->link->step.callers);
          step->offset = step->link->step.address;
          step->binary = emb_perf_machine_guess (self->machine, step->pid,
                                                 step->link->step.kind & EMB_PERF_MISC_MODE, &step->offset);
          __builtin_prefetch (step->callers);
          emb_map_prefetch (&builder->frame_ids.at[step->binary], step->offset);
        }
      for (const Novelty *step = novelties + first; step < novelties + end; step++)
        {
          novelties[n].link = step->callers;
          novelties[n].pid = step->pid;
          n += (step->callers->version == 0) & (step->link->step.callers != 0) & (n < MAX_NOVELTIES);
        }
    }

  for (const Novelty *step = novelties; step < novelties + n; step++)
    if (step->callers->version != 0)
      {
        guint32 callers = step->callers->stack & ~IS_CUT_BY_KERNEL;
        guint32 frame = emb_map_get (&builder->frame_ids.at[step->binary], step->offset);

        __builtin_prefetch (&builder->model->stacks.at[callers + 1]);
        emb_trie_prefetch (&builder->stack_ids, callers, frame);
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
