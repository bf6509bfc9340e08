#include "symbols/emb-unwinder.h"

#include "base/emb-limits.h"

#define PC EMB_N_REGISTERS
#define UNUSED (-1)
#define N_PERF_REGISTERS 33
#define X86_RETURN_ADDRESS 16
#define ARM_LINK_REGISTER 30
#define RECENT_RULE_BITS 16

/* Where the kernel leaves the interrupted registers on aarch64, counting from its signal frame. */
#define ARM_SAVED_REGISTERS 312

struct EmbArchitecture
{
  guint sp, fp;
  guint64 address_mask; /* aarch64 signs return addresses in their top bits */
  gint8 from_perf[N_PERF_REGISTERS];
};

static const EmbArchitecture x86_64 = {
  7,
  6,
  G_MAXUINT64,
  { 0, 3,  2,  1,  4,  5,  6,  7,      PC,     UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, 8,
    9, 10, 11, 12, 13, 14, 15, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED },
};

static const EmbArchitecture aarch64 = {
  31,
  29,
  ((guint64) 1 << 48) - 1,
  { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
    17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PC },
};

const EmbArchitecture *
emb_architecture_find (const char *name, guint64 register_mask)
{
  if (name != NULL ? g_str_equal (name, "x86_64") : (register_mask & 0x1ffffffffU) == 0xff0fff)
    return &x86_64;
  if (name != NULL ? g_str_equal (name, "aarch64") || g_str_equal (name, "arm64")
                   : (register_mask & 0x1ffffffffU) == 0x1ffffffffU)
    return &aarch64;
  return NULL;
}

void
emb_unwinder_clear (EmbUnwinder *self)
{
  emb_column_clear (&self->addresses);
  emb_column_clear (&self->images);
  g_clear_pointer (&self->recent_rules, g_free);
}

static EmbImage *
get_image (EmbUnwinder *self, EmbImages *images, guint32 binary)
{
  if (G_UNLIKELY (binary >= self->images.len || self->images.at[binary] == NULL))
    {
      emb_column_pad (&self->images, (gsize) binary + 1);
      self->images.at[binary] = emb_images_get (images, binary);
    }
  return self->images.at[binary];
}

static const EmbMapping *
find_mapping (const EmbUserState *state, guint64 address)
{
  const EmbMapping *mapping = emb_space_find (state->spaces[0], address);

  return mapping != NULL ? mapping : emb_space_find (state->spaces[1], address);
}

/* The unwinder's own cache spares it the binary's lock. */
static const EmbUnwindRule *
find_rule (EmbUnwinder *self, EmbImages *images, const EmbMapping *mapping, guint64 address)
{
  guint64 offset = address - mapping->start + mapping->offset;
  EmbKnownRule *known = &self->recent_rules[emb_pair (mapping->binary, offset) * 0x9e3779b97f4a7c15U
                                            >> (64 - RECENT_RULE_BITS)];

  if (G_UNLIKELY (known->binary != mapping->binary || known->offset != offset))
    *known = (EmbKnownRule){ offset <= G_MAXUINT32 ? mapping->binary : 0, offset,
                             emb_image_find_rule (get_image (self, images, mapping->binary), offset) };
  return known->rule;
}

static EmbUnwindResult
follow_frame_pointer (const EmbArchitecture *architecture, const EmbStackCopy *stack, EmbRegisters *registers,
                      guint64 *pc)
{
  guint64 *fp = &registers->values[architecture->fp], *sp = &registers->values[architecture->sp];
  EmbUnwindResult result;

  if ((registers->known >> architecture->fp & 1) == 0 || *fp < *sp || *fp % 8 != 0 || *fp - *sp > 8 * EMB_MIB)
    return EMB_UNWIND_STUCK;
  *sp = *fp + 16;
  result = emb_stack_copy_read (stack, *fp + 8, pc);
  return result == EMB_UNWIND_OK ? emb_stack_copy_read (stack, *fp, fp) : result;
}

static EmbUnwindResult
leave_arm_signal_frame (const EmbStackCopy *stack, EmbRegisters *registers, guint64 *pc)
{
  guint64 saved = registers->values[aarch64.sp] + ARM_SAVED_REGISTERS;

  for (gsize i = 0; i < EMB_N_REGISTERS; i++)
    emb_stack_copy_read (stack, saved + 8 * i, &registers->values[i]);
  registers->known = G_MAXUINT32;
  return emb_stack_copy_read (stack, saved + (gsize) 8 * PC, pc);
}

