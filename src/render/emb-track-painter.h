/* Draws the inside of one track. The cost follows the pixels, however many events they stand for. */
#pragma once

#include <math.h>

#include "analysis/emb-tracks.h"
#include "render/emb-pen.h"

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

/* Density is shown in bins that are fixed in time, so that they hold still under panning. */
typedef struct
{
  guint64 start_ns;
  guint64 bin_ns;
  gsize n_bins;
  gsize *edges; /* the first row of each bin, and the end of the last */
} EmbBins;

guint64 emb_axis_get_bin_ns (const EmbAxis *self);
EmbBins emb_bins_new (const EmbAxis *axis, const EmbModel *model);

static inline void
emb_bins_clear (EmbBins *self)
{
  g_clear_pointer (&self->edges, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbBins, emb_bins_clear)

/* The largest number of the track's rows in a bin. */
gsize emb_bins_get_peak (const EmbBins *self, const EmbTrack *track);

typedef struct
{
  const EmbPen *pen;
  const EmbModel *model;
  const EmbAxis *axis;
  double top, height;
} EmbLane;

void emb_lane_paint_slices (const EmbLane *self, const EmbTrack *track);
void emb_lane_paint_density (const EmbLane *self, const EmbTrack *track, const EmbBins *bins, gsize peak);
void emb_lane_paint_counter (const EmbLane *self, const EmbTrack *track);

/* Marks the time on a CPU that was not observed, or whose events were lost. */
void emb_lane_paint_gaps (const EmbLane *self, const EmbTrack *track);
