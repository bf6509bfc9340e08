#include "model/emb-life.h"

/* A virtual machine can stand still for this long in the middle of a switch. */
#define STALLED_SWITCH_NS 20000000

#define LOOKAHEAD 8

G_STATIC_ASSERT (sizeof (EmbStoredWait) == 11 + sizeof (EmbWakeUp));

guint64
emb_surroundings_find_loss (const EmbSurroundings *self, guint16 cpu, guint64 after_ns)
{
  const EmbPeriods *lost = cpu < self->lost.len ? &self->lost.at[cpu] : NULL;

  if (lost == NULL || lost->end_ns <= after_ns)
    return EMB_NO_TIME;
  return emb_periods_get_start (lost, emb_periods_find (lost, after_ns));
}

static inline gboolean
is_asleep (const EmbLife *self)
{
  return self->open.state >= EMB_STATE_SLEEPING;
}

static inline gboolean
is_off_cpu (const EmbLife *self)
{
  return self->open.state >= EMB_STATE_RUNNABLE;
}

/* Appends the open period, unless it is empty and says nothing, and opens the next. */
static void
close_period (EmbLife *self, guint64 end_ns, EmbThreadState next_state)
{
  EmbThread *thread = &self->thread;

  end_ns = MAX (end_ns, thread->end_ns);
  if (end_ns > thread->end_ns || self->open.flags != 0 || self->has_wait)
    {
      if (self->is_draft)
        {
          thread->last_ends[thread->n_periods - thread->ends.len] = end_ns;
          thread->last_periods[thread->n_periods - thread->ends.len] = self->open;
        }
      else
        {
          emb_packed_append (&thread->ends, end_ns);
          emb_column_append (&thread->periods, self->open);
          self->sums.ns[self->open.state] += end_ns - thread->end_ns;
          if (thread->ends.len % EMB_PERIODS_PER_SUM == 0)
            emb_column_append (&thread->sums, self->sums);
        }
      thread->n_periods++;
      self->wait.n_periods += self->has_wait;
    }
  thread->end_ns = end_ns;
  self->open = (EmbStoredPeriod){ self->open.cpu, next_state };
}

/* The wait takes in the periods that are closed from now on. */
static inline void
open_wait (EmbLife *self, guint16 waker_cpu)
{
  self->wait = (EmbStoredWait){ self->thread.task, .waker.cpu = waker_cpu };
  self->wait_period = self->thread.n_periods;
  self->has_wait = TRUE;
}

static guint32
get_kind (EmbLife *self)
{
  const EmbStoredWait *wait = &self->wait;
  EmbThread *thread = &self->thread;
  guint64 hash = emb_mix (
      emb_pair (wait->stack + wait->letter, wait->waker.stack + wait->waker.task * 64 + wait->waker.cpu));
  guint32 *kind = &self->recent_kinds[hash % G_N_ELEMENTS (self->recent_kinds)];

  if (*kind >= thread->kinds.len || memcmp (&thread->kinds.at[*kind], wait, sizeof *wait) != 0)
    {
      *kind = thread->kinds.len;
      emb_column_append (&thread->kinds, *wait);
    }
  return *kind;
}

static inline void
close_wait (EmbLife *self)
{
  if (self->has_wait && self->wait.n_periods > 0 && !self->skips_waits)
    {
      if (self->is_draft)
        {
          self->thread.last_wait = self->wait;
          self->thread.last_wait_period = self->wait_period;
        }
      else
        {
          emb_packed_append (&self->thread.wait_periods, self->wait_period);
          emb_packed_append (&self->thread.wait_kinds, get_kind (self));
        }
      self->thread.n_waits++;
    }
  self->has_wait = FALSE;
}

/* Something was missed. A run held until it was last confirmed; nothing says how long any other state did. */
static void
lose_track (EmbLife *self, guint64 confirmed_ns)
{
  if (self->open.state == EMB_STATE_RUNNING)
    close_period (self, confirmed_ns, EMB_STATE_UNKNOWN);
  close_wait (self);
  self->open.state = EMB_STATE_UNKNOWN;
}

static void
end (EmbLife *self, guint64 confirmed_ns)
{
  lose_track (self, confirmed_ns);
  self->thread.ends_with_switch = (self->open.flags & EMB_PERIOD_LEAVES_CPU) != 0;
  self->thread.has_exited = TRUE;
}

/* The open period, which is off the CPU, holds until @time_ns, and nothing is known beyond. */
static void
cut_wait (EmbLife *self, guint64 time_ns)
{
  if (time_ns > self->thread.end_ns)
    {
      self->wait.is_cut = is_asleep (self) || self->wait.n_periods == 0;
      close_period (self, time_ns, EMB_STATE_UNKNOWN);
    }
  lose_track (self, 0);
}

