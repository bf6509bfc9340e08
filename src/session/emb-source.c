#include "session/emb-source.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/emb-error.h"
#include "ftrace/emb-trace-meta.h"
#include "ftrace/emb-trace-reader.h"
#include "perf/emb-perf-reader.h"

#define MAGIC_SIZE 16

static void
explain_refusal (const char *path, GError **error)
{
  g_autofree char *quoted = g_shell_quote (path);
  struct stat status;

  if (stat (path, &status) == 0 && status.st_uid == 0)
    {
      g_clear_error (error);
      g_set_error (
          error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
          _ ("The file belongs to root, who alone may read it; make it yours with “sudo chown -R $USER %s”."),
          quoted);
    }
}

static EmbReader *
open_file (EmbBuilder *builder, const char *path, GError **error)
{
  g_autoptr (GError) reason = NULL;
  g_autoptr (EmbFile) file = emb_file_open (path, &reason);

  if (file == NULL)
    {
      if (g_error_matches (reason, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED))
        explain_refusal (path, &reason);
      g_propagate_error (error, g_steal_pointer (&reason));
      return NULL;
    }
  builder->model->info.modified_s = file->modified_s;
  return emb_reader_new_for_range (file, 0, file->size);
}

static EmbReader *
open_stream (EmbBuilder *builder, int fd, gboolean owns_fd, GError **error)
{
  g_autoptr (GInputStream) stream = NULL;

  if (fd < 0)
    {
      g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (errno), g_strerror (errno));
      return NULL;
    }
  stream = g_unix_input_stream_new (fd, owns_fd);
  return emb_reader_new_for_stream (stream, builder->listener.cancellable);
}

/* Also sets @folder to where further parts of the recording would be. */
static EmbReader *
open_path (EmbBuilder *builder, const char *path, char **folder, GError **error)
{
  g_autofree char *first_part = NULL;
  struct stat status = { 0 };

  if (g_str_equal (path, "-"))
    return open_stream (builder, STDIN_FILENO, FALSE, error);
  stat (path, &status);
  if (S_ISFIFO (status.st_mode))
    return open_stream (builder, open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), TRUE, error);
  if (!S_ISDIR (status.st_mode))
    {
      *folder = g_path_get_dirname (path);
      return open_file (builder, path, error);
    }

  *folder = g_strdup (path);
  first_part = g_build_filename (path, "data", NULL);
  if (stat (first_part, &status) == 0 || errno == EACCES)
    return open_file (builder, first_part, error);
  g_set_error_literal (error, EMB_ERROR, EMB_ERROR_UNKNOWN_FORMAT,
                       _ ("This is a folder, and not one that “perf record” made."));
  return NULL;
}

static gboolean
refuse_unknown (EmbReader *reader, GError **error)
{
  g_autofree char *type = NULL;
  g_autofree char *description = NULL;

  if (reader->left == 0)
    return emb_fail (error, EMB_ERROR_UNKNOWN_FORMAT, _ ("The file is empty."));
  type = g_content_type_guess (NULL, reader->at, reader->left, NULL);
  if (g_content_type_is_unknown (type))
    return emb_fail (error, EMB_ERROR_UNKNOWN_FORMAT, _ ("This is not a perf.data or trace.dat recording."));
  description = g_content_type_get_description (type);
  /* Translators: %s is a kind of file, such as “PNG image”. */
  return emb_fail (error, EMB_ERROR_UNKNOWN_FORMAT,
                   _ ("This is not a perf.data or trace.dat recording; its content looks like this: %s."),
                   description);
}

static gboolean
read_content (EmbBuilder *builder, EmbReader *reader, const char *folder, GError **error)
{
  emb_reader_want (reader, MAGIC_SIZE);
  if (reader->left >= 8 && emb_perf_recognize (reader->at))
    return emb_perf_read (builder, reader, folder, error);
  if (reader->left >= EMB_TRACE_MAGIC_SIZE && memcmp (reader->at, EMB_TRACE_MAGIC, EMB_TRACE_MAGIC_SIZE) == 0)
    {
      g_autoptr (EmbFile) file = emb_reader_dup_file (reader, error);

      return file != NULL && emb_trace_read (builder, file, error);
    }
  return refuse_unknown (reader, error);
}

gboolean
emb_source_read (EmbBuilder *builder, const char *path, GError **error)
{
  g_autofree char *folder = NULL;
  g_autoptr (EmbReader) reader = open_path (builder, path, &folder, error);

  if (reader == NULL || !read_content (builder, reader, folder, error))
    return FALSE;
  if (reader->error != NULL)
    emb_builder_count_flaw (builder, EMB_FLAW_CUT_SHORT, 1);
  emb_cpu_tracker_finish (&builder->tracker);
  return TRUE;
}
