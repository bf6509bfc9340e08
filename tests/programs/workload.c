/* Usage: workload MODE. Spends some CPU time in a call tree that the tests know. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP static __attribute__ ((noinline))
#define INLINE static inline __attribute__ ((always_inline))

#ifndef ROUNDS
#define ROUNDS 30000000
#endif

static volatile unsigned sink;

INLINE unsigned
inner (unsigned x)
{
  for (int i = 0; i < ROUNDS; i++)
    x = (x ^ x >> 7) * 31; /* the hot line */
  return x;
}

INLINE unsigned
outer (unsigned x)
{
  return inner (x) + 1;
}

KEEP void
leaf (void)
{
  sink = outer (sink);
}

KEEP void
middle (void)
{
  leaf ();
  sink++;
}

KEEP void
recurse (int depth)
{
  volatile char padding[256] = { 0 };

  if (depth > 0)
    recurse (depth - 1);
  else
    leaf ();
  sink += padding[0];
}

KEEP void
handler (int number)
{
  leaf (); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it only computes */
  sink += number;
}

KEEP void
interrupted (void)
{
  signal (SIGUSR1, handler);
  raise (SIGUSR1);
  sink++;
}

KEEP void
call_out (void)
{
  const char *volatile text = "";
  struct timespec now;

  for (int i = 0; i < ROUNDS; i++)
    sink += strlen (text);
  for (int i = 0; i < ROUNDS / 20; i++)
    clock_gettime (CLOCK_MONOTONIC, &now);
}

int
main (int argc, char **argv)
{
  const char *mode = argc > 1 ? argv[1] : "";

  if (strcmp (mode, "deep") == 0)
    recurse (100);
  else if (strcmp (mode, "signal") == 0)
    interrupted ();
  else if (strcmp (mode, "stubs") == 0)
    call_out ();
  else if (strcmp (mode, "fork") != 0 || fork () == 0)
    middle ();
  wait (NULL);
  return 0;
}
