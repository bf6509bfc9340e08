/* Writes counters as `perf stat record` does. */
#pragma once

#include "record/emb-probes.h"

/* What is counted where. It comes ahead of the first round. @name, unless NULL, is what the one thread is
 * about to be called. */
void emb_rounds_begin (const EmbProbes *probes, guint interval_ms, const char *name, EmbPerfWriter *writer);

/* Reads every counter. @elapsed_ns counts from when they were enabled. */
void emb_rounds_add (const EmbProbes *probes, guint64 elapsed_ns, EmbPerfWriter *writer);
