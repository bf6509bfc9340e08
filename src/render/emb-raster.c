#include "render/emb-raster.h"

#include <math.h>
#include <string.h>

#define HATCH_SPACING 6

EmbRaster
emb_raster_new (const EmbPen *pen)
{
  cairo_surface_t *surface = cairo_get_group_target (pen->cr);
  double scale_x, scale_y, offset_x, offset_y, left, top, right, bottom;
  cairo_matrix_t matrix;

  cairo_get_matrix (pen->cr, &matrix);
  cairo_surface_get_device_scale (surface, &scale_x, &scale_y);
  cairo_surface_get_device_offset (surface, &offset_x, &offset_y);
  if (cairo_surface_get_type (surface) != CAIRO_SURFACE_TYPE_IMAGE
      || (cairo_image_surface_get_format (surface) != CAIRO_FORMAT_ARGB32
          && cairo_image_surface_get_format (surface) != CAIRO_FORMAT_RGB24)
      || scale_x != scale_y || scale_x != floor (scale_x) || offset_x != 0 || offset_y != 0 || matrix.xx != 1
      || matrix.yy != 1 || matrix.xy != 0 || matrix.yx != 0 || matrix.x0 != 0 || matrix.y0 != 0)
    return (EmbRaster){ pen };

  cairo_clip_extents (pen->cr, &left, &top, &right, &bottom);
  cairo_surface_flush (surface);
  return (EmbRaster){ pen,
                      cairo_image_surface_get_data (surface),
                      cairo_image_surface_get_stride (surface),
                      (int) scale_x,
                      (int) ceil (left),
                      (int) ceil (top),
                      (int) floor (right),
                      (int) floor (bottom) };
}

void
emb_raster_clear (EmbRaster *self)
{
  if (self->pixels != NULL)
    cairo_surface_mark_dirty (cairo_get_group_target (self->pen->cr));
}

/* Sets every @step-th pixel, in rising diagonals. */
static inline void
store (const EmbRaster *self, EmbColor color, double x, double y, double width, double height, int step)
{
  guint32 pixel =
      0xffU << 24 | (guint32) (color.red * 255 + 0.5F) << 16 | (guint32) (color.green * 255 + 0.5F) << 8
      | (guint32) (color.blue * 255 + 0.5F); /* NOLINT(bugprone-incorrect-roundings): never negative */
  int left = (int) CLAMP (x, self->left, self->right) * self->scale;
  int right = (int) CLAMP (x + width, self->left, self->right) * self->scale;
  int top = (int) CLAMP (y, self->top, self->bottom) * self->scale;
  int bottom = (int) CLAMP (y + height, self->top, self->bottom) * self->scale;

  for (int row = top; row < bottom; row++)
    {
      guint32 *pixels = (gpointer) (self->pixels + row * self->stride);

      if (step == 1 && row > top && right - left > 16)
        {
          memcpy (pixels + left, (const char *) (pixels + left) - self->stride,
                  (right - left) * sizeof pixel);
          continue;
        }
      for (int column = left + step - 1 - (left + row) % step; column < right; column += step)
        pixels[column] = pixel;
    }
}

void
emb_raster_fill (const EmbRaster *self, EmbColor color, double x, double y, double width, double height)
{
  if (self->pixels != NULL)
    store (self, color, x, y, width, height, 1);
  else if (width > 0 && height > 0)
    emb_pen_fill (self->pen, color, x, y, width, height);
}

void
emb_raster_hatch (const EmbRaster *self, EmbColor color, double x, double y, double width, double height)
{
  cairo_t *cr = self->pen->cr;

  if (width <= 0)
    return;
  if (self->pixels != NULL)
    {
      store (self, color, x, y, width, height, HATCH_SPACING * self->scale);
      return;
    }
  cairo_save (cr);
  cairo_rectangle (cr, x, y, width, height);
  cairo_clip (cr);
  for (int i = (int) floor ((x - height) / HATCH_SPACING); i * HATCH_SPACING < x + width; i++)
    {
      cairo_move_to (cr, i * HATCH_SPACING, y + height);
      cairo_rel_line_to (cr, height, -height);
    }
  emb_pen_set_color (self->pen, color);
  cairo_set_line_width (cr, 1);
  cairo_stroke (cr);
  cairo_restore (cr);
}
