/* Turns chains into the model's stacks, in rounds.
 *
 * All cores look up what the model has, each for a part of the round, and draft the steps that it lacks. The
 * loading thread adds only those, in order. So the ids are those of resolving one chain after the other. */
#pragma once

#include "perf/emb-perf-chains.h"
#include "perf/emb-perf-machine.h"

typedef struct EmbPerfStacks EmbPerfStacks;

EmbPerfStacks *emb_perf_stacks_new (EmbPerfMachine *machine, const EmbPerfChains *chains);
void emb_perf_stacks_free (EmbPerfStacks *self);

/* If so, no more may be asked in this round. Otherwise there is room for a spell and a process for each row.
 */
gboolean emb_perf_stacks_is_full (const EmbPerfStacks *self);

/* Returns the round's number for @process as it is now. The kernel's mappings must stay as they are. */
guint16 emb_perf_stacks_hold (EmbPerfStacks *self, const EmbPerfProcess *process);

/* Asks for the stack of a chain. */
void emb_perf_stacks_ask (EmbPerfStacks *self, const EmbPerfProcess *process, guint32 chain);

/* Asks for the chain in each row to be replaced by its stack. The actors have their processes. */
void emb_perf_stacks_ask_spell (EmbPerfStacks *self, const EmbSampleSpell *spell);

/* Ends the round, and counts the stacks that the kernel cut off. Returns a row with the stack of each chain
 * that was asked for alone. The next round overwrites those rows. */
const EmbSampleRow *emb_perf_stacks_resolve (EmbPerfStacks *self);
