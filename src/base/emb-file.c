#include "base/emb-file.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "base/emb-sandbox.h"

static EmbFile *
fail_with_errno (GError **error)
{
  emb_fail_with_errno (error);
  return NULL;
}

static EmbFile *
adopt (int fd)
{
  EmbFile *self = g_atomic_rc_box_new0 (EmbFile);
  struct stat status = { 0 };

  fstat (fd, &status);
  *self = (EmbFile){ fd, status.st_size, status.st_ino, status.st_mtime };
  return self;
}

EmbFile *
emb_file_open (const char *path, GError **error)
{
  g_autofree char *inner_path = emb_sandbox_dup_inner_path (path);
  struct stat status;
  int fd;

  if (stat (inner_path, &status) != 0)
    return fail_with_errno (error);
  if (!S_ISREG (status.st_mode))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE, _ ("It is not a regular file."));
      return NULL;
    }
  fd = open (inner_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  return fd >= 0 ? adopt (fd) : fail_with_errno (error);
}

EmbFile *
emb_file_new_growing (int fd)
{
  EmbFile *self = adopt (fd);

  self->size = G_MAXINT64;
  return self;
}

EmbFile *
emb_file_new_spool (GError **error)
{
  g_autofree char *path = NULL;
  int fd = g_file_open_tmp ("emberline-XXXXXX", &path, error);

  if (fd < 0)
    return NULL;
  unlink (path);
  return adopt (fd);
}

EmbFile *
emb_file_ref (EmbFile *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  close (((EmbFile *) data)->fd);
}

void
emb_file_unref (EmbFile *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

/* Another thread may be appending to a spool. */
static guint64
clip (EmbFile *self, guint64 offset, guint64 size)
{
  guint64 file_size = __atomic_load_n (&self->size, __ATOMIC_ACQUIRE);

  return offset < file_size ? MIN (size, file_size - offset) : 0;
}

gsize
emb_file_read (EmbFile *self, guint64 offset, gpointer buffer, gsize size)
{
  gsize done = 0;

  size = clip (self, offset, size);
  while (done < size)
    {
      gssize n = pread (self->fd, (char *) buffer + done, size - done, (off_t) (offset + done));

      if (n > 0)
        done += n;
      else if (n == 0 || errno != EINTR)
        break;
    }
  return done;
}

GBytes *
emb_file_dup_range (EmbFile *self, guint64 offset, guint64 size)
{
  gpointer buffer;

  size = clip (self, offset, MIN (size, EMB_MAX_SECTION_SIZE));
  buffer = g_malloc (size);
  return g_bytes_new_take (buffer, emb_file_read (self, offset, buffer, size));
}

guint32
emb_file_get_generation (const EmbFile *self)
{
  /* The request is declared with a long, but file systems write an int. */
  guint32 generation[2] = { 0 };

  return ioctl (self->fd, FS_IOC_GETVERSION, generation) == 0 ? generation[0] : 0;
}

gint64
emb_file_get_growth (EmbFile *self)
{
  struct stat status;

  return fstat (self->fd, &status) == 0 ? status.st_size - (gint64) self->size : 0;
}

gboolean
emb_write_whole (int fd, gconstpointer data, gsize size, GError **error)
{
  g_autoptr (GOutputStream) stream = g_unix_output_stream_new (fd, FALSE);
  gsize n_written = 0;
  off_t end;

  if (size == 0 || g_output_stream_write_all (stream, data, size, &n_written, NULL, error))
    return TRUE;
  end = lseek (fd, -(off_t) n_written, SEEK_CUR);
  if (end >= 0 && ftruncate (fd, end) != 0)
    g_debug ("A part of the last write stays in the file");
  return FALSE;
}

gboolean
emb_file_copy_to (EmbFile *self, guint64 size, int fd, GError **error)
{
  for (off_t offset = 0; (guint64) offset < size;)
    {
      gssize n = sendfile (fd, self->fd, &offset, size - offset);

      if (n == 0)
        errno = ENODATA;
      if (n <= 0 && errno != EINTR)
        return emb_fail_with_errno (error);
    }
  return TRUE;
}

gboolean
emb_file_append (EmbFile *self, gconstpointer data, gsize size, GError **error)
{
  if (!emb_write_whole (self->fd, data, size, error))
    {
      g_prefix_error (error, _ ("Could not write a temporary file in %s: "), g_get_tmp_dir ());
      return FALSE;
    }
  __atomic_add_fetch (&self->size, size, __ATOMIC_RELEASE);
  return TRUE;
}
