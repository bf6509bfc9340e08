#include "model/emb-cue.h"

#include <math.h>

#define SECTOR_SIZE 512
#define CLOCK_SYNC_PREFIX "trace_event_clock_sync:"
#define CALL_FIELDS "func", "depth", "calltime", "rettime", "duration_ns"
#define REQUEST_FIELDS "dev", "sector", "nr_sector", "rwbs"

static EmbCursor
from_text (const char *text)
{
  return emb_cursor (text, strlen (text), FALSE);
}

static gboolean
skip_prefix (EmbCursor *text, const char *prefix)
{
  if (text->left < strlen (prefix) || memcmp (text->at, prefix, strlen (prefix)) != 0)
    return FALSE;
  emb_cursor_skip (text, strlen (prefix));
  return TRUE;
}

/* Splits off what comes before the first of @separators, and steps over that. */
static EmbCursor
split (EmbCursor *text, const char *separators)
{
  gsize n = 0;
  EmbCursor head;

  while (n < text->left && strchr (separators, text->at[n]) == NULL)
    n++;
  head = emb_cursor_slice (text, n);
  emb_cursor_skip (text, text->left > 0);
  return head;
}

static gboolean
contains (EmbCursor text, const char *part)
{
  return text.left > 0 && memmem (text.at, text.left, part, strlen (part)) != NULL;
}

/* Returns NaN for text that does not begin with a number. */
static double
parse_real (EmbCursor text)
{
  g_autofree char *digits = emb_cursor_dup_text (text);
  char *end;
  double value = g_ascii_strtod (digits, &end);

  return end != digits && isfinite (value) ? value : NAN;
}

static gboolean
parse_integer (EmbCursor text, guint64 *value)
{
  g_autofree char *digits = emb_cursor_dup_text (text);
  char *end;

  *value = g_ascii_strtoull (digits, &end, 10);
  return end != digits;
}

static void
read_hard_interrupt (const EmbCueReader *self, const EmbCursor *payload, EmbCue *cue)
{
  cue->level = EMB_LEVEL_HARD_INTERRUPT;
  emb_field_get_number (self->fields[0], *payload, &cue->number);
  cue->name = emb_field_get_bytes (self->fields[1], *payload);
}

/* The interrupts that a CPU handles itself have an event each: local_timer_entry, ipi_entry. */
static void
read_vector (const EmbCueReader *self, const EmbCursor *payload, EmbCue *cue)
{
  const char *name = self->format->name;

  cue->level = EMB_LEVEL_HARD_INTERRUPT;
  cue->name = emb_cursor (name, strrchr (name, '_') - name, FALSE);
  if (!g_str_has_prefix (name, "ipi_") && !emb_field_get_number (self->fields[0], *payload, &cue->number))
    cue->action = EMB_CUE_NONE;
}

static void
read_soft_interrupt (const EmbCueReader *self, const EmbCursor *payload, EmbCue *cue)
{
  const char *name = emb_field_get_number (self->fields[0], *payload, &cue->number)
                         ? emb_soft_interrupt_get_name (cue->number)
                         : NULL;

  cue->level = EMB_LEVEL_SOFT_INTERRUPT;
  if (name != NULL)
    cue->name = from_text (name);
}

static void
read_power (const EmbCueReader *self, const EmbCursor *payload, EmbCue *cue)
{
  if (!emb_field_get_number (self->fields[0], *payload, &cue->number)
      || !emb_field_get_number (self->fields[1], *payload, &cue->owner))
    cue->action = EMB_CUE_NONE;
  else if (cue->action == EMB_CUE_FREQUENCY)
    cue->value = (double) cue->number * 1000;
  else if ((guint32) cue->number == G_MAXUINT32)
    cue->action = EMB_CUE_END;
}

static void
read_system_call (const EmbCueReader *self, const EmbCursor *payload, EmbCue *cue)
{
  if (!emb_field_get_number (self->fields[0], *payload, &cue->number))
    cue->action = EMB_CUE_NONE;
}

/* Each call may have events of its own: sys_enter_read. */
static void
read_named_system_call (const EmbCueReader *self, const EmbCursor *payload, EmbCue *cue)
{
  cue->name = from_text (strchr (self->format->name + strlen ("sys_"), '_') + 1);
}

