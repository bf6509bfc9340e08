#include "export/emb-output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/emb-error.h"

static gboolean
is_same_file (const char *path, const struct stat *other)
{
  struct stat status;

  return (g_str_equal (path, "-") ? fstat (STDIN_FILENO, &status) : stat (path, &status)) == 0
         && status.st_dev == other->st_dev && status.st_ino == other->st_ino;
}

/* A recording may be a folder. */
static gboolean
is_input (const char *path, const struct stat *status, const char *const *inputs)
{
  g_autofree char *folder = g_path_get_dirname (path);
  struct stat home;

  for (; inputs != NULL && *inputs != NULL; inputs++)
    if (is_same_file (*inputs, status)
        || (stat (folder, &home) == 0 && is_same_file (*inputs, &home)
            && g_str_has_prefix (strrchr (path, '/') + 1, "data")))
      return TRUE;
  return FALSE;
}

EmbOutput *
emb_output_open (const char *path, int mode, const char *const *inputs, GError **error)
{
  g_autoptr (EmbOutput) self = g_new0 (EmbOutput, 1);
  struct stat status;
  gboolean exists = stat (path, &status) == 0;
  g_autofree char *target = NULL;
  int fd;

  if (g_str_equal (path, "-"))
    {
      self->stream = stdout;
      return g_steal_pointer (&self);
    }
  /* A link stays a link. */
  target = exists && S_ISREG (status.st_mode) ? realpath (path, NULL) : NULL;
  if (target != NULL && is_input (target, &status, inputs))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                           _ ("This is the recording itself; choose another name."));
      return NULL;
    }
  if (exists && !S_ISREG (status.st_mode))
    fd = open (path, O_WRONLY | O_CLOEXEC);
  else if (exists && access (path, W_OK) != 0)
    fd = -1;
  else
    {
      self->draft = emb_draft_new (target != NULL ? target : path, exists ? 0600 : mode, error);
      if (self->draft == NULL)
        return NULL;
      if (exists)
        fchmod (self->draft->fd, status.st_mode & 0777);
      fd = fcntl (self->draft->fd, F_DUPFD_CLOEXEC, 0);
    }
  self->stream = fd >= 0 ? fdopen (fd, "w") : NULL;
  return self->stream != NULL || emb_fail_with_errno (error) ? g_steal_pointer (&self) : NULL;
}

gboolean
emb_output_commit (EmbOutput *self, GCancellable *cancellable, GError **error)
{
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;
  if (fflush (self->stream) != 0 || ferror (self->stream))
    return emb_fail_with_errno (error);
  return self->draft == NULL || emb_draft_commit (self->draft, TRUE, error);
}

void
emb_output_free (EmbOutput *self)
{
  if (self->stream != NULL && self->stream != stdout)
    fclose (self->stream);
  g_clear_pointer (&self->draft, emb_draft_free);
  g_free (self);
}
