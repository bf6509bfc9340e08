/* The kernel's memory and locks, as far as their tracepoints were recorded. All columns only grow. */
#pragma once

#include "base/emb-column.h"

typedef struct
{
  guint64 address;     /* 0 if a text gives a name in its place */
  const char *wording; /* that name with its offset, or NULL */
  guint32 stack;       /* of this one frame, by which it is named */
} EmbCallSite;

typedef struct
{
  guint64 time_ns;
  guint32 site; /* 0 for pages, whose events give none */
  guint32 task;
  guint32 stack;
  guint32 requested, given; /* bytes; of pages, their number */
  guint16 cpu;
  guint8 is_pages;
  guint8 is_void; /* it failed, or was of no size, so there is nothing to free */
} EmbAllocation;

typedef struct
{
  guint64 time_ns;
  guint32 allocation; /* each is freed once at most */
  guint16 cpu;        /* EMB_NO_CPU if the free shows only in that the memory was handed out again */
} EmbFree;

/* The kernel's own values. */
typedef enum
{
  EMB_LOCK_SPIN = 1 << 0,
  EMB_LOCK_READ = 1 << 1,
  EMB_LOCK_WRITE = 1 << 2,
  EMB_LOCK_RT = 1 << 3,
  EMB_LOCK_PERCPU = 1 << 4,
  EMB_LOCK_MUTEX = 1 << 5,
} EmbLockFlags;

typedef struct
{
  guint64 end_ns, start_ns;
  guint64 lock;     /* its address */
  const char *name; /* only lockdep's events give one */
  guint32 task;
  guint32 stack;
  guint16 cpu;
  guint8 flags;
} EmbContention;

typedef struct
{
  EMB_COLUMN (EmbCallSite) sites; /* 0 stands for none */
  EMB_COLUMN (EmbAllocation) allocations;
  EMB_COLUMN (EmbFree) frees;
  EMB_COLUMN (EmbContention) contentions; /* by their ends */
  struct
  {
    gboolean slab_stacks, page_stacks, lock_stacks;
    gboolean slabs, pages;
  } has;
} EmbResources;
