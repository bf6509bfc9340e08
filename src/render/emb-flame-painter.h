/* Draws a call tree as flames that rise from the bottom or, inverted, hang from the top. */
#pragma once

#include "analysis/emb-comparison.h"
#include "render/emb-pen.h"

#define EMB_NO_NODE G_MAXUINT32

typedef struct
{
  const EmbCallTree *tree;
  guint32 zoom;              /* the node that takes the whole width */
  const EmbMatches *matches; /* NULL unless something is sought */
  double width, height;
  double row_height;
  double scroll;          /* how far the root has moved out of sight */
  const guint8 *verdicts; /* of a comparison: an EmbVerdict for each node, which then gives its colour */
} EmbFlames;

/* The colour that @node has while nothing is sought. */
EmbColor emb_flames_get_color (const EmbFlames *self, EmbTheme theme, guint32 node);

void emb_flames_paint (const EmbFlames *self, const EmbPen *pen);

/* The height of all rows that have something wide enough to see. */
double emb_flames_get_content_height (const EmbFlames *self);

/* Returns FALSE for a node beside the zoom. */
gboolean emb_flames_get_box (const EmbFlames *self, guint32 node, cairo_rectangle_t *box);

/* The zoom and its descendants, as far as their boxes are wider than @width. */
EmbColumn32 emb_flames_list_wider (const EmbFlames *self, double width);

guint32 emb_flames_pick (const EmbFlames *self, double x, double y);
