/* Tells the thread tracker what the scheduler's and the interrupts' events mean. */
#pragma once

#include "model/emb-builder.h"

typedef struct EmbSchedDecoder EmbSchedDecoder;

EmbSchedDecoder *emb_sched_decoder_new (EmbBuilder *builder);
void emb_sched_decoder_free (EmbSchedDecoder *self);

/* To be called before the first row of a type. Returns whether such rows tell more than who is running. */
gboolean emb_sched_decoder_add_type (EmbSchedDecoder *self, guint16 type);

/* Each takes only events that have a time. */
void emb_sched_decoder_take_row (EmbSchedDecoder *self, const EmbEvent *event);
void emb_sched_decoder_take_notice (EmbSchedDecoder *self, const EmbEvent *event);

/* For one that fits the thread tracker. */
void emb_sched_decoder_take_spell (EmbSchedDecoder *self, EmbDigest *digest, const EmbSpell *spell);

/* Events are missing before @time_ns: the CPU's or, without one, those of @task. */
void emb_sched_decoder_lose (EmbSchedDecoder *self, guint16 cpu, guint64 time_ns, guint32 task);

/* Fills in the threads of a snapshot. */
void emb_sched_decoder_publish (const EmbSchedDecoder *self, EmbThreads *threads);
