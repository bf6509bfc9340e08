/* The table of the Functions view and of `report`. */
#pragma once

#include "analysis/emb-breakdown.h"
#include "export/emb-sheet.h"

/* Takes @breakdown. A terminal cuts no name short, so there the names come last. */
EmbSheet *emb_breakdown_sheet_new (EmbBreakdown *breakdown, gboolean is_for_terminal);

/* Its rows are the sheet's. */
const EmbBreakdown *emb_breakdown_sheet_get (const EmbSheet *sheet);
