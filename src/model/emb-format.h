/* The layout of a trace event's payload, and checked reading of its fields. */
#pragma once

#include "base/emb-cursor.h"

typedef enum
{
  EMB_FIELD_INLINE,
  EMB_FIELD_DATA_LOC, /* the field holds the offset and size of the value */
  EMB_FIELD_REL_LOC,  /* the same, counting from the end of the field */
  EMB_FIELD_WORDED,   /* somewhere in a text; a number is read only by emb_field_get_number() */
} EmbFieldPlace;

typedef enum
{
  EMB_FIELD_NUMBER,
  EMB_FIELD_POINTER,
  EMB_FIELD_TEXT,
  EMB_FIELD_ARRAY,
} EmbFieldKind;

typedef struct
{
  const char *name;
  EmbFieldKind kind;
  EmbFieldPlace place;
  guint32 offset;
  guint32 size;      /* 0: to the end of the payload */
  guint32 item_size; /* 1, 2, 4 or 8 */
  gboolean is_signed;
} EmbField;

#define EMB_N_STATE_BITS 16

typedef struct
{
  const char *system;
  const char *name;
  gboolean big_endian;
  guint long_size;
  gboolean is_text;                     /* the payload is the event as some tool worded it */
  const struct EmbPrinter *printer;     /* NULL if the kernel's wording is not known */
  EmbField pid;                         /* of the common fields */
  char state_letters[EMB_N_STATE_BITS]; /* of sched_switch: for each bit of prev_state */
  guint n_fields;
  EmbField fields[];
} EmbFormat;

const EmbField *emb_format_find_field (const EmbFormat *self, const char *name);

/* The rare cases of emb_field_get_bytes(). Taking a cursor would have the common ones copy it to the stack.
 */
EmbCursor emb_field_find_bytes (const EmbField *field, const guint8 *payload, gsize size,
                                gboolean big_endian);

/* The bytes of the field's value; a failed cursor if @field is NULL or lies outside @payload. */
static inline EmbCursor
emb_field_get_bytes (const EmbField *field, EmbCursor payload)
{
  if (field == NULL || field->place != EMB_FIELD_INLINE || field->size == 0
      || (guint64) field->offset + field->size > payload.left)
    return emb_field_find_bytes (field, payload.at, payload.left, payload.big_endian);
  return emb_cursor (payload.at + field->offset, field->size, payload.big_endian);
}

/* Reads a number, or the next item of an array, from the bytes of the field. Signed ones are extended. */
static inline guint64
emb_field_read_item (const EmbField *field, EmbCursor *bytes)
{
  guint64 value, sign;

  g_assert (field->item_size > 0);
  sign = (guint64) 1 << (field->item_size * 8 - 1);
  value = emb_cursor_uint (bytes, field->item_size);
  return field->is_signed ? (value ^ sign) - sign : value;
}

/* The rare cases of emb_field_get_number(). */
gboolean emb_field_find_number (const EmbField *field, const guint8 *payload, gsize size, gboolean big_endian,
                                guint64 *value);

/* Returns FALSE, leaving @value alone, if the field is not there. */
static inline G_ALWAYS_INLINE gboolean
emb_field_get_number (const EmbField *field, EmbCursor payload, guint64 *value)
{
  guint64 number;

  if (field == NULL)
    return FALSE;
  if (G_UNLIKELY (field->place != EMB_FIELD_INLINE || field->size != field->item_size || field->size < 4
                  || (guint64) field->offset + field->size > payload.left))
    return emb_field_find_number (field, payload.at, payload.left, payload.big_endian, value);
  number = field->size == 4 ? emb_load (payload.at + field->offset, 4, payload.big_endian)
                            : emb_load (payload.at + field->offset, 8, payload.big_endian);
  *value = field->size == 4 && field->is_signed ? (guint64) (gint32) number : number;
  return TRUE;
}

/* Appends the value as plain text. */
void emb_field_print (const EmbField *field, EmbCursor payload, GString *out);
