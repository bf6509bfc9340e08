#include "ftrace/emb-trace-format.h"

#include <event-parse.h>

/* The kernel's longest are about 20 KiB, nearly all of it `print fmt`. */
#define MAX_TEXT_SIZE ((gsize) 256 * 1024)

#define MAX_STATE_OFFSET 512

static gboolean
is_word_size (guint size)
{
  return size == 1 || size == 2 || size == 4 || size == 8;
}

static EmbField
convert_field (EmbPool *pool, const struct tep_format_field *field)
{
  gboolean is_dynamic = (field->flags & TEP_FIELD_IS_DYNAMIC) != 0;
  gboolean is_array = is_dynamic || (field->flags & TEP_FIELD_IS_ARRAY) != 0 || !is_word_size (field->size);
  const char *type = field->type != NULL ? field->type : "";
  guint item_size = is_array ? field->elementsize : (guint) field->size;
  EmbField result = {
    .name = emb_pool_intern (pool, field->name != NULL ? field->name : ""),
    .offset = field->offset,
    .size = field->size,
    .item_size = is_word_size (item_size) ? item_size : 1,
    .is_signed = (field->flags & TEP_FIELD_IS_SIGNED) != 0,
  };

  if (is_dynamic)
    result.place = (field->flags & TEP_FIELD_IS_RELATIVE) != 0 ? EMB_FIELD_REL_LOC : EMB_FIELD_DATA_LOC;

  /* libtraceevent also takes arrays of u8 for text, though they hold such things as network addresses. */
  if (is_array)
    result.kind =
        strstr (type, "char") != NULL && strstr (type, "unsigned") == NULL && strchr (type, '*') == NULL
            ? EMB_FIELD_TEXT
            : EMB_FIELD_ARRAY;
  else if ((field->flags & TEP_FIELD_IS_POINTER) != 0)
    {
      result.kind = EMB_FIELD_POINTER;
      result.is_signed = FALSE;
    }
  return result;
}

static EmbFormat *
convert_event (EmbPool *pool, struct tep_event *event)
{
  const struct tep_format_field *pid = tep_find_common_field (event, "common_pid");
  EmbFormat *format;
  guint n_fields = 0;

  if (pid == NULL || event->name == NULL)
    return NULL;
  for (const struct tep_format_field *field = event->format.fields; field != NULL; field = field->next)
    n_fields++;

  format = emb_pool_keep (pool, g_malloc0 (sizeof *format + n_fields * sizeof *format->fields), g_free);
  format->name = emb_pool_intern (pool, event->name);
  format->pid = convert_field (pool, pid);
  for (const struct tep_format_field *field = event->format.fields; field != NULL; field = field->next)
    format->fields[format->n_fields++] = convert_field (pool, field);
  return format;
}

static GRegex *
get_field_regex (void)
{
  static GRegex *regex;

  if (g_once_init_enter (&regex))
    g_once_init_leave (
        &regex,
        g_regex_new (
            "^[ \t]*field(?: special)?:((?:[A-Za-z_]\\w*+(?:\\[\\])?[ *]++){1,8})([A-Za-z_]\\w*+)(?:(\\[\\d{1,6}\\])|(\\[)[^;\n]{0,80}\\])?"
            ";[ \t]*offset:(\\d{1,7});[ \t]*size:(\\d{1,7});(?:[ \t]*signed:([01]);)?$",
            G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL));
  return regex;
}

/* libtraceevent crashes on malformed text, so it gets only a fair copy of the lines that declare fields, and
 * never a file's `print fmt`. Returns NULL if the event has no name. */
static char *
dup_fair_copy (const char *text)
{
  const char *name = g_str_has_prefix (text, "name: ") ? text + strlen ("name: ") : "";
  int name_length = (int) strspn (name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
  g_autoptr (GString) common = g_string_new (NULL);
  g_autoptr (GString) own = g_string_new (NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (get_field_regex (), text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_auto (GStrv) parts = g_match_info_fetch_all (match);

      g_string_append_printf (g_str_has_prefix (parts[2], "common_") && own->len == 0 ? common : own,
                              "\tfield:%s%s%s;\toffset:%s;\tsize:%s;\tsigned:%s;\n", parts[1], parts[2],
                              parts[4][0] != '\0' ? "[]" : parts[3], parts[5], parts[6],
                              parts[7] != NULL ? parts[7] : "0");
    }
  return name_length > 0 && name[0] != '-'
             ? g_strdup_printf ("name: %.*s\nID: 1\nformat:\n%s\n%s\nprint fmt: \"\"\n", name_length, name,
                                common->str, own->str)
             : NULL;
}

/* The bits of a task's state have moved between kernels, so each is put to the format's own wording. */
static void
learn_state_letters (EmbFormat *format)
{
  const EmbField *state = emb_format_find_field (format, "prev_state");

  memcpy (format->state_letters, "SDTtXZPIR???????", EMB_N_STATE_BITS);
  if (format->printer == NULL || state == NULL || state->item_size < 2 || state->offset > MAX_STATE_OFFSET)
    return;
  for (guint bit = 0; bit < EMB_N_STATE_BITS; bit++)
    {
      guint8 payload[2 * MAX_STATE_OFFSET] = { 0 };
      g_autofree char *text = NULL;
      const char *letters;

      payload[state->offset + (format->big_endian ? state->item_size - 1 - bit / 8 : bit / 8)] = 1U
                                                                                                 << bit % 8;
      text = emb_printer_print (format->printer, emb_cursor (payload, sizeof payload, format->big_endian));
      letters = strstr (text, "prev_state=");
      if (letters == NULL)
        return;
      letters += strlen ("prev_state=");
      /* A bit that the wording ignores leaves a plain R, and one that it has no letter for, a number. */
      if (letters[0] == '0' || g_str_has_prefix (letters, "R "))
        format->state_letters[bit] = letters[0] == '0' && bit < 2 ? format->state_letters[bit] : '?';
      else if (g_ascii_isalpha (letters[0]))
        format->state_letters[bit] = letters[0];
    }
}

const EmbFormat *
emb_trace_format_parse (EmbPool *pool, const char *system, EmbCursor text, guint long_size,
                        EmbKernelTables *tables)
{
  g_autofree char *whole = emb_cursor_dup_text (text);
  g_autofree char *harmless = text.left <= MAX_TEXT_SIZE ? dup_fair_copy (whole) : NULL;
  const char *print_fmt = strstr (whole, "print fmt:");
  struct tep_handle *tep;
  struct tep_event *event = NULL;
  EmbFormat *format = NULL;

  if (harmless == NULL)
    return NULL;
  tep = tep_alloc ();
  tep_set_file_bigendian (tep, text.big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
  tep_set_long_size (tep, (int) long_size);
  if (tep_parse_format (tep, &event, harmless, strlen (harmless), system) == 0 && event != NULL)
    format = convert_event (pool, event);
  tep_free (tep);

  if (format != NULL)
    {
      format->system = emb_pool_intern (pool, system);
      format->big_endian = text.big_endian;
      format->long_size = long_size;
      if (print_fmt != NULL)
        format->printer = emb_printer_new (pool, format, print_fmt + strlen ("print fmt:"), tables);
      if (g_str_equal (format->name, "sched_switch"))
        learn_state_letters (format);
    }
  return format;
}
