/* Reads the scheduler's and the interrupts' events, in any format, and tells the thread tracker what they
 * mean.
 */
#pragma once

#include "model/emb-builder.h"

typedef struct EmbSchedDecoder EmbSchedDecoder;

EmbSchedDecoder *emb_sched_decoder_new (EmbBuilder *builder);
void emb_sched_decoder_free (EmbSchedDecoder *self);

/* Takes an event of any kind that has a time. */
void emb_sched_decoder_take (EmbSchedDecoder *self, const EmbEvent *event);

/* Events are missing before @time_ns: the CPU's or, without one, those of @task. */
void emb_sched_decoder_lose (EmbSchedDecoder *self, guint16 cpu, guint64 time_ns, guint32 task);

/* Fills in the threads of a snapshot. */
void emb_sched_decoder_publish (const EmbSchedDecoder *self, EmbThreads *threads);
