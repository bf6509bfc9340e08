#include "symbols/emb-symbolizer.h"

#include "base/emb-parallel.h"
#include "base/emb-trie.h"
#include "model/emb-path-sort.h"
#include "symbols/emb-kernel.h"
#include "symbols/emb-namer.h"

/* Binary 0 has nothing to look up, and so stands for the kernel and its modules, which share a table. */
#define WHOLE_KERNEL 0

struct EmbSymbolizer
{
  EmbModel *model;
  EmbImages *images;
  EmbKernel *kernel;
  EmbNamer namer;
  EmbTrie path_ids;
  EmbMap line_ids;
  EmbMap files; /* by the pointer to a raw name, a line that has the interned one */

  /* Each frame's functions, outermost first: more than one where code is inlined. */
  EmbColumn32 functions;
  EmbColumn32 functions_end; /* by frame */

  /* While frames are being looked up. */
  EmbColumn32 busy_binaries;
  EMB_COLUMN (EmbColumn32) new_frames; /* by binary */
  EMB_COLUMN (EmbPlace) places;
};

EmbSymbolizer *
emb_symbolizer_new (EmbModel *model, EmbImages *images)
{
  EmbSymbolizer *self = g_new0 (EmbSymbolizer, 1);

  self->model = self->namer.model = model;
  self->images = images;
  emb_column_pad (&self->functions_end, 1);
  return self;
}

void
emb_symbolizer_free (EmbSymbolizer *self)
{
  for (gsize i = 0; i < self->new_frames.len; i++)
    emb_column_clear (&self->new_frames.at[i]);
  g_clear_pointer (&self->kernel, emb_kernel_free);
  emb_column_clear (&self->new_frames);
  emb_column_clear (&self->functions);
  emb_column_clear (&self->functions_end);
  emb_column_clear (&self->busy_binaries);
  emb_column_clear (&self->places);
  emb_namer_clear (&self->namer);
  emb_trie_clear (&self->path_ids);
  emb_map_clear (&self->line_ids);
  emb_map_clear (&self->files);
  g_free (self);
}

static const char *
find_kernel_name (EmbSymbolizer *self, EmbBinary *binary, guint64 address)
{
  /* A kernel that the model has gained since may tell more about which table fits. */
  if (self->kernel != NULL && binary->kind == EMB_BINARY_KERNEL && binary->symbols == EMB_SYMBOLS_NOT_SOUGHT
      && !emb_kernel_has_table (self->kernel))
    g_clear_pointer (&self->kernel, emb_kernel_free);
  if (self->kernel == NULL)
    self->kernel = emb_kernel_load (self->model, &self->images->finder, self->images->running_kernel);
  if (binary->symbols == EMB_SYMBOLS_NOT_SOUGHT)
    emb_kernel_check (self->kernel, binary);
  return emb_kernel_find_name (self->kernel, binary, address);
}

static EmbPlace *
get_place (const EmbSymbolizer *self, guint32 new_frame)
{
  return &self->places.at[new_frame - self->functions_end.len];
}

static void
prepare_places (const EmbSymbolizer *self, EmbImage *image, const EmbColumn32 *frames)
{
  const EmbFinder *finder = &self->images->finder;
  EmbColumn64 offsets = { 0 };

  for (gsize i = 0; i < frames->len; i++)
    emb_column_append (&offsets, self->model->frames.at[frames->at[i]].offset);
  emb_image_prepare_places (image, &offsets, !finder->options->skips_inlines, finder->cancellable);
  emb_column_clear (&offsets);
}

static void
find_in_binary (guint index, guint worker, gpointer data)
{
  EmbSymbolizer *self = data;
  const EmbFinder *finder = &self->images->finder;
  guint32 binary = self->busy_binaries.at[index];
  const EmbColumn32 *frames = &self->new_frames.at[binary];
  EmbImage *image = binary != WHOLE_KERNEL ? emb_images_get (self->images, binary) : NULL;

  if (image != NULL)
    prepare_places (self, image, frames);
  for (gsize i = 0; i < frames->len && !g_cancellable_is_cancelled (finder->cancellable); i++)
    {
      const EmbFrame *frame = &self->model->frames.at[frames->at[i]];

      *get_place (self, frames->at[i]) =
          image != NULL ? emb_image_find_place (image, frame->offset, !finder->options->skips_inlines)
                        : (EmbPlace){ .symbol = find_kernel_name (
                                          self, &self->model->binaries.at[frame->binary], frame->offset) };
    }
}

static void
sort_out_frame (EmbSymbolizer *self, guint32 id)
{
  const EmbFrame *frame = &self->model->frames.at[id];
  const EmbBinary *binary = &self->model->binaries.at[frame->binary];
  guint32 group = emb_binary_is_kernel (binary) ? WHOLE_KERNEL : frame->binary;

  if (frame->name != NULL || binary->symbols == EMB_SYMBOLS_RECORDED || binary->kind == EMB_BINARY_UNKNOWN
      || binary->kind == EMB_BINARY_KERNEL_OTHER)
    {
      *get_place (self, id) = (EmbPlace){ .symbol = frame->name };
      return;
    }
  if (self->new_frames.at[group].len == 0)
    emb_column_append (&self->busy_binaries, group);
  emb_column_append (&self->new_frames.at[group], id);
}

static void
note_status (EmbSymbolizer *self, guint32 id)
{
  EmbBinary *binary = &self->model->binaries.at[id];
  const char *source;
  EmbSymbolStatus status = emb_image_get_status (emb_images_get (self->images, id), &source);

  /* Only the reader can tell whether a jitdump's times are of any use. */
  if (binary->symbols != EMB_SYMBOLS_AMBIGUOUS)
    binary->symbols = status;
  binary->symbol_source = source != NULL ? emb_pool_intern (self->model->pool, source) : NULL;
}

