#pragma once

#include "app/emb-canvas.h"
#include "render/emb-timeline.h"

#define EMB_TYPE_TIMELINE_VIEW (emb_timeline_view_get_type ())
G_DECLARE_FINAL_TYPE (EmbTimelineView, emb_timeline_view, EMB, TIMELINE_VIEW, EmbCanvas)

/* Once. The document must already have an answer. */
void emb_timeline_view_set_document (EmbTimelineView *self, EmbDocument *document);

/* What is drawn, and where. It holds until the main loop next runs. */
EmbTimeline emb_timeline_view_get_timeline (EmbTimelineView *self);

/* A @factor above 1 shows less time. */
void emb_timeline_view_zoom (EmbTimelineView *self, double factor);

/* Shows the selected range or slice or, if there is none or that is what shows, the whole recording. */
void emb_timeline_view_fit (EmbTimelineView *self);

void emb_timeline_view_search (EmbTimelineView *self, const char *text);

/* @field is a packed EmbFieldId. */
gboolean emb_timeline_view_has_plot (EmbTimelineView *self, guint32 field);
void emb_timeline_view_toggle_plot (EmbTimelineView *self, guint32 field);
