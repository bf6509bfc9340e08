#include "perf/emb-perf-chains.h"

#define PREFETCHED_STEPS 12
#define HASH_OF_NOTHING 0xd6e8feb86659fd93U

void
emb_perf_chains_clear (EmbPerfChains *self)
{
  emb_column_clear (&self->steps);
  emb_perf_chains_forget_hashes (self);
  emb_map_clear (&self->deferred);
  emb_column_clear (&self->hashes);
  emb_column_clear (&self->scratch);
}

void
emb_perf_chains_forget_hashes (EmbPerfChains *self)
{
  emb_map_clear (&self->ids);
  emb_map_clear (&self->sample_ids);
}

static inline guint64
fold (guint64 value, guint64 salt)
{
  guint64 factor = 0x9e3779b97f4a7c15U * (2 * salt + 1);
  unsigned __int128 product = (unsigned __int128) value * factor;

  return (guint64) product ^ (guint64) (product >> 64);
}

static inline guint64
add_to_hash (guint64 hash, const EmbPerfStep *step)
{
  return fold (hash ^ step->address, step->kind);
}

/* Two words at a time, so that neither multiplication waits for the other. */
static guint64
hash_words (guint64 hash, EmbCursor words)
{
  guint64 other = words.left;
  gsize i = 0;

  for (; i + 16 <= words.left; i += 16)
    {
      hash = fold (hash ^ emb_load (words.at + i, 8, FALSE), 64);
      other = fold (other ^ emb_load (words.at + i + 8, 8, FALSE), 65);
    }
  if (i < words.left)
    hash = fold (hash ^ emb_load (words.at + i, 8, FALSE), 64);
  return fold (hash ^ other, 66);
}

static guint32
add_chain (EmbPerfChains *self, EmbMap *ids, guint64 hash, guint32 callers, EmbPerfStep step)
{
  if (self->steps.len == 0)
    emb_column_pad (&self->steps, 1);
  step.callers = callers;
  emb_column_append (&self->steps, step);
  emb_map_set (ids, hash, self->steps.len - 1);
  return self->steps.len - 1;
}

guint64
emb_perf_steps_hash (const EmbPerfStep *steps, gsize n_steps)
{
  guint64 hash = HASH_OF_NOTHING;

  while (n_steps > 0)
    hash = add_to_hash (hash, &steps[--n_steps]);
  return hash;
}

guint32
emb_perf_chains_intern (EmbPerfChains *self, const EmbPerfStep *steps, gsize n_steps)
{
  guint64 hash = HASH_OF_NOTHING, *hashes;
  guint32 id = 0;
  gsize n_new = 0;

  self->hashes.len = 0;
  hashes = emb_column_add (&self->hashes, n_steps + 1);
  for (gsize i = n_steps; i > 0; i--)
    hashes[i - 1] = hash = add_to_hash (hash, &steps[i - 1]);
  for (gsize i = 0; i < MIN (n_steps, PREFETCHED_STEPS); i++)
    emb_map_prefetch (&self->ids, hashes[i]);

  while (n_new < n_steps && (id = emb_perf_chains_find (self, hashes[n_new])) == 0)
    n_new++;
  for (; n_new > 0; n_new--)
    id = add_chain (self, &self->ids, hashes[n_new - 1], id, steps[n_new - 1]);
  return id;
}

static EmbPerfMode
get_mode (guint64 context)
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

static void
add_step (EmbPerfSteps *steps, guint64 address, guint kind)
{
  emb_column_append (steps, (EmbPerfStep){ address, .kind = kind });
}

