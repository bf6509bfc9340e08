#include "render/emb-flame-painter.h"

#include <glib/gi18n.h>
#include <math.h>

#include "render/emb-raster.h"

#define MARGIN 8
#define MIN_WIDTH 0.75 /* narrower nodes are drawn together as one sliver */
#define MIN_LABEL_WIDTH 30
#define LABEL_PADDING 4
#define RADIUS 2.5

/* What every box depends on. */
typedef struct
{
  EmbCallNode node;
  double scale;
} Zoom;

static Zoom
get_zoom (const EmbFlames *self)
{
  EmbCallNode node = emb_call_tree_measure (self->tree, self->zoom);

  return (Zoom){ node, MAX (self->width - 2 * MARGIN, 1) / (double) MAX (node.total.period, 1) };
}

static gboolean
is_too_narrow (const Zoom *zoom, const EmbCallNode *node)
{
  return (double) node->total.period * zoom->scale < MIN_WIDTH;
}

static double
get_row_top (const EmbFlames *self, guint32 depth)
{
  double distance = MARGIN + depth * self->row_height - self->scroll;

  return round (self->tree->is_inverted ? distance : self->height - distance - self->row_height);
}

static cairo_rectangle_t
get_box (const EmbFlames *self, const Zoom *zoom, const EmbCallNode *node)
{
  double left = MARGIN, right = self->width - MARGIN;

  if (node->number > self->zoom)
    {
      left = round (MARGIN + (double) (node->offset - zoom->node.offset) * zoom->scale);
      right = round (MARGIN + (double) (node->offset - zoom->node.offset + node->total.period) * zoom->scale);
    }
  return (cairo_rectangle_t){ left, get_row_top (self, node->depth),
                              MAX (right - left - (right - left > 2), 1), self->row_height - 1 };
}

