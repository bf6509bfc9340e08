/* A widget that scrolls its own content in a GtkScrolledWindow. It keeps GtkScrollable's properties. */
#pragma once

#include <gtk/gtk.h>

#define EMB_TYPE_SCROLLABLE (emb_scrollable_get_type ())
G_DECLARE_DERIVABLE_TYPE (EmbScrollable, emb_scrollable, EMB, SCROLLABLE, GtkWidget)

struct _EmbScrollableClass
{
  GtkWidgetClass parent_class;

  /* An adjustment has moved, other than by emb_scrollable_configure(). */
  void (*scrolled) (EmbScrollable *self);
};

GtkAdjustment *emb_scrollable_get_adjustment (EmbScrollable *self, GtkOrientation orientation);

/* Shows a @page of content of that @size, from @value on. */
void emb_scrollable_configure (EmbScrollable *self, GtkOrientation orientation, double value, double size,
                               double step, double page);
