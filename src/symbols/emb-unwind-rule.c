#include "symbols/emb-unwind-rule.h"

#include <dwarf.h>

#include "base/emb-column.h"

#define MAX_OPERANDS 16
#define CFA_TARGET 255

/* The DWARF operations for the frame address and for each saved register, in a row. */
typedef struct
{
  guint64 number, offset;
  guint8 code;
  guint8 target;  /* a register, or CFA_TARGET */
  guint8 is_last; /* of its target */
} Operation;

/* Nearly all rules say no more than this: the frame address is a register plus a constant, and each saved
 * register is, or lies at, that plus a constant. */
typedef struct
{
  gint16 offset;
  guint8 target;
  guint8 is_value;
} Save;

typedef struct
{
  EmbUnwindRule parent;
  guint8 is_root;
  guint8 is_simple;
  guint8 return_register;
  guint8 cfa_register; /* of a simple one */
  gint32 cfa_offset;
  guint32 n_items;
  guint64 items[]; /* saves, or operations */
} Rule;

typedef EMB_COLUMN (Operation) Operations;

static void
add_operations (Operations *all, guint target, const Dwarf_Op *operations, gsize n)
{
  for (gsize i = 0; i < n; i++)
    emb_column_append (all, (Operation){ operations[i].number, operations[i].number2, operations[i].atom,
                                         target, i + 1 == n });
}

/* Reads one register's operations from @at on. Returns those of the next, or NULL if they are not simple. */
static const Operation *
read_save (const Operation *at, Save *save)
{
  *save = (Save){ .target = at->target };
  if (at->code != DW_OP_call_frame_cfa)
    return NULL;
  if (!at->is_last && at[1].code == DW_OP_plus_uconst && (gint64) at[1].number == (gint16) at[1].number)
    save->offset = (gint16) (++at)->number;
  if (!at->is_last && at[1].code == DW_OP_stack_value)
    {
      save->is_value = TRUE;
      at++;
    }
  return at->is_last ? at + 1 : NULL;
}

/* Takes @rule, and may return it. */
static Rule *
simplify (Rule *rule)
{
  const Operation *cfa = (const Operation *) rule->items, *at = cfa + 1, *end = cfa + rule->n_items;
  Save saves[EMB_N_REGISTERS];
  guint n = 0;

  if (cfa->code != DW_OP_bregx || !cfa->is_last || cfa->number >= EMB_N_REGISTERS
      || (gint64) cfa->offset != (gint32) cfa->offset)
    return rule;
  while (at < end)
    if ((at = read_save (at, &saves[n++])) == NULL)
      return rule;

  rule->is_simple = TRUE;
  rule->cfa_register = cfa->number;
  rule->cfa_offset = (gint32) cfa->offset;
  rule->n_items = n;
  memcpy (rule->items, saves, n * sizeof (Save));
  return g_realloc (rule, sizeof *rule + n * sizeof (Save));
}

EmbUnwindRule *
emb_unwind_rule_new (Dwarf_CFI *cfi, guint64 address)
{
  g_autofree Dwarf_Frame *frame = NULL;
  Operations all = { 0 };
  Dwarf_Op scratch[3], *operations;
  Rule *self;
  bool is_signal_frame, is_root = false;
  int return_register;
  gsize n;

  if (dwarf_cfi_addrframe (cfi, address, &frame) != 0 || dwarf_frame_cfa (frame, &operations, &n) != 0
      || n == 0)
    return NULL;
  return_register = dwarf_frame_info (frame, NULL, NULL, &is_signal_frame);
  if (return_register < 0 || return_register >= EMB_N_REGISTERS)
    return NULL;

  add_operations (&all, CFA_TARGET, operations, n);
  for (int i = 0; i < EMB_N_REGISTERS; i++)
    if (dwarf_frame_register (frame, i, scratch, &operations, &n) == 0)
      {
        /* Other registers that are called undefined are left as they are: some libdw says so of rbx by
         * mistake. */
        is_root |= i == return_register && n == 0 && operations != NULL;
        add_operations (&all, i, operations, n);
      }

  self = g_malloc (sizeof *self + all.len * sizeof (Operation));
  *self = (Rule){ { is_signal_frame }, is_root, .return_register = return_register, .n_items = all.len };
  memcpy (self->items, all.at, all.len * sizeof (Operation));
  emb_column_clear (&all);
  return &simplify (self)->parent;
}

EmbUnwindResult
emb_stack_copy_read (const EmbStackCopy *self, guint64 address, guint64 *value)
{
  if (address < self->address)
    return EMB_UNWIND_STUCK;
  if (self->bytes.left < 8 || address - self->address > self->bytes.left - 8)
    return EMB_UNWIND_COPY_ENDED;
  *value = emb_load (self->bytes.at + (address - self->address), 8, self->bytes.big_endian);
  return EMB_UNWIND_OK;
}

typedef struct
{
  const EmbStackCopy *stack;
  const EmbRegisters *registers;
  guint64 cfa;
  guint64 operands[MAX_OPERANDS];
  guint n_operands;
  gboolean is_value; /* the result is not an address to read from */
} Machine;

static EmbUnwindResult
push (Machine *self, guint64 value)
{
  if (self->n_operands == MAX_OPERANDS)
    return EMB_UNWIND_STUCK;
  self->operands[self->n_operands++] = value;
  return EMB_UNWIND_OK;
}

static EmbUnwindResult
push_register (Machine *self, guint64 number, guint64 offset)
{
  return number < EMB_N_REGISTERS && (self->registers->known >> number & 1) != 0
             ? push (self, self->registers->values[number] + offset)
             : EMB_UNWIND_STUCK;
}

