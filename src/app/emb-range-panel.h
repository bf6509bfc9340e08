/* The inspector's panel for the selected range. It is hidden while there is none. */
#pragma once

#include <gtk/gtk.h>

#include "app/emb-document.h"

GtkWidget *emb_range_panel_new (EmbDocument *document);
