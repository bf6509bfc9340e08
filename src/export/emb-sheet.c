#include "export/emb-sheet.h"

#include <math.h>

#include "base/emb-text.h"

/* Aligned text stops indenting here, or a deep recursion would take space by the square of its depth. */
#define MAX_INDENT 100

void
emb_cell_set_text (EmbCell *self, const char *text)
{
  self->kind = text != NULL ? EMB_CELL_TEXT : EMB_CELL_EMPTY;
  self->text = text;
}

void
emb_cell_take_text (EmbCell *self, char *text)
{
  emb_cell_set_text (self, text);
  self->owned_text = text;
}

void
emb_cell_take_json (EmbCell *self, char *json)
{
  emb_cell_take_text (self, json);
  if (json != NULL)
    self->kind = EMB_CELL_JSON;
}

void
emb_cell_set_int (EmbCell *self, gint64 value)
{
  self->kind = EMB_CELL_INT;
  self->integer = value;
}

void
emb_cell_set_uint (EmbCell *self, guint64 value)
{
  self->kind = EMB_CELL_UINT;
  self->natural = value;
}

void
emb_cell_set_double (EmbCell *self, double value)
{
  self->kind = isfinite (value) ? EMB_CELL_DOUBLE : EMB_CELL_EMPTY;
  self->real = value;
}

void
emb_cell_set_share (EmbCell *self, double part, double whole)
{
  self->bar = whole > 0 ? part / whole : 0;
  emb_cell_set_double (self, self->bar);
}

void
emb_cell_clear (EmbCell *self)
{
  g_clear_pointer (&self->owned_text, g_free);
  g_clear_pointer (&self->label, g_free);
}

static void
link_children (EmbSheet *self)
{
  emb_column_pad (&self->first_child, self->n_rows + 1);
  emb_column_pad (&self->next_sibling, self->n_rows);
  memset (self->first_child.at, 0xff, self->first_child.len * sizeof (guint32));
  for (guint32 row = self->n_rows; row-- > 0;)
    {
      guint32 parent = MIN (emb_sheet_get_parent (self, row), self->n_rows);

      self->next_sibling.at[row] = self->first_child.at[parent];
      self->first_child.at[parent] = row;
    }
}

EmbSheet *
emb_sheet_new (const EmbSheetColumn *columns, guint32 n_rows, const EmbSheetFuncs *funcs, gpointer data)
{
  EmbSheet *self = g_atomic_rc_box_new0 (EmbSheet);

  *self = (EmbSheet){ .n_rows = n_rows, .funcs = funcs, .data = data };
  while (columns[self->n_columns].key != NULL || columns[self->n_columns].title != NULL)
    self->n_columns++;
  self->columns = g_memdup2 (columns, self->n_columns * sizeof *columns);
  for (guint i = 0; i < self->n_columns; i++)
    {
      self->columns[i].key = g_intern_string (columns[i].key);
      self->columns[i].title = g_intern_string (columns[i].title);
      self->columns[i].tip = g_intern_string (columns[i].tip);
    }
  if (funcs->get_parent != NULL && funcs->get_end == NULL)
    link_children (self);
  return self;
}

EmbSheet *
emb_sheet_ref (EmbSheet *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbSheet *self = data;

  if (self->funcs->free_data != NULL)
    self->funcs->free_data (self->data);
  emb_column_clear (&self->first_child);
  emb_column_clear (&self->next_sibling);
  g_free (self->columns);
}

