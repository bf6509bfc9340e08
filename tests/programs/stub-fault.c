/* Takes a page fault on a stub: a single jump, where some processors never take an interrupt. */
#include <string.h>
#include <sys/mman.h>

#define LARGEST_PAGE 65536
#define ON_ITS_OWN_PAGE __attribute__ ((noinline, aligned (LARGEST_PAGE)))

extern char code_start[] __asm__("__executable_start"), code_end[] __asm__("etext");

/* Linkers put the stubs before the code or behind it, so this drops each side in turn. */
static ON_ITS_OWN_PAGE size_t
call_out (void)
{
  const char *volatile text = "";
  char *own = (char *) call_out, *next = own + LARGEST_PAGE;
  size_t length;

  madvise (next, code_end - next, MADV_DONTNEED);
  length = strlen (text);
  madvise (code_start, own - code_start, MADV_DONTNEED);
  return length + strlen (text);
}

ON_ITS_OWN_PAGE int
main (void)
{
  return (int) call_out ();
}
