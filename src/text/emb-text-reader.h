/* Recordings that have been turned into text. */
#pragma once

#include "base/emb-reader.h"
#include "model/emb-builder.h"

typedef enum
{
  EMB_TEXT_UNKNOWN,
  EMB_TEXT_FTRACE, /* the tracefs `trace` file, or `trace-cmd report` */
  EMB_TEXT_PERF_SCRIPT,
  EMB_TEXT_FOLDED,
  EMB_N_TEXT_KINDS
} EmbTextKind;

/* Looks at the first lines, and consumes nothing. */
EmbTextKind emb_text_recognize (EmbReader *reader);

gboolean emb_text_read (EmbBuilder *builder, EmbReader *reader, EmbTextKind kind, GError **error);
