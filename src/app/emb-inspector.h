/* The side pane: details of the document's subject, or a summary of the selection. */
#pragma once

#include <adwaita.h>

#include "app/emb-document.h"

#define EMB_TYPE_INSPECTOR (emb_inspector_get_type ())
G_DECLARE_FINAL_TYPE (EmbInspector, emb_inspector, EMB, INSPECTOR, GtkBox)

GtkWidget *emb_inspector_new (EmbDocument *document);
