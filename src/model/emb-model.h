/* What a recording contains.
 *
 * A model that a session hands out is a snapshot: it never changes, so any thread may read its fields without
 * locks. Things refer to each other by index. In the tables of tasks, binaries, frames, stacks, functions and
 * paths, entry 0 stands for "none". Text is interned in `pool`, so names can be compared by pointer. */
#pragma once

#include "base/emb-column.h"
#include "base/emb-pool.h"
#include "base/emb-store.h"
#include "model/emb-counters.h"
#include "model/emb-format.h"
#include "model/emb-quality.h"
#include "model/emb-resources.h"
#include "model/emb-slices.h"
#include "model/emb-threads.h"

#define EMB_NO_CPU G_MAXUINT16
#define EMB_NO_ID G_MININT32    /* a pid or tid that the file does not give; -1 is a task that has exited */
#define EMB_NO_TIME G_MAXUINT64 /* rows without a time come last */

typedef enum
{
  EMB_UNIT_EVENTS,
  EMB_UNIT_NANOSECONDS,
  EMB_UNIT_BYTES,
} EmbUnit;

typedef struct
{
  const char *name;
  EmbUnit unit;            /* of its periods */
  const EmbFormat *format; /* how to read its payloads; NULL if it has none */
  gboolean is_sampled;     /* its rows are samples of something, not a log of it */
  guint64 n_rows;
  guint64 n_stacks; /* rows that have a stack */
} EmbEventType;

/* A thread under one name. Renaming it makes another task. */
typedef struct
{
  gint32 pid;
  gint32 tid;
  const char *comm; /* NULL if unknown */
  guint64 serial;   /* of a thread's tasks, the one it became last has the highest */
} EmbTask;

typedef enum
{
  EMB_BINARY_UNKNOWN, /* addresses that no mapping covers */
  EMB_BINARY_PROGRAM,
  EMB_BINARY_LIBRARY,
  EMB_BINARY_VDSO,
  EMB_BINARY_ANONYMOUS, /* code without a file, which a perf map may name; offsets are addresses */
  EMB_BINARY_JITDUMP,
  EMB_BINARY_KERNEL,
  EMB_BINARY_MODULE,
  EMB_BINARY_KERNEL_OTHER, /* BPF programs, trampolines, guests */
} EmbBinaryKind;

typedef enum
{
  EMB_SYMBOLS_NOT_SOUGHT,
  EMB_SYMBOLS_RECORDED,   /* the recording gives names in place of addresses */
  EMB_SYMBOLS_WITH_LINES, /* and with inlined functions */
  EMB_SYMBOLS_FOUND,
  EMB_SYMBOLS_STRIPPED,  /* only the exported names */
  EMB_SYMBOLS_AMBIGUOUS, /* JIT code has reused addresses, and nothing tells when */

  EMB_SYMBOLS_MISSING,
  EMB_SYMBOLS_MISMATCH, /* a file was found, but not the one that ran */
} EmbSymbolStatus;

typedef struct
{
  const char *path; /* as recorded; NULL if unknown */
  EmbBinaryKind kind;
  const char *build_id;     /* in hex; NULL if not recorded */
  guint64 inode;            /* 0 if not recorded */
  guint32 generation;       /* of the inode, which tells its reuses apart; 0 if not recorded */
  const char *anchor;       /* the kernel symbol that was at `address` */
  guint64 address;          /* where the kernel's anchor or a module's code was; 0 if hidden */
  guint64 code_offset;      /* the lowest offset in the file that was mapped as code */
  guint64 end;              /* of the kernel's mapping; 0 if unknown */
  gint32 pid;               /* whose anonymous code it is */
  gint32 mapped_by;         /* that process, or the ancestor that it inherited the memory from */
  gboolean is_unobtainable; /* whatever goes by its path or build ID is known to be something else */
  EmbSymbolStatus symbols;
  const char *symbol_source;
} EmbBinary;

typedef struct
{
  guint64 offset; /* in the binary's file; an address in the kernel. Of a caller: within the call. */
  guint32 binary;
  const char *name; /* if the recording itself names the function */
} EmbFrame;

typedef struct
{
  guint32 parent; /* always below the stack's own index */
  guint32 frame;
} EmbStack;

typedef struct
{
  const char *name;  /* NULL for code that has no name */
  const char *label; /* the name, or a placeholder */
  const char *short_label;
  guint32 binary;
} EmbFunction;

/* A stack of functions. Many stacks of addresses share one. */
typedef struct
{
  guint32 parent;
  guint32 function;
} EmbPath;

typedef EMB_COLUMN (EmbPath) EmbPaths;

/* In place of a path that a filter has dropped. */
#define EMB_DROPPED_PATH G_MAXUINT32

typedef struct
{
  const char *file; /* NULL if unknown */
  guint32 line;
  guint32 function; /* the innermost, where code is inlined */
} EmbLine;

/* The layer above frames and stacks. The symbolizer fills it in. */
typedef struct
{
  EMB_COLUMN (EmbFunction) functions;
  EmbPaths paths;
  EMB_COLUMN (EmbLine) lines;
  EmbColumn32 path_of_stack;
  EmbColumn32 line_of_frame;
  gboolean are_paths_sorted; /* as by emb_sort_paths() */
  guint serial; /* indexes of functions, paths and lines hold between models that have the same */
} EmbNames;

