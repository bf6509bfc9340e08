/* The main thread exits, and each of a chain of threads starts the next. Once the file "end" exists, all
 * compute for a while. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define N_THREADS 60
#define PAUSE_US 3000

static volatile unsigned sink;
static pthread_barrier_t barrier;

static __attribute__ ((noinline)) void
compute (void)
{
  struct timespec start, now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &start);
  do
    {
      for (int i = 0; i < 100000; i++)
        sink++;
      clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
    }
  while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < 10);
}

static void
await (const char *file)
{
  while (access (file, F_OK) != 0)
    usleep (PAUSE_US);
}

static void *
run (void *n_more)
{
  pthread_t next;

  usleep (PAUSE_US);
  if (n_more != NULL)
    pthread_create (&next, NULL, run, (void *) ((size_t) n_more - 1));
  else
    await ("end");
  pthread_barrier_wait (&barrier);
  compute ();
  return NULL;
}

int
main (void)
{
  pthread_t first;

  pthread_barrier_init (&barrier, NULL, N_THREADS);
  pthread_create (&first, NULL, run, (void *) (size_t) (N_THREADS - 1));
  pthread_exit (NULL);
}
