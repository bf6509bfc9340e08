#include "model/emb-cpu-tracker.h"

void
emb_cpu_tracker_clear (EmbCpuTracker *self)
{
  emb_column_clear (&self->cpus);
}

EmbCpu *
emb_cpu_tracker_ensure (EmbCpuTracker *self, guint cpu)
{
  while (self->model->cpus.len <= cpu)
    {
      emb_column_append (&self->model->cpus, (EmbCpu){ .socket = -1, .die = -1, .core = -1 });
      emb_column_append (&self->cpus, (EmbCpuState){ 0 });
    }
  return &self->model->cpus.at[cpu];
}

static EmbCpuState *
get_state (EmbCpuTracker *self, guint cpu)
{
  if (G_UNLIKELY (cpu >= self->cpus.len))
    emb_cpu_tracker_ensure (self, cpu);
  return &self->cpus.at[cpu];
}

static gboolean
is_same_thread (EmbCpuTracker *self, guint32 a, guint32 b)
{
  return a != 0 && b != 0 && self->model->tasks.at[a].tid == self->model->tasks.at[b].tid;
}

static void
close_run (EmbCpuTracker *self, guint index, guint32 task, guint64 end_ns)
{
  EmbCpu *cpu = &self->model->cpus.at[index];
  guint64 start_ns = self->cpus.at[index].since_ns;

  if (self->keeps_only_losses)
    return;
  emb_periods_join (&cpu->observed, start_ns, end_ns);
  if (self->model->tasks.at[task].tid != 0 && emb_periods_add (&cpu->busy, start_ns, end_ns))
    emb_packed_append (&cpu->task, task);
}

void
emb_cpu_tracker_observe_newcomer (EmbCpuTracker *self, guint cpu, guint64 time_ns, guint32 task)
{
  EmbCpuState *state = get_state (self, cpu);

  state->last_event_ns = time_ns;
  if (task == state->task || is_same_thread (self, task, state->task))
    state->confirmed_ns = time_ns;
  else if (!state->has_switched)
    {
      state->task = task;
      state->since_ns = state->confirmed_ns = time_ns;
    }
}

void
emb_cpu_tracker_switch (EmbCpuTracker *self, guint cpu, guint64 time_ns, guint32 previous, guint32 next)
{
  EmbCpuState *state = get_state (self, cpu);

  /* A task that execs or is renamed while it runs is shown under the name it leaves with. */
  if (is_same_thread (self, previous, state->task))
    close_run (self, cpu, previous, time_ns);
  *state = (EmbCpuState){ next, time_ns, time_ns, time_ns, TRUE, TRUE };
}

static void
close_open_run (EmbCpuTracker *self, guint cpu)
{
  const EmbCpuState *state = &self->cpus.at[cpu];

  if (state->uses_switches && state->task != 0)
    close_run (self, cpu, state->task, state->confirmed_ns);
}

void
emb_cpu_tracker_switch_in (EmbCpuTracker *self, guint cpu, guint64 time_ns, guint32 task)
{
  EmbCpuState *state = get_state (self, cpu);

  if (state->has_switched && is_same_thread (self, task, state->task))
    return;
  /* A task that exits is never seen to switch out. */
  close_open_run (self, cpu);
  emb_cpu_tracker_switch (self, cpu, time_ns, 0, task);
}

void
emb_cpu_tracker_lose (EmbCpuTracker *self, guint cpu, guint64 time_ns)
{
  EmbCpuState *state = get_state (self, cpu);

  close_open_run (self, cpu);
  emb_periods_add (&self->model->cpus.at[cpu].lost,
                   state->last_event_ns > 0 ? state->last_event_ns : self->model->start_ns, time_ns);
  *state = (EmbCpuState){ .last_event_ns = time_ns, .uses_switches = state->uses_switches };
}

void
emb_cpu_tracker_finish (EmbCpuTracker *self)
{
  for (guint cpu = 0; cpu < self->cpus.len; cpu++)
    close_open_run (self, cpu);
}
