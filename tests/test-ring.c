/* Both directions of a ring, against a writer that behaves as the kernel's does. Failures are reproduced by
 * --seed. */
#include <sys/mman.h>
#include <unistd.h>

#include "record/emb-ring.h"

#define N_RINGS 60
#define N_READS 200

typedef struct
{
  EmbRing ring;
  guint8 *data;
  GRand *random;
  guint64 next;        /* the number of the next record */
  guint64 n_dropped;   /* and not yet reported */
  GArray *sizes;       /* of the records in a backward ring, by number */
  guint n_in_progress; /* records that follow at once when a pause ends */
  gboolean is_paused;
  gint is_done;
} Kernel;

typedef struct
{
  struct perf_event_header header;
  guint64 number; /* or how many were lost */
  guint8 filling[1024];
} Record;

static void
kernel_init (Kernel *self, gboolean is_backward)
{
  gsize size = (gsize) getpagesize () << g_test_rand_int_range (0, 3);
  guint8 *pages =
      mmap (NULL, size + getpagesize (), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  g_assert_true (pages != MAP_FAILED);
  *self = (Kernel){ { (gpointer) pages, pages + getpagesize (), size, is_backward },
                    pages + getpagesize (),
                    g_rand_new_with_seed (g_test_rand_int ()),
                    .sizes = g_array_new (FALSE, FALSE, sizeof (guint)) };
}

static void
kernel_clear (Kernel *self)
{
  emb_ring_unmap (&self->ring);
  emb_ring_begin (&self->ring);
  g_assert_null (emb_ring_next (&self->ring));
  g_rand_free (self->random);
  g_array_unref (self->sizes);
}

static void
put (Kernel *self, guint64 position, guint32 type, guint size, guint64 number)
{
  Record record = { { type, 0, size }, number };
  gsize start = position & (self->ring.size - 1), n_before_end = MIN (size, self->ring.size - start);

  memset (record.filling, (guint8) number, sizeof record.filling);
  memcpy (self->data + start, &record, n_before_end);
  memcpy (self->data, (guint8 *) &record + n_before_end, size - n_before_end);
}

static guint
choose_size (Kernel *self)
{
  return 16 + 8 * g_rand_int_range (self->random, 0, g_rand_boolean (self->random) ? 4 : 128);
}

static void
write_forward (Kernel *self)
{
  guint64 head = self->ring.control->data_head,
          tail = __atomic_load_n (&self->ring.control->data_tail, __ATOMIC_ACQUIRE);
  guint size = choose_size (self), lost_size = self->n_dropped > 0 ? 16 : 0;

  if (head - tail + lost_size + size > self->ring.size)
    self->n_dropped++;
  else
    {
      put (self, head, PERF_RECORD_LOST, lost_size, self->n_dropped);
      put (self, head + lost_size, PERF_RECORD_SAMPLE, size, self->next);
      self->n_dropped = 0;
      __atomic_store_n (&self->ring.control->data_head, head + lost_size + size, __ATOMIC_RELEASE);
    }
  self->next++;
}

static void
write_backward (Kernel *self)
{
  guint size = choose_size (self);

  self->ring.control->data_head -= size;
  put (self, self->ring.control->data_head, PERF_RECORD_SAMPLE, size, self->next++);
  g_array_append_val (self->sizes, size);
}

static guint64
check_record (const struct perf_event_header *header)
{
  const Record *record = (const Record *) header;

  for (guint i = 0; i < header->size - 16U; i++)
    g_assert_cmpuint (record->filling[i], ==, (guint8) record->number);
  return record->number;
}

/* Every record is either read, whole and in order, or counted as lost. */
static void
read_forward (EmbRing *ring, guint64 *expected, guint limit)
{
  emb_ring_begin (ring);
  for (const struct perf_event_header *record; limit-- > 0 && (record = emb_ring_next (ring)) != NULL;
       emb_ring_consume (ring))
    if (record->type == PERF_RECORD_LOST)
      *expected += check_record (record);
    else
      g_assert_cmpuint (check_record (record), ==, (*expected)++);
  emb_ring_finish (ring);
}

static void
test_forward (void)
{
  for (guint n = 0; n < N_RINGS; n++)
    {
      Kernel kernel;
      guint64 expected = 0;

      kernel_init (&kernel, FALSE);
      /* Positions run on through 2^64. */
      kernel.ring.control->data_head = kernel.ring.control->data_tail = kernel.ring.position =
          -(guint64) (n % 2) * 40000;
      for (guint i = 0; i < N_READS; i++)
        {
          for (int j = g_test_rand_int_range (0, 40); j > 0; j--)
            write_forward (&kernel);
          read_forward (&kernel.ring, &expected, g_test_rand_int_range (0, 60));
        }
      read_forward (&kernel.ring, &expected, G_MAXUINT);
      g_assert_cmpuint (expected + kernel.n_dropped, ==, kernel.next);
      kernel_clear (&kernel);
    }
}

static gpointer
write_until_hang_up (gpointer data)
{
  Kernel *kernel = data;

  for (guint n_written = 0; n_written < 20000; n_written += kernel->n_dropped == 0)
    {
      write_forward (kernel);
      if (kernel->n_dropped > 0)
        g_thread_yield ();
    }
  g_atomic_int_set (&kernel->is_done, TRUE);
  return NULL;
}

static void
test_forward_beside_the_writer (void)
{
  Kernel kernel;
  GThread *writer;
  guint64 expected = 0;

  kernel_init (&kernel, FALSE);
  writer = g_thread_new ("writer", write_until_hang_up, &kernel);
  for (; !g_atomic_int_get (&kernel.is_done); g_thread_yield ())
    read_forward (&kernel.ring, &expected, G_MAXUINT);
  read_forward (&kernel.ring, &expected, G_MAXUINT);
  g_thread_join (writer);
  g_assert_cmpuint (expected, ==, kernel.next);
  kernel_clear (&kernel);
}

static void
pause_writer (EmbRing *ring, gboolean is_paused)
{
  Kernel *kernel = (Kernel *) ring;

  g_assert_cmpint (is_paused, !=, kernel->is_paused);
  kernel->is_paused = is_paused;
  /* Once it is free to go on, the writer may overwrite everything while the records are still being read. */
  for (; !is_paused && kernel->n_in_progress > 0; kernel->n_in_progress--)
    write_backward (kernel);
}

/* The oldest record, from @first on, that the ring still holds whole. */
static guint64
find_oldest (const Kernel *kernel, guint64 first)
{
  guint64 number = kernel->next, size = 0;

  while (number > first && (size += g_array_index (kernel->sizes, guint, number - 1)) <= kernel->ring.size)
    number--;
  return number;
}

static void
test_backward (void)
{
  for (guint n = 0; n < N_RINGS; n++)
    {
      Kernel kernel;
      guint64 unread = 0;

      kernel_init (&kernel, TRUE);
      kernel.ring.pause = pause_writer;
      for (guint i = 0; i < N_READS; i++)
        {
          guint64 oldest, end, limit = g_test_rand_bit () ? G_MAXINT : g_test_rand_int_range (1, 9);

          for (int j = g_test_rand_int_range (0, 40); j > 0; j--)
            write_backward (&kernel);
          oldest = find_oldest (&kernel, unread);
          end = kernel.next;
          kernel.n_in_progress = g_test_rand_bit () ? 0 : g_test_rand_int_range (0, 30);

          emb_ring_begin (&kernel.ring);
          g_assert_false (kernel.is_paused);
          g_assert_cmpint (kernel.ring.has_gap, ==, oldest > unread);
          for (unread = oldest; unread < end && limit > 0; unread++, limit--)
            {
              g_assert_cmpuint (check_record (emb_ring_next (&kernel.ring)), ==, unread);
              emb_ring_consume (&kernel.ring);
            }
          g_assert_cmpint (emb_ring_next (&kernel.ring) == NULL, ==, unread == end);
          emb_ring_finish (&kernel.ring);
        }
      kernel_clear (&kernel);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/ring/forward", test_forward);
  g_test_add_func ("/ring/forward-beside-the-writer", test_forward_beside_the_writer);
  g_test_add_func ("/ring/backward", test_backward);
  return g_test_run ();
}
