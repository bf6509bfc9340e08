#include "symbols/emb-source-text.h"

#include <sys/stat.h>

#include "base/emb-limits.h"
#include "symbols/emb-debuginfod.h"

#define MAX_FILE_SIZE (32 * EMB_MIB)
#define MAX_LINES 1000000
#define MAX_LINE_SIZE 2000
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void
emb_source_options_clear (EmbSourceOptions *self)
{
  g_clear_pointer (&self->maps, g_strfreev);
  g_clear_pointer (&self->folders, g_strfreev);
}

void
emb_source_paths_cut (char *recorded, char *actual)
{
  gsize n_old = strlen (recorded), n_new = strlen (actual), n_shared = 0;

  /* The start of a relative path counts as a slash. */
  for (gsize n = 1; n <= n_old && n < n_new && recorded[n_old - n] == actual[n_new - n]; n++)
    if (actual[n_new - n - 1] == '/' && (n == n_old || recorded[n_old - n - 1] == '/'))
      n_shared = n;
  recorded[n_old - n_shared] = '\0';
  actual[n_new - n_shared] = '\0';
}

/* A text widget would start another line at some of these, and a terminal would obey others. */
static char *
dup_clean_line (const char *start, gsize size)
{
  g_autofree char *valid = g_utf8_make_valid (start, (gssize) MIN (size, MAX_LINE_SIZE));
  GString *line = g_string_sized_new (strlen (valid));

  for (const char *at = valid; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);

      g_string_append_unichar (line,
                               (g_unichar_iscntrl (c) && c != '\t') || c == 0x2028 || c == 0x2029 ? ' ' : c);
    }
  return g_string_free (g_string_append (line, size > MAX_LINE_SIZE ? "…" : ""), FALSE);
}

/* Lines end as they do for a compiler: with LF, CR LF or CR. */
static void
split_lines (EmbSourceText *self, const char *at, const char *end)
{
  GPtrArray *lines = g_ptr_array_new ();

  if (end - at >= 3 && memcmp (at, BYTE_ORDER_MARK, 3) == 0)
    at += 3;
  while (at < end && lines->len < MAX_LINES)
    {
      const char *start = at;

      while (at < end && *at != '\n' && *at != '\r')
        at++;
      g_ptr_array_add (lines, dup_clean_line (start, at - start));
      if (at < end)
        at += 1 + (end - at >= 2 && at[0] == '\r' && at[1] == '\n');
    }
  self->n_lines = lines->len;
  g_ptr_array_add (lines, NULL);
  self->lines = (GStrv) g_ptr_array_free (lines, FALSE);
}

static EmbSourceText *
try_file (const char *folder, const char *name)
{
  g_autofree char *path = folder != NULL ? g_build_filename (folder, name, NULL) : NULL;
  g_autoptr (EmbFile) file = path != NULL ? emb_file_open (path, NULL) : NULL;
  g_autoptr (GBytes) bytes = NULL;
  struct stat status;
  EmbSourceText *self;
  const char *text;
  gsize size;

  if (file == NULL || file->size == 0 || file->size > MAX_FILE_SIZE || fstat (file->fd, &status) != 0)
    return NULL;
  bytes = emb_file_dup_range (file, 0, file->size);
  text = g_bytes_get_data (bytes, &size);
  if (size == 0)
    return NULL;
  self = g_new0 (EmbSourceText, 1);
  self->path = g_canonicalize_filename (path, NULL);
  self->modified = status.st_mtim;
  split_lines (self, text, text + size);
  return self;
}

/* The old path may have an equals sign of its own. */
static EmbSourceText *
try_map (const char *map, const char *path)
{
  EmbSourceText *text = NULL;

  for (const char *sign = strchr (map, '='); sign != NULL && text == NULL; sign = strchr (sign + 1, '='))
    {
      gsize length = sign - map;

      if (strncmp (path, map, length) == 0
          && (length == 0 || sign[-1] == '/' || path[length] == '/' || path[length] == '\0'))
        text = try_file (sign + 1, path + length);
    }
  return text;
}

static EmbSourceText *
try_tails (const char *folder, const char *path)
{
  EmbSourceText *text = NULL;

  for (const char *tail = path; tail != NULL && *tail != '\0' && text == NULL; tail = strchr (tail + 1, '/'))
    text = try_file (folder, tail);
  return text;
}

static EmbSourceText *
try_download (const EmbFinder *finder, const char *path, const char *build_id)
{
  g_autofree char *cached = emb_debuginfod_fetch_source (finder, build_id, path);
  EmbSourceText *text = try_file (cached, NULL);

  if (text != NULL)
    text->modified = (struct timespec){ 0 };
  return text;
}

EmbSourceText *
emb_source_text_find (const EmbFinder *finder, const EmbSourceOptions *options, const char *path,
                      const char *binary_path, const char *build_id)
{
  g_autofree char *beside_binary = binary_path != NULL ? g_path_get_dirname (binary_path) : NULL;
  EmbSourceText *text = NULL;

  if (strlen (path) >= PATH_MAX)
    return NULL;
  for (guint i = options->maps != NULL ? g_strv_length (options->maps) : 0; i > 0 && text == NULL; i--)
    text = try_map (options->maps[i - 1], path);
  for (GStrv folder = options->folders; folder != NULL && *folder != NULL && text == NULL; folder++)
    text = try_tails (*folder, path);
  if (text == NULL)
    text = try_file (finder->options->sysroot, path);
  if (text == NULL)
    text = try_file (path[0] == '/' ? "/" : beside_binary, path);
  if (text == NULL && path[0] != '/')
    text = try_file (finder->info->folder, path);
  if (text == NULL && options->uses_debuginfod && build_id != NULL)
    text = try_download (finder, path, build_id);
  return text;
}

void
emb_source_text_free (EmbSourceText *self)
{
  g_strfreev (self->lines);
  g_free (self->path);
  g_free (self);
}

const char *
emb_source_text_get_line (const EmbSourceText *self, guint32 line)
{
  return self != NULL && line > 0 && line <= self->n_lines ? self->lines[line - 1] : NULL;
}
