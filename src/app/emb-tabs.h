/* The views that the recording can fill, with a tab for each. */
#pragma once

#include "app/emb-view.h"

#define EMB_TYPE_TABS (emb_tabs_get_type ())
G_DECLARE_FINAL_TYPE (EmbTabs, emb_tabs, EMB, TABS, GtkBox)

EmbTabs *emb_tabs_new (EmbDocument *document);

gboolean emb_tabs_is_empty (EmbTabs *self);

/* The view that shows, and its kind. NULL if there is none. */
GtkWidget *emb_tabs_get_view (EmbTabs *self);
const EmbViewKind *emb_tabs_get_kind (EmbTabs *self);

/* Lets @entry search whichever view shows. */
void emb_tabs_connect_search (EmbTabs *self, GtkSearchEntry *entry);
