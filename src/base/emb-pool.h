/* Interned text, and other things that live as long as any snapshot of a recording.
 *
 * One thread adds; what it has added never moves, and may be read anywhere. */
#pragma once

#include "base/emb-cursor.h"

typedef struct EmbPool EmbPool;

EmbPool *emb_pool_new (void);
EmbPool *emb_pool_ref (EmbPool *self);
void emb_pool_unref (EmbPool *self);

/* Equal texts give equal pointers. The result is valid UTF-8, whatever went in. */
const char *emb_pool_intern (EmbPool *self, const char *text);

/* The same for the bytes of @text up to its first NUL, if it has one. */
const char *emb_pool_intern_slice (EmbPool *self, EmbCursor text);

/* Returns @data, which the pool now owns. */
gpointer emb_pool_keep (EmbPool *self, gpointer data, GDestroyNotify destroy);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (EmbPool, emb_pool_unref)
