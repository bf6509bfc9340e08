/* Asks what to record. It hides when it closes, so that it opens again as it was left.
 *
 * Emits `record (const EmbSetup *setup)`. The setup's path is that of a folder. */
#pragma once

#include <adwaita.h>

#include "model/emb-model.h"
#include "record/emb-setup.h"

#define EMB_TYPE_RECORD_DIALOG (emb_record_dialog_get_type ())
G_DECLARE_FINAL_TYPE (EmbRecordDialog, emb_record_dialog, EMB, RECORD_DIALOG, AdwWindow)

EmbRecordDialog *emb_record_dialog_new (GtkWindow *parent);

/* Fills in what @model seems to have been recorded with. A file is not trusted, so the user has yet to agree.
 */
void emb_record_dialog_imitate (EmbRecordDialog *self, const EmbModel *model);