/* Samples and trace events, in time order. The last three columns end with the last row that needs them. */
typedef struct
{
  EmbPacked time;
  EmbPacked type;
  EmbPacked cpu;
  EmbPacked task;
  EmbPacked extra_period; /* the period less one */
  EmbPacked stack;
  EmbPacked payload; /* of EmbSpan */
} EmbRows;

/* What a CPU did. Time that is neither busy nor idle was not observed. */
typedef struct
{
  EmbPeriods busy;
  EmbPacked task;           /* for each busy period */
  EmbPeriods observed;      /* busy or idle */
  EmbPeriods lost;          /* where events are known to be missing */
  gint32 socket, die, core; /* -1 if not recorded */
} EmbCpu;

/* Any of the texts may be NULL. */
typedef struct
{
  const char *format;
  const char *arch;
  const char *hostname;
  const char *kernel_release;
  const char *command;
  const char *clock;
  gboolean clock_is_ticks;                       /* times count something other than nanoseconds */
  gboolean is_excerpt;                           /* only the beginning of the file was read */
  gboolean are_files_apart;                      /* one ended long before another began */
  gboolean is_aggregated;                        /* a row stands for as many samples as its period says */
  gboolean depends_on_binaries;                  /* its stacks do, and not only their names */
  const char *folder;                            /* that the file is in, as a file name; NULL for a stream */
  gint64 modified_s;                             /* of the file; 0 for a stream */
  const char *kallsyms;                          /* the symbol table that a trace.dat carries */
  const struct EmbSymbolOptions *symbol_options; /* with which its names were sought */
  EmbFile *perf_file;                            /* the perf.data that it was read from, if that was kept */
} EmbInfo;

typedef struct
{
  EmbPool *pool;
  EmbStore *store;
  EmbInfo info;
  guint64 start_ns, end_ns; /* of the first and last rows that have a time, or of the counting */

  guint64 n_samples; /* the rows that came as samples; the others are trace events */

  EMB_COLUMN (EmbEventType) types;
  EMB_COLUMN (EmbTask) tasks;
  EMB_COLUMN (EmbBinary) binaries;
  EMB_COLUMN (EmbFrame) frames;
  EMB_COLUMN (EmbStack) stacks;
  EMB_COLUMN (EmbCpu) cpus;
  EmbNames names;
  EmbRows rows;
  EmbCounters counters;
  EmbThreads threads;
  EmbSlices slices;
  EmbResources resources;
  EmbQuality quality;
} EmbModel;

EmbModel *emb_model_new (void);
EmbModel *emb_model_snapshot (const EmbModel *self);
/* A copy without names, for the symbolizer to start afresh on. */
EmbModel *emb_model_copy_unnamed (const EmbModel *self);

EmbModel *emb_model_ref (EmbModel *self);
void emb_model_unref (EmbModel *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbModel, emb_model_unref)

/* Whether the recording tells which task ran when. */
gboolean emb_model_has_slices (const EmbModel *self);

/* Whether any row has a stack, be it of one frame. */
gboolean emb_model_has_stacks (const EmbModel *self);

/* Returns NULL if the row has no payload, or the file no longer holds it. */
GBytes *emb_model_dup_payload (const EmbModel *self, gsize row);

/* Tells programs, libraries and code without a file apart by a path in user space. */
EmbBinaryKind emb_binary_kind_from_path (const char *path);

/* The thread under the name it had last, or the task "none". */
const EmbTask *emb_model_find_thread (const EmbModel *self, gint32 tid);

/* The task's name, or a placeholder. */
const char *emb_task_get_label (const EmbTask *self);

static inline gboolean
emb_binary_is_kernel (const EmbBinary *self)
{
  return self->kind >= EMB_BINARY_KERNEL;
}

/* By time, keeping the order of equal ones. */
void emb_rows_sort (EmbRows *self);

static inline guint64
emb_rows_get_time (const EmbRows *self, gsize row)
{
  return emb_packed_get (&self->time, row);
}

static inline guint16
emb_rows_get_type (const EmbRows *self, gsize row)
{
  return emb_packed_get (&self->type, row);
}

static inline guint16
emb_rows_get_cpu (const EmbRows *self, gsize row)
{
  return emb_packed_get (&self->cpu, row);
}

static inline guint32
emb_rows_get_task (const EmbRows *self, gsize row)
{
  return emb_packed_get (&self->task, row);
}

static inline guint64
emb_rows_get_period (const EmbRows *self, gsize row)
{
  return 1 + (row < self->extra_period.len ? emb_packed_get (&self->extra_period, row) : 0);
}

static inline guint32
emb_rows_get_stack (const EmbRows *self, gsize row)
{
  return row < self->stack.len ? emb_packed_get (&self->stack, row) : 0;
}

static inline EmbSpan
emb_rows_get_payload (const EmbRows *self, gsize row)
{
  return row < self->payload.len ? emb_packed_get (&self->payload, row) : 0;
}

/* The task of a busy period. */
static inline guint32
emb_cpu_get_task (const EmbCpu *self, gsize i)
{
  return emb_packed_get (&self->task, i);
}

static inline const EmbLine *
emb_model_get_line (const EmbModel *self, guint32 stack)
{
  return &self->names.lines.at[self->names.line_of_frame.at[self->stacks.at[stack].frame]];
}
