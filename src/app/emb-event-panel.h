/* The inspector's panel for an event, a stretch of a track or a moment. It follows the subject by itself. */
#pragma once

#include <gtk/gtk.h>

#include "app/emb-document.h"

#define EMB_TYPE_EVENT_PANEL (emb_event_panel_get_type ())
G_DECLARE_FINAL_TYPE (EmbEventPanel, emb_event_panel, EMB, EVENT_PANEL, GtkBox)

GtkWidget *emb_event_panel_new (EmbDocument *document);

/* Whether the subject is one for this panel. */
gboolean emb_event_panel_shows (const EmbSubject *subject);