static void
read_call (const EmbCueReader *self, const EmbCursor *payload, EmbCue *cue)
{
  guint64 depth, called_ns, returned_ns;

  if (emb_field_get_number (self->fields[1], *payload, &depth))
    cue->level = MIN (depth, EMB_MAX_SLICE_LEVELS);
  else
    cue->action = EMB_CUE_NONE;

  if (self->format->is_text)
    {
      cue->name = emb_field_get_bytes (self->fields[0], *payload);
      cue->name.failed = cue->name.left == 0;
      emb_field_get_number (self->fields[4], *payload, &cue->duration_ns);

      /* A call with nothing inside it has one line, of which the reader makes two events. */
      if (contains (*payload, ");"))
        cue->action = cue->action == EMB_CUE_BEGIN ? EMB_CUE_WHOLE : EMB_CUE_NONE;
      return;
    }
  emb_field_get_number (self->fields[0], *payload, &cue->number);
  if (emb_field_get_number (self->fields[2], *payload, &called_ns)
      && emb_field_get_number (self->fields[3], *payload, &returned_ns) && returned_ns >= called_ns)
    {
      cue->duration_ns = returned_ns - called_ns;
      cue->returned_ns = returned_ns;
    }
}

/* Android's convention: "B|pid|name", "E", "C|pid|name|value", "S|pid|name|cookie" and so on. */
static gboolean
read_atrace (EmbCursor text, EmbCue *cue)
{
  EmbCursor letter = split (&text, "|");
  gboolean has_owner = parse_integer (split (&text, "|"), &cue->owner);

  if (letter.left != 1 || (!has_owner && letter.at[0] != 'E'))
    return FALSE;
  switch (letter.at[0])
    {
    case 'B':
    case 'I':
      cue->action = letter.at[0] == 'B' ? EMB_CUE_BEGIN : EMB_CUE_WHOLE;
      cue->name = text;
      return TRUE;
    case 'E':
      cue->action = EMB_CUE_END;
      return TRUE;
    case 'C':
      cue->name = split (&text, "|");
      cue->value = parse_real (text);
      cue->action = EMB_CUE_COUNTER;
      return !isnan (cue->value);
    case 'S':
    case 'F':
      cue->name = split (&text, "|");
      if (!parse_integer (text, &cue->cookie))
        return FALSE;
      cue->kind = EMB_SLICE_ASYNC;
      cue->action = letter.at[0] == 'S' ? EMB_CUE_BEGIN : EMB_CUE_END;
      return TRUE;
    default:
      return FALSE;
    }
}

static void
read_marker (const EmbCueReader *self, const EmbCursor *payload, EmbCue *cue)
{
  EmbCursor text = emb_field_get_bytes (self->fields[0], *payload);

  text = split (&text, "\n");
  if (text.left == 0 || skip_prefix (&text, CLOCK_SYNC_PREFIX))
    cue->action = EMB_CUE_NONE;
  else if (!read_atrace (text, cue))
    {
      cue->action = EMB_CUE_WHOLE;
      cue->name = text;
    }
}

/* A worded one is "MAJOR,MINOR". */
static gboolean
read_device (const EmbField *field, EmbCursor payload, guint64 *device)
{
  EmbCursor text = emb_field_get_bytes (field, payload);
  guint64 major, minor;

  if (field == NULL || field->kind != EMB_FIELD_TEXT)
    return emb_field_get_number (field, payload, device);
  if (!parse_integer (split (&text, ","), &major) || !parse_integer (text, &minor))
    return FALSE;
  *device = major << EMB_DEVICE_MINOR_BITS | minor;
  return TRUE;
}

static void
read_request (const EmbCueReader *self, const EmbCursor *payload, EmbCue *cue)
{
  guint64 n_sectors = 0;

  cue->name = emb_field_get_bytes (self->fields[3], *payload);
  if (!read_device (self->fields[0], *payload, &cue->owner)
      || !emb_field_get_number (self->fields[1], *payload, &cue->cookie)
      || !emb_field_get_number (self->fields[2], *payload, &n_sectors))
    cue->action = EMB_CUE_NONE;
  cue->number = n_sectors * SECTOR_SIZE;

  /* A flush has no sectors, and its two events disagree on where they start. */
  if (n_sectors == 0)
    cue->cookie = cue->name.left > 0 && cue->name.at[0] == 'F' ? G_MAXUINT64 : G_MAXUINT64 - 1;
}

