#include "perf/emb-perf.h"

#define PROGRESS_STEP 8192

#define BATCH_SIZE 4096

#define MISC_SWITCH_PREEMPTED 0x4000

/* Marks an entry in the table of stacks. */
#define IS_TRUNCATED (1U << 31)

static gboolean
is_unmapped (EmbPerf *self, guint32 frame)
{
  return self->builder->model->frames.at[frame].binary == 0;
}

/* A walk through code without frame pointers strays among unmapped addresses, often in a loop, until the
 * kernel gives up. That is one unknown caller, not a deep stack. */
static void
add_frame (EmbPerf *self, guint32 frame)
{
  if (self->frames.len == 0 || frame != emb_column_last (&self->frames) || !is_unmapped (self, frame))
    emb_column_append (&self->frames, frame);
}

/* Appends the chain's frames, leaf first. Returns whether it lacks its root. */
static gboolean
resolve_chain (EmbPerf *self, const EmbPerfProcess *process, gint32 tid, guint32 id)
{
  EmbPerfChain chain = self->chains.chains.at[id];
  EmbPerfMode mode = chain.mode;
  gboolean is_return = TRUE, may_defer = TRUE;

  for (guint32 i = 0; i < chain.n_words;)
    {
      guint64 word = self->chains.words.at[chain.start + i++];

      if (word == EMB_PERF_CONTEXT_DEFERRED)
        {
          id =
              may_defer && i < chain.n_words
                  ? emb_perf_chains_find_deferred (&self->chains, tid, self->chains.words.at[chain.start + i])
                  : 0;
          chain = self->chains.chains.at[id];
          i = 0;
          may_defer = FALSE;
        }
      else if (word >= EMB_PERF_FIRST_CONTEXT)
        {
          mode = emb_perf_context_get_mode (word);
          is_return = FALSE;
        }
      else if (word != 0)
        {
          /* A return address may already belong to the next line, or the next function. */
          add_frame (self, emb_perf_machine_resolve (&self->machine, process, mode, word - is_return));
          is_return = TRUE;
        }
    }
  if (chain.end == EMB_CHAIN_CUT_BY_KERNEL)
    return self->frames.len > 0 && !is_unmapped (self, emb_column_last (&self->frames));
  return chain.end == EMB_CHAIN_CUT_UNWINDING;
}

static guint32
get_callers (EmbPerf *self, const EmbPerfProcess *process, const EmbPerfEntry *entry)
{
  guint64 key = emb_pair (process->version, entry->chain);
  guint32 stack;

  if (self->stacks_kernel_version != self->machine.kernel_version)
    emb_map_clear (&self->stacks);
  self->stacks_kernel_version = self->machine.kernel_version;

  stack = emb_map_get (&self->stacks, key);
  if (stack == 0)
    {
      gboolean is_truncated = resolve_chain (self, process, entry->tid, entry->chain);

      if (is_truncated)
        stack = emb_builder_get_truncated_root (self->builder);
      for (; self->frames.len > 0; self->frames.len--)
        stack = emb_builder_intern_stack (self->builder, stack, emb_column_last (&self->frames));
      if (is_truncated)
        stack |= IS_TRUNCATED;
      if (stack != 0)
        emb_map_set (&self->stacks, key, stack);
    }
  if ((stack & IS_TRUNCATED) && self->chains.chains.at[entry->chain].end != EMB_CHAIN_CUT_UNWINDING)
    emb_builder_count_flaw (self->builder, EMB_FLAW_TRUNCATED_STACKS, 1);
  return stack & ~IS_TRUNCATED;
}

static guint32
get_stack (EmbPerf *self, const EmbPerfEntry *entry, const EmbPerfProcess *process)
{
  guint32 callers = entry->chain != 0 ? get_callers (self, process, entry) : 0;

  if (!entry->has_ip)
    return callers;
  return emb_builder_intern_stack (
      self->builder, callers, emb_perf_machine_resolve (&self->machine, process, entry->mode, entry->ip));
}

static guint32
resolve_in_kernel (gpointer machine, guint64 address)
{
  return emb_perf_machine_resolve (machine, NULL, EMB_PERF_MODE_KERNEL, address);
}

static void
deliver_sample (EmbPerf *self, const EmbPerfEntry *entry, const EmbPerfProcess *process,
                EmbUnwindResult unwinding)
{
  const EmbSchedFields *sched = &emb_perf_events_get (&self->events, entry->slot)->sched;
  EmbEvent event = { EMB_EVENT_SAMPLE, .time_ns = entry->time_ns, .cpu = entry->cpu, .pid = entry->pid,
                     .tid = entry->tid };

  emb_builder_await (self->builder, entry->time_ns);
  event.row.period = entry->is_total
                         ? emb_perf_events_advance (&self->events, entry->slot, entry->tid, entry->period)
                         : entry->period;
  if (entry->is_total && event.row.period == 0)
    return;

  event.row.type = emb_perf_events_get (&self->events, entry->slot)->type;
  event.row.stack = get_stack (self, entry, process);
  if (unwinding > EMB_UNWIND_ROOT)
    emb_builder_count_flaw (
        self->builder, unwinding == EMB_UNWIND_STUCK ? EMB_FLAW_NO_UNWIND_RULE : EMB_FLAW_STACK_COPY_ENDED,
        1);
  event.row.task = emb_builder_get_task (self->builder, entry->pid, entry->tid);
  event.row.span = entry->raw;
  if (entry->raw != 0)
    {
      emb_builder_fetch_payload (self->builder, &event, self->big_endian);
      event.row.resolve = resolve_in_kernel;
      event.row.reader = &self->machine;
      emb_sched_fields_name_tasks (sched, self->builder, event.row.payload, FALSE);
    }
  emb_builder_deliver (self->builder, &event);
}

