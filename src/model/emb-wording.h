/* The fields of a trace event that some tool has already put into words. emb-format.h reads them through
 * this.
 */
#pragma once

#include "base/emb-pool.h"
#include "model/emb-format.h"

/* The format of the events with the interned @name, going by the wording of one. It belongs to @pool. */
const EmbFormat *emb_wording_make_format (EmbPool *pool, const char *name, const char *example);

/* The part of @payload that words the field; a failed cursor if there is none. */
EmbCursor emb_wording_find (const EmbField *field, EmbCursor payload);

/* Returns FALSE, leaving @value alone, if @text does not begin with a number. */
gboolean emb_wording_read_number (const EmbField *field, EmbCursor text, guint64 *value);
