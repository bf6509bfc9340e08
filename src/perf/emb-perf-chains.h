/* Call chains as recorded, each kept once until the address space of its time is known.
 *
 * Chains share their outer parts: a chain is its innermost step and the chain of its callers. A chain is
 * known by a 64-bit hash alone, of its steps or of its bytes in a record; that two of a million collide has
 * odds of one in 37 million.
 *
 * All cores add chains at once, so their ids differ from run to run, and now and then one is kept twice. No
 * id reaches the model. */
#pragma once

#include "base/emb-column.h"
#include "base/emb-map.h"
#include "base/emb-shared-map.h"
#include "perf/emb-perf-format.h"

/* The kind of a step is the EmbPerfMode of its address, or one of these. All but the first stand outermost.
 */
enum
{
  EMB_STEP_LEAF = EMB_PERF_MISC_MODE + 1, /* added to the mode of the sample's own address */
  EMB_STEP_CUT_BY_KERNEL = 2 * EMB_STEP_LEAF,
  EMB_STEP_CUT_UNWINDING,
  EMB_STEP_DEFERRED, /* the address is a key of EmbPerfChains.deferred */
};

typedef struct __attribute__ ((packed))
{
  guint64 address; /* of a caller: within the call */
  guint32 callers; /* once it is interned */
  guint8 kind;
} EmbPerfStep;

/* Innermost first. */
typedef EMB_COLUMN (EmbPerfStep) EmbPerfSteps;

#define EMB_CHAIN_PAGE_BITS 20

typedef struct
{
  EmbSharedMap ids; /* by hash */
  EmbMap deferred;  /* the user-space parts that came in records of their own; for the loading thread */

  /*< private >*/
  GMutex lock;
  guint32 n_ids;                                       /* that have been handed out */
  EmbPerfStep *pages[1 << (32 - EMB_CHAIN_PAGE_BITS)]; /* which never move */
} EmbPerfChains;

/* What one thread at a time adds chains with. Zero it, and set `chains`. */
typedef struct
{
  EmbPerfChains *chains;
  EmbPerfSteps scratch; /* for its user */

  /*< private >*/
  guint32 next_id, end_id;
  guint n_uncounted;
  EmbColumn64 hashes;
} EmbPerfChainer;

EmbPerfChains *emb_perf_chains_new (void);
void emb_perf_chains_free (EmbPerfChains *self);

/* All ids are below this. */
guint32 emb_perf_chains_count (const EmbPerfChains *self);

/* The innermost step. Chain 0 is the empty one, and its step is zeroed. */
static inline EmbPerfStep *
emb_perf_chains_get (const EmbPerfChains *self, guint32 chain)
{
  return &self->pages[chain >> EMB_CHAIN_PAGE_BITS][chain % (1 << EMB_CHAIN_PAGE_BITS)];
}

#define EMB_HASH_OF_NO_STEPS 0xd6e8feb86659fd93U

/* The hash of the chain that begins with @step. */
static inline guint64
emb_perf_hash_step (guint64 callers_hash, const EmbPerfStep *step)
{
  return emb_fold (callers_hash ^ step->address, step->kind);
}

void emb_perf_chainer_clear (EmbPerfChainer *self);

/* For these, the thread must have entered `ids`. */

guint32 emb_perf_chainer_intern (EmbPerfChainer *self, const EmbPerfStep *steps, gsize n_steps);

/* Adds a chain that was not found by its @hash. */
guint32 emb_perf_chainer_add (EmbPerfChainer *self, guint64 hash, guint32 callers, EmbPerfStep step);

/* Lets @chain be found by another @hash too. */
void emb_perf_chainer_alias (EmbPerfChainer *self, guint64 hash, guint32 chain);
