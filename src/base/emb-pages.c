#include "base/emb-pages.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGE_SIZE ((gsize) 4 * 1024 * 1024)

gpointer
emb_realloc_table (gpointer block, gsize size)
{
  block = g_realloc (block, size);
  if (size >= LARGE_SIZE)
    {
      /* Advice for less than the whole mapping would split it, and realloc() could no longer move it. */
      gsize lead = (guintptr) block % getpagesize ();

      madvise ((char *) block - lead, lead + malloc_usable_size (block), MADV_HUGEPAGE);
    }
  return block;
}
