/* Takes work off a thread that turns out many small items. It collects them in lots, for other cores to
 * handle.
 *
 * Items with one key travel in one lane: they are handled in order, and by one core at a time. */
#pragma once

#include "base/emb-column.h"
#include "base/emb-workers.h"

/* Items that lie side by side. */
typedef struct
{
  gconstpointer items;
  gsize n_items;
  gconstpointer sender; /* of a cargo; NULL for items that were added one by one */
  guint kind;           /* for a conveyor that takes several kinds of item; 0 in a cargo */
} EmbParcel;

/* @hand is 0 unless the conveyor is shared. */
typedef void (*EmbConveyorFunc) (const EmbParcel *parcel, guint hand, gpointer data);

typedef struct
{
  char *next, *end; /* in the lot that is being filled */
  struct EmbStation *station;
} EmbLane;

typedef struct
{
  /*< private >*/
  EmbLane *lanes;
  guint mask;
} EmbConveyor;

/* It has about a lane for each core. */
EmbConveyor emb_conveyor_new (EmbWorkers *workers, gsize item_size, EmbConveyorFunc func, gpointer data);

/* It has one lane, and each of @n_hands is given all items, to do its own part of the work. */
EmbConveyor emb_conveyor_new_shared (EmbWorkers *workers, gsize item_size, guint n_hands,
                                     EmbConveyorFunc func, gpointer data);

/* Items that are still on their way are dropped. */
void emb_conveyor_clear (EmbConveyor *self);

/* Returns once all items have been handled. Until the next, the caller may touch what the function does. */
void emb_conveyor_drain (EmbConveyor *self);

/* To be called before appending to a @column that the function uses: drains if that would move it. */
#define emb_conveyor_guard(self, column)                                                                     \
  ((column)->len == (column)->capacity ? emb_conveyor_drain (self) : (void) 0)

void emb_lane_hand_over (EmbLane *self);

static inline gpointer
emb_conveyor_add_untyped (EmbConveyor *self, guint key, gsize item_size)
{
  EmbLane *lane = &self->lanes[key & self->mask];

  if (G_UNLIKELY (lane->next == lane->end))
    emb_lane_hand_over (lane);
  lane->next += item_size;
  return lane->next - item_size;
}

/* Returns an item that is yet to be filled in. */
#define emb_conveyor_add(self, key, Type) ((Type *) emb_conveyor_add_untyped (self, key, sizeof (Type)))

/* Items that any thread sorts into lanes beforehand. A conveyor takes them where they lie, a part at a time.
 */
typedef struct
{
  /*< private >*/
  EmbColumn *lanes;
  guint mask;
  gsize item_size;  /* which need not be that of the conveyor's other items */
  EmbColumn32 ends; /* by part and lane */
} EmbCargo;

EmbCargo emb_cargo_new (gsize item_size, gboolean is_for_shared_conveyor);
void emb_cargo_clear (EmbCargo *self);
void emb_cargo_empty (EmbCargo *self);
void emb_cargo_end_part (EmbCargo *self);

static inline gpointer
emb_cargo_add_untyped (EmbCargo *self, guint key, gsize n_items, gsize item_size)
{
  return emb_column_untyped_add (&self->lanes[key & self->mask], n_items, item_size);
}

#define emb_cargo_add(self, key, Type) ((Type *) emb_cargo_add_untyped (self, key, 1, sizeof (Type)))

/* The cargo must not change until the conveyor has been drained, or dispatched twice. */
void emb_conveyor_add_cargo (EmbConveyor *self, const EmbCargo *cargo, gsize part, gconstpointer sender);

/* The same for one parcel. */
void emb_conveyor_add_parcel (EmbConveyor *self, guint key, EmbParcel parcel);

/* Waits for the cargo that was dispatched before, and sends off what has been added since. */
void emb_conveyor_dispatch (EmbConveyor *self);
