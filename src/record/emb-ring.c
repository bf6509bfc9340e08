#include "record/emb-ring.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct perf_event_header Header;

static void
pause_kernel (EmbRing *self, gboolean is_paused)
{
  ioctl (self->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, is_paused);
}

gboolean
emb_ring_map (EmbRing *self, int fd, gsize n_pages, gboolean is_backward)
{
  gsize page_size = getpagesize ();
  /* It is a mapping without write access that lets the kernel overwrite. */
  guint8 *pages =
      mmap (NULL, (n_pages + 1) * page_size, PROT_READ | (is_backward ? 0 : PROT_WRITE), MAP_SHARED, fd, 0);

  if (pages == MAP_FAILED)
    return FALSE;
  *self =
      (EmbRing){ (gpointer) pages, pages + page_size, n_pages * page_size, is_backward, fd, pause_kernel };
  return TRUE;
}

void
emb_ring_unmap (EmbRing *self)
{
  emb_ring_finish (self);
  if (self->control != NULL)
    munmap (self->control, self->size + getpagesize ());
  *self = (EmbRing){ 0 };
}

/* Acquiring pairs with the kernel's barrier between a record and the head that covers it. */
static guint64
load_head (const EmbRing *self)
{
  return __atomic_load_n (&self->control->data_head, __ATOMIC_ACQUIRE);
}

static void
copy_out (EmbRing *self, guint64 position, gsize size)
{
  gsize offset = position & (self->size - 1), first = MIN (size, self->size - offset);

  self->copy = g_realloc (self->copy, MAX (size, 1));
  memcpy (self->copy, self->data + offset, first);
  memcpy (self->copy + first, self->data, size - first);
}

/* The head falls, and points at the newest record. The writer rests only for as long as the copy takes. */
static void
begin_backward (EmbRing *self)
{
  guint64 n_new, n_sound, offset = 0;

  self->pause (self, TRUE);
  self->head = load_head (self);
  n_new = self->position - self->head;
  copy_out (self, self->head, MIN (n_new, self->size));

  /* Pausing does not wait for a record that is being written, which lands on the oldest bytes. */
  __atomic_thread_fence (__ATOMIC_ACQUIRE);
  n_sound = MIN (n_new, self->size - MIN (self->head - load_head (self), self->size));
  self->pause (self, FALSE);

  while (n_sound - offset >= sizeof (Header))
    {
      const Header *record = (const Header *) (self->copy + offset);

      if (record->size < sizeof (Header) || record->size > n_sound - offset)
        break;
      emb_column_append (&self->starts, offset);
      offset += record->size;
    }
  self->has_gap = offset < n_new;
}

void
emb_ring_begin (EmbRing *self)
{
  if (self->is_backward)
    begin_backward (self);
  else if (self->control != NULL)
    self->head = load_head (self);
}

static const Header *
get_forward_header (const EmbRing *self)
{
  return (const Header *) (self->data + (self->position & (self->size - 1)));
}

const Header *
emb_ring_next (EmbRing *self)
{
  const Header *record;

  if (self->is_backward)
    return self->starts.len > 0 ? (const Header *) (self->copy + emb_column_last (&self->starts)) : NULL;
  if (self->position == self->head)
    return NULL;

  /* Records are multiples of eight bytes, so a header never wraps. */
  record = get_forward_header (self);
  g_assert (record->size >= sizeof *record && record->size <= self->head - self->position);
  if ((const guint8 *) record + record->size <= self->data + self->size)
    return record;
  copy_out (self, self->position, record->size);
  return (const Header *) self->copy;
}

void
emb_ring_consume (EmbRing *self)
{
  if (self->is_backward)
    self->position = self->head + self->starts.at[--self->starts.len];
  else
    {
      /* Releasing keeps the reads of the record ahead of the kernel's reuse of its bytes. */
      self->position += get_forward_header (self)->size;
      __atomic_store_n (&self->control->data_tail, self->position, __ATOMIC_RELEASE);
    }
}

void
emb_ring_finish (EmbRing *self)
{
  g_clear_pointer (&self->copy, g_free);
  emb_column_clear (&self->starts);
}
