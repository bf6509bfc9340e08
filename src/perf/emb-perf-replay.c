/* Address spaces change as the queue is gone through. What is to be delivered follows behind:
 *
 *   queue -> batches, while any has a stack copy to unwind -> round, for the stacks -> builder */
#include "perf/emb-perf.h"

#define ENTRIES_PER_PROGRESS 4096
#define BULK_SIZE 256

static guint32
resolve_in_kernel (gpointer machine, guint64 address)
{
  return emb_perf_machine_resolve (machine, NULL, EMB_PERF_MODE_KERNEL, address);
}

static void
deliver_sample (EmbPerf *self, const EmbPerfEntry *entry)
{
  const EmbPerfEvent *kind = emb_perf_events_get (&self->events, entry->slot);
  EmbEvent *event = &self->sample;

  emb_builder_await (self->builder, entry->time_ns);
  event->kind = EMB_EVENT_SAMPLE;
  event->time_ns = entry->time_ns;
  event->cpu = entry->cpu;
  event->pid = entry->pid;
  event->tid = entry->tid;
  event->row.type = kind->type;
  event->row.period = entry->period;
  emb_perf_stacks_take (self->stacks, &event->row.stack, 1);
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
  EmbBuilder *builder = self->builder;
  EmbEvent event = emb_perf_describe_notice (self, entry);

  emb_builder_await (builder, event.time_ns);
  if (event.kind == EMB_EVENT_COMM)
    emb_builder_name_task (builder, event.pid, event.tid, event.comm.name);
  else if (event.kind == EMB_EVENT_FORK)
    {
      guint32 parent = emb_builder_get_task (builder, event.parent.pid, event.parent.tid);

      emb_builder_name_task (builder, event.pid, event.tid, builder->model->tasks.at[parent].comm);
    }
  emb_builder_deliver (builder, &event);
}

/* Delivers some samples of one type from @entries on, if they only make rows. Returns how many. */
static guint
deliver_in_bulk (EmbPerf *self, const EmbPerfEntry *entries, gsize n_entries)
{
  EmbBuilder *builder = self->builder;
  guint16 type = emb_perf_events_get (&self->events, entries->slot)->type;
  guint64 last_ns = MIN (builder->turn_ends_ns, EMB_NO_TIME - 1);
  EmbLooseRow rows[BULK_SIZE];
  guint32 stacks[BULK_SIZE];
  guint n = 0;

  if (!emb_builder_takes_samples (builder, type))
    return 0;
  for (const EmbPerfEntry *entry = entries;
       n < MIN (n_entries, BULK_SIZE) && entry->slot != 0 && entry->raw == 0 && entry->time_ns <= last_ns
       && emb_perf_events_get (&self->events, entry->slot)->type == type;
       entry++)
    rows[n++] = (EmbLooseRow){ entry->time_ns, entry->period - 1,
                               .task = emb_builder_get_task (builder, entry->pid, entry->tid), .type = type,
                               .cpu = entry->cpu };
  for (guint i = 0; i < n;)
    i += emb_perf_stacks_take (self->stacks, stacks + i, n - i);
  for (guint i = 0; i < n; i++)
    rows[i].stack = stacks[i];
  if (n > 0)
    emb_builder_deliver_samples (builder, rows, n);
  return n;
}

static void
deliver_round (EmbPerf *self)
{
  for (gsize i = 0, n; i < self->round.len; i += MAX (n, 1))
    {
      const EmbPerfEntry *entry = &self->round.at[i];

      n = deliver_in_bulk (self, entry, self->round.len - i);
      if (n == 0)
        (entry->slot == 0 ? deliver_notice : deliver_sample) (self, entry);
    }
  self->round.len = 0;
  self->is_round_full = FALSE;
  if (self->total_size > EMB_PERF_PREFETCH_FILE_SIZE)
    emb_images_prefetch (self->machine.images);
}

static inline void
add_sample (EmbPerf *self, const EmbPerfEntry *entry, const EmbPerfProcess *process,
            EmbUnwindResult unwinding)
{
  guint64 period = entry->period;

  if ((entry->flags & EMB_ENTRY_IS_TOTAL)
      && (period = emb_perf_events_advance (&self->events, entry->slot, entry->tid, period)) == 0)
    return;
  if (unwinding > EMB_UNWIND_ROOT)
    emb_builder_count_flaw (
        self->builder, unwinding == EMB_UNWIND_STUCK ? EMB_FLAW_NO_UNWIND_RULE : EMB_FLAW_STACK_COPY_ENDED,
        1);
  if (self->is_round_full)
    deliver_round (self);
  self->is_round_full = !emb_perf_stacks_ask (self->stacks, process, entry->chain);
  emb_column_append (&self->round, *entry);
  emb_column_last (&self->round).period = period;
}

