/* The two ways in which a runtime names the code that it makes. */
#pragma once

#include "base/emb-file.h"
#include "symbols/emb-symtab.h"

/* A piece of code in a jitdump, and from when it was at an address. */
typedef struct
{
  guint64 time_ns; /* on CLOCK_MONOTONIC; 0 if the dump uses another clock */
  guint64 address;
  guint64 size;
  guint64 offset; /* of the code in the dump */
} EmbJitLoad;

typedef EMB_COLUMN (EmbJitLoad) EmbJitLoads;

/* Reads perf-PID.map into symbols by address. It has no times, so later lines win. Returns whether any line
 * covers another name. */
gboolean emb_perf_map_read (EmbFile *file, EmbSymtab *symtab);

/* The processor that a jitdump's code is for, as ELF numbers them. */
guint emb_jitdump_read_machine (EmbFile *file);

/* Reads jit-PID.dump into symbols by offset, and loads by time. Returns whether it is a jitdump. */
gboolean emb_jitdump_read (EmbFile *file, EmbSymtab *symtab, EmbJitLoads *loads);
