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

/* The thread must have entered the chains' ids. */
guint32 emb_perf_callchain_intern (const EmbPerfCallchain *self, EmbPerfChainer *chainer);

/* Appends the steps of @chain, with unwound @addresses in place of its callers in user space. The first is a
 * pc, and left out for a sample in user @mode. */
void emb_perf_steps_add_unwound (EmbPerfSteps *steps, const EmbPerfChains *chains, guint32 chain,
                                 EmbPerfMode mode, const EmbColumn64 *addresses, gboolean is_truncated);

/* The user-space part of a chain may come later in a record of its own, announced by a cookie. */
void emb_perf_callchain_add_deferred (EmbPerfChainer *chainer, const EmbPerfAttr *attr, gint32 tid,
                                      guint64 cookie, EmbCursor words);
