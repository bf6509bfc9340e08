#include "base/emb-parallel.h"

#include <sched.h>
#include <unistd.h>

#define MAX_WORKERS 32

typedef struct
{
  EmbParallelFunc func;
  gpointer data;
  guint n;
  gint next_index;
  gint next_worker;
} Work;

guint
emb_get_n_workers (void)
{
  static gsize n;

  /* g_get_num_processors() may take no notice of a cpuset. This call fails only beyond 1024 CPUs. */
  if (g_once_init_enter (&n))
    {
      cpu_set_t cpus;

      g_once_init_leave (&n, sched_getaffinity (getpid (), sizeof cpus, &cpus) == 0
                                 ? MIN (CPU_COUNT (&cpus), MAX_WORKERS)
                                 : MAX_WORKERS);
    }
  return n;
}

static gpointer
run (gpointer data)
{
  Work *work = data;
  guint worker = g_atomic_int_add (&work->next_worker, 1);

  for (guint index; (index = g_atomic_int_add (&work->next_index, 1)) < work->n;)
    work->func (index, worker, work->data);
  return NULL;
}

void
emb_parallel_for_on (guint n_workers, guint n, EmbParallelFunc func, gpointer data)
{
  Work work = { func, data, .n = n };
  GThread *threads[MAX_WORKERS];
  guint n_threads = 0;

  while (n_threads + 1 < MIN (n, MIN (n_workers, emb_get_n_workers ()))
         && (threads[n_threads] = g_thread_try_new ("emb-worker", run, &work, NULL)) != NULL)
    n_threads++;
  run (&work);
  while (n_threads > 0)
    g_thread_join (threads[--n_threads]);
}
