#include "analysis/emb-call-order.h"

#include "base/emb-pages.h"
#include "base/emb-parallel.h"

#define BLOCK_LEN EMB_PACKED_BLOCK_LEN
#define MAX_INSERTED 32 /* more than these are sorted by radix */
#define MIN_DEALT_BY_CORE 16384
#define LOOKAHEAD 16

/* A stack while it is sorted. */
typedef struct
{
  guint32 key;
  guint32 index;
  EmbLeaf leaf;
  guint32 rest; /* in an inverted order: the path of the calls that are yet to be compared */
} Runner;

/* Runners that have their first calls in common. */
typedef struct
{
  guint32 first, end;
  guint32 n_shared;
} Party;

typedef EMB_COLUMN (Party) Parties;

/* The stacks are dealt into parties by their first call, and any core sorts one of those. */
typedef struct
{
  const EmbLeaves *leaves; /* the stacks are these, or else those of `source` */
  const EmbCallOrder *source;
  const guint32 *new_paths; /* NULL if their paths are the order's already */
  gboolean merges_threads;

  EmbCallOrder *order;
  EmbColumn64 outermost; /* the paths of one call */

  gsize n_dealers;
  guint32 *places; /* by dealer and key: how many runners it has, and then where its next one goes */

  gsize n_runners;
  Runner *runners;
  guint32 *n_shared; /* by position */
  Parties parties;
} Sorting;

/* Of the path's function or, for the path 0, of the thread's name. A stack's end comes last. */
static inline guint32
get_rank (const EmbCallPaths *paths, guint32 group, guint32 path)
{
  if (path != 0)
    return paths->function_ranks[paths->sorted.at[path].function];
  return group != 0 ? paths->task_ranks[group] : paths->n_ranks;
}

/* Turns counts, each stored one beyond its key, into the index at which each key starts. */
static void
accumulate (guint32 *starts, gsize n_keys)
{
  for (gsize key = 0; key < n_keys; key++)
    starts[key + 1] += starts[key];
}

static void
sort_few (Runner *runners, gsize n)
{
  for (gsize i = 1; i < n; i++)
    {
      Runner runner = runners[i];
      gsize at = i;

      for (; at > 0 && runners[at - 1].key > runner.key; at--)
        runners[at] = runners[at - 1];
      runners[at] = runner;
    }
}

/* By key, in place: by the highest bits that differ, and then each part by the rest. */
static void
sort_runners (Runner *runners, gsize n)
{
  guint32 differing = 0, starts[257], next[256], mask;
  gboolean is_sorted = TRUE;
  guint shift, n_bits;

  if (n <= MAX_INSERTED)
    {
      sort_few (runners, n);
      return;
    }
  for (gsize i = 1; i < n; i++)
    {
      differing |= runners[i].key ^ runners[0].key;
      is_sorted &= runners[i - 1].key <= runners[i].key;
    }
  if (is_sorted)
    return;

  n_bits = MIN (MIN (g_bit_storage (differing), g_bit_storage (n) - 1), 8);
  shift = g_bit_storage (differing) - n_bits;
  mask = (1U << n_bits) - 1;
  memset (starts, 0, (mask + 2) * sizeof *starts);
  for (gsize i = 0; i < n; i++)
    starts[(runners[i].key >> shift & mask) + 1]++;
  accumulate (starts, mask + 1);
  memcpy (next, starts, (mask + 1) * sizeof *next);

  /* Each swap puts one runner in its part for good. */
  for (gsize n_placed = 0; n_placed < n;)
    for (guint32 part = 0; part <= mask; part++)
      for (guint32 i = next[part]; i < starts[part + 1]; i++, n_placed++)
        {
          Runner runner = runners[i], *place = &runners[next[runner.key >> shift & mask]++];

          runners[i] = *place;
          *place = runner;
        }
  for (guint32 part = 0; part <= mask && shift > 0; part++)
    if (starts[part + 1] - starts[part] > 1)
      sort_runners (runners + starts[part], starts[part + 1] - starts[part]);
}

