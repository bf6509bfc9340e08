#include "analysis/emb-costs.h"

#include "base/emb-map.h"
#include "base/emb-parallel.h"

/* Threads share most of their calls, so the sums go over the paths and not over the tree's nodes. Any core
 * takes a stretch of the paths, which is short enough to stay in its cache. */
#define STRETCH_LEN 4096
#define NO_BRANCH G_MAXUINT32

/* A path of a stretch, or one that leads to it. They are numbered depth first. */
typedef struct
{
  guint32 parent, function, depth;
  guint32 end;    /* its descendants lie between it and this one */
  guint32 branch; /* the first that passes through it */
  EmbWeight self, total;
} Call;

typedef EMB_COLUMN (Call) Calls;

typedef struct
{
  guint64 earliness; /* the higher, the sooner it is in the tree; 0 if it is not */
  guint64 until;     /* a core's calls before this lie within one that has been counted */
  EmbCost cost;
} Account;

typedef enum
{
  LEDGER_FUNCTIONS,
  LEDGER_CALLERS,
  LEDGER_CALLEES,
  N_LEDGERS
} Ledger;

/* What one core keeps. */
typedef struct
{
  Account *accounts[N_LEDGERS]; /* by function */
  Calls calls;
  guint64 n_passed; /* calls */
} Clerk;

/* Neighbouring branches that end in the same stretch. */
typedef struct
{
  guint32 first, end;
} Span;

typedef EMB_COLUMN (Span) Spans;

typedef struct
{
  const EmbCallTree *tree;
  guint32 function; /* whose callers and callees are wanted; 0 for the costs of all */
  const guint32 *path_of_branch;
  Spans *spans; /* by stretch */
  Clerk *clerks;
} Costing;

/* Returns the number of the call for the path @first. Before it come those that lead to it. */
static guint32
list_calls (const EmbCallPaths *paths, guint32 first, Calls *list)
{
  guint32 n_leading = emb_depths_get (&paths->depths, first);
  guint32 n_own = MIN (paths->sorted.len - first, STRETCH_LEN);
  Call *calls = emb_column_add (list, n_leading + n_own);

  for (guint32 depth = n_leading, path = first; depth-- > 0;)
    {
      path = paths->sorted.at[path].parent;
      calls[depth] =
          (Call){ MAX (depth, 1) - 1, paths->sorted.at[path].function, depth, depth + 1, NO_BRANCH };
    }
  for (guint32 i = 0; i < n_own; i++)
    {
      EmbPath path = paths->sorted.at[first + i];
      guint32 parent = path.parent >= first ? n_leading + path.parent - first
                                            : emb_depths_get (&paths->depths, path.parent);

      calls[n_leading + i] = (Call){ parent, path.function, first + i > 0 ? calls[parent].depth + 1 : 0,
                                     n_leading + i + 1, NO_BRANCH };
    }
  return n_leading;
}

/* @calls begins with that for the path @first. */
static void
weigh_calls (const Costing *self, Span span, guint32 first, Call *calls)
{
  EmbWeight before = emb_call_tree_weigh_before (self->tree, span.first);

  for (guint32 branch = span.first; branch < span.end; branch++)
    {
      EmbWeight after = emb_call_tree_weigh_before (self->tree, branch + 1);
      Call *call = &calls[self->path_of_branch[branch] - first];

      emb_weight_add (&call->self, emb_weight_subtract (after, before));
      call->branch = MIN (call->branch, branch);
      before = after;
    }
}

static void
add_up (Call *calls, gsize n)
{
  for (Call *call = calls + n - 1; call > calls; call--)
    {
      Call *parent = &calls[call->parent];

      emb_weight_add (&call->total, call->self);
      emb_weight_add (&parent->total, call->total);
      parent->end = MAX (parent->end, call->end);
      parent->branch = MIN (parent->branch, call->branch);
    }
}

/* Whom @call counts for; 0 for nobody. */
static inline guint32
get_holder (const Costing *self, Ledger ledger, const Call *calls, const Call *call)
{
  if (ledger == LEDGER_FUNCTIONS)
    return call->function;
  if (ledger == LEDGER_CALLERS)
    return call->function == self->function ? calls[call->parent].function : 0;
  return calls[call->parent].function == self->function ? call->function : 0;
}

static inline G_ALWAYS_INLINE void
book (const Costing *self, Clerk *clerk, Ledger ledger)
{
  const Call *calls = clerk->calls.at;
  guint64 n_passed = clerk->n_passed;

  if (clerk->accounts[ledger] == NULL)
    clerk->accounts[ledger] = g_new0 (Account, self->tree->model->names.functions.len);
  for (guint32 i = 1; i < clerk->calls.len; i++)
    {
      Account *account = &clerk->accounts[ledger][get_holder (self, ledger, calls, &calls[i])];
      guint64 is_outermost = n_passed + i >= account->until;

      if (account == clerk->accounts[ledger] || calls[i].branch == NO_BRANCH)
        continue;
      account->earliness = MAX (account->earliness, ~emb_pair (calls[i].branch, calls[i].depth));
      account->until = MAX (account->until, n_passed + calls[i].end);
      emb_weight_add (&account->cost.self, calls[i].self);
      account->cost.total.period += is_outermost * calls[i].total.period;
      account->cost.total.n_samples += is_outermost * calls[i].total.n_samples;
    }
}

