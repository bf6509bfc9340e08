/* The table of counters, with the choice of how to split it. */
#pragma once

#include <adwaita.h>

#include "app/emb-document.h"

#define EMB_TYPE_COUNTER_VIEW (emb_counter_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbCounterView, emb_counter_view, EMB, COUNTER_VIEW, GtkBox)

GtkWidget *emb_counter_view_new (EmbDocument *document);
