#pragma once

#include <adwaita.h>

#define EMB_TYPE_APPLICATION (emb_application_get_type ())
G_DECLARE_FINAL_TYPE (EmbApplication, emb_application, EMB, APPLICATION, AdwApplication)

EmbApplication *emb_application_new (void);
