/* A min-heap for merging sorted runs by time. Equal times come out in the order of their run numbers. */
#pragma once

#include "base/emb-column.h"

typedef struct
{
  guint64 time;
  gsize run;
} EmbHeapItem;

typedef EMB_COLUMN (EmbHeapItem) EmbHeap;

static inline gboolean
emb_heap_item_precedes (EmbHeapItem a, EmbHeapItem b)
{
  return (a.time < b.time) | ((a.time == b.time) & (a.run < b.run));
}

static inline void
emb_heap_push (EmbHeap *self, EmbHeapItem item)
{
  gsize i = self->len;

  emb_column_append (self, item);
  for (; i > 0 && emb_heap_item_precedes (item, self->at[(i - 1) / 2]); i = (i - 1) / 2)
    self->at[i] = self->at[(i - 1) / 2];
  self->at[i] = item;
}

static inline void
emb_heap_sink (EmbHeap *self, gsize i, EmbHeapItem item)
{
  for (gsize child = 2 * i + 1; child < self->len; i = child, child = 2 * i + 1)
    {
      if (child + 1 < self->len)
        child += emb_heap_item_precedes (self->at[child + 1], self->at[child]);
      if (!emb_heap_item_precedes (self->at[child], item))
        break;
      self->at[i] = self->at[child];
    }
  self->at[i] = item;
}

static inline void
emb_heap_replace_top (EmbHeap *self, EmbHeapItem item)
{
  emb_heap_sink (self, 0, item);
}

/* The same, but returns the new top in place of storing it. */
static inline EmbHeapItem
emb_heap_trade (EmbHeap *self, EmbHeapItem item)
{
  gsize child = 1 + (self->len > 2 && emb_heap_item_precedes (self->at[2], self->at[1]));
  EmbHeapItem top;

  if (self->len < 2 || !emb_heap_item_precedes (top = self->at[child], item))
    return item;
  emb_heap_sink (self, child, item);
  return top;
}

static inline void
emb_heap_pop (EmbHeap *self)
{
  self->len--;
  emb_heap_replace_top (self, self->at[self->len]);
}
