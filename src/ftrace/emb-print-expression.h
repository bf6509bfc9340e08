/* The C expressions in an event's `print fmt`, as a tree.
 *
 * The text comes from a file, so nothing here trusts it: what is not understood becomes an unknown value. */
#pragma once

#include "base/emb-column.h"
#include "base/emb-pool.h"
#include "model/emb-format.h"

typedef struct
{
  guint64 bits; /* extended to 64 by its sign */
  guint8 size;
  guint8 is_signed;
} EmbNumber;

typedef enum
{
  EMB_TERM_UNKNOWN,
  EMB_TERM_NUMBER,
  EMB_TERM_TEXT,
  EMB_TERM_FIELD,
  EMB_TERM_CAST,     /* to the type of `number` */
  EMB_TERM_OPERATOR, /* `text` is its spelling: also "?" with three operands, and "[" with two */
  EMB_TERM_CALL,     /* `text` is the function's name */
  EMB_TERM_LIST,     /* in braces */
} EmbTermKind;

typedef struct EmbTerm EmbTerm;

struct EmbTerm
{
  EmbTermKind kind;
  guint depth;
  EmbNumber number;
  const char *text;
  const EmbField *field; /* for other kinds, the first field that the term mentions */
  EmbTerm *first;        /* operand */
  EmbTerm *next;
};

/* Parses what follows "print fmt:" into a list of terms that belong to @pool. */
const EmbTerm *emb_terms_parse (EmbPool *pool, const EmbFormat *format, const char *text);

EmbNumber emb_number_convert (guint64 bits, guint size, gboolean is_signed);

/* Applies a C operator; @b is NULL for a unary one. Returns FALSE where C leaves the result undefined. */
gboolean emb_number_operate (const char *spelling, EmbNumber a, const EmbNumber *b, EmbNumber *result);
