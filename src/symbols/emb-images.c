#include "symbols/emb-images.h"

#include "base/emb-pages.h"
#include "base/emb-parallel.h"

/* An image keeps its files open while it waits to be finished. */
#define MAX_WAITING 16
#define MAX_BACKGROUND_THREADS 4

typedef struct EmbImageSlot
{
  EmbImage *image;
  EmbBinary binary;    /* as it was first seen, because the model's table may move */
  guint64 code_offset; /* as it is now */
  gboolean is_prefetched;
  gsize is_claimed;
} Slot;

void
emb_images_update (EmbImages *self)
{
  while (self->slots.len < self->model->binaries.len)
    {
      const EmbBinary *binary = &self->model->binaries.at[self->slots.len];
      Slot *slot = g_memdup2 (&(Slot){ NULL, *binary, binary->code_offset }, sizeof *slot);

      g_mutex_lock (&self->lock);
      emb_column_append (&self->slots, slot);
      g_mutex_unlock (&self->lock);
    }
}

gboolean
emb_images_reconsider (EmbImages *self, guint32 binary)
{
  Slot *slot;

  if (binary >= self->slots.len)
    return FALSE;
  slot = self->slots.at[binary];
  slot->code_offset = self->model->binaries.at[binary].code_offset;
  if (slot->is_claimed)
    emb_image_reconsider (slot->image, slot->code_offset);
  return slot->is_claimed != 0;
}

static void
load_in_background (gpointer item, gpointer data)
{
  EmbImages *self = data;
  Slot *slot = item;

  if (g_once_init_enter (&slot->image))
    g_once_init_leave (&slot->image, emb_image_begin (&self->finder, &slot->binary));
  emb_image_finish (slot->image);
}

void
emb_images_prefetch_kernel (EmbImages *self, const EmbBinary *kernel)
{
  if (emb_get_n_workers () > 1 && self->running_kernel == NULL)
    self->running_kernel = emb_running_kernel_start (self->model, kernel);
}

void
emb_images_prefetch (EmbImages *self)
{
  const EmbModel *model = self->model;

  if (emb_get_n_workers () == 1)
    return;
  if (self->background == NULL)
    g_atomic_pointer_set (&self->background,
                          g_thread_pool_new (load_in_background, self,
                                             MIN (emb_get_n_workers () - 1, MAX_BACKGROUND_THREADS), TRUE,
                                             NULL));
  emb_images_update (self);

  for (; self->n_seen_frames < model->frames.len; self->n_seen_frames++)
    {
      guint32 id = model->frames.at[self->n_seen_frames].binary;
      const EmbBinary *binary = &model->binaries.at[id];
      Slot *slot = self->slots.at[id];

      if (slot->is_prefetched || binary->kind == EMB_BINARY_UNKNOWN
          || binary->symbols != EMB_SYMBOLS_NOT_SOUGHT)
        continue;
      slot->is_prefetched = TRUE;
      if (!emb_binary_is_kernel (binary))
        g_thread_pool_push (self->background, slot, NULL);
      else if (binary->kind == EMB_BINARY_KERNEL)
        emb_images_prefetch_kernel (self, binary);
    }
}

static void
claim (EmbImages *self, Slot *slot)
{
  if (g_once_init_enter (&slot->image))
    {
      GThreadPool *background = g_atomic_pointer_get (&self->background);

      g_once_init_leave (&slot->image, emb_image_begin (&self->finder, &slot->binary));
      if (background != NULL && g_thread_pool_unprocessed (background) < MAX_WAITING)
        g_thread_pool_push (background, slot, NULL);
      else
        emb_image_finish (slot->image);
    }
  if (slot->code_offset != slot->binary.code_offset)
    emb_image_reconsider (slot->image, slot->code_offset);
}

EmbImage *
emb_images_get (EmbImages *self, guint32 binary)
{
  Slot *slot;

  g_mutex_lock (&self->lock);
  slot = self->slots.at[binary];
  g_mutex_unlock (&self->lock);
  if (g_once_init_enter (&slot->is_claimed))
    {
      claim (self, slot);
      g_once_init_leave (&slot->is_claimed, TRUE);
    }
  return slot->image;
}

void
emb_images_clear (EmbImages *self)
{
  if (self->background != NULL)
    g_thread_pool_free (g_steal_pointer (&self->background), TRUE, TRUE);
  g_clear_pointer (&self->running_kernel, emb_running_kernel_free);
  for (gsize i = 0; i < self->slots.len; i++)
    {
      g_clear_pointer (&self->slots.at[i]->image, emb_image_free);
      g_free (self->slots.at[i]);
    }
  emb_column_clear (&self->slots);
  g_mutex_clear (&self->lock);
  emb_release_free_pages ();
}
