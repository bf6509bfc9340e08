#pragma once

#include <math.h>

#include "analysis/emb-track.h"

#define EMB_BIN_WIDTH 4

/* Maps a stretch of the recording onto pixels. Its times count from the recording's start, which keeps
 * nanoseconds exact in a double. */
typedef struct
{
  guint64 origin_ns;
  double start, length;
  double left, width;
} EmbAxis;

static inline double
emb_axis_get_x (const EmbAxis *self, guint64 time_ns)
{
  double offset = time_ns >= self->origin_ns ? (double) (time_ns - self->origin_ns)
                                             : -(double) (self->origin_ns - time_ns);

  return self->left + (offset - self->start) / self->length * self->width;
}

static inline guint64
emb_axis_get_time (const EmbAxis *self, double x)
{
  double offset = self->start + (x - self->left) / self->width * self->length;

  return self->origin_ns + (guint64) CLAMP (round (offset), 0, 0x1p62);
}

/* The pixel column of @time_ns, or the nearest edge. */
static inline double
emb_axis_get_column (const EmbAxis *self, guint64 time_ns)
{
  double x = round (emb_axis_get_x (self, time_ns));

  return CLAMP (x, self->left, self->left + self->width);
}

static inline guint64
emb_axis_get_bin_ns (const EmbAxis *self)
{
  return (guint64) ceil (self->length / self->width * EMB_BIN_WIDTH);
}

/* Density is shown in bins that are fixed in time, so that they hold still under panning. */
static inline EmbBins
emb_axis_get_bins (const EmbAxis *self, const EmbModel *model)
{
  guint64 bin_ns = emb_axis_get_bin_ns (self);

  return emb_bins_new (model, self->origin_ns + (guint64) self->start / bin_ns * bin_ns, bin_ns,
                       (gsize) (self->length / (double) bin_ns) + 2);
}