gboolean
emb_flames_get_box (const EmbFlames *self, guint32 index, cairo_rectangle_t *box)
{
  EmbCallNode node = emb_call_tree_measure (self->tree, index);
  Zoom zoom = get_zoom (self);

  if (index < self->zoom ? node.end <= self->zoom : index >= zoom.node.end)
    return FALSE;
  *box = get_box (self, &zoom, &node);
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

static EmbColor
get_color (const EmbFlames *self, EmbTheme theme, const EmbCallNode *node)
{
  return self->verdicts != NULL ? emb_theme_get_color (theme, EMB_INK_BETTER + self->verdicts[node->number])
                                : emb_theme_get_function_color (theme, self->tree->model, node->function);
}

EmbColor
emb_flames_get_color (const EmbFlames *self, EmbTheme theme, guint32 index)
{
  EmbCallNode node = emb_call_tree_get (self->tree, index);

  return get_color (self, theme, &node);
}

static gboolean
is_match (const EmbFlames *self, const EmbCallNode *node)
{
  return self->matches != NULL && emb_matches_have (self->matches, self->tree, node);
}

static gboolean
is_in_sight (const EmbFlames *self, const cairo_rectangle_t *box)
{
  return box->y <= self->height && box->y + box->height >= 0;
}

/* @colors has those of the functions so far: a shade comes from all of a name, which can be very long. */
static void
paint_node (const EmbFlames *self, const EmbRaster *raster, EmbColor *colors, EmbCallNode node,
            const cairo_rectangle_t *box, gboolean is_sliver)
{
  const EmbPen *pen = raster->pen;
  gboolean is_found = is_match (self, &node);
  gboolean is_faded = !is_found && (self->matches != NULL || node.number < self->zoom || is_sliver);
  EmbColor color;

  if (colors[node.function].alpha == 0 || self->verdicts != NULL)
    colors[node.function] = get_color (self, pen->theme, &node);
  color = is_found ? emb_pen_get (pen, EMB_INK_MATCH) : colors[node.function];
  fill_box (raster, is_faded ? emb_color_mix (color, emb_pen_get (pen, EMB_INK_BACKGROUND), 0.55F) : color,
            box);
  if (box->width >= MIN_LABEL_WIDTH)
    emb_pen_write (pen, emb_pen_get (pen, is_faded ? EMB_INK_DIM_TEXT : EMB_INK_TEXT),
                   node.function != 0 ? self->tree->model->names.functions.at[node.function].short_label
                   : node.number > 0  ? node.label
                                      : _ ("All samples"),
                   box->x + LABEL_PADDING, box->y + box->height / 2, box->width - 2 * LABEL_PADDING);
}

void
emb_flames_paint (const EmbFlames *self, const EmbPen *pen)
{
  Zoom zoom = get_zoom (self);
  double last_depth = (self->scroll + self->height) / self->row_height;
  g_auto (EmbRaster) raster = emb_raster_new (pen);
  g_autofree EmbColor *colors = g_new0 (EmbColor, self->tree->model->names.functions.len);
  cairo_rectangle_t box, last_sliver = { -1, -1, 0, 0 };

  for (EmbCallNode node = zoom.node; node.number > 0;)
    {
      node = emb_call_tree_get (self->tree, emb_call_tree_get_parent (self->tree, node.number));
      box = get_box (self, &zoom, &node);
      if (is_in_sight (self, &box))
        paint_node (self, &raster, colors, node, &box, FALSE);
    }
  for (guint32 i = self->zoom; i < zoom.node.end;)
    {
      EmbCallNode node = emb_call_tree_measure (self->tree, i);
      gboolean is_sliver = i > self->zoom && is_too_narrow (&zoom, &node);

      gboolean is_covered;

      box = get_box (self, &zoom, &node);
      is_covered = is_sliver && box.x == last_sliver.x && box.y == last_sliver.y;
      if (is_in_sight (self, &box) && (!is_covered || self->matches != NULL))
        {
          emb_call_tree_name (self->tree, &node);
          if (!is_covered || is_match (self, &node))
            paint_node (self, &raster, colors, node, &box, is_sliver);
        }
      if (is_sliver)
        last_sliver = box;
      i = is_sliver || node.depth > last_depth ? node.end : i + 1;
    }
}

double
emb_flames_get_content_height (const EmbFlames *self)
{
  Zoom zoom = get_zoom (self);
  guint32 depth = 0;

  for (guint32 i = self->zoom; i < zoom.node.end;)
    {
      EmbCallNode node = emb_call_tree_measure (self->tree, i);

      depth = MAX (depth, node.depth);
      i = is_too_narrow (&zoom, &node) ? node.end : i + 1;
    }
  return (depth + 1) * self->row_height + 2 * MARGIN;
}

EmbColumn32
emb_flames_list_wider (const EmbFlames *self, double width)
{
  Zoom zoom = get_zoom (self);
  EmbColumn32 wide = { 0 };

  for (guint32 i = self->zoom; i < zoom.node.end;)
    {
      EmbCallNode node = emb_call_tree_measure (self->tree, i);

      if (get_box (self, &zoom, &node).width > width)
        emb_column_append (&wide, i++);
      else
        i = node.end;
    }
  return wide;
}

guint32
emb_flames_pick (const EmbFlames *self, double x, double y)
{
  Zoom zoom = get_zoom (self);
  double row =
      floor (((self->tree->is_inverted ? y : self->height - y) + self->scroll - MARGIN) / self->row_height);
  EmbCallNode node = zoom.node, parent;

  if (x < MARGIN || x >= self->width - MARGIN || row < 0 || row > self->tree->max_depth)
    return EMB_NO_NODE;
  while (node.depth > row)
    node = emb_call_tree_measure (self->tree, emb_call_tree_get_parent (self->tree, node.number));
  node = emb_call_tree_measure (
      self->tree, emb_call_tree_descend (self->tree, node.number, (guint32) row,
                                         zoom.node.offset + (guint64) ((x - MARGIN) / zoom.scale)));
  parent = emb_call_tree_measure (self->tree, emb_call_tree_get_parent (self->tree, node.number));
  return node.depth != row || (node.number > self->zoom && is_too_narrow (&zoom, &parent)) ? EMB_NO_NODE
                                                                                           : node.number;
}
