/* Call chains as recorded, each kept once until the address space of its time is known.
 *
 * Chains share their outer parts: a chain is its innermost step and the chain of its callers. A chain is
 * known by a 64-bit hash alone, of its steps or of its bytes in a record, which any thread can compute; that
 * two of a million collide has odds of one in 37 million. */
#pragma once

#include "base/emb-map.h"
#include "perf/emb-perf-sample.h"

/* The kind of a step is the EmbPerfMode of its address, or one of these. All but the first stand outermost.
 */
enum
{
  EMB_STEP_LEAF = EMB_PERF_MISC_MODE + 1, /* added to the mode of the sample's own address */
  EMB_STEP_CUT_BY_KERNEL = 2 * EMB_STEP_LEAF,
  EMB_STEP_CUT_UNWINDING,
  EMB_STEP_DEFERRED, /* the address is a key for emb_perf_chains_find_deferred() */
};

typedef struct __attribute__ ((packed))
{
  guint64 address; /* of a caller: within the call */
  guint32 callers; /* once it is interned */
  guint8 kind;
} EmbPerfStep;

/* Innermost first. */
typedef EMB_COLUMN (EmbPerfStep) EmbPerfSteps;

/* A zeroed one is empty. */
typedef struct
{
  EmbPerfSteps steps; /* by chain; 0 is the empty one */

  /*< private >*/
  EmbMap ids;        /* by hash */
  EmbMap sample_ids; /* by the hashes of raw chains with a leaf */
  EmbMap deferred;
  EmbColumn64 hashes;
  EmbPerfSteps scratch;
} EmbPerfChains;

void emb_perf_chains_clear (EmbPerfChains *self);

/* A sample's chain, before it is taken apart. */
typedef struct
{
  EmbPerfStep leaf; /* its kind is 0 if there is none */
  EmbPerfMode mode; /* of the leaf */
  EmbCursor callers;
  guint n_skipped; /* addresses before those */
  guint64 callers_hash;
  guint64 hash;
} EmbPerfRawChain;

/* @mode is what the record says. Safe on any thread. */
void emb_perf_raw_chain_read (EmbPerfRawChain *self, const EmbPerfAttr *attr, const EmbPerfSample *sample,
                              EmbPerfMode mode);

guint32 emb_perf_chains_intern_raw (EmbPerfChains *self, const EmbPerfRawChain *raw, const EmbPerfAttr *attr,
                                    const EmbPerfSample *sample);

/* Interns a raw chain with a leaf, given only these of its members. Returns 0 if its callers are new. */
guint32 emb_perf_chains_intern_leaf (EmbPerfChains *self, guint64 hash, guint64 callers_hash,
                                     EmbPerfStep leaf);

/* Appends the steps of @chain, with unwound @addresses in place of its callers in user space. The first is a
 * pc, and left out for a sample in user @mode. */
void emb_perf_steps_add_unwound (EmbPerfSteps *steps, const EmbPerfChains *chains, guint32 chain,
                                 EmbPerfMode mode, const EmbColumn64 *addresses, gboolean is_truncated);

guint64 emb_perf_steps_hash (const EmbPerfStep *steps, gsize n_steps);

/* Returns 0 for a chain that is not there. */
static inline guint32
emb_perf_chains_find (const EmbPerfChains *self, guint64 hash)
{
  return emb_map_get (&self->ids, hash);
}

static inline G_ALWAYS_INLINE void
emb_perf_chains_prefetch_leaf (const EmbPerfChains *self, guint64 hash, guint64 callers_hash)
{
  emb_map_prefetch (&self->sample_ids, hash);
  emb_map_prefetch (&self->ids, callers_hash);
}

guint32 emb_perf_chains_intern (EmbPerfChains *self, const EmbPerfStep *steps, gsize n_steps);

/* Saves memory once few chains are to come. Those that do are kept a second time. */
void emb_perf_chains_forget_hashes (EmbPerfChains *self);

/* The user-space part of a chain may come later in a record of its own, announced by a cookie. */
void emb_perf_chains_add_deferred (EmbPerfChains *self, const EmbPerfAttr *attr, gint32 tid, guint64 cookie,
                                   EmbCursor words);
guint32 emb_perf_chains_find_deferred (const EmbPerfChains *self, guint64 key);
