#include "analysis/emb-tracks.h"

#include <glib/gi18n.h>
#include <math.h>

#include "analysis/emb-counter-table.h"
#include "analysis/emb-tally.h"

/* A group with more members starts collapsed. */
#define MAX_OPEN_MEMBERS 64

/* The groups of the machine come in this order. The rest are what else a key can stand for. */
typedef enum
{
  ROLE_CPUS,
  ROLE_INTERRUPTS,
  ROLE_IDLE_STATES,
  ROLE_FREQUENCIES,
  ROLE_COUNTERS,
  ROLE_ASYNC,
  ROLE_DEVICES,
  ROLE_CALLS_BY_CPU,
  ROLE_PROCESS,
  ROLE_THREAD,
  ROLE_CPU,
  ROLE_SLICES,
  ROLE_SERIES,
  ROLE_FIELD,
} Role;

typedef struct
{
  EmbTracks *self;
  const EmbModel *model;
  guint32 *last_tasks;    /* for each task, the one that its thread became last */
  EmbTrack **task_tracks; /* for each task whose id was used once */
  EmbTrackList threads;
} Indexer;

/* A name goes in by its address: names are interned, and the snapshots of a recording share them. */
static guint64
make_key (guint role, guint64 a, guint64 b)
{
  return emb_mix (emb_mix (emb_mix (role + 1) ^ a) ^ b) | 1;
}

guint64
emb_track_key_for_field (guint32 field_id)
{
  return make_key (ROLE_FIELD, field_id, 0);
}

static guint64
get_thread_key (const EmbModel *model, gint32 tid, const EmbThread *thread)
{
  gboolean is_reuse = thread != NULL && thread > model->threads.all.at && thread[-1].tid == tid;

  return make_key (ROLE_THREAD, (guint32) tid, is_reuse ? thread->start_ns : 0);
}

static EmbTrack *
find (const EmbTracks *self, guint64 key)
{
  guint32 number = emb_tracks_get_number (self, key);

  return number != 0 ? self->tracks.at[number - 1] : NULL;
}

const EmbTrack *
emb_tracks_find (const EmbTracks *self, guint64 key)
{
  return find (self, key);
}

const EmbTrack *
emb_tracks_find_cpu (const EmbTracks *self, gint32 cpu)
{
  return find (self, make_key (ROLE_CPU, (guint32) cpu, 0));
}

const EmbTrack *
emb_tracks_find_thread (const EmbTracks *self, guint32 task, guint64 time_ns)
{
  gint32 tid = self->model->tasks.at[task].tid;

  return find (self,
               get_thread_key (self->model, tid, emb_threads_find (&self->model->threads, tid, time_ns)));
}

static void
adopt (EmbTrack *parent, EmbTrack *child)
{
  child->parent = parent;
  emb_column_append (&parent->children, child);
}

/* Takes @label. */
static EmbTrack *
add (EmbTracks *self, EmbTrack *parent, EmbTrackKind kind, guint64 key, char *label)
{
  EmbTrack *track = emb_track_new (kind, key, self->model, label);

  emb_column_append (&self->tracks, track);
  emb_map_set (&self->numbers, key, self->tracks.len);
  if (parent != NULL)
    adopt (parent, track);
  return track;
}

static EmbTrack *
get_group (EmbTracks *self, Role role)
{
  static const char *const titles[] = {
    [ROLE_CPUS] = N_ ("CPUs"),
    [ROLE_INTERRUPTS] = N_ ("Interrupts"),
    [ROLE_IDLE_STATES] = N_ ("Idle States"),
    [ROLE_FREQUENCIES] = N_ ("Frequency"),
    [ROLE_COUNTERS] = N_ ("Counters"),
    [ROLE_ASYNC] = N_ ("Async Markers"),
    [ROLE_DEVICES] = N_ ("Block Requests"),
    [ROLE_CALLS_BY_CPU] = N_ ("Outside Threads"),
  };
  EmbTrack *group = find (self, make_key (role, 0, 0));

  if (group == NULL)
    {
      group = add (self, self->root, EMB_TRACK_GROUP, make_key (role, 0, 0), g_strdup (_ (titles[role])));
      group->activity = G_MAXUINT64 - role;
      group->starts_collapsed = role >= ROLE_INTERRUPTS && role <= ROLE_FREQUENCIES;
    }
  return group;
}

static EmbTrack *
add_for_cpu (EmbTracks *self, Role group, EmbTrackKind kind, guint64 key, gint32 cpu)
{
  EmbTrack *track = add (self, get_group (self, group), kind, key, g_strdup_printf (_ ("CPU %d"), cpu));

  track->cpu = cpu;
  track->activity = G_MAXINT32 - cpu;
  return track;
}