static void
sort_top_down (guint index, guint worker, gpointer data)
{
  const Sorting *self = data;
  const EmbCallPaths *paths = self->order->paths;
  Party party = self->parties.at[index];
  Runner *runners = self->runners;

  for (guint32 i = party.first; i < party.end; i++)
    runners[i].key = ~runners[i].leaf.path;
  sort_runners (runners + party.first, party.end - party.first);

  /* Of the earlier stack's paths, the first that is not numbered above the later stack is one of that too. */
  for (guint32 i = party.first + 1; i < party.end; i++)
    {
      guint32 common = runners[i - 1].leaf.path;

      __builtin_prefetch (&paths->sorted.at[runners[MIN (i + LOOKAHEAD, party.end - 1)].leaf.path]);
      while (common > runners[i].leaf.path)
        common = paths->sorted.at[common].parent;
      self->n_shared[i] = emb_depths_get (&paths->depths, common) + (runners[i].leaf.group != 0);
    }
}

/* Takes the party one call further, and adds the parties that it falls into to @parts. */
static void
split_party (const Sorting *self, Party party, Parties *parts)
{
  const EmbCallPaths *paths = self->order->paths;
  Runner *runners = self->runners;
  guint32 rest = runners[party.first].rest, i = party.first;
  gboolean has_one_path;

  while (i < party.end && runners[i].rest == rest)
    i++;
  has_one_path = i == party.end;
  party.n_shared += has_one_path ? emb_depths_get (&paths->depths, rest) : 0;
  for (i = party.first; i < party.end; i++)
    {
      rest = has_one_path ? 0 : runners[i].rest;
      runners[i].key = get_rank (paths, runners[i].leaf.group, rest);
      runners[i].rest = paths->sorted.at[rest].parent;
      __builtin_prefetch (&paths->sorted.at[runners[i].rest]);
    }
  sort_runners (runners + party.first, party.end - party.first);

  for (guint32 first = i = party.first; first < party.end; first = i)
    {
      guint32 key = runners[first].key;

      for (i++; i < party.end && runners[i].key == key;)
        i++;
      if (first > party.first)
        self->n_shared[first] = party.n_shared;
      if (i - first > 1 && key != paths->n_ranks && key != paths->task_ranks[runners[first].leaf.group])
        emb_column_append (parts, (Party){ first, i, party.n_shared + 1 });
      else
        for (guint32 twin = first + 1; twin < i; twin++)
          self->n_shared[twin] = party.n_shared + (key != paths->n_ranks);
    }
}

static void
sort_inverted (guint index, guint worker, gpointer data)
{
  const Sorting *self = data;
  Party party = self->parties.at[index];
  EmbLeaf leaf = self->runners[party.first].leaf;
  Parties pending = { 0 };

  if (leaf.path != 0)
    emb_column_append (&pending, party);
  for (guint32 twin = party.first + 1; twin < party.end && leaf.path == 0; twin++)
    self->n_shared[twin] = leaf.group != 0;
  while (pending.len > 0)
    {
      pending.len--;
      split_party (self, pending.at[pending.len], &pending);
    }
  emb_column_clear (&pending);
}

static gsize
count_given (const Sorting *self)
{
  return self->leaves != NULL ? self->leaves->len : self->source->index.len;
}

static inline guint32
rank_first_call (const Sorting *self, EmbLeaf leaf)
{
  guint32 path = leaf.path;

  if (!self->order->is_inverted && path != 0)
    path = leaf.group != 0 ? 0 : self->outermost.at[emb_column_upper_bound (&self->outermost, path) - 1];
  return get_rank (self->order->paths, leaf.group, path);
}

