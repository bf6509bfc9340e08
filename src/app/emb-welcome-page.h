/* What an empty window shows: recent files and the bundled examples. */
#pragma once

#include <adwaita.h>

#define EMB_TYPE_WELCOME_PAGE (emb_welcome_page_get_type ())
G_DECLARE_FINAL_TYPE (EmbWelcomePage, emb_welcome_page, EMB, WELCOME_PAGE, AdwBin)

/* Puts a file at the head of the recent ones. */
void emb_recent_add (const char *path);

/* A path with "~" for the home folder, as valid text. */
char *emb_path_dup_display (const char *path);
