/* The selection in the Trace Event format, which Perfetto and chrome://tracing open. */
#pragma once

#include <stdio.h>

#include "analysis/emb-selection.h"

/* Whether the recording has anything to put on a time axis. */
gboolean emb_trace_json_applies (const EmbModel *model);

/* The selected event's samples become a flame chart. With @has_all_events, the trace events of other types
 * are written too. */
void emb_trace_json_write (const EmbModel *model, const EmbSelection *selection, gboolean has_all_events,
                           FILE *out, GCancellable *cancellable);
