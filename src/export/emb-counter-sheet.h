/* The table of the Counters view. */
#pragma once

#include "analysis/emb-counter-table.h"
#include "export/emb-sheet.h"

/* @split_title names what the rows are split by, and is marked for translation; NULL if they are not. */
EmbSheet *emb_counter_sheet_new (EmbModel *model, const EmbCounterTable *rows, const char *split_title);
