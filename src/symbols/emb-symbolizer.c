#include "symbols/emb-symbolizer.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "base/emb-parallel.h"
#include "base/emb-text.h"
#include "base/emb-trie.h"
#include "symbols/emb-kernel.h"

#define STUB_SUFFIX "@plt"
#define PREFETCH_DISTANCE ((gsize) 16)

typedef struct
{
  EmbMap by_symbol; /* functions, by the pointer to a raw name */

  EmbColumn32 new_frames;
} Binary;

struct EmbSymbolizer
{
  EmbModel *model;
  EmbImages *images;
  EmbKernel *kernel;
  EMB_COLUMN (Binary) binaries;
  EmbMap function_ids;
  EmbTrie path_ids;
  EmbMap line_ids;
  EmbMap files; /* by the pointer to a raw name, a line that has the interned one */

  /* Each frame's functions, outermost first: more than one where code is inlined. */
  EmbColumn32 functions;
  EmbColumn32 functions_end; /* by frame */

  /* While frames are being looked up. */
  EmbColumn32 busy_binaries;
  EmbColumn32 kernel_frames;
  EMB_COLUMN (EmbPlace) places;
};

EmbSymbolizer *
emb_symbolizer_new (EmbModel *model, EmbImages *images)
{
  EmbSymbolizer *self = g_new0 (EmbSymbolizer, 1);

  self->model = model;
  self->images = images;
  emb_column_pad (&self->functions_end, 1);
  return self;
}

