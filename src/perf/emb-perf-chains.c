#include "perf/emb-perf-chains.h"

#include "base/emb-pages.h"

#define PAGE_LEN (1U << EMB_CHAIN_PAGE_BITS)

/* A chainer takes so many ids at a time. It divides the length of a page. */
#define BLOCK_LEN 256

#define PREFETCHED_STEPS 12

/* Returns the first of the ids. */
static guint32
take_block (EmbPerfChains *self)
{
  guint32 first;

  g_mutex_lock (&self->lock);
  first = __atomic_fetch_add (&self->n_ids, BLOCK_LEN, __ATOMIC_RELAXED);
  if (first % PAGE_LEN == 0)
    self->pages[first / PAGE_LEN] = emb_alloc_table0 (PAGE_LEN * sizeof (EmbPerfStep));
  g_mutex_unlock (&self->lock);
  return first;
}

EmbPerfChains *
emb_perf_chains_new (void)
{
  EmbPerfChains *self = g_new0 (EmbPerfChains, 1);

  emb_shared_map_init (&self->ids);
  g_mutex_init (&self->lock);
  take_block (self); /* for the empty chain */
  return self;
}

void
emb_perf_chains_free (EmbPerfChains *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (self->pages) && self->pages[i] != NULL; i++)
    g_free (self->pages[i]);
  emb_shared_map_clear (&self->ids);
  emb_map_clear (&self->deferred);
  g_mutex_clear (&self->lock);
  g_free (self);
}

guint32
emb_perf_chains_count (const EmbPerfChains *self)
{
  return __atomic_load_n (&self->n_ids, __ATOMIC_RELAXED);
}

void
emb_perf_chainer_clear (EmbPerfChainer *self)
{
  emb_shared_map_count (&self->chains->ids, &self->n_uncounted);
  emb_column_clear (&self->scratch);
  emb_column_clear (&self->hashes);
}

void
emb_perf_chainer_alias (EmbPerfChainer *self, guint64 hash, guint32 chain)
{
  emb_shared_map_put (&self->chains->ids, hash, chain, &self->n_uncounted);
}

guint32
emb_perf_chainer_add (EmbPerfChainer *self, guint64 hash, guint32 callers, EmbPerfStep step)
{
  guint32 id;

  if (self->next_id == self->end_id)
    {
      self->next_id = take_block (self->chains);
      self->end_id = self->next_id + BLOCK_LEN;
    }
  id = self->next_id++;
  *emb_perf_chains_get (self->chains, id) = (EmbPerfStep){ step.address, callers, step.kind };
  emb_perf_chainer_alias (self, hash, id);
  return id;
}

guint32
emb_perf_chainer_intern (EmbPerfChainer *self, const EmbPerfStep *steps, gsize n_steps)
{
  const EmbSharedMap *ids = &self->chains->ids;
  guint64 hash = EMB_HASH_OF_NO_STEPS, *hashes;
  guint32 id = 0;
  gsize n_new = 0;

  self->hashes.len = 0;
  hashes = emb_column_add (&self->hashes, n_steps + 1);
  for (gsize i = n_steps; i > 0; i--)
    hashes[i - 1] = hash = emb_perf_hash_step (hash, &steps[i - 1]);
  for (gsize i = 0; i < MIN (n_steps, PREFETCHED_STEPS); i++)
    emb_shared_map_prefetch (ids, hashes[i]);

  while (n_new < n_steps && (id = emb_shared_map_get (ids, hashes[n_new])) == 0)
    n_new++;
  for (; n_new > 0; n_new--)
    id = emb_perf_chainer_add (self, hashes[n_new - 1], id, steps[n_new - 1]);
  return id;
}
