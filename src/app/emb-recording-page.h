/* An open recording: the timeline above, the views that the file can fill below, and the inspector beside
 * them. */
#pragma once

#include <adwaita.h>

#include "app/emb-tabs.h"

#define EMB_TYPE_RECORDING_PAGE (emb_recording_page_get_type ())
G_DECLARE_FINAL_TYPE (EmbRecordingPage, emb_recording_page, EMB, RECORDING_PAGE, GtkBox)

/* @document must have an answer. */
EmbRecordingPage *emb_recording_page_new (EmbDocument *document);

/* Lets @entry search the page's view. */
void emb_recording_page_connect_search (EmbRecordingPage *self, GtkSearchEntry *entry);

GtkWidget *emb_recording_page_get_inspector (EmbRecordingPage *self);

/* What goes on in the background, or NULL. */
void emb_recording_page_set_activity (EmbRecordingPage *self, const char *activity, gboolean tells_progress);
