/* What the user has chosen, as stored in GSettings. For the main thread only. */
#pragma once

#include <gio/gio.h>

#include "symbols/emb-source-text.h"

/* Nothing else here may be used unless they are. */
gboolean emb_settings_are_installed (void);

GSettings *emb_settings_get (void);

/* Sets the folders of @options, and whether to download, to what the user prefers. */
void emb_settings_apply (EmbSymbolOptions *options);

EmbSourceOptions emb_settings_dup_source_options (void);

/* From now on, files that were compiled in the folder @recorded are sought in @actual first. */
void emb_settings_map_sources (const char *recorded, const char *actual);

/* Where a program that has not been installed has @path, which is relative to its build folder. NULL if there
 * is nothing. */
char *emb_build_folder_find (const char *path);
