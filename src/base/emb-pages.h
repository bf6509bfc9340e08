#pragma once

#include <glib.h>

/* Like g_realloc(), for a block that is filled from its start or probed at random. A large one asks for huge
 * pages, which spare most of its page faults and TLB misses. */
gpointer emb_realloc_table (gpointer block, gsize size);

/* The same for a new block of zeros. */
gpointer emb_alloc_table0 (gsize size);

/* The same for one that is about to be written all over. It gets its pages in one go: a page that is first
 * read and then written faults twice, and interrupts the other cores. */
gpointer emb_alloc_dense0 (gsize size);

/* The same for a hash table that is about to be refilled. From 2 MiB on it is made of huge pages alone. */
gpointer emb_alloc_slots0 (gsize size);

/* Gives the system back what many small blocks have left behind. Large ones could not reuse it. */
void emb_release_free_pages (void);

/* Gives back the memory of a part of a block, which is never to be read again. */
void emb_release_pages (gconstpointer start, gsize size);
