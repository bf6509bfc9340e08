#include "export/emb-table.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/emb-text.h"

/* Aligned text takes its widths from this many rows, and lets longer cells stick out. */
#define N_MEASURED_ROWS 500
#define MAX_WIDTH 100

struct EmbTable
{
  EmbTableFormat format;
  const EmbTableColumn *columns;
  guint n_columns;
  guint next_column;
  FILE *out;
  GString *line;
  GPtrArray *held; /* cells of aligned text */
  guint *widths;   /* NULL until measured */
};

void
emb_json_append_string (GString *json, const char *text)
{
  if (text == NULL)
    {
      g_string_append (json, "null");
      return;
    }
  g_string_append_c (json, '"');
  for (const guchar *at = (const guchar *) text; *at != '\0'; at++)
    {
      /* U+0080 to U+009F are control codes to a terminal too. */
      if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
        g_string_append_printf (json, "\\u%04x", *++at);
      else if (*at < ' ' || *at == 0x7f)
        g_string_append_printf (json, "\\u%04x", *at);
      else
        {
          if (*at == '"' || *at == '\\')
            g_string_append_c (json, '\\');
          g_string_append_c (json, (char) *at);
        }
    }
  g_string_append_c (json, '"');
}

static void
append_csv_text (GString *line, const char *text)
{
  g_autofree char *printable = emb_text_printable (text);
  g_autoptr (GString) cell = g_string_new (printable);

  /* A spreadsheet would run a cell that begins like a formula. */
  if (text[0] != '\0' && strchr ("=+-@", text[0]) != NULL)
    g_string_prepend_c (cell, '\'');
  if (strpbrk (cell->str, "\",;") == NULL)
    g_string_append (line, cell->str);
  else
    {
      g_string_replace (cell, "\"", "\"\"", 0);
      g_string_append_printf (line, "\"%s\"", cell->str);
    }
}

static guint
measure (const char *text)
{
  guint width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    width += 1 + ((guchar) *text > 127 && g_unichar_iswide (g_utf8_get_char (text)));
  return width;
}

static void
write_line (EmbTable *self)
{
  g_string_append_c (self->line, '\n');
  fwrite (self->line->str, 1, self->line->len, self->out);
  g_string_truncate (self->line, 0);
}

static void
append_spaces (GString *line, guint count)
{
  g_string_set_size (line, line->len + count);
  memset (line->str + line->len - count, ' ', count);
}

static void
write_held (EmbTable *self)
{
  if (self->widths == NULL)
    {
      self->widths = g_new0 (guint, self->n_columns);
      for (guint i = 0; i < self->held->len; i++)
        {
          guint width = measure (self->held->pdata[i]);

          self->widths[i % self->n_columns] = CLAMP (width, self->widths[i % self->n_columns], MAX_WIDTH);
        }
    }

  for (guint i = 0; i < self->held->len; i++)
    {
      guint column = i % self->n_columns;
      guint width = measure (self->held->pdata[i]);
      guint padding = MAX (self->widths[column], width) - width;
      guint before = self->columns[column].is_number ? padding : 0;

      append_spaces (self->line, before);
      g_string_append (self->line, self->held->pdata[i]);
      append_spaces (self->line, padding - before + 2);
      if (column + 1 == self->n_columns)
        {
          g_string_truncate (self->line, strlen (g_strchomp (self->line->str)));
          write_line (self);
        }
    }
  g_ptr_array_set_size (self->held, 0);
}

static void
end_cell (EmbTable *self)
{
  if (++self->next_column < self->n_columns)
    return;
  self->next_column = 0;
  if (self->format == EMB_TABLE_JSONL)
    g_string_append_c (self->line, '}');
  if (self->format != EMB_TABLE_TEXT)
    write_line (self);
  else if (self->widths != NULL || self->held->len >= N_MEASURED_ROWS * self->n_columns)
    write_held (self);
}

/* A literal is a number or JSON, to be written as it is. */
static void
add_cell (EmbTable *self, const char *text, gboolean is_literal)
{
  gboolean is_first = self->next_column == 0;

  if (self->format == EMB_TABLE_TEXT)
    g_ptr_array_add (self->held, emb_text_printable (text != NULL ? text : "-"));
  else if (self->format == EMB_TABLE_CSV)
    {
      g_string_append (self->line, is_first ? "" : ",");
      if (text != NULL && is_literal && self->columns[self->next_column].is_number)
        g_string_append (self->line, text);
      else if (text != NULL)
        append_csv_text (self->line, text);
    }
  else
    {
      g_string_append (self->line, is_first ? "{\"" : ",\"");
      g_string_append (self->line, self->columns[self->next_column].key);
      g_string_append (self->line, "\":");
      if (is_literal && text != NULL)
        g_string_append (self->line, text);
      else
        emb_json_append_string (self->line, text);
    }
  end_cell (self);
}

EmbTable *
emb_table_new (EmbTableFormat format, const EmbTableColumn *columns, FILE *out)
{
  EmbTable *self = g_new0 (EmbTable, 1);

  *self = (EmbTable){ format, columns, .out = out, .line = g_string_new (NULL),
                      .held = g_ptr_array_new_with_free_func (g_free) };
  while (columns[self->n_columns].key != NULL || columns[self->n_columns].title != NULL)
    self->n_columns++;
  for (guint i = 0; i < self->n_columns && format != EMB_TABLE_JSONL; i++)
    add_cell (self, format == EMB_TABLE_CSV ? columns[i].key : _ (columns[i].title), FALSE);
  return self;
}

void
emb_table_finish (EmbTable *self)
{
  write_held (self);
  g_ptr_array_unref (self->held);
  g_string_free (self->line, TRUE);
  g_free (self->widths);
  g_free (self);
}

void
emb_table_add_text (EmbTable *self, const char *text)
{
  add_cell (self, text, FALSE);
}

void
emb_table_take_text (EmbTable *self, char *text)
{
  add_cell (self, text, FALSE);
  g_free (text);
}

void
emb_table_take_label (EmbTable *self, char *label)
{
  g_assert (self->format == EMB_TABLE_TEXT);
  g_ptr_array_add (self->held, label);
  end_cell (self);
}

void
emb_table_add_json (EmbTable *self, const char *json)
{
  add_cell (self, json, TRUE);
}

static void
add_digits (EmbTable *self, guint64 magnitude, gboolean is_negative, gboolean is_known)
{
  char buffer[24] = { 0 };
  char *text = buffer + sizeof buffer - 1;

  do
    *--text = (char) ('0' + magnitude % 10);
  while ((magnitude /= 10) > 0);
  if (is_negative)
    *--text = '-';
  add_cell (self, is_known ? text : NULL, TRUE);
}

void
emb_table_add_int (EmbTable *self, gint64 value, gboolean is_known)
{
  add_digits (self, value < 0 ? -(guint64) value : (guint64) value, value < 0, is_known);
}

void
emb_table_add_uint (EmbTable *self, guint64 value, gboolean is_known)
{
  add_digits (self, value, FALSE, is_known);
}

void
emb_table_add_double (EmbTable *self, double value, gboolean is_known)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  add_cell (self, is_known && isfinite (value) ? g_ascii_formatd (text, sizeof text, "%.15g", value) : NULL,
            TRUE);
}
