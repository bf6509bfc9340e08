#include "ftrace/emb-trace-stacks.h"

#include "base/emb-hash.h"
#include "base/emb-limits.h"

void
emb_trace_stacks_init (EmbTraceStacks *self, EmbBuilder *builder)
{
  EmbBinary kernel = { emb_pool_intern (builder->model->pool, "[kernel.kallsyms]"),
                       .kind = EMB_BINARY_KERNEL };

  *self = (EmbTraceStacks){ builder, emb_builder_add_binary (builder, kernel), emb_make_seed () };
}

void
emb_trace_stacks_clear (EmbTraceStacks *self)
{
  emb_map_clear (&self->known);
  emb_column_clear (&self->frames);
}

/* Returns 0 at the end. */
static guint64
take_address (EmbTraceCallers *self)
{
  guint64 address = self->bytes.left > 0 ? emb_cursor_uint (&self->bytes, self->long_size) : 0;

  return address != 0 && address != G_MAXUINT64 >> (64 - 8 * self->long_size) ? address : 0;
}

EmbTraceCallers
emb_trace_callers_read (const EmbFormat *format, const EmbField *callers, const EmbField *depth,
                        EmbCursor payload)
{
  guint64 n = EMB_MAX_STACK_DEPTH;
  EmbTraceCallers self, rest;

  /* The field is declared with eight entries, and holds as many as `size` says. */
  emb_field_get_number (depth, payload, &n);
  emb_cursor_skip (&payload, callers->offset);
  payload.left = MIN (payload.left, MIN (n, EMB_MAX_STACK_DEPTH) * format->long_size);
  self = rest = (EmbTraceCallers){ payload, format->long_size };
  return take_address (&rest) != 0 ? self : (EmbTraceCallers){ 0 };
}

static guint32
add_stack (EmbTraceStacks *self, const EmbTraceCallers *callers)
{
  guint32 stack = 0;

  for (guint kind = 0; kind < EMB_N_TRACE_STACK_KINDS; kind++)
    {
      EmbTraceCallers rest = callers[kind];
      guint32 binary = kind == EMB_TRACE_STACK_KERNEL ? self->kernel : 0;

      for (guint64 address; (address = take_address (&rest)) != 0;)
        emb_column_append (&self->frames, emb_builder_intern_frame (self->builder, binary, address - 1));
    }
  for (; self->frames.len > 0; self->frames.len--)
    stack = emb_builder_intern_stack (self->builder, stack, emb_column_last (&self->frames));
  return stack;
}

guint32
emb_trace_stacks_intern (EmbTraceStacks *self, const EmbTraceCallers callers[EMB_N_TRACE_STACK_KINDS])
{
  guint64 hash = self->seed;
  guint32 stack;

  if (callers[EMB_TRACE_STACK_KERNEL].bytes.left + callers[EMB_TRACE_STACK_USER].bytes.left == 0)
    return 0;
  for (guint kind = 0; kind < EMB_N_TRACE_STACK_KINDS; kind++)
    hash = emb_hash_bytes (hash, callers[kind].bytes);
  stack = emb_map_get (&self->known, hash);
  if (stack == 0)
    emb_map_set (&self->known, hash, stack = add_stack (self, callers));
  return stack;
}
