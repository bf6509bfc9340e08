/* Writes rows as aligned text, CSV or JSON lines. Text from a recording stays text in all three. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef enum
{
  EMB_TABLE_TEXT,
  EMB_TABLE_CSV,
  EMB_TABLE_JSONL,
} EmbTableFormat;

typedef struct
{
  const char *key;
  const char *title; /* for aligned text; marked for translation */
  gboolean is_number;
} EmbTableColumn;

typedef struct EmbTable EmbTable;

/* @columns ends with a zeroed one, and must outlive the table. */
EmbTable *emb_table_new (EmbTableFormat format, const EmbTableColumn *columns, FILE *out);

/* Writes what is still held back. */
void emb_table_finish (EmbTable *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbTable, emb_table_finish)

/* Each fills the next cell; a row ends with its last column. NULL, or FALSE for @is_known, gives null. */
void emb_table_add_text (EmbTable *self, const char *text);
void emb_table_take_text (EmbTable *self, char *text);

/* For aligned text only. @label is printable already. */
void emb_table_take_label (EmbTable *self, char *label);

void emb_table_add_int (EmbTable *self, gint64 value, gboolean is_known);
void emb_table_add_uint (EmbTable *self, guint64 value, gboolean is_known);
void emb_table_add_double (EmbTable *self, double value, gboolean is_known);
void emb_table_add_json (EmbTable *self, const char *json);

/* Appends valid UTF-8 as a JSON string, or null. A tree of JSON nodes for each of ten million events would
 * take many times as long as reading them. */
void emb_json_append_string (GString *json, const char *text);
