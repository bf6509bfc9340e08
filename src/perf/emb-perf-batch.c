#include "perf/emb-perf-batch.h"

#include "base/emb-parallel.h"

/* Neighbours share their rules and their pages. */
#define BATCH_SIZE 128

/* It is the same for any number of cores, because it decides the order in which the model gains binaries. */
#define N_BATCHES 32

typedef struct EmbPerfBatch
{
  EmbJob job;
  EmbPerfBatches *all;
  EmbPerfHelds held;
} Batch;

typedef struct __attribute__ ((aligned (EMB_CACHE_LINE))) EmbPerfBatchDesk
{
  EmbUnwinder unwinder;
  EmbPerfChainer chainer;
  EMB_COLUMN (guint8) bytes;
} Desk;

/* Leaves the addresses in the unwinder. */
static void
unwind (EmbPerfBatches *self, Desk *desk, EmbPerfHeld *held)
{
  const EmbModel *model = self->images->model;
  EmbColumn64 *addresses = &desk->unwinder.addresses;
  gsize size = held->entry.user_state & EMB_SPAN_MAX_SIZE;
  EmbUserState state = { { held->process.space, held->process.before_exec } };
  const EmbArchitecture *architecture;

  addresses->len = 0;
  emb_column_pad (&desk->bytes, size);
  if (!emb_store_read (model->store, held->entry.user_state, desk->bytes.at))
    return;
  state.stack = emb_cursor (desk->bytes.at, size, self->big_endian);
  state.register_mask = emb_perf_events_get (self->events, held->entry.slot)->attr.user_registers;
  state.registers = emb_cursor_slice (&state.stack, (guint64) 8 * __builtin_popcountll (state.register_mask));
  emb_cursor_skip (&state.stack, 8);
  architecture = emb_architecture_find (model->info.arch, state.register_mask);
  if (architecture == NULL)
    return;
  held->result = emb_unwinder_run (&desk->unwinder, self->images, architecture, &state);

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
unwind_batch (EmbJob *job)
{
  Batch *self = (Batch *) job;
  EmbPerfChains *chains = self->all->chains;
  Desk *desk = &self->all->desks[job->worker];
  EmbPerfSteps *steps = &desk->chainer.scratch;

  for (EmbPerfHeld *held = self->held.at; held < self->held.at + self->held.len; held++)
    {
      unwind (self->all, desk, held);
      if (desk->unwinder.addresses.len == 0)
        continue;
      steps->len = 0;
      emb_perf_steps_add_unwound (steps, chains, held->entry.chain, held->entry.mode,
                                  &desk->unwinder.addresses, held->result != EMB_UNWIND_ROOT);
      emb_shared_map_enter (&chains->ids);
      held->entry.chain = emb_perf_chainer_intern (&desk->chainer, steps->at, steps->len);
      emb_shared_map_leave (&chains->ids);
    }
}

static void
begin (EmbPerfBatches *self)
{
  self->ring = g_aligned_alloc (N_BATCHES, sizeof (Batch), EMB_CACHE_LINE);
  self->desks = g_aligned_alloc (emb_get_n_workers (), sizeof (Desk), EMB_CACHE_LINE);
  for (guint i = 0; i < N_BATCHES; i++)
    self->ring[i] = (Batch){ { unwind_batch }, self };
  for (guint i = 0; i < emb_get_n_workers (); i++)
    self->desks[i] = (Desk){ .chainer = { self->chains } };
}

static Batch *
get_open (EmbPerfBatches *self)
{
  return &self->ring[(self->oldest + self->n_started) % N_BATCHES];
}

static void
start_open (EmbPerfBatches *self)
{
  emb_images_update (self->images);
  emb_workers_start (self->workers, &get_open (self)->job);
  self->n_started++;
}

gboolean
emb_perf_batches_hold (EmbPerfBatches *self, const EmbPerfEntry *entry, const EmbPerfProcess *process)
{
  EmbPerfHelds *held;

  if (self->ring == NULL)
    begin (self);
  held = &get_open (self)->held;
  emb_column_append (held, (EmbPerfHeld){ *entry });
  if (process != NULL)
    emb_perf_process_set (&emb_column_last (held).process, *process);
  self->n_held++;
  if (held->len == BATCH_SIZE)
    start_open (self);
  return self->n_started < N_BATCHES;
}

const EmbPerfHelds *
emb_perf_batches_wait (EmbPerfBatches *self)
{
  if (self->n_started == 0)
    start_open (self);
  emb_workers_finish (self->workers, &self->ring[self->oldest].job);
  return &self->ring[self->oldest].held;
}

static void
let_go (EmbPerfHelds *held)
{
  for (; held->len > 0; held->len--)
    emb_perf_process_set (&emb_column_last (held).process, (EmbPerfProcess){ 0 });
}

void
emb_perf_batches_drop (EmbPerfBatches *self)
{
  self->n_held -= self->ring[self->oldest].held.len;
  let_go (&self->ring[self->oldest].held);
  self->oldest = (self->oldest + 1) % N_BATCHES;
  self->n_started--;
}

void
emb_perf_batches_clear (EmbPerfBatches *self)
{
  if (self->ring == NULL)
    return;
  for (Batch *batch = self->ring; batch < self->ring + N_BATCHES; batch++)
    {
      emb_workers_withdraw (self->workers, &batch->job);
      let_go (&batch->held);
      emb_column_clear (&batch->held);
    }
  for (Desk *desk = self->desks; desk < self->desks + emb_get_n_workers (); desk++)
    {
      emb_unwinder_clear (&desk->unwinder);
      emb_perf_chainer_clear (&desk->chainer);
      emb_column_clear (&desk->bytes);
    }
  g_aligned_free (self->ring);
  g_aligned_free (self->desks);
}
