/* What pairs of trace events enclose, and the values that single ones report. */
#pragma once

#include "model/emb-periods.h"

#define EMB_MAX_SLICE_LEVELS 1024

typedef enum
{
  /* Of a CPU */
  EMB_SLICE_INTERRUPT, /* on the levels below */
  EMB_SLICE_IDLE_STATE,

  /* Of a thread, or of one CPU's idle task. They nest. */
  EMB_SLICE_MARKER,
  EMB_SLICE_SYSTEM_CALL,
  EMB_SLICE_CALL,

  /* These overlap freely. Each takes the first level that is vacant. */
  EMB_SLICE_ASYNC,   /* markers of one process and name */
  EMB_SLICE_REQUEST, /* to one block device */

  EMB_N_SLICE_KINDS
} EmbSliceKind;

static inline gboolean
emb_slice_kind_nests (EmbSliceKind kind)
{
  return kind >= EMB_SLICE_MARKER && kind <= EMB_SLICE_CALL;
}

#define EMB_LEVEL_HARD_INTERRUPT 0
#define EMB_LEVEL_SOFT_INTERRUPT 1

typedef struct
{
  guint32 what : 31;  /* of a call, its stack; otherwise one of EmbSlices.names */
  guint32 is_cut : 1; /* its start or its end was not seen */
  guint16 cpu;        /* that it began on */
} __attribute__ ((packed)) EmbSlice;

typedef struct
{
  EmbPeriods periods;
  EMB_COLUMN (EmbSlice) slices; /* for each period */
} EmbSliceLevel;

typedef struct
{
  EmbSliceKind kind;
  gint32 cpu;       /* -1 unless it is of a CPU or its idle task */
  guint32 task;     /* 0 unless it is of a thread */
  gint32 pid;       /* of asynchronous markers */
  const char *name; /* of those, or of a device */
  EMB_COLUMN (EmbSliceLevel) levels;
  guint64 n_too_deep; /* slices beyond EMB_MAX_SLICE_LEVELS, which are left out */
} EmbSliceSet;

/* Appends the part of a slice that follows the last on its level. An instant lasts a nanosecond. */
static inline void
emb_slice_set_add (EmbSliceSet *self, guint depth, guint64 start_ns, guint64 end_ns, EmbSlice slice)
{
  EmbSliceLevel *level;

  if (G_UNLIKELY (depth >= self->levels.len))
    emb_column_pad (&self->levels, (gsize) depth + 1);
  level = &self->levels.at[depth];
  start_ns = MAX (start_ns, level->periods.end_ns);
  if (emb_periods_add (&level->periods, start_ns, MAX (end_ns, start_ns + 1)))
    emb_column_append (&level->slices, slice);
}

typedef enum
{
  EMB_SERIES_FREQUENCY, /* of the CPU `id`, in hertz */
  EMB_SERIES_MARKER,    /* of the process `id` */
  EMB_SERIES_FIELD,     /* `id` is a packed EmbFieldId */
  EMB_SERIES_RATE,      /* of the counter `id`, for each second */
} EmbSeriesKind;

/* Each value holds until the next. NaN is a value that is not known. */
typedef struct
{
  EmbSeriesKind kind;
  gint32 id;
  const char *name;
  EmbColumn64 time;
  EMB_COLUMN (double) value;
} EmbSeries;

typedef struct
{
  EMB_COLUMN (EmbSliceSet) sets;
  EMB_COLUMN (EmbSeries) series;
  EMB_COLUMN (const char *) names;
} EmbSlices;

void emb_slices_share (EmbSlices *copy, const EmbSlices *source);
void emb_slices_clear (EmbSlices *self);

gboolean emb_slices_have_calls (const EmbSlices *self);

typedef void (*EmbCallFunc) (guint32 task, guint cpu, guint32 stack, guint64 self_ns, gpointer data);

/* Gives each call's time within the range, less that of the calls inside it. */
void emb_slices_visit_calls (const EmbSlices *self, guint64 start_ns, guint64 end_ns, EmbCallFunc func,
                             gpointer data);

/* A time before the last is taken for the last. */
void emb_series_append (EmbSeries *self, guint64 time_ns, double value);
EmbSeries emb_series_share (const EmbSeries *self);
void emb_series_clear (EmbSeries *self);
