/* A map from tids to non-zero ids. It is asked several times for each event, so the last answers are kept at
 * hand. A zeroed one is empty. */
#pragma once

#include "base/emb-map.h"

#define EMB_N_RECENT_TIDS 1024

typedef struct
{
  EmbMap all;
  struct
  {
    gint32 tid;
    guint32 id;
  } recent[EMB_N_RECENT_TIDS];
} EmbTidMap;

static inline void
emb_tid_map_set (EmbTidMap *self, gint32 tid, guint32 id)
{
  emb_map_set (&self->all, (guint32) tid, id);
  self->recent[(guint32) tid % EMB_N_RECENT_TIDS].tid = tid;
  self->recent[(guint32) tid % EMB_N_RECENT_TIDS].id = id;
}

/* Returns 0 for a tid that is not there. */
static inline guint32
emb_tid_map_get (EmbTidMap *self, gint32 tid)
{
  guint slot = (guint32) tid % EMB_N_RECENT_TIDS;

  if (G_UNLIKELY (self->recent[slot].tid != tid))
    {
      self->recent[slot].tid = tid;
      self->recent[slot].id = emb_map_get (&self->all, (guint32) tid);
    }
  return self->recent[slot].id;
}

static inline void
emb_tid_map_clear (EmbTidMap *self)
{
  emb_map_clear (&self->all);
  *self = (EmbTidMap){ 0 };
}
