/* Which tracks show, in what order and how tall: the tree, as the user has pinned, collapsed and searched it.
 *
 * The user's choices go by the tracks' keys, so they hold for later snapshots. A zeroed outline has none. */
#pragma once

#include "analysis/emb-tracks.h"

typedef struct
{
  const EmbTrack *track;
  double top, height;
  guint n_roomy_levels; /* of a slice track; the deeper ones are thin */
  double level_height, thin_level_height;
  guint indent;
  gboolean is_collapsed;
  gboolean is_pinned; /* this is the copy at the top */
} EmbOutlineRow;

typedef struct
{
  EMB_COLUMN (EmbOutlineRow) rows; /* the pinned ones first */
  gsize n_pinned;
  double pinned_height;
  double height;

  /*< private >*/
  EmbColumn64 pins;
  EmbMap choices;
  EmbMap ranks;
  char *search;
} EmbOutline;

void emb_outline_clear (EmbOutline *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbOutline, emb_outline_clear)

/* Makes the rows anew; the functions below leave them as they are. @plots are pinned. The tracks of many CPUs
 * shrink towards the @room that there is. */
void emb_outline_lay_out (EmbOutline *self, const EmbTracks *tracks, const EmbTrackList *plots,
                          double line_height, double room);

gboolean emb_outline_is_pinned (const EmbOutline *self, const EmbTrack *track);
void emb_outline_toggle_pin (EmbOutline *self, const EmbTrack *track);

/* A track with children can be collapsed, and so can one whose slices nest deeply. */
gboolean emb_outline_can_collapse (const EmbTrack *track);
gboolean emb_outline_is_collapsed (const EmbOutline *self, const EmbTrack *track);
void emb_outline_set_collapsed (EmbOutline *self, const EmbTrack *track, gboolean is_collapsed);

/* Keeps the tracks that have each of the words of @text in their name or their ancestors'. */
void emb_outline_set_search (EmbOutline *self, const char *text);
gboolean emb_outline_has_search (const EmbOutline *self);

/* Later layouts keep the present order, however the tracks' activity changes; or with NULL they stop doing
 * so. */
void emb_outline_freeze_order (EmbOutline *self, const EmbTracks *tracks);

/* The row of the track with that key, a pinned one before any other; or NULL. */
const EmbOutlineRow *emb_outline_find (const EmbOutline *self, guint64 key);

/* The same for the row that is not pinned. */
const EmbOutlineRow *emb_outline_find_in_tree (const EmbOutline *self, guint64 key);

/* The index of the first row that reaches below @y. */
gsize emb_outline_find_at (const EmbOutline *self, double y);
