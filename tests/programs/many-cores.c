/* Preloaded, it has a program believe that it may run on $N_CORES cores. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>

int
sched_getaffinity (pid_t pid, size_t size, cpu_set_t *cpus)
{
  const char *text = getenv ("N_CORES");
  long n = text != NULL ? strtol (text, NULL, 10) : 1;

  CPU_ZERO_S (size, cpus);
  while (n-- > 0)
    CPU_SET_S (n, size, cpus);
  return 0;
}
