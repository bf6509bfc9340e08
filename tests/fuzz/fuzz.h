#pragma once

#include <glib.h>

/* Each target is a function that libFuzzer, or the test that replays the seeds, calls with some bytes. */
void fuzz_recording (const guint8 *data, gsize size);
void fuzz_format (const guint8 *data, gsize size);
void fuzz_symbols (const guint8 *data, gsize size);
