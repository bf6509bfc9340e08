/* The selected waits for kernel locks, added up. */
#pragma once

#include <gio/gio.h>

#include "analysis/emb-selection.h"

typedef enum
{
  EMB_LOCKS_BY_BOTH,
  EMB_LOCKS_BY_LOCK,
  EMB_LOCKS_BY_CALLER,
} EmbLocksBy;

typedef struct
{
  guint64 total_ns, max_ns; /* within the selected range */
  guint64 n_contentions;
  guint64 key;
  guint32 longest;  /* in the model's contentions */
  guint32 function; /* the first outside the locking code; 0 without a stack, and by lock */
  guint8 flags;     /* by lock: reading and writing are not told apart */
} EmbLockUse;

typedef EMB_COLUMN (EmbLockUse) EmbLockUses;

typedef void (*EmbContentionFunc) (const EmbContention *contention, guint64 selected_ns, gpointer data);

void emb_locks_visit (const EmbModel *model, const EmbSelection *selection, EmbContentionFunc func,
                      gpointer data, GCancellable *cancellable);

/* The longest total first. */
EmbLockUses emb_locks (const EmbModel *model, const EmbSelection *selection, EmbLocksBy by,
                       GCancellable *cancellable);

/* As perf has it: "rwsem:W", "spinlock". NULL for flags that make no sense. */
const char *emb_lock_flags_get_name (EmbLockFlags flags);
