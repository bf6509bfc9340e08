/* The table of waits for kernel locks. */
#pragma once

#include "analysis/emb-locks.h"
#include "export/emb-sheet.h"

/* The sheet keeps @model alive. */
EmbSheet *emb_lock_sheet_new (EmbModel *model, const EmbSelection *selection, EmbLocksBy by,
                              GCancellable *cancellable);

const EmbLockUse *emb_lock_sheet_get_use (const EmbSheet *sheet, guint32 row);
const EmbContention *emb_lock_sheet_get_longest (const EmbSheet *sheet, guint32 row);
