#include "perf/emb-perf-batch.h"

#include "base/emb-parallel.h"

/* Neighbours share their rules and their pages. */
#define BATCH_SIZE 128

/* It is the same for any number of cores, because it decides the order in which the model gains binaries. */
#define N_BATCHES 32

/* Reading this much that is not needed takes as long as another system call. */
#define MAX_GAP 4096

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
  gsize first_steps[BATCH_SIZE], n_steps[BATCH_SIZE]; /* of each entry, in the chainer's scratch */
} Desk;

/* Leaves the addresses in the unwinder. */
static void
unwind (EmbPerfBatches *self, Desk *desk, EmbPerfHeld *held, const guint8 *bytes)
{
  const EmbModel *model = self->images->model;
  EmbColumn64 *addresses = &desk->unwinder.addresses;
  EmbUserState state = { { held->process.space, held->process.before_exec } };
  const EmbArchitecture *architecture;

  addresses->len = 0;
  state.stack = emb_cursor (bytes, emb_span_get_size (held->entry.user_state), self->big_endian);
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
add_steps (Batch *self, Desk *desk, gsize i, const guint8 *bytes)
{
  EmbPerfHeld *held = &self->held.at[i];
  EmbPerfSteps *steps = &desk->chainer.scratch;

  unwind (self->all, desk, held, bytes);
  if (desk->unwinder.addresses.len == 0)
    return;
  desk->first_steps[i] = steps->len;
  emb_perf_steps_add_unwound (steps, self->all->chains, held->entry.chain, held->entry.mode,
                              &desk->unwinder.addresses, held->result != EMB_UNWIND_ROOT);
  desk->n_steps[i] = steps->len - desk->first_steps[i];
  held->entry.chain = 0;
}

/* Unwinds the entry @first, and those whose stack copies lie right behind its own. Each loses its span. */
static void
unwind_neighbours (Batch *self, Desk *desk, gsize first)
{
  EmbStore *store = self->all->images->model->store;
  EmbPerfHeld *held = self->held.at;
  guint64 start = emb_span_get_address (held[first].entry.user_state), end = start;
  guint64 limit = start + emb_span_get_size (emb_store_widen (store, held[first].entry.user_state));
  gsize neighbours[BATCH_SIZE], n = 0;
  gboolean is_read;

  for (gsize i = first; i < self->held.len; i++)
    {
      guint64 address = emb_span_get_address (held[i].entry.user_state),
              size = emb_span_get_size (held[i].entry.user_state);

      if (emb_perf_entry_has_stack_copy (&held[i].entry) && address - end <= MAX_GAP
          && address + size <= limit)
        {
          neighbours[n++] = i;
          end = address + size;
        }
    }
  emb_column_pad (&desk->bytes, end - start);
  is_read = emb_store_read (store, emb_span (start, end - start), desk->bytes.at);
  for (gsize *i = neighbours; i < neighbours + n; held[*i++].entry.user_state = 0)
    if (is_read)
      add_steps (self, desk, *i, desk->bytes.at + (emb_span_get_address (held[*i].entry.user_state) - start));
}

static void
unwind_batch (EmbJob *job)
{
  Batch *self = (Batch *) job;
  Desk *desk = &self->all->desks[job->worker];
  EmbPerfChainer *chainer = &desk->chainer;

  chainer->scratch.len = 0;
  memset (desk->n_steps, 0, sizeof desk->n_steps);
  for (gsize i = 0; i < self->held.len; i++)
    if (emb_perf_entry_has_stack_copy (&self->held.at[i].entry))
      unwind_neighbours (self, desk, i);

  emb_shared_map_enter (&chainer->chains->ids);
  for (gsize i = 0; i < self->held.len; i++)
    if (desk->n_steps[i] > 0)
      self->held.at[i].entry.chain =
          emb_perf_chainer_intern (chainer, &chainer->scratch.at[desk->first_steps[i]], desk->n_steps[i]);
  emb_shared_map_leave (&chainer->chains->ids);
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
emb_perf_batches_forget_rules (EmbPerfBatches *self)
{
  for (guint i = 0; self->desks != NULL && i < emb_get_n_workers (); i++)
    emb_unwinder_clear (&self->desks[i].unwinder);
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
