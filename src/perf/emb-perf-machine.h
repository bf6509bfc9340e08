/* The recorded machine's address spaces at the moment being replayed, and the binaries in them. */
#pragma once

#include "model/emb-builder.h"
#include "perf/emb-perf-labels.h"
#include "symbols/emb-images.h"
#include "symbols/emb-space.h"

typedef struct
{
  EmbSpace *space;
  EmbSpace *before_exec; /* the call to exec is still on the stack until the new program starts */
  gint32 pid;
  guint32 version; /* processes with equal versions resolve every address alike; never 0 once observed */
  guint32 kernel_version;
  guint32 jitdump;     /* its binary; 0 if the process has none */
  guint32 n_jit_loads; /* that are in the space */
} EmbPerfProcess;

typedef struct
{
  guint64 time_ns;
  EmbPerfFileId id;
  EmbBinaryKind kind; /* by its path */
} EmbPerfSighting;

typedef struct
{
  EmbBuilder *builder;
  EmbImages *images;

  /*< private >*/
  guint32 kernel_version; /* changes with the kernel's mappings */
  EMB_COLUMN (EmbPerfProcess) processes;
  EmbTidMap process_numbers;
  EmbMap binary_ids;
  EmbMap sighting_numbers; /* by path and device */
  EMB_COLUMN (EmbPerfSighting) last_sightings;
  GHashTable *build_ids; /* by interned path */
  guint32 build_ids_version;
  EmbSpace *modules;
  guint32 kernel, guest;
  guint32 last_version;
} EmbPerfMachine;

void emb_perf_machine_clear (EmbPerfMachine *self);

/* Reads the body of a build-ID record. */
void emb_perf_machine_add_build_id (EmbPerfMachine *self, guint16 misc, EmbCursor body);

EmbPerfProcess *emb_perf_machine_add_process (EmbPerfMachine *self, gint32 pid);

/* The result is valid until the next call. */
static inline EmbPerfProcess *
emb_perf_machine_get_process (EmbPerfMachine *self, gint32 pid)
{
  guint32 number = emb_tid_map_get (&self->process_numbers, pid);

  return G_LIKELY (number != 0) ? &self->processes.at[number - 1] : emb_perf_machine_add_process (self, pid);
}

/* To be told of each mapping ahead of the replay. perf takes its build IDs at the end, so they hold only for
 * the last file that had a path. */
void emb_perf_machine_foresee (EmbPerfMachine *self, EmbPerfLabel *label, guint64 time_ns);

/* If this mapping is the kernel's, has another core read its symbols ahead of the replay. */
void emb_perf_machine_prefetch_kernel (EmbPerfMachine *self, const EmbPerfEntry *entry,
                                       const EmbPerfLabel *label);

/* Returns the binary, if it was known and is now seen to have code at a lower offset; else 0. */
guint32 emb_perf_machine_map (EmbPerfMachine *self, const EmbPerfEntry *entry, EmbPerfLabel *label);

/* Names code that the kernel made, such as a BPF program. A NULL @name says that it is gone. */
void emb_perf_machine_name_code (EmbPerfMachine *self, guint64 start, guint64 size, const char *name);

void emb_perf_machine_fork (EmbPerfMachine *self, gint32 parent_pid, gint32 pid);
void emb_perf_machine_exec (EmbPerfMachine *self, gint32 pid);

/* From now on no process has a version that it had before. */
static inline void
emb_perf_machine_outdate (EmbPerfMachine *self)
{
  self->kernel_version++;
}

/* Gives @process a new version, for a sample in @mode. */
void emb_perf_machine_renew (EmbPerfMachine *self, EmbPerfProcess *process, EmbPerfMode mode);

/* The process as it was for a sample, but for the code in its jitdump. */
static inline EmbPerfProcess *
emb_perf_machine_observe (EmbPerfMachine *self, gint32 pid, EmbPerfMode mode)
{
  EmbPerfProcess *process = emb_perf_machine_get_process (self, pid);

  if (G_UNLIKELY (process->version == 0 || process->kernel_version != self->kernel_version
                  || (process->before_exec != NULL && mode == EMB_PERF_MODE_USER)))
    emb_perf_machine_renew (self, process, mode);
  return process;
}

/* Adds that, up to @time_ns on CLOCK_MONOTONIC, or else EMB_NO_TIME. */
void emb_perf_machine_load_jit_code (EmbPerfMachine *self, EmbPerfProcess *process, guint64 time_ns);

/* Whether @process, just observed, stays as it is for all its samples up to @time_ns, which is as above. */
gboolean emb_perf_machine_is_steady (const EmbPerfMachine *self, const EmbPerfProcess *process,
                                     guint64 time_ns);

/* A copy of a process keeps its address space as it is, until it is let go. */
void emb_perf_process_set (EmbPerfProcess *self, EmbPerfProcess state);

/* Gives the frame for an address, unless its binary is yet to be added. One frame, in binary 0, stands for
 * all that no mapping covers. It is safe on any core while the loading thread waits. */
gboolean emb_perf_machine_locate (const EmbPerfMachine *self, const EmbPerfProcess *process, EmbPerfMode mode,
                                  guint64 address, EmbFrame *frame);

/* Returns the interned frame for an address. */
guint32 emb_perf_machine_resolve (EmbPerfMachine *self, const EmbPerfProcess *process, EmbPerfMode mode,
                                  guint64 address);
