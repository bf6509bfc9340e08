/* The binaries that the stacks pass through, and how well each could be named. */
#pragma once

#include "model/emb-model.h"

typedef struct
{
  guint64 n_samples; /* that fell in it */
  double share;
  double unnamed_share; /* also of all samples */
  guint32 binary;
} EmbBinaryUse;

typedef EMB_COLUMN (EmbBinaryUse) EmbBinaryUses;

/* Those whose names were looked for; the busiest first. Trace events, which all lie in the kernel, count only
 * where nothing was sampled. */
EmbBinaryUses emb_binary_uses (const EmbModel *model);

static inline void
emb_binary_uses_clear (EmbBinaryUses *self)
{
  emb_column_clear (self);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbBinaryUses, emb_binary_uses_clear)

const char *emb_binary_get_label (const EmbBinary *self);

/* Each is NULL if there is nothing to say. */
const char *emb_binary_get_problem (const EmbBinary *self);
const char *emb_binary_get_remedy (const EmbBinary *self);

/* Where its names came from, or why there are none. */
char *emb_binary_describe (const EmbBinary *self);
