/* Copies a perf.data of any layout into one plain file, with all of its records or some. */
#pragma once

#include "base/emb-file.h"
#include "perf/emb-perf-sample.h"

typedef struct
{
  const char *path;
  char *build_id;
  gboolean is_kernel;
} EmbPerfBuildId;

/* Records that name threads and map code are kept up to the end of the range, whoever they are about. */
typedef struct
{
  guint64 start_ns, end_ns; /* as in a selection */
  gboolean (*keeps_sample) (const EmbPerfOrigin *origin, const char *event, gpointer data);

  /* For switches, losses and the like. What the record does not tell is EMB_NO_ID or EMB_NO_CPU. */
  gboolean (*keeps_notice) (const EmbPerfOrigin *origin, gpointer data);
  gpointer data;
} EmbPerfCut;

typedef struct
{
  EmbFile *file;
  const char *folder;    /* with its other parts; may be NULL */
  const EmbPerfCut *cut; /* NULL keeps everything */

  /* Each is added unless the file has an entry for that path. */
  const EmbPerfBuildId *build_ids;
  gsize n_build_ids;
} EmbPerfCopy;

/* @fd is as for emb_perf_writer_new(). @n_samples is how many were written. */
gboolean emb_perf_copy (const EmbPerfCopy *self, int fd, guint64 *n_samples, GCancellable *cancellable,
                        GError **error);
