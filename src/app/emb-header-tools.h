/* The controls in the header bar that belong to a recording: the event, the search and the quality indicator.
 */
#pragma once

#include <adwaita.h>

#include "app/emb-document.h"

#define EMB_TYPE_HEADER_TOOLS (emb_header_tools_get_type ())
G_DECLARE_FINAL_TYPE (EmbHeaderTools, emb_header_tools, EMB, HEADER_TOOLS, GtkBox)

GtkWidget *emb_header_tools_new (EmbDocument *document);
GtkSearchEntry *emb_header_tools_get_search (EmbHeaderTools *self);
