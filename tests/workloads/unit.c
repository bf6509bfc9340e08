/* unit: one small source file, compiled many times with different -DUNIT=N. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef UNIT
#define UNIT 1
#endif

#define PASTE(a, b) a##b
#define NAME(a, b) PASTE (a, b)

static int
compare (const void *a, const void *b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

unsigned
NAME (unit_, UNIT) (char **words, size_t count)
{
  unsigned hash = UNIT;

  qsort (words, count, sizeof *words, compare);
  for (size_t i = 0; i < count; i++)
    {
      for (const char *c = words[i]; *c; c++)
        hash = hash * (2 * UNIT + 31) + (unsigned char) *c;
      if (hash % (UNIT + 2) == 0)
        printf ("%zu %s\n", i, words[i]);
    }
  return hash;
}
