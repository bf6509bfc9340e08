/* One row of the timeline, indexed so that any stretch of it is summed up by bisection. */
#pragma once

#include "analysis/emb-curve.h"

typedef enum
{
  EMB_TRACK_GROUP,
  EMB_TRACK_CPU,     /* who ran on it */
  EMB_TRACK_THREAD,  /* its states */
  EMB_TRACK_DENSITY, /* of a CPU or thread of which only samples or events are known */
  EMB_TRACK_SLICES,
  EMB_TRACK_CURVE,
} EmbTrackKind;

typedef enum
{
  EMB_LAYER_USER,
  EMB_LAYER_KERNEL,
  EMB_LAYER_IDLE,
  EMB_N_LAYERS
} EmbLayer;

/* Stretches of equal length, side by side. */
typedef struct
{
  guint64 start_ns;
  guint64 bin_ns;
  gsize n_bins;
  gsize *edges; /* the first row of each bin, and the end of the last */
} EmbBins;

/* The slices of one name in one stretch of a level. */
typedef struct
{
  guint64 stretch; /* the level and the stretch's number, as a pair */
  guint64 ns;
  guint32 what;
  guint32 count;
} EmbSliceSum;

typedef EMB_COLUMN (EmbSliceSum) EmbSliceSums;

typedef struct EmbTrack EmbTrack;

typedef EMB_COLUMN (EmbTrack *) EmbTrackList;

struct EmbTrack
{
  EmbTrackKind kind;
  guint64 key; /* the same in every snapshot of the recording; never 0 */
  const EmbModel *model;
  char *label;
  gint32 id;    /* the number that goes with the label, or EMB_NO_ID */
  gint32 cpu;   /* -1 unless it shows one CPU */
  guint32 task; /* 0 unless it shows one thread */
  gint32 pid;   /* EMB_NO_ID unless it is the group of a process */
  guint64 activity;

  EmbTrack *parent;
  EmbTrackList children;
  gboolean starts_collapsed;

  const EmbThread *thread;
  const EmbSliceSet *set;
  EmbCurve *curve;
  EmbPacked rows[EMB_N_LAYERS]; /* of a density track; of a thread's, its samples */

  /*< private >*/
  float *loads;      /* of a large group, over the whole recording */
  EmbSliceSums sums; /* of many slices, once the totals of a range have needed them */
  gsize has_sums;
};

/* A run on a CPU, a thread's state, or a slice. */
typedef struct
{
  guint64 start_ns, end_ns;
  const char *name;
  guint32 task;
  guint32 function; /* of a call */
  EmbThreadState state;
  guint16 cpu;
  gboolean is_cut;
} EmbItem;

EmbBins emb_bins_new (const EmbModel *model, guint64 start_ns, guint64 bin_ns, gsize n_bins);

static inline void
emb_bins_clear (EmbBins *self)
{
  g_clear_pointer (&self->edges, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbBins, emb_bins_clear)

/* Takes @label. */
EmbTrack *emb_track_new (EmbTrackKind kind, guint64 key, const EmbModel *model, char *label);

/* Frees its children too. */
void emb_track_free (EmbTrack *self);

/* How many rows of items it has; 0 for a kind without items. */
guint emb_track_get_n_levels (const EmbTrack *self);

/* Of a CPU's or a slice track. */
const EmbPeriods *emb_track_get_periods (const EmbTrack *self, guint level);

/* The index of the first item that ends after @time_ns. */
gsize emb_track_find_item (const EmbTrack *self, guint level, guint64 time_ns);

/* Returns FALSE if there is no such item. */
gboolean emb_track_get_item (const EmbTrack *self, guint level, gsize index, EmbItem *item);

/* Adds to each of @counts how many of the model's ascending @rows are in that bin. */
void emb_bins_add_rows (const EmbBins *self, const EmbPacked *rows, double *counts);

/* How many rows of all its layers lie from the model's row @first up to @end. */
gsize emb_track_count_rows (const EmbTrack *self, gsize first, gsize end);

gboolean emb_track_has_rows (const EmbTrack *self);

/* Adds to each of @loads how busy the track is in that bin: nanoseconds, or rows where only those are known.
 * A group adds up its members. */
void emb_track_add_loads (const EmbTrack *self, const EmbBins *bins, double *loads);

/* Spares emb_track_add_loads() from visiting each member of a large group while much is in view. */
void emb_track_index_loads (EmbTrack *self);
