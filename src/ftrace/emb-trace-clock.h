/* The options of a trace.dat that turn raw stamps into times. */
#pragma once

#include "base/emb-column.h"
#include "base/emb-cursor.h"

typedef struct
{
  guint64 time;
  gint64 offset;
  guint64 scale;
  guint64 fraction;
} EmbTimeCorrection;

typedef EMB_COLUMN (EmbTimeCorrection) EmbTimeCorrections;

/* A zeroed clock changes nothing. */
typedef struct
{
  guint64 offset_ns;
  guint32 tsc_multiplier;
  guint32 tsc_shift;
  gboolean interpolates;
  EMB_COLUMN (EmbTimeCorrections) guest_cpus;
} EmbTraceClock;

void emb_trace_clock_clear (EmbTraceClock *self);

/* Reads the TIME_SHIFT option, which puts a guest's events on its host's clock. */
void emb_trace_clock_read_shift (EmbTraceClock *self, EmbCursor *option);

static inline gboolean
emb_trace_clock_is_identity (const EmbTraceClock *self)
{
  return self->offset_ns == 0 && self->tsc_multiplier == 0 && self->guest_cpus.len == 0;
}

guint64 emb_trace_clock_convert (const EmbTraceClock *self, guint cpu, guint64 stamp);

/* Whether times from the clock called @name, once converted, count something other than nanoseconds. */
gboolean emb_trace_clock_is_ticks (const EmbTraceClock *self, const char *name);