/* Gives a block of the stacks from @first on, less those that are dropped. Returns how many there are. */
static gsize
read_block (const Sorting *self, gsize first, Runner runners[BLOCK_LEN])
{
  guint64 indexes[BLOCK_LEN], groups[BLOCK_LEN], paths[BLOCK_LEN];
  gsize n_given = MIN (count_given (self) - first, BLOCK_LEN), n = 0;

  if (self->leaves != NULL)
    for (gsize i = 0; i < n_given; i++)
      {
        indexes[i] = first + i;
        groups[i] = self->leaves->at[first + i].group;
        paths[i] = self->leaves->at[first + i].path;
      }
  else
    {
      emb_packed_unpack (&self->source->index, first, indexes);
      emb_packed_unpack (&self->source->group, first, groups);
      emb_packed_unpack (&self->source->path, first, paths);
    }
  for (gsize i = 0; i < n_given && self->new_paths != NULL; i++)
    paths[i] = self->new_paths[paths[i]];
  for (gsize i = 0; i < n_given; i++)
    if (paths[i] != EMB_DROPPED_PATH)
      {
        EmbLeaf leaf = { self->merges_threads ? 0 : groups[i], paths[i] };

        runners[n++] =
            (Runner){ rank_first_call (self, leaf), indexes[i], leaf,
                      self->order->is_inverted ? self->order->paths->sorted.at[leaf.path].parent : 0 };
      }
  return n;
}

/* Only counts while there is no room for the runners yet. */
static void
deal_part (guint dealer, guint worker, gpointer data)
{
  const Sorting *self = data;
  gsize n_blocks = (count_given (self) + BLOCK_LEN - 1) / BLOCK_LEN;
  guint32 *places = self->places + dealer * (self->order->paths->n_ranks + 1UL);
  Runner block[BLOCK_LEN];

  for (gsize at = n_blocks * dealer / self->n_dealers; at < n_blocks * (dealer + 1) / self->n_dealers; at++)
    for (gsize i = 0, n = read_block (self, at * BLOCK_LEN, block); i < n; i++)
      {
        guint32 place = places[block[i].key]++;

        if (self->runners != NULL)
          self->runners[place] = block[i];
      }
}

static void
deal (Sorting *self)
{
  gsize n_keys = self->order->paths->n_ranks + 1;

  self->n_dealers = CLAMP (count_given (self) / MAX (n_keys, MIN_DEALT_BY_CORE), 1, emb_get_n_workers ());
  self->places = g_new0 (guint32, self->n_dealers * n_keys);
  emb_parallel_for (self->n_dealers, deal_part, self);
  for (gsize key = 0; key < n_keys; key++)
    {
      guint32 first = self->n_runners;

      for (gsize i = key; i < self->n_dealers * n_keys; i += n_keys)
        {
          self->n_runners += self->places[i];
          self->places[i] = self->n_runners - self->places[i];
        }
      if (self->n_runners - first > 1)
        emb_column_append (&self->parties, (Party){ first, self->n_runners, 1 });
    }
  self->runners = emb_alloc_dense0 ((self->n_runners + 1) * sizeof (Runner));
  self->n_shared = g_new0 (guint32, self->n_runners + 1);
  emb_parallel_for (self->n_dealers, deal_part, self);
  g_free (self->places);
}

enum
{
  COLUMN_DEPTH,
  COLUMN_INDEX,
  COLUMN_GROUP,
  COLUMN_PATH,
  COLUMN_N_SHARED,
  N_COLUMNS
};

static EmbPacked *
get_column (EmbCallOrder *self, guint column)
{
  EmbPacked *columns[N_COLUMNS] = { &self->depth, &self->index, &self->group, &self->path, &self->n_shared };

  return columns[column];
}