/* Fills `places` for the new frames. Binaries are read side by side. */
static gboolean
find_places (EmbSymbolizer *self)
{
  EmbModel *model = self->model;

  emb_images_update (self->images);
  emb_column_pad (&self->new_frames, model->binaries.len);
  self->places.len = self->busy_binaries.len = 0;
  emb_column_add (&self->places, model->frames.len - self->functions_end.len);
  for (guint32 id = self->functions_end.len; id < model->frames.len; id++)
    sort_out_frame (self, id);

  emb_parallel_for (self->busy_binaries.len, find_in_binary, self);
  if (g_cancellable_is_cancelled (self->images->finder.cancellable))
    return FALSE;

  for (gsize i = 0; i < self->busy_binaries.len; i++)
    {
      if (self->busy_binaries.at[i] != WHOLE_KERNEL)
        note_status (self, self->busy_binaries.at[i]);
      self->new_frames.at[self->busy_binaries.at[i]].len = 0;
    }
  return TRUE;
}

static void
add_inlines (EmbSymbolizer *self, guint32 binary, const EmbInline *call)
{
  if (call == NULL || !call->is_inlined)
    return;
  add_inlines (self, binary, call->caller);
  if (call->name != NULL)
    emb_column_append (&self->functions, emb_namer_add (&self->namer, binary, call->name, 0));
}

static guint32
intern_line (EmbSymbolizer *self, const EmbSourcePlace *source, guint32 function)
{
  EmbNames *names = &self->model->names;
  EmbLine line = { names->lines.at[emb_map_get (&self->files, (guintptr) source->file)].file, source->line,
                   function };
  guint64 key;
  guint32 id;

  if (source->file != NULL && line.file == NULL)
    {
      g_autofree char *path = emb_source_place_dup_path (source);

      line.file = emb_pool_intern (self->model->pool, path);
    }
  key = emb_mix ((guintptr) line.file) ^ emb_pair (line.line, function);
  id = emb_map_get (&self->line_ids, key);
  if (id == 0 || names->lines.at[id].file != line.file)
    {
      id = names->lines.len;
      emb_column_append (&names->lines, line);
      emb_map_set (&self->line_ids, key, id);
    }
  emb_map_set (&self->files, (guintptr) source->file, id);
  return id;
}

/* Until the names are settled, their numbers stand in for the functions. */
static void
name_frames (EmbSymbolizer *self)
{
  EmbModel *model = self->model;
  const guint32 *ends;
  gsize first_frame = self->functions_end.len, first_function = self->functions.len;

  for (gsize i = 0; i < self->places.len; i++)
    {
      const EmbPlace *place = &self->places.at[i];
      guint32 binary = model->frames.at[first_frame + i].binary;

      emb_column_append (&self->functions, emb_namer_add (&self->namer, binary, place->symbol, place->start));
      add_inlines (self, binary, place->source.inlined);
      emb_column_append (&self->functions_end, self->functions.len);
    }
  emb_namer_settle (&self->namer);
  for (gsize i = first_function; i < self->functions.len; i++)
    self->functions.at[i] = self->namer.functions.at[self->functions.at[i] - 1];

  ends = &self->functions_end.at[first_frame];
  for (gsize i = 0; i < self->places.len; i++)
    emb_column_append (&model->names.line_of_frame,
                       intern_line (self, &self->places.at[i].source, self->functions.at[ends[i] - 1]));
}

static gboolean
update_frames (EmbSymbolizer *self)
{
  if (self->functions_end.len == self->model->frames.len)
    return TRUE;
  if (!find_places (self))
    return FALSE;
  name_frames (self);
  return TRUE;
}

gboolean
emb_symbolizer_update (EmbSymbolizer *self)
{
  EmbModel *model = self->model;
  EmbColumn32 *path_of_stack = &model->names.path_of_stack;

  if (!update_frames (self))
    return FALSE;
  while (path_of_stack->len < model->stacks.len)
    {
      EmbStack stack = model->stacks.at[path_of_stack->len];
      guint32 path = path_of_stack->at[stack.parent];

      for (guint32 i = self->functions_end.at[stack.frame - 1]; i < self->functions_end.at[stack.frame]; i++)
        path = emb_trie_intern (&self->path_ids, &model->names.paths, path, self->functions.at[i]);
      emb_column_append (path_of_stack, path);
    }
  return TRUE;
}

G_STATIC_ASSERT (offsetof (EmbStack, frame) == offsetof (EmbPath, function));

gboolean
emb_symbolizer_finish (EmbSymbolizer *self)
{
  EmbModel *model = self->model;
  EmbNames *names = &model->names;
  g_autofree guint32 *ranks = NULL;

  /* Paths that have been seen keep their numbers. */
  if (names->paths.len > 1)
    return emb_symbolizer_update (self);
  if (!update_frames (self))
    return FALSE;

  ranks = emb_dup_name_ranks (model, FALSE);
  emb_column_clear (&names->paths);
  emb_column_clear (&names->path_of_stack);
  names->paths = emb_sort_paths (&(EmbCallNodes){ (const EmbPath *) model->stacks.at, model->stacks.len,
                                                  ranks, self->functions.at, self->functions_end.at },
                                 emb_column_add (&names->path_of_stack, model->stacks.len));
  names->are_paths_sorted = TRUE;
  return TRUE;
}
