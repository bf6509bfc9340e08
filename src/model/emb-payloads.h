/* Fetches the payloads of many rows in time order. It keeps the block of bytes that each CPU is in, so that
 * nothing is read or inflated twice. A reader belongs to one thread. */
#pragma once

#include "model/emb-model.h"

typedef struct EmbPayloads EmbPayloads;

/* @model must outlive the result. */
EmbPayloads *emb_payloads_new (const EmbModel *model);
void emb_payloads_free (EmbPayloads *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbPayloads, emb_payloads_free)

/* The bytes last until the next call. The cursor has failed if the row has none, or the file has lost them.
 */
EmbCursor emb_payloads_get (EmbPayloads *self, gsize row);

/* The same for an event that is not a row yet. The model may be growing. */
EmbCursor emb_payloads_get_span (EmbPayloads *self, EmbSpan span, guint16 cpu, gboolean big_endian);
