#include "model/emb-format.h"

#include "model/emb-wording.h"

const EmbField *
emb_format_find_field (const EmbFormat *self, const char *name)
{
  for (guint i = 0; i < self->n_fields; i++)
    if (g_str_equal (self->fields[i].name, name))
      return &self->fields[i];
  return NULL;
}

EmbCursor
emb_field_find_bytes (const EmbField *field, const guint8 *at, gsize size, gboolean big_endian)
{
  EmbCursor payload = emb_cursor (at, size, big_endian), rest = payload;
  guint32 location;

  if (field == NULL)
    return (EmbCursor){ .failed = TRUE };

  if (field->place == EMB_FIELD_WORDED)
    return emb_wording_find (field, payload);

  emb_cursor_skip (&rest, field->offset);
  if (field->place == EMB_FIELD_INLINE)
    return emb_cursor_slice (&rest, field->size > 0 ? field->size : rest.left);

  location = emb_cursor_u32 (&rest);
  if (field->place == EMB_FIELD_DATA_LOC && !rest.failed)
    rest = payload;
  emb_cursor_skip (&rest, location & 0xffff);
  return emb_cursor_slice (&rest, location >> 16);
}

gboolean
emb_field_find_number (const EmbField *field, const guint8 *at, gsize size, gboolean big_endian,
                       guint64 *value)
{
  EmbCursor bytes = emb_field_get_bytes (field, emb_cursor (at, size, big_endian));

  if (field != NULL && field->place == EMB_FIELD_WORDED)
    return emb_wording_read_number (field, bytes, value);
  if (field == NULL || bytes.left < field->item_size)
    return FALSE;
  *value = emb_field_read_item (field, &bytes);
  return TRUE;
}

static void
print_number (const EmbField *field, guint64 value, GString *out)
{

  if (field->kind == EMB_FIELD_POINTER)
    g_string_append_printf (out, "0x%" G_GINT64_MODIFIER "x", value);
  else if (field->is_signed)
    g_string_append_printf (out, "%" G_GINT64_FORMAT, (gint64) value);
  else
    g_string_append_printf (out, "%" G_GUINT64_FORMAT, value);
}

void
emb_field_print (const EmbField *field, EmbCursor payload, GString *out)
{
  EmbCursor bytes = emb_field_get_bytes (field, payload);

  guint64 value;

  if (bytes.failed)
    g_string_append_c (out, '?');
  else if (field->kind != EMB_FIELD_TEXT && field->kind != EMB_FIELD_ARRAY
           && emb_field_get_number (field, payload, &value))
    print_number (field, value, out);
  else if (field->kind != EMB_FIELD_ARRAY)
    {
      g_autofree char *raw = emb_cursor_dup_text (bytes);
      g_autofree char *text = g_utf8_make_valid (raw, -1);

      /* The kernel ends each marker with a newline. */
      g_string_append_len (out, text, (gssize) strlen (text) - g_str_has_suffix (text, "\n"));
    }
  else
    {
      g_string_append_c (out, '[');
      while (bytes.left >= field->item_size)
        {
          print_number (field, emb_field_read_item (field, &bytes), out);
          if (bytes.left >= field->item_size)
            g_string_append_c (out, ',');
        }
      g_string_append_c (out, ']');
    }
}