static void
count_stretch (guint stretch, guint worker, gpointer data)
{
  const Costing *self = data;
  const Spans *spans = &self->spans[stretch];
  Clerk clerk = self->clerks[worker];
  guint32 first = stretch * STRETCH_LEN, n_leading;

  if (spans->len == 0)
    return;
  clerk.n_passed += clerk.calls.len;
  clerk.calls.len = 0;
  n_leading = list_calls (self->tree->order->paths, first, &clerk.calls);
  for (gsize i = 0; i < spans->len; i++)
    weigh_calls (self, spans->at[i], first, clerk.calls.at + n_leading);
  add_up (clerk.calls.at, clerk.calls.len);
  if (self->function == 0)
    book (self, &clerk, LEDGER_FUNCTIONS);
  else
    {
      book (self, &clerk, LEDGER_CALLERS);
      book (self, &clerk, LEDGER_CALLEES);
    }
  self->clerks[worker] = clerk;
}

static gint
compare_accounts (gconstpointer a, gconstpointer b, gpointer by_self)
{
  const Account *first = a, *second = b;

  if (by_self != NULL && first->cost.self.period != second->cost.self.period)
    return EMB_COMPARE (second->cost.self.period, first->cost.self.period);
  if (first->cost.total.period != second->cost.total.period)
    return EMB_COMPARE (second->cost.total.period, first->cost.total.period);
  return EMB_COMPARE (second->earliness, first->earliness);
}

static EmbCosts
close_ledger (const Costing *self, Ledger ledger)
{
  EMB_COLUMN (Account) sums = { 0 };
  EmbCosts costs = { 0 };
  guint n_clerks = emb_get_n_workers ();

  for (guint32 id = 1; id < self->tree->model->names.functions.len; id++)
    {
      Account sum = { .cost.id = id };

      for (const Clerk *clerk = self->clerks; clerk < self->clerks + n_clerks; clerk++)
        if (clerk->accounts[ledger] != NULL)
          {
            const Account *account = &clerk->accounts[ledger][id];

            sum.earliness = MAX (sum.earliness, account->earliness);
            emb_weight_add (&sum.cost.self, account->cost.self);
            emb_weight_add (&sum.cost.total, account->cost.total);
          }
      if (sum.earliness != 0)
        emb_column_append (&sums, sum);
    }
  emb_column_sort (&sums, compare_accounts, GINT_TO_POINTER (ledger == LEDGER_FUNCTIONS));
  for (gsize i = 0; i < sums.len; i++)
    emb_column_append (&costs, sums.at[i].cost);
  emb_column_clear (&sums);
  return costs;
}

static void
answer (const EmbCallTree *tree, guint32 function, EmbCosts results[N_LEDGERS])
{
  gsize n_stretches = (tree->order->paths->sorted.len + STRETCH_LEN - 1) / STRETCH_LEN;
  g_autofree guint32 *path_of_branch = emb_call_tree_dup_paths (tree);
  g_autofree Spans *spans = g_new0 (Spans, n_stretches);
  g_autofree Clerk *clerks = g_new0 (Clerk, emb_get_n_workers ());
  Costing self = { tree, function, path_of_branch, spans, clerks };

  g_assert (!tree->is_inverted);
  for (guint32 first = 0, end = 0, n = emb_call_tree_get_n_branches (tree); first < n; first = end)
    {
      guint32 stretch = path_of_branch[first] / STRETCH_LEN;

      while (end < n && path_of_branch[end] / STRETCH_LEN == stretch)
        end++;
      emb_column_append (&spans[stretch], (Span){ first, end });
    }
  emb_parallel_for (n_stretches, count_stretch, &self);

  for (Ledger ledger = 0; ledger < N_LEDGERS; ledger++)
    {
      results[ledger] = close_ledger (&self, ledger);
      for (guint i = 0; i < emb_get_n_workers (); i++)
        g_free (clerks[i].accounts[ledger]);
    }
  for (guint i = 0; i < emb_get_n_workers (); i++)
    emb_column_clear (&clerks[i].calls);
  for (gsize i = 0; i < n_stretches; i++)
    emb_column_clear (&spans[i]);
}

EmbCosts
emb_costs_by_function (const EmbCallTree *tree)
{
  EmbCosts results[N_LEDGERS];

  answer (tree, 0, results);
  return results[LEDGER_FUNCTIONS];
}

void
emb_costs_around (const EmbCallTree *tree, guint32 function, EmbCosts *callers, EmbCosts *callees)
{
  EmbCosts results[N_LEDGERS];

  answer (tree, function, results);
  *callers = results[LEDGER_CALLERS];
  *callees = results[LEDGER_CALLEES];
}
