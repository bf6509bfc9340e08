/* Reads one of perf's ring buffers, in either direction:
 *
 *   emb_ring_begin (ring);
 *   while ((record = emb_ring_next (ring)) != NULL)
 *     {
 *       use (record);
 *       emb_ring_consume (ring);
 *     }
 *   emb_ring_finish (ring);
 *
 * Records come oldest first. A read may stop early, and the next one then begins with what was not consumed.
 * A forward ring holds what has not been read, and drops new records when it is full. A backward ring holds
 * the latest records, and overwrites old ones. */
#pragma once

#include <gio/gio.h>
#include <linux/perf_event.h>

#include "base/emb-column.h"

typedef struct EmbRing
{
  struct perf_event_mmap_page *control; /* NULL unless mapped */
  const guint8 *data;
  guint64 size; /* of the data: a power of two */
  gboolean is_backward;
  int fd;

  /* Stops and restarts the writer of a backward ring. */
  void (*pause) (struct EmbRing *self, gboolean is_paused);

  /* Set by a backward read: records since the last one were overwritten. */
  gboolean has_gap;

  /*< private >*/
  guint64 head;       /* as of this read */
  guint64 position;   /* forward: of the next record; backward: of the last one that was consumed */
  guint8 *copy;       /* of a record that wraps, or of all that a backward read found */
  EmbColumn64 starts; /* of the records in that copy, newest first */
} EmbRing;

/* Borrows @fd. Returns FALSE with errno set. */
gboolean emb_ring_map (EmbRing *self, int fd, gsize n_pages, gboolean is_backward);

/* Reading a ring that is not mapped finds nothing. */
void emb_ring_unmap (EmbRing *self);

void emb_ring_begin (EmbRing *self);

/* The same record until it is consumed, which ends its life. NULL at the end. */
const struct perf_event_header *emb_ring_next (EmbRing *self);

void emb_ring_consume (EmbRing *self);
void emb_ring_finish (EmbRing *self);
