/*
 * calltree: a server-like load with a large, skewed call tree.
 *
 * Usage: calltree THREADS CPU_MILLISECONDS
 *
 * Each request follows its own fixed path, 10 to 60 calls deep, through 4096
 * functions. A few requests are common and most are rare, and paths share
 * their beginnings, so the profile has both hot spots and a long tail.
 * The program stops after a given amount of CPU time, which keeps the number
 * of samples about the same on fast and slow machines.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum
{
  FUNCTIONS = 4096,
  REQUEST_BITS = 15,
  MAX_THREADS = 64
};

struct request
{
  uint32_t id;
  unsigned depth;
  uint64_t state;
};

typedef void step_fn (struct request *, unsigned level);
static step_fn *const steps[FUNCTIONS];
static long cpu_budget_ms;
static int zero_fd;

static inline __attribute__ ((always_inline)) uint32_t
mix (uint32_t x)
{
  x = (x ^ (x >> 16)) * 0x7feb352dU;
  x = (x ^ (x >> 15)) * 0x846ca68bU;
  return x ^ (x >> 16);
}

/* Ends some paths in the C library or in the kernel. */
static __attribute__ ((noinline)) void
finish_request (struct request *r)
{
  char buffer[16384];

  if (r->id % 4 == 0)
    r->state += (uint64_t) snprintf (buffer, sizeof buffer, "%u %g", r->id, (double) r->state);
  else if (r->id % 4 == 1)
    r->state += (uint64_t) read (zero_fd, buffer, sizeof buffer);
}

static inline __attribute__ ((always_inline)) void
step (struct request *r, unsigned level, uint32_t self)
{
  /* Every other level looks at one more bit of the id, so the tree widens slowly. */
  uint32_t seen = level / 2 < REQUEST_BITS ? r->id & ((2U << (level / 2)) - 1) : r->id;
  unsigned rounds = (mix (self) % 32 == 0 ? 600 : 20) + level;

  for (unsigned i = 0; i < rounds; i++)
    r->state = (r->state ^ (r->state >> 29)) * 6364136223846793005ULL + self;
  if (level < r->depth)
    steps[mix (self * 4 + mix (seen) % 4) % FUNCTIONS](r, level + 1);
  else
    finish_request (r);
  r->state ^= self; /* Work after the call rules out a tail call. */
}

/* clang-format off */
#define HEX1(F, m, p) F(m, p##0) F(m, p##1) F(m, p##2) F(m, p##3) F(m, p##4) F(m, p##5) \
    F(m, p##6) F(m, p##7) F(m, p##8) F(m, p##9) F(m, p##a) F(m, p##b) F(m, p##c) F(m, p##d) \
    F(m, p##e) F(m, p##f)
#define HEX2(F, m, p) HEX1(F, m, p##0) HEX1(F, m, p##1) HEX1(F, m, p##2) HEX1(F, m, p##3) \
    HEX1(F, m, p##4) HEX1(F, m, p##5) HEX1(F, m, p##6) HEX1(F, m, p##7) HEX1(F, m, p##8) \
    HEX1(F, m, p##9) HEX1(F, m, p##a) HEX1(F, m, p##b) HEX1(F, m, p##c) HEX1(F, m, p##d) \
    HEX1(F, m, p##e) HEX1(F, m, p##f)
#define ALL(F) HEX2(F, http_parse, 0) HEX2(F, route_match, 1) HEX2(F, auth_check, 2) \
    HEX2(F, json_decode, 3) HEX2(F, query_plan, 4) HEX2(F, index_scan, 5) \
    HEX2(F, btree_seek, 6) HEX2(F, page_fetch, 7) HEX2(F, cache_lookup, 8) \
    HEX2(F, row_filter, 9) HEX2(F, hash_join, a) HEX2(F, sort_merge, b) \
    HEX2(F, log_append, c) HEX2(F, text_render, d) HEX2(F, gzip_block, e) HEX2(F, net_send, f)
#define DEFINE(m, n) static __attribute__((noinline)) \
    void m##_##n(struct request *r, unsigned level) { step(r, level, 0x##n); }
#define LIST(m, n) m##_##n,

ALL(DEFINE)
static step_fn *const steps[FUNCTIONS] = { ALL(LIST) };
/* clang-format on */

static long
cpu_ms (void)
{
  struct timespec t;

  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &t);
  return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

static void *
worker (void *arg)
{
  uint32_t index = (uint32_t) (uintptr_t) arg;
  uint32_t counter = index << 26;
  struct request r = { 0 };
  char name[16];

  snprintf (name, sizeof name, "worker-%u", index % MAX_THREADS);
  pthread_setname_np (pthread_self (), name);
  while (cpu_ms () < cpu_budget_ms)
    {
      for (int i = 0; i < 200; i++)
        {
          /* A random number of random bits: roughly Zipf's law. */
          unsigned bits = 1 + mix (++counter) % REQUEST_BITS;

          r.id = mix (++counter) & ((1U << bits) - 1);
          r.depth = 10 + mix (r.id) % 48;
          steps[index % 2](&r, 0);
        }
    }
  return NULL;
}

int
main (int argc, char **argv)
{
  pthread_t threads[MAX_THREADS];
  int count = argc == 3 ? (int) strtol (argv[1], NULL, 10) : 0;

  if (count < 1 || count > MAX_THREADS)
    {
      fprintf (stderr, "usage: calltree THREADS CPU_MILLISECONDS\n");
      return 2;
    }
  cpu_budget_ms = strtol (argv[2], NULL, 10);
  zero_fd = open ("/dev/zero", O_RDONLY);
  for (int i = 0; i < count; i++)
    {
      if (pthread_create (&threads[i], NULL, worker, (void *) (uintptr_t) i) != 0)
        {
          fprintf (stderr, "calltree: cannot start a thread\n");
          return 1;
        }
    }
  for (int i = 0; i < count; i++)
    pthread_join (threads[i], NULL);
  return 0;
}
