/* The table of the Compare view and of `diff`. */
#pragma once

#include "analysis/emb-comparison.h"
#include "export/emb-sheet.h"

/* @comparison is the sheet's `data`, and its changes or its counters are the rows. A terminal cuts no
 * name short, so there the names come last. */
EmbSheet *emb_comparison_sheet_new (EmbComparison *comparison, gboolean is_for_terminal);
