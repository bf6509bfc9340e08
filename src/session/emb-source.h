/* Opens a path, tells by its content what it is, and runs the reader for that. */
#pragma once

#include "model/emb-builder.h"
#include "symbols/emb-images.h"

/* @path may be a file, a pipe, the folder of a recording, or "-" for standard input. */
gboolean emb_source_read (EmbBuilder *builder, EmbImages *images, const char *path, GError **error);
