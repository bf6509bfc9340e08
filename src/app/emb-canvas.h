/* A focusable, vertically scrolling picture of a document.
 *
 * The picture is painted with cairo, and kept. What follows the pointer is laid over it, so that
 * hovering repaints nothing. */
#pragma once

#include <adwaita.h>

#include "app/emb-document.h"
#include "app/emb-scrollable.h"
#include "render/emb-pen.h"

#define EMB_TYPE_CANVAS (emb_canvas_get_type ())
G_DECLARE_DERIVABLE_TYPE (EmbCanvas, emb_canvas, EMB, CANVAS, EmbScrollable)

/* None of these is called before there is an answer. */
struct _EmbCanvasClass
{
  EmbScrollableClass parent_class;

  /* @previous is NULL the first time. */
  void (*answer_changed) (EmbCanvas *self, const EmbAnswer *previous);
  double (*get_content_height) (EmbCanvas *self);
  void (*paint) (EmbCanvas *self, const EmbPen *pen); /* the pen is clipped to what is out of date */
  void (*overlay) (EmbCanvas *self, GtkSnapshot *snapshot);
  gboolean (*key_pressed) (EmbCanvas *self, guint keyval, GdkModifierType modifiers);

  /* What is at a point, as a title and further lines; or NULL. */
  char *(*describe) (EmbCanvas *self, double x, double y);
};

/* Once. The document must already have an answer. */
void emb_canvas_set_document (EmbCanvas *self, EmbDocument *document);
EmbDocument *emb_canvas_get_document (EmbCanvas *self);
const EmbAnswer *emb_canvas_get_answer (EmbCanvas *self);

/* Paints each canvas at or below @widget that has been given a size, so that the next frame need not. */
void emb_canvases_prepare (GtkWidget *widget);

/* The picture, or the height of its content, is out of date. */
void emb_canvas_invalidate (EmbCanvas *self);

/* Only what lies to the left of @x is. */
void emb_canvas_invalidate_left (EmbCanvas *self, int x);

double emb_canvas_get_line_height (EmbCanvas *self);

/* Returns FALSE if the pointer is elsewhere. */
gboolean emb_canvas_get_pointer (EmbCanvas *self, double *x, double *y);

/* The scroll distance counts from the top, or from the bottom for a picture that stands there. */
void emb_canvas_set_stands_on_bottom (EmbCanvas *self, gboolean stands_on_bottom);
double emb_canvas_get_scroll (EmbCanvas *self);
void emb_canvas_set_scroll (EmbCanvas *self, double scroll);

/* The application's present style, and an ink's colour in it. */
EmbTheme emb_canvas_get_theme (void);
GdkRGBA emb_canvas_get_rgba (EmbInk ink, float alpha);
void emb_canvas_add_fill (GtkSnapshot *snapshot, EmbInk ink, float alpha, const cairo_rectangle_t *box);
void emb_canvas_add_outline (GtkSnapshot *snapshot, EmbInk ink, float width, const cairo_rectangle_t *box);
