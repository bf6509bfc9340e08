#include "analysis/emb-costs.h"

#include "base/emb-parallel.h"
#include "base/emb-workers.h"

#define MIN_NODES_PER_CORE 50000

/* Sums by function. */
typedef struct
{
  guint32 *numbers;       /* of each function's cost, from 1 */
  guint32 *counted_until; /* the end of each function's last outermost node */
  EmbCosts costs;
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
  Ledger ledgers[N_LEDGERS];
} Part;

static inline EmbCost *
get_cost (Ledger *self, guint32 function)
{
  if (self->numbers[function] == 0)
    {
      emb_column_append (&self->costs, (EmbCost){ .id = function });
      self->numbers[function] = self->costs.len;
    }
  return &self->costs.at[self->numbers[function] - 1];
}

/* A node of another part only hides the recursive calls below it. */
static inline void
enter (Ledger *self, guint32 function, const EmbCallNode *node, gboolean is_own)
{
  gboolean is_outermost = node->number >= self->counted_until[function];

  if (is_outermost)
    self->counted_until[function] = node->end;
  if (is_own)
    {
      EmbCost *cost = get_cost (self, function);

      emb_weight_add (&cost->self, node->self);
      if (is_outermost)
        emb_weight_add (&cost->total, node->total);
    }
}

static inline void
count (Part *self, const EmbCallNode *node, gboolean is_own)
{
  if (node->function == 0)
    return;
  if (self->function == 0)
    {
      enter (&self->ledgers[LEDGER_FUNCTIONS], node->function, node, is_own);
      return;
    }
  if (node->function == self->function && node[-1].function != 0)
    enter (&self->ledgers[LEDGER_CALLERS], node[-1].function, node, is_own);
  if (node[-1].function == self->function)
    enter (&self->ledgers[LEDGER_CALLEES], node->function, node, is_own);
}

static void
count_own (const EmbCallNode *node, gpointer part)
{
  count (part, node, TRUE);
}

static void
count_ancestor (const EmbCallNode *node, gpointer part)
{
  count (part, node, FALSE);
}

static void
count_part (guint index, guint worker, gpointer parts)
{
  Part *self = (Part *) parts + index;
  gsize n_functions = self->tree->model->names.functions.len;

  for (guint i = 0; i < N_LEDGERS; i++)
    self->ledgers[i] = (Ledger){ g_new0 (guint32, n_functions), g_new0 (guint32, n_functions) };
  emb_call_tree_walk_part (self->tree, index, self->n_parts, count_ancestor, count_own, self, NULL);
}

static void
absorb (Ledger *self, Ledger *other)
{
  for (gsize i = 0; i < other->costs.len; i++)
    {
      EmbCost *cost = get_cost (self, other->costs.at[i].id);

      emb_weight_add (&cost->self, other->costs.at[i].self);
      emb_weight_add (&cost->total, other->costs.at[i].total);
    }
  emb_costs_clear (&other->costs);
}

static gint
compare_costs (gconstpointer a, gconstpointer b, gpointer by_self)
{
  const EmbCost *first = a, *second = b;

  if (by_self != NULL && first->self.period != second->self.period)
    return EMB_COMPARE (second->self.period, first->self.period);
  return EMB_COMPARE (second->total.period, first->total.period);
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
      for (guint i = 0; i < n_parts; i++)
        {
          g_free (parts[i].ledgers[ledger].numbers);
          g_free (parts[i].ledgers[ledger].counted_until);
        }
      results[ledger] = parts[0].ledgers[ledger].costs;
      emb_column_sort (&results[ledger], compare_costs, function == 0 ? parts : NULL);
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
