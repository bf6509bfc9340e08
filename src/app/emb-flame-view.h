/* The flame graph with its bar of controls. */
#pragma once

#include "app/emb-flame-graph.h"

#define EMB_TYPE_FLAME_VIEW (emb_flame_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbFlameView, emb_flame_view, EMB, FLAME_VIEW, GtkBox)

GtkWidget *emb_flame_view_new (EmbDocument *document);
