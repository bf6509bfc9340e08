/* Lays out and draws the timeline: an overview of the whole recording, a ruler, and the labelled tracks. */
#pragma once

#include "render/emb-track-painter.h"

typedef struct
{
  const EmbTracks *tracks;
  const EmbSelection *selection; /* tracks outside it are faded */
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

void emb_timeline_paint (const EmbTimeline *self, const EmbPen *pen);

EmbAxis emb_timeline_get_axis (const EmbTimeline *self, EmbTimelinePart part);
double emb_timeline_get_top (const EmbTimeline *self, EmbTimelinePart part);
EmbTimelinePart emb_timeline_get_part_at (const EmbTimeline *self, double y);

/* Where track @index begins; one past the last gives the end. */
double emb_timeline_get_track_top (const EmbTimeline *self, gsize index);

double emb_timeline_get_track_height (const EmbTimeline *self, gsize index);

/* Returns NULL outside the tracks. */
const EmbTrack *emb_timeline_get_track_at (const EmbTimeline *self, double y);

/* The height that shows every track at its usual size. */
double emb_timeline_get_natural_height (const EmbTimeline *self);
