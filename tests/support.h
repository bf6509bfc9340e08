#pragma once

#include "session/emb-session.h"

/* A file in tests/data. The result stays valid. */
const char *data_path (const char *name);

/* A file that is removed when the test ends. */
const char *write_scratch (gconstpointer data, gsize size);

/* Makes an empty folder the home until the program ends. Call it before anything asks for the home. */
void use_scratch_home (void);

/* Loads with the test programs' sysroot, and asserts success. */
EmbModel *load_model (const char *path);
EmbModel *load_text (const char *text);
