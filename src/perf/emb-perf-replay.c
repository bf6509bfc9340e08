#include "perf/emb-perf.h"

#define HANDFULS_PER_PROGRESS 64

/* A smaller file is replayed before any binary could be loaded. */
#define PREFETCH_FILE_SIZE 1000000

#define MISC_SWITCH_PREEMPTED 0x4000

static guint32
resolve_in_kernel (gpointer machine, guint64 address)
{
  return emb_perf_machine_resolve (machine, NULL, EMB_PERF_MODE_KERNEL, address);
}

static void
deliver_sample (EmbPerf *self, const EmbPerfEntry *entry, const EmbPerfProcess *process,
                EmbUnwindResult unwinding)
{
  const EmbPerfEvent *kind = emb_perf_events_get (&self->events, entry->slot);
  EmbEvent *event = &self->sample;

  emb_builder_await (self->builder, entry->time_ns);
  event->row.period = entry->period;
  if ((entry->flags & EMB_ENTRY_IS_TOTAL)
      && (event->row.period = emb_perf_events_advance (&self->events, entry->slot, entry->tid, entry->period))
             == 0)
    return;

  event->kind = EMB_EVENT_SAMPLE;
  event->time_ns = entry->time_ns;
  event->cpu = entry->cpu;
  event->pid = entry->pid;
  event->tid = entry->tid;
  event->row.type = kind->type;
  event->row.stack = emb_perf_stacks_get (&self->stacks, process, entry->chain);
  if (unwinding > EMB_UNWIND_ROOT)
    emb_builder_count_flaw (
        self->builder, unwinding == EMB_UNWIND_STUCK ? EMB_FLAW_NO_UNWIND_RULE : EMB_FLAW_STACK_COPY_ENDED,
        1);
  event->row.task = emb_builder_get_task (self->builder, entry->pid, entry->tid);
  event->row.span = entry->raw;
  event->row.payload = (EmbCursor){ 0 };
  event->row.resolve = resolve_in_kernel;
  event->row.reader = &self->machine;
  if (entry->raw != 0)
    {
      emb_builder_fetch_payload (self->builder, event, self->big_endian);
      emb_sched_fields_name_tasks (&kind->sched, self->builder, &event->row.payload, FALSE);
    }
  emb_builder_deliver_row (self->builder, event);
}

static void
deliver_notice (EmbPerf *self, const EmbPerfEntry *entry)
{
  EmbEvent *event = &emb_perf_queue_get_notice (&self->queue, entry)->event;
  emb_builder_await (self->builder, event->time_ns);
  if (event->kind == EMB_EVENT_COMM)
    emb_builder_name_task (self->builder, event->pid, event->tid, event->comm.name);

  else if (event->kind == EMB_EVENT_FORK)
    {
      guint32 parent = emb_builder_get_task (self->builder, event->parent.pid, event->parent.tid);

      emb_builder_name_task (self->builder, event->pid, event->tid,
                             self->builder->model->tasks.at[parent].comm);
    }
  emb_builder_deliver (self->builder, event);
  emb_perf_queue_drop_notice (&self->queue, entry);
}

static void
deliver_batch (EmbPerf *self)
{
  const EmbPerfHelds *batch = emb_perf_batches_wait (&self->batches);

  /* Another core may have made these chains. */
  for (const EmbPerfHeld *held = batch->at; held < batch->at + batch->len; held++)
    if (held->entry.slot != 0)
      __builtin_prefetch (emb_perf_chains_get (self->chains, held->entry.chain), 1);
  for (const EmbPerfHeld *held = batch->at; held < batch->at + batch->len; held++)
    if (held->entry.slot == 0)
      deliver_notice (self, &held->entry);
    else
      deliver_sample (self, &held->entry, &held->process, held->result);
  emb_perf_batches_drop (&self->batches);
}

static void
deliver_all_held (EmbPerf *self)
{
  while (self->batches.n_held > 0)
    deliver_batch (self);
}

static void
hold (EmbPerf *self, const EmbPerfEntry *entry, const EmbPerfProcess *process)
{
  /* Other files are opened at the first yield. That changes the model's info, which the workers read. */
  if (self->batches.n_held == 0)
    emb_builder_await (self->builder, MAX (entry->time_ns, 1));
  if (!emb_perf_batches_hold (&self->batches, entry, process))
    deliver_batch (self);
}

