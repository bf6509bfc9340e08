#include "export/emb-sheet-order.h"

EmbArrangement
emb_arrangement_copy (const EmbArrangement *self)
{
  EmbArrangement copy = *self;

  copy.search = g_strdup (self->search);
  if (self->branches.slots != NULL)
    copy.branches.slots = g_memdup2 (self->branches.slots, (self->branches.mask + 1) * sizeof (EmbMapSlot));
  return copy;
}

void
emb_arrangement_clear (EmbArrangement *self)
{
  g_clear_pointer (&self->search, g_free);
  emb_map_clear (&self->branches);
}

void
emb_order_clear (EmbOrder *self)
{
  emb_column_clear (&self->rows);
  self->n_rows = 0;
}

guint32
emb_order_get_row (const EmbOrder *self, guint32 position)
{
  return position >= self->n_rows ? EMB_NO_ROW : self->rows.len > 0 ? self->rows.at[position] : position;
}

static guint64
extend_key (const EmbSheet *sheet, guint64 parent_key, guint32 row)
{
  return emb_mix (parent_key + 1) ^ emb_sheet_get_id (sheet, row);
}

guint64
emb_sheet_get_key (const EmbSheet *sheet, guint32 row)
{
  EmbColumn32 lineage = { 0 };
  guint64 key = 0;

  for (; row != EMB_NO_ROW; row = emb_sheet_get_parent (sheet, row))
    emb_column_append (&lineage, row);
  while (lineage.len > 0)
    key = extend_key (sheet, key, lineage.at[--lineage.len]);
  emb_column_clear (&lineage);
  return key;
}

guint32
emb_order_find (const EmbOrder *self, const EmbSheet *sheet, guint64 id, guint64 key, guint32 guess)
{
  guint32 first = guess < self->n_rows ? guess : 0;

  for (guint64 i = 0; i < self->n_rows; i++)
    {
      guint32 position = (guint32) ((first + i) % self->n_rows);
      guint32 row = emb_order_get_row (self, position);

      if (emb_sheet_get_id (sheet, row) == id && emb_sheet_get_key (sheet, row) == key)
        return position;
    }
  return EMB_NO_ROW;
}

typedef struct
{
  EmbCellKind kind;
  guint32 row;
  union
  {
    const char *text;
    gint64 integer;
    guint64 natural;
    double real;
  };
} SortKey;

static double
get_real (const SortKey *key)
{
  return key->kind == EMB_CELL_INT    ? (double) key->integer
         : key->kind == EMB_CELL_UINT ? (double) key->natural
                                      : key->real;
}

/* Empty cells come last in both directions. */
static gint
compare (gconstpointer first, gconstpointer second, gpointer is_descending)
{
  const SortKey *a = is_descending != NULL ? second : first;
  const SortKey *b = is_descending != NULL ? first : second;

  if (a->kind == EMB_CELL_EMPTY || b->kind == EMB_CELL_EMPTY)
    return EMB_COMPARE (((const SortKey *) second)->kind, ((const SortKey *) first)->kind);
  if (a->kind < EMB_CELL_INT && b->kind < EMB_CELL_INT)
    return g_ascii_strcasecmp (a->text, b->text);
  if (a->kind < EMB_CELL_INT || b->kind < EMB_CELL_INT)
    return EMB_COMPARE (a->kind, b->kind);
  if (a->kind == EMB_CELL_UINT && b->kind == EMB_CELL_UINT)
    return EMB_COMPARE (a->natural, b->natural);
  return EMB_COMPARE (get_real (a), get_real (b));
}

static void
sort_rows (const EmbSheet *sheet, const EmbArrangement *arrangement, EmbColumn32 *rows)
{
  g_autoptr (GPtrArray) texts = NULL;
  EMB_COLUMN (SortKey) keys = { 0 };

  if (arrangement->column >= sheet->n_columns || rows->len < 2)
    return;
  texts = g_ptr_array_new_with_free_func (g_free);
  for (gsize i = 0; i < rows->len; i++)
    {
      g_auto (EmbCell) cell = emb_sheet_get_value (sheet, rows->at[i], arrangement->column);

      emb_column_append (&keys, (SortKey){ cell.kind, rows->at[i], .natural = cell.natural });
      if (cell.owned_text != NULL)
        g_ptr_array_add (texts, g_steal_pointer (&cell.owned_text));
    }
  emb_column_sort (&keys, compare, GINT_TO_POINTER (arrangement->is_descending));
  for (gsize i = 0; i < keys.len; i++)
    rows->at[i] = keys.at[i].row;
  emb_column_clear (&keys);
}

static gboolean
matches (const EmbSheet *sheet, guint32 row, const GRegex *regex)
{
  gboolean is_found = FALSE;

  for (guint i = 0; i < sheet->n_columns && !is_found; i++)
    if (sheet->columns[i].title != NULL && sheet->columns[i].unit <= EMB_AS_ID)
      {
        g_auto (EmbCell) cell = emb_sheet_get_label (sheet, row, i);

        is_found = g_regex_match (regex, cell.label, 0, NULL);
      }
  return is_found;
}

