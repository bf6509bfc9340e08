#include "app/emb-timeline-subject.h"

#include "analysis/emb-waker.h"

/* How many events around a moment are looked through for one of a track's. */
#define MAX_SCANNED_ROWS 100000

#define NO_ROW G_MAXSIZE

static void
locate_wait (EmbSpot *self, const EmbTracks *tracks, const EmbWait *wait)
{
  EmbWaker waker = emb_waker_resolve (tracks->model, wait);

  self->start_ns = wait->start_ns;
  self->end_ns = wait->end_ns;
  if (wait->state == EMB_STATE_RUNNABLE)
    return;
  self->woken_ns = wait->woken_ns;
  self->waker_name = emb_describe_waker (tracks->model, &waker);
  self->has_waker = self->waker_name != NULL;
  self->waker_cpu = emb_tracks_find_cpu (tracks, waker.cpu);
  if (waker.kind == EMB_WAKER_TASK)
    self->waker = emb_tracks_find_thread (tracks, waker.task, self->woken_ns);
}

EmbSpot
emb_spot_for_subject (const EmbSubject *subject, const EmbTracks *tracks)
{
  const EmbModel *model = tracks->model;
  EmbSpot self = { TRUE, subject->start_ns, MAX (subject->start_ns, subject->end_ns),
                   .level = subject->level };
  guint32 task = subject->task < model->tasks.len ? subject->task : 0;
  gint32 cpu = subject->cpu;
  EmbWait wait;

  if (subject->kind == EMB_SUBJECT_ROW && subject->row < model->rows.time.len)
    {
      task = emb_rows_get_task (&model->rows, subject->row);
      cpu = emb_rows_get_cpu (&model->rows, subject->row);
      self.start_ns = self.end_ns = emb_rows_get_time (&model->rows, subject->row);
      self.cpu = emb_tracks_find_cpu (tracks, cpu);
    }
  else if (subject->kind == EMB_SUBJECT_WAIT && emb_model_find_wait (model, task, subject->start_ns, &wait))
    locate_wait (&self, tracks, &wait);
  if ((subject->kind == EMB_SUBJECT_PLAIN && subject->end_ns == 0) || self.start_ns == EMB_NO_TIME)
    return (EmbSpot){ 0 };

  self.track = emb_tracks_find (tracks, subject->track);
  if (self.track == NULL && task != 0)
    self.track = emb_tracks_find_thread (tracks, task, self.start_ns);
  if (self.track == NULL)
    self.track = emb_tracks_find_cpu (tracks, cpu);
  return self;
}

EmbSubject
emb_subject_for_row (const EmbModel *model, gsize row)
{
  return (EmbSubject){ .kind = EMB_SUBJECT_ROW,
                       .row = row,
                       .task = emb_rows_get_task (&model->rows, row),
                       .cpu = emb_rows_get_cpu (&model->rows, row) != EMB_NO_CPU
                                  ? emb_rows_get_cpu (&model->rows, row)
                                  : -1,
                       .start_ns = emb_rows_get_time (&model->rows, row),
                       .end_ns = emb_rows_get_time (&model->rows, row) };
}

static gboolean
take_row (EmbSubject *subject, const EmbModel *model, const EmbTrack *track, gsize row)
{
  if (row == NO_ROW)
    return FALSE;
  *subject = emb_subject_for_row (model, row);
  subject->track = track != NULL ? track->key : 0;
  return TRUE;
}

EmbSubject
emb_subject_for_item (const EmbTrack *track, guint level, const EmbItem *item)
{
  EmbWait wait;
  EmbSubject subject = { .task = item->task,
                         .cpu = item->cpu != EMB_NO_CPU ? item->cpu : -1,
                         .start_ns = item->start_ns,
                         .end_ns = item->end_ns,
                         .track = track->key,
                         .level = level };
  if (track->kind == EMB_TRACK_THREAD && item->state != EMB_STATE_RUNNING
      && emb_model_find_wait (track->model, track->task, item->start_ns, &wait)
      && wait.start_ns <= item->start_ns && wait.end_ns > item->start_ns)
    subject.kind = EMB_SUBJECT_WAIT;
  return subject;
}

static gboolean
take_item (EmbSubject *subject, const EmbTrack *track, guint level, const EmbItem *item)
{
  *subject = emb_subject_for_item (track, level, item);
  return TRUE;
}

/* The first of the track's rows from @row on, going in @direction. A track without rows of its own has the
 * events of its CPU or thread. */
