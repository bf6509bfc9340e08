/* A decoded record: a sample, or else a *notice*. */
#pragma once

#include "model/emb-model.h"
#include "perf/emb-perf-format.h"

typedef struct
{
  guint64 time_ns;
  union
  {
    struct
    {                 /* a sample */
      guint64 period; /* or a running total */
      EmbSpan raw;
      EmbSpan user_state; /* the registers, the size of the stack copy, and its valid part */
    };
    struct
    { /* MMAP, MMAP2 and KSYMBOL */
      guint64 start, size, offset;
    } mmap;
    struct
    { /* the parent of FORK and EXIT, or the other side of a switch */
      gint32 pid, tid;
    } other;
    struct
    { /* LOST, READ and the throttles */
      guint64 value;
      guint32 type; /* of the model's events */
    } count;
  };
  gint32 pid, tid;
  union
  {
    guint32 chain;
    guint32 label; /* of a notice; 0 for none */
  };
  guint32 slot; /* 0 for a notice */
  guint16 cpu;
  guint8 mode;
  guint8 flags;       /* EmbPerfEntryFlags */
  guint16 type, misc; /* of a notice's record */
} EmbPerfEntry;

typedef enum
{
  EMB_ENTRY_IS_TOTAL = 1 << 0,

  /* perf's two writers of off-CPU samples disagree on the order of pid and tid. */
  EMB_ENTRY_MAY_BE_SWAPPED = 1 << 1,

  /* Its time is that of the record before it, and only keeps it in place. */
  EMB_ENTRY_IS_UNTIMED = 1 << 2,

  /* So this sample may have no stack at all. */
  EMB_ENTRY_LACKS_ADDRESS = 1 << 3,
} EmbPerfEntryFlags;

typedef EMB_COLUMN (EmbPerfEntry) EmbPerfEntries;

static inline gboolean
emb_perf_entry_has_stack_copy (const EmbPerfEntry *self)
{
  return self->slot != 0 && self->user_state != 0;
}

static inline gboolean
emb_perf_entry_is_mapping (const EmbPerfEntry *self)
{
  return self->type == EMB_PERF_MMAP || self->type == EMB_PERF_MMAP2;
}

static inline guint64
emb_perf_entry_get_own_time (const EmbPerfEntry *self)
{
  return self->flags & EMB_ENTRY_IS_UNTIMED ? EMB_NO_TIME : self->time_ns;
}
