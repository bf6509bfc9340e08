#include "model/emb-wording.h"

#define ARROW " ==> "
#define MARKER "tracing_mark_write: "
#define MAX_FIELDS 64

/* How a field is found. It is kept in the field's `offset`. */
typedef enum
{
  WORDING_PAIR, /* "name=value" */
  WORDING_SCHEDULER,
  WORDING_WORD, /* the field's `size` says which */
  WORDING_BEFORE_PLUS,
  WORDING_AFTER_PLUS,
  WORDING_MARKER,
  WORDING_CALL_NAME,
  WORDING_CALL_DEPTH,
  WORDING_CALL_DURATION,
} Wording;

/* The fields that cannot be told from one event's pairs. A name ending in "*" is a prefix. */
static const struct
{
  const char *event;
  const char *name;
  EmbFieldKind kind;
  Wording wording;
  guint word;
} known_fields[] = {
  { "sched_switch", "prev_comm", EMB_FIELD_TEXT, WORDING_SCHEDULER },
  { "sched_switch", "prev_pid", EMB_FIELD_NUMBER, WORDING_SCHEDULER },
  { "sched_switch", "prev_prio", EMB_FIELD_NUMBER, WORDING_SCHEDULER },
  { "sched_switch", "prev_state", EMB_FIELD_TEXT, WORDING_SCHEDULER },
  { "sched_switch", "next_comm", EMB_FIELD_TEXT, WORDING_SCHEDULER },
  { "sched_switch", "next_pid", EMB_FIELD_NUMBER, WORDING_SCHEDULER },
  { "sched_switch", "next_prio", EMB_FIELD_NUMBER, WORDING_SCHEDULER },
  { "sched_wak*", "comm", EMB_FIELD_TEXT, WORDING_SCHEDULER },
  { "sched_wak*", "pid", EMB_FIELD_NUMBER, WORDING_SCHEDULER },
  { "sched_wak*", "prio", EMB_FIELD_NUMBER, WORDING_SCHEDULER },
  { "sched_wak*", "target_cpu", EMB_FIELD_NUMBER, WORDING_SCHEDULER },
  { "contention_*", "lock_addr", EMB_FIELD_POINTER, WORDING_WORD, 0 },
  { "lock_*ed", "lockdep_addr", EMB_FIELD_POINTER, WORDING_WORD, 0 },
  { "lock_*ed", "name", EMB_FIELD_TEXT, WORDING_WORD, 1 },
  { "block_*", "dev", EMB_FIELD_TEXT, WORDING_WORD, 0 },
  { "block_*", "rwbs", EMB_FIELD_TEXT, WORDING_WORD, 1 },
  { "block_*", "sector", EMB_FIELD_NUMBER, WORDING_BEFORE_PLUS },
  { "block_*", "nr_sector", EMB_FIELD_NUMBER, WORDING_AFTER_PLUS },
  { "sys_enter", "id", EMB_FIELD_NUMBER, WORDING_WORD, 1 },
  { "sys_exit", "id", EMB_FIELD_NUMBER, WORDING_WORD, 1 },
  { "sys_exit", "ret", EMB_FIELD_NUMBER, WORDING_WORD, 3 },
  { "print", "buf", EMB_FIELD_TEXT, WORDING_MARKER },
  { "funcgraph_*", "func", EMB_FIELD_TEXT, WORDING_CALL_NAME },
  { "funcgraph_*", "depth", EMB_FIELD_NUMBER, WORDING_CALL_DEPTH },
  { "funcgraph_*", "duration_ns", EMB_FIELD_NUMBER, WORDING_CALL_DURATION },
};

static const EmbCursor nothing = { .failed = TRUE };

static EmbCursor
between (const char *start, const char *end)
{
  return emb_cursor (start, end - start, FALSE);
}

static gboolean
is_word (char c)
{
  return g_ascii_isalnum (c) || c == '_';
}

/* A value may hold blanks. It ends where the next "name=" begins. */
static const char *
find_value_end (const char *at, const char *end)
{
  for (; (at = memchr (at, ' ', end - at)) != NULL; at++)
    {
      const char *word = at + 1 + (at + 1 < end && (at[1] == '[' || at[1] == '(')), *after = word;

      while (after < end && is_word (*after))
        after++;
      if (after < end && *after == '=' && (after > word || (after + 1 < end && after[1] == '=')))
        return at;
    }
  return end;
}

