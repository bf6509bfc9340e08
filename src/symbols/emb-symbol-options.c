#include "symbols/emb-symbol-options.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "symbols/emb-elf.h"

void
emb_symbol_options_clear (EmbSymbolOptions *self)
{
  g_clear_pointer (&self->sysroot, g_free);
  g_clear_pointer (&self->kallsyms, g_free);
  g_clear_pointer (&self->files, g_strfreev);
  g_clear_pointer (&self->folders, g_strfreev);
}

void
emb_symbol_options_set (EmbSymbolOptions *self, const EmbSymbolOptions *source)
{
  EmbSymbolOptions copy = { g_strdup (source->sysroot), g_strdup (source->kallsyms),
                            g_strdupv (source->files),  source->skips_inlines,
                            source->uses_debuginfod,    g_strdupv (source->folders) };

  emb_symbol_options_clear (self);
  *self = copy;
}

static void
free_options (gpointer options)
{
  emb_symbol_options_clear (options);
  g_free (options);
}

const EmbSymbolOptions *
emb_symbol_options_keep (const EmbSymbolOptions *self, EmbPool *pool)
{
  EmbSymbolOptions *copy = g_new0 (EmbSymbolOptions, 1);

  emb_symbol_options_set (copy, self);
  return emb_pool_keep (pool, copy, free_options);
}

static void
replace (char **text, const char *value)
{
  g_free (*text);
  *text = g_strdup (value);
}

gboolean
emb_symbol_options_add (EmbSymbolOptions *self, const char *path, GError **error)
{
  g_autoptr (EmbFile) file = NULL;
  char head[64] = { 0 };
  guint n_files = self->files != NULL ? g_strv_length (self->files) : 0;

  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    {
      replace (&self->sysroot, path);
      return TRUE;
    }
  file = emb_file_open (path, error);
  if (file == NULL)
    return FALSE;

  emb_file_read (file, 0, head, sizeof head - 1);
  if (g_str_has_prefix (head, ELFMAG))
    {
      self->files = g_renew (char *, self->files, n_files + 2);
      self->files[n_files] = g_strdup (path);
      self->files[n_files + 1] = NULL;
    }
  else if (g_regex_match_simple ("^[0-9a-f]+ . \\S", head, G_REGEX_RAW, 0)
           || g_str_equal (path, "/proc/kallsyms"))
    replace (&self->kallsyms, path);
  else
    return emb_fail (error, EMB_ERROR_UNKNOWN_FORMAT,
                     _ ("This is neither an ELF file nor a kallsyms table."));
  return TRUE;
}
