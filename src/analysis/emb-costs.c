#include "analysis/emb-costs.h"

#include "base/emb-parallel.h"
#include "base/emb-workers.h"

#define MIN_NODES_PER_CORE 50000

/* Sums by function. A stack is entered and left call by call. While a function is on it, however often, the
 * function's total grows by all that is passed. The function 0 takes what is to count for none. */
typedef struct
{
  struct Account
  {
    EmbWeight self, total;
    guint32 n_open;
    gboolean is_listed;
  } * accounts;
  EmbColumn32 listed; /* the functions, as they were first met */
  guint32 *open;      /* by depth */
} Ledger;

enum
{
  LEDGER_FUNCTIONS,
  LEDGER_CALLERS = 0,
  LEDGER_CALLEES,
  N_LEDGERS
};

typedef struct __attribute__ ((aligned (EMB_CACHE_LINE)))
{
  const EmbCallTree *tree;
  guint n_parts;
  guint32 function; /* whose callers and callees are wanted; 0 for the costs of all */
  guint32 depth;    /* of the last stack */
  EmbWeight passed;
  Ledger ledgers[N_LEDGERS];
} Part;

static inline struct Account *
get_account (Ledger *self, guint32 function)
{
  struct Account *account = &self->accounts[function];

  if (G_UNLIKELY (!account->is_listed))
    emb_column_append (&self->listed, function);
  account->is_listed = TRUE;
  return account;
}

static inline void
enter (Ledger *self, guint32 depth, guint32 function, EmbWeight passed)
{
  struct Account *account;
  guint64 is_outermost;

  self->open[depth] = function;
  if (function == 0)
    return;
  account = get_account (self, function);
  is_outermost = account->n_open++ == 0;
  account->total.period -= is_outermost * passed.period;
  account->total.n_samples -= is_outermost * passed.n_samples;
}

static inline void
leave (Ledger *self, guint32 depth, EmbWeight passed)
{
  struct Account *account = &self->accounts[self->open[depth]];
  guint64 is_outermost;

  if (self->open[depth] == 0)
    return;
  is_outermost = --account->n_open == 0;

  account->total.period += is_outermost * passed.period;
  account->total.n_samples += is_outermost * passed.n_samples;
}

/* Whom the call at @depth counts for. */
static inline guint32
get_holder (const Part *self, guint ledger, const guint32 *functions, guint32 depth)
{
  if (self->function == 0)
    return functions[depth];
  if (ledger == LEDGER_CALLERS)
    return functions[depth] == self->function ? functions[depth - 1] : 0;
  return functions[depth - 1] == self->function ? functions[depth] : 0;
}

static void
count (const EmbCallStack *stack, gpointer data)
{
  Part *self = data;
  EmbWeight passed = self->passed;

  for (guint i = 0; i < (self->function == 0 ? 1 : N_LEDGERS); i++)
    {
      Ledger *ledger = &self->ledgers[i];

      for (guint32 depth = self->depth; depth > stack->n_shared; depth--)
        leave (ledger, depth, passed);
      for (guint32 depth = stack->n_shared + 1; depth <= stack->depth; depth++)
        enter (ledger, depth, get_holder (self, i, stack->functions, depth), passed);
      emb_weight_add (&ledger->accounts[ledger->open[stack->depth]].self, stack->weight);
    }
  self->depth = stack->depth;
  emb_weight_add (&self->passed, stack->weight);
}

static void
count_part (guint index, guint worker, gpointer parts)
{
  Part *self = (Part *) parts + index;

  for (guint i = 0; i < N_LEDGERS; i++)
    self->ledgers[i] = (Ledger){ g_new0 (struct Account, self->tree->model->names.functions.len),
                                 .open = g_new0 (guint32, self->tree->max_depth + 1) };
  emb_call_tree_walk_stacks (self->tree, index, self->n_parts, count, self, NULL);
  count (&(EmbCallStack){ 0 }, self);
}

static void
ledger_clear (Ledger *self)
{
  g_free (self->accounts);
  g_free (self->open);
  emb_column_clear (&self->listed);
}

static void
absorb (Ledger *self, Ledger *other)
{
  for (gsize i = 0; i < other->listed.len; i++)
    {
      struct Account *account = get_account (self, other->listed.at[i]);

      emb_weight_add (&account->self, other->accounts[other->listed.at[i]].self);
      emb_weight_add (&account->total, other->accounts[other->listed.at[i]].total);
    }
  ledger_clear (other);
}

static gint
compare_costs (gconstpointer a, gconstpointer b, gpointer by_self)
{
  const EmbCost *first = a, *second = b;

  if (by_self != NULL && first->self.period != second->self.period)
    return EMB_COMPARE (second->self.period, first->self.period);
  return EMB_COMPARE (second->total.period, first->total.period);
}

static EmbCosts
close_ledger (Ledger *self, gboolean by_self)
{
  EmbCosts costs = { 0 };

  for (gsize i = 0; i < self->listed.len; i++)
    {
      guint32 id = self->listed.at[i];

      emb_column_append (&costs, (EmbCost){ id, self->accounts[id].self, self->accounts[id].total });
    }
  emb_column_sort (&costs, compare_costs, GINT_TO_POINTER (by_self));
  ledger_clear (self);
  return costs;
}

static void
answer (const EmbCallTree *tree, guint32 function, EmbCosts results[N_LEDGERS])
{
  guint n_parts = CLAMP (tree->n_nodes / MIN_NODES_PER_CORE, 1, emb_get_n_workers ());
  Part *parts = g_aligned_alloc (n_parts, sizeof (Part), EMB_CACHE_LINE);

  g_assert (!tree->is_inverted);
  for (guint i = 0; i < n_parts; i++)
    parts[i] = (Part){ tree, n_parts, function };
  emb_parallel_for (n_parts, count_part, parts);

  for (guint ledger = 0; ledger < N_LEDGERS; ledger++)
    {
      for (guint i = 1; i < n_parts; i++)
        absorb (&parts[0].ledgers[ledger], &parts[i].ledgers[ledger]);
      results[ledger] = close_ledger (&parts[0].ledgers[ledger], function == 0);
    }
  g_aligned_free (parts);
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
