#pragma once

#include "app/emb-canvas.h"
#include "render/emb-timeline-painter.h"

#define EMB_TYPE_TIMELINE_VIEW (emb_timeline_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbTimelineView, emb_timeline_view, EMB, TIMELINE_VIEW, EmbCanvas)

/* What is drawn, and where. */
EmbTimeline emb_timeline_view_get_timeline (EmbTimelineView *self);

/* A @factor above 1 shows less time. */
void emb_timeline_view_zoom (EmbTimelineView *self, double factor);

/* Shows the selected range or, if there is none or that is what shows, the whole recording. */
void emb_timeline_view_fit (EmbTimelineView *self);
