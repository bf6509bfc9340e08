/* Linked into emberline-cli in place of its threads, this estimates what it would gain from 16 cores.
 *
 * Each job runs as soon as it is started, and its CPU time is booked on the core that would be free first.
 * The clock moves on when a job is waited for. Memory traffic between cores is left out, and so are the
 * threads that load binaries in the background. */
#include <stdio.h>
#include <time.h>

#include "base/emb-parallel.h"
#include "base/emb-workers.h"

#define N_CORES 16
#define WAKE_UP_US 30

/* In microseconds. Core 0 is that of the thread itself. */
static _Thread_local gint64 free_at[N_CORES], clock_lead, in_jobs;
static _Thread_local guint core;

static gint64
get_cpu_time (void)
{
  struct timespec time;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static gint64
get_now (void)
{
  return get_cpu_time () + clock_lead;
}

static void
await (gint64 time)
{
  clock_lead += MAX (time - get_now (), 0);
}

static guint
find_free_core (void)
{
  guint best = core;

  for (guint i = 1; i < N_CORES; i++)
    if (i != core && (best == core || free_at[i] < free_at[best]))
      best = i;
  return best;
}

/* Returns when the call would end. The caller's clock stands still meanwhile. */
static gint64
book (gint64 not_before, EmbParallelFunc func, guint index, guint worker, gpointer data)
{
  gint64 now = get_now (), cpu_time = get_cpu_time (), in_earlier_jobs = in_jobs, end;
  guint caller = core;

  core = find_free_core ();
  await (MAX (MAX (free_at[core], not_before), now + WAKE_UP_US));
  free_at[core] = G_MAXINT64;
  func (index, worker, data);
  free_at[core] = end = get_now ();
  core = caller;
  in_jobs = in_earlier_jobs + get_cpu_time () - cpu_time;
  clock_lead = now - get_cpu_time ();
  return end;
}

guint
emb_get_n_workers (void)
{
  return N_CORES;
}

void
emb_parallel_for_on (guint n_workers, guint n, EmbParallelFunc func, gpointer data)
{
  gint64 ends[N_CORES] = { 0 }, end = 0;

  for (guint i = 0; i < n; i++)
    {
      guint worker = 0;

      for (guint other = 1; other < n_workers; other++)
        worker = ends[other] < ends[worker] ? other : worker;
      ends[worker] = book (ends[worker], func, i, worker, data);
      end = MAX (end, ends[worker]);
    }
  await (end);
}

EmbWorkers *
emb_workers_new (void)
{
  return NULL;
}

void
emb_workers_free (EmbWorkers *self)
{
}

static void
run_job (guint index, guint worker, gpointer data)
{
  EmbJob *job = data;

  job->worker = core;
  job->run (job);
}

/* A job's `state` is when it ends. */
void
emb_workers_start (EmbWorkers *self, EmbJob *job)
{
  job->state = book (0, run_job, 0, 0, job);
}

void
emb_workers_finish (EmbWorkers *self, EmbJob *job)
{
  await (job->state);
}

void
emb_workers_withdraw (EmbWorkers *self, EmbJob *job)
{
}

static __attribute__ ((destructor)) void
report (void)
{
  fprintf (stderr, "work %.3f s, outside jobs %.3f s, on %d cores %.3f s\n", (double) get_cpu_time () / 1e6,
           (double) (get_cpu_time () - in_jobs) / 1e6, N_CORES, (double) get_now () / 1e6);
}
