#include "symbols/emb-finder.h"

#include <link.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "base/emb-sandbox.h"
#include "base/emb-text.h"
#include "symbols/emb-debuginfod.h"

#define DELETED " (deleted)"

typedef enum
{
  TRUST_NONE,
  TRUST_IF_UNCHANGED,
  TRUST_FULLY
} Trust;

/* How much a file tells. */
typedef enum
{
  RICHNESS_NONE,
  RICHNESS_EXPORTS,
  RICHNESS_PACKED_NAMES,
  RICHNESS_NAMES,
  RICHNESS_LINES
} Richness;

typedef struct
{
  const EmbFinder *finder;
  const EmbBinary *binary;
  char *path;           /* as it was before any deletion */
  const char *build_id; /* as recorded, or else that of the file that was trusted */
  gboolean needs_code;
  EmbFiles files;
  Richness richness;
} Search;

void
emb_files_clear (EmbFiles *self)
{
  g_clear_pointer (&self->code, emb_elf_free);
  g_clear_pointer (&self->debug, emb_elf_free);
}

gboolean
emb_finder_is_at_home (const EmbFinder *self)
{
  return self->info->hostname == NULL || g_str_equal (self->info->hostname, g_get_host_name ());
}

/* Without a build ID, all that can be checked is that the file was not replaced or changed since. */
static gboolean
looks_unchanged (const Search *self, const EmbFile *file)
{
  const EmbInfo *info = self->finder->info;

  guint32 generation = self->binary->generation != 0 ? emb_file_get_generation (file) : 0;

  if (generation != 0 && generation != self->binary->generation)
    return FALSE;
  if (self->binary->inode != 0 ? self->binary->inode != file->inode : info->hostname == NULL)
    return FALSE;
  return (self->binary->inode != 0 || emb_finder_is_at_home (self->finder))
         && (info->modified_s == 0 || file->modified_s <= info->modified_s);
}

static gboolean
is_complete (const Search *self)
{
  return self->richness == RICHNESS_LINES && (self->files.code != NULL || !self->needs_code);
}

static Richness
rate (EmbElf *elf)
{
  if (emb_elf_has_debug_info (elf))
    return RICHNESS_LINES;
  if (emb_elf_find_section (elf, ".symtab", NULL) != NULL)
    return RICHNESS_NAMES;
  return emb_elf_find_section (elf, ".gnu_debugdata", NULL) != NULL ? RICHNESS_PACKED_NAMES
                                                                    : RICHNESS_EXPORTS;
}

/* Takes @candidate, which may be NULL. */
static void
consider (Search *self, EmbElf *candidate, Trust trust)
{
  g_autoptr (EmbElf) elf = candidate;
  Richness richness;
  gboolean is_code;

  if (elf == NULL)
    return;
  if (self->build_id != NULL
          ? !emb_build_id_matches (elf->build_id, self->build_id)
          : trust == TRUST_NONE || (trust == TRUST_IF_UNCHANGED && !looks_unchanged (self, elf->file)))
    {
      self->files.saw_mismatch |= trust != TRUST_NONE;
      return;
    }

  richness = rate (elf);
  is_code = self->files.code == NULL && emb_elf_find_section (elf, ".text", NULL) != NULL;
  if (!is_code && richness <= self->richness)
    return;
  if (richness > self->richness)
    g_clear_pointer (&self->files.debug, emb_elf_free);

  self->richness = MAX (self->richness, richness);
  self->build_id = self->build_id != NULL ? self->build_id : g_intern_string (elf->build_id);
  *(is_code ? &self->files.code : &self->files.debug) = g_steal_pointer (&elf);
}

static void G_GNUC_PRINTF (3, 4) try_path (Search *self, Trust trust, const char *format, ...)
{
  g_autofree char *path = NULL;
  va_list arguments;

  va_start (arguments, format);
  path = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (!is_complete (self))
    consider (self, emb_elf_open (path), trust);
}

GPtrArray *
emb_finder_list_cached (const EmbFinder *self, const char *build_id, const char *name)
{
  /* `perf archive` unpacks to a cache as well, wherever it is put. */
  const char *folders[] = { emb_sandbox_is_active () ? emb_sandbox_get_home () : NULL, g_get_home_dir (),
                            self->options->sysroot, self->info->folder };
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < 2 * G_N_ELEMENTS (folders); i++)
    if (folders[i / 2] != NULL)
      {
        g_autofree char *entry = g_strdup_printf ("%s%s/.build-id/%.2s/%s", folders[i / 2],
                                                  i % 2 == 0 ? "/.debug" : "", build_id, build_id + 2);

        /* Old caches link to the file itself. */
        if (g_file_test (entry, G_FILE_TEST_EXISTS))
          g_ptr_array_add (
              paths, g_build_filename (entry, g_file_test (entry, G_FILE_TEST_IS_DIR) ? name : NULL, NULL));
      }
  return paths;
}

