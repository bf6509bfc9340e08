/* What is to be recorded, and how. A zeroed member means the default. */
#pragma once

#include <glib.h>

#include "base/emb-column.h"

#define EMB_MAX_STACK_COPY 65528

typedef enum
{
  EMB_PRESET_NONE, /* just the events that are named */
  EMB_PRESET_CPU,
  EMB_PRESET_WAITS,
  EMB_PRESET_COUNTERS,
  EMB_PRESET_KERNEL,
} EmbPreset;

typedef enum
{
  EMB_STACKS_DEFAULT,
  EMB_STACKS_NONE,
  EMB_STACKS_FRAME_POINTERS,
  EMB_STACKS_DWARF,
} EmbStacks;

typedef struct
{
  /* The target. With processes or the whole system, a command only tells how long to record. */
  GStrv command;
  char *folder;
  GStrv environment; /* NAME=VALUE, on top of this process's */
  gboolean keeps_output;
  EMB_COLUMN (gint32) pids;
  gboolean is_system_wide;

  EmbPreset preset;
  GStrv events; /* lists in perf's syntax; they take the place of the preset's sampled or counted events */
  GStrv tracepoints; /* for ftrace, beside those of the Kernel preset */
  gboolean traces_functions;
  guint frequency;
  guint64 period;
  EmbStacks stacks;
  guint stack_size;
  guint n_pages; /* for each CPU; a power of two */
  guint interval_ms;
  gboolean overwrites; /* keeps only the latest moments, until a snapshot is asked for */

  gboolean is_privileged;
  char *name; /* for the target, if its command does not tell */
  char *path; /* of the perf.data; "-" for standard output */
  gboolean replaces;
  gboolean is_transient; /* it is only watched, so binaries need not be kept for later */
} EmbSetup;

EmbSetup emb_setup_copy (const EmbSetup *self);
void emb_setup_clear (EmbSetup *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbSetup, emb_setup_clear)

/* Whether it is the command that is recorded. */
static inline gboolean
emb_setup_records_command (const EmbSetup *self)
{
  return !self->is_system_wide && self->pids.len == 0;
}

/* The names of the presets, as --preset takes them, from EMB_PRESET_CPU on. */
extern const char *const emb_preset_names[];

/* A word for the target that suits a file name. */
char *emb_setup_dup_name (const EmbSetup *self);

/* The command line that would record the same. */
GStrv emb_setup_dup_arguments (const EmbSetup *self);
