/* A file that appears whole or not at all: it is written under another name, and then renamed. */
#pragma once

#include <gio/gio.h>
#include <stdio.h>

typedef struct
{
  FILE *stream;

  /*< private >*/
  char *path;
  char *draft; /* NULL for a pipe or a device, which is written directly */
} EmbOutput;

/* "-" is standard output. A file that is replaced keeps its permissions; a new one gets @mode less the umask.
 * None of @inputs, which may be NULL, is ever replaced. */
EmbOutput *emb_output_open (const char *path, int mode, const char *const *inputs, GError **error);

gboolean emb_output_commit (EmbOutput *self, GCancellable *cancellable, GError **error);

/* Discards what was not committed. */
void emb_output_free (EmbOutput *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbOutput, emb_output_free)
