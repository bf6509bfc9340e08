/* Where an export goes: standard output, a device, or a file that appears whole or not at all. */
#pragma once

#include <gio/gio.h>
#include <stdio.h>

#include "base/emb-draft.h"

typedef struct
{
  FILE *stream;

  /*< private >*/
  EmbDraft *draft; /* NULL for a pipe or a device, which is written directly */
} EmbOutput;

/* "-" is standard output. A file that is replaced keeps its permissions; a new one gets @mode less the umask.
 * None of @inputs, which may be NULL, is ever replaced. */
EmbOutput *emb_output_open (const char *path, int mode, const char *const *inputs, GError **error);

gboolean emb_output_commit (EmbOutput *self, GCancellable *cancellable, GError **error);

/* Discards what was not committed. */
void emb_output_free (EmbOutput *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbOutput, emb_output_free)
