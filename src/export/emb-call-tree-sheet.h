/* A call tree as a table. */
#pragma once

#include "analysis/emb-call-tree.h"
#include "export/emb-sheet.h"

/* @tree is the sheet's `data`. The root is left out, so a row's node is the one after its number. */
EmbSheet *emb_call_tree_sheet_new (EmbCallTree *tree, const EmbEventType *type);
