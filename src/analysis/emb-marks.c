#include "analysis/emb-marks.h"

#define CANCEL_STEP 65536

/* For each stack, whether the function is on it. */
static guint8 *
dup_stack_mask (const EmbNames *names, guint32 function)
{
  g_autofree guint8 *by_path = g_malloc0 (names->paths.len);
  guint8 *mask = g_malloc (names->path_of_stack.len);

  for (gsize i = 1; i < names->paths.len; i++)
    by_path[i] = (names->paths.at[i].function == function) | by_path[names->paths.at[i].parent];
  for (gsize i = 0; i < names->path_of_stack.len; i++)
    mask[i] = by_path[names->path_of_stack.at[i]];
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

/* Where the rows of one task or CPU go: the marks of its track and of its groups, short of the root. */
typedef struct
{
  guint64 until_ns; /* from then on, the task's id may be another thread's */
  guint32 marks[2];
  guint n_marks;
} Route;

static Route
find_route (EmbMarks *self, const EmbTrack *track)
{
  Route route = { track != NULL && track->thread != NULL ? track->thread->end_ns : EMB_NO_TIME };

  for (; track != NULL && track->parent != NULL && route.n_marks < G_N_ELEMENTS (route.marks);
       track = track->parent)
    {
      const EmbTrackMarks *marks = ensure (self, track);

      route.marks[route.n_marks++] = marks - self->marks.at;
    }
  return route;
}

static inline void
mark_row (EmbMarks *self, const Route *route, guint32 row)
{
  for (guint i = 0; i < route->n_marks; i++)
    emb_packed_append (&self->marks.at[route->marks[i]].rows, row);
}

/* @tasks and @cpus have the route of each. */
static inline void
mark_hit (EmbMarks *self, Route *tasks, Route *cpus, guint32 row)
{
  const EmbModel *model = self->tracks->model;
  guint64 time_ns = emb_rows_get_time (&model->rows, row);
  guint32 task = emb_rows_get_task (&model->rows, row);
  guint16 cpu = emb_rows_get_cpu (&model->rows, row);

  if (self->type != EMB_ANY_TYPE && emb_rows_get_type (&model->rows, row) != self->type)
    return;
  if (self->marks.len == 0)
    ensure (self, self->tracks->root);
  emb_packed_append (&self->marks.at[0].rows, row);
  if (time_ns >= tasks[task].until_ns)
    tasks[task] = find_route (self, emb_tracks_find_thread (self->tracks, task, time_ns));
  mark_row (self, &tasks[task], row);
  if (cpu < model->cpus.len && cpus[cpu].until_ns == 0)
    cpus[cpu] = find_route (self, emb_tracks_find_cpu (self->tracks, cpu));
  if (cpu < model->cpus.len)
    mark_row (self, &cpus[cpu], row);
}

static void
mark_rows (EmbMarks *self, GCancellable *cancellable)
{
  const EmbModel *model = self->tracks->model;
  const EmbRows *rows = &model->rows;
  g_autofree guint8 *mask = dup_stack_mask (&model->names, self->function);
  g_autofree Route *tasks = g_new0 (Route, model->tasks.len);
  g_autofree Route *cpus = g_new0 (Route, model->cpus.len);
  gsize end = MIN (emb_packed_lower_bound (&rows->time, EMB_NO_TIME), rows->stack.len);

  for (gsize base = 0; base < end && (base % CANCEL_STEP != 0 || !g_cancellable_is_cancelled (cancellable));
       base += EMB_PACKED_BLOCK_LEN)
    {
      guint64 stacks[EMB_PACKED_BLOCK_LEN], hits = 0;

      emb_packed_unpack (&rows->stack, base, stacks);
      for (gsize i = 0; i < MIN (end - base, EMB_PACKED_BLOCK_LEN); i++)
        hits |= (guint64) mask[stacks[i]] << i;
      for (; hits != 0; hits &= hits - 1)
        mark_hit (self, tasks, cpus, base + __builtin_ctzll (hits));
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

  emb_column_sort_by_key (&calls);
  for (gsize i = 0; i < calls.len; i++)
    for (const EmbTrack *track = calls.at[i].track->parent; track != NULL; track = track->parent)
      emb_periods_add (&ensure (self, track)->calls, calls.at[i].start_ns, calls.at[i].end_ns);
  emb_column_clear (&calls);
}

EmbMarks *
emb_marks_new (EmbTracks *tracks, guint32 function, gint type, GCancellable *cancellable)
{
  EmbMarks *self = g_atomic_rc_box_new0 (EmbMarks);

  *self = (EmbMarks){ emb_tracks_ref (tracks), function, type };
  mark_rows (self, cancellable);
  mark_calls (self);
  if (g_cancellable_is_cancelled (cancellable))
    g_clear_pointer (&self, emb_marks_unref);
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
      emb_packed_clear (&self->marks.at[i].rows);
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
