/* Makes a window's recordings, one at a time, and shows how the latest is going.
 *
 * Signals:
 *   started (EmbRecording *)  its files can be followed
 *   changed                   it has become busy or idle */
#pragma once

#include <adwaita.h>

#include "record/emb-recording.h"

#define EMB_TYPE_RECORD_BAR (emb_record_bar_get_type ())
G_DECLARE_FINAL_TYPE (EmbRecordBar, emb_record_bar, EMB, RECORD_BAR, GtkBox)

/* The path of @setup is the folder to record into. Failures are explained in a dialog, which offers what may
 * help. */
void emb_record_bar_start (EmbRecordBar *self, const EmbSetup *setup);

/* Starts the last setup again. */
void emb_record_bar_repeat (EmbRecordBar *self);
gboolean emb_record_bar_can_repeat (EmbRecordBar *self);

/* Starting, recording or saving. */
gboolean emb_record_bar_is_busy (EmbRecordBar *self);

void emb_record_bar_stop (EmbRecordBar *self);
void emb_record_bar_snapshot (EmbRecordBar *self);

/* Hides the bar of a finished recording. */
void emb_record_bar_dismiss (EmbRecordBar *self);
