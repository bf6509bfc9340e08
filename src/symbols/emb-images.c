#include "symbols/emb-images.h"

void
emb_images_update (EmbImages *self)
{
  emb_column_pad (&self->images, self->model->binaries.len);
}

EmbImage *
emb_images_get (EmbImages *self, guint32 binary)
{
  EmbImage **image = &self->images.at[binary];

  if (g_once_init_enter (image))
    g_once_init_leave (image, emb_image_load (&self->finder, &self->model->binaries.at[binary]));
  return *image;
}

void
emb_images_clear (EmbImages *self)
{
  for (gsize i = 0; i < self->images.len; i++)
    g_clear_pointer (&self->images.at[i], emb_image_free);
  emb_column_clear (&self->images);
}
