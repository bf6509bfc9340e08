/* The kernel's selected allocations, added up. */
#pragma once

#include <gio/gio.h>

#include "analysis/emb-selection.h"

typedef enum
{
  EMB_MEMORY_BY_SITE,        /* slab allocations */
  EMB_MEMORY_BY_ORDER,       /* pages */
  EMB_MEMORY_BY_PAGE_CALLER, /* pages, by order and the function that asked the allocator */
} EmbMemoryBy;

/* Amounts are bytes, or pages. */
typedef struct
{
  guint64 given, requested;
  guint64 n_allocations;
  guint64 n_failures;
  guint64 unfreed, n_unfreed; /* at the end of the selected range */
  guint64 n_cross_cpu_frees;
  guint32 site;
  guint32 function;
  guint32 order;
} EmbMemoryUse;

typedef struct
{
  EMB_COLUMN (EmbMemoryUse) uses; /* the most given first; by order, the lowest order */
  EmbMemoryUse total;
} EmbMemory;

typedef enum
{
  EMB_FATE_KEPT,
  EMB_FATE_FREED,
  EMB_FATE_FREED_ELSEWHERE, /* on another CPU */
} EmbFate;

typedef void (*EmbAllocationFunc) (const EmbAllocation *allocation, EmbFate fate, gpointer data);

/* The selection picks the allocations. Any task and CPU may have freed them, until the end of its range. */
void emb_memory_visit (const EmbModel *model, const EmbSelection *selection, gboolean wants_pages,
                       EmbAllocationFunc func, gpointer data, GCancellable *cancellable);

EmbMemory emb_memory (const EmbModel *model, const EmbSelection *selection, EmbMemoryBy by,
                      GCancellable *cancellable);

static inline void
emb_memory_clear (EmbMemory *self)
{
  emb_column_clear (&self->uses);
}
