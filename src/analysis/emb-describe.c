#include "analysis/emb-describe.h"

#include <glib/gi18n.h>

#include "analysis/emb-measure.h"
#include "base/emb-text.h"
#include "ftrace/emb-printer.h"

char *
emb_describe_period (const EmbEventType *type, guint64 period)
{
  if (type != NULL && type->unit == EMB_UNIT_BYTES)
    return g_format_size (period);
  return type != NULL && type->unit == EMB_UNIT_NANOSECONDS ? emb_text_duration ((double) period)
                                                            : emb_text_count ((double) period);
}

char *
emb_describe_share (const EmbEventType *type, guint64 period, guint64 whole)
{
  g_autofree char *amount = emb_describe_period (type, period);
  g_autofree char *share = emb_text_percent ((double) period, (double) whole);

  return g_strdup_printf ("%s (%s)", amount, share);
}

char *
emb_describe_rows (const EmbEventType *type, guint64 n_rows)
{
  g_autofree char *count = emb_text_exact (n_rows);

  if (type == emb_measure_get_type (EMB_MEASURE_OFF_CPU))
    return g_strdup_printf (ngettext ("%s wait or preemption", "%s waits or preemptions", n_rows), count);
  if (type == emb_measure_get_type (EMB_MEASURE_LOCK_WAIT))
    return g_strdup_printf (ngettext ("%s wait", "%s waits", n_rows), count);
  if (type == emb_measure_get_type (EMB_MEASURE_WALL))
    return g_strdup_printf (ngettext ("%s sample or wait", "%s samples and waits", n_rows), count);
  if (type == emb_measure_get_type (EMB_MEASURE_CALLS))
    return g_strdup_printf (ngettext ("%s call", "%s calls", n_rows), count);
  if (type == emb_measure_get_type (EMB_MEASURE_ALLOCATED)
      || type == emb_measure_get_type (EMB_MEASURE_UNFREED)
      || type == emb_measure_get_type (EMB_MEASURE_PAGES))
    return g_strdup_printf (ngettext ("%s allocation", "%s allocations", n_rows), count);
  return g_strdup_printf (type != NULL && type->is_sampled ? ngettext ("%s sample", "%s samples", n_rows)
                                                           : ngettext ("%s event", "%s events", n_rows),
                          count);
}

char *
emb_describe_line (const EmbLine *line)
{
  return line->file != NULL ? g_strdup_printf ("%s:%u", emb_path_get_name (line->file), line->line) : NULL;
}

char *
emb_describe_task (const EmbTask *task)
{
  return task->tid != EMB_NO_ID ? g_strdup_printf ("%s (%d)", emb_task_get_label (task), task->tid)
                                : g_strdup (emb_task_get_label (task));
}

char *
emb_describe_payload (const EmbFormat *format, EmbCursor payload)
{
  GString *text;

  if (format->is_text)
    return g_utf8_make_valid (payload.left > 0 ? (const char *) payload.at : "", (gssize) payload.left);
  if (format->printer != NULL)
    return emb_printer_print (format->printer, payload);

  text = g_string_new (NULL);

  for (guint i = 0; i < format->n_fields; i++)
    {
      g_string_append_printf (text, "%s%s=", i > 0 ? " " : "", format->fields[i].name);
      emb_field_print (&format->fields[i], payload, text);
    }
  return g_string_free (text, FALSE);
}
