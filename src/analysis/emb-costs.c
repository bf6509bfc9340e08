#include "analysis/emb-costs.h"

#define NO_KEY G_MAXUINT32

typedef enum
{
  BY_FUNCTION,
  OF_CALLERS,
  OF_CALLEES
} Question;

static guint32
get_key (const EmbCallTree *tree, const EmbCallNode *node, Question question, guint32 function)
{
  guint32 caller;

  if (node->function == 0)
    return NO_KEY;
  if (question == BY_FUNCTION)
    return node->function;

  caller = tree->nodes.at[node->parent].function;
  if (question == OF_CALLERS)
    return node->function == function && caller != 0 ? caller : NO_KEY;
  return caller == function ? node->function : NO_KEY;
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
answer (const EmbCallTree *tree, Question question, guint32 function)
{
  gsize n_keys = tree->model->names.functions.len;
  g_autofree guint32 *numbers = g_new0 (guint32, n_keys);
  g_autofree guint32 *counted_until = g_new0 (guint32, n_keys);
  EmbCosts costs = { 0 };

  g_assert (!tree->is_inverted);
  for (guint32 i = 1; i < tree->nodes.len; i++)
    {
      const EmbCallNode *node = &tree->nodes.at[i];
      guint32 key = get_key (tree, node, question, function);
      EmbCost *cost;

      if (key == NO_KEY)
        continue;
      if (numbers[key] == 0)
        {
          emb_column_append (&costs, (EmbCost){ .id = key });
          numbers[key] = costs.len;
        }
      cost = &costs.at[numbers[key] - 1];
      emb_weight_add (&cost->self, node->self);
      if (i >= counted_until[key])
        {
          emb_weight_add (&cost->total, node->total);
          counted_until[key] = node->end;
        }
    }
  emb_column_sort (&costs, compare_costs, question == BY_FUNCTION ? &costs : NULL);
  return costs;
}

EmbCosts
emb_costs_by_function (const EmbCallTree *tree)
{
  return answer (tree, BY_FUNCTION, 0);
}

EmbCosts
emb_costs_of_callers (const EmbCallTree *tree, guint32 function)
{
  return answer (tree, OF_CALLERS, function);
}

EmbCosts
emb_costs_of_callees (const EmbCallTree *tree, guint32 function)
{
  return answer (tree, OF_CALLEES, function);
}