/* A stub has no frame: the return address is where the call put it. */
static EmbUnwindResult
leave_stub (const EmbArchitecture *architecture, const EmbStackCopy *stack, EmbRegisters *registers,
            guint64 *pc)
{
  if (architecture == &aarch64)
    {
      *pc = registers->values[ARM_LINK_REGISTER];
      return EMB_UNWIND_OK;
    }
  registers->values[architecture->sp] += 8;
  return emb_stack_copy_read (stack, registers->values[architecture->sp] - 8, pc);
}

static gboolean
read_registers (const EmbArchitecture *architecture, const EmbUserState *state, EmbRegisters *registers,
                guint64 *pc)
{
  EmbCursor values = state->registers;

  for (guint i = 0; i < N_PERF_REGISTERS; i++)
    if (state->register_mask >> i & 1)
      {
        guint64 value = emb_cursor_u64 (&values);
        int number = (int) architecture->from_perf[i];

        if (number == PC)
          *pc = value;
        else if (number != UNUSED)
          {
            registers->values[number] = value;
            registers->known |= 1U << number;
          }
      }
  /* The rules of PLT stubs compute with the pc, under the number of the return address. */
  if (architecture == &x86_64)
    {
      registers->values[X86_RETURN_ADDRESS] = *pc;
      registers->known |= 1U << X86_RETURN_ADDRESS;
    }
  return *pc != 0 && (registers->known >> architecture->sp & 1) != 0;
}

EmbUnwindResult
emb_unwinder_run (EmbUnwinder *self, EmbImages *images, const EmbArchitecture *architecture,
                  const EmbUserState *state)
{
  EmbRegisters registers = { 0 };
  EmbStackCopy stack = { .bytes = state->stack };
  gboolean is_return = FALSE, is_sp_exact = TRUE;
  const EmbMapping *mapping = NULL;
  guint64 pc = 0;

  if (self->recent_rules == NULL)
    self->recent_rules = g_new0 (EmbKnownRule, 1 << RECENT_RULE_BITS);
  if (!read_registers (architecture, state, &registers, &pc))
    return EMB_UNWIND_STUCK;
  stack.address = registers.values[architecture->sp];

  for (guint depth = 0; depth < EMB_MAX_STACK_DEPTH; depth++)
    {
      guint64 callee_sp = registers.values[architecture->sp], callee_pc = pc, offset;
      const EmbUnwindRule *rule;
      const EmbImage *image;
      gboolean is_arm_signal, is_signal;
      EmbUnwindResult result;

      /* A caller is mostly in its callee's binary. */
      if (mapping == NULL || state->spaces[1] != NULL || pc - is_return < mapping->start
          || pc - is_return >= mapping->end)
        mapping = find_mapping (state, pc - is_return);
      if (mapping == NULL && depth > 0)
        return EMB_UNWIND_STUCK;
      offset = mapping != NULL ? pc - mapping->start + mapping->offset : 0;
      rule = mapping != NULL && is_sp_exact ? find_rule (self, images, mapping, pc - is_return) : NULL;
      image = mapping != NULL && (rule == NULL || architecture == &aarch64)
                  ? get_image (self, images, mapping->binary)
                  : NULL;
      is_arm_signal = architecture == &aarch64 && image != NULL && emb_image_is_signal_return (image, offset);
      is_signal = is_arm_signal || (rule != NULL && rule->is_signal_frame);
      /* Nothing called a signal trampoline, or the code that the signal interrupted. */
      emb_column_append (&self->addresses, pc + (depth > 0 && (!is_return || is_signal)));

      if (is_arm_signal)
        result = leave_arm_signal_frame (&stack, &registers, &pc);
      else if (rule != NULL)
        result = emb_unwind_rule_apply (rule, &stack, architecture->sp, &registers, &pc);
      else if (!is_return && image != NULL && emb_image_is_stub (image, offset))
        result = leave_stub (architecture, &stack, &registers, &pc);
      else if (image != NULL && emb_image_is_entry (image, offset))
        result = EMB_UNWIND_ROOT;
      else
        {
          result = follow_frame_pointer (architecture, &stack, &registers, &pc);
          /* On aarch64 the frame pointer may point anywhere in the frame. */
          is_sp_exact = architecture != &aarch64;
        }

      pc &= architecture->address_mask;
      if (result != EMB_UNWIND_OK || pc == 0)
        return result != EMB_UNWIND_OK        ? result
               : rule != NULL || !is_sp_exact ? EMB_UNWIND_ROOT
                                              : EMB_UNWIND_STUCK;
      if (!is_signal
          && (registers.values[architecture->sp] < callee_sp
              || (registers.values[architecture->sp] == callee_sp && (depth > 0 && pc == callee_pc))))
        return EMB_UNWIND_STUCK;
      is_return = !is_signal;
    }
  return EMB_UNWIND_STUCK;
}
