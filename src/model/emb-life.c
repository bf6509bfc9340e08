#include "model/emb-life.h"

void
emb_life_close_period (EmbLife *life, guint64 end_ns, EmbThreadState next_state)
{
  EmbThread *thread = &life->thread;

  end_ns = MAX (end_ns, thread->end_ns);
  if (end_ns > thread->end_ns || life->open.flags != 0 || life->has_wait)
    {
      if (G_LIKELY (life->chronicler != NULL))
        *emb_conveyor_add (&life->chronicler->periods, life->number, EmbPeriodEntry) =
            (EmbPeriodEntry){ life->chronicle, end_ns, life->open };
      else
        {
          thread->last_ends[thread->n_periods - thread->past.ends.len] = end_ns;
          thread->last_periods[thread->n_periods - thread->past.ends.len] = life->open;
        }
      thread->n_periods++;
      life->wait.n_periods += life->has_wait;
    }
  thread->end_ns = end_ns;
  life->open = (EmbStoredPeriod){ next_state, 0, life->open.cpu };
}

void
emb_life_open_wait (EmbLife *life, guint16 waker_cpu)
{
  life->wait = (EmbStoredWait){ life->thread.task, .waker.cpu = waker_cpu };
  life->wait_period = life->thread.n_periods;
  life->has_wait = TRUE;
}

void
emb_life_close_wait (EmbLife *life)
{
  if (life->has_wait && life->wait.n_periods > 0 && !life->skips_waits)
    {
      if (G_LIKELY (life->chronicler != NULL))
        *emb_conveyor_add (&life->chronicler->waits, life->number, EmbWaitEntry) =
            (EmbWaitEntry){ life->chronicle, life->wait_period, life->wait };
      else
        {
          life->thread.last_wait = life->wait;
          life->thread.last_wait_period = life->wait_period;
        }
      life->thread.n_waits++;
    }
  life->has_wait = FALSE;
}

void
emb_life_lose_track (EmbLife *life)
{
  if (life->open.state == EMB_STATE_RUNNING)
    emb_life_close_period (life, life->confirmed_ns, EMB_STATE_UNKNOWN);
  emb_life_close_wait (life);
  life->open.state = EMB_STATE_UNKNOWN;
}

void
emb_life_end (EmbLife *life)
{
  emb_life_lose_track (life);
  life->thread.ends_with_switch = (life->open.flags & EMB_PERIOD_LEAVES_CPU) != 0;
  life->thread.has_exited = TRUE;
}

void
emb_life_cut_wait (EmbLife *life, guint64 time_ns)
{
  if (time_ns > life->thread.end_ns)
    {
      life->wait.is_cut = emb_life_is_asleep (life) || life->wait.n_periods == 0;
      emb_life_close_period (life, time_ns, EMB_STATE_UNKNOWN);
    }
  emb_life_lose_track (life);
}

void
emb_life_wake (EmbLife *life, guint64 time_ns, const EmbWakeUp *waker)
{
  emb_life_close_period (life, time_ns, EMB_STATE_RUNNABLE);
  if (!life->has_wait)
    emb_life_open_wait (life, 0);

  /* The caller has just written it member by member, and a wider read would wait for that. */
  life->wait.waker = (EmbWakeUp){ waker->task, waker->stack, waker->cpu, waker->interrupt, waker->kind };
}
