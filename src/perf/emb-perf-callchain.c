#include "perf/emb-perf-callchain.h"

#include "base/emb-hash.h"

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
is_deferred (EmbCursor words)
{
  return words.left >= 16
         && emb_load (words.at + words.left - 16, 8, words.big_endian) == EMB_PERF_CONTEXT_DEFERRED;
}

void
emb_perf_callchain_read (EmbPerfCallchain *self, const EmbPerfAttr *attr, const EmbPerfSample *sample,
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
  self->branches = (attr->branch_sample_type & EMB_BRANCH_CALL_STACK) ? sample->branches : (EmbCursor){ 0 };
  self->n_skipped = n_addresses;
  self->max_stack = attr->max_stack;
  self->tid = sample->origin.tid;

  /* It covers all that the steps depend on. */
  hash = emb_hash_bytes (emb_fold (EMB_HASH_OF_NO_STEPS ^ attr->max_stack, 128 + 2 * mode + n_addresses),
                         callers);
  if (self->branches.left > 0)
    hash = emb_hash_bytes (hash, self->branches);
  if (is_deferred (callers))
    hash = emb_fold (hash ^ (guint32) sample->origin.tid, 67);
  self->callers_hash = callers.left > 0 || self->branches.left > 0 ? hash : 0;
  self->hash = emb_perf_hash_step (hash, &self->leaf);
}

static G_NO_INLINE guint32
intern_callers (const EmbPerfCallchain *self, EmbPerfChainer *chainer)
{
  EmbPerfSteps *steps = &chainer->scratch;
  EmbCursor words = self->callers;
  guint n_addresses;
  guint32 id;

  steps->len = 0;
  n_addresses = self->n_skipped + add_words (steps, &words, self->mode, TRUE);
  if (self->branches.left > 0)
    add_branches (steps, self->branches, self->mode);
  if (is_deferred (words))
    add_step (steps, get_deferred_key (self->tid, emb_load (words.at + 8, 8, words.big_endian)),
              EMB_STEP_DEFERRED);
  else if (n_addresses == self->max_stack && steps->len > 0)
    add_step (steps, 0, EMB_STEP_CUT_BY_KERNEL);

  id = emb_perf_chainer_intern (chainer, steps->at, steps->len);
  if (id != 0)
    emb_perf_chainer_alias (chainer, self->callers_hash, id);
  return id;
}

guint32
emb_perf_callchain_intern (const EmbPerfCallchain *self, EmbPerfChainer *chainer)
{
  const EmbSharedMap *ids = &chainer->chains->ids;
  guint32 id = self->leaf.kind != 0 ? emb_shared_map_get (ids, self->hash) : 0;

  if (id != 0)
    return id;
  if (self->callers_hash != 0 && (id = emb_shared_map_get (ids, self->callers_hash)) == 0)
    id = intern_callers (self, chainer);
  return self->leaf.kind != 0 ? emb_perf_chainer_add (chainer, self->hash, id, self->leaf) : id;
}

void
emb_perf_steps_add_unwound (EmbPerfSteps *steps, const EmbPerfChains *chains, guint32 chain, EmbPerfMode mode,
                            const EmbColumn64 *addresses, gboolean is_truncated)
{
  for (; chain != 0; chain = emb_perf_chains_get (chains, chain)->callers)
    {
      const EmbPerfStep *step = emb_perf_chains_get (chains, chain);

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

/* A file can make hashes collide, and so have a deferred part end in itself. */
static gboolean
is_complete (const EmbPerfChains *chains, guint32 chain, gsize n_steps)
{
  for (; n_steps > 0 && emb_perf_chains_get (chains, chain)->kind != EMB_STEP_DEFERRED; n_steps--)
    chain = emb_perf_chains_get (chains, chain)->callers;
  return chain == 0;
}

void
emb_perf_callchain_add_deferred (EmbPerfChainer *chainer, const EmbPerfAttr *attr, gint32 tid, guint64 cookie,
                                 EmbCursor words)
{
  EmbPerfChains *chains = chainer->chains;
  EmbPerfSteps *steps = &chainer->scratch;
  guint n_addresses;
  guint32 chain;

  steps->len = 0;
  n_addresses = add_words (steps, &words, EMB_PERF_MODE_USER, FALSE);
  if (steps->len == 0)
    return;
  if (n_addresses == attr->max_stack)
    add_step (steps, 0, EMB_STEP_CUT_BY_KERNEL);
  emb_shared_map_enter (&chains->ids);
  chain = emb_perf_chainer_intern (chainer, steps->at, steps->len);
  emb_shared_map_leave (&chains->ids);
  if (is_complete (chains, chain, steps->len))
    emb_map_set (&chains->deferred, get_deferred_key (tid, cookie), chain);
}