static EmbTrack *
add_cpu (EmbTracks *self, EmbTrackKind kind, gint32 cpu)
{
  return add_for_cpu (self, ROLE_CPUS, kind, make_key (ROLE_CPU, (guint32) cpu, 0), cpu);
}

/* A thread gets its parent once all are known. */
static EmbTrack *
add_thread (Indexer *indexer, guint32 task, const EmbThread *thread)
{
  const EmbTask *named = &indexer->model->tasks.at[task];
  EmbTrack *track =
      add (indexer->self, NULL, thread != NULL ? EMB_TRACK_THREAD : EMB_TRACK_DENSITY,
           get_thread_key (indexer->model, named->tid, thread), g_strdup (emb_task_get_label (named)));

  track->id = named->tid;
  track->task = task;
  track->thread = thread;
  if (thread != NULL)
    track->activity = emb_thread_measure (thread, thread->start_ns, thread->end_ns).ns[EMB_STATE_RUNNING];
  emb_column_append (&indexer->threads, track);
  return track;
}

static gboolean
is_id_reused (const EmbThreads *threads, const EmbThread *thread)
{
  return thread != NULL
         && ((thread > threads->all.at && thread[-1].tid == thread->tid)
             || (thread < &emb_column_last (&threads->all) && thread[1].tid == thread->tid));
}

static EmbTrack *
get_thread (Indexer *indexer, guint32 task, guint64 time_ns)
{
  EmbTrack *track = indexer->task_tracks[task];

  if (track != NULL)
    return track;
  track = (EmbTrack *) emb_tracks_find_thread (indexer->self, task, time_ns);
  if (track == NULL)
    {
      const EmbThread *thread =
          emb_threads_find (&indexer->model->threads, indexer->model->tasks.at[task].tid, time_ns);

      track = add_thread (indexer, thread != NULL ? thread->task : indexer->last_tasks[task], thread);
    }
  if (!is_id_reused (&indexer->model->threads, track->thread))
    indexer->task_tracks[task] = track;
  return track;
}

/* Beside states only samples are worth showing; the events of a trace are what the states are made of. */
static gboolean
choose_shown_type (EmbTracks *self)
{
  const EmbModel *model = self->model;

  self->shown_type = self->type;
  if (model->threads.all.len == 0 || (self->type != EMB_ANY_TYPE && model->types.at[self->type].is_sampled))
    return TRUE;
  for (gsize i = 0; i < model->types.len; i++)
    if (model->types.at[i].is_sampled && model->types.at[i].n_rows > 0)
      {
        self->shown_type = (gint) i;
        return TRUE;
      }
  return FALSE;
}

/* For each stack, whether its leaf is in the kernel. */
static guint8 *
dup_kernel_mask (const EmbModel *model)
{
  guint8 *mask = g_malloc (model->stacks.len);

  for (gsize i = 0; i < model->stacks.len; i++)
    mask[i] = emb_binary_is_kernel (&model->binaries.at[model->frames.at[model->stacks.at[i].frame].binary]);
  return mask;
}

static void
index_rows (Indexer *indexer, gboolean has_runs)
{
  EmbTracks *self = indexer->self;
  const EmbModel *model = self->model;
  const EmbRows *rows = &model->rows;
  g_autofree EmbTrack **cpus = g_new0 (EmbTrack *, model->cpus.len);
  g_autofree guint8 *is_kernel = dup_kernel_mask (model);
  gsize n_timed = emb_packed_lower_bound (&rows->time, EMB_NO_TIME);

  guint64 types[EMB_PACKED_BLOCK_LEN], cpu_numbers[EMB_PACKED_BLOCK_LEN], tasks[EMB_PACKED_BLOCK_LEN],
      stacks[EMB_PACKED_BLOCK_LEN];

  for (guint32 row = 0; row < n_timed; row++)
    {
      guint i = row % EMB_PACKED_BLOCK_LEN;
      EmbLayer layer = EMB_LAYER_IDLE;
      guint16 type, cpu;
      guint32 task;

      if (i == 0)
        {
          emb_packed_unpack (&rows->type, row, types);
          emb_packed_unpack (&rows->cpu, row, cpu_numbers);
          emb_packed_unpack (&rows->task, row, tasks);
          emb_packed_unpack (&rows->stack, row, stacks);
        }
      type = types[i];
      cpu = cpu_numbers[i];
      task = tasks[i];

      if (self->shown_type != EMB_ANY_TYPE && type != self->shown_type)
        continue;
      if (model->tasks.at[task].tid != 0)
        {
          EmbTrack *track = indexer->task_tracks[task];

          if (track == NULL)
            track = get_thread (indexer, task, emb_rows_get_time (rows, row));

          /* A trace event without a stack still happened in the kernel. */
          layer = is_kernel[stacks[i]] || (stacks[i] == 0 && !model->types.at[type].is_sampled)
                      ? EMB_LAYER_KERNEL
                      : EMB_LAYER_USER;
          emb_packed_append (&track->rows[layer], row);
          track->activity++;
        }
      if (has_runs || cpu >= model->cpus.len)
        continue;
      if (cpus[cpu] == NULL)
        cpus[cpu] = add_cpu (self, EMB_TRACK_DENSITY, cpu);
      emb_packed_append (&cpus[cpu]->rows[layer], row);
    }
}

