#include "analysis/emb-binaries.h"

#include <glib/gi18n.h>

#include "base/emb-pages.h"
#include "base/emb-sandbox.h"
#include "base/emb-text.h"

EmbBinaryUses
emb_binary_uses (const EmbModel *model)
{
  EmbBinaryUses uses = { 0 };
  g_autofree guint32 *by_stack = emb_alloc_dense0 (model->stacks.len * sizeof (guint32));
  g_autofree guint32 *by_frame = g_new0 (guint32, model->frames.len);
  gsize n_kept = 0, n_counted = 0;
  gboolean has_profile = FALSE, has_log = FALSE;

  for (gsize i = 0; i < model->types.len; i++)
    {
      const EmbEventType *type = &model->types.at[i];
      has_profile |= type->is_sampled && type->n_rows > 0;
      has_log |= !type->is_sampled && type->n_rows > 0;
    }
  for (gsize base = 0; base < model->rows.time.len && model->rows.stack.len > 0; base += EMB_PACKED_BLOCK_LEN)
    {
      guint64 stacks[EMB_PACKED_BLOCK_LEN];

      emb_packed_unpack (&model->rows.stack, base, stacks);
      for (gsize i = 0; i < MIN (model->rows.time.len - base, EMB_PACKED_BLOCK_LEN); i++)
        if (!has_profile || !has_log
            || model->types.at[emb_rows_get_type (&model->rows, base + i)].is_sampled)
          {
            by_stack[stacks[i]]++;
            n_counted++;
          }
    }
  for (gsize stack = 0; stack < model->stacks.len; stack++)
    by_frame[model->stacks.at[stack].frame] += by_stack[stack];

  emb_column_pad (&uses, model->binaries.len);
  for (gsize frame = 0; frame < model->frames.len; frame++)
    {
      const EmbLine *line = &model->names.lines.at[model->names.line_of_frame.at[frame]];
      EmbBinaryUse *use = &uses.at[model->frames.at[frame].binary];

      use->n_samples += by_frame[frame];
      if (model->names.functions.at[line->function].name == NULL)
        use->unnamed_share += by_frame[frame] / (double) MAX (n_counted, 1);
    }
  for (guint32 id = 0; id < model->binaries.len; id++)
    if (model->binaries.at[id].symbols > EMB_SYMBOLS_RECORDED)
      {
        uses.at[n_kept] = uses.at[id];
        uses.at[n_kept].share = (double) uses.at[id].n_samples / (double) MAX (n_counted, 1);
        uses.at[n_kept++].binary = id;
      }
  uses.len = n_kept;
  emb_column_sort (&uses, emb_compare_keys_descending, NULL);
  return uses;
}

const char *
emb_binary_get_label (const EmbBinary *self)
{
  if (self->kind == EMB_BINARY_KERNEL)
    return _ ("Kernel");
  return self->kind == EMB_BINARY_ANONYMOUS ? _ ("Code without a file") : emb_path_get_name (self->path);
}

static gboolean
is_hidden_by_sandbox (const EmbBinary *self)
{
  return self->symbols == EMB_SYMBOLS_MISSING && self->kind <= EMB_BINARY_LIBRARY
         && !emb_sandbox_sees_host ();
}

const char *
emb_binary_get_problem (const EmbBinary *self)
{
  if (is_hidden_by_sandbox (self))
    return _ ("No function names: Emberline may not read this machine’s files.");
  switch (self->symbols)
    {
    case EMB_SYMBOLS_STRIPPED:
      return _ ("Stripped, so only exported functions have names.");
    case EMB_SYMBOLS_AMBIGUOUS:
      return _ ("Some names are ambiguous: addresses were reused, and the latest name is shown.");
    case EMB_SYMBOLS_MISMATCH:
      return _ ("No function names: what is on this machine is not what ran.");
    case EMB_SYMBOLS_MISSING:
      if (self->kind == EMB_BINARY_KERNEL)
        return _ ("No function names: nothing on this machine is known to match the recorded kernel.");
      return self->kind == EMB_BINARY_ANONYMOUS ? _ ("No function names: there is no perf map or jitdump.")
                                                : _ ("No function names: not found on this machine.");
    default:
      return NULL;
    }
}

const char *
emb_binary_get_remedy (const EmbBinary *self)
{
  gboolean is_jit = self->kind == EMB_BINARY_ANONYMOUS || self->kind == EMB_BINARY_JITDUMP;

  if (is_hidden_by_sandbox (self))
    return emb_sandbox_get_files_remedy ();
  if (self->symbols == EMB_SYMBOLS_AMBIGUOUS)
    return _ ("Have the runtime write a jitdump (node --perf-prof), and record with “perf record -k mono”.");
  if (self->symbols == EMB_SYMBOLS_STRIPPED)
    /* Translators: keep the form " (--option)"; the window leaves it out. */
    return _ ("Install or locate its debug file, or download it (--debuginfod).");
  if (self->symbols == EMB_SYMBOLS_FOUND && self->kind <= EMB_BINARY_LIBRARY)
    return _ ("For lines and inlined functions, build with -g or install all its debug files.");
  if (self->is_unobtainable && self->kind != EMB_BINARY_VDSO)
    return _ ("It was replaced while recording. Record with “--buildid-mmap”, and keep each build.");
  if (emb_binary_get_problem (self) == NULL)
    return NULL;
  if (is_jit)
    return _ (
        "Have the runtime name its code (node --perf-basic-prof), and keep that file beside the recording.");
  if (emb_binary_is_kernel (self))
    /* Translators: keep the form " (--option)"; the window leaves it out. */
    return _ (
        "Locate a copy of the recorded machine’s /proc/kallsyms, read as root (--kallsyms), or its vmlinux (--symbols).");
  /* Translators: keep the form " (--option)"; the window leaves it out. */
  return _ (
      "Locate the file that ran (--symbols), or a folder with the recorded machine’s files (--sysroot).");
}

char *
emb_binary_describe (const EmbBinary *self)
{
  if (emb_binary_get_problem (self) != NULL)
    return g_strdup (emb_binary_get_problem (self));
  /* Translators: %s is a file. */
  return g_strdup_printf (self->symbols == EMB_SYMBOLS_WITH_LINES ? _ ("Names and lines from %s")
                                                                  : _ ("Names from %s"),
                          self->symbol_source);
}
