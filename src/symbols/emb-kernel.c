#include "symbols/emb-kernel.h"

#include <glib/gi18n.h>
#include <sys/utsname.h>

#include "base/emb-limits.h"
#include "base/emb-text.h"
#include "symbols/emb-elf.h"
#include "symbols/emb-kallsyms.h"

#define RUNNING_TABLE "/proc/kallsyms"
#define PAGE_MASK 4095
#define MAX_KERNEL_SIZE (192 * EMB_MIB)

/* What a table must have in common with the recording. One that was found by build ID need prove nothing. */
typedef enum
{
  PROOF_NONE,
  PROOF_SIZE,
  PROOF_ADDRESS,
  PROOF_IMPOSSIBLE
} Proof;

struct EmbRunningKernel
{
  GThread *thread; /* NULL once the table has been taken */
  const char *anchor;
  EmbSymtab symtab;
  EmbKernelMarks marks;
};

struct EmbKernel
{
  EmbSymtab symtab;
  EmbFiles files; /* that have the names, if they are from a vmlinux */
  guint64 slide;  /* the table's addresses less the recording's */
  const char *source;
  EmbSymbolStatus status;
};

/* perf maps the kernel up to _etext or, in later versions, _edata. That distance differs from build to build.
 * Old versions map far more, which tells nothing. */
static gboolean
has_recorded_size (const EmbKernelMarks *marks, const EmbBinary *kernel)
{
  guint64 size = kernel->end - kernel->address;

  if (marks->anchor == 0 || marks->text_end == 0 || kernel->address == 0 || size == 0
      || size > MAX_KERNEL_SIZE)
    return TRUE;
  return size == marks->text_end - marks->anchor || size == marks->data_end - marks->anchor;
}

static gboolean
try_table (EmbKernel *self, EmbBinary *kernel, EmbKernelMarks marks, Proof proof)
{
  guint64 anchor = marks.anchor;

  self->slide = anchor != 0 && kernel->address != 0 ? anchor - kernel->address : 0;
  /* The kernel is only ever moved by whole pages. */
  if (self->symtab.symbols.len > 0 && (self->slide & PAGE_MASK) == 0
      && (proof != PROOF_SIZE || has_recorded_size (&marks, kernel))
      && (proof != PROOF_ADDRESS || (anchor != 0 && anchor == kernel->address)))
    return TRUE;
  if (self->symtab.symbols.len > 0)
    kernel->symbols = EMB_SYMBOLS_MISMATCH;
  emb_symtab_clear (&self->symtab);
  return FALSE;
}

static gboolean
try_file (EmbKernel *self, EmbModel *model, EmbBinary *kernel, const char *path, Proof proof)
{
  g_autoptr (EmbFile) file = emb_file_open (path, NULL);

  if (file == NULL || file->size > EMB_MAX_SECTION_SIZE
      || !try_table (self, kernel, emb_kallsyms_read (&self->symtab, path, kernel->anchor), proof))
    return FALSE;
  self->source = emb_pool_intern (model->pool, path);
  return TRUE;
}

/* Addresses change from boot to boot, so they can be used only with an anchor to relocate them by. */
static Proof
get_running_proof (const EmbModel *model, const EmbBinary *kernel)
{
  g_autofree char *build_id = emb_kernel_dup_running_build_id ();
  struct utsname host;

  if (kernel->build_id != NULL && build_id != NULL)
    return emb_build_id_matches (build_id, kernel->build_id) && kernel->address != 0 ? PROOF_NONE
                                                                                     : PROOF_IMPOSSIBLE;
  return uname (&host) == 0 && g_strcmp0 (model->info.kernel_release, host.release) == 0 ? PROOF_ADDRESS
                                                                                         : PROOF_IMPOSSIBLE;
}

static gpointer
read_running (gpointer data)
{
  EmbRunningKernel *self = data;

  self->marks = emb_kallsyms_read (&self->symtab, RUNNING_TABLE, self->anchor);
  return NULL;
}

EmbRunningKernel *
emb_running_kernel_start (const EmbModel *model, const EmbBinary *kernel)
{
  EmbRunningKernel *self;

  if (get_running_proof (model, kernel) == PROOF_IMPOSSIBLE)
    return NULL;
  self = g_new0 (EmbRunningKernel, 1);
  self->anchor = kernel->anchor;
  self->thread = g_thread_try_new ("emb-kallsyms", read_running, self, NULL);
  return self;
}

void
emb_running_kernel_free (EmbRunningKernel *self)
{
  g_clear_pointer (&self->thread, g_thread_join);
  emb_symtab_clear (&self->symtab);
  g_free (self);
}

static gboolean
try_running_kernel (EmbKernel *self, EmbModel *model, EmbBinary *kernel, EmbRunningKernel *running)
{
  Proof proof = get_running_proof (model, kernel);

  if (proof == PROOF_IMPOSSIBLE)
    return FALSE;
  if (running == NULL || running->thread == NULL || running->anchor != kernel->anchor)
    return try_file (self, model, kernel, RUNNING_TABLE, proof);

  g_clear_pointer (&running->thread, g_thread_join);
  self->symtab = running->symtab;
  self->source = RUNNING_TABLE;
  running->symtab = (EmbSymtab){ 0 };
  return try_table (self, kernel, running->marks, proof);
}

