/* Call chains as recorded, each kept once until the address space of its time is known.
 *
 * A chain here holds only the callers: most samples differ in their leaf alone. */
#pragma once

#include "base/emb-map.h"
#include "perf/emb-perf-sample.h"

typedef enum
{
  EMB_CHAIN_WHOLE,
  EMB_CHAIN_CUT_BY_KERNEL,
  EMB_CHAIN_CUT_UNWINDING
} EmbChainEnd;

typedef struct
{
  gsize start; /* in `words` */
  guint32 n_words;
  guint8 mode; /* the EmbPerfMode of the addresses before the first context entry */
  guint8 end;  /* EmbChainEnd */
} EmbPerfChain;

/* A zeroed one is empty. */
typedef struct
{
  EMB_COLUMN (EmbPerfChain) chains; /* 0 is the chain without callers */
  EmbColumn64 words;

  /*< private >*/
  EmbMap ids; /* by hash */
  EmbMap deferred;
} EmbPerfChains;

void emb_perf_chains_clear (EmbPerfChains *self);

/* @mode is that of the sample's ip. Should the sample lack either, they are filled in from its chain. */
guint32 emb_perf_chains_intern (EmbPerfChains *self, const EmbPerfAttr *attr, EmbPerfSample *sample,
                                EmbPerfMode *mode);

/* Puts unwound @addresses in place of the chain's user-space part. The first is a pc, and left out if it is
 * the leaf of a sample in user @mode. */
guint32 emb_perf_chains_add_unwound (EmbPerfChains *self, guint32 chain, EmbPerfMode mode,
                                     const guint64 *addresses, gsize n_addresses, gboolean is_truncated);

/* The user-space part of a chain may come later in a record of its own, announced by a cookie. */
void emb_perf_chains_add_deferred (EmbPerfChains *self, const EmbPerfAttr *attr, gint32 tid, guint64 cookie,
                                   EmbCursor words);
guint32 emb_perf_chains_find_deferred (const EmbPerfChains *self, gint32 tid, guint64 cookie);

EmbPerfMode emb_perf_context_get_mode (guint64 context);
