/* The fields of a sample, and of the trailer that other kernel records end with. */
#pragma once

#include "perf/emb-perf-attr.h"
#include "perf/emb-perf-format.h"

typedef struct
{
  guint64 time_ns; /* EMB_NO_TIME if absent */
  gint32 pid, tid;
  guint16 cpu;
} EmbPerfOrigin;

/* The values that a sample or a READ record carries. */
typedef struct
{
  guint64 n_left;
  guint64 format;
  EmbCursor bytes;
} EmbPerfValues;

typedef struct
{
  EmbPerfOrigin origin;
  guint64 ip;
  guint64 period;
  EmbPerfValues values;
  EmbCursor chain;
  EmbCursor raw;
  EmbCursor branches; /* from, to and flags of each */
  gboolean is_32_bit;
  EmbCursor registers;
  EmbCursor user_stack;
} EmbPerfSample;

/* Each returns whether the record was long enough. */
gboolean emb_perf_sample_parse (EmbPerfSample *self, const EmbPerfAttr *attr, const EmbPerfRecord *record);

/* Takes the trailer off the end of @body. */
gboolean emb_perf_origin_parse (EmbPerfOrigin *self, const EmbPerfAttr *attr, EmbCursor *body);

EmbPerfValues emb_perf_values_take (EmbCursor *body, guint64 read_format);

/* @id is 0 if the format has none. */
gboolean emb_perf_values_next (EmbPerfValues *self, guint64 *value, guint64 *id);