static void
take_batch (EmbPerf *self)
{
  const EmbPerfHelds *batch = emb_perf_batches_wait (&self->batches);

  for (const EmbPerfHeld *held = batch->at; held < batch->at + batch->len; held++)
    if (held->entry.slot == 0)
      emb_column_append (&self->round, held->entry);
    else
      add_sample (self, &held->entry, &held->process, held->result);
  emb_perf_batches_drop (&self->batches);
}

static void
deliver_all_held (EmbPerf *self)
{
  while (self->batches.n_held > 0)
    take_batch (self);
  deliver_round (self);
}

static void
hold (EmbPerf *self, const EmbPerfEntry *entry, const EmbPerfProcess *process)
{
  /* Other files are opened at the first yield. That changes the model's info, which the workers read. */
  if (self->batches.n_held == 0)
    {
      deliver_round (self);
      emb_builder_await (self->builder, MAX (entry->time_ns, 1));
    }
  if (!emb_perf_batches_hold (&self->batches, entry, process))
    take_batch (self);
}

static void
replay_mapping (EmbPerf *self, const EmbPerfEntry *entry)
{
  guint32 lowered;

  /* A sample that waits holds on to its user address space only. */
  if ((entry->misc & EMB_PERF_MISC_MODE) != EMB_PERF_MODE_USER)
    deliver_all_held (self);
  lowered = emb_perf_machine_map (&self->machine, entry, emb_perf_labels_get (&self->labels, entry->label));
  if (lowered != 0)
    {
      deliver_all_held (self);
      if (emb_images_reconsider (self->machine.images, lowered))
        emb_perf_batches_forget_rules (&self->batches);
    }
}

static void
replay_notice (EmbPerf *self, const EmbPerfEntry *entry)
{
  if (entry->type == EMB_PERF_KSYMBOL)
    {
      deliver_all_held (self);
      emb_perf_machine_name_code (&self->machine, entry->mmap.start, entry->mmap.size,
                                  emb_perf_labels_get (&self->labels, entry->label)->text);
      return;
    }
  if (emb_perf_entry_is_mapping (entry))
    {
      replay_mapping (self, entry);
      /* The model keeps no mappings. */
      if (!emb_builder_is_heard (self->builder, EMB_EVENT_MMAP))
        return;
    }
  else if (entry->type == EMB_PERF_COMM && (entry->misc & EMB_PERF_MISC_COMM_EXEC))
    emb_perf_machine_exec (&self->machine, entry->pid);
  /* For tasks that were already running, perf makes up a fork and then lists their own mappings. */
  else if (entry->type == EMB_PERF_FORK && entry->pid != entry->other.pid
           && (entry->misc & EMB_PERF_MISC_FORK_SYNTHETIC) == 0)
    emb_perf_machine_fork (&self->machine, entry->other.pid, entry->pid);

  if (self->batches.n_held > 0)
    hold (self, entry, NULL);
  else
    emb_column_append (&self->round, *entry);
}

static void
replay_sample (EmbPerf *self, const EmbPerfEntry *entry)
{
  EmbPerfProcess *process = emb_perf_machine_observe (&self->machine, entry->pid, entry->mode);

  if (process->jitdump != 0)
    emb_perf_machine_load_jit_code (
        &self->machine, process,
        emb_perf_events_get (&self->events, entry->slot)->attr.uses_monotonic_clock ? entry->time_ns
                                                                                    : EMB_NO_TIME);

  if (entry->user_state == 0 && self->batches.n_held == 0)
    add_sample (self, entry, process, EMB_UNWIND_OK);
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
report_progress (EmbPerf *self, gsize n_replayed, GError **error)
{
  double fraction = (double) n_replayed / (double) MAX (self->queue.n_entries, 1);

  return emb_builder_progress (
      self->builder,
      self->total_size > 0 ? EMB_PERF_DECODE_SHARE + (1 - EMB_PERF_DECODE_SHARE) * fraction : -1, error);
}

gboolean
emb_perf_replay (EmbPerf *self, guint64 limit_ns, GError **error)
{
  g_autoptr (EmbPerfMerger) merger =
      emb_perf_merger_new (&self->queue, self->builder->workers, limit_ns, EMB_PERF_ROUND_SIZE);
  gsize n_replayed = 0;

  self->builder->n_pending = 0;
  for (const EmbPerfEntries *lot; (lot = emb_perf_merger_take (merger)) != NULL;)
    {
      for (const EmbPerfEntry *entry = lot->at; entry < lot->at + lot->len; entry++)
        {
          if (n_replayed++ % ENTRIES_PER_PROGRESS == 0 && !report_progress (self, n_replayed, error))
            return FALSE;
          __builtin_prefetch (entry + 32);
          replay_entry (self, entry);
        }
      emb_perf_merger_refill (merger);
      deliver_round (self);
    }
  deliver_all_held (self);
  return TRUE;
}
