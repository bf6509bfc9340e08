#pragma once

#include "ftrace/emb-printer.h"

/* Parses the text of a tracefs `format` file, for a machine with the byte order of @text. The result belongs
 * to @pool. Returns NULL if the text is unusable. */
const EmbFormat *emb_trace_format_parse (EmbPool *pool, const char *system, EmbCursor text, guint long_size,
                                         EmbKernelTables *tables);
