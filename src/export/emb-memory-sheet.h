/* The table of the kernel's allocations. */
#pragma once

#include "analysis/emb-memory.h"
#include "export/emb-sheet.h"

/* The sheet keeps @model alive. */
EmbSheet *emb_memory_sheet_new (EmbModel *model, const EmbSelection *selection, EmbMemoryBy by,
                                GCancellable *cancellable);

/* Its uses are the sheet's rows. */
const EmbMemory *emb_memory_sheet_get_memory (const EmbSheet *sheet);

/* The totals in a line. */
char *emb_memory_sheet_summarize (const EmbSheet *sheet);
