/* Takes work off a thread that turns out many small items. It collects them in lots, for other cores to
 * handle.
 *
 * Items with one key travel in one lane: they are handled in order, and by one core at a time. */
#pragma once

#include "base/emb-workers.h"

typedef void (*EmbConveyorFunc) (gconstpointer items, gsize n_items, gpointer data);

typedef struct
{
  char *next, *end; /* in the lot that is being filled */
  struct EmbHandler *handler;
} EmbLane;

typedef struct
{
  /*< private >*/
  EmbLane *lanes;
  guint mask;
} EmbConveyor;

/* It has about a lane for each core if @has_keys, and otherwise one. */
EmbConveyor emb_conveyor_new (EmbWorkers *workers, gsize item_size, gboolean has_keys, EmbConveyorFunc func,
                              gpointer data);

/* Items that are still on their way are dropped. */
void emb_conveyor_clear (EmbConveyor *self);

/* Returns once all items have been handled. Until the next, the caller may touch what the function does. */
void emb_conveyor_drain (EmbConveyor *self);

void emb_lane_hand_over (EmbLane *self);

static inline gpointer
emb_conveyor_add_untyped (EmbConveyor *self, guint key, gsize item_size)
{
  EmbLane *lane = &self->lanes[key & self->mask];

  if (G_UNLIKELY (lane->next == lane->end))
    emb_lane_hand_over (lane);
  emb_prefetch_to_write (lane->next);
  lane->next += item_size;
  return lane->next - item_size;
}

/* Returns an item that is yet to be filled in. */
#define emb_conveyor_add(self, key, Type) ((Type *) emb_conveyor_add_untyped (self, key, sizeof (Type)))
