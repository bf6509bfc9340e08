#include "session/emb-source.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/emb-error.h"
#include "base/emb-limits.h"
#include "base/emb-text.h"
#include "ftrace/emb-trace-meta.h"
#include "ftrace/emb-trace-reader.h"
#include "perf/emb-perf-reader.h"
#include "text/emb-text-reader.h"

#define MAGIC_SIZE 16
#define GZIP_MAGIC "\x1f\x8b"

static void
explain_refusal (const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  struct stat status;
  /* A recording that is a folder hides its files too. */
  const char *locked = stat (path, &status) != 0 && g_str_has_suffix (path, "/data") ? folder : path;
  g_autofree char *quoted = g_shell_quote (locked);

  if (stat (locked, &status) == 0 && status.st_uid == 0)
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
  struct stat status;

  if (fd < 0)
    {
      g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (errno), g_strerror (errno));
      return NULL;
    }
  if (fstat (fd, &status) == 0 && S_ISREG (status.st_mode))
    builder->model->info.modified_s = status.st_mtime;
  stream = g_unix_input_stream_new (fd, owns_fd);
  return emb_reader_new_for_stream (stream, builder->listener.cancellable);
}

static EmbReader *
open_path (EmbBuilder *builder, const char *path, GError **error)
{
  EmbModel *model = builder->model;
  g_autofree char *first_part = NULL;
  struct stat status = { 0 };

  if (g_str_equal (path, "-"))
    return open_stream (builder, STDIN_FILENO, FALSE, error);
  stat (path, &status);
  if (S_ISFIFO (status.st_mode))
    return open_stream (builder, open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), TRUE, error);
  if (!S_ISDIR (status.st_mode))
    {
      model->info.folder = emb_pool_keep (model->pool, g_path_get_dirname (path), g_free);
      return open_file (builder, path, error);
    }

  model->info.folder = emb_pool_keep (model->pool, g_strdup (path), g_free);
  first_part = g_build_filename (path, "data", NULL);
  if (stat (first_part, &status) == 0 || errno == EACCES)
    return open_file (builder, first_part, error);
  g_set_error_literal (error, EMB_ERROR, EMB_ERROR_UNKNOWN_FORMAT,
                       _ ("This is a folder, and not one that “perf record” made."));
  return NULL;
}

static gboolean
starts_with (const EmbReader *reader, const char *magic)
{
  return reader->left >= strlen (magic) && memcmp (reader->at, magic, strlen (magic)) == 0;
}

static gboolean
refuse_unknown (EmbReader *reader, GError **error)
{
  g_autofree char *type = NULL;
  g_autofree char *description = NULL;

  if (reader->error != NULL)
    return emb_fail (error, EMB_ERROR_DAMAGED, _ ("The input could not be read: %s"), reader->error->message);
  if (reader->left == 0)
    return emb_fail (error, EMB_ERROR_UNKNOWN_FORMAT, _ ("The file is empty."));
  if (starts_with (reader, "\xff\xfe") || starts_with (reader, "\xfe\xff"))
    return emb_fail (error, EMB_ERROR_UNKNOWN_FORMAT,
                     _ ("This is text in UTF-16; convert it with “iconv -f UTF-16 -t UTF-8”."));

  type = g_content_type_guess (NULL, reader->at, reader->left, NULL);
  if (g_content_type_equals (type, "text/plain"))
    return emb_fail (
        error, EMB_ERROR_UNKNOWN_FORMAT,
        _ ("This is text, but not folded stacks, nor the output of “perf script”, ftrace or “trace-cmd report” with any events in it."));
  if (g_content_type_is_unknown (type))
    return emb_fail (error, EMB_ERROR_UNKNOWN_FORMAT,
                     _ ("This is not a perf.data or trace.dat recording, or its first bytes are damaged."));
  description = g_content_type_get_description (type);
  /* Translators: %s is a kind of file, such as “PNG image”. */
  return emb_fail (error, EMB_ERROR_UNKNOWN_FORMAT,
                   _ ("This is not a recording, but a file of the kind “%s”."), description);
}

static gboolean
read_content (EmbBuilder *builder, EmbImages *images, EmbReader *reader, const char *path, GError **error)
{
  EmbTextKind kind;

  emb_reader_want (reader, MAGIC_SIZE);
  if (reader->left >= 8 && emb_perf_recognize (reader->at))
    return emb_perf_read (builder, images, reader, error);
  if (starts_with (reader, EMB_TRACE_MAGIC))
    {
      g_autoptr (EmbFile) file = emb_reader_dup_file (reader, builder->listener.cancellable, error);
      g_autoptr (GPtrArray) spools = reader->file != NULL ? emb_spools_open (path) : emb_spools_new ();

      return file != NULL && emb_trace_read (builder, file, spools, error);
    }
  kind = emb_text_recognize (reader);
  return kind != EMB_TEXT_UNKNOWN ? emb_text_read (builder, reader, kind, error)
                                  : refuse_unknown (reader, error);
}

gboolean
emb_source_read (EmbBuilder *builder, EmbImages *images, const char *path, GError **error)
{
  g_autoptr (EmbReader) reader = open_path (builder, path, error);
  g_autoptr (EmbReader) inflated = NULL;
  gboolean ok;

  if (reader == NULL)
    return FALSE;
  emb_reader_want (reader, MAGIC_SIZE);
  if (starts_with (reader, GZIP_MAGIC))
    inflated = emb_reader_new_for_gzip (reader);
  builder->has_gzip |= inflated != NULL;
  if (inflated == NULL && reader->file != NULL)
    {
      builder->n_input_bytes += reader->file->size;
      ok = read_content (builder, images, reader, path, error);
    }
  else
    {
      builder->open_positions = g_slist_prepend (builder->open_positions, &reader->position);
      ok = read_content (builder, images, inflated != NULL ? inflated : reader, path, error);
      builder->open_positions = g_slist_remove (builder->open_positions, &reader->position);
      builder->n_input_bytes += reader->position;
    }
  if (!ok)
    return FALSE;

  if (reader->error != NULL)
    emb_builder_count_flaw (builder, EMB_FLAW_CUT_SHORT, 1);
  else if (inflated != NULL && inflated->error != NULL)
    emb_builder_count_flaw (
        builder, reader->left == 0 ? EMB_FLAW_CUT_SHORT : EMB_FLAW_DAMAGED_BYTES,
        reader->left == 0 ? 1 : MAX (reader->end, reader->position + reader->left) - reader->position);
  if (reader->file != NULL)
    {
      gint64 growth = emb_file_get_growth (reader->file);

      /* Even where the events had been read by then, their fields are gone. */
      if (growth > 0 || builder->model->quality.counts[EMB_FLAW_CUT_SHORT] == 0)
        emb_builder_count_flaw (builder, growth > 0 ? EMB_FLAW_GREW : EMB_FLAW_CUT_SHORT, ABS (growth));
    }

  return TRUE;
}
