/* Walks the stack copy of a sample. Each thread has an unwinder of its own; the rules behind them are shared.
 */
#pragma once

#include "symbols/emb-images.h"
#include "symbols/emb-space.h"

typedef struct EmbArchitecture EmbArchitecture;

/* A process, as of one sample. An address that the first space lacks is sought in the second. */
typedef struct
{
  const EmbSpace *spaces[2];
  guint64 register_mask; /* perf's */
  EmbCursor registers;
  EmbCursor stack;
} EmbUserState;

typedef struct
{
  guint32 binary;
  guint32 offset;
  const EmbUnwindRule *rule;
} EmbKnownRule;

/* A zeroed one is ready. */
typedef struct
{
  EmbColumn64 addresses; /* it appends to these */

  /*< private >*/
  EmbKnownRule *recent_rules;
  EMB_COLUMN (EmbImage *) images; /* by binary */
} EmbUnwinder;

/* Tells the machine by its name or, if that is NULL, by the registers that perf asked for. Returns NULL for
 * one that cannot be unwound. */
const EmbArchitecture *emb_architecture_find (const char *name, guint64 register_mask);

/* Appends the pc and then, as in a call chain, an address just past each call. */
EmbUnwindResult emb_unwinder_run (EmbUnwinder *self, EmbImages *images, const EmbArchitecture *architecture,
                                  const EmbUserState *state);

void emb_unwinder_clear (EmbUnwinder *self);
