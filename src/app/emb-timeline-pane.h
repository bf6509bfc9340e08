/* The timeline with its bar of controls. */
#pragma once

#include <adwaita.h>

#include "app/emb-document.h"

#define EMB_TYPE_TIMELINE_PANE (emb_timeline_pane_get_type ())
G_DECLARE_FINAL_TYPE (EmbTimelinePane, emb_timeline_pane, EMB, TIMELINE_PANE, GtkBox)

GtkWidget *emb_timeline_pane_new (EmbDocument *document);

/* @filters, which may be NULL, takes the spare width of the bar. */
void emb_timeline_pane_set_filters (EmbTimelinePane *self, GtkWidget *filters);

/* The height at which nothing needs scrolling. */
int emb_timeline_pane_get_natural_height (EmbTimelinePane *self);
