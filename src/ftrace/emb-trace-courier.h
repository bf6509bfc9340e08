/* Makes events of a trace's records, and delivers them to the builder. The reader decides their order. */
#pragma once

#include "ftrace/emb-trace-stream.h"

typedef struct EmbTraceCourier EmbTraceCourier;

/* A routine record that its stream has stepped over, and whose batch is still in hand. */
typedef struct
{
  const EmbTraceStream *source;
  const EmbTraceRecord *record;
} EmbTracePick;

/* It fills in the routines of @streams, so it must outlive them. A failure of any call sets @error. */
EmbTraceCourier *emb_trace_courier_new (const EmbTraceStreams *streams, GError **error);
void emb_trace_courier_free (EmbTraceCourier *self);

/* Takes the record in hand, whatever it is, and those of its stacks. */
void emb_trace_courier_deliver_next (EmbTraceCourier *self, EmbTraceStream *source);

void emb_trace_courier_deliver_routine (EmbTraceCourier *self, const EmbTracePick *picks, guint n_picks);
