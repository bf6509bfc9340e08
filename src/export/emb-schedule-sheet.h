/* The table of how the scheduler treated each thread. */
#pragma once

#include "analysis/emb-schedule.h"
#include "export/emb-sheet.h"

typedef enum
{
  EMB_SCHEDULE_STATES = 1 << 0,
  EMB_SCHEDULE_LATENCY = 1 << 1,
  EMB_SCHEDULE_SWITCHES = 1 << 2,
} EmbScheduleParts;

/* People see only the columns of @parts. The sheet keeps @model alive. */
EmbSheet *emb_schedule_sheet_new (EmbModel *model, const EmbSelection *selection, gboolean with_preemptions,
                                  EmbScheduleParts parts, GCancellable *cancellable);

/* Its threads are the sheet's rows. */
const EmbSchedule *emb_schedule_sheet_get_schedule (const EmbSheet *sheet);
const EmbModel *emb_schedule_sheet_get_model (const EmbSheet *sheet);
