/* A file that appears whole or not at all: it is written under another name, and then renamed. */
#pragma once

#include <glib.h>

typedef struct
{
  int fd;

  /*< private >*/
  char *path;
  char *name; /* NULL once it is committed */
} EmbDraft;

EmbDraft *emb_draft_new (const char *path, int mode, GError **error);
/* With @is_durable, the bytes are on the disk before the name is. */
gboolean emb_draft_commit (EmbDraft *self, gboolean is_durable, GError **error);

/* Discards what was not committed. */
void emb_draft_free (EmbDraft *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbDraft, emb_draft_free)