static void
add_slices (Indexer *indexer, const EmbSliceSet *set)
{
  static const char *const titles[] = {
    [EMB_SLICE_MARKER] = N_ ("Markers"),
    [EMB_SLICE_SYSTEM_CALL] = N_ ("System calls"),
    [EMB_SLICE_CALL] = N_ ("Kernel calls"),
  };
  EmbTracks *self = indexer->self;
  const EmbPeriods *deepest = &emb_column_last (&set->levels).periods;
  guint64 key =
      make_key (ROLE_SLICES + (set->kind << 8), emb_pair (set->cpu, set->pid), (guintptr) set->name);
  EmbTrack *track, *thread;

  if (deepest->start.len == 0)
    return;
  if (set->cpu >= 0)
    track = add_for_cpu (self,
                         set->kind == EMB_SLICE_INTERRUPT    ? ROLE_INTERRUPTS
                         : set->kind == EMB_SLICE_IDLE_STATE ? ROLE_IDLE_STATES
                                                             : ROLE_CALLS_BY_CPU,
                         EMB_TRACK_SLICES, key, set->cpu);
  else if (set->kind == EMB_SLICE_REQUEST)
    track = add (self, get_group (self, ROLE_DEVICES), EMB_TRACK_SLICES, key,
                 g_strdup_printf (_ ("Device %s"), set->name));
  else if (set->kind == EMB_SLICE_ASYNC)
    {
      track = add (self, get_group (self, ROLE_ASYNC), EMB_TRACK_SLICES, key, g_strdup (set->name));
      track->id = set->pid;
    }
  else
    {
      thread = get_thread (indexer, set->task, emb_periods_get_start (deepest, 0));
      track = add (self, thread, EMB_TRACK_SLICES, emb_mix (key ^ thread->key) | 1,
                   g_strdup (_ (titles[set->kind])));
      track->task = thread->task;
      track->activity = EMB_N_SLICE_KINDS - set->kind;
    }
  track->set = set;
}

/* Takes @series. */
static void
add_curve (EmbTracks *self, EmbSeries series)
{
  guint64 key = make_key (ROLE_SERIES, emb_pair (series.kind, series.id), (guintptr) series.name);
  EmbTrack *track =
      series.kind == EMB_SERIES_FREQUENCY
          ? add_for_cpu (self, ROLE_FREQUENCIES, EMB_TRACK_CURVE, key, series.id)
          : add (self, get_group (self, ROLE_COUNTERS), EMB_TRACK_CURVE, key, g_strdup (series.name));

  track->curve = emb_curve_new (series);
  if (series.kind == EMB_SERIES_MARKER)
    track->id = series.id;
}

/* Intervals are of unequal length, so their counts compare only as rates. */
static void
add_rates (EmbTracks *self)
{
  const EmbCounters *counters = &self->model->counters;
  g_auto (EmbCounterTable) table = emb_counter_table (self->model, &EMB_SELECTION_ALL, EMB_SPLIT_INTERVAL);
  EmbSeries series = { EMB_SERIES_RATE };

  for (gsize i = 0; i < table.len; i++)
    {
      const EmbCounterRow *row = &table.at[i], *next = i + 1 < table.len ? row + 1 : NULL;
      gboolean is_last = next == NULL || next->counter != row->counter;
      guint64 start_ns, end_ns;

      if (row->group.round < 0)
        continue;
      start_ns = emb_counters_get_round_start (counters, row->group.round);
      end_ns = counters->round_ends.at[row->group.round];
      if (end_ns > start_ns)
        emb_series_append (&series, start_ns,
                           row->status == EMB_COUNT_COUNTED
                               ? (double) row->count * 1e9 / (double) (end_ns - start_ns)
                               : NAN);
      if (is_last || next->group.round != row->group.round + 1)
        emb_series_append (&series, end_ns, NAN);
      if (is_last)
        {
          series.id = (gint32) row->counter;
          series.name = counters->counters.at[row->counter].name;
          add_curve (self, series);
          series = (EmbSeries){ EMB_SERIES_RATE };
        }
    }
  emb_series_clear (&series);
}

