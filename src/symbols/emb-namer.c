#include "symbols/emb-namer.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "base/emb-parallel.h"
#include "base/emb-text.h"

#define STUB_SUFFIX "@plt"

/* How many names a core words at a time. */
#define SHARE_SIZE ((gsize) 256)

/* The numbers of its names. */
typedef struct EmbNamerBinary
{
  EmbMap by_symbol, by_start;
} Binary;

typedef struct EmbNewName
{
  const char *symbol;
  guint64 start;
  guint32 binary;
  char *label, *shorter;
} NewName;

void
emb_namer_clear (EmbNamer *self)
{
  for (gsize i = 0; i < self->binaries.len; i++)
    {
      emb_map_clear (&self->binaries.at[i].by_symbol);
      emb_map_clear (&self->binaries.at[i].by_start);
    }
  emb_column_clear (&self->binaries);
  emb_column_clear (&self->functions);
  emb_column_clear (&self->new_names);
  emb_map_clear (&self->function_ids);
}

guint32
emb_namer_add (EmbNamer *self, guint32 binary, const char *symbol, guint64 start)
{
  guint32 next = self->functions.len + self->new_names.len + 1, number;

  if (binary >= self->binaries.len)
    emb_column_pad (&self->binaries, self->model->binaries.len);
  number = symbol != NULL ? emb_map_intern (&self->binaries.at[binary].by_symbol, (guintptr) symbol, next)
                          : emb_map_intern (&self->binaries.at[binary].by_start, start, next);
  if (number == next)
    emb_column_append (&self->new_names, (NewName){ symbol, start, binary });
  return number;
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

static void
word_share (guint index, guint worker, gpointer data)
{
  const EmbNamer *self = data;

  for (gsize i = index * SHARE_SIZE; i < MIN ((index + 1) * SHARE_SIZE, self->new_names.len); i++)
    {
      NewName *name = &self->new_names.at[i];

      name->label = name->symbol != NULL
                        ? emb_demangle (name->symbol)
                        : dup_placeholder (&self->model->binaries.at[name->binary], name->start);
      name->shorter = emb_text_shorten_name (name->label);
    }
}

static guint32
intern_function (EmbNamer *self, const NewName *name)
{
  EmbModel *model = self->model;
  const char *label = emb_pool_intern (model->pool, name->label);

  /* Binaries with one path share their functions: the JIT code of many processes, or builds of one program.
   */
  guint64 key = emb_mix ((guintptr) model->binaries.at[name->binary].path) ^ (guintptr) label;
  guint32 id = emb_map_get (&self->function_ids, key);

  if (model->names.functions.at[id].label != label)
    {
      const char *shorter =
          g_str_equal (name->shorter, label) ? label : emb_pool_intern (model->pool, name->shorter);

      id = model->names.functions.len;
      emb_column_append (&model->names.functions,
                         (EmbFunction){ name->symbol != NULL ? label : NULL, label, shorter, name->binary });
      emb_map_set (&self->function_ids, key, id);
    }
  return id;
}

void
emb_namer_settle (EmbNamer *self)
{
  emb_parallel_for ((self->new_names.len + SHARE_SIZE - 1) / SHARE_SIZE, word_share, self);
  for (gsize i = 0; i < self->new_names.len; i++)
    {
      emb_column_append (&self->functions, intern_function (self, &self->new_names.at[i]));
      g_free (self->new_names.at[i].label);
      g_free (self->new_names.at[i].shorter);
    }
  self->new_names.len = 0;
}
