/* Usage: phases PHASE... Runs each in turn:
 *
 *   first:MS, second:MS  compute in the function of that name, for so much CPU time
 *   until:FILE           computes in `first` until the file exists
 *   say:WORD             prints a line
 *   contend:N            waits N times for a mutex that the thread "holder" releases
 *   exit:STATUS */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEEP static __attribute__ ((noinline))

static volatile unsigned sink;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static long
get_cpu_ms (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define COMPUTE(ms, step)                                                                                    \
  for (long end = get_cpu_ms () + (ms); get_cpu_ms () < end;)                                                \
    for (int i = 0; i < 200000; i++)                                                                         \
  sink += (step)

KEEP void
first (long ms)
{
  COMPUTE (ms, 1);
}

KEEP void
second (long ms)
{
  COMPUTE (ms, 2);
}

KEEP void
release (void)
{
  pthread_mutex_unlock (&mutex);
  sink++;
}

KEEP void
acquire (void)
{
  pthread_mutex_lock (&mutex);
  sink++;
}

static void *
hold (void *n)
{
  pthread_setname_np (pthread_self (), "holder");
  for (long i = 0; i < *(long *) n; i++)
    {
      pthread_mutex_lock (&mutex);
      pthread_barrier_wait (&barrier);
      usleep (30000);
      release ();
      pthread_barrier_wait (&barrier);
    }
  return NULL;
}

KEEP void
contend (long n)
{
  pthread_t holder;

  pthread_barrier_init (&barrier, NULL, 2);
  pthread_create (&holder, NULL, hold, &n);
  for (long i = 0; i < n; i++)
    {
      pthread_barrier_wait (&barrier);
      acquire ();
      pthread_mutex_unlock (&mutex);
      pthread_barrier_wait (&barrier);
    }
  pthread_join (holder, NULL);
}

int
main (int argc, char **argv)
{
  for (int i = 1; i < argc; i++)
    {
      const char *phase = strsep (&argv[i], ":"), *word = argv[i];
      long number = strtol (word, NULL, 10);

      if (strcmp (phase, "first") == 0)
        first (number);
      else if (strcmp (phase, "second") == 0)
        second (number);
      else if (strcmp (phase, "contend") == 0)
        contend (number);
      else if (strcmp (phase, "say") == 0)
        dprintf (STDOUT_FILENO, "%s\n", word);
      else if (strcmp (phase, "exit") == 0)
        return (int) number;
      else
        while (access (word, F_OK) != 0)
          first (5);
    }
  return 0;
}
