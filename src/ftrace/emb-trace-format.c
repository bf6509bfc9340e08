#include "ftrace/emb-trace-format.h"

#include <event-parse.h>

/* The kernel's longest are about 20 KiB, nearly all of it `print fmt`. */
#define MAX_TEXT_SIZE ((gsize) 256 * 1024)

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

const EmbFormat *
emb_trace_format_parse (EmbPool *pool, const char *system, EmbCursor text, guint long_size,
                        EmbKernelTables *tables)
{
  g_autofree char *fields = emb_cursor_dup_text (text);
  g_autofree char *harmless = NULL;
  char *print_fmt = strstr (fields, "print fmt:");
  struct tep_handle *tep;
  struct tep_event *event = NULL;
  EmbFormat *format = NULL;

  /* libtraceevent crashes on some malformed `print fmt` texts, so it never sees a file's. */
  if (print_fmt != NULL)
    *print_fmt = '\0';
  if (text.left > MAX_TEXT_SIZE)
    return NULL;
  harmless = g_strconcat (fields, "print fmt: \"\"\n", NULL);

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
    }
  return format;
}
