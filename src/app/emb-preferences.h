/* The window that edits the settings about symbols and sources. */
#pragma once

#include <adwaita.h>

#define EMB_TYPE_PREFERENCES (emb_preferences_get_type ())
G_DECLARE_FINAL_TYPE (EmbPreferences, emb_preferences, EMB, PREFERENCES, AdwPreferencesWindow)

/* @parent may be NULL. */
void emb_preferences_show (GtkWindow *parent);
