#pragma once

#include <glib.h>

/* @worker is below emb_get_n_workers(), and no two calls that run at once share it. */
typedef void (*EmbParallelFunc) (guint index, guint worker, gpointer data);

guint emb_get_n_workers (void);

/* Calls @func for each index below @n, with workers below @n_workers, and waits for the last. */
void emb_parallel_for_on (guint n_workers, guint n, EmbParallelFunc func, gpointer data);

/* The same on all cores. */
static inline void
emb_parallel_for (guint n, EmbParallelFunc func, gpointer data)
{
  emb_parallel_for_on (emb_get_n_workers (), n, func, data);
}
