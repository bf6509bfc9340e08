#include "analysis/emb-costs.h"

#define NO_KEY G_MAXUINT32

typedef enum
{
  BY_FUNCTION,
  OF_CALLERS,
  OF_CALLEES
} Question;

typedef struct
{
  Question question;
  guint32 function;
  guint32 *numbers;       /* of each key's cost, from 1 */
  guint32 *counted_until; /* the end of each key's last outermost node */
  EmbCosts costs;
} Counting;

static guint32
get_key (const EmbCallNode *node, Question question, guint32 function)
{
  guint32 caller;

  if (node->function == 0)
    return NO_KEY;
  if (question == BY_FUNCTION)
    return node->function;

  caller = node[-1].function;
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

static void
count_node (const EmbCallNode *node, gpointer data)
{
  Counting *self = data;
  guint32 key = get_key (node, self->question, self->function);
  EmbCost *cost;

  if (key == NO_KEY)
    return;
  if (self->numbers[key] == 0)
    {
      emb_column_append (&self->costs, (EmbCost){ .id = key });
      self->numbers[key] = self->costs.len;
    }
  cost = &self->costs.at[self->numbers[key] - 1];
  emb_weight_add (&cost->self, node->self);
  if (node->number >= self->counted_until[key])
    {
      emb_weight_add (&cost->total, node->total);
      self->counted_until[key] = node->end;
    }
}

static EmbCosts
answer (const EmbCallTree *tree, Question question, guint32 function)
{
  gsize n_keys = tree->model->names.functions.len;
  g_autofree guint32 *numbers = g_new0 (guint32, n_keys);
  g_autofree guint32 *counted_until = g_new0 (guint32, n_keys);
  Counting counting = { question, function, numbers, counted_until };

  g_assert (!tree->is_inverted);
  emb_call_tree_walk (tree, count_node, &counting, NULL);
  emb_column_sort (&counting.costs, compare_costs, question == BY_FUNCTION ? &counting : NULL);
  return counting.costs;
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
