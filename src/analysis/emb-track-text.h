/* Tracks in words. Every function returns new text. */
#pragma once

#include "analysis/emb-tracks.h"

/* A name that holds out of context: "worker (1124) · Markers", "Interrupts · CPU 3". */
char *emb_track_dup_title (const EmbTrack *self);

/* What one level of the track shows between two moments that are a pixel apart. May return NULL. */
char *emb_track_describe (const EmbTrack *self, const EmbTracks *tracks, guint level, guint64 start_ns,
                          guint64 end_ns);

/* The track's one figure for a range: a CPU's busy share, a thread's running time, a curve's peak. NULL if
 * nothing is known of that time. */
char *emb_track_describe_total (const EmbTrack *self, guint64 start_ns, guint64 end_ns);

/* All its figures for a range, a line each. May return NULL. */
char *emb_track_describe_totals (const EmbTrack *self, const EmbTracks *tracks, guint64 start_ns,
                                 guint64 end_ns);