static void
pack_column (guint column, guint worker, gpointer data)
{
  const Sorting *self = data;
  const EmbDepths *depths = &self->order->paths->depths;
  EmbPacked packed = { 0 };

  for (gsize first = 0; first < self->n_runners; first += BLOCK_LEN)
    {
      const Runner *runners = self->runners + first;
      gsize n = MIN (self->n_runners - first, BLOCK_LEN);
      guint64 values[BLOCK_LEN];

      for (gsize i = 0; i < n; i++)
        values[i] = column == COLUMN_DEPTH
                        ? emb_depths_get (depths, runners[i].leaf.path) + (runners[i].leaf.group != 0)
                    : column == COLUMN_INDEX ? runners[i].index
                    : column == COLUMN_GROUP ? runners[i].leaf.group
                    : column == COLUMN_PATH  ? runners[i].leaf.path
                                             : self->n_shared[first + i];
      emb_packed_extend (&packed, values, n);
    }
  *get_column (self->order, column) = packed;
}

static EmbCallOrder *
sort (Sorting *self, EmbCallPaths *paths, gboolean is_inverted)
{
  self->order = g_atomic_rc_box_new0 (EmbCallOrder);
  *self->order = (EmbCallOrder){ emb_call_paths_ref (paths), is_inverted };
  for (guint32 path = 1; path < paths->sorted.len && !is_inverted; path++)
    if (paths->sorted.at[path].parent == 0)
      emb_column_append (&self->outermost, path);
  deal (self);
  emb_parallel_for (self->parties.len, self->order->is_inverted ? sort_inverted : sort_top_down, self);
  emb_parallel_for (N_COLUMNS, pack_column, self);
  emb_column_clear (&self->parties);
  emb_column_clear (&self->outermost);
  g_free (self->runners);
  g_free (self->n_shared);
  return self->order;
}

EmbCallOrder *
emb_call_order_new (EmbCallPaths *paths, const guint32 *new_paths, const EmbLeaves *leaves)
{
  return sort (&(Sorting){ leaves, .new_paths = new_paths }, paths, FALSE);
}

EmbCallOrder *
emb_call_order_new_for_tally (EmbCallPaths *paths, const guint32 *new_paths, const EmbTally *tally)
{
  EmbLeaves leaves = { 0 };
  EmbCallOrder *self;

  for (gsize i = 0; i < tally->len; i++)
    emb_column_append (&leaves, (EmbLeaf){ tally->at[i].group, tally->at[i].path });
  self = emb_call_order_new (paths, new_paths, &leaves);
  emb_column_clear (&leaves);
  return self;
}

EmbCallOrder *
emb_call_order_new_filtered (const EmbModel *model, EmbCallOrder *top_down, const EmbStackFilters *filters,
                             gboolean merges_threads)
{
  g_autofree guint32 *new_paths = NULL;
  g_autoptr (EmbCallPaths) paths = NULL;

  if (filters->len == 0 && !merges_threads)
    return emb_call_order_ref (top_down);
  paths = filters->len == 0 ? emb_call_paths_ref (top_down->paths)
                            : emb_call_paths_new (model, top_down->paths, filters, &new_paths);
  return sort (&(Sorting){ NULL, top_down, new_paths, merges_threads }, paths, FALSE);
}

EmbCallOrder *
emb_call_order_new_inverted (const EmbCallOrder *top_down)
{
  return sort (&(Sorting){ .source = top_down }, top_down->paths, TRUE);
}

EmbCallOrder *
emb_call_order_ref (EmbCallOrder *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  EmbCallOrder *self = data;

  emb_call_paths_unref (self->paths);
  for (guint column = 0; column < N_COLUMNS; column++)
    emb_packed_clear (get_column (self, column));
}

void
emb_call_order_unref (EmbCallOrder *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

guint32
emb_call_order_find_path (const EmbCallOrder *self, EmbLeaf leaf, guint32 depth)
{
  guint32 length = emb_depths_get (&self->paths->depths, leaf.path);
  guint32 wanted = self->is_inverted ? length - MIN (depth - 1, length) : depth - (leaf.group != 0);

  return wanted > 0 ? emb_call_paths_find (self->paths, leaf.path, wanted) : 0;
}
