/* The image of each of a model's binaries, loaded when first needed. The unwinder and the symbolizer share
 * it. */
#pragma once

#include "base/emb-map.h"
#include "symbols/emb-image.h"
#include "symbols/emb-kernel.h"

typedef struct
{
  const EmbModel *model;
  EmbFinder finder;

  EmbRunningKernel *running_kernel; /* NULL unless it was prefetched */

  /*< private >*/
  EMB_COLUMN (struct EmbImageSlot *) slots;
  GMutex lock; /* for when those move */
  GThreadPool *background;
  gsize n_seen_frames;
} EmbImages;

/* Takes in the binaries that the model has gained. */
void emb_images_update (EmbImages *self);

/* Has another core load the binaries that the model's new frames lie in. From now on, it also reads the debug
 * information of those that are asked for. */
void emb_images_prefetch (EmbImages *self);

/* The same for a @kernel that the model is likely to gain. */
void emb_images_prefetch_kernel (EmbImages *self, const EmbBinary *kernel);

/* The `code_offset` of the binary has changed. No other thread may be using its image. Returns whether that
 * had been handed out. */
gboolean emb_images_reconsider (EmbImages *self, guint32 binary);

/* This alone is safe on any thread, while the model changes too. */
EmbImage *emb_images_get (EmbImages *self, guint32 binary);

void emb_images_clear (EmbImages *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbImages, emb_images_clear)