/* A thread may have run unseen where events were lost: on the CPU that it left, or the one it turns up on. */
static inline void
cut_at_loss (EmbLife *self, const EmbSurroundings *around, guint16 cpu)
{
  guint64 loss_ns;

  if (G_LIKELY (around->last_loss_ns <= self->thread.end_ns) || !is_off_cpu (self))
    return;
  loss_ns = MIN (emb_surroundings_find_loss (around, self->open.cpu, self->thread.end_ns),
                 emb_surroundings_find_loss (around, cpu, self->thread.end_ns));
  if (loss_ns != EMB_NO_TIME)
    cut_wait (self, loss_ns);
}

static inline void
become_runnable (EmbLife *self, guint64 time_ns, const EmbWakeUp *waker)
{
  close_period (self, time_ns, EMB_STATE_RUNNABLE);
  if (!self->has_wait)
    open_wait (self, 0);
  self->wait.waker = *waker;
}

static inline gboolean
was_woken_early (const EmbLife *self, guint64 time_ns)
{
  return is_asleep (self) && self->early_waker_ns != 0
         && (self->left_ns - self->early_waker_ns < EMB_SWITCH_GRACE_NS
             || time_ns - self->early_waker_ns < STALLED_SWITCH_NS);
}

static guint
get_depth (const EmbSurroundings *around, guint32 stack)
{
  guint depth = 0;

  for (; stack != 0; stack = around->model->stacks.at[stack].parent)
    depth++;
  return depth;
}

/* Of two accounts of one event, one may lack the user's frames. */
static inline guint32
choose_stack (const EmbSurroundings *around, guint32 first, guint32 second)
{
  if (first == 0 || second == 0 || first == second)
    return MAX (first, second);
  return get_depth (around, second) > get_depth (around, first) ? second : first;
}

static inline void
add_wait_stack (EmbLife *self, const EmbSurroundings *around, guint32 stack)
{
  self->wait.stack = choose_stack (around, self->wait.stack, stack);
  self->has_wait_stacks |= stack != 0;
}

/* Moves */

static void
begin (EmbLife *self, const EmbMove *move)
{
  self->thread.start_ns = self->thread.end_ns =
      MAX (move->time_ns, move->predecessor != NULL ? move->predecessor->thread.end_ns : 0);
  self->open = (EmbStoredPeriod){ EMB_NO_CPU, move->is_newborn ? EMB_STATE_RUNNABLE : EMB_STATE_UNKNOWN };
  self->woken_on = EMB_NO_CPU;
}

static inline void
start_running (EmbLife *self, const EmbMove *move)
{
  guint16 last_cpu = self->open.cpu;

  close_period (self, move->time_ns, EMB_STATE_RUNNING);
  close_wait (self);
  self->open.cpu = move->cpu;
  if (move->cpu != last_cpu && move->cpu != EMB_NO_CPU && last_cpu != EMB_NO_CPU)
    self->open.flags = EMB_PERIOD_MIGRATED;
  self->early_waker_ns = 0;
}

static inline void
arrive (EmbLife *self, const EmbMove *move, const EmbSurroundings *around)
{
  cut_at_loss (self, around, move->cpu);
  if (was_woken_early (self, move->time_ns))
    become_runnable (self, self->left_ns, &self->early_waker);
  self->n_missed += is_asleep (self) && move->expects_wake_up;
  if (self->open.state == EMB_STATE_RUNNABLE && self->has_wait)
    self->open.flags |= EMB_PERIOD_IS_LATENCY;
  start_running (self, move);
}

static void
turn_up (EmbLife *self, const EmbMove *move, const EmbSurroundings *around)
{
  cut_at_loss (self, around, move->cpu);
  self->n_missed += is_off_cpu (self) || move->is_cpu_taken;
  self->n_breaks += is_off_cpu (self) && move->cpu == EMB_NO_CPU;
  lose_track (self, 0);
  start_running (self, move);
}

static inline void
leave (EmbLife *self, const EmbMove *move, const EmbSurroundings *around)
{
  close_period (self, move->time_ns, move->parting.state);
  self->open.flags = EMB_PERIOD_LEAVES_CPU;
  self->left_ns = self->thread.end_ns;
  open_wait (self, move->cpu);
  if (self->early_stack != 0 && move->time_ns - self->early_stack_ns < EMB_SWITCH_GRACE_NS)
    add_wait_stack (self, around, self->early_stack);
  self->early_stack = 0;
}

/* Each account of a switch may add to what the first one told. */
static inline void
describe_wait (EmbLife *self, const EmbMove *move, const EmbSurroundings *around)
{
  if (move->parting.is_exit)
    {
      end (self, 0);
      return;
    }
  add_wait_stack (self, around, move->stack);
  if (self->wait.n_periods > 0 || move->parting.letter == 0)
    return;
  self->wait.letter = move->parting.letter;
  self->open.state = move->parting.state;
  if (move->parting.state == EMB_STATE_RUNNABLE && move->next != 0)
    self->wait.waker = (EmbWakeUp){ move->next, .cpu = move->cpu, .kind = EMB_WAKER_TASK };
}