/* Looks from the end, since a thread's name comes before the numbers and may imitate them. */
static EmbCursor
find_pair (const char *text, const char *end, const char *name)
{
  gsize length = strlen (name);

  for (const char *sign = end; (sign = memrchr (text, '=', sign - text)) != NULL;)
    {
      const char *start = (gsize) (sign - text) >= length ? sign - length : NULL, *value_end;

      if (start == NULL || (start > text && is_word (start[-1])) || memcmp (start, name, length) != 0)
        continue;
      value_end = find_value_end (sign + 1, end);
      if (start > text && value_end > sign + 1
          && ((start[-1] == '[' && value_end[-1] == ']') || (start[-1] == '(' && value_end[-1] == ')')))
        value_end--;
      return between (sign + 1, value_end);
    }
  return nothing;
}

/* "COMM:PID [PRIO] REST", where the rest is a state or ends with "CPU:N". */
static EmbCursor
find_in_short_task (const char *text, const char *end, const char *name)
{
  const char *open = memrchr (text, '[', end - text);
  const char *close = open != NULL ? memchr (open, ']', end - open) : NULL;
  const char *colon = close != NULL ? memrchr (text, ':', open - text) : NULL;

  if (colon == NULL || open[-1] != ' ')
    return nothing;
  if (g_str_equal (name, "comm"))
    return between (text, colon);
  if (g_str_equal (name, "pid"))
    return between (colon + 1, open - 1);
  if (g_str_equal (name, "prio"))
    return between (open + 1, close);
  if (g_str_equal (name, "state") && close + 2 < end)
    return between (close + 2, end);
  colon = memrchr (close, ':', end - close);
  return g_str_equal (name, "target_cpu") && colon != NULL ? between (colon + 1, end) : nothing;
}

/* trace-cmd and perf have a shorter wording of their own for switches and wake-ups. */
static EmbCursor
find_in_short_wording (const char *text, const char *end, const char *name)
{
  const char *arrow = memmem (text, end - text, ARROW, strlen (ARROW));

  if (arrow == NULL)
    return find_in_short_task (text, end, name);
  if (g_str_has_prefix (name, "prev_"))
    return find_in_short_task (text, arrow, name + strlen ("prev_"));
  return g_str_has_prefix (name, "next_")
             ? find_in_short_task (arrow + strlen (ARROW), end, name + strlen ("next_"))
             : nothing;
}

static const char *
skip (const char *at, const char *end, const char *characters)
{
  while (at < end && *at != '\0' && strchr (characters, *at) != NULL)
    at++;
  return at;
}

static EmbCursor
find_word (const char *at, const char *end, guint index)
{
  const char *blank;

  for (; (blank = memchr (at, ' ', end - at)) != NULL && index > 0; index--)
    at = skip (blank, end, " ");
  return index == 0 ? between (at, blank != NULL ? blank : end) : nothing;
}

/* "SECTOR + N" */
static EmbCursor
find_by_plus (const char *text, const char *end, gboolean is_before)
{
  const char *plus = g_strstr_len (text, end - text, " + ");
  const char *blank = plus != NULL ? memrchr (text, ' ', plus - text) : NULL;

  if (blank == NULL)
    return nothing;
  return is_before ? between (blank + 1, plus) : find_word (plus + 3, end, 0);
}

/* "[DURATION us] |  INDENT name() {", where a return is "}" and may give the name in a comment. */
static EmbCursor
find_in_call (const char *text, const char *end, Wording wording)
{
  const char *bar = memchr (text, '|', end - text), *name, *after;

  if (bar == NULL)
    return nothing;
  name = skip (bar + 1, end, " ");
  if (wording == WORDING_CALL_DEPTH)
    return between (bar + 1, name);
  if (wording == WORDING_CALL_DURATION)
    return memmem (text, bar - text, " us", 3) != NULL ? find_word (skip (text, bar, " +!#*@$"), bar, 0)
                                                       : nothing;
  name = skip (name, end, "} /*");
  for (after = name; after < end && (is_word (*after) || *after == '.');)
    after++;
  return between (name, after < end && *after == '=' ? name : after);
}

