#include "base/emb-pages.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAPPED_SIZE (128 * 1024)
#define HUGE_PAGE_SIZE ((gsize) 2 * 1024 * 1024)
#define LARGE_SIZE (2 * HUGE_PAGE_SIZE)

/* A block that grows has used only a part of its last huge page, which should be a small part of it all. */
#define LARGE_GROWING_SIZE (3 * LARGE_SIZE)

static void
tune_malloc (void)
{
  static gsize is_tuned;

  /* Left to itself, glibc raises this threshold, and then keeps what a growing table leaves behind. */
  if (g_once_init_enter (&is_tuned))
    {
      mallopt (M_MMAP_THRESHOLD, MAPPED_SIZE);
      mallopt (M_TRIM_THRESHOLD, MAPPED_SIZE);
      g_once_init_leave (&is_tuned, TRUE);
    }
}

static gpointer
advise (gpointer block, gboolean is_large)
{
  if (is_large)
    {
      /* Advice for less than the whole mapping would split it, and realloc() could no longer move it. */
      gsize lead = (guintptr) block % getpagesize ();

      madvise ((char *) block - lead, lead + malloc_usable_size (block), MADV_HUGEPAGE);
    }
  return block;
}

gpointer
emb_realloc_table (gpointer block, gsize size)
{
  tune_malloc ();
  return advise (g_realloc (block, size), size >= LARGE_GROWING_SIZE);
}

gpointer
emb_alloc_table0 (gsize size)
{
  tune_malloc ();
  return advise (g_malloc0 (size), size >= LARGE_SIZE);
}

gpointer
emb_alloc_slots0 (gsize size)
{
  gpointer block;

  tune_malloc ();
  if (size < HUGE_PAGE_SIZE)
    return memset (g_malloc (size), 0, size);
  block = g_aligned_alloc (1, size, HUGE_PAGE_SIZE);
  madvise (block, size, MADV_HUGEPAGE);
  return memset (block, 0, size);
}

gpointer
emb_alloc_dense0 (gsize size)
{
  char *block = emb_alloc_table0 (size);

#ifdef MADV_POPULATE_WRITE
  gsize lead = (guintptr) block % getpagesize ();

  if (size >= (gsize) MAPPED_SIZE)
    madvise (block - lead, lead + size, MADV_POPULATE_WRITE);
#endif
  return block;
}

void
emb_release_free_pages (void)
{
  malloc_trim (0);
}

void
emb_release_pages (gconstpointer start, gsize size)
{
  gsize page_size = getpagesize (), lead = -(guintptr) start % page_size;

  if (size >= lead + page_size)
    madvise ((char *) start + lead, (size - lead) / page_size * page_size, MADV_DONTNEED);
}