/* Appends the addresses in @words, up to a mark that the rest is deferred. Returns how many there were. */
static guint
add_words (EmbPerfSteps *steps, EmbCursor *words, EmbPerfMode mode, gboolean is_return)
{
  gsize n = words->left / 8, i;
  EmbPerfStep *out = emb_column_add (steps, n + 1);
  guint n_addresses = 0;

  for (i = 0; i < n; i++)
    {
      guint64 word = emb_load (words->at + 8 * i, 8, words->big_endian);

      if (G_UNLIKELY (word >= EMB_PERF_FIRST_CONTEXT))
        {
          if (word == EMB_PERF_CONTEXT_DEFERRED)
            break;
          mode = get_mode (word);
          is_return = FALSE;
          continue;
        }
      n_addresses++;
      if (G_LIKELY (word != 0))
        {
          /* A return address may already belong to the next line, or the next function. */
          out->address = word - is_return;
          out++->kind = mode;
          is_return = TRUE;
        }
    }
  steps->len = out - steps->at;
  emb_cursor_take (words, i, 8);
  return n_addresses;
}

/* With LBR the processor keeps the user-space calls, and only the first user address of the chain counts. */
static void
add_branches (EmbPerfSteps *steps, EmbCursor branches, EmbPerfMode mode)
{
  gsize end = 0;

  while (mode != EMB_PERF_MODE_USER && end < steps->len && steps->at[end].kind != EMB_PERF_MODE_USER)
    end++;
  if (mode != EMB_PERF_MODE_USER && end++ == steps->len)
    return;

  for (steps->len = end; branches.left > 0; emb_cursor_skip (&branches, 16))
    {
      guint64 call = emb_cursor_u64 (&branches);

      if (call != 0 && call < EMB_PERF_FIRST_CONTEXT - 1)
        add_step (steps, call, EMB_PERF_MODE_USER);
    }
}

static guint64
get_deferred_key (gint32 tid, guint64 cookie)
{
  return emb_mix (cookie) + (guint32) tid;
}

static gboolean
has_branches (const EmbPerfAttr *attr, const EmbPerfSample *sample)
{
  return (attr->branch_sample_type & EMB_BRANCH_CALL_STACK) && sample->branches.left > 0;
}

static gboolean
is_deferred (EmbCursor words)
{
  return words.left >= 16
         && emb_load (words.at + words.left - 16, 8, words.big_endian) == EMB_PERF_CONTEXT_DEFERRED;
}

void
emb_perf_raw_chain_read (EmbPerfRawChain *self, const EmbPerfAttr *attr, const EmbPerfSample *sample,
                         EmbPerfMode mode)
{
  gboolean has_ip = (attr->sample_type & EMB_SAMPLE_IP) != 0;
  EmbCursor callers = sample->chain, rest = sample->chain;
  EmbPerfMode first_mode = mode;
  guint64 ip = sample->ip, hash;
  guint n_addresses = 0;

  /* Should the sample lack its address or its mode, the chain supplies them. */
  while (rest.left > 0)
    {
      guint64 word = emb_cursor_u64 (&rest);

      if (word == EMB_PERF_CONTEXT_DEFERRED)
        break;
      if (word >= EMB_PERF_FIRST_CONTEXT)
        {
          first_mode = get_mode (word);
          continue;
        }
      if (!has_ip)
        ip = word;
      if (!has_ip || mode == EMB_PERF_MODE_UNKNOWN)
        mode = first_mode;

      /* The chain begins with the leaf, or with where the interrupt landed just after it. */
      if (first_mode == mode || word == ip)
        {
          mode = first_mode;
          callers = rest;
          n_addresses = 1;
        }
      break;
    }

  self->leaf = (EmbPerfStep){ ip, .kind = has_ip || ip != 0 ? EMB_STEP_LEAF + mode : 0 };
  self->mode = mode;
  self->callers = callers;
  self->n_skipped = n_addresses;

  /* It covers all that the steps depend on. */
  hash = hash_words (fold (HASH_OF_NOTHING ^ attr->max_stack, 128 + 2 * mode + n_addresses), callers);
  if (has_branches (attr, sample))
    hash = hash_words (hash, sample->branches);
  if (is_deferred (callers))
    hash = fold (hash ^ (guint32) sample->origin.tid, 67);
  self->callers_hash = callers.left > 0 || has_branches (attr, sample) ? hash : 0;
  self->hash = add_to_hash (hash, &self->leaf);
}

