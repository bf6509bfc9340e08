#include "base/emb-draft.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/emb-error.h"

EmbDraft *
emb_draft_new (const char *path, int mode, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *name = g_build_filename (folder, ".emberline-XXXXXX", NULL);
  int fd = g_mkstemp_full (name, O_WRONLY | O_CLOEXEC, mode);
  EmbDraft *self;

  if (fd < 0)
    {
      emb_fail_with_errno (error);
      return NULL;
    }
  self = g_new (EmbDraft, 1);
  *self = (EmbDraft){ fd, g_strdup (path), g_steal_pointer (&name) };
  return self;
}

gboolean
emb_draft_commit (EmbDraft *self, gboolean is_durable, GError **error)
{
  if ((is_durable && fsync (self->fd) != 0) || rename (self->name, self->path) != 0)
    return emb_fail_with_errno (error);
  g_clear_pointer (&self->name, g_free);
  return TRUE;
}

void
emb_draft_free (EmbDraft *self)
{
  close (self->fd);
  if (self->name != NULL)
    unlink (self->name);
  g_free (self->name);
  g_free (self->path);
  g_free (self);
}