static void
replay_mapping (EmbPerf *self, const EmbPerfNotice *notice)
{
  guint32 lowered = emb_perf_machine_map (&self->machine, notice->misc, &notice->event, &notice->file);

  if (lowered != 0)
    {
      deliver_all_held (self);
      if (emb_images_reconsider (self->machine.images, lowered))
        emb_perf_batches_forget_rules (&self->batches);
    }
}

/* Address spaces change at once, while whatever is to be delivered waits behind any batch. */
static void
replay_notice (EmbPerf *self, const EmbPerfEntry *entry)
{
  EmbPerfNotice *notice = emb_perf_queue_get_notice (&self->queue, entry);
  EmbEvent *event = &notice->event;
  EmbPerfMode mode = notice->misc & EMB_PERF_MISC_MODE;

  /* A batch holds on to user address spaces only. */
  if (event->kind == EMB_EVENT_MMAP && mode != EMB_PERF_MODE_USER)
    deliver_all_held (self);

  if (notice->type == EMB_PERF_KSYMBOL)
    {
      emb_perf_machine_name_code (&self->machine, event->mmap.start, event->mmap.size, event->mmap.path);
      emb_perf_queue_drop_notice (&self->queue, entry);
      return;
    }
  if (event->kind == EMB_EVENT_SWITCH)
    event->context_switch.is_preempted = (notice->misc & MISC_SWITCH_PREEMPTED) != 0;
  else if (event->kind == EMB_EVENT_MMAP)
    replay_mapping (self, notice);
  else if (event->kind == EMB_EVENT_COMM && event->comm.is_exec)
    emb_perf_machine_exec (&self->machine, event->pid);
  /* For tasks that were already running, perf makes up a fork and then lists their own mappings. */
  else if (event->kind == EMB_EVENT_FORK && event->pid != event->parent.pid
           && (notice->misc & EMB_PERF_MISC_FORK_SYNTHETIC) == 0)
    emb_perf_machine_fork (&self->machine, event->parent.pid, event->pid);

  if (self->batches.n_held > 0)
    hold (self, entry, NULL);
  else
    deliver_notice (self, entry);
}

static void
replay_sample (EmbPerf *self, const EmbPerfEntry *entry)
{
  gboolean has_jit_times = emb_perf_events_get (&self->events, entry->slot)->attr.uses_monotonic_clock;
  const EmbPerfProcess *process = emb_perf_machine_observe (&self->machine, entry->pid, entry->mode,
                                                            has_jit_times ? entry->time_ns : EMB_NO_TIME);

  if (entry->user_state == 0 && self->batches.n_held == 0)
    deliver_sample (self, entry, process, EMB_UNWIND_OK);
  else
    hold (self, entry, process);
}

static void
replay_entry (EmbPerf *self, const EmbPerfEntry *entry)
{
  if (entry->slot == 0)
    replay_notice (self, entry);
  else if ((entry->flags & EMB_ENTRY_MAY_BE_SWAPPED)
           && emb_perf_machine_get_process (&self->machine, entry->pid)->space == NULL)
    {
      EmbPerfEntry swapped = *entry;

      swapped.pid = entry->tid;
      swapped.tid = entry->pid;
      replay_sample (self, &swapped);
    }
  else
    replay_sample (self, entry);
}

static gboolean
replay_entries (const EmbPerfEntry *entries, gsize n_entries, double fraction, gpointer data, GError **error)
{
  EmbPerf *self = data;

  if (self->n_handfuls++ % HANDFULS_PER_PROGRESS == 0
      && !emb_builder_progress (
          self->builder,
          self->total_size > 0 ? EMB_PERF_DECODE_SHARE + (1 - EMB_PERF_DECODE_SHARE) * fraction : -1, error))
    return FALSE;
  if (self->total_size > PREFETCH_FILE_SIZE)
    emb_images_prefetch (self->machine.images);
  emb_perf_stacks_prefetch (&self->stacks, entries, n_entries);
  for (gsize i = 0; i < n_entries; i++)
    replay_entry (self, &entries[i]);
  if (n_entries == 0)
    deliver_all_held (self);
  return TRUE;
}

gboolean
emb_perf_replay (EmbPerf *self, guint64 limit_ns, GError **error)
{
  self->builder->n_pending = 0;
  return emb_perf_queue_release (&self->queue, self->builder->workers, limit_ns, replay_entries, self, error);
}
