/* What the commands that print one table of some kind of event share. */
#pragma once

#include "analysis/emb-measure.h"
#include "cli/emb-cli.h"
#include "export/emb-sheet.h"

/* Fails, saying how to record them, if the loaded model lacks the events that @measure is made from.
 * Otherwise prints the recording's warnings, up to those of the kind @least. */
gboolean emb_cli_require (EmbCli *self, EmbMeasure measure, EmbNoteKind least, GError **error);

/* Takes @sheet. */
void emb_cli_print_sheet (const EmbCli *self, EmbSheet *sheet);
