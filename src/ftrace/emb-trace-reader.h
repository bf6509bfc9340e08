#pragma once

#include "model/emb-builder.h"

/* Delivers the events of a trace.dat file to @builder, merged by time. */
gboolean emb_trace_read (EmbBuilder *builder, EmbFile *file, GError **error);
