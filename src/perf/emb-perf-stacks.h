/* Turns chains into the model's stacks, in rounds.
 *
 * All cores look up what the model has, each for a part of the round, and draft the steps that it lacks. The
 * loading thread adds only those, in the order of the samples. So the ids are those of resolving one sample
 * after the other. */
#pragma once

#include "perf/emb-perf-chains.h"
#include "perf/emb-perf-machine.h"

typedef struct EmbPerfStacks EmbPerfStacks;

#define EMB_PERF_ROUND_SIZE 8192

EmbPerfStacks *emb_perf_stacks_new (EmbPerfMachine *machine, const EmbPerfChains *chains);
void emb_perf_stacks_free (EmbPerfStacks *self);

/* Asks for the stack of @chain in @process as it is now. The kernel's mappings must stay as they are.
 * Returns FALSE if the answers must be taken before any more is asked. */
gboolean emb_perf_stacks_ask (EmbPerfStacks *self, const EmbPerfProcess *process, guint32 chain);

/* Gives from one to @n_wanted of the next answers, and returns how many. It counts the stacks that the kernel
 * cut off. Nothing may be asked between the first and the last. */
guint emb_perf_stacks_take (EmbPerfStacks *self, guint32 *stacks, guint n_wanted);
