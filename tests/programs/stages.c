/* Four stages of known cost. The build decides how much work "parse" does, as a fix would. */
#ifndef PARSE_ROUNDS
#define PARSE_ROUNDS 8
#endif

#define ROUND 2000000

static volatile unsigned sink;

#define STAGE(name)                                                                                          \
  static __attribute__ ((noinline)) void name (int rounds)                                                   \
  {                                                                                                          \
    unsigned x = sink + __LINE__;                                                                            \
    for (int i = 0; i < rounds * ROUND; i++)                                                                 \
      x = (x ^ x >> 7) * 31;                                                                                 \
    sink = x;                                                                                                \
  }

STAGE (load)
STAGE (parse)
STAGE (check)
STAGE (store)

int
main (void)
{
  for (int i = 0; i < 10; i++)
    {
      load (1);
      parse (PARSE_ROUNDS);
      check (3);
      store (2);
    }
  return 0;
}
