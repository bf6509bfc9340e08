/* Pairs the kernel's allocations with their frees, and the beginnings of lock contentions with their ends. */
#pragma once

#include "model/emb-builder.h"

typedef struct EmbResourceTracker EmbResourceTracker;

EmbResourceTracker *emb_resource_tracker_new (EmbBuilder *builder);
void emb_resource_tracker_free (EmbResourceTracker *self);

/* To be called before the first row of a type. Returns whether it wants such rows. */
gboolean emb_resource_tracker_add_type (EmbResourceTracker *self, guint16 type);
void emb_resource_tracker_take (EmbResourceTracker *self, const EmbEvent *event);
