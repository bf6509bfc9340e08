/* A table described once, for the window and the command line: its columns, and a way to ask for any cell.
 *
 * A sheet never changes, and any thread may read it. Nothing is kept for a row, so it may have millions. */
#pragma once

#include <gio/gio.h>

#include "base/emb-column.h"
#include "export/emb-table.h"

#define EMB_NO_ROW G_MAXUINT32

/* How people read a column's values. All but the first two stand at the right, and sort largest first. */
typedef enum
{
  EMB_AS_TEXT,
  EMB_AS_CODE,     /* text in a fixed-width font */
  EMB_AS_ID,       /* 12345; sorts smallest first */
  EMB_AS_EXACT,    /* 12,345 */
  EMB_AS_COUNT,    /* 12.3 k */
  EMB_AS_DURATION, /* of nanoseconds */
  EMB_AS_BYTES,
  EMB_AS_SHARE, /* 0.25 reads 25% */
} EmbSheetUnit;

typedef struct
{
  const char *key;   /* in CSV and JSON; NULL leaves the column out of them */
  const char *title; /* for people, marked for translation; NULL hides the column from them */
  EmbSheetUnit unit;
  guint width;      /* in the window, in characters; 0 for what the unit usually needs */
  gboolean expands; /* takes the spare width. In a tree, the first such column is indented. */
  const char *tip;  /* explains the title; marked for translation */
} EmbSheetColumn;

typedef enum
{
  EMB_CELL_EMPTY,
  EMB_CELL_TEXT,
  EMB_CELL_JSON,
  EMB_CELL_INT,
  EMB_CELL_UINT,
  EMB_CELL_DOUBLE,
} EmbCellKind;

typedef enum
{
  EMB_TONE_PLAIN,
  EMB_TONE_DIM,
  EMB_TONE_BETTER,
  EMB_TONE_WORSE,
} EmbTone;

typedef struct
{
  /* The exact value, which is exported and sorted by. Set it with the functions below. */
  EmbCellKind kind;
  union
  {
    const char *text;
    gint64 integer;
    guint64 natural;
    double real;
  };
  char *owned_text;

  gboolean wants_label; /* FALSE while only values are asked for: making `label` would be wasted */
  char *label;          /* owned; what people read, where the column's unit does not say it well */
  double bar;           /* from 0 to 1: the length of a bar behind the label */
  EmbTone tone;
} EmbCell;

/* NULL leaves the cell empty. The text of the first must live as long as the sheet. */
void emb_cell_set_text (EmbCell *self, const char *text);
void emb_cell_take_text (EmbCell *self, char *text);
void emb_cell_take_json (EmbCell *self, char *json);
void emb_cell_set_int (EmbCell *self, gint64 value);
void emb_cell_set_uint (EmbCell *self, guint64 value);
void emb_cell_set_double (EmbCell *self, double value);

/* Sets the value and the bar to @part / @whole. */
void emb_cell_set_share (EmbCell *self, double part, double whole);
void emb_cell_clear (EmbCell *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbCell, emb_cell_clear)

/* Rows of the same @kind, unless that is 0, have the same texts. Kinds are small numbers. */
typedef void (*EmbRowVisitor) (guint32 row, guint32 parent, guint32 kind, gpointer data);

typedef struct
{
  /* Fills an empty cell. Several threads may call it at once. */
  void (*get_cell) (gpointer data, guint32 row, guint column, EmbCell *cell);
  GDestroyNotify free_data; /* may be NULL */

  /* What a row stands for, by which it is found again in a later sheet. In a tree it need only differ from
   * that of its siblings. Without this function, it is the row's number. */
  guint64 (*get_id) (gpointer data, guint32 row);

  /* Makes the sheet a tree. Gives an earlier row, or EMB_NO_ROW for a row at the top. */
  guint32 (*get_parent) (gpointer data, guint32 row);
  /* These two spare a tree of millions of rows, which come depth first, from being asked about each. The
   * first gives the row that follows a row's descendants; the second goes through all rows in order. */
  guint32 (*get_end) (gpointer data, guint32 row);
  void (*walk) (gpointer data, EmbRowVisitor visitor, gpointer visitor_data, GCancellable *cancellable);
} EmbSheetFuncs;

typedef struct
{
  EmbSheetColumn *columns;
  guint n_columns;
  guint32 n_rows;
  const EmbSheetFuncs *funcs;
  gpointer data;
  EmbColumn32 first_child, next_sibling; /* by row, for a tree without `get_end` */
} EmbSheet;

/* Copies @columns, which end with a zeroed one, and takes @data. @funcs must outlive the sheet. */
EmbSheet *emb_sheet_new (const EmbSheetColumn *columns, guint32 n_rows, const EmbSheetFuncs *funcs,
                         gpointer data);
EmbSheet *emb_sheet_ref (EmbSheet *self);
void emb_sheet_unref (EmbSheet *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbSheet, emb_sheet_unref)

/* The cell with its exact value. */
EmbCell emb_sheet_get_value (const EmbSheet *self, guint32 row, guint column);

/* The cell with a `label` too, which is one line of printable text. */
EmbCell emb_sheet_get_label (const EmbSheet *self, guint32 row, guint column);

guint64 emb_sheet_get_id (const EmbSheet *self, guint32 row);
guint32 emb_sheet_get_parent (const EmbSheet *self, guint32 row);
guint emb_sheet_get_depth (const EmbSheet *self, guint32 row);
gboolean emb_sheet_has_children (const EmbSheet *self, guint32 row);

/* Of a tree: appends them to @children. `n_rows` stands for the parent of the top rows. */
void emb_sheet_list_children (const EmbSheet *self, guint32 row, EmbColumn32 *children);

/* The column that is indented, or G_MAXUINT if the sheet is no tree. */
guint emb_sheet_get_tree_column (const EmbSheet *self);

/* Writes @n_rows of @rows, or the first @n_rows if that is NULL. Aligned text has the labels of the titled
 * columns; CSV and JSON have the values of those with a key. */
void emb_sheet_write_rows (const EmbSheet *self, const guint32 *rows, gsize n_rows, EmbTableFormat format,
                           FILE *out, GCancellable *cancellable);
void emb_sheet_write (const EmbSheet *self, EmbTableFormat format, FILE *out);
