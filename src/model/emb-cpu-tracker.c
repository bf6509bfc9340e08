#include "model/emb-cpu-tracker.h"

static void
write_runs (const EmbParcel *parcel, guint hand, gpointer model)
{
  const EmbDigest *digest = parcel->sender;
  const EmbRun *runs = parcel->items;
  EmbCpu *cpus = ((EmbModel *) model)->cpus.at;

  for (const EmbRun *run = runs; run < runs + parcel->n_items; run++)
    {
      guint32 task = digest != NULL ? emb_actor_get_busy_task (&digest->actors.at[run->task]) : run->task;
      EmbCpu *cpu = &cpus[run->cpu];

      emb_periods_join (&cpu->observed, run->start_ns, run->end_ns);
      if (task != 0 && emb_periods_add (&cpu->busy, run->start_ns, run->end_ns))
        emb_packed_append (&cpu->task, task);
    }
}

void
emb_cpu_tracker_init (EmbCpuTracker *self, EmbModel *model, EmbWorkers *workers, gboolean keeps_only_losses)
{
  *self = (EmbCpuTracker){ model, .keeps_only_losses = keeps_only_losses,
                           .runs = emb_conveyor_new (workers, sizeof (EmbRun), write_runs, model) };
}

void
emb_cpu_tracker_clear (EmbCpuTracker *self)
{
  emb_conveyor_clear (&self->runs);
  emb_column_clear (&self->cpus);
}

EmbCpu *
emb_cpu_tracker_ensure (EmbCpuTracker *self, guint cpu)
{
  while (self->model->cpus.len <= cpu)
    {
      emb_conveyor_guard (&self->runs, &self->model->cpus);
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
close_run (EmbCpuTracker *self, guint cpu, guint32 task, guint64 end_ns)
{
  if (!self->keeps_only_losses)
    *emb_conveyor_add (&self->runs, cpu, EmbRun) =
        (EmbRun){ self->cpus.at[cpu].since_ns, end_ns, self->model->tasks.at[task].tid != 0 ? task : 0, cpu };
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
emb_cpu_tracker_take_spell (EmbCpuTracker *self, const EmbDigest *digest, const EmbSpell *spell)
{
  const EmbActor *actors = digest->actors.at;

  emb_spell_for_each (spell, digest, visit)
    {
      guint32 first = actors[visit->first.actor].task, last = actors[visit->last.actor].task;

      emb_cpu_tracker_observe (self, visit->cpu, visit->first.time_ns, first);
      if (visit->n_changes > 0 && digest->expects_switches)
        {
          emb_cpu_tracker_switch (self, visit->cpu, visit->first_change_ns, first, 0);
          emb_cpu_tracker_switch (self, visit->cpu, visit->last.time_ns, 0, last);
        }
      else if (visit->n_changes > 0)
        {
          emb_cpu_tracker_observe (self, visit->cpu, visit->last.time_ns, actors[visit->last_but_one].task);
          emb_cpu_tracker_observe (self, visit->cpu, visit->last.time_ns, last);
        }
      emb_cpu_tracker_observe (self, visit->cpu, visit->end_ns, last);
    }
  emb_conveyor_add_cargo (&self->runs, &digest->runs, spell->number, digest);
}

guint64
emb_cpu_tracker_lose (EmbCpuTracker *self, guint cpu, guint64 time_ns)
{
  EmbCpuState *state = get_state (self, cpu);
  guint64 start_ns = state->last_event_ns > 0 ? state->last_event_ns : self->model->start_ns;

  close_open_run (self, cpu);
  emb_periods_add (&self->model->cpus.at[cpu].lost, start_ns, time_ns);
  *state = (EmbCpuState){ .last_event_ns = time_ns, .uses_switches = state->uses_switches };
  return start_ns;
}

void
emb_cpu_tracker_finish (EmbCpuTracker *self)
{
  for (guint cpu = 0; cpu < self->cpus.len; cpu++)
    close_open_run (self, cpu);
}
