/* The names that scheduler events give to tasks. Also used for perf's tracepoints, and for texts. */
#pragma once

#include "model/emb-builder.h"

/* A zeroed one tells nothing. */
typedef struct
{
  const EmbField *tids[2]; /* of a switch: the previous task, then the next */
  const EmbField *comms[2];
  gboolean is_switch;
} EmbSchedFields;

EmbSchedFields emb_sched_fields_find (const EmbFormat *format);

/* Gives each task that the event mentions a hash of its tid and the name given there; else 0. Safe on any
 * thread. */
void emb_sched_fields_hash (const EmbSchedFields *self, const EmbCursor *payload, guint64 hashes[2]);

/* The tasks that the event mentions take the names given there if they have none, or if @renames. */
void emb_sched_fields_name_tasks (const EmbSchedFields *self, EmbBuilder *builder, const EmbCursor *payload,
                                  gboolean renames);
