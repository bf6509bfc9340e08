#include "symbols/emb-image.h"

#include <sys/utsname.h>

#include "symbols/emb-elf.h"

struct EmbImage
{
  EmbSegments segments;
  EmbSymtab symtab;
};

/* Without a build ID, all that can be checked is that the file was not replaced or changed since. */
static gboolean
looks_unchanged (const EmbModel *model, const EmbBinary *binary, const EmbFile *file)
{
  struct utsname host;

  if (binary->inode != 0 && binary->inode != file->inode)
    return FALSE;
  if (binary->inode == 0 && (uname (&host) != 0 || g_strcmp0 (model->info.hostname, host.nodename) != 0))
    return FALSE;
  return model->info.modified_s == 0 || file->modified_s <= model->info.modified_s;
}

static EmbElf *
try_path (const EmbModel *model, EmbBinary *binary, const char *path, gboolean is_trusted)
{
  g_autoptr (EmbElf) elf = emb_elf_open (path);

  if (elf == NULL)
    return NULL;
  if (binary->build_id != NULL ? emb_build_id_matches (elf->build_id, binary->build_id)
                               : is_trusted || looks_unchanged (model, binary, elf->file))
    return g_steal_pointer (&elf);
  binary->symbols = EMB_SYMBOLS_MISMATCH;
  return NULL;
}

static EmbElf *
find_binary (const EmbModel *model, EmbBinary *binary, const EmbSymbolPaths *paths)
{
  EmbElf *elf = NULL;

  if (paths->sysroot != NULL && binary->path[0] == '/')
    {
      g_autofree char *path = g_build_filename (paths->sysroot, binary->path, NULL);

      elf = try_path (model, binary, path, TRUE);
    }
  if (elf == NULL && binary->path[0] == '/')
    elf = try_path (model, binary, binary->path, FALSE);
  if (elf == NULL && binary->build_id != NULL)
    {
      g_autofree char *entry = emb_build_id_dup_cache_path (binary->build_id);
      g_autofree char *path = g_build_filename (entry, binary->path[0] == '[' ? "vdso" : "elf", NULL);

      elf = try_path (model, binary, g_file_test (entry, G_FILE_TEST_IS_DIR) ? path : entry, FALSE);
    }
  return elf;
}

static EmbElf *
find_debug_file (const char *build_id, const EmbSymbolPaths *paths)
{
  const char *roots[] = { paths->sysroot, "" };

  for (guint i = 0; i < G_N_ELEMENTS (roots) && build_id != NULL; i++)
    {
      g_autofree char *path = roots[i] != NULL ? g_strdup_printf ("%s/usr/lib/debug/.build-id/%.2s/%s.debug",
                                                                  roots[i], build_id, build_id + 2)
                                               : NULL;
      g_autoptr (EmbElf) elf = path != NULL ? emb_elf_open (path) : NULL;

      if (elf != NULL && g_strcmp0 (elf->build_id, build_id) == 0)
        return g_steal_pointer (&elf);
    }
  return NULL;
}

EmbImage *
emb_image_load (EmbModel *model, EmbBinary *binary, const EmbSymbolPaths *paths)
{
  EmbImage *self = g_new0 (EmbImage, 1);
  g_autoptr (EmbElf) elf = NULL;
  g_autoptr (EmbElf) debug = NULL;

  binary->symbols = EMB_SYMBOLS_MISSING;
  elf = find_binary (model, binary, paths);
  if (elf == NULL)
    return self;

  emb_elf_read_segments (elf, &self->segments);
  if (!emb_elf_read_symbols (elf, &self->symtab))
    debug = find_debug_file (elf->build_id, paths);
  if (debug != NULL)
    emb_elf_read_symbols (debug, &self->symtab);
  emb_symtab_finish (&self->symtab);

  binary->symbols = EMB_SYMBOLS_FOUND;
  binary->symbol_source = emb_pool_intern (model->pool, debug != NULL ? debug->path : elf->path);
  return self;
}

void
emb_image_free (EmbImage *self)
{
  emb_column_clear (&self->segments);
  emb_symtab_clear (&self->symtab);
  g_free (self);
}

const char *
emb_image_find_name (const EmbImage *self, guint64 offset)
{
  const EmbSymbol *symbol = NULL;
  guint64 address;

  if (emb_segments_get_address (&self->segments, offset, &address))
    symbol = emb_symtab_find (&self->symtab, address);
  return symbol != NULL ? symbol->name : NULL;
}