void
emb_sheet_unref (EmbSheet *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

EmbCell
emb_sheet_get_value (const EmbSheet *self, guint32 row, guint column)
{
  EmbCell cell = { 0 };

  self->funcs->get_cell (self->data, row, column, &cell);
  return cell;
}

static char *
format_number (const EmbCell *cell, EmbSheetUnit unit)
{
  double value = cell->kind == EMB_CELL_INT    ? (double) cell->integer
                 : cell->kind == EMB_CELL_UINT ? (double) cell->natural
                                               : cell->real;
  guint64 whole = cell->kind == EMB_CELL_UINT ? cell->natural : (guint64) MIN (fabs (value), 0x1p63);
  g_autofree char *size = NULL;

  if (unit == EMB_AS_EXACT)
    size = emb_text_exact (whole);
  else if (unit == EMB_AS_COUNT)
    size = emb_text_count (fabs (value));
  else if (unit == EMB_AS_DURATION)
    size = emb_text_duration (fabs (value));
  else if (unit == EMB_AS_BYTES)
    size = g_format_size (whole);
  else if (unit == EMB_AS_SHARE)
    size = emb_text_percent (fabs (value), 1);
  else
    size = g_strdup_printf ("%" G_GUINT64_FORMAT, whole);
  return value < 0 ? g_strconcat ("−", size, NULL) : g_steal_pointer (&size);
}

EmbCell
emb_sheet_get_label (const EmbSheet *self, guint32 row, guint column)
{
  EmbCell cell = { .wants_label = TRUE };
  g_autofree char *given = NULL;

  self->funcs->get_cell (self->data, row, column, &cell);
  given = cell.label;
  if (given != NULL)
    cell.label = emb_text_printable (given);
  else if (cell.kind >= EMB_CELL_INT)
    cell.label = format_number (&cell, self->columns[column].unit);
  else
    cell.label = emb_text_printable (cell.kind != EMB_CELL_EMPTY ? cell.text : "");
  return cell;
}

guint64
emb_sheet_get_id (const EmbSheet *self, guint32 row)
{
  return self->funcs->get_id != NULL ? self->funcs->get_id (self->data, row) : row;
}

guint32
emb_sheet_get_parent (const EmbSheet *self, guint32 row)
{
  return self->funcs->get_parent != NULL ? self->funcs->get_parent (self->data, row) : EMB_NO_ROW;
}

guint
emb_sheet_get_depth (const EmbSheet *self, guint32 row)
{
  guint depth = 0;

  while ((row = emb_sheet_get_parent (self, row)) != EMB_NO_ROW)
    depth++;
  return depth;
}

static guint32
get_end (const EmbSheet *self, guint32 row)
{
  return row < self->n_rows ? self->funcs->get_end (self->data, row) : self->n_rows;
}

gboolean
emb_sheet_has_children (const EmbSheet *self, guint32 row)
{
  if (self->funcs->get_end != NULL)
    return row + 1 < get_end (self, row);
  return self->funcs->get_parent != NULL && self->first_child.at[row] != EMB_NO_ROW;
}

void
emb_sheet_list_children (const EmbSheet *self, guint32 row, EmbColumn32 *children)
{
  if (self->funcs->get_end == NULL)
    for (guint32 child = self->first_child.at[row]; child != EMB_NO_ROW; child = self->next_sibling.at[child])
      emb_column_append (children, child);
  else
    for (guint32 child = row < self->n_rows ? row + 1 : 0, end = get_end (self, row); child < end;
         child = get_end (self, child))
      emb_column_append (children, child);
}

guint
emb_sheet_get_tree_column (const EmbSheet *self)
{
  for (guint i = 0; self->funcs->get_parent != NULL && i < self->n_columns; i++)
    if (self->columns[i].expands && self->columns[i].title != NULL)
      return i;
  return G_MAXUINT;
}

static void
write_value (const EmbSheet *self, guint32 row, guint column, EmbTable *table)
{
  g_auto (EmbCell) cell = emb_sheet_get_value (self, row, column);

  if (cell.kind == EMB_CELL_INT)
    emb_table_add_int (table, cell.integer, TRUE);
  else if (cell.kind == EMB_CELL_UINT)
    emb_table_add_uint (table, cell.natural, TRUE);
  else if (cell.kind == EMB_CELL_DOUBLE)
    emb_table_add_double (table, cell.real, TRUE);
  else if (cell.kind == EMB_CELL_JSON)
    emb_table_add_json (table, cell.text);
  else
    emb_table_add_text (table, cell.kind == EMB_CELL_TEXT ? cell.text : NULL);
}

static void
write_label (const EmbSheet *self, guint32 row, guint column, EmbTable *table)
{
  g_auto (EmbCell) cell = emb_sheet_get_label (self, row, column);
  guint depth = column == emb_sheet_get_tree_column (self) ? emb_sheet_get_depth (self, row) : 0;

  emb_table_take_label (
      table, depth > 0 ? g_strdup_printf ("%*s%s", (int) (2 * MIN (depth, MAX_INDENT)), "", cell.label)
                       : g_steal_pointer (&cell.label));
}

void
emb_sheet_write_rows (const EmbSheet *self, const guint32 *rows, gsize n_rows, EmbTableFormat format,
                      FILE *out, GCancellable *cancellable)
{
  g_autofree EmbTableColumn *columns = g_new0 (EmbTableColumn, self->n_columns + 1);
  g_autofree guint *indexes = g_new (guint, self->n_columns);
  g_autoptr (EmbTable) table = NULL;
  guint n_columns = 0;

  for (guint i = 0; i < self->n_columns; i++)
    {
      const EmbSheetColumn *column = &self->columns[i];

      if ((format == EMB_TABLE_TEXT ? column->title : column->key) == NULL)
        continue;
      columns[n_columns] = (EmbTableColumn){ column->key, column->title, column->unit >= EMB_AS_ID };
      indexes[n_columns++] = i;
    }
  table = emb_table_new (format, columns, out);
  for (gsize i = 0; i < n_rows && !g_cancellable_is_cancelled (cancellable); i++)
    for (guint j = 0; j < n_columns; j++)
      (format == EMB_TABLE_TEXT ? write_label : write_value) (self, rows != NULL ? rows[i] : (guint32) i,
                                                              indexes[j], table);
}

void
emb_sheet_write (const EmbSheet *self, EmbTableFormat format, FILE *out)
{
  emb_sheet_write_rows (self, NULL, self->n_rows, format, out, NULL);
}
