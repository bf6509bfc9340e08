#include "render/emb-flame-painter.h"

#include <glib/gi18n.h>
#include <math.h>

#include "render/emb-raster.h"

#define MARGIN 8
#define MIN_WIDTH 0.75 /* narrower nodes are drawn together as one sliver */
#define MIN_LABEL_WIDTH 30
#define LABEL_PADDING 4
#define RADIUS 2.5

static double
get_scale (const EmbFlames *self)
{
  return MAX (self->width - 2 * MARGIN, 1) / (double) MAX (self->tree->nodes.at[self->zoom].total.period, 1);
}

static double
get_row_top (const EmbFlames *self, guint32 depth)
{
  double distance = MARGIN + depth * self->row_height - self->scroll;

  return round (self->tree->is_inverted ? distance : self->height - distance - self->row_height);
}

gboolean
emb_flames_get_box (const EmbFlames *self, guint32 index, cairo_rectangle_t *box)
{
  const EmbCallNode *node = &self->tree->nodes.at[index], *zoom = &self->tree->nodes.at[self->zoom];
  double left = MARGIN, right = self->width - MARGIN;

  if (index < self->zoom ? node->end <= self->zoom : index >= zoom->end)
    return FALSE;
  if (index > self->zoom)
    {
      left = round (MARGIN + (double) (node->offset - zoom->offset) * get_scale (self));
      right = round (MARGIN + (double) (node->offset - zoom->offset + node->total.period) * get_scale (self));
    }
  *box = (cairo_rectangle_t){ left, get_row_top (self, node->depth),
                              MAX (right - left - (right - left > 2), 1), self->row_height - 1 };
  return TRUE;
}

static void
fill_box (const EmbRaster *raster, EmbColor color, const cairo_rectangle_t *box)
{
  const EmbPen *pen = raster->pen;
  double left = box->x + RADIUS, right = box->x + box->width - RADIUS, top = box->y + RADIUS,
         bottom = box->y + box->height - RADIUS;

  if (box->width < MIN_LABEL_WIDTH / 2.0)
    {
      emb_raster_fill (raster, color, box->x, box->y, box->width, box->height);
      return;
    }

  /* On pixels, paler corners are as round as arcs, and far quicker. */
  if (raster->pixels != NULL)
    {
      EmbColor pale = emb_color_mix (color, emb_pen_get (pen, EMB_INK_BACKGROUND), 0.2F);

      emb_raster_fill (raster, pale, box->x + 1, box->y, box->width - 2, box->height);
      emb_raster_fill (raster, pale, box->x, box->y + 1, box->width, box->height - 2);
      emb_raster_fill (raster, color, box->x + 2, box->y, box->width - 4, box->height);
      emb_raster_fill (raster, color, box->x + 1, box->y + 1, box->width - 2, box->height - 2);
      emb_raster_fill (raster, color, box->x, box->y + 2, box->width, box->height - 4);
      return;
    }
  emb_pen_set_color (pen, color);
  cairo_arc (pen->cr, right, top, RADIUS, -G_PI_2, 0);
  cairo_arc (pen->cr, right, bottom, RADIUS, 0, G_PI_2);
  cairo_arc (pen->cr, left, bottom, RADIUS, G_PI_2, G_PI);
  cairo_arc (pen->cr, left, top, RADIUS, G_PI, -G_PI_2);
  cairo_fill (pen->cr);
}

EmbColor
emb_flames_get_color (const EmbFlames *self, EmbTheme theme, guint32 node)
{
  return self->verdicts != NULL
             ? emb_theme_get_color (theme, EMB_INK_BETTER + self->verdicts[node])
             : emb_theme_get_function_color (theme, self->tree->model, self->tree->nodes.at[node].function);
}

static void
paint_node (const EmbFlames *self, const EmbRaster *raster, guint32 index, const cairo_rectangle_t *box,
            gboolean is_sliver)
{
  const EmbPen *pen = raster->pen;
  const EmbCallNode *node = &self->tree->nodes.at[index];
  gboolean is_match = self->is_match != NULL && self->is_match[index];
  gboolean is_faded = !is_match && (self->is_match != NULL || index < self->zoom || is_sliver);
  EmbColor color =
      is_match ? emb_pen_get (pen, EMB_INK_MATCH) : emb_flames_get_color (self, pen->theme, index);

  if (box->y > self->height || box->y + box->height < 0)
    return;
  fill_box (raster, is_faded ? emb_color_mix (color, emb_pen_get (pen, EMB_INK_BACKGROUND), 0.55F) : color,
            box);
  if (box->width >= MIN_LABEL_WIDTH)
    emb_pen_write (pen, emb_pen_get (pen, is_faded ? EMB_INK_DIM_TEXT : EMB_INK_TEXT),
                   node->function != 0 ? self->tree->model->names.functions.at[node->function].short_label
                   : index > 0         ? node->label
                                       : _ ("All samples"),
                   box->x + LABEL_PADDING, box->y + box->height / 2, box->width - 2 * LABEL_PADDING);
}

void
emb_flames_paint (const EmbFlames *self, const EmbPen *pen)
{
  const EmbCallNode *nodes = self->tree->nodes.at;
  double scale = get_scale (self), last_depth = (self->scroll + self->height) / self->row_height;
  g_auto (EmbRaster) raster = emb_raster_new (pen);
  cairo_rectangle_t box, last_sliver = { -1, -1, 0, 0 };

  for (guint32 i = self->zoom; i > 0;)
    {
      i = nodes[i].parent;
      if (emb_flames_get_box (self, i, &box))
        paint_node (self, &raster, i, &box, FALSE);
    }
  for (guint32 i = self->zoom; i < nodes[self->zoom].end && emb_flames_get_box (self, i, &box);)
    {
      gboolean is_sliver = i > self->zoom && (double) nodes[i].total.period * scale < MIN_WIDTH;

      if (!is_sliver || box.x != last_sliver.x || box.y != last_sliver.y
          || (self->is_match != NULL && self->is_match[i]))
        paint_node (self, &raster, i, &box, is_sliver);
      if (is_sliver)
        last_sliver = box;
      i = is_sliver || nodes[i].depth > last_depth ? nodes[i].end : i + 1;
    }
}

double
emb_flames_get_content_height (const EmbFlames *self)
{
  const EmbCallNode *nodes = self->tree->nodes.at;
  double scale = get_scale (self);
  guint32 depth = 0;

  for (guint32 i = self->zoom; i < nodes[self->zoom].end;
       i = (double) nodes[i].total.period * scale < MIN_WIDTH ? nodes[i].end : i + 1)
    depth = MAX (depth, nodes[i].depth);
  return (depth + 1) * self->row_height + 2 * MARGIN;
}

guint32
emb_flames_pick (const EmbFlames *self, double x, double y)
{
  const EmbCallNode *nodes = self->tree->nodes.at;
  double row =
      floor (((self->tree->is_inverted ? y : self->height - y) + self->scroll - MARGIN) / self->row_height);
  guint32 node = self->zoom;

  if (x < MARGIN || x >= self->width - MARGIN || row < 0 || row > self->tree->max_depth)
    return EMB_NO_NODE;
  while (nodes[node].depth > row)
    node = nodes[node].parent;
  node = emb_call_tree_descend (self->tree, node, (guint32) row,
                                nodes[self->zoom].offset + (guint64) ((x - MARGIN) / get_scale (self)));
  if (nodes[node].depth != row
      || (node > self->zoom
          && (double) nodes[nodes[node].parent].total.period * get_scale (self) < MIN_WIDTH))
    return EMB_NO_NODE;
  return node;
}
