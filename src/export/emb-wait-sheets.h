/* The tables of waits. Each sheet keeps @model alive. */
#pragma once

#include "analysis/emb-waits.h"
#include "export/emb-sheet.h"

/* Each sleep, longest first. */
EmbSheet *emb_wait_sheet_new (EmbModel *model, const EmbSelection *selection);

/* By sleeper and stack, with a branch for each waker where there are several. */
EmbSheet *emb_wait_group_sheet_new (EmbModel *model, const EmbSelection *selection, gboolean with_idle,
                                    GCancellable *cancellable);

EmbWait emb_wait_group_sheet_get_longest (const EmbSheet *sheet, guint32 row);

/* Of the rows at the top. */
void emb_wait_group_sheet_get_totals (const EmbSheet *sheet, guint64 *n_waits, guint64 *total_ns);
