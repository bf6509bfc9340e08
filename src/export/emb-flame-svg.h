/* A flame graph as one SVG file. It is a plain picture anywhere, and in a browser it zooms and searches. */
#pragma once

#include <stdio.h>

#include "analysis/emb-call-tree.h"

typedef struct
{
  const EmbCallTree *tree;
  const EmbEventType *type;
  const char *title;
  guint32 zoom; /* the node that takes the whole width */
  gboolean is_dark;

  /* Either may be NULL. The first gives 0xRRGGBB, and the second what a tooltip says below the name. */
  guint32 (*get_color) (guint32 node, gpointer data);
  char *(*describe) (guint32 node, gpointer data);
  gpointer data;
} EmbFlameSvg;

void emb_flame_svg_write (const EmbFlameSvg *self, FILE *out);
