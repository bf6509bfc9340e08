/* Pairs the beginnings and ends of the slices that come one at a time on their level: interrupts, idle states
 * and system calls. No set depends on another, so it leaves that to other cores. */
#pragma once

#include "base/emb-conveyor.h"
#include "base/emb-limits.h"
#include "base/emb-map.h"
#include "model/emb-cue.h"

/* How often events have been lost. */
typedef struct
{
  EmbColumn64 by_cpu;
  guint64 n_all;
} EmbLosses;

/* On any CPU, for EMB_NO_CPU. */
static inline guint64
emb_losses_count (const EmbLosses *self, guint16 cpu)
{
  return cpu == EMB_NO_CPU ? self->n_all : cpu < self->by_cpu.len ? self->by_cpu.at[cpu] : 0;
}

typedef struct __attribute__ ((packed, aligned (4)))
{
  guint64 time_ns;
  guint32 set;
  guint32 name; /* of a beginning */
  guint16 cpu;
  guint8 action; /* EMB_CUE_BEGIN, EMB_CUE_END or EMB_CUE_THREAD_EXIT */
  guint8 level : 1;
  guint8 is_named : 1; /* a system call may be recorded both by its name and by its number */
} EmbEdge;

static inline EmbEdge
emb_edge (const EmbCue *cue, guint64 time_ns, guint16 cpu, guint32 set, guint32 name)
{
  return (EmbEdge){ time_ns, set, name, cpu, cue->action, cue->level, !cue->name.failed };
}

static inline gboolean
emb_slice_kind_is_paired (EmbSliceKind kind)
{
  return kind <= EMB_SLICE_IDLE_STATE || kind == EMB_SLICE_SYSTEM_CALL;
}

static inline gboolean
emb_cue_is_edge (const EmbCue *cue)
{
  return emb_slice_kind_is_paired (cue->kind) && (cue->action == EMB_CUE_BEGIN || cue->action == EMB_CUE_END);
}

/* Each CPU's idle task is a thread of its own. */
static inline guint64
emb_get_thread_key (gint32 tid, guint16 cpu)
{
  return emb_pair (tid == 0 || tid == EMB_NO_ID ? cpu + 1 : 0, tid);
}

/* What tells the cue's set from others of its kind. Returns FALSE if it is of no CPU that there can be. */
static inline gboolean
emb_cue_get_set_key (const EmbCue *cue, gint32 tid, guint16 cpu, guint64 *key)
{
  *key = emb_slice_kind_nests (cue->kind)   ? emb_get_thread_key (tid, cpu)
         : cue->kind == EMB_SLICE_INTERRUPT ? cpu
                                            : cue->owner;
  return cue->kind > EMB_SLICE_IDLE_STATE || *key < EMB_MAX_CPUS;
}

static inline guint
emb_edge_get_lane (guint64 set_key)
{
  return emb_fold (set_key, 0);
}

typedef struct
{
  EmbConveyor edges; /* to be drained before the sets move, or the losses change */

  /*< private >*/
  EmbSlices *slices;
  const EmbLosses *losses;
  EMB_COLUMN (struct EmbPairing *) pairings; /* by set; NULL for the other kinds */
} EmbPairer;

void emb_pairer_init (EmbPairer *self, EmbSlices *slices, const EmbLosses *losses, EmbWorkers *workers);
void emb_pairer_clear (EmbPairer *self);

/* To be called for each set that the slices gain. */
void emb_pairer_add_set (EmbPairer *self, EmbSliceKind kind);

/* Cuts what is open in @set when the recording ends, after a drain. */
void emb_pairer_finish_set (EmbPairer *self, gsize set, guint64 end_ns);
