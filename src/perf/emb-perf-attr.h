/* struct perf_event_attr, of any size and byte order. */
#pragma once

#include "model/emb-model.h"
#include "perf/emb-perf-format.h"

typedef struct
{
  guint32 type;
  guint64 config;
  guint64 period;
  guint64 sample_type;
  guint64 read_format;
  guint64 branch_sample_type;
  guint64 user_registers; /* a mask */
  guint max_stack;
  gboolean inherits;
  gboolean excludes_user;
  gboolean excludes_kernel;
  gboolean uses_frequency;
  gboolean has_trailers; /* sample_id_all */
  gboolean records_switches;
  gboolean uses_monotonic_clock;
  const char *clock; /* as ftrace calls it */
} EmbPerfAttr;

#define EMB_PERF_ATTR_MIN_SIZE 64

/* Reads an attr that takes up all of @bytes. */
EmbPerfAttr emb_perf_attr_parse (EmbCursor bytes);

/* The name that perf would give, for files that store none. */
char *emb_perf_attr_dup_name (const EmbPerfAttr *self);

gboolean emb_perf_attr_is_clock (const EmbPerfAttr *self);

/* Fills in what the counter measures. */
void emb_perf_attr_describe (const EmbPerfAttr *self, EmbCounter *counter);
