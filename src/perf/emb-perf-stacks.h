/* Turns chains into the model's stacks, resolving each step once for each state of an address space. */
#pragma once

#include "perf/emb-perf-chains.h"
#include "perf/emb-perf-queue.h"

typedef struct
{
  EmbPerfMachine *machine;
  const EmbPerfChains *chains;

  /*< private >*/
  EmbMap contested; /* by version and chain, where processes take turns */
  EmbColumn32 pending;
} EmbPerfStacks;

void emb_perf_stacks_clear (EmbPerfStacks *self);

/* Also counts a stack that the kernel cut off. */
guint32 emb_perf_stacks_get (EmbPerfStacks *self, const EmbPerfProcess *process, guint32 chain);

/* Fetches into the cache what the next samples are likely to need. */
void emb_perf_stacks_prefetch (EmbPerfStacks *self, const EmbPerfEntry *entries, gsize n_entries);
