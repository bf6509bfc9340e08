/* Saves what a model was read from, or the selected part of it, as an ordinary perf.data. */
#pragma once

#include "analysis/emb-selection.h"

/* Samples can hold the contents of stacks, so the file is private, as perf's are. */
#define EMB_PERF_EXPORT_MODE 0600

/* The model's `perf_file` must be there. Of the selection's stack filters, only dropping has an effect; its
 * measure has none. @fd is empty, or a pipe. */
gboolean emb_perf_export (const EmbModel *model, const EmbSelection *selection, gboolean adds_build_ids,
                          int fd, guint64 *n_samples, GCancellable *cancellable, GError **error);