static void
try_build_id (Search *self)
{
  static const char *const cached_names[] = { "elf", "debug", "vdso" };
  const char *sysroot = self->finder->options->sysroot, *id = self->build_id;
  g_autofree char *downloads = emb_debuginfod_dup_cache_folder ();

  if (id == NULL)
    return;
  if (sysroot != NULL)
    try_path (self, TRUST_NONE, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", sysroot, id, id + 2);
  try_path (self, TRUST_NONE, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
  for (guint i = 0; i < G_N_ELEMENTS (cached_names) && !is_complete (self); i++)
    {
      g_autoptr (GPtrArray) paths = emb_finder_list_cached (self->finder, id, cached_names[i]);

      for (guint j = 0; j < paths->len; j++)
        try_path (self, TRUST_NONE, "%s", (char *) paths->pdata[j]);
    }
  try_path (self, TRUST_NONE, "%s/%s/debuginfo", downloads, id);
  try_path (self, TRUST_NONE, "%s/%s/executable", downloads, id);
  if (emb_sandbox_is_active ())
    try_path (self, TRUST_NONE, "%s/.cache/debuginfod_client/%s/debuginfo", g_get_home_dir (), id);
}

/* Each may be a copy of the recorded machine's files, of its /usr/lib/debug, or just hold some binaries. */
static void
try_folders (Search *self)
{
  const char *name = self->binary->kind == EMB_BINARY_KERNEL ? "vmlinux" : emb_path_get_name (self->path);
  const char *id = self->build_id;

  for (GStrv folder = self->finder->options->folders; folder != NULL && *folder != NULL && id != NULL;
       folder++)
    {
      try_path (self, TRUST_NONE, "%s/%s", *folder, name);
      try_path (self, TRUST_NONE, "%s/%s.debug", *folder, name);
      try_path (self, TRUST_NONE, "%s/%s", *folder, self->path);
      try_path (self, TRUST_NONE, "%s/.build-id/%.2s/%s.debug", *folder, id, id + 2);
      try_path (self, TRUST_NONE, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", *folder, id, id + 2);
    }
}

static gboolean
has_checksum (const EmbElf *elf, guint32 expected)
{
  guint8 block[65536];
  guint32 checksum = 0;
  gsize n;

  for (guint64 offset = 0; (n = emb_file_read (elf->file, offset, block, sizeof block)) > 0; offset += n)
    checksum = lzma_crc32 (block, n, checksum);
  return checksum == expected;
}

static void
try_debug_link (Search *self)
{
  g_autoptr (GBytes) section =
      self->files.code != NULL ? emb_elf_dup_section (self->files.code, ".gnu_debuglink", NULL) : NULL;
  EmbCursor link =
      emb_cursor_for_bytes (section, self->files.code != NULL && emb_elf_is_big_endian (self->files.code));
  const char *name = emb_cursor_cstring (&link), *sysroot = self->finder->options->sysroot;
  guint32 checksum = (emb_cursor_skip (&link, 3 - strlen (name) % 4), emb_cursor_u32 (&link));
  g_autofree char *found_in = link.failed ? NULL : g_path_get_dirname (self->files.code->path);
  g_autofree char *ran_in = g_path_get_dirname (self->path);
  const char *places[][3] = {
    { found_in },         { found_in, ".debug" },       { ran_in },
    { ran_in, ".debug" }, { "/usr/lib/debug", ran_in }, { sysroot, "usr/lib/debug", ran_in }
  };

  for (guint i = 0; i < G_N_ELEMENTS (places) && !link.failed && !is_complete (self); i++)
    {
      g_autofree char *folder = g_build_filename (places[i][0], places[i][1], places[i][2], NULL);
      g_autofree char *path = g_build_filename (folder, name, NULL);
      g_autoptr (EmbElf) elf = places[i][0] != NULL ? emb_elf_open (path) : NULL;

      if (elf != NULL && (self->build_id != NULL || has_checksum (elf, checksum)))
        consider (self, g_steal_pointer (&elf), self->build_id != NULL ? TRUST_NONE : TRUST_FULLY);
    }
}

/* The vDSO has no file, but this process has one too. */
static void
try_own_vdso (Search *self)
{
  const ElfW (Ehdr) *header = (const ElfW (Ehdr) *) getauxval (AT_SYSINFO_EHDR);
  struct utsname host;
  gboolean is_same_kernel = uname (&host) == 0
                            && g_strcmp0 (self->finder->info->kernel_release, host.release) == 0
                            && g_strcmp0 (self->finder->info->arch, host.machine) == 0;

  if (header != NULL && g_str_equal (self->path, "[vdso]"))
    consider (self,
              emb_elf_open_bytes (header, header->e_shoff + (gsize) header->e_shnum * header->e_shentsize,
                                  "[vdso]"),
              is_same_kernel ? TRUST_FULLY : TRUST_NONE);
}

static void
try_vmlinux (Search *self)
{
  static const char *const places[][2] = {
    { "/usr/lib/debug/boot/vmlinux-", "" },
    { "/usr/lib/debug/lib/modules/", "/vmlinux" },
    { "/boot/vmlinux-", "" },
    { "/lib/modules/", "/build/vmlinux" },
  };
  const char *release = self->finder->info->kernel_release, *sysroot = self->finder->options->sysroot;

  if (sysroot != NULL)
    try_path (self, TRUST_NONE, "%s/vmlinux", sysroot);
  for (guint i = 0; i < G_N_ELEMENTS (places) && release != NULL; i++)
    {
      if (sysroot != NULL)
        try_path (self, TRUST_NONE, "%s%s%s%s", sysroot, places[i][0], release, places[i][1]);
      try_path (self, TRUST_NONE, "%s%s%s", places[i][0], release, places[i][1]);
    }
}

static void
try_recorded_path (Search *self)
{
  const EmbFinder *finder = self->finder;
  const char *name = emb_path_get_name (self->path), *sysroot = finder->options->sysroot;

  if (self->path[0] != '/')
    return;
  if (sysroot != NULL)
    try_path (self, self->files.code == NULL ? TRUST_FULLY : TRUST_NONE, "%s%s", sysroot, self->path);
  if (self->files.code == NULL || self->build_id != NULL)
    try_path (self, TRUST_IF_UNCHANGED, "%s", self->path);
  if (sysroot != NULL)
    try_path (self, self->files.code == NULL ? TRUST_FULLY : TRUST_NONE, "%s/%s", sysroot, name);
  if (finder->info->folder != NULL)
    try_path (self, TRUST_NONE, "%s/%s", finder->info->folder, name);
  try_path (self, TRUST_NONE, "/usr/lib/debug%s.debug", self->path);
}

static void
try_given_files (Search *self)
{
  const char *name = self->binary->kind == EMB_BINARY_KERNEL ? "vmlinux" : emb_path_get_name (self->path);

  for (GStrv file = self->finder->options->files; file != NULL && *file != NULL; file++)
    try_path (self,
              self->files.code == NULL && g_str_equal (emb_path_get_name (*file), name) ? TRUST_FULLY
                                                                                        : TRUST_NONE,
              "%s", *file);
}

static void
try_download (Search *self, EmbDownload kind)
{
  g_autofree char *path =
      self->finder->options->uses_debuginfod && self->build_id != NULL
          ? emb_debuginfod_fetch (self->finder, kind, self->build_id, emb_path_get_name (self->path))
          : NULL;

  if (path != NULL)
    try_path (self, TRUST_NONE, "%s", path);
}

EmbFiles
emb_finder_find (const EmbFinder *finder, const EmbBinary *binary)
{
  g_autofree char *path =
      g_strndup (binary->path,
                 strlen (binary->path) - (g_str_has_suffix (binary->path, DELETED) ? strlen (DELETED) : 0));
  Search self = { finder, binary, path, binary->build_id, .needs_code = !emb_binary_is_kernel (binary) };

  if (binary->is_unobtainable)
    return (EmbFiles){ .saw_mismatch = TRUE };

  /* The very file that ran outranks any that is merely trusted. */
  if (binary->inode != 0)
    try_path (&self, TRUST_IF_UNCHANGED, "%s", path);
  try_given_files (&self);
  if (binary->kind == EMB_BINARY_KERNEL)
    try_vmlinux (&self);
  else if (binary->kind == EMB_BINARY_VDSO)
    try_own_vdso (&self);
  else
    try_recorded_path (&self);
  if (self.build_id != binary->build_id)
    try_given_files (&self);
  try_build_id (&self);
  try_folders (&self);
  try_debug_link (&self);

  if (self.richness < RICHNESS_LINES)
    try_download (&self, EMB_DOWNLOAD_DEBUG_INFO);
  if (self.files.code == NULL && self.needs_code)
    try_download (&self, EMB_DOWNLOAD_EXECUTABLE);
  return self.files;
}

EmbElf *
emb_finder_find_shared (const EmbFinder *finder, const EmbElf *debug, const char *link, const char *build_id)
{
  g_autofree char *inner_path = emb_sandbox_dup_inner_path (debug->path);
  g_autofree char *real_path = realpath (inner_path, NULL);
  g_autofree char *folder = g_path_get_dirname (real_path != NULL ? real_path : debug->path);
  g_autofree char *path = g_canonicalize_filename (link, folder);
  Search self = { finder, &(EmbBinary){ 0 }, path, .build_id = build_id };

  try_given_files (&self);
  try_path (&self, TRUST_NONE, "%s", path);
  if (finder->options->sysroot != NULL)
    try_path (&self, TRUST_NONE, "%s%s", finder->options->sysroot, path);
  try_build_id (&self);
  try_folders (&self);
  if (self.files.debug == NULL)
    try_download (&self, EMB_DOWNLOAD_DEBUG_INFO);
  g_clear_pointer (&self.files.code, emb_elf_free);
  return self.files.debug;
}
