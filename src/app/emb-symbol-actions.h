/* The actions that find more names for an open recording: locate-file, locate-folder, download and cancel.
 * The session yields the new model. */
#pragma once

#include <adwaita.h>

#include "session/emb-session.h"

#define EMB_TYPE_SYMBOL_ACTIONS (emb_symbol_actions_get_type ())
G_DECLARE_FINAL_TYPE (EmbSymbolActions, emb_symbol_actions, EMB, SYMBOL_ACTIONS, GSimpleActionGroup)

/* @session has finished loading. The result emits `busy-changed`. */
EmbSymbolActions *emb_symbol_actions_new (GtkWindow *window, EmbSession *session);

gboolean emb_symbol_actions_is_busy (EmbSymbolActions *self);

/* Ends what is under way, and closes any dialog. */
void emb_symbol_actions_stop (EmbSymbolActions *self);
