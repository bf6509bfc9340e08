#include "base/emb-conveyor.h"

#include "base/emb-parallel.h"

#define ITEMS_PER_LOT 4096

typedef struct
{
  EmbColumn items; /* that were added one by one */
  EMB_COLUMN (EmbParcel) parcels;
  gboolean has_cargo;
} Lot;

typedef struct
{
  EmbJob job;
  const struct EmbStation *station;
} Hand;

/* The far end of a lane. It has one lot while the other is being filled. */
typedef struct EmbStation
{
  EmbWorkers *workers;
  EmbConveyorFunc func;
  gpointer data;
  gsize item_size;
  Lot full, filling;
  const char *unlisted; /* the first item that is in no parcel yet */
  guint n_hands;
  Hand hands[];
} Station;

static void
handle_lot (const Station *self, const Lot *lot, guint hand)
{
  for (gsize i = 0; i < lot->parcels.len; i++)
    self->func (&lot->parcels.at[i], hand, self->data);
}

static void
handle (EmbJob *job)
{
  const Hand *hand = (Hand *) job;

  handle_lot (hand->station, &hand->station->full, hand - hand->station->hands);
}

static guint
count_lanes (void)
{
  return 1U << (g_bit_storage (emb_get_n_workers ()) - 1);
}

static EmbConveyor
make (guint n_lanes, const Station *model)
{
  EmbConveyor self = { g_new0 (EmbLane, n_lanes), n_lanes - 1 };

  for (EmbLane *lane = self.lanes; lane < self.lanes + n_lanes; lane++)
    {
      lane->station = g_aligned_alloc (1, sizeof (Station) + model->n_hands * sizeof (Hand), EMB_CACHE_LINE);
      *lane->station = *model;
      for (guint i = 0; i < model->n_hands; i++)
        lane->station->hands[i] = (Hand){ { handle }, lane->station };
    }
  return self;
}

EmbConveyor
emb_conveyor_new (EmbWorkers *workers, gsize item_size, EmbConveyorFunc func, gpointer data)
{
  return make (count_lanes (), &(Station){ workers, func, data, item_size, .n_hands = 1 });
}

EmbConveyor
emb_conveyor_new_shared (EmbWorkers *workers, gsize item_size, guint n_hands, EmbConveyorFunc func,
                         gpointer data)
{
  return make (1, &(Station){ workers, func, data, item_size, .n_hands = n_hands });
}

static void
clear_lot (Lot *self)
{
  emb_column_untyped_clear (&self->items);
  emb_column_clear (&self->parcels);
}

void
emb_conveyor_clear (EmbConveyor *self)
{
  for (EmbLane *lane = self->lanes; lane <= self->lanes + self->mask; lane++)
    {
      Station *station = lane->station;

      for (guint i = 0; i < station->n_hands; i++)
        emb_workers_withdraw (station->workers, &station->hands[i].job);
      clear_lot (&station->full);
      clear_lot (&station->filling);
      g_aligned_free (station);
    }
  g_free (self->lanes);
}

static void
empty_lot (Lot *self)
{
  self->parcels.len = 0;
  self->has_cargo = FALSE;
}

static void
finish (Station *self)
{
  for (guint i = 0; i < self->n_hands && self->full.parcels.len > 0; i++)
    emb_workers_finish (self->workers, &self->hands[i].job);
  empty_lot (&self->full);
}

static void
list_items (EmbLane *self)
{
  Station *station = self->station;

  if (self->next != station->unlisted)
    emb_column_append (
        &station->filling.parcels,
        (EmbParcel){ station->unlisted, (self->next - station->unlisted) / station->item_size });
  station->unlisted = self->next;
}

void
emb_lane_hand_over (EmbLane *self)
{
  Station *station = self->station;
  Lot empty;

  list_items (self);
  if (self->next != NULL)
    station->filling.items.len = (self->next - (char *) station->filling.items.at) / station->item_size;
  finish (station);
  empty = station->full;
  station->full = station->filling;
  station->filling = empty;
  for (guint i = 0; i < station->n_hands && station->full.parcels.len > 0; i++)
    emb_workers_start (station->workers, &station->hands[i].job);

  emb_column_untyped_recycle (&station->filling.items, station->item_size);
  station->unlisted = self->next =
      emb_column_untyped_add (&station->filling.items, ITEMS_PER_LOT, station->item_size);
  self->end = self->next + ITEMS_PER_LOT * station->item_size;
}

void
emb_conveyor_drain (EmbConveyor *self)
{
  for (EmbLane *lane = self->lanes; lane <= self->lanes + self->mask; lane++)
    {
      Station *station = lane->station;

      list_items (lane);
      finish (station);
      for (guint i = 0; i < station->n_hands; i++)
        handle_lot (station, &station->filling, i);
      empty_lot (&station->filling);
      station->unlisted = lane->next = station->filling.items.at;
    }
}

void
emb_conveyor_add_parcel (EmbConveyor *self, guint key, EmbParcel parcel)
{
  EmbLane *lane = &self->lanes[key & self->mask];

  list_items (lane);
  emb_column_append (&lane->station->filling.parcels, parcel);
  lane->station->filling.has_cargo = TRUE;
}

void
emb_conveyor_add_cargo (EmbConveyor *self, const EmbCargo *cargo, gsize part, gconstpointer sender)
{
  gsize n_lanes = self->mask + 1;

  g_assert (cargo->mask == self->mask);
  for (gsize i = 0; i < n_lanes; i++)
    {
      gsize first = part > 0 ? cargo->ends.at[(part - 1) * n_lanes + i] : 0;
      gsize end = cargo->ends.at[part * n_lanes + i];

      if (first < end)
        emb_conveyor_add_parcel (
            self, i,
            (EmbParcel){ (char *) cargo->lanes[i].at + first * cargo->item_size, end - first, sender });
    }
}

void
emb_conveyor_dispatch (EmbConveyor *self)
{
  for (EmbLane *lane = self->lanes; lane <= self->lanes + self->mask; lane++)
    if (lane->station->filling.has_cargo)
      emb_lane_hand_over (lane);
    else if (lane->station->full.has_cargo)
      finish (lane->station);
}

EmbCargo
emb_cargo_new (gsize item_size, gboolean is_for_shared_conveyor)
{
  guint n_lanes = is_for_shared_conveyor ? 1 : count_lanes ();

  /* Other threads fill other cargoes meanwhile. */
  return (EmbCargo){ g_aligned_alloc0 (n_lanes, EMB_CACHE_LINE, EMB_CACHE_LINE), n_lanes - 1, item_size };
}

void
emb_cargo_clear (EmbCargo *self)
{
  for (guint i = 0; i <= self->mask; i++)
    emb_column_untyped_clear (&self->lanes[i]);
  g_aligned_free (self->lanes);
  emb_column_clear (&self->ends);
}

void
emb_cargo_empty (EmbCargo *self)
{
  for (guint i = 0; i <= self->mask; i++)
    emb_column_untyped_recycle (&self->lanes[i], self->item_size);
  self->ends.len = 0;
}

void
emb_cargo_end_part (EmbCargo *self)
{
  for (guint i = 0; i <= self->mask; i++)
    emb_column_append (&self->ends, self->lanes[i].len);
}
