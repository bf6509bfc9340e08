/* Records ftrace events in the recorder's private instance.
 *
 * The trace.dat is written without pages at the start, so that it opens after a kill. The pages wait beside
 * it in a spool for each CPU, and are joined to it at the end. */
#pragma once

#include "base/emb-tail.h"
#include "record/emb-plan.h"

typedef struct EmbTracer EmbTracer;

/* Sets the instance up, still switched off. The processes @pids are followed; without any, the whole system.
 */
EmbTracer *emb_tracer_new (EmbPlan *plan, const EmbSetup *setup, const EmbIds *pids, EmbLink *link,
                           GError **error);

void emb_tracer_free (EmbTracer *self, gboolean keeps_files);

/* Creates the files, and puts them into @tail. @kallsyms may be NULL. */
gboolean emb_tracer_create_files (EmbTracer *self, const char *kallsyms, EmbTail *tail, GError **error);

void emb_tracer_switch (EmbTracer *self, gboolean is_on);

/* Spools at least the events up to @time_ns. */
gboolean emb_tracer_drain (EmbTracer *self, guint64 time_ns, GError **error);

guint64 emb_tracer_get_size (EmbTracer *self);
guint64 emb_tracer_count_lost (EmbTracer *self);

/* If this fails, the spools stay. */
gboolean emb_tracer_join (EmbTracer *self, GError **error);
