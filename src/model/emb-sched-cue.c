#include "model/emb-sched-cue.h"

/* The byte that follows a payload's event id. */
#define FLAGS_OFFSET 2
#define FLAG_HARD_INTERRUPT 0x08
#define FLAG_SOFT_INTERRUPT 0x10
#define FLAG_NMI 0x40

#define FLAG_CLONE_THREAD 0x10000

static const struct
{
  const char *pattern;
  EmbSchedRole role;
  guint detail;
  const char *fields[3];
} roles[] = {
  { "sched_switch", EMB_SCHED_SWITCH, 0, { "prev_pid", "next_pid", "prev_state" } },
  { "sched_waking", EMB_SCHED_WAKE, EMB_WAKE_BEGINS, { "pid", "target_cpu" } },
  { "sched_wakeup", EMB_SCHED_WAKE, EMB_WAKE_ENDS, { "pid", "target_cpu", "success" } },
  { "sched_wakeup_new", EMB_SCHED_WAKE, EMB_WAKE_NEW, { "pid", "target_cpu" } },
  { "sched_stat_runtime", EMB_SCHED_RUNTIME, 0, { "pid", "runtime" } },
  { "sched_process_fork", EMB_SCHED_FORK, 0, { "child_pid" } },
  { "task_newtask", EMB_SCHED_FORK, 0, { "pid", "clone_flags" } },
  { "sched_process_exec", EMB_SCHED_EXEC },
  { "sched_process_exit", EMB_SCHED_EXIT },
  { "softirq_entry", EMB_SCHED_ENTER, EMB_NESTING_SOFT, { "vec" } },
  { "softirq_exit", EMB_SCHED_LEAVE, EMB_NESTING_SOFT },
  { "irq_handler_entry", EMB_SCHED_ENTER, EMB_NESTING_HARD, { "name" } },
  { "irq_handler_exit", EMB_SCHED_LEAVE, EMB_NESTING_HARD },
  { "local_timer_entry", EMB_SCHED_ENTER, EMB_NESTING_HARD },
  { "local_timer_exit", EMB_SCHED_LEAVE, EMB_NESTING_HARD },
  { "call_function*_entry", EMB_SCHED_ENTER, EMB_NESTING_HARD },
  { "call_function*_exit", EMB_SCHED_LEAVE, EMB_NESTING_HARD },
  { "irq_work_entry", EMB_SCHED_ENTER, EMB_NESTING_HARD },
  { "irq_work_exit", EMB_SCHED_LEAVE, EMB_NESTING_HARD },
  { "ipi_entry", EMB_SCHED_ENTER, EMB_NESTING_HARD },
  { "ipi_exit", EMB_SCHED_LEAVE, EMB_NESTING_HARD },
  { "hrtimer_expire_entry", EMB_SCHED_ENTER, EMB_NESTING_TIMER },
  { "hrtimer_expire_exit", EMB_SCHED_LEAVE, EMB_NESTING_TIMER },
};

static gboolean
is_named (const char *full_name, const char *name)
{
  return g_str_has_prefix (full_name, name) && strchr (":/", full_name[strlen (name)]) != NULL;
}

/* @letters are those of a state, as the kernel would print them. */
static EmbParting
parse_parting (const EmbFormat *format, const char *letters)
{
  EmbParting self = { EMB_STATE_SLEEPING };

  if (!g_ascii_isalpha (letters[0]))
    return self;

  /* Old kernels write an idle kernel thread as D|N. trace-cmd's own wording has W for I, and x for P. */
  self.letter = letters[0];
  if (strpbrk (letters, "R+") != NULL)
    self.letter = 'R';
  else if (strchr (letters, 'N') != NULL || g_str_equal (letters, "W"))
    self.letter = 'I';
  self.is_exit = strchr (format->is_text ? "XZ" : "XZx", self.letter) != NULL;
  if (self.letter == 'R')
    self.state = EMB_STATE_RUNNABLE;
  else if (self.letter == 'D')
    self.state = EMB_STATE_BLOCKED;
  return self;
}

static EmbParting
decode_parting (const EmbFormat *format, guint bits)
{
  char letters[EMB_N_STATE_BITS + 1] = "R";

  for (guint bit = 0, n = 0; bit < EMB_N_STATE_BITS; bit++)
    if ((bits >> bit & 1) != 0)
      letters[n++] = format->state_letters[bit];
  return parse_parting (format, letters);
}

EmbSchedReader
emb_sched_reader (const EmbEventType *type)
{
  const char *name = type->name != NULL ? type->name : "";
  EmbSchedReader self = { EMB_SCHED_OTHER, .format = type->format };

  if (is_named (name, "context-switches") || is_named (name, "cs"))
    self.role = EMB_SCHED_SWITCH_SAMPLE;
  for (guint i = 0; self.format != NULL && i < G_N_ELEMENTS (roles); i++)
    if (g_pattern_match_simple (roles[i].pattern, self.format->name))
      {
        self.role = roles[i].role;
        self.detail = roles[i].detail;
        for (guint j = 0; j < G_N_ELEMENTS (self.fields) && roles[i].fields[j] != NULL; j++)
          self.fields[j] = emb_format_find_field (self.format, roles[i].fields[j]);
      }
  for (guint i = 0; self.role == EMB_SCHED_SWITCH && i < G_N_ELEMENTS (self.partings); i++)
    self.partings[i] = decode_parting (self.format, 1U << i >> 1);
  return self;
}