/* What PLT stubs, signal trampolines, realigned stacks and hand-written code use. */
static EmbUnwindResult
combine (guint code, guint64 *a, guint64 b)
{
  switch (code)
    {
    case DW_OP_plus:
      *a += b;
      break;
    case DW_OP_minus:
      *a -= b;
      break;
    case DW_OP_mul:
      *a *= b;
      break;
    case DW_OP_and:
      *a &= b;
      break;
    case DW_OP_or:
      *a |= b;
      break;
    case DW_OP_shl:
      *a <<= b & 63;
      break;
    case DW_OP_ge:
      *a = (gint64) *a >= (gint64) b;
      break;
    case DW_OP_drop:
      break;
    default:
      return EMB_UNWIND_STUCK;
    }
  return EMB_UNWIND_OK;
}

static EmbUnwindResult
perform (Machine *self, const Operation *operation)
{
  guint code = operation->code;
  guint64 *top = self->n_operands > 0 ? &self->operands[self->n_operands - 1] : NULL;

  self->is_value = code == DW_OP_stack_value || code == DW_OP_regx;
  if (code == DW_OP_call_frame_cfa)
    return push (self, self->cfa);
  if (code == DW_OP_bregx || code == DW_OP_regx)
    return push_register (self, operation->number, code == DW_OP_bregx ? operation->offset : 0);
  if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
    return push_register (self, code - DW_OP_breg0, operation->number);
  if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
    return push (self, code - DW_OP_lit0);
  if (code >= DW_OP_const1u && code <= DW_OP_consts)
    return push (self, operation->number);

  if (top == NULL)
    return EMB_UNWIND_STUCK;
  if (code == DW_OP_plus_uconst)
    *top += operation->number;
  if (code == DW_OP_plus_uconst || code == DW_OP_stack_value)
    return EMB_UNWIND_OK;
  if (code == DW_OP_deref)
    return emb_stack_copy_read (self->stack, *top, top);
  return --self->n_operands > 0 ? combine (code, top - 1, *top) : EMB_UNWIND_STUCK;
}

static inline void
restore (EmbRegisters *registers, guint target, guint64 value, gboolean is_known)
{
  registers->values[target] = value;
  registers->known = is_known ? registers->known | 1U << target : registers->known & ~(1U << target);
}

static EmbUnwindResult
apply_simple (const Rule *self, const EmbStackCopy *stack, guint sp, EmbRegisters *registers)
{
  const Save *saves = (const Save *) self->items;
  guint64 cfa = registers->values[self->cfa_register] + self->cfa_offset;

  if ((registers->known >> self->cfa_register & 1) == 0)
    return EMB_UNWIND_STUCK;
  registers->values[sp] = cfa;
  for (const Save *save = saves; save < saves + self->n_items; save++)
    {
      guint64 value = cfa + save->offset;
      EmbUnwindResult result = EMB_UNWIND_OK;

      if (!save->is_value && value < stack->address)
        value = registers->values[save->target];
      else if (!save->is_value)
        result = emb_stack_copy_read (stack, value, &value);
      if (result != EMB_UNWIND_OK && save->target == self->return_register)
        return result;
      restore (registers, save->target, value, result == EMB_UNWIND_OK);
    }
  return EMB_UNWIND_OK;
}

static G_NO_INLINE EmbUnwindResult
apply_operations (const Rule *self, const EmbStackCopy *stack, guint sp, EmbRegisters *registers)
{
  const Operation *operations = (const Operation *) self->items;
  const EmbRegisters callee = *registers;
  Machine machine = { stack, .registers = &callee };
  EmbUnwindResult result = EMB_UNWIND_OK;

  for (const Operation *operation = operations; operation < operations + self->n_items; operation++)
    {
      guint target = operation->target;
      guint64 value;

      if (result == EMB_UNWIND_OK)
        result = perform (&machine, operation);
      if (!operation->is_last)
        continue;

      value = machine.n_operands > 0 ? machine.operands[machine.n_operands - 1] : 0;
      if (result == EMB_UNWIND_OK && target != CFA_TARGET && !machine.is_value)
        {
          /* An epilogue restores a register before its rule says so. The slot is then below the stack
           * pointer. */
          if (value < stack->address)
            value = callee.values[target];
          else
            result = emb_stack_copy_read (stack, value, &value);
        }
      if (result != EMB_UNWIND_OK && (target == CFA_TARGET || target == self->return_register))
        return result;

      if (target == CFA_TARGET)
        machine.cfa = registers->values[sp] = value;
      else
        restore (registers, target, value, result == EMB_UNWIND_OK);
      machine.n_operands = 0;
      result = EMB_UNWIND_OK;
    }
  return EMB_UNWIND_OK;
}

EmbUnwindResult
emb_unwind_rule_apply (const EmbUnwindRule *rule, const EmbStackCopy *stack, guint sp,
                       EmbRegisters *registers, guint64 *pc)
{
  const Rule *self = (const Rule *) rule;
  EmbUnwindResult result = self->is_root     ? EMB_UNWIND_ROOT
                           : self->is_simple ? apply_simple (self, stack, sp, registers)
                                             : apply_operations (self, stack, sp, registers);

  if (result != EMB_UNWIND_OK)
    return result;
  *pc = registers->values[self->return_register];
  return (registers->known >> self->return_register & 1) != 0 ? EMB_UNWIND_OK : EMB_UNWIND_STUCK;
}
