/* What scheduler events tell about tasks: their names, and which one runs. Also used for perf's tracepoints.
 */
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

/* Puts the tasks that the event mentions into @tasks, or 0. They take the names given there if they have
 * none, or if @renames. */
void emb_sched_fields_read (const EmbSchedFields *self, EmbBuilder *builder, EmbCursor payload,
                            gboolean renames, guint32 tasks[2]);