static gsize
find_row (const EmbModel *model, const EmbTrack *track, gsize row, int direction, gsize n_scanned)
{
  const EmbRows *rows = &model->rows;
  gsize found = NO_ROW;

  if (row >= rows->time.len)
    return NO_ROW;
  if (track != NULL && emb_track_has_rows (track))
    {
      for (const EmbPacked *own = track->rows; own < track->rows + EMB_N_LAYERS; own++)
        {
          gsize i = direction > 0 ? emb_packed_lower_bound (own, row) : emb_packed_upper_bound (own, row) - 1;

          if (i < own->len && (found == NO_ROW || (emb_packed_get (own, i) < found) == (direction > 0)))
            found = emb_packed_get (own, i);
        }
      return found;
    }
  for (; row < rows->time.len && emb_rows_get_time (rows, row) != EMB_NO_TIME && n_scanned > 0;
       row += direction, n_scanned--)
    if (track == NULL
        || (track->cpu >= 0 ? emb_rows_get_cpu (rows, row) == track->cpu
                            : track->task != 0
                                  && model->tasks.at[emb_rows_get_task (rows, row)].tid
                                         == model->tasks.at[track->task].tid))
      return row;
  return NO_ROW;
}

static gboolean
pick_row (EmbSubject *subject, const EmbModel *model, const EmbTrack *track, guint64 time_ns,
          guint64 reach_ns)
{
  gsize row = emb_packed_lower_bound (&model->rows.time, time_ns);
  gsize after = find_row (model, track, row, 1, MAX_SCANNED_ROWS);
  gsize before = find_row (model, track, row - 1, -1, MAX_SCANNED_ROWS);
  guint64 ahead_ns = after != NO_ROW ? emb_rows_get_time (&model->rows, after) - time_ns : G_MAXUINT64;
  guint64 behind_ns = before != NO_ROW ? time_ns - emb_rows_get_time (&model->rows, before) : G_MAXUINT64;

  return MIN (ahead_ns, behind_ns) <= reach_ns
         && take_row (subject, model, track, ahead_ns <= behind_ns ? after : before);
}

gboolean
emb_subject_pick (EmbSubject *subject, const EmbTracks *tracks, const EmbTrack *track, guint level,
                  guint64 time_ns, guint64 reach_ns)
{
  gsize index;
  EmbItem item;

  if (track == NULL)
    return pick_row (subject, tracks->model, NULL, time_ns, G_MAXUINT64);
  index = emb_track_find_item (track, level, time_ns);
  if ((emb_track_get_item (track, level, index, &item) && item.start_ns <= time_ns + reach_ns)
      || (emb_track_get_item (track, level, index - 1, &item) && item.end_ns + reach_ns >= time_ns))
    return take_item (subject, track, level, &item);
  return track->kind != EMB_TRACK_SLICES && pick_row (subject, tracks->model, track, time_ns, reach_ns);
}

gboolean
emb_subject_pick_next (EmbSubject *subject, const EmbTrack *track, guint64 time_ns)
{
  const EmbModel *model = track->model;
  EmbItem item;

  for (guint level = 0; level < emb_track_get_n_levels (track); level++)
    if (emb_track_get_item (track, level, emb_track_find_item (track, level, time_ns), &item))
      return take_item (subject, track, level, &item);
  return take_row (
      subject, model, track,
      find_row (model, track, emb_packed_lower_bound (&model->rows.time, time_ns), 1, MAX_SCANNED_ROWS));
}

gboolean
emb_subject_step (EmbSubject *subject, const EmbTracks *tracks, int direction)
{
  g_auto (EmbSpot) spot = emb_spot_for_subject (subject, tracks);
  const EmbTrack *own = emb_tracks_find (tracks, subject->track);
  gsize index;
  EmbItem item;

  if (subject->kind == EMB_SUBJECT_ROW)
    return take_row (subject, tracks->model, own,
                     find_row (tracks->model, own, subject->row + direction, direction, G_MAXSIZE));
  if (spot.track == NULL)
    return FALSE;

  index = direction > 0 ? emb_track_find_item (spot.track, spot.level, spot.end_ns)
                        : emb_track_find_item (spot.track, spot.level, spot.start_ns) - 1;
  for (; emb_track_get_item (spot.track, spot.level, index, &item); index += direction)
    if (item.end_ns > item.start_ns)
      return take_item (subject, spot.track, spot.level, &item);
  return FALSE;
}
