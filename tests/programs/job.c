/* A fixed amount of work on every CPU, at the bottom of a call chain. Prints how long it took. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define MAX_THREADS 256
#define DEPTH 12
#define STEPS 1000000000

static __attribute__ ((noinline)) unsigned
descend (unsigned x, int depth)
{
  volatile unsigned result = x;

  if (depth > 0)
    result = descend (x + 1, depth - 1);
  for (int i = 0; i < STEPS && depth == 0; i++)
    x = (x ^ x >> 7) * 31;
  return result + x;
}

static void *
work (void *unused)
{
  return (void *) (size_t) descend (getpid (), DEPTH);
}

static double
get_time (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

int
main (void)
{
  pthread_t threads[MAX_THREADS];
  long n_cpus = sysconf (_SC_NPROCESSORS_ONLN), n = 0;
  double start = get_time ();

  while (n < n_cpus && n < MAX_THREADS)
    pthread_create (&threads[n++], NULL, work, NULL);
  while (n > 0)
    pthread_join (threads[--n], NULL);
  printf ("took %f\n", get_time () - start);
  return 0;
}
