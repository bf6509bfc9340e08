#pragma once

#include <glib.h>

/* Like g_realloc(), for a block that is filled from its start or probed at random. A large one asks for huge
 * pages, which spare most of its page faults and TLB misses. */
gpointer emb_realloc_table (gpointer block, gsize size);

/* The same for a new block of zeros. */
gpointer emb_alloc_table0 (gsize size);
