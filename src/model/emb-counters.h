/* The readings of `perf stat record`. */
#pragma once

#include "base/emb-column.h"

/* What a counter measures, as far as derived figures care. */
typedef enum
{
  EMB_ROLE_OTHER,
  EMB_ROLE_CLOCK,
  EMB_ROLE_CYCLES,
  EMB_ROLE_INSTRUCTIONS,
  EMB_ROLE_STALLED_CYCLES,
  EMB_ROLE_ACCESSES, /* of a cache, or branches */
  EMB_ROLE_MISSES,
} EmbCounterRole;

typedef struct
{
  const char *name;
  const char *unit; /* of count × scale; NULL for plain counts */
  double scale;
  gboolean is_supported;
  gboolean is_hidden; /* perf added it for its own use */

  /* Two counters make a ratio only if they watch the same things. */
  EmbCounterRole role;
  guint32 subject; /* which cache the accesses or misses belong to */
  guint32 pmu;     /* tells the kinds of core of a hybrid CPU apart */
  guint32 excluded_modes;
} EmbCounter;

/* What one counter gained on one CPU or thread in one round. */
typedef struct
{
  guint64 value;
  guint64 enabled_ns;
  guint64 running_ns;
  guint32 round;
  guint32 task;
  guint16 counter;
  guint16 cpu;
} EmbReading;

typedef struct
{
  EMB_COLUMN (EmbCounter) counters;
  EMB_COLUMN (EmbReading) readings; /* by round */
  EmbColumn64 round_ends;           /* nanoseconds since counting began, ascending */
} EmbCounters;

static inline guint64
emb_counters_get_round_start (const EmbCounters *self, gsize round)
{
  return round > 0 ? self->round_ends.at[round - 1] : 0;
}

/* The value, scaled up for the time that the counter had to yield to others. */
static inline guint64
emb_reading_get_count (const EmbReading *self)
{
  long double scaled;

  if (self->running_ns == 0)
    return 0;
  if (self->running_ns >= self->enabled_ns)
    return self->value;
  scaled = (long double) self->value * self->enabled_ns / self->running_ns + 0.5L;
  return scaled < 0x1p64L ? (guint64) scaled : G_MAXUINT64;
}
