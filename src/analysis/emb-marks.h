/* When and where a function ran, by track: the rows that have it on their stack, and its traced calls. */
#pragma once

#include <gio/gio.h>

#include "analysis/emb-tracks.h"

typedef struct
{
  EmbPacked rows;
  EmbPeriods calls;
} EmbTrackMarks;

typedef struct
{
  EmbTracks *tracks;
  guint32 function;
  gint type; /* of the rows */

  /*< private >*/
  EmbTrackMarks **marks; /* by the track's number; the root's come first */
} EmbMarks;

/* Returns NULL if cancelled. */
EmbMarks *emb_marks_new (EmbTracks *tracks, guint32 function, gint type, GCancellable *cancellable);
EmbMarks *emb_marks_ref (EmbMarks *self);
void emb_marks_unref (EmbMarks *self);

/* Those of a CPU, a thread or a group; NULL for none. The root has them all. @track may be from a later
 * snapshot. */
const EmbTrackMarks *emb_marks_get (const EmbMarks *self, const EmbTrack *track);
