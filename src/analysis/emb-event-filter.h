/* Expressions in the syntax of the kernel's event filters: prev_pid == 42 && next_comm ~ "kworker*".
 *
 * A filter is only the parsed text. It never changes, and EmbMatcher applies it to a recording. */
#pragma once

#include <gio/gio.h>

#include "base/emb-column.h"

#define EMB_EVENT_FILTER_MAX_SIZE 16384
#define EMB_EVENT_FILTER_MAX_DEPTH 64

typedef enum
{
  EMB_TEST_OR,
  EMB_TEST_AND,
  EMB_TEST_NOT,

  /* The tests of one field */
  EMB_TEST_EQUAL,
  EMB_TEST_UNEQUAL,
  EMB_TEST_AT_MOST,
  EMB_TEST_AT_LEAST,
  EMB_TEST_BELOW,
  EMB_TEST_ABOVE,
  EMB_TEST_BITS,
  EMB_TEST_GLOB,
} EmbTestKind;

/* A part of the expression's text, in bytes. */
typedef struct
{
  guint start, end;
} EmbTextPlace;

typedef struct
{
  EmbTestKind kind;
  guint first_operand, next_operand; /* nodes; 0 for none */

  char *field;
  char *text;         /* the value as written, without its quotes */
  gboolean is_number; /* that too */
  gboolean is_negative;
  guint64 number; /* in two's complement */
  EmbTextPlace field_place, operator_place, value_place;
} EmbTest;

typedef struct
{
  char *text;
  EMB_COLUMN (EmbTest) nodes; /* from 1 */
  guint root;
} EmbEventFilter;

/* On failure, @place tells where @text went wrong. The error is of G_OPTION_ERROR. */
EmbEventFilter *emb_event_filter_parse (const char *text, EmbTextPlace *place, GError **error);
EmbEventFilter *emb_event_filter_ref (EmbEventFilter *self);
void emb_event_filter_unref (EmbEventFilter *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbEventFilter, emb_event_filter_unref)
