/* The inspector's panel for a function: its cost, its hottest lines, its callers and its calls. */
#pragma once

#include <gtk/gtk.h>

#include "app/emb-document.h"

#define EMB_TYPE_FUNCTION_PANEL (emb_function_panel_get_type ())
G_DECLARE_FINAL_TYPE (EmbFunctionPanel, emb_function_panel, EMB, FUNCTION_PANEL, GtkBox)

GtkWidget *emb_function_panel_new (EmbDocument *document);