static gboolean
try_vmlinux (EmbKernel *self, EmbModel *model, EmbBinary *kernel, const EmbFinder *finder)
{
  EmbFiles files = emb_finder_find (finder, kernel);
  EmbElf *elf = files.debug != NULL ? files.debug : files.code;
  guint64 anchor = elf != NULL ? emb_elf_read_symbols (elf, &self->symtab, kernel->anchor) : 0;

  self->slide = anchor - kernel->address;
  if (anchor != 0)
    self->source = emb_pool_intern (model->pool, elf->path);
  else
    emb_symtab_clear (&self->symtab);
  if (files.saw_mismatch)
    kernel->symbols = EMB_SYMBOLS_MISMATCH;
  emb_symtab_finish (&self->symtab);
  if (anchor == 0)
    emb_files_clear (&files);
  self->files = files; /* the names are in them */
  return anchor != 0;
}

static gboolean
find_table (EmbKernel *self, EmbModel *model, EmbBinary *kernel, const EmbFinder *finder,
            EmbRunningKernel *running)
{
  g_autoptr (GPtrArray) cached = NULL;

  if (finder->options->kallsyms != NULL
      && try_file (self, model, kernel, finder->options->kallsyms, PROOF_SIZE))
    return TRUE;

  if (model->info.kallsyms != NULL)
    {
      g_autofree char *text = g_strdup (model->info.kallsyms);

      self->source = _ ("the recording");
      if (try_table (self, kernel, emb_kallsyms_parse (&self->symtab, text, kernel->anchor), PROOF_NONE))
        return TRUE;
      if (kernel->anchor == NULL)
        return FALSE;
    }
  if (try_running_kernel (self, model, kernel, running))
    return TRUE;
  if (kernel->address == 0)
    return FALSE;

  cached = kernel->build_id != NULL ? emb_finder_list_cached (finder, kernel->build_id, "kallsyms") : NULL;
  for (guint i = 0; cached != NULL && i < cached->len; i++)
    if (try_file (self, model, kernel, cached->pdata[i], PROOF_NONE))
      return TRUE;
  return try_vmlinux (self, model, kernel, finder);
}

EmbKernel *
emb_kernel_load (EmbModel *model, const EmbFinder *finder, EmbRunningKernel *running)
{
  EmbKernel *self = g_new0 (EmbKernel, 1);
  EmbBinary *kernel = NULL;

  /* A perf.data and a trace.dat of one boot each bring a kernel. The one with an anchor proves more. */
  for (gsize i = 0; i < model->binaries.len; i++)
    if (model->binaries.at[i].kind == EMB_BINARY_KERNEL && (kernel == NULL || kernel->anchor == NULL))
      kernel = &model->binaries.at[i];
  self->status = EMB_SYMBOLS_MISSING;
  if (kernel != NULL)
    {
      kernel->symbols = EMB_SYMBOLS_MISSING;
      self->status = find_table (self, model, kernel, finder, running) ? EMB_SYMBOLS_FOUND : kernel->symbols;
      emb_kernel_check (self, kernel);
    }
  return self;
}

gboolean
emb_kernel_has_table (const EmbKernel *self)
{
  return self->status == EMB_SYMBOLS_FOUND;
}

void
emb_kernel_free (EmbKernel *self)
{
  emb_symtab_clear (&self->symtab);
  emb_files_clear (&self->files);
  g_free (self);
}

/* "/lib/modules/…/snd-pcm.ko.xz" and "[snd_pcm]" are both snd_pcm to kallsyms. */
static gboolean
is_module_named (const EmbBinary *module, const char *tag)
{
  const char *name = emb_path_get_name (module->path) + (module->path[0] == '[');

  for (; tag != NULL && *tag != '\0'; tag++, name++)
    if (*tag != (*name == '-' ? '_' : *name))
      return FALSE;
  return tag != NULL && (*name == '.' || *name == ']');
}

static void
check_module (const EmbKernel *self, EmbBinary *module)
{
  gsize first = emb_column_lower_bound (&self->symtab.symbols, module->address);
  const EmbSymbol *symbol = first < self->symtab.symbols.len ? &self->symtab.symbols.at[first] : NULL;

  /* Modules land elsewhere in each boot. The table holds for one that it shows beginning in the same page. */
  module->symbols = self->symtab.symbols.len > 0 ? EMB_SYMBOLS_MISMATCH : EMB_SYMBOLS_MISSING;
  if (symbol != NULL && symbol->start - module->address <= PAGE_MASK
      && is_module_named (module, symbol->module)
      && (first == 0 || symbol[-1].module != symbol->module || symbol[-1].name == NULL))
    {
      module->symbols = EMB_SYMBOLS_FOUND;
      module->symbol_source = self->source;
    }
}

void
emb_kernel_check (const EmbKernel *self, EmbBinary *binary)
{
  if (binary->kind == EMB_BINARY_MODULE)
    check_module (self, binary);
  else
    {
      binary->symbols = self->status;
      binary->symbol_source = self->status == EMB_SYMBOLS_FOUND ? self->source : NULL;
    }
}

char *
emb_kernel_dup_running_build_id (void)
{
  g_autofree char *notes = NULL;
  gsize size;

  if (!g_file_get_contents ("/sys/kernel/notes", &notes, &size, NULL))
    return NULL;
  return emb_build_id_from_notes (notes, size, G_BYTE_ORDER == G_BIG_ENDIAN);
}

const char *
emb_kernel_find_name (const EmbKernel *self, const EmbBinary *binary, guint64 address)
{
  gboolean is_module = binary->kind == EMB_BINARY_MODULE;
  const EmbSymbol *symbol = emb_symtab_find (&self->symtab, address + (is_module ? 0 : self->slide));

  if (symbol == NULL || binary->symbols != EMB_SYMBOLS_FOUND)
    return NULL;
  /* A trace has no list of modules, but carries the table of its own boot. */
  if (is_module ? !is_module_named (binary, symbol->module)
                : symbol->module != NULL && binary->anchor != NULL)
    return NULL;
  return symbol->name;
}
