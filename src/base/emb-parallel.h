#pragma once

#include <glib.h>

/* @worker is below emb_get_n_workers(), and no two calls that run at once share it. */
typedef void (*EmbParallelFunc) (guint index, guint worker, gpointer data);

guint emb_get_n_workers (void);

/* Calls @func for each index below @n, on all cores, and waits for the last. */
void emb_parallel_for (guint n, EmbParallelFunc func, gpointer data);
