/* The selected waits, one by one and in groups. */
#pragma once

#include <gio/gio.h>

#include "analysis/emb-selection.h"
#include "analysis/emb-waker.h"

typedef struct
{
  guint64 duration_ns; /* asleep, within the selected range */
  guint32 thread;
  guint32 index;
} EmbWaitRef;

typedef EMB_COLUMN (EmbWaitRef) EmbWaitRefs;

static inline EmbWait
emb_wait_ref_get (const EmbWaitRef *self, const EmbModel *model)
{
  return emb_thread_get_wait (&model->threads.all.at[self->thread], self->index);
}

gboolean emb_model_has_kernel_threads (const EmbModel *model);

typedef void (*EmbWaitFunc) (const EmbWait *wait, EmbWaitRef ref, gpointer data);

/* Every selected stay off the CPU, preemptions included, thread by thread. */
void emb_waits_visit (const EmbModel *model, const EmbSelection *selection, EmbWaitFunc func, gpointer data,
                      GCancellable *cancellable);

/* The sleeps among them, each with its whole duration, longest first. */
EmbWaitRefs emb_waits_list (const EmbModel *model, const EmbSelection *selection);

#define EMB_NO_GROUP G_MAXUINT32

/* The sleeps of the threads of one name in one stack; or, below those, the ones that one waker ended. */
typedef struct
{
  guint64 total_ns;
  guint64 n_waits;
  EmbWaitRef longest;
  guint64 key; /* the same in every snapshot */
  guint32 parent;
  guint32 path;
  guint32 n_wakers;
  guint32 main_waker; /* the group below with the most time, of those whose waker is known */
  EmbWaker waker;
} EmbWaitGroup;

typedef EMB_COLUMN (EmbWaitGroup) EmbWaitGroups;

/* Parents come before their children. Without @with_idle, kernel threads that wait for work are left out. */
EmbWaitGroups emb_waits_group (const EmbModel *model, const EmbSelection *selection, gboolean with_idle,
                               GCancellable *cancellable);