/* A thread whose process is not known, or has no other, stands alone. */
static void
group_threads (Indexer *indexer)
{
  EmbTracks *self = indexer->self;
  const EmbTask *tasks = self->model->tasks.at;
  g_auto (EmbMap) sizes = { 0 };

  for (gsize i = 0; i < indexer->threads.len; i++)
    {
      guint32 pid = tasks[indexer->threads.at[i]->task].pid;

      emb_map_set (&sizes, pid, emb_map_get (&sizes, pid) + 1);
    }
  for (gsize i = 0; i < indexer->threads.len; i++)
    {
      EmbTrack *thread = indexer->threads.at[i], *process = self->root;
      const EmbTask *task = &tasks[thread->task];
      guint64 key = make_key (ROLE_PROCESS, (guint32) task->pid, 0);

      if (task->pid > 0 && emb_map_get (&sizes, task->pid) > 1)
        {
          process = find (self, key);
          if (process == NULL)
            process = add (self, self->root, EMB_TRACK_GROUP, key, NULL);
          if (process->label == NULL || task->tid == task->pid)
            {
              g_free (process->label);
              process->label = g_strdup (thread->label);
            }
          process->id = process->pid = task->pid;
          process->activity += thread->activity;
        }
      adopt (process, thread);
    }
}

static gint
compare_activity (gconstpointer a, gconstpointer b, gpointer unused)
{
  return EMB_COMPARE ((*(EmbTrack *const *) b)->activity, (*(EmbTrack *const *) a)->activity);
}

static void
finish (EmbTrack *track)
{
  emb_column_sort (&track->children, compare_activity, NULL);
  for (gsize i = 0; i < track->children.len; i++)
    finish (track->children.at[i]);
  if (track->parent == NULL)
    return;
  emb_track_index_loads (track);

  /* With nothing else to see, a collapsed group would leave the timeline empty. */
  track->starts_collapsed =
      (track->starts_collapsed || track->children.len > MAX_OPEN_MEMBERS) && track->parent->children.len > 1;
}

static void
add_all (EmbTracks *self)
{
  const EmbModel *model = self->model;
  g_autofree guint32 *last_tasks = emb_dup_task_groups (model, EMB_GROUP_BY_THREAD);
  g_autofree EmbTrack **task_tracks = g_new0 (EmbTrack *, model->tasks.len);
  Indexer indexer = { self, model, last_tasks, task_tracks };
  gboolean has_runs = emb_model_has_slices (model);

  for (gsize cpu = 0; cpu < model->cpus.len && has_runs; cpu++)
    if (model->cpus.at[cpu].observed.start.len + model->cpus.at[cpu].lost.start.len > 0)
      add_cpu (self, EMB_TRACK_CPU, (gint32) cpu);
  for (gsize i = 0; i < model->threads.all.len; i++)
    if (!model->threads.all.at[i].is_bystander)
      add_thread (&indexer, model->threads.all.at[i].task, &model->threads.all.at[i]);
  if (choose_shown_type (self))
    index_rows (&indexer, has_runs);

  if (model->counters.round_ends.len > 1)
    add_rates (self);
  for (gsize i = 0; i < model->slices.series.len; i++)
    add_curve (self, emb_series_share (&model->slices.series.at[i]));
  for (gsize i = 0; i < model->slices.sets.len; i++)
    add_slices (&indexer, &model->slices.sets.at[i]);

  group_threads (&indexer);
  emb_column_clear (&indexer.threads);
}

EmbTracks *
emb_tracks_new (EmbModel *model, gint type)
{
  EmbTracks *self = g_atomic_rc_box_new0 (EmbTracks);

  self->model = emb_model_ref (model);
  self->type = self->shown_type = type;
  self->root = emb_track_new (EMB_TRACK_GROUP, 1, model, NULL);
  if (model->end_ns > model->start_ns)
    add_all (self);
  finish (self->root);
  self->cpus = find (self, make_key (ROLE_CPUS, 0, 0));
  return self;
}

EmbTracks *
emb_tracks_ref (EmbTracks *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbTracks *self = data;

  emb_track_free (self->root);
  emb_column_clear (&self->tracks);
  emb_map_clear (&self->numbers);
  emb_model_unref (self->model);
}

void
emb_tracks_unref (EmbTracks *self)
{
  g_atomic_rc_box_release_full (self, clear);
}
