/* Turns machine code into instructions, for x86-64, i386 and aarch64. */
#pragma once

#include <glib.h>

typedef enum
{
  EMB_FLOW_ON,
  EMB_FLOW_JUMP,
  EMB_FLOW_CALL,
} EmbFlow;

typedef struct
{
  guint size; /* at least 1 */
  EmbFlow flow;
  guint64 target; /* of a direct jump or call; otherwise 0 */
  guint64 slot;   /* where an indirect one finds its target, if that is fixed; otherwise 0 */
  char text[200]; /* for bytes that are not understood, a directive with their values */
} EmbDecoded;

typedef struct EmbDisassembler EmbDisassembler;

/* @machine is as in an ELF header. Returns NULL for other processors. */
EmbDisassembler *emb_disassembler_new (guint machine);
void emb_disassembler_free (EmbDisassembler *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbDisassembler, emb_disassembler_free)

/* Decodes the first instruction of @code, which is not empty. */
EmbDecoded emb_disassemble (EmbDisassembler *self, const guint8 *code, gsize size, guint64 address);
