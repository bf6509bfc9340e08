#include "analysis/emb-marks.h"

#define CANCEL_STEP 65536

/* For each path, whether the function is on it. */
static guint8 *
dup_path_mask (const EmbNames *names, guint32 function)
{
  guint8 *mask = g_malloc0 (names->paths.len);

  for (gsize i = 1; i < names->paths.len; i++)
    mask[i] = names->paths.at[i].function == function || mask[names->paths.at[i].parent];
  return mask;
}

static EmbTrackMarks *
ensure (EmbMarks *self, const EmbTrack *track)
{
  guint32 number = emb_map_get (&self->numbers, track->key);

  if (number == 0)
    {
      number = self->marks.len + 1;
      emb_column_pad (&self->marks, number);
      emb_map_set (&self->numbers, track->key, number);
    }
  return &self->marks.at[number - 1];
}

/* Marks the track and its groups, short of the root. */
static void
mark_row (EmbMarks *self, const EmbTrack *track, guint32 row)
{
  for (; track != NULL && track->parent != NULL; track = track->parent)
    {
      EmbTrackMarks *marks = ensure (self, track);

      emb_column_append (&marks->rows, row);
    }
}

typedef struct
{
  guint64 start_ns, end_ns;
  const EmbTrack *track;
} Call;

static void
mark_calls (EmbMarks *self)
{
  EMB_COLUMN (Call) calls = { 0 };
  EmbItem item;

  for (gsize i = 0; i < self->tracks->tracks.len; i++)
    {
      const EmbTrack *track = self->tracks->tracks.at[i];

      for (guint level = 0;
           track->set != NULL && track->set->kind == EMB_SLICE_CALL && level < track->set->levels.len;
           level++)
        for (gsize index = 0; emb_track_get_item (track, level, index, &item); index++)
          if (item.function == self->function)
            emb_column_append (&calls, (Call){ item.start_ns, item.end_ns, track });
    }

  emb_column_sort (&calls, emb_compare_keys, NULL);
  for (gsize i = 0; i < calls.len; i++)
    for (const EmbTrack *track = calls.at[i].track->parent; track != NULL; track = track->parent)
      emb_periods_add (&ensure (self, track)->calls, calls.at[i].start_ns, calls.at[i].end_ns);
  emb_column_clear (&calls);
}

EmbMarks *
emb_marks_new (EmbTracks *tracks, guint32 function, gint type, GCancellable *cancellable)
{
  const EmbModel *model = tracks->model;
  const EmbRows *rows = &model->rows;
  g_autofree guint8 *mask = dup_path_mask (&model->names, function);
  EmbMarks *self = g_atomic_rc_box_new0 (EmbMarks);
  EmbTrackMarks *all;

  *self = (EmbMarks){ emb_tracks_ref (tracks), function, type };
  for (guint32 row = 0; row < rows->stack.len && emb_rows_get_time (rows, row) != EMB_NO_TIME; row++)
    {
      if (row % CANCEL_STEP == 0 && g_cancellable_is_cancelled (cancellable))
        {
          emb_marks_unref (self);
          return NULL;
        }
      if ((type != EMB_ANY_TYPE && emb_rows_get_type (rows, row) != type)
          || !mask[model->names.path_of_stack.at[emb_rows_get_stack (rows, row)]])
        continue;
      all = ensure (self, tracks->root);
      emb_column_append (&all->rows, row);
      mark_row (self, emb_tracks_find_cpu (tracks, emb_rows_get_cpu (rows, row)), row);
      mark_row (self,
                emb_tracks_find_thread (tracks, emb_rows_get_task (rows, row), emb_rows_get_time (rows, row)),
                row);
    }
  mark_calls (self);
  return self;
}

EmbMarks *
emb_marks_ref (EmbMarks *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbMarks *self = data;

  for (gsize i = 0; i < self->marks.len; i++)
    {
      emb_column_clear (&self->marks.at[i].rows);
      emb_periods_clear (&self->marks.at[i].calls);
    }
  emb_column_clear (&self->marks);
  emb_map_clear (&self->numbers);
  emb_tracks_unref (self->tracks);
}

void
emb_marks_unref (EmbMarks *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

const EmbTrackMarks *
emb_marks_get (const EmbMarks *self, const EmbTrack *track)
{
  guint32 number = emb_map_get (&self->numbers, track->key);

  return number != 0 ? &self->marks.at[number - 1] : NULL;
}