EmbCursor
emb_wording_find (const EmbField *field, EmbCursor payload)
{
  const char *text = (const char *) payload.at, *end;
  EmbCursor value;

  if (payload.left == 0)
    return nothing;
  end = text + payload.left;
  switch ((Wording) field->offset)
    {
    case WORDING_PAIR:
      return find_pair (text, end, field->name);
    case WORDING_SCHEDULER:
      value = find_pair (text, end, field->name);
      return value.failed ? find_in_short_wording (text, end, field->name) : value;
    case WORDING_WORD:
      return find_word (text, end, field->size);
    case WORDING_BEFORE_PLUS:
    case WORDING_AFTER_PLUS:
      return find_by_plus (text, end, field->offset == WORDING_BEFORE_PLUS);
    case WORDING_MARKER:
      return payload.left >= strlen (MARKER) && memcmp (text, MARKER, strlen (MARKER)) == 0
                 ? between (text + strlen (MARKER), end)
                 : payload;
    default:
      return find_in_call (text, end, field->offset);
    }
}

/* Kernel addresses are worded without "0x". */
static gboolean
is_address (const char *digits)
{
  gsize n = strspn (digits, "0123456789abcdef");

  return g_str_has_prefix (digits, "0x")
         || (!is_word (digits[n]) && (n == 8 || n == 16)
             && (strspn (digits, G_CSET_DIGITS) < n || digits[0] == '0'));
}

gboolean
emb_wording_read_number (const EmbField *field, EmbCursor text, guint64 *value)
{
  char digits[24] = "", *end;
  guint64 number;

  if (field->offset == WORDING_CALL_DEPTH && !text.failed)
    {
      *value = (MAX (text.left, 2) - 2) / 2;
      return TRUE;
    }
  if (text.left > 0)
    memcpy (digits, text.at, MIN (text.left, sizeof digits - 1));
  number = g_ascii_strtoull (digits, &end, is_address (digits) ? 16 : 10);
  if (end == digits || is_word (*end))
    return FALSE;
  if (field->offset == WORDING_CALL_DURATION)
    {
      number *= 1000;
      for (guint64 unit = 100; *end != '\0' && g_ascii_isdigit (*++end); unit /= 10)
        number += (*end - '0') * unit;
    }
  *value = number;
  return TRUE;
}

static void
add_field (EmbFormat *format, const char *name, EmbFieldKind kind, Wording wording, guint word)
{
  if (format->n_fields < MAX_FIELDS && emb_format_find_field (format, name) == NULL)
    format->fields[format->n_fields++] =
        (EmbField){ name, kind, EMB_FIELD_WORDED, wording, word, 8, kind == EMB_FIELD_NUMBER };
}

static EmbFieldKind
guess_kind (const char *name, const char *value)
{
  const char *digits = value + (value[0] == '-');
  gsize n = strspn (digits, G_CSET_DIGITS);

  if (g_str_has_suffix (name, "comm") || g_str_has_suffix (name, "name"))
    return EMB_FIELD_TEXT;
  if (is_address (value))
    return EMB_FIELD_POINTER;
  return n > 0 && strchr (" ,)]", digits[n]) != NULL ? EMB_FIELD_NUMBER : EMB_FIELD_TEXT;
}

static void
add_pairs (EmbFormat *format, EmbPool *pool, const char *example)
{
  for (const char *sign = example; format->n_fields < MAX_FIELDS && (sign = strchr (sign, '=')) != NULL;
       sign++)
    {
      const char *start = sign, *name;

      while (start > example && is_word (start[-1]))
        start--;
      if (start == sign)
        continue;
      name = emb_pool_intern_slice (pool, between (start, sign));
      add_field (format, name, guess_kind (name, sign + 1), WORDING_PAIR, 0);
    }
}

const EmbFormat *
emb_wording_make_format (EmbPool *pool, const char *name, const char *example)
{
  EmbFormat *format = g_malloc0 (sizeof *format + MAX_FIELDS * sizeof *format->fields);
  const char *colon = strchr (name, ':');

  format->system = colon != NULL ? emb_pool_intern_slice (pool, between (name, colon)) : "";
  format->name = colon != NULL ? colon + 1 : name;
  format->is_text = TRUE;
  for (guint i = 0; i < G_N_ELEMENTS (known_fields); i++)
    if (g_pattern_match_simple (known_fields[i].event, format->name)
        && !g_str_equal (format->name, "sched_wake_idle_without_ipi"))
      add_field (format, known_fields[i].name, known_fields[i].kind, known_fields[i].wording,
                 known_fields[i].word);
  if (!g_str_equal (format->name, "print") && !g_str_equal (format->name, "sched_switch"))
    add_pairs (format, pool, example);
  return emb_pool_keep (pool, g_realloc (format, sizeof *format + format->n_fields * sizeof *format->fields),
                        g_free);
}
