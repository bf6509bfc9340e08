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

/* Fills in the tid of each task that the event mentions, and a hash of the name given there. Safe on any
 * thread. */
void emb_sched_fields_note (const EmbSchedFields *self, const EmbCursor *payload, EmbBriefNote *note);

/* Whether the event would leave the name of each task as it is, and give one to each new task. */
gboolean emb_sched_fields_keep_names (const EmbSchedFields *self, EmbBuilder *builder,
                                      const EmbCursor *payload);

/* The tasks that the event mentions take the names given there if they have none, or if @renames. */
void emb_sched_fields_name_tasks (const EmbSchedFields *self, EmbBuilder *builder, const EmbCursor *payload,
                                  gboolean renames);
