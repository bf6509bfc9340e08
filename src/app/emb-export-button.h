/* The menu that saves the view, the timeline or the selection for other people and programs. */
#pragma once

#include "app/emb-tabs.h"

#define EMB_TYPE_EXPORT_BUTTON (emb_export_button_get_type ())
G_DECLARE_FINAL_TYPE (EmbExportButton, emb_export_button, EMB, EXPORT_BUTTON, AdwBin)

/* The button belongs within @tabs, and those within a recording page. */
GtkWidget *emb_export_button_new (EmbDocument *document, EmbTabs *tabs);
