#include "perf/emb-perf-batch.h"

#include "base/emb-parallel.h"

/* Neighbours share their rules and their pages, so a worker takes several at a time. */
#define SHARE_SIZE 32

/* Leaves the addresses in the worker's unwinder. */
static void
unwind (EmbPerfBatch *self, EmbPerfBatchWorker *worker, EmbPerfHeld *held)
{
  const EmbModel *model = self->images->model;
  EmbColumn64 *addresses = &worker->unwinder.addresses;
  gsize size = held->entry.user_state & EMB_SPAN_MAX_SIZE;
  EmbUserState state = { { held->process.space, held->process.before_exec } };
  const EmbArchitecture *architecture;

  addresses->len = 0;
  emb_column_pad (&worker->bytes, size);
  if (!emb_store_read (model->store, held->entry.user_state, worker->bytes.at))
    return;
  state.stack = emb_cursor (worker->bytes.at, size, self->big_endian);
  state.register_mask = emb_perf_events_get (self->events, held->entry.slot)->attr.user_registers;
  state.registers = emb_cursor_slice (&state.stack, (guint64) 8 * __builtin_popcountll (state.register_mask));
  emb_cursor_skip (&state.stack, 8);
  architecture = emb_architecture_find (model->info.arch, state.register_mask);
  if (architecture == NULL)
    return;
  held->result = emb_unwinder_run (&worker->unwinder, self->images, architecture, &state);

  /* During an exec the registers still point into the program that is gone. No stack was cut off: there is
   * none. */
  if (state.stack.left == 0 && held->entry.mode == EMB_PERF_MODE_KERNEL && addresses->len > 0
      && emb_space_find (held->process.space, addresses->at[0]) == NULL)
    {
      addresses->len = 0;
      held->result = EMB_UNWIND_OK;
    }
}

static void
unwind_share (guint index, guint worker_index, gpointer data)
{
  EmbPerfBatch *self = data;
  EmbPerfBatchWorker *worker = &self->workers.at[worker_index];

  for (gsize i = (gsize) index * SHARE_SIZE; i < MIN (self->held.len, (gsize) (index + 1) * SHARE_SIZE); i++)
    {
      EmbPerfHeld *held = &self->held.at[i];

      unwind (self, worker, held);
      if (worker->unwinder.addresses.len == 0)
        continue;
      held->worker = worker_index;
      held->first_step = worker->steps.len;
      emb_perf_steps_add_unwound (&worker->steps, self->chains, held->entry.chain, held->entry.mode,
                                  &worker->unwinder.addresses, held->result != EMB_UNWIND_ROOT);
      held->entry.chain = 0;
      if (worker->steps.len > held->first_step)
        held->entry.chain =
            emb_perf_chains_find (self->chains, emb_perf_steps_hash (&worker->steps.at[held->first_step],
                                                                     worker->steps.len - held->first_step));
      if (held->entry.chain != 0)
        worker->steps.len = held->first_step;
      held->n_steps = worker->steps.len - held->first_step;
    }
}

void
emb_perf_batch_unwind (EmbPerfBatch *self)
{
  emb_column_pad (&self->workers, emb_get_n_workers ());
  emb_images_update (self->images);
  emb_parallel_for ((self->held.len + SHARE_SIZE - 1) / SHARE_SIZE, unwind_share, self);

  for (EmbPerfHeld *held = self->held.at; held < self->held.at + self->held.len; held++)
    if (held->n_steps > 0)
      held->entry.chain = emb_perf_chains_intern (
          self->chains, &self->workers.at[held->worker].steps.at[held->first_step], held->n_steps);
  for (gsize i = 0; i < self->workers.len; i++)
    self->workers.at[i].steps.len = 0;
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
  for (gsize i = 0; i < self->workers.len; i++)
    {
      emb_unwinder_clear (&self->workers.at[i].unwinder);
      emb_column_clear (&self->workers.at[i].steps);
      emb_column_clear (&self->workers.at[i].bytes);
    }
  emb_column_clear (&self->workers);
  emb_column_clear (&self->held);
}
