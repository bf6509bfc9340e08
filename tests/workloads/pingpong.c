/*
 * pingpong: pairs of threads passing a byte back and forth through pipes.
 *
 * Usage: pingpong PAIRS ROUND_TRIPS_PER_PAIR
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum
{
  MAX_PAIRS = 128
};

struct player
{
  pthread_t thread;
  int index, in, out;
};

static long round_trips;

static void
die (const char *what)
{
  fprintf (stderr, "pingpong: %s failed\n", what);
  exit (1);
}

static void *
play (void *arg)
{
  const struct player *p = arg;
  int serves = p->index % 2 == 0;
  char name[16], ball = 0;

  snprintf (name, sizeof name, "%s-%d", serves ? "ping" : "pong", p->index / 2 % MAX_PAIRS);
  pthread_setname_np (pthread_self (), name);
  for (long i = 0; i < round_trips; i++)
    {
      if (serves && write (p->out, &ball, 1) != 1)
        die ("write");
      if (read (p->in, &ball, 1) != 1)
        die ("read");
      if (!serves && write (p->out, &ball, 1) != 1)
        die ("write");
    }
  return NULL;
}

int
main (int argc, char **argv)
{
  static struct player players[2 * MAX_PAIRS];
  int pairs = argc == 3 ? (int) strtol (argv[1], NULL, 10) : 0;

  if (pairs < 1 || pairs > MAX_PAIRS)
    {
      fprintf (stderr, "usage: pingpong PAIRS ROUND_TRIPS_PER_PAIR\n");
      return 2;
    }
  round_trips = strtol (argv[2], NULL, 10);
  for (int i = 0; i < 2 * pairs; i++)
    {
      int ends[2];

      if (pipe (ends) != 0)
        die ("pipe");
      players[i].index = i;
      players[i].in = ends[0];
      players[i ^ 1].out = ends[1];
    }
  for (int i = 0; i < 2 * pairs; i++)
    if (pthread_create (&players[i].thread, NULL, play, &players[i]) != 0)
      die ("pthread_create");
  for (int i = 0; i < 2 * pairs; i++)
    pthread_join (players[i].thread, NULL);
  return 0;
}
