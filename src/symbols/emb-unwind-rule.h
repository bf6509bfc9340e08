/* How to get from a function's registers to its caller's, at one address. */
#pragma once

#include <elfutils/libdw.h>

#include "base/emb-cursor.h"

/* By their DWARF numbers: x86-64 has 17 with the return address, and aarch64 has 32. */
#define EMB_N_REGISTERS 32

typedef struct
{
  guint64 values[EMB_N_REGISTERS];
  guint32 known; /* a bit for each */
} EmbRegisters;

/* The copy of a thread's stack that came with a sample. */
typedef struct
{
  guint64 address;
  EmbCursor bytes;
} EmbStackCopy;

typedef enum
{
  EMB_UNWIND_OK,
  EMB_UNWIND_ROOT, /* there is no caller */
  EMB_UNWIND_COPY_ENDED,
  EMB_UNWIND_STUCK, /* no rule, or one that cannot be followed */
} EmbUnwindResult;

typedef struct
{
  gboolean is_signal_frame; /* the caller was interrupted by a signal, so that its pc is no return address */
} EmbUnwindRule;

/* Returns NULL if @cfi, which may be NULL, has none for @address. Free it with g_free(). */
EmbUnwindRule *emb_unwind_rule_new (Dwarf_CFI *cfi, guint64 address);

/* Changes @registers and @pc to the caller's. @sp is the number of the stack pointer. */
EmbUnwindResult emb_unwind_rule_apply (const EmbUnwindRule *self, const EmbStackCopy *stack, guint sp,
                                       EmbRegisters *registers, guint64 *pc);

EmbUnwindResult emb_stack_copy_read (const EmbStackCopy *self, guint64 address, guint64 *value);