static void
read_nothing (const EmbCueReader *self, const EmbCursor *payload, EmbCue *cue)
{
}

EmbCueReader
emb_cue_reader (const EmbFormat *format)
{
  /* The first that fits is taken. */
  static const struct
  {
    const char *pattern;
    void (*read) (const EmbCueReader *self, const EmbCursor *payload, EmbCue *cue);
    EmbCueAction action;
    EmbSliceKind kind;
    const char *fields[EMB_MAX_CUE_FIELDS];
  } events[] = {
    { "irq_handler_entry", read_hard_interrupt, EMB_CUE_BEGIN, EMB_SLICE_INTERRUPT, { "irq", "name" } },
    { "irq_handler_exit", read_hard_interrupt, EMB_CUE_END, EMB_SLICE_INTERRUPT },
    { "softirq_entry", read_soft_interrupt, EMB_CUE_BEGIN, EMB_SLICE_INTERRUPT, { "vec" } },
    { "softirq_exit", read_soft_interrupt, EMB_CUE_END, EMB_SLICE_INTERRUPT },
    { "cpu_idle", read_power, EMB_CUE_BEGIN, EMB_SLICE_IDLE_STATE, { "state", "cpu_id" } },
    { "cpu_frequency", read_power, EMB_CUE_FREQUENCY, EMB_SLICE_IDLE_STATE, { "state", "cpu_id" } },
    { "sys_enter", read_system_call, EMB_CUE_BEGIN, EMB_SLICE_SYSTEM_CALL, { "id" } },
    { "sys_exit", read_nothing, EMB_CUE_END, EMB_SLICE_SYSTEM_CALL },
    { "sys_enter_*", read_named_system_call, EMB_CUE_BEGIN, EMB_SLICE_SYSTEM_CALL },
    { "sys_exit_*", read_nothing, EMB_CUE_END, EMB_SLICE_SYSTEM_CALL },
    { "funcgraph_entry", read_call, EMB_CUE_BEGIN, EMB_SLICE_CALL, { CALL_FIELDS } },
    { "fgraph_retaddr_entry", read_call, EMB_CUE_BEGIN, EMB_SLICE_CALL, { CALL_FIELDS } },
    { "funcgraph_exit", read_call, EMB_CUE_END, EMB_SLICE_CALL, { CALL_FIELDS } },
    { "print", read_marker, EMB_CUE_WHOLE, EMB_SLICE_MARKER, { "buf" } },
    { "tracing_mark_write", read_marker, EMB_CUE_WHOLE, EMB_SLICE_MARKER, { "buf" } },
    { "block_rq_issue", read_request, EMB_CUE_BEGIN, EMB_SLICE_REQUEST, { REQUEST_FIELDS } },
    { "block_rq_complete", read_request, EMB_CUE_END, EMB_SLICE_REQUEST, { REQUEST_FIELDS } },
    { "block_rq_requeue", read_request, EMB_CUE_END, EMB_SLICE_REQUEST, { REQUEST_FIELDS } },
    { "sched_process_exit", read_nothing, EMB_CUE_THREAD_EXIT },
    { "*_entry", read_vector, EMB_CUE_BEGIN, EMB_SLICE_INTERRUPT, { "vector" } },
    { "*_exit", read_vector, EMB_CUE_END, EMB_SLICE_INTERRUPT, { "vector" } },
  };

  for (guint i = 0; i < G_N_ELEMENTS (events) && format != NULL; i++)
    if (g_pattern_match_simple (events[i].pattern, format->name))
      {
        EmbCueReader self = { events[i].read,
                              format,
                              { events[i].action, events[i].kind, .name.failed = TRUE,
                                .duration_ns = EMB_NO_TIME } };

        for (guint k = 0; k < G_N_ELEMENTS (self.fields) && events[i].fields[k] != NULL; k++)
          self.fields[k] = emb_format_find_field (format, events[i].fields[k]);
        return self;
      }
  return (EmbCueReader){ 0 };
}

gboolean
emb_cue_reader_has_call_numbers (const EmbCueReader *self)
{
  return self->blank.kind == EMB_SLICE_SYSTEM_CALL && self->read != read_named_system_call;
}
