#include "symbols/emb-disassembler.h"

#include <capstone.h>
#include <elf.h>

struct EmbDisassembler
{
  guint machine;
  csh capstone;
  cs_insn *instruction;
};

EmbDisassembler *
emb_disassembler_new (guint machine)
{
  EmbDisassembler self = { machine };
  cs_mode mode = machine == EM_X86_64 ? CS_MODE_64 : machine == EM_386 ? CS_MODE_32 : CS_MODE_ARM;

  if ((machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
      || cs_open (machine == EM_AARCH64 ? CS_ARCH_ARM64 : CS_ARCH_X86, mode, &self.capstone) != CS_ERR_OK)
    return NULL;
  cs_option (self.capstone, CS_OPT_DETAIL, CS_OPT_ON);
  if (machine != EM_AARCH64)
    cs_option (self.capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
  self.instruction = cs_malloc (self.capstone);
  return g_memdup2 (&self, sizeof self);
}

void
emb_disassembler_free (EmbDisassembler *self)
{
  cs_free (self->instruction, 1);
  cs_close (&self->capstone);
  g_free (self);
}

/* Capstone lacks many vector instructions, and one wrong length would garble all that follows. But those with
 * a VEX or EVEX prefix are all built alike. Returns 0 for any other. */
static guint
measure_vector_instruction (const guint8 *code, gsize size)
{
  guint length = code[0] == 0xc5 ? 2 : code[0] == 0xc4 ? 3 : code[0] == 0x62 ? 4 : 0;
  guint map, opcode, mode, base;

  if (length == 0 || size < length + 2)
    return 0;
  map = code[0] == 0xc5 ? 1 : code[1] & 7;
  opcode = code[length++];
  if (map == 1 && opcode == 0x77) /* vzeroupper */
    return length;
  mode = code[length] >> 6;
  base = code[length++] & 7;
  if (mode != 3 && base == 4 && length < size)
    base = code[length++] & 7;
  length += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
  length +=
      map == 3
      || (map == 1 && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 || (opcode >= 0xc4 && opcode <= 0xc6)));
  return length <= size ? length : 0;
}

static EmbDecoded
spell_bytes (const guint8 *code, guint size)
{
  EmbDecoded decoded = { size, .text = ".byte  " };

  for (guint i = 0; i < size; i++)
    {
      gsize length = strlen (decoded.text);

      g_snprintf (decoded.text + length, sizeof decoded.text - length, "%s0x%02x", i > 0 ? "," : " ",
                  code[i]);
    }
  return decoded;
}

static void
find_x86_target (const cs_insn *instruction, EmbDecoded *decoded)
{
  const cs_x86 *detail = &instruction->detail->x86;
  const cs_x86_op *operand = &detail->operands[0];

  if (detail->op_count == 1 && operand->type == X86_OP_IMM)
    decoded->target = operand->imm;
  else if (detail->op_count == 1 && operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
    decoded->slot = instruction->address + instruction->size + operand->mem.disp;
}

static void
find_aarch64_target (const cs_insn *instruction, EmbDecoded *decoded)
{
  const cs_arm64 *detail = &instruction->detail->arm64;

  if (detail->op_count > 0 && detail->operands[detail->op_count - 1].type == ARM64_OP_IMM)
    decoded->target = detail->operands[detail->op_count - 1].imm;
}

static EmbFlow
get_flow (const EmbDisassembler *self)
{
  const cs_insn *instruction = self->instruction;

  if (cs_insn_group (self->capstone, instruction, CS_GRP_CALL)
      || (self->machine == EM_AARCH64
          && (instruction->id == ARM64_INS_BL || instruction->id == ARM64_INS_BLR)))
    return EMB_FLOW_CALL;
  return cs_insn_group (self->capstone, instruction, CS_GRP_JUMP)
                 || cs_insn_group (self->capstone, instruction, CS_GRP_BRANCH_RELATIVE)
             ? EMB_FLOW_JUMP
             : EMB_FLOW_ON;
}

EmbDecoded
emb_disassemble (EmbDisassembler *self, const guint8 *code, gsize size, guint64 address)
{
  const cs_insn *instruction = self->instruction;
  guint known_size = self->machine == EM_AARCH64  ? MIN (size, 4)
                     : self->machine == EM_X86_64 ? measure_vector_instruction (code, size)
                                                  : 0;
  const guint8 *at = code;
  uint64_t next = address;
  EmbDecoded decoded;

  if (!cs_disasm_iter (self->capstone, &at, &size, &next, self->instruction)
      || (known_size != 0 && instruction->size != known_size))
    return spell_bytes (code, MAX (known_size, 1));

  decoded = (EmbDecoded){ instruction->size, get_flow (self) };
  g_snprintf (decoded.text, sizeof decoded.text, "%-7s %s", instruction->mnemonic, instruction->op_str);
  g_strchomp (decoded.text);
  if (decoded.flow != EMB_FLOW_ON)
    (self->machine == EM_AARCH64 ? find_aarch64_target : find_x86_target) (instruction, &decoded);
  return decoded;
}