static guint32
intern_callers (EmbPerfChains *self, const EmbPerfRawChain *raw, const EmbPerfAttr *attr,
                const EmbPerfSample *sample)
{
  EmbPerfSteps *steps = &self->scratch;
  EmbCursor words = raw->callers;
  guint n_addresses;
  guint32 id;

  steps->len = 0;
  n_addresses = raw->n_skipped + add_words (steps, &words, raw->mode, TRUE);
  if (has_branches (attr, sample))
    add_branches (steps, sample->branches, raw->mode);
  if (is_deferred (words))
    add_step (steps, get_deferred_key (sample->origin.tid, emb_load (words.at + 8, 8, words.big_endian)),
              EMB_STEP_DEFERRED);
  else if (n_addresses == attr->max_stack && steps->len > 0)
    add_step (steps, 0, EMB_STEP_CUT_BY_KERNEL);

  id = emb_perf_chains_intern (self, steps->at, steps->len);
  if (id != 0)
    emb_map_set (&self->ids, raw->callers_hash, id);
  return id;
}

guint32
emb_perf_chains_intern_leaf (EmbPerfChains *self, guint64 hash, guint64 callers_hash, EmbPerfStep leaf)
{
  guint32 id = emb_map_get (&self->sample_ids, hash);

  if (id != 0 || (callers_hash != 0 && (id = emb_perf_chains_find (self, callers_hash)) == 0))
    return id;
  return add_chain (self, &self->sample_ids, hash, id, leaf);
}

guint32
emb_perf_chains_intern_raw (EmbPerfChains *self, const EmbPerfRawChain *raw, const EmbPerfAttr *attr,
                            const EmbPerfSample *sample)
{
  guint32 id = raw->leaf.kind != 0
                   ? emb_perf_chains_intern_leaf (self, raw->hash, raw->callers_hash, raw->leaf)
                   : emb_perf_chains_find (self, raw->callers_hash);

  if (id != 0)
    return id;
  id = intern_callers (self, raw, attr, sample);
  return raw->leaf.kind != 0 ? add_chain (self, &self->sample_ids, raw->hash, id, raw->leaf) : id;
}

void
emb_perf_steps_add_unwound (EmbPerfSteps *steps, const EmbPerfChains *chains, guint32 chain, EmbPerfMode mode,
                            const EmbColumn64 *addresses, gboolean is_truncated)
{
  for (; chain != 0; chain = chains->steps.at[chain].callers)
    {
      const EmbPerfStep *step = &chains->steps.at[chain];

      if (step->kind >= EMB_STEP_CUT_BY_KERNEL
          || (step->kind < EMB_STEP_LEAF && (step->kind == EMB_PERF_MODE_USER || mode == EMB_PERF_MODE_USER)))
        break;
      emb_column_append (steps, *step);
    }
  for (gsize i = mode == EMB_PERF_MODE_USER; i < addresses->len; i++)
    add_step (steps, addresses->at[i] - (i > 0), EMB_PERF_MODE_USER);
  if (is_truncated)
    add_step (steps, 0, EMB_STEP_CUT_UNWINDING);
}

void
emb_perf_chains_add_deferred (EmbPerfChains *self, const EmbPerfAttr *attr, gint32 tid, guint64 cookie,
                              EmbCursor words)
{
  EmbPerfSteps steps = { 0 };
  guint n_addresses = add_words (&steps, &words, EMB_PERF_MODE_USER, FALSE);

  if (steps.len > 0 && n_addresses == attr->max_stack)
    add_step (&steps, 0, EMB_STEP_CUT_BY_KERNEL);
  if (steps.len > 0)
    emb_map_set (&self->deferred, get_deferred_key (tid, cookie),
                 emb_perf_chains_intern (self, steps.at, steps.len));
  emb_column_clear (&steps);
}

guint32
emb_perf_chains_find_deferred (const EmbPerfChains *self, guint64 key)
{
  return emb_map_get (&self->deferred, key);
}