void
emb_symbolizer_free (EmbSymbolizer *self)
{
  for (gsize i = 0; i < self->binaries.len; i++)
    {
      emb_map_clear (&self->binaries.at[i].by_symbol);

      emb_column_clear (&self->binaries.at[i].new_frames);
    }
  g_clear_pointer (&self->kernel, emb_kernel_free);
  emb_column_clear (&self->binaries);
  emb_column_clear (&self->functions);
  emb_column_clear (&self->functions_end);
  emb_column_clear (&self->busy_binaries);
  emb_column_clear (&self->kernel_frames);
  emb_column_clear (&self->places);
  emb_map_clear (&self->function_ids);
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

static void
find_in_kernel (EmbSymbolizer *self)
{
  for (gsize i = 0; i < self->kernel_frames.len; i++)
    {
      const EmbFrame *frame = &self->model->frames.at[self->kernel_frames.at[i]];

      self->places.at[self->kernel_frames.at[i] - self->functions_end.len].symbol =
          find_kernel_name (self, &self->model->binaries.at[frame->binary], frame->offset);
    }
}

static void
find_in_image (EmbSymbolizer *self, guint32 binary)
{
  const EmbFinder *finder = &self->images->finder;
  const EmbColumn32 *frames = &self->binaries.at[binary].new_frames;
  EmbImage *image = emb_images_get (self->images, binary);

  for (gsize i = 0; i < frames->len && !g_cancellable_is_cancelled (finder->cancellable); i++)
    self->places.at[frames->at[i] - self->functions_end.len] = emb_image_find_place (
        image, self->model->frames.at[frames->at[i]].offset, !finder->options->skips_inlines);
}

static void
find_in_any (guint index, guint worker, gpointer data)
{
  EmbSymbolizer *self = data;

  if (index == 0 && self->kernel_frames.len > 0)
    find_in_kernel (self);
  else
    find_in_image (self, self->busy_binaries.at[index - (self->kernel_frames.len > 0)]);
}

/* Fills `places` for the new frames. Binaries are read side by side. */
static gboolean
find_places (EmbSymbolizer *self)
{
  EmbModel *model = self->model;

  emb_images_update (self->images);
  emb_column_pad (&self->binaries, model->binaries.len);
  self->places.len = self->busy_binaries.len = self->kernel_frames.len = 0;

  for (guint32 id = self->functions_end.len; id < model->frames.len; id++)
    {
      const EmbFrame *frame = &model->frames.at[id];
      EmbBinary *binary = &model->binaries.at[frame->binary];
      EmbColumn32 *new_frames = &self->binaries.at[frame->binary].new_frames;

      emb_column_append (&self->places, (EmbPlace){ .symbol = frame->name });
      if (frame->name != NULL || binary->symbols == EMB_SYMBOLS_RECORDED || binary->kind == EMB_BINARY_UNKNOWN
          || binary->kind == EMB_BINARY_KERNEL_OTHER)
        continue;
      if (emb_binary_is_kernel (binary))
        emb_column_append (&self->kernel_frames, id);
      else
        {
          if (new_frames->len == 0)
            emb_column_append (&self->busy_binaries, frame->binary);
          emb_column_append (new_frames, id);
        }
    }

  emb_parallel_for (self->busy_binaries.len + (self->kernel_frames.len > 0), find_in_any, self);
  if (g_cancellable_is_cancelled (self->images->finder.cancellable))
    return FALSE;

  for (gsize i = 0; i < self->busy_binaries.len; i++)
    {
      guint32 id = self->busy_binaries.at[i];
      EmbBinary *binary = &model->binaries.at[id];
      const char *source;
      EmbSymbolStatus status = emb_image_get_status (emb_images_get (self->images, id), &source);

      /* Only the reader can tell whether a jitdump's times are of any use. */
      if (binary->symbols != EMB_SYMBOLS_AMBIGUOUS)
        binary->symbols = status;
      binary->symbol_source = source != NULL ? emb_pool_intern (model->pool, source) : NULL;
      self->binaries.at[id].new_frames.len = 0;
    }
  return TRUE;
}

char *
emb_demangle (const char *symbol)
{
  /* A version is no part of a name. It stops the demangler, and so does a stub's suffix. */
  const char *suffix = g_str_has_suffix (symbol, STUB_SUFFIX) ? STUB_SUFFIX : "";
  const char *version = strstr (symbol, "@@") != NULL ? strstr (symbol, "@@") : strstr (symbol, "@GLIBC");
  g_autofree char *bare =
      g_strndup (symbol, version != NULL ? (gsize) (version - symbol) : strlen (symbol) - strlen (suffix));
  g_autofree char *demangled = cplus_demangle (bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);

  return g_strconcat (demangled != NULL ? demangled : bare, suffix, NULL);
}

static char *
dup_placeholder (const EmbBinary *binary, guint64 start)
{
  const char *name = binary->path != NULL ? emb_path_get_name (binary->path) : "unknown";

  if (start != 0)
    return g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x", name, start);
  return name[0] == '[' ? g_strdup (name) : g_strdup_printf ("[%s]", name);
}

static guint32
intern_function (EmbSymbolizer *self, guint32 binary, const char *symbol, guint64 start)
{
  EmbModel *model = self->model;
  Binary *state = &self->binaries.at[binary];
  guint32 id = start == 0 ? emb_map_get (&state->by_symbol, (guintptr) symbol) : 0;
  g_autofree char *text = NULL;
  const char *label;
  guint64 key;

  if (id != 0)
    return id;
  text = symbol != NULL ? emb_demangle (symbol) : dup_placeholder (&model->binaries.at[binary], start);
  label = emb_pool_intern (model->pool, text);
  /* Binaries with one path share their functions: the JIT code of many processes, or builds of one program.
   */
  key = emb_mix ((guintptr) model->binaries.at[binary].path) ^ (guintptr) label;
  id = emb_map_get (&self->function_ids, key);
  if (model->names.functions.at[id].label != label)
    {
      g_autofree char *shorter = emb_text_shorten_name (label);

      id = model->names.functions.len;
      emb_column_append (&model->names.functions,
                         (EmbFunction){ symbol != NULL ? label : NULL, label,
                                        emb_pool_intern (model->pool, shorter), binary });
      emb_map_set (&self->function_ids, key, id);
    }
  if (start == 0)
    emb_map_set (&state->by_symbol, (guintptr) symbol, id);
  return id;
}

static void
add_inlines (EmbSymbolizer *self, guint32 binary, const EmbInline *call)
{
  if (call == NULL || !call->is_inlined)
    return;
  add_inlines (self, binary, call->caller);
  if (call->name != NULL)
    emb_column_append (&self->functions, intern_function (self, binary, call->name, 0));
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

/* For the stacks that follow @stack, in two steps. */
static inline G_ALWAYS_INLINE void
prefetch_path (const EmbSymbolizer *self, gsize stack)
{
  const EmbModel *model = self->model;
  const EmbStack *near, *far;

  if (stack + 2 * PREFETCH_DISTANCE >= model->stacks.len)
    return;
  near = &model->stacks.at[stack + PREFETCH_DISTANCE];
  far = near + PREFETCH_DISTANCE;
  __builtin_prefetch (&self->functions_end.at[far->frame - 1]);
  if (far->parent < stack)
    __builtin_prefetch (&model->names.path_of_stack.at[far->parent]);
  if (near->parent < stack)
    {
      guint32 path = model->names.path_of_stack.at[near->parent];

      __builtin_prefetch (&model->names.paths.at[path + 1]);
      emb_trie_prefetch (&self->path_ids, path, self->functions.at[self->functions_end.at[near->frame - 1]]);
    }
}

gboolean
emb_symbolizer_update (EmbSymbolizer *self)
{
  EmbModel *model = self->model;
  EmbColumn32 *path_of_stack = &model->names.path_of_stack;

  if (self->functions_end.len < model->frames.len && !find_places (self))
    return FALSE;

  for (const EmbPlace *place = self->places.at; self->functions_end.len < model->frames.len; place++)
    {
      guint32 binary = model->frames.at[self->functions_end.len].binary;

      emb_column_append (&self->functions, intern_function (self, binary, place->symbol, place->start));
      add_inlines (self, binary, place->source.inlined);
      emb_column_append (&self->functions_end, self->functions.len);
      emb_column_append (&model->names.line_of_frame,
                         intern_line (self, &place->source, emb_column_last (&self->functions)));
    }

  while (path_of_stack->len < model->stacks.len)
    {
      EmbStack stack = model->stacks.at[path_of_stack->len];
      guint32 path = path_of_stack->at[stack.parent];

      prefetch_path (self, path_of_stack->len);

      for (guint32 i = self->functions_end.at[stack.frame - 1]; i < self->functions_end.at[stack.frame]; i++)
        path = emb_trie_intern (&self->path_ids, &model->names.paths, path, self->functions.at[i]);
      emb_column_append (path_of_stack, path);
    }
  return TRUE;
}
