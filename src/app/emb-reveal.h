/* Building a page, laying it out, painting it and showing it each take a frame's time or two. So a page is
 * made ready out of sight, in steps between which input is read. */
#pragma once

#include <gtk/gtk.h>

/* Calls @show with @data once @page, a hidden child of a stack, is ready. Returns the id of a source, which
 * ends with that call, and must be removed if the page goes sooner. */
guint emb_reveal_page (GtkWidget *page, void (*show) (gpointer data), gpointer data);
