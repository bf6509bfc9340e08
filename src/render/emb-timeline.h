/* Where things are on the timeline: an overview of the whole recording, a ruler, and the labelled tracks. */
#pragma once

#include "analysis/emb-marks.h"
#include "render/emb-axis.h"
#include "render/emb-outline.h"

#define EMB_TIMELINE_PADDING 8
#define EMB_TIMELINE_INDENT 12 /* also the room for the arrow that collapses a track */
#define EMB_TIMELINE_PIN_WIDTH 24

typedef struct
{
  const EmbTracks *tracks;
  const EmbOutline *outline;
  const EmbSelection *selection; /* tracks outside it are faded */
  const EmbMarks *marks;         /* may be NULL */
  double start, length;          /* of the visible stretch, in nanoseconds since the recording began */
  double width, height;
  double line_height; /* of the font */
  double scroll;
} EmbTimeline;

typedef enum
{
  EMB_TIMELINE_OVERVIEW,
  EMB_TIMELINE_RULER,
  EMB_TIMELINE_TRACKS,
} EmbTimelinePart;

typedef struct
{
  double top, height;
} EmbBand;

EmbAxis emb_timeline_get_axis (const EmbTimeline *self, EmbTimelinePart part);
double emb_timeline_get_top (const EmbTimeline *self, EmbTimelinePart part);
EmbTimelinePart emb_timeline_get_part_at (const EmbTimeline *self, double y);

/* Where the rows that scroll begin. Pinned ones stay above that, unless they would leave too little room. */
double emb_timeline_get_scrolled_top (const EmbTimeline *self);
gboolean emb_timeline_is_row_fixed (const EmbTimeline *self, const EmbOutlineRow *row);

double emb_timeline_get_row_top (const EmbTimeline *self, const EmbOutlineRow *row);

/* Where a level of the row's items is. The level after the last is that of its samples or its curve. */
EmbBand emb_timeline_get_level (const EmbTimeline *self, const EmbOutlineRow *row, guint level);

/* The part of @band, which lies in @row, that is not scrolled out of sight. Its height may be 0. */
EmbBand emb_timeline_clip (const EmbTimeline *self, const EmbOutlineRow *row, EmbBand band);

/* Returns NULL outside the tracks. */
const EmbOutlineRow *emb_timeline_get_row_at (const EmbTimeline *self, double y, guint *level);

/* Whether the row can be collapsed and expanded. A pinned one shows no children. */
gboolean emb_timeline_has_arrow (const EmbOutlineRow *row);

/* Where the row's label begins, after its arrow. */
double emb_timeline_get_label_left (const EmbOutlineRow *row);