static inline void
wake (EmbLife *self, const EmbMove *move, const EmbSurroundings *around)
{
  const EmbWakeUp *waker = &move->waker;

  self->woken_on = move->cpu;
  cut_at_loss (self, around, move->cpu);
  if (self->open.state == EMB_STATE_RUNNING)
    {
      /* A wake-up that also ends while the thread runs has kept it from sleeping. */
      if (move->phase != EMB_WAKE_BEGINS || self->early_waker_ns == 0 || self->early_waker.task != waker->task
          || move->time_ns - self->early_waker_ns >= EMB_SWITCH_GRACE_NS)
        self->early_waker = *waker;
      self->early_waker_ns = move->phase == EMB_WAKE_BEGINS ? move->time_ns : 0;
    }
  else if (move->phase == EMB_WAKE_ENDS && was_woken_early (self, move->time_ns))
    become_runnable (self, self->left_ns, &self->early_waker);
  else if (self->open.state != EMB_STATE_RUNNABLE || !self->has_wait)
    become_runnable (self, move->time_ns, waker);
  else if (move->phase != EMB_WAKE_ENDS && self->wait.letter != 'R' && self->wait.waker.task == waker->task)
    self->wait.waker.stack = choose_stack (around, self->wait.waker.stack, waker->stack);
}

static inline void
follow (EmbLife *self, const EmbMove *move, const EmbSurroundings *around)
{
  self->thread.task = move->task;
  switch (move->kind)
    {
    case EMB_MOVE_BEGIN:
      begin (self, move);
      break;
    case EMB_MOVE_ARRIVE:
      arrive (self, move, around);
      break;
    case EMB_MOVE_TURN_UP:
      turn_up (self, move, around);
      break;
    case EMB_MOVE_LEAVE:
      leave (self, move, around);
      G_GNUC_FALLTHROUGH;
    case EMB_MOVE_LEAVE_AGAIN:
      describe_wait (self, move, around);
      break;
    case EMB_MOVE_WAKE:
      wake (self, move, around);
      break;
    case EMB_MOVE_STACK_BEFORE:
      self->early_stack = move->stack;
      self->early_stack_ns = move->time_ns;
      break;
    case EMB_MOVE_STACK_AFTER:
      if (self->wait.stack == 0)
        add_wait_stack (self, around, move->stack);
      break;
    case EMB_MOVE_END:
      end (self, move->time_ns);
      break;
    default:
      self->n_missed += move->kind == EMB_MOVE_MISS;
      lose_track (self, move->time_ns);
      break;
    }
}

void
emb_lives_follow (const EmbMove *moves, gsize n_moves, const EmbSurroundings *around)
{
  for (gsize i = 0; i < n_moves; i++)
    {
      const EmbLife *soon = moves[MIN (i + LOOKAHEAD, n_moves - 1)].life;

      __builtin_prefetch (soon, 1);
      __builtin_prefetch (&soon->sums, 1);
      __builtin_prefetch (&soon->thread.n_periods, 1);
      follow (moves[i].life, &moves[i], around);
    }
}

EmbThread
emb_life_get_thread (const EmbLife *self, const EmbSurroundings *around, guint64 confirmed_ns,
                     gboolean is_exiting, gboolean sees_switch_ins)
{
  EmbLife draft;

  if (self->thread.has_exited)
    return self->thread;
  draft = *self;
  draft.is_draft = TRUE;
  if (is_exiting)
    {
      end (&draft, confirmed_ns);
      return draft.thread;
    }
  cut_at_loss (&draft, around, draft.open.state == EMB_STATE_RUNNABLE ? draft.woken_on : EMB_NO_CPU);
  if (is_off_cpu (&draft) && sees_switch_ins)
    cut_wait (&draft, around->model->end_ns);
  lose_track (&draft, confirmed_ns);
  close_period (&draft, around->model->end_ns, EMB_STATE_UNKNOWN);
  return draft.thread;
}

EmbThread
emb_life_get_bystander (const EmbLife *self, const EmbSurroundings *around)
{
  const EmbThread *thread = &self->thread;
  EmbLife draft = { .open.cpu = EMB_NO_CPU,
                    .is_draft = TRUE,
                    .thread = { thread->task, thread->tid, thread->start_ns, thread->start_ns,
                                thread->has_exited, .is_bystander = TRUE } };

  close_period (&draft, thread->has_exited ? thread->end_ns : around->model->end_ns, EMB_STATE_UNKNOWN);
  return draft.thread;
}
