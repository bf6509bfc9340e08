#include "export/emb-call-tree-sheet.h"

#include "base/emb-map.h"
#include "export/emb-cost-cells.h"

enum
{
  TREE_NAME,
  TREE_TOTAL,
  TREE_TOTAL_SHARE,
  TREE_SELF,
  TREE_SAMPLES,
  TREE_BINARY,
  TREE_DEPTH,
};

/* A row is its node's number less one, which makes the root no row. */
G_STATIC_ASSERT (EMB_NO_ROW == (guint32) -1);

static void
get_tree_cell (gpointer data, guint32 row, guint column, EmbCell *cell)
{
  const EmbCallTree *tree = data;
  const EmbModel *model = tree->model;
  EmbCallNode node = emb_call_tree_measure (tree, row + 1);
  guint64 period = column >= TREE_SELF ? node.self.period : node.total.period;

  if (column == TREE_NAME || column == TREE_BINARY)
    emb_call_tree_name (tree, &node);

  if (column == TREE_NAME && node.function != 0)
    emb_cell_set_function (cell, model, node.function);
  else if (column == TREE_NAME)
    emb_cell_set_text (cell, node.label);
  else if (column == TREE_TOTAL || column == TREE_SELF)
    emb_cell_set_cost (cell, period);
  else if (column == TREE_TOTAL_SHARE)
    emb_cell_set_cost_share (cell, period, tree->total.period);
  else if (column == TREE_SAMPLES)
    emb_cell_set_cost (cell, node.total.n_samples);
  else if (column == TREE_DEPTH)
    emb_cell_set_uint (cell, node.depth - 1);
  else
    {
      emb_cell_set_path (cell, model->binaries.at[model->names.functions.at[node.function].binary].path);
      if (node.function == 0 && cell->wants_label)
        cell->label = g_strdup (_ ("Thread name"));
    }
}

static guint64
get_tree_id (gpointer data, guint32 row)
{
  const EmbCallTree *tree = data;
  EmbCallNode node = emb_call_tree_get (tree, row + 1);

  return emb_pair (tree->is_inverted + 2 * (node.function == 0),
                   node.function != 0 ? node.function : g_str_hash (node.label));
}

static guint32
get_tree_parent (gpointer data, guint32 row)
{
  return emb_call_tree_get_parent (data, row + 1) - 1;
}

static guint32
get_tree_end (gpointer data, guint32 row)
{
  return emb_call_tree_get_end (data, row + 1) - 1;
}

typedef struct
{
  EmbRowVisitor visitor;
  gpointer data;
} Walk;

static void
visit_node (guint32 node, guint32 parent, guint32 function, gpointer data)
{
  const Walk *walk = data;

  walk->visitor (node - 1, parent - 1, function, walk->data);
}

static void
walk_tree (gpointer data, EmbRowVisitor visitor, gpointer visitor_data, GCancellable *cancellable)
{
  emb_call_tree_walk (data, visit_node, &(Walk){ visitor, visitor_data }, cancellable);
}

EmbSheet *
emb_call_tree_sheet_new (EmbCallTree *tree, const EmbEventType *type)
{
  static const EmbSheetFuncs funcs = { get_tree_cell, (GDestroyNotify) emb_call_tree_unref,
                                       get_tree_id,   get_tree_parent,
                                       get_tree_end,  walk_tree };
  EmbSheetUnit unit = emb_sheet_unit_for_type (type);
  gboolean is_inverted = tree->is_inverted;
  const EmbSheetColumn columns[] = {
    { "function", is_inverted ? N_ ("Function, and Its Callers") : N_ ("Function"), EMB_AS_TEXT,
      EMB_NAME_WIDTH, TRUE },
    { "total", is_inverted ? N_ ("Self") : N_ ("Total"), unit,
      .tip = is_inverted ? N_ ("Spent in the topmost function itself, when it was called this way")
                         : EMB_TOTAL_TIP },
    { NULL, is_inverted ? N_ ("Self %") : N_ ("Total %"), EMB_AS_SHARE },
    { "self", is_inverted ? NULL : N_ ("Self"), unit, .tip = EMB_SELF_TIP },
    { "samples", type != NULL && type->is_sampled ? N_ ("Samples") : N_ ("Count"), EMB_AS_EXACT, 8 },
    { "dso", N_ ("Binary"), EMB_AS_TEXT, EMB_BINARY_WIDTH },
    { "depth", NULL, EMB_AS_ID },
    { 0 },
  };

  return emb_sheet_new (columns, tree->n_nodes - 1, &funcs, emb_call_tree_ref (tree));
}
