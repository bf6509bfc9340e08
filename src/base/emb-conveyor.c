#include "base/emb-conveyor.h"

#include "base/emb-parallel.h"

#define ITEMS_PER_LOT 4096

/* The far end of a lane. It has one lot while the other is being filled. */
typedef struct EmbHandler
{
  EmbJob job;
  EmbWorkers *workers;
  EmbConveyorFunc func;
  gpointer data;
  gsize item_size;
  char *full, *filling;
  gboolean is_started;
} Handler;

static void
handle (EmbJob *job)
{
  const Handler *self = (Handler *) job;

  self->func (self->full, ITEMS_PER_LOT, self->data);
}

EmbConveyor
emb_conveyor_new (EmbWorkers *workers, gsize item_size, gboolean has_keys, EmbConveyorFunc func,
                  gpointer data)
{
  guint n_lanes = has_keys ? 1U << (g_bit_storage (emb_get_n_workers ()) - 1) : 1;
  EmbConveyor self = { g_new0 (EmbLane, n_lanes), n_lanes - 1 };

  for (EmbLane *lane = self.lanes; lane < self.lanes + n_lanes; lane++)
    {
      lane->handler = g_aligned_alloc (1, sizeof (Handler), EMB_CACHE_LINE);
      *lane->handler = (Handler){ { handle }, workers, func, data, item_size };
    }
  return self;
}

void
emb_conveyor_clear (EmbConveyor *self)
{
  for (EmbLane *lane = self->lanes; lane <= self->lanes + self->mask; lane++)
    {
      emb_workers_withdraw (lane->handler->workers, &lane->handler->job);
      g_free (lane->handler->full);
      g_free (lane->handler->filling);
      g_aligned_free (lane->handler);
    }
  g_free (self->lanes);
}

static void
finish (Handler *self)
{
  if (self->is_started)
    emb_workers_finish (self->workers, &self->job);
  self->is_started = FALSE;
}

void
emb_lane_hand_over (EmbLane *self)
{
  Handler *handler = self->handler;
  char *empty = handler->full;

  finish (handler);
  handler->full = handler->filling;
  handler->filling = empty != NULL ? empty : g_malloc_n (ITEMS_PER_LOT, handler->item_size);
  handler->is_started = handler->full != NULL;
  if (handler->is_started)
    emb_workers_start (handler->workers, &handler->job);
  self->next = handler->filling;
  self->end = self->next + ITEMS_PER_LOT * handler->item_size;
}

void
emb_conveyor_drain (EmbConveyor *self)
{
  for (EmbLane *lane = self->lanes; lane <= self->lanes + self->mask; lane++)
    {
      Handler *handler = lane->handler;

      finish (handler);
      if (lane->next != handler->filling)
        handler->func (handler->filling, (lane->next - handler->filling) / handler->item_size, handler->data);
      lane->next = handler->filling;
    }
}
