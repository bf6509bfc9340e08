/* Makes chains of the addresses that records give. */
#pragma once

#include "perf/emb-perf-chains.h"
#include "perf/emb-perf-sample.h"

/* A sample's chain, before it is taken apart. It borrows from the record. */
typedef struct
{
  EmbPerfStep leaf; /* its kind is 0 if there is none */
  EmbPerfMode mode; /* of the leaf */
  guint64 callers_hash;
  guint64 hash;

  /*< private >*/
  EmbCursor callers;
  EmbCursor branches;
  guint n_skipped; /* addresses before the callers */
  guint max_stack;
  gint32 tid;
} EmbPerfCallchain;

/* @mode is what the record says. */
void emb_perf_callchain_read (EmbPerfCallchain *self, const EmbPerfAttr *attr, const EmbPerfSample *sample,
                              EmbPerfMode mode);

/* For these three, the thread must have entered the chains' ids. */

static inline G_ALWAYS_INLINE void
emb_perf_callchain_prefetch (const EmbPerfCallchain *self, const EmbPerfChains *chains)
{
  emb_shared_map_prefetch (&chains->ids, self->hash);
}

/* Returns 0 if it may be new, and then prefetches what interning it needs. */
static inline G_ALWAYS_INLINE guint32
emb_perf_callchain_find (const EmbPerfCallchain *self, const EmbPerfChains *chains)
{
  guint32 id = self->leaf.kind != 0 ? emb_shared_map_get (&chains->ids, self->hash) : 0;

  if (id == 0)
    emb_shared_map_prefetch (&chains->ids, self->callers_hash);
  return id;
}
guint32 emb_perf_callchain_intern (const EmbPerfCallchain *self, EmbPerfChainer *chainer);

/* Appends the steps of @chain, with unwound @addresses in place of its callers in user space. The first is a
 * pc, and left out for a sample in user @mode. */
void emb_perf_steps_add_unwound (EmbPerfSteps *steps, const EmbPerfChains *chains, guint32 chain,
                                 EmbPerfMode mode, const EmbColumn64 *addresses, gboolean is_truncated);

/* The user-space part of a chain may come later in a record of its own, announced by a cookie. */
void emb_perf_callchain_add_deferred (EmbPerfChainer *chainer, const EmbPerfAttr *attr, gint32 tid,
                                      guint64 cookie, EmbCursor words);
