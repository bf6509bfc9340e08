#include "analysis/emb-annotation-private.h"

#define N_KEPT_IMAGES 4

typedef struct
{
  guint serial; /* of the model's names */
  guint32 binary;
  EmbImage *image;
} Kept;

struct EmbAnnotator
{
  GMutex lock;
  GQueue kept; /* the last used first */
};

static void
kept_free (gpointer kept)
{
  emb_image_free (((Kept *) kept)->image);
  g_free (kept);
}

EmbAnnotator *
emb_annotator_new (void)
{
  EmbAnnotator *self = g_atomic_rc_box_new0 (EmbAnnotator);

  g_mutex_init (&self->lock);
  return self;
}

EmbAnnotator *
emb_annotator_ref (EmbAnnotator *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbAnnotator *self = data;

  g_queue_clear_full (&self->kept, kept_free);
  g_mutex_clear (&self->lock);
}

void
emb_annotator_unref (EmbAnnotator *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

void
emb_annotator_lock (EmbAnnotator *self)
{
  g_mutex_lock (&self->lock);
}

void
emb_annotator_unlock (EmbAnnotator *self)
{
  while (self->kept.length > N_KEPT_IMAGES)
    kept_free (g_queue_pop_tail (&self->kept));
  g_mutex_unlock (&self->lock);
}

static gboolean
may_have_file (const EmbBinary *binary)
{
  if (binary->path == NULL || binary->symbols == EMB_SYMBOLS_RECORDED)
    return FALSE;
  if (binary->kind == EMB_BINARY_KERNEL)
    return binary->anchor != NULL && binary->address != 0 && binary->symbols == EMB_SYMBOLS_FOUND;
  /* A file that has turned up since would have functions that the model does not know. */
  return binary->kind != EMB_BINARY_UNKNOWN && binary->kind != EMB_BINARY_ANONYMOUS
         && !emb_binary_is_kernel (binary) && binary->symbols < EMB_SYMBOLS_MISSING;
}

EmbImage *
emb_annotator_get_image (EmbAnnotator *self, const EmbModel *model, guint32 binary)
{
  /* What was downloaded for the names is in the cache by now. */
  EmbSymbolOptions options = *model->info.symbol_options;
  Kept *kept;

  if (!may_have_file (&model->binaries.at[binary]))
    return NULL;
  for (GList *link = self->kept.head; link != NULL; link = link->next)
    {
      kept = link->data;
      if (kept->serial == model->names.serial && kept->binary == binary)
        {
          g_queue_unlink (&self->kept, link);
          g_queue_push_head_link (&self->kept, link);
          return kept->image;
        }
    }
  options.uses_debuginfod = FALSE;
  kept = g_new (Kept, 1);
  *kept = (Kept){ model->names.serial, binary,
                  emb_image_load (&(EmbFinder){ &options, &model->info, .wants_code = TRUE },
                                  &model->binaries.at[binary]) };
  g_queue_push_head (&self->kept, kept);
  return kept->image;
}
