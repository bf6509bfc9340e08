/* Draws the inside of one track. The cost follows the pixels, however many events they stand for. */
#pragma once

#include "analysis/emb-marks.h"
#include "render/emb-axis.h"
#include "render/emb-raster.h"

typedef struct
{
  const EmbRaster *raster;
  const EmbAxis *axis;
  const EmbBins *bins;
  double top, height;
  float fading; /* how far its colours move towards the background, so that something else stands out */
} EmbLane;

/* One level of a CPU's or a slice track. The calls of @function, if not 0, stand out. */
void emb_lane_paint_items (const EmbLane *self, const EmbTrack *track, guint level, guint32 function);

void emb_lane_paint_states (const EmbLane *self, const EmbTrack *track);

/* @counts has, for one layer after another, the rows in each bin. @peak of them fill the lane. */
void emb_lane_paint_density (const EmbLane *self, const double *counts, gsize peak);

/* Bars of @values, one for each bin, of which @peak fills the lane. */
void emb_lane_paint_bars (const EmbLane *self, EmbColor color, const double *values, double peak);

void emb_lane_paint_curve (const EmbLane *self, const EmbCurve *curve);

/* With a @peak of 0, the most rows in any bin fill the lane. */
void emb_lane_paint_marks (const EmbLane *self, const EmbTrackMarks *marks, gsize peak);

/* These mark the time on a CPU that was not observed, and that whose events were lost. */
void emb_lane_paint_unobserved (const EmbLane *self, const EmbCpu *cpu);
void emb_lane_paint_losses (const EmbLane *self, const EmbCpu *cpu);
