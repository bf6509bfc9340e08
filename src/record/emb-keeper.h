/* Copies the binaries that a recording maps into perf's build-id cache, on threads of its own, so that the
 * recording still resolves once they are rebuilt or gone. What it creates is private to the user. */
#pragma once

#include "base/emb-tail.h"
#include "perf/emb-perf-writer.h"
#include "record/emb-maps.h"

typedef struct EmbKeeper EmbKeeper;

/* Unless it @keeps_all, it copies only what a reader could not find otherwise. */
EmbKeeper *emb_keeper_new (EmbLink *link, EmbTail *tail, gboolean keeps_all);

/* Waits for the copies, and lists the build IDs in @writer, which may be NULL. Frees @self. Returns why some
 * file could not be kept, or NULL. */
GError *emb_keeper_finish (EmbKeeper *self, EmbPerfWriter *writer);

/* These return at once. */
void emb_keeper_add_mapping (EmbKeeper *self, gint32 pid, const EmbMapped *mapped);
void emb_keeper_add_process (EmbKeeper *self, gint32 pid);

/* Passes @mark on to the tail, once readers will find the binaries that were added before it. */
void emb_keeper_publish (EmbKeeper *self, EmbMark mark);

/* Keeps what has no file, such as "[vdso]", as the file @leaf. This one waits. */
void emb_keeper_add_bytes (EmbKeeper *self, const char *name, const char *build_id, const char *leaf,
                           gconstpointer data, gsize size);
