/* Threads that work ahead of one consumer, which takes the results in an order of its own.
 *
 * The consumer joins in whenever it would have to wait, so all cores are busy and none is oversubscribed. */
#pragma once

#include <glib.h>

#define EMB_CACHE_LINE 64

/* The first member of a structure that has the input and the result. Zero it, and set `run`. The structure
 * has its cache lines to itself, and so needs g_aligned_alloc(). */
typedef struct __attribute__ ((aligned (EMB_CACHE_LINE))) EmbJob
{
  void (*run) (struct EmbJob *self);
  guint worker; /* while it runs: below emb_get_n_workers(), and no other job's */

  /*< private >*/
  GList link;
  guint state;
} EmbJob;

typedef struct EmbWorkers EmbWorkers;

EmbWorkers *emb_workers_new (void);

/* Each job must have been finished or withdrawn. */
void emb_workers_free (EmbWorkers *self);

void emb_workers_start (EmbWorkers *self, EmbJob *job);

/* Returns once @job has run, if it was started. It may then be started again. */
void emb_workers_finish (EmbWorkers *self, EmbJob *job);

/* The same, but a job that has not begun never will. */
void emb_workers_withdraw (EmbWorkers *self, EmbJob *job);