static inline G_ALWAYS_INLINE guint64
read_number (const EmbField *field, const EmbCursor *payload, guint64 fallback)
{
  emb_field_get_number (field, *payload, &fallback);
  return fallback;
}

static EmbWakerKind
read_context (const EmbSchedReader *reader, const EmbCursor *payload)
{
  guint8 flags;

  if (reader->format->is_text || payload->left <= FLAGS_OFFSET)
    return EMB_WAKER_UNKNOWN;
  flags = payload->at[FLAGS_OFFSET];
  if ((flags & (FLAG_HARD_INTERRUPT | FLAG_NMI)) != 0)
    return EMB_WAKER_HARD_INTERRUPT;
  return (flags & FLAG_SOFT_INTERRUPT) != 0 ? EMB_WAKER_SOFT_INTERRUPT : EMB_WAKER_TASK;
}

/* The flags are worded in hex, without "0x". */
static gboolean
is_new_thread (const EmbField *field, EmbCursor payload)
{
  guint64 flags = 0;

  if (field->place == EMB_FIELD_WORDED)
    {
      g_autofree char *text = emb_cursor_dup_text (emb_field_get_bytes (field, payload));

      flags = g_ascii_strtoull (text, NULL, 16);
    }
  else
    emb_field_get_number (field, payload, &flags);
  return (flags & FLAG_CLONE_THREAD) != 0;
}

static G_NO_INLINE EmbParting
read_worded_parting (const EmbSchedReader *reader, const EmbCursor *payload)
{
  g_autofree char *letters = emb_cursor_dup_text (emb_field_get_bytes (reader->fields[2], *payload));

  return parse_parting (reader->format, letters);
}

static inline EmbParting
read_parting (const EmbSchedReader *reader, const EmbCursor *payload)
{
  guint64 bits;

  if (reader->format->is_text)
    return read_worded_parting (reader, payload);
  if (!emb_field_get_number (reader->fields[2], *payload, &bits))
    return (EmbParting){ EMB_STATE_SLEEPING };
  bits %= 1U << EMB_N_STATE_BITS;
  return (bits & (bits - 1)) == 0 ? reader->partings[__builtin_ffs ((int) bits)]
                                  : decode_parting (reader->format, bits);
}

void
emb_sched_cue_read (EmbSchedCue *self, const EmbSchedReader *reader, const EmbCursor *payload)
{
  const EmbField *const *fields = reader->fields;

  if (reader->role == EMB_SCHED_OTHER || reader->role >= EMB_SCHED_EXEC)
    return;
  self->tid = (gint32) read_number (fields[0], payload, (guint32) EMB_NO_ID);
  if (reader->role == EMB_SCHED_SWITCH)
    {
      self->next_tid = (gint32) read_number (fields[1], payload, (guint32) EMB_NO_ID);
      self->parting = read_parting (reader, payload);
    }
  else if (reader->role == EMB_SCHED_WAKE)
    {
      guint64 target = read_number (fields[1], payload, EMB_NO_CPU);

      self->target_cpu = MIN (target, EMB_NO_CPU);
      self->context = read_context (reader, payload);
      self->has_succeeded = read_number (fields[2], payload, TRUE) != 0;
    }
  else if (reader->role == EMB_SCHED_RUNTIME)
    self->runtime_ns = read_number (fields[1], payload, EMB_NO_NUMBER);
  else if (reader->role == EMB_SCHED_FORK)
    self->is_new_thread = fields[1] != NULL && is_new_thread (fields[1], *payload);
}

void
emb_nesting_blame (EmbNesting self, gint32 tid, EmbWakeUp *waker)
{
  guint32 soft = self.levels[EMB_NESTING_SOFT];
  guint32 hard = self.levels[self.levels[EMB_NESTING_TIMER] != 0 ? EMB_NESTING_TIMER : EMB_NESTING_HARD];

  /* Some texts leave out the flags, and some tools do not fill them in. */
  if (waker->kind == EMB_WAKER_UNKNOWN || (waker->kind == EMB_WAKER_TASK && tid == 0))
    {
      if (soft != 0 && hard == 0)
        waker->kind = EMB_WAKER_SOFT_INTERRUPT;
      else
        waker->kind = hard != 0 || tid == 0 ? EMB_WAKER_HARD_INTERRUPT : EMB_WAKER_TASK;
    }
  if (waker->kind != EMB_WAKER_TASK)
    waker->interrupt = MAX (waker->kind == EMB_WAKER_SOFT_INTERRUPT ? soft : hard, 1) - 1;
}

EmbCursor
emb_sched_read_interrupt (const EmbSchedReader *reader, EmbCursor payload)
{
  const char *name;

  if (reader->detail == EMB_NESTING_SOFT)
    name = emb_soft_interrupt_get_name (read_number (reader->fields[0], &payload, EMB_NO_NUMBER));
  else if (reader->fields[0] != NULL)
    return emb_field_get_bytes (reader->fields[0], payload);
  else
    name = strstr (reader->format->name, "timer") != NULL ? "timer" : "IPI";
  return emb_cursor (name, name != NULL ? strlen (name) : 0, FALSE);
}
