#include "perf/emb-perf-batch.h"

#include "base/emb-parallel.h"

static void
unwind (guint index, guint worker, gpointer data)
{
  EmbPerfBatch *self = data;
  EmbPerfHeld *held = &self->held.at[index];
  EmbUnwinder *unwinder = &self->unwinders.at[worker];
  const EmbModel *model = self->images->model;
  g_autoptr (GBytes) bytes = emb_store_dup_bytes (model->store, held->entry.user_state);
  EmbUserState state = { { held->process.space, held->process.before_exec },
                         .stack = emb_cursor_for_bytes (bytes, self->big_endian) };
  const EmbArchitecture *architecture;

  if (bytes == NULL)
    return;
  state.register_mask = emb_perf_events_get (self->events, held->entry.slot)->attr.user_registers;
  state.registers = emb_cursor_slice (&state.stack, (guint64) 8 * __builtin_popcountll (state.register_mask));
  emb_cursor_skip (&state.stack, 8);
  architecture = emb_architecture_find (model->info.arch, state.register_mask);
  if (architecture == NULL)
    return;

  held->worker = worker;
  held->first_address = unwinder->addresses.len;
  held->result = emb_unwinder_run (unwinder, self->images, architecture, &state);
  held->n_addresses = unwinder->addresses.len - held->first_address;

  /* During an exec the registers still point into the program that is gone. No stack was cut off: there is
   * none. */
  if (state.stack.left == 0 && held->entry.mode == EMB_PERF_MODE_KERNEL && held->n_addresses > 0
      && emb_space_find (held->process.space, unwinder->addresses.at[held->first_address]) == NULL)
    {
      held->n_addresses = 0;
      held->result = EMB_UNWIND_OK;
    }
}

void
emb_perf_batch_unwind (EmbPerfBatch *self, EmbPerfChains *chains)
{
  emb_column_pad (&self->unwinders, emb_get_n_workers ());
  emb_images_update (self->images);
  emb_parallel_for (self->held.len, unwind, self);

  for (EmbPerfHeld *held = self->held.at; held < self->held.at + self->held.len; held++)
    if (held->n_addresses > 0)
      held->entry.chain =
          emb_perf_chains_add_unwound (chains, held->entry.chain, held->entry.mode,
                                       &self->unwinders.at[held->worker].addresses.at[held->first_address],
                                       held->n_addresses, held->result != EMB_UNWIND_ROOT);
  for (gsize i = 0; i < self->unwinders.len; i++)
    self->unwinders.at[i].addresses.len = 0;
}

void
emb_perf_batch_empty (EmbPerfBatch *self)
{
  for (gsize i = 0; i < self->held.len; i++)
    emb_perf_process_set (&self->held.at[i].process, (EmbPerfProcess){ 0 });
  self->held.len = 0;
}

void
emb_perf_batch_clear (EmbPerfBatch *self)
{
  emb_perf_batch_empty (self);
  for (gsize i = 0; i < self->unwinders.len; i++)
    emb_unwinder_clear (&self->unwinders.at[i]);
  emb_column_clear (&self->unwinders);
  emb_column_clear (&self->held);
}
