/* Counter readings added up, with the figures that follow from them. */
#pragma once

#include "analysis/emb-selection.h"

typedef enum
{
  EMB_SPLIT_NONE = 0,
  EMB_SPLIT_CPU = 1 << 0,
  EMB_SPLIT_CORE = 1 << 1,
  EMB_SPLIT_SOCKET = 1 << 2,
  EMB_SPLIT_THREAD = 1 << 3,
  EMB_SPLIT_INTERVAL = 1 << 4,
} EmbSplit;

typedef enum
{
  EMB_COUNT_COUNTED,
  EMB_COUNT_NOT_COUNTED, /* it was opened, but never ran */
  EMB_COUNT_NOT_SUPPORTED,
} EmbCountStatus;

typedef enum
{
  EMB_METRIC_NONE,
  EMB_METRIC_CPUS_USED,
  EMB_METRIC_GHZ,
  EMB_METRIC_INSTRUCTIONS_PER_CYCLE,
  EMB_METRIC_MISS_RATE,
  EMB_METRIC_STALL_RATE,
  EMB_METRIC_PER_SECOND, /* of elapsed time, in the counter's unit */
} EmbMetric;

/* Each is -1 where the table is not split that way, or the recording does not say. */
typedef struct
{
  gint32 round;
  gint32 socket, die, core;
  gint32 cpu;
  gint32 task;
} EmbCounterGroup;

typedef struct
{
  EmbCounterGroup group;
  guint32 counter;
  EmbCountStatus status;
  guint64 count; /* scaled for multiplexing */
  double value;  /* in the counter's unit */
  guint64 enabled_ns;
  guint64 running_ns;
  EmbMetric metric;
  double metric_value;
} EmbCounterRow;

typedef EMB_COLUMN (EmbCounterRow) EmbCounterTable;

/* Takes the rounds that overlap the selection. Rows come by counter, and then by group. */
EmbCounterTable emb_counter_table (const EmbModel *model, const EmbSelection *selection, EmbSplit split);

static inline void
emb_counter_table_clear (EmbCounterTable *self)
{
  emb_column_clear (self);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbCounterTable, emb_counter_table_clear)

/* The ways in which the recording's readings can be told apart. */
EmbSplit emb_counters_get_splits (const EmbModel *model);

/* For people: "CPU 3", "1.24 s", "0.50 instructions per cycle". */
char *emb_counter_group_describe (const EmbCounterGroup *self, const EmbModel *model);
char *emb_counter_row_describe_value (const EmbCounterRow *self, const EmbModel *model, gboolean is_exact);
char *emb_counter_row_describe_coverage (const EmbCounterRow *self);
char *emb_counter_row_describe_metric (const EmbCounterRow *self, const EmbModel *model);
