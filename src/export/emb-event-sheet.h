#pragma once

#include "analysis/emb-event-list.h"
#include "export/emb-sheet.h"

/* A row for each of the list's events, which are worded only when they are asked for. */
EmbSheet *emb_event_sheet_new (EmbEventList *list);

const EmbEventList *emb_event_sheet_get_list (const EmbSheet *self);

/* "1.234567890 s" since the recording began, or NULL for an event without a time. */
char *emb_describe_event_time (const EmbModel *model, guint64 time_ns);
