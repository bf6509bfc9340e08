/* The names and paths in records, each kept once. A build maps the same few files over and over, and any core
 * can tell which by a hash of the bytes. */
#pragma once

#include "base/emb-shared-map.h"
#include "perf/emb-perf-entry.h"

/* What a mapping record says of its file, besides the path. */
typedef struct
{
  const char *build_id; /* interned */
  guint64 device, inode;
  guint32 generation;
} EmbPerfFileId;

typedef struct
{
  const char *text; /* interned; NULL in label 0 */
  EmbPerfFileId file;

  /* What the machine has made of it */
  guint32 sighting; /* by number from 1 */
  guint32 binary;   /* that it last stood for */
  guint32 build_ids_version;
} EmbPerfLabel;

typedef struct
{
  EmbSharedMap numbers; /* by hash */
  EMB_COLUMN (EmbPerfLabel) labels;

  /*< private >*/
  guint64 seed; /* random, so that a file cannot choose texts that collide */
  guint n_uncounted;
} EmbPerfLabels;

void emb_perf_labels_init (EmbPerfLabels *self);
void emb_perf_labels_clear (EmbPerfLabels *self);

/* For the @bytes that end the record of @entry. The thread must have entered `numbers`. Returns 0 if they are
 * new. */
guint32 emb_perf_labels_find (const EmbPerfLabels *self, const EmbPerfEntry *entry, EmbCursor bytes);

/* The rest is for the loading thread. */
guint32 emb_perf_labels_intern (EmbPerfLabels *self, EmbPool *pool, const EmbPerfEntry *entry,
                                EmbCursor bytes);

static inline EmbPerfLabel *
emb_perf_labels_get (const EmbPerfLabels *self, guint32 label)
{
  return &self->labels.at[label];
}