enum
{
  IS_MATCH = 1,
  HAS_MATCH_BELOW = 2,
  HAS_MATCH_ABOVE = 4,
};

typedef struct
{
  const EmbSheet *sheet;
  const GRegex *regex;
  guint8 *found;
  EMB_COLUMN (gint8) verdicts; /* by kind: 1 or -1 once it has been tried */
} Search;

static void
search_row (guint32 row, guint32 above, guint32 kind, gpointer data)
{
  Search *self = data;
  guint8 *found = self->found;

  if (above != EMB_NO_ROW && (found[above] & (IS_MATCH | HAS_MATCH_ABOVE)) != 0)
    {
      found[row] = HAS_MATCH_ABOVE;
      return;
    }
  if (kind >= self->verdicts.len)
    emb_column_pad (&self->verdicts, kind + 1);
  if (kind == 0 || self->verdicts.at[kind] == 0)
    self->verdicts.at[kind] = matches (self->sheet, row, self->regex) ? 1 : -1;
  if (self->verdicts.at[kind] > 0)
    for (found[row] = IS_MATCH; above != EMB_NO_ROW && found[above] == 0;
         above = emb_sheet_get_parent (self->sheet, above))
      found[above] = HAS_MATCH_BELOW;
}

/* Returns those flags for each row, or NULL if nothing is searched for. */
static guint8 *
search (const EmbSheet *sheet, const char *text, GCancellable *cancellable)
{
  g_autofree char *pattern = text != NULL && text[0] != '\0' ? g_regex_escape_string (text, -1) : NULL;
  g_autoptr (GRegex) regex = pattern != NULL ? g_regex_new (pattern, G_REGEX_CASELESS, 0, NULL) : NULL;
  Search self = { sheet, regex };

  if (regex == NULL)
    return NULL;
  self.found = g_malloc0 (sheet->n_rows + 1);
  if (sheet->funcs->walk != NULL)
    sheet->funcs->walk (sheet->data, search_row, &self, cancellable);
  else
    for (guint32 row = 0; row < sheet->n_rows && !g_cancellable_is_cancelled (cancellable); row++)
      search_row (row, emb_sheet_get_parent (sheet, row), 0, &self);
  emb_column_clear (&self.verdicts);
  return self.found;
}

/* A row that is yet to be listed. */
typedef struct
{
  guint32 row;
  guint64 parent_key;
} Pending;

typedef struct
{
  const EmbSheet *sheet;
  const EmbArrangement *arrangement;
  const guint8 *found;
  EMB_COLUMN (Pending) pending; /* the last comes next */
  EmbColumn32 children;
} Unfolding;

static void
open_branch (Unfolding *self, guint32 row, guint64 key)
{
  EmbColumn32 *children = &self->children;
  gsize n_kept = 0;

  emb_sheet_list_children (self->sheet, row, children);
  for (gsize i = 0; i < children->len; i++)
    if (self->found == NULL || self->found[children->at[i]] != 0)
      children->at[n_kept++] = children->at[i];
  children->len = n_kept;
  sort_rows (self->sheet, self->arrangement, children);
  while (children->len > 0)
    emb_column_append (&self->pending, (Pending){ children->at[--children->len], key });
}

static void
arrange_tree (const EmbSheet *sheet, const EmbArrangement *arrangement, const guint8 *found,
              EmbColumn32 *rows, GCancellable *cancellable)
{
  Unfolding self = { sheet, arrangement, found };

  open_branch (&self, sheet->n_rows, 0);
  while (self.pending.len > 0 && !g_cancellable_is_cancelled (cancellable))
    {
      Pending next = self.pending.at[--self.pending.len];
      guint64 key = arrangement->opens_all ? 0 : extend_key (sheet, next.parent_key, next.row);
      EmbBranch branch = arrangement->opens_all ? EMB_BRANCH_OPEN : emb_map_get (&arrangement->branches, key);

      emb_column_append (rows, next.row);
      if (branch != 0 ? branch == EMB_BRANCH_OPEN : found != NULL && found[next.row] == HAS_MATCH_BELOW)
        open_branch (&self, next.row, key);
    }
  emb_column_clear (&self.pending);
  emb_column_clear (&self.children);
}

EmbOrder
emb_sheet_arrange (const EmbSheet *sheet, const EmbArrangement *arrangement, GCancellable *cancellable)
{
  g_autofree guint8 *found = search (sheet, arrangement->search, cancellable);
  EmbOrder order = { sheet->n_rows };

  if (sheet->funcs->get_parent != NULL)
    arrange_tree (sheet, arrangement, found, &order.rows, cancellable);
  else if (found == NULL && arrangement->column >= sheet->n_columns)
    return order;
  else
    {
      for (guint32 row = 0; row < sheet->n_rows; row++)
        if (found == NULL || found[row] != 0)
          emb_column_append (&order.rows, row);
      sort_rows (sheet, arrangement, &order.rows);
    }
  order.n_rows = (guint32) order.rows.len;
  return order;
}
