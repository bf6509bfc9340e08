/* The tracks of a recording, as a tree: the machine's by their kind, then the threads by process. */
#pragma once

#include "analysis/emb-selection.h"
#include "analysis/emb-track.h"
#include "base/emb-map.h"

typedef struct
{
  EmbModel *model;
  gint type;            /* that was asked for */
  gint shown_type;      /* whose density is shown; EMB_ANY_TYPE for all events */
  EmbTrackList tracks;  /* every one, in no order */
  EmbTrack *root;       /* its children are the top of the tree */
  const EmbTrack *cpus; /* that group, or NULL */

  /*< private >*/
  EmbMap numbers; /* by key */
} EmbTracks;

EmbTracks *emb_tracks_new (EmbModel *model, gint type);
EmbTracks *emb_tracks_ref (EmbTracks *self);
void emb_tracks_unref (EmbTracks *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbTracks, emb_tracks_unref)

/* Its place in `tracks`, from 1; 0 if there is no such track. */
static inline guint32
emb_tracks_get_number (const EmbTracks *self, guint64 key)
{
  return emb_map_get (&self->numbers, key);
}

/* These return NULL if there is no such track. */
const EmbTrack *emb_tracks_find (const EmbTracks *self, guint64 key);
const EmbTrack *emb_tracks_find_cpu (const EmbTracks *self, gint32 cpu);

/* Threads that used the same id have a track each, where the recording tells them apart. */
const EmbTrack *emb_tracks_find_thread (const EmbTracks *self, guint32 task, guint64 time_ns);

/* The key of the track that shows a field of an event. */
guint64 emb_track_key_for_field (guint32 field_id);
