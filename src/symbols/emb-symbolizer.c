#include "symbols/emb-symbolizer.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "base/emb-map.h"
#include "base/emb-text.h"
#include "symbols/emb-image.h"
#include "symbols/emb-kernel.h"

typedef struct
{
  EmbImage *image;
  EmbMap by_symbol; /* functions, by the pointer to a raw name */
  EmbMap by_name;   /* and to an interned, demangled one */
} Binary;

struct EmbSymbolizer
{
  EmbModel *model;
  const EmbSymbolPaths *paths;
  EmbKernel *kernel;
  EMB_COLUMN (Binary) binaries;
  EmbColumn32 function_of_frame;
  EmbMap path_ids;
};

EmbSymbolizer *
emb_symbolizer_new (EmbModel *model, const EmbSymbolPaths *paths)
{
  EmbSymbolizer *self = g_new0 (EmbSymbolizer, 1);

  self->model = model;
  self->paths = paths;
  emb_column_pad (&self->function_of_frame, 1);
  return self;
}

void
emb_symbolizer_free (EmbSymbolizer *self)
{
  for (gsize i = 0; i < self->binaries.len; i++)
    {
      g_clear_pointer (&self->binaries.at[i].image, emb_image_free);
      emb_map_clear (&self->binaries.at[i].by_symbol);
      emb_map_clear (&self->binaries.at[i].by_name);
    }
  g_clear_pointer (&self->kernel, emb_kernel_free);
  emb_column_clear (&self->binaries);
  emb_column_clear (&self->function_of_frame);
  emb_map_clear (&self->path_ids);
  g_free (self);
}

static const char *
find_symbol (EmbSymbolizer *self, const EmbFrame *frame)
{
  EmbBinary *binary = &self->model->binaries.at[frame->binary];
  Binary *state = &self->binaries.at[frame->binary];

  if (frame->name != NULL || binary->symbols == EMB_SYMBOLS_RECORDED || binary->kind == EMB_BINARY_UNKNOWN
      || binary->kind == EMB_BINARY_KERNEL_OTHER)
    return frame->name;

  if (emb_binary_is_kernel (binary))
    {
      if (self->kernel == NULL)
        self->kernel = emb_kernel_load (self->model, self->paths);
      if (binary->kind == EMB_BINARY_MODULE && binary->symbols == EMB_SYMBOLS_NOT_SOUGHT)
        emb_kernel_check_module (self->kernel, binary);
      return emb_kernel_find_name (self->kernel, binary, frame->offset);
    }
  if (state->image == NULL)
    state->image = emb_image_load (self->model, binary, self->paths);
  return emb_image_find_name (state->image, frame->offset);
}

static const char *
intern_demangled (EmbPool *pool, const char *symbol)
{
  /* A version suffix is no part of the name, and stops the demangler. */
  const char *version = strstr (symbol, "@@");
  g_autofree char *bare = g_strndup (symbol, version != NULL ? (gsize) (version - symbol) : strlen (symbol));
  char *demangled = cplus_demangle (bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
  const char *name = emb_pool_intern (pool, demangled != NULL ? demangled : bare);

  free (demangled);
  return name;
}

static const char *
intern_placeholder (EmbModel *model, const EmbBinary *binary)
{
  const char *name = binary->path != NULL ? emb_path_get_name (binary->path) : "unknown";
  g_autofree char *label = name[0] == '[' ? g_strdup (name) : g_strdup_printf ("[%s]", name);

  return emb_pool_intern (model->pool, label);
}

static guint32
intern_function (EmbSymbolizer *self, guint32 binary, const char *symbol)
{
  EmbModel *model = self->model;
  Binary *state = &self->binaries.at[binary];
  guint32 id = emb_map_get (&state->by_symbol, (guintptr) symbol);
  const char *name;

  if (id != 0)
    return id;
  name = symbol != NULL ? intern_demangled (model->pool, symbol) : NULL;
  id = emb_map_get (&state->by_name, (guintptr) name);
  if (id == 0)
    {
      id = model->names.functions.len;
      emb_column_append (
          &model->names.functions,
          (EmbFunction){ name, name != NULL ? name : intern_placeholder (model, &model->binaries.at[binary]),
                         binary });
      emb_map_set (&state->by_name, (guintptr) name, id);
    }
  emb_map_set (&state->by_symbol, (guintptr) symbol, id);
  return id;
}

static guint32
intern_path (EmbSymbolizer *self, guint32 parent, guint32 function)
{
  EmbNames *names = &self->model->names;
  guint32 id = emb_map_get (&self->path_ids, emb_pair (parent, function));

  if (id == 0)
    {
      id = names->paths.len;
      emb_column_append (&names->paths, (EmbPath){ parent, function });
      emb_map_set (&self->path_ids, emb_pair (parent, function), id);
    }
  return id;
}

gboolean
emb_symbolizer_update (EmbSymbolizer *self, GCancellable *cancellable)
{
  EmbModel *model = self->model;
  EmbColumn32 *path_of_stack = &model->names.path_of_stack;

  emb_column_pad (&self->binaries, model->binaries.len);
  while (self->function_of_frame.len < model->frames.len)
    {
      const EmbFrame *frame = &model->frames.at[self->function_of_frame.len];

      if (g_cancellable_is_cancelled (cancellable))
        return FALSE;
      emb_column_append (&self->function_of_frame,
                         intern_function (self, frame->binary, find_symbol (self, frame)));
    }
  while (path_of_stack->len < model->stacks.len)
    {
      EmbStack stack = model->stacks.at[path_of_stack->len];

      emb_column_append (path_of_stack, intern_path (self, path_of_stack->at[stack.parent],
                                                     self->function_of_frame.at[stack.frame]));
    }
  return TRUE;
}