static void
deliver_notice (EmbPerf *self, EmbEvent *event)
{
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
}

static void
deliver_batch (EmbPerf *self)
{
  if (self->batch.held.len > 0)
    emb_perf_batch_unwind (&self->batch, &self->chains);
  for (gsize i = 0; i < self->batch.held.len; i++)
    {
      EmbPerfHeld *held = &self->batch.held.at[i];

      if (held->entry.slot == 0)
        deliver_notice (self, &held->notice);
      else
        deliver_sample (self, &held->entry, &held->process, held->result);
    }
  emb_perf_batch_empty (&self->batch);
}

/* Address spaces change at once, while whatever is to be delivered waits behind any batch. */
static void
replay_notice (EmbPerf *self, EmbPerfNotice *notice)
{
  EmbEvent *event = &notice->event;
  EmbPerfMode mode = notice->misc & EMB_PERF_MISC_MODE;

  /* A batch holds on to user address spaces only. */
  if (event->kind == EMB_EVENT_MMAP && mode != EMB_PERF_MODE_USER)
    deliver_batch (self);

  if (notice->type == EMB_PERF_KSYMBOL)
    {
      emb_perf_machine_name_code (&self->machine, event->mmap.start, event->mmap.size, event->mmap.path);
      return;
    }
  if (event->kind == EMB_EVENT_SWITCH)
    event->context_switch.is_preempted = (notice->misc & MISC_SWITCH_PREEMPTED) != 0;
  else if (event->kind == EMB_EVENT_MMAP)
    emb_perf_machine_map (&self->machine, notice->misc, event, &notice->file);
  else if (event->kind == EMB_EVENT_COMM && event->comm.is_exec)
    emb_perf_machine_exec (&self->machine, event->pid);
  /* For tasks that were already running, perf makes up a fork and then lists their own mappings. */
  else if (event->kind == EMB_EVENT_FORK && event->pid != event->parent.pid
           && (notice->misc & EMB_PERF_MISC_FORK_SYNTHETIC) == 0)
    emb_perf_machine_fork (&self->machine, event->parent.pid, event->pid);

  if (self->batch.held.len > 0)
    emb_column_append (&self->batch.held, (EmbPerfHeld){ .notice = *event });
  else
    deliver_notice (self, event);
}

static void
replay_sample (EmbPerf *self, const EmbPerfEntry *entry)
{
  gboolean has_jit_times = emb_perf_events_get (&self->events, entry->slot)->attr.uses_monotonic_clock;
  const EmbPerfProcess *process = emb_perf_machine_observe (&self->machine, entry->pid, entry->mode,
                                                            has_jit_times ? entry->time_ns : EMB_NO_TIME);

  if (entry->user_state == 0 && self->batch.held.len == 0)
    {
      deliver_sample (self, entry, process, EMB_UNWIND_OK);
      return;
    }

  emb_column_append (&self->batch.held, (EmbPerfHeld){ .entry = *entry });
  emb_perf_process_set (&emb_column_last (&self->batch.held).process, *process);
}

static gboolean
replay_entry (const EmbPerfEntry *entry, EmbPerfNotice *notice, double fraction, gpointer data,
              GError **error)
{
  EmbPerf *self = data;

  if (self->n_replayed++ % PROGRESS_STEP == 0
      && !emb_builder_progress (
          self->builder,
          self->total_size > 0 ? EMB_PERF_DECODE_SHARE + (1 - EMB_PERF_DECODE_SHARE) * fraction : -1, error))
    return FALSE;
  if (self->batch.held.len >= BATCH_SIZE)
    deliver_batch (self);
  if (notice != NULL)
    replay_notice (self, notice);
  else if (entry->may_be_swapped && emb_perf_machine_get_process (&self->machine, entry->pid)->space == NULL)
    {
      EmbPerfEntry swapped = *entry;

      swapped.pid = entry->tid;
      swapped.tid = entry->pid;
      replay_sample (self, &swapped);
    }
  else
    replay_sample (self, entry);
  return TRUE;
}

gboolean
emb_perf_replay (EmbPerf *self, guint64 limit_ns, GError **error)
{
  self->builder->n_pending = 0;
  if (!emb_perf_queue_release (&self->queue, limit_ns, replay_entry, self, error))
    return FALSE;
  deliver_batch (self);
  return TRUE;
}
