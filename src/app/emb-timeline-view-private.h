/* Shared by the view's three files: its state, its input and its overlay. */
#pragma once

#include "app/emb-query.h"
#include "app/emb-timeline-subject.h"
#include "app/emb-timeline-view.h"

typedef enum
{
  EMB_DRAG_NONE,
  EMB_DRAG_UNDECIDED,
  EMB_DRAG_SELECT,
  EMB_DRAG_PAN,
  EMB_DRAG_OVERVIEW
} EmbDrag;

struct _EmbTimelineView
{
  EmbCanvas parent_instance;
  double start, length; /* a length of 0 shows everything, however much more arrives */

  EmbSelection selection; /* as last heard of, without its range */
  EmbOutline outline;
  double laid_out_room, laid_out_line_height;
  guint64 cursor; /* the key of the track that the keys and the menu act on */

  EmbQuery *query;
  guint32 function;   /* that is to be marked */
  EmbColumn32 fields; /* that are to be plotted */
  EmbMarks *marks;
  GPtrArray *plots;

  EmbSpot spot; /* of the subject */
  gboolean is_picking;

  EmbDrag drag;
  double drag_x, drag_y;
  guint64 drag_ns; /* the moment under the pointer when the drag began */
  double pinch_scale;
  GtkWidget *menu;
};

static inline EmbDocument *
emb_timeline_view_get_document (EmbTimelineView *self)
{
  return emb_canvas_get_document (EMB_CANVAS (self));
}

static inline const EmbTracks *
emb_timeline_view_get_tracks (EmbTimelineView *self)
{
  return emb_canvas_get_answer (EMB_CANVAS (self))->tracks;
}

EmbAxis emb_timeline_view_get_axis (EmbTimelineView *self, EmbTimelinePart part);

/* In nanoseconds since the recording began. */
void emb_timeline_view_show (EmbTimelineView *self, double start, double length);

/* Pans only if nothing of the stretch is in sight. */
void emb_timeline_view_pan_to (EmbTimelineView *self, guint64 start_ns, guint64 end_ns);

void emb_timeline_view_scroll_to (EmbTimelineView *self, const EmbOutlineRow *row, guint level);

/* The outline has changed. The row of the track @anchor, if not 0, keeps its place on the screen. */
void emb_timeline_view_lay_out (EmbTimelineView *self, guint64 anchor);

void emb_timeline_view_class_init_input (EmbTimelineViewClass *class);
void emb_timeline_view_init_input (EmbTimelineView *self);
void emb_timeline_view_class_init_overlay (EmbTimelineViewClass *class);
