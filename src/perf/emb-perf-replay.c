/* Address spaces change as the queue is gone through. What is to be delivered follows behind:
 *
 *   queue -> lots -> batches, while any has a stack copy to unwind -> round, for the stacks -> builder
 *
 * A spell of samples takes each step as a whole if it can, and otherwise one sample at a time. */
#include "perf/emb-perf.h"

#define ENTRIES_PER_PROGRESS 4096

/* Until it has as many, a round goes on with the next lot. */
#define ROUND_ENTRIES 6000

static guint32
resolve_in_kernel (gpointer machine, guint64 address)
{
  return emb_perf_machine_resolve (machine, NULL, EMB_PERF_MODE_KERNEL, address);
}

static void
deliver_sample (EmbPerf *self, const EmbPerfEntry *entry, guint32 stack)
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
  event->row.stack = stack;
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

static void
deliver_spell (EmbPerf *self, const EmbSampleSpell *spell)
{
  if (emb_builder_deliver_samples (self->builder, spell))
    return;
  for (gsize i = 0; i < spell->n_rows; i++)
    {
      EmbPerfEntry entry = emb_perf_spell_get_entry (spell, i);

      deliver_sample (self, &entry, spell->rows[i].stack);
    }
}

/* Other files are opened at the first yield. That changes the model's info, so until then no other core may
 * come to look for a binary, be it to unwind or because the model has a frame in it. */
static void
await_all_files (EmbPerf *self, guint64 time_ns)
{
  emb_builder_await (self->builder, MAX (time_ns, 1));
}

static void
deliver_round (EmbPerf *self)
{
  const EmbSampleRow *answer = NULL;

  for (gsize i = 0, n_spells = 0; i < self->round.len || n_spells < self->spells.len;)
    {
      const EmbSampleSpell *spell = emb_perf_spells_take (&self->spells, &n_spells, i);

      if (spell == NULL && self->round.at[i].slot == 0)
        {
          deliver_notice (self, &self->round.at[i++]);
          continue;
        }
      if (answer == NULL)
        {
          await_all_files (self, spell != NULL ? spell->rows->time_ns : self->round.at[i].time_ns);
          answer = emb_perf_stacks_resolve (self->stacks);
        }
      if (spell != NULL)
        deliver_spell (self, spell);
      else
        deliver_sample (self, &self->round.at[i++], answer++->stack);
    }
  self->round.len = self->spells.len = 0;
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
  if (emb_perf_stacks_is_full (self->stacks))
    deliver_round (self);
  emb_perf_stacks_ask (self->stacks, process, entry->chain);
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
  if (self->batches.n_held == 0)
    {
      deliver_round (self);
      await_all_files (self, entry->time_ns);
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

/* For a jitdump. */
static guint64
get_monotonic_time (const EmbPerf *self, guint32 slot, guint64 time_ns)
{
  return emb_perf_events_get (&self->events, slot)->attr.uses_monotonic_clock ? time_ns : EMB_NO_TIME;
}

static void
replay_sample (EmbPerf *self, const EmbPerfEntry *entry)
{
  EmbPerfProcess *process = emb_perf_machine_observe (&self->machine, entry->pid, entry->mode);

  if (process->jitdump != 0)
    emb_perf_machine_load_jit_code (&self->machine, process,
                                    get_monotonic_time (self, entry->slot, entry->time_ns));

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

/* Gives the actors their processes and types. Returns FALSE if a process changes during the spell. */
static gboolean
cast_spell (EmbPerf *self, const EmbSampleSpell *spell)
{
  for (EmbSampleActor *actor = spell->actors; actor < spell->actors + spell->n_actors; actor++)
    {
      EmbPerfProcess *process = emb_perf_machine_observe (&self->machine, actor->pid, EMB_PERF_MODE_UNKNOWN);

      if (!emb_perf_machine_is_steady (
              &self->machine, process,
              get_monotonic_time (self, actor->slot, emb_sample_spell_get_last_ns (spell))))
        return FALSE;
      actor->process = emb_perf_stacks_hold (self->stacks, process);
      actor->type = emb_perf_events_get (&self->events, actor->slot)->type;
    }
  return TRUE;
}

static void
replay_spell (EmbPerf *self, const EmbSampleSpell *spell)
{
  if (emb_perf_stacks_is_full (self->stacks))
    deliver_round (self);
  if (self->batches.n_held == 0 && cast_spell (self, spell))
    {
      emb_perf_stacks_ask_spell (self->stacks, spell);
      emb_column_append (&self->spells, (EmbPerfSpell){ *spell, self->round.len });
      return;
    }
  for (gsize i = 0; i < spell->n_rows; i++)
    {
      EmbPerfEntry entry = emb_perf_spell_get_entry (spell, i);

      replay_sample (self, &entry);
    }
}

/* Before the next @n_entries. */
static inline gboolean
report_progress (EmbPerf *self, gsize n_entries, GError **error)
{
  gsize n_before = self->n_replayed;
  double fraction;

  self->n_replayed += n_entries;
  if (n_before > 0 && n_before / ENTRIES_PER_PROGRESS == self->n_replayed / ENTRIES_PER_PROGRESS)
    return TRUE;
  fraction = (double) self->n_replayed / (double) self->queue.n_entries;
  return emb_builder_progress (
      self->builder,
      self->total_size > 0 ? EMB_PERF_DECODE_SHARE + (1 - EMB_PERF_DECODE_SHARE) * fraction : -1, error);
}

static gboolean
replay_lot (EmbPerf *self, const EmbPerfLot *lot, GError **error)
{
  for (gsize i = 0, n_spells = 0; i < lot->entries.len || n_spells < lot->spells.len;)
    {
      const EmbSampleSpell *spell = emb_perf_spells_take (&lot->spells, &n_spells, i);

      if (!report_progress (self, spell != NULL ? spell->n_rows : 1, error))
        return FALSE;
      if (spell != NULL)
        replay_spell (self, spell);
      else
        {
          __builtin_prefetch (&lot->entries.at[i] + 32);
          replay_entry (self, &lot->entries.at[i++]);
        }
    }
  /* Spells lie in their lot. */
  if (self->spells.len > 0 || self->round.len >= ROUND_ENTRIES)
    deliver_round (self);
  emb_builder_dispatch (self->builder);
  return TRUE;
}

gboolean
emb_perf_replay (EmbPerf *self, guint64 limit_ns, GError **error)
{
  EmbPerfMerger *merger = emb_perf_merger_new (&self->queue, self->builder->workers, limit_ns);
  gboolean ok = TRUE;

  self->builder->n_pending = self->n_replayed = 0;
  for (const EmbPerfLot *lot; ok && (lot = emb_perf_merger_take (merger)) != NULL;)
    ok = replay_lot (self, lot, error);
  if (ok)
    deliver_all_held (self);
  emb_builder_flush (self->builder); /* other cores may be reading the lots */
  emb_perf_merger_free (merger);
  return ok;
}
