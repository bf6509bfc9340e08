/* What the names of the kernel's and the C library's functions tell about a stack. */
#pragma once

#include "model/emb-model.h"

typedef enum
{
  EMB_ROLE_TRACING = 1 << 0,   /* records the event */
  EMB_ROLE_SCHEDULER = 1 << 1, /* puts a thread to sleep, or wakes one */
  EMB_ROLE_LOCKING = 1 << 2,
  EMB_ROLE_ALLOCATOR = 1 << 3,
  EMB_ROLE_HARD_INTERRUPT = 1 << 4, /* what it calls runs in one */
  EMB_ROLE_SOFT_INTERRUPT = 1 << 5,
  EMB_ROLE_TIMER = 1 << 6,
  EMB_ROLE_KERNEL_THREAD = 1 << 7,
  EMB_ROLE_REMOTE_WAKE = 1 << 8, /* finishes a wake-up that another CPU began */

  /* In user space */
  EMB_ROLE_SYSTEM_CALL = 1 << 9,   /* the C library's way into the kernel */
  EMB_ROLE_LIBRARY_CALL = 1 << 10, /* of the C library, by which to know it in a static program */
  EMB_ROLE_THREAD_START = 1 << 11,
} EmbRoles;

/* Remembers the roles of a model's functions as they are asked for. For one thread at a time. */
typedef struct
{
  const EmbModel *model;
  EMB_COLUMN (guint16) roles;
} EmbKernelNames;

static inline void
emb_kernel_names_clear (EmbKernelNames *self)
{
  emb_column_clear (&self->roles);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmbKernelNames, emb_kernel_names_clear)

/* Of the function at the leaf of @path. */
EmbRoles emb_kernel_names_get_roles (EmbKernelNames *self, guint32 path);

/* @path without the functions at its leaf that have any of @roles. */
guint32 emb_kernel_names_skip (EmbKernelNames *self, guint32 path, EmbRoles roles);

/* @stack without the frames that recorded its event. */
guint32 emb_kernel_names_skip_tracing (EmbKernelNames *self, guint32 stack);

const EmbFunction *emb_model_get_leaf (const EmbModel *model, guint32 path);
