/* The flame graph's canvas. It emits `view-changed` when its zoom or its matches change. */
#pragma once

#include "app/emb-canvas.h"
#include "render/emb-flame-painter.h"

#define EMB_TYPE_FLAME_GRAPH (emb_flame_graph_get_type ())
G_DECLARE_FINAL_TYPE (EmbFlameGraph, emb_flame_graph, EMB, FLAME_GRAPH, EmbCanvas)

/* What is drawn, and where. */
EmbFlames emb_flame_graph_get_flames (EmbFlameGraph *self);

/* Draws @comparison in place of the document's stacks. The first call comes before the document is set. */
void emb_flame_graph_compare (EmbFlameGraph *self, EmbComparison *comparison);

/* NULL unless it draws one. */
EmbComparison *emb_flame_graph_get_comparison (EmbFlameGraph *self);

void emb_flame_graph_reset_zoom (EmbFlameGraph *self);

/* Highlights the names that contain @text; empty text ends the search. */
void emb_flame_graph_search (EmbFlameGraph *self, const char *text);

/* Returns FALSE while nothing is sought. */
gboolean emb_flame_graph_get_matched (EmbFlameGraph *self, EmbWeight *matched);
