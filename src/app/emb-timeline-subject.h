/* Goes between the document's subject and places on the timeline. */
#pragma once

#include "app/emb-document.h"

typedef struct
{
  gboolean has_time;
  guint64 start_ns, end_ns;
  const EmbTrack *track; /* may be NULL, as may the other tracks */
  guint level;
  const EmbTrack *cpu; /* of an event */

  /* Of a wait whose waker is known */
  gboolean has_waker;
  guint64 woken_ns;
  const EmbTrack *waker; /* NULL for an interrupt */
  const EmbTrack *waker_cpu;
  char *waker_name;
} EmbSpot;

EmbSpot emb_spot_for_subject (const EmbSubject *subject, const EmbTracks *tracks);

static inline void
emb_spot_clear (EmbSpot *self)
{
  g_clear_pointer (&self->waker_name, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbSpot, emb_spot_clear)

EmbSubject emb_subject_for_row (const EmbModel *model, gsize row);

/* A state that is part of a wait stands for the wait. */
EmbSubject emb_subject_for_item (const EmbTrack *track, guint level, const EmbItem *item);

/* These leave @subject alone and return FALSE if there is nothing to be found. */

/* What is on a level of the track at @time_ns or, failing that, within @reach_ns of it. With a NULL @track,
 * the nearest event. */
gboolean emb_subject_pick (EmbSubject *subject, const EmbTracks *tracks, const EmbTrack *track, guint level,
                           guint64 time_ns, guint64 reach_ns);

/* The first thing on the track from @time_ns on. */
gboolean emb_subject_pick_next (EmbSubject *subject, const EmbTrack *track, guint64 time_ns);

/* Goes to what follows on the same track, or with a @direction of -1 to what comes before. */
gboolean emb_subject_step (EmbSubject *subject, const EmbTracks *tracks, int direction);
