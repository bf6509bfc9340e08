#pragma once

#include "ftrace/emb-trace-container.h"

/* Splits @all, the data of an instance whose CPU table is lost, into one buffer for each CPU. They are
 * numbered from 0 in the order found. */
void emb_trace_salvage_buffers (EmbFile *file, const EmbTraceMeta *meta, EmbTraceBuffer all,
                                EmbTraceBuffers *buffers);
