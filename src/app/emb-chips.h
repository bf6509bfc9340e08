/* Shows each part of the selection as a button that removes it. */
#pragma once

#include <adwaita.h>

#include "app/emb-document.h"

#define EMB_TYPE_CHIPS (emb_chips_get_type ())
G_DECLARE_FINAL_TYPE (EmbChips, emb_chips, EMB, CHIPS, GtkBox)

GtkWidget *emb_chips_new (EmbDocument *document);
