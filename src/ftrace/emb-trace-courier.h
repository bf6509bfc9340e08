/* Makes events of a trace's records, and delivers them to the builder. */
#pragma once

#include "ftrace/emb-trace-merger.h"

typedef struct EmbTraceCourier EmbTraceCourier;

/* It fills in the routines of @streams, so it must outlive them. A failure of any call sets @error. */
EmbTraceCourier *emb_trace_courier_new (const EmbTraceStreams *streams, GError **error);
void emb_trace_courier_free (EmbTraceCourier *self);

void emb_trace_courier_deliver (EmbTraceCourier *self, EmbTraceLot *lot);
