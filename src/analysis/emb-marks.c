#include "analysis/emb-marks.h"

#include "base/emb-parallel.h"

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN
#define BLOCKS_PER_PART 1024

typedef struct
{
  EmbMarks *marks;
  GCancellable *cancellable;
  const guint8 *has_function; /* by path */
  gsize n_rows, n_blocks;
  guint64 *hits; /* a bit for each row */
} Marking;

/* Where the rows of one task or CPU go: the marks of its track and of its groups, short of the root. */
typedef struct
{
  gsize until_row; /* from there on, the task's id may be another thread's */
  EmbPacked *rows[2];
  guint n_tracks;
} Route;

/* No track is in two of these, so they are marked at once. */
typedef enum
{
  FAMILY_THREADS,
  FAMILY_CPUS,
  FAMILY_ROOT,
  N_FAMILIES
} Family;

static void
find_hits (guint part, guint worker, gpointer data)
{
  const Marking *self = data;
  const EmbModel *model = self->marks->tracks->model;
  gint type = self->marks->type;
  gsize first = (gsize) part * BLOCKS_PER_PART;

  if (g_cancellable_is_cancelled (self->cancellable))
    return;
  for (gsize block = first; block < MIN (first + BLOCKS_PER_PART, self->n_blocks); block++)
    {
      guint64 items[BLOCK_LEN], types[BLOCK_LEN], hits = 0;

      emb_packed_unpack (&model->rows.stack, block * BLOCK_LEN, items);
      for (gsize i = 0; i < BLOCK_LEN; i++)
        items[i] = model->names.path_of_stack.at[items[i]];
      emb_packed_unpack (&model->rows.type, block * BLOCK_LEN, types);
      for (gsize i = MIN (self->n_rows - block * BLOCK_LEN, BLOCK_LEN); i-- > 0;)
        hits = hits << 1 | (self->has_function[items[i]] & (type == EMB_ANY_TYPE || (gint) types[i] == type));
      self->hits[block] = hits;
    }
}

static EmbTrackMarks *
ensure (EmbMarks *self, const EmbTrack *track)
{
  EmbTrackMarks **marks = &self->marks[emb_tracks_get_number (self->tracks, track->key)];

  if (*marks == NULL)
    *marks = g_new0 (EmbTrackMarks, 1);
  return *marks;
}

/* @id is that of the row's task or CPU. */
static Route
find_route (EmbMarks *self, Family family, guint32 id, gsize row)
{
  const EmbRows *rows = &self->tracks->model->rows;
  const EmbTrack *track = family == FAMILY_CPUS ? emb_tracks_find_cpu (self->tracks, (gint32) id)
                          : family == FAMILY_THREADS
                              ? emb_tracks_find_thread (self->tracks, id, emb_rows_get_time (rows, row))
                              : self->tracks->root;
  Route route = { track != NULL && track->thread != NULL
                      ? emb_packed_lower_bound (&rows->time, track->thread->end_ns)
                      : G_MAXSIZE };

  for (; track != NULL && (track->parent != NULL || family == FAMILY_ROOT)
         && route.n_tracks < G_N_ELEMENTS (route.rows);
       track = track->parent)
    route.rows[route.n_tracks++] = &ensure (self, track)->rows;
  return route;
}

static void
mark_family (guint family, guint worker, gpointer data)
{
  const Marking *self = data;
  const EmbModel *model = self->marks->tracks->model;
  gsize n_routes = family == FAMILY_THREADS ? model->tasks.len : family == FAMILY_CPUS ? model->cpus.len : 1;
  g_autofree Route *routes = g_new0 (Route, n_routes);
  guint64 ids[BLOCK_LEN] = { 0 };

  for (gsize block = 0; block < self->n_blocks; block++)
    {
      if (block % BLOCKS_PER_PART == 0 && g_cancellable_is_cancelled (self->cancellable))
        return;
      if (self->hits[block] != 0 && family != FAMILY_ROOT)
        emb_packed_unpack (family == FAMILY_THREADS ? &model->rows.task : &model->rows.cpu, block * BLOCK_LEN,
                           ids);
      for (guint64 hits = self->hits[block]; hits != 0; hits &= hits - 1)
        {
          gsize row = block * BLOCK_LEN + __builtin_ctzll (hits), id = ids[row % BLOCK_LEN];

          if (id >= n_routes)
            continue;
          if (row >= routes[id].until_row)
            routes[id] = find_route (self->marks, family, id, row);
          for (guint i = 0; i < routes[id].n_tracks; i++)
            emb_packed_append (routes[id].rows[i], row);
        }
    }
}

static void
mark_rows (EmbMarks *self, GCancellable *cancellable)
{
  const EmbModel *model = self->tracks->model;
  gsize n_rows = MIN (emb_packed_lower_bound (&model->rows.time, EMB_NO_TIME), model->rows.stack.len);
  gsize n_blocks = (n_rows + BLOCK_LEN - 1) / BLOCK_LEN;
  g_autofree guint64 *hits = g_new0 (guint64, n_blocks);
  g_autofree guint8 *is_target = g_malloc0 (model->names.functions.len);
  g_autofree guint8 *has_function = NULL;
  Marking marking;

  if (self->function < model->names.functions.len)
    is_target[self->function] = TRUE;
  has_function = emb_paths_dup_mask (model->names.paths.at, model->names.paths.len, is_target);
  marking = (Marking){ self, cancellable, has_function, n_rows, n_blocks, hits };
  emb_parallel_for ((n_blocks + BLOCKS_PER_PART - 1) / BLOCKS_PER_PART, find_hits, &marking);
  emb_parallel_for (N_FAMILIES, mark_family, &marking);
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

  *self =
      (EmbMarks){ emb_tracks_ref (tracks), function, type, g_new0 (EmbTrackMarks *, tracks->tracks.len + 1) };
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

  for (gsize i = 0; i <= self->tracks->tracks.len; i++)
    if (self->marks[i] != NULL)
      {
        emb_packed_clear (&self->marks[i]->rows);
        emb_periods_clear (&self->marks[i]->calls);
        g_free (self->marks[i]);
      }
  g_free (self->marks);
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
  guint32 number = emb_tracks_get_number (self->tracks, track->key);

  return number != 0 || track->key == self->tracks->root->key ? self->marks[number] : NULL;
}
