#include "perf/emb-perf-chains.h"

void
emb_perf_chains_clear (EmbPerfChains *self)
{
  emb_column_clear (&self->chains);
  emb_column_clear (&self->words);
  emb_map_clear (&self->ids);
  emb_map_clear (&self->deferred);
}

EmbPerfMode
emb_perf_context_get_mode (guint64 context)
{
  switch (context)
    {
    case EMB_PERF_CONTEXT_KERNEL:
      return EMB_PERF_MODE_KERNEL;
    case EMB_PERF_CONTEXT_USER:
    case EMB_PERF_CONTEXT_DEFERRED:
      return EMB_PERF_MODE_USER;
    case EMB_PERF_CONTEXT_HYPERVISOR:
      return EMB_PERF_MODE_HYPERVISOR;
    default:
      return EMB_PERF_MODE_GUEST_KERNEL;
    }
}

/* Makes a chain of the words from @start to the end, or takes them back if there is such a chain. */
static guint32
intern_tail (EmbPerfChains *self, gsize start, EmbPerfMode mode, EmbChainEnd end)
{
  EmbPerfChain chain = { start, self->words.len - start, mode, end };
  guint64 hash = mode << 2 | end;
  guint32 id;

  if (chain.n_words == 0 && end == EMB_CHAIN_WHOLE)
    return 0;
  for (gsize i = start; i < self->words.len; i++)
    hash = ((hash << 23 | hash >> 41) ^ self->words.at[i]) * 0x9e3779b97f4a7c15U;

  id = emb_map_get (&self->ids, hash);
  if (id != 0)
    {
      const EmbPerfChain *known = &self->chains.at[id];

      if (known->n_words == chain.n_words && known->mode == chain.mode && known->end == chain.end
          && (chain.n_words == 0
              || memcmp (&self->words.at[known->start], &self->words.at[start], (gsize) chain.n_words * 8)
                     == 0))
        {
          self->words.len = start;
          return id;
        }
    }
  emb_column_pad (&self->chains, 1);
  emb_column_append (&self->chains, chain);
  emb_map_set (&self->ids, hash, self->chains.len - 1);
  return self->chains.len - 1;
}

static EmbChainEnd
get_end (const EmbPerfAttr *attr, guint n_addresses)
{
  return n_addresses == attr->max_stack ? EMB_CHAIN_CUT_BY_KERNEL : EMB_CHAIN_WHOLE;
}

/* Returns how many of the words are addresses. */
static guint
append_words (EmbPerfChains *self, EmbCursor words)
{
  gsize n = words.left / 8, start = self->words.len;
  guint n_addresses = 0;

  emb_column_extend (&self->words, words.at, n);
  for (gsize i = 0; i < n; i++)
    {
      self->words.at[start + i] = emb_load (words.at + 8 * i, 8, words.big_endian);
      n_addresses += self->words.at[start + i] < EMB_PERF_FIRST_CONTEXT;
    }
  return n_addresses;
}

/* With LBR the processor keeps the user-space calls, and only the first user address of the chain counts. */
static void
append_branches (EmbPerfChains *self, gsize start, EmbCursor branches, EmbPerfMode mode)
{
  gsize end = start;

  while (mode != EMB_PERF_MODE_USER && end < self->words.len && self->words.at[end] != EMB_PERF_CONTEXT_USER)
    end++;
  if (mode != EMB_PERF_MODE_USER && end + 2 > self->words.len)
    return;

  self->words.len = mode != EMB_PERF_MODE_USER ? end + 2 : start;
  for (; branches.left > 0; emb_cursor_skip (&branches, 16))
    {
      /* This is the call instruction, where a chain has the address after it. */
      guint64 from = emb_cursor_u64 (&branches);

      if (from != 0 && from < EMB_PERF_FIRST_CONTEXT - 1)
        emb_column_append (&self->words, from + 1);
    }
}

guint32
emb_perf_chains_intern (EmbPerfChains *self, const EmbPerfAttr *attr, EmbPerfSample *sample,
                        EmbPerfMode *mode)
{
  EmbCursor callers = sample->chain, rest = sample->chain;
  EmbPerfMode first_mode = *mode;
  gsize start = self->words.len;
  guint n_addresses = 0;

  while (rest.left > 0)
    {
      guint64 word = emb_cursor_u64 (&rest);

      if (word == EMB_PERF_CONTEXT_DEFERRED)
        break;
      if (word >= EMB_PERF_FIRST_CONTEXT)
        {
          first_mode = emb_perf_context_get_mode (word);
          continue;
        }
      if ((attr->sample_type & EMB_SAMPLE_IP) == 0)
        sample->ip = word;
      if ((attr->sample_type & EMB_SAMPLE_IP) == 0 || *mode == EMB_PERF_MODE_UNKNOWN)
        *mode = first_mode;

      /* The chain begins with the leaf, or with where the interrupt landed just after it. */
      if (first_mode == *mode || word == sample->ip)
        {
          *mode = first_mode;
          callers = rest;
          n_addresses = 1;
        }
      break;
    }

  n_addresses += append_words (self, callers);
  if ((attr->branch_sample_type & EMB_BRANCH_CALL_STACK) && sample->branches.left > 0)
    append_branches (self, start, sample->branches, *mode);
  return intern_tail (self, start, *mode, get_end (attr, n_addresses));
}

guint32
emb_perf_chains_add_unwound (EmbPerfChains *self, guint32 chain, EmbPerfMode mode, const guint64 *addresses,
                             gsize n_addresses, gboolean is_truncated)
{
  gsize start = self->words.len, n_skipped = mode == EMB_PERF_MODE_USER;

  for (guint32 i = 0; chain != 0 && mode != EMB_PERF_MODE_USER && i < self->chains.at[chain].n_words; i++)
    {
      guint64 word = self->words.at[self->chains.at[chain].start + i];

      if (word >= EMB_PERF_FIRST_CONTEXT && emb_perf_context_get_mode (word) == EMB_PERF_MODE_USER)
        break;
      emb_column_append (&self->words, word);
    }
  if (mode != EMB_PERF_MODE_USER)
    emb_column_append (&self->words, EMB_PERF_CONTEXT_USER);
  emb_column_extend (&self->words, addresses + n_skipped, n_addresses - n_skipped);
  return intern_tail (self, start, mode, is_truncated ? EMB_CHAIN_CUT_UNWINDING : EMB_CHAIN_WHOLE);
}

static guint64
get_deferred_key (gint32 tid, guint64 cookie)
{
  return emb_mix (cookie) + (guint32) tid;
}

void
emb_perf_chains_add_deferred (EmbPerfChains *self, const EmbPerfAttr *attr, gint32 tid, guint64 cookie,
                              EmbCursor words)
{
  gsize start = self->words.len;

  emb_column_append (&self->words, EMB_PERF_CONTEXT_USER);
  emb_map_set (&self->deferred, get_deferred_key (tid, cookie),
               intern_tail (self, start, EMB_PERF_MODE_USER, get_end (attr, append_words (self, words))));
}

guint32
emb_perf_chains_find_deferred (const EmbPerfChains *self, gint32 tid, guint64 cookie)
{
  return emb_map_get (&self->deferred, get_deferred_key (tid, cookie));
}
