/* Makes the model's stacks of the addresses in stack records. A trace has the same few over and over. */
#pragma once

#include "model/emb-builder.h"

typedef enum
{
  EMB_TRACE_STACK_KERNEL,
  EMB_TRACE_STACK_USER,
  EMB_N_TRACE_STACK_KINDS
} EmbTraceStackKind;

/* Return addresses, leaf first. A zeroed one has none. */
typedef struct
{
  EmbCursor bytes;
  guint long_size;
} EmbTraceCallers;

typedef struct
{
  EmbBuilder *builder;
  guint32 kernel; /* its binary */

  /*< private >*/
  guint64 seed;
  EmbMap known; /* stacks, by a hash of their callers */
  EmbColumn32 frames;
} EmbTraceStacks;

void emb_trace_stacks_init (EmbTraceStacks *self, EmbBuilder *builder);
void emb_trace_stacks_clear (EmbTraceStacks *self);

/* @depth may be NULL. The result has no bytes unless it has an address. */
EmbTraceCallers emb_trace_callers_read (const EmbFormat *format, const EmbField *callers,
                                        const EmbField *depth, EmbCursor payload);

guint32 emb_trace_stacks_intern (EmbTraceStacks *self,
                                 const EmbTraceCallers callers[EMB_N_TRACE_STACK_KINDS]);
