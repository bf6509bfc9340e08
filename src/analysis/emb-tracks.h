/* The tracks of the timeline, indexed so that any stretch of one is summed up by bisection. */
#pragma once

#include "analysis/emb-counter-table.h"

typedef enum
{
  EMB_TRACK_SLICES,  /* who ran on a CPU, or when a thread ran */
  EMB_TRACK_DENSITY, /* how many samples or events there were */
  EMB_TRACK_COUNTER,
} EmbTrackKind;

typedef enum
{
  EMB_LAYER_USER,
  EMB_LAYER_KERNEL,
  EMB_LAYER_IDLE,
  EMB_N_LAYERS
} EmbLayer;

typedef struct
{
  EmbTrackKind kind;
  char *label;
  gint32 cpu;   /* -1 unless it shows one CPU */
  guint32 task; /* 0 unless it shows one thread */
  guint64 activity;

  EmbPeriods runs;                /* of a thread; a CPU's are in the model */
  EmbColumn32 rows[EMB_N_LAYERS]; /* of a density track */
  const EmbCounterRow *intervals; /* of a counter track, by round */
  gsize n_intervals;
  double peak; /* the highest rate among them */
} EmbTrack;

typedef struct
{
  EmbModel *model;
  gint type;                    /* whose density is shown */
  EMB_COLUMN (EmbTrack) tracks; /* CPUs by number, then threads by activity; or counters */
  gsize n_cpu_tracks;
  gboolean has_slices;

  /*< private >*/
  EmbCounterTable intervals;
} EmbTracks;

EmbTracks *emb_tracks_new (EmbModel *model, gint type);
EmbTracks *emb_tracks_ref (EmbTracks *self);
void emb_tracks_unref (EmbTracks *self);

const EmbPeriods *emb_track_get_periods (const EmbTrack *self, const EmbModel *model);

/* The task of period @index. */
guint32 emb_track_get_task (const EmbTrack *self, const EmbModel *model, gsize index);

/* How many of the model's rows from @first up to @end are in a layer of the track. */
gsize emb_track_count (const EmbTrack *self, EmbLayer layer, gsize first, gsize end);

/* An interval's count for each nanosecond, so that intervals of unequal length compare. */
double emb_interval_get_rate (const EmbCounterRow *self, const EmbModel *model);

/* What the track shows between two moments, in words. */
char *emb_track_describe (const EmbTrack *self, const EmbTracks *tracks, guint64 start_ns, guint64 end_ns);
