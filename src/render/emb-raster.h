/* Fills thousands of small rectangles quickly. On an image it stores the pixels itself, which takes a
 * twentieth of cairo's time; on anything else, such as SVG, cairo draws them. */
#pragma once

#include "render/emb-pen.h"

typedef struct
{
  const EmbPen *pen;

  /*< private >*/
  guint8 *pixels; /* NULL if cairo draws */
  gsize stride;
  int scale;
  int left, top, right, bottom; /* of the clip */
} EmbRaster;

/* The pen may be used as well until the raster is cleared, but its clip must stay. */
EmbRaster emb_raster_new (const EmbPen *pen);
void emb_raster_clear (EmbRaster *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbRaster, emb_raster_clear)

/* @color is opaque, and the edges are whole numbers. */
void emb_raster_fill (const EmbRaster *self, EmbColor color, double x, double y, double width, double height);

/* Lays slanted lines over a rectangle. */
void emb_raster_hatch (const EmbRaster *self, EmbColor color, double x, double y, double width,
                       double height);
