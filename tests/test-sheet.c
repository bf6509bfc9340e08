#include "export/emb-sheet-order.h"

/*  0 main        9
 *  1   parse     2
 *  2     Token   -
 *  3   write     7
 *  4 idle        1 */
static const struct
{
  const char *name;
  guint32 parent;
  int cost;
} rows[] = { { "main", EMB_NO_ROW, 9 },
             { "parse", 0, 2 },
             { "Token", 1, -1 },
             { "write", 0, 7 },
             { "idle", EMB_NO_ROW, 1 } };

static void
get_cell (gpointer data, guint32 row, guint column, EmbCell *cell)
{
  if (column == 0)
    emb_cell_take_text (cell, g_strdup (rows[row].name));
  else if (rows[row].cost >= 0)
    emb_cell_set_uint (cell, (guint64) rows[row].cost * 1000);
}

static guint32
get_parent (gpointer data, guint32 row)
{
  return rows[row].parent;
}

static EmbSheet *
make_sheet (gboolean is_tree)
{
  static const EmbSheetFuncs flat = { get_cell }, tree = { get_cell, .get_parent = get_parent };
  static const EmbSheetColumn columns[] = { { "name", "Name", .expands = TRUE },
                                            { "ns", "Time", EMB_AS_DURATION },
                                            { 0 } };

  return emb_sheet_new (columns, G_N_ELEMENTS (rows), is_tree ? &tree : &flat, NULL);
}

static void
assert_order (const EmbSheet *sheet, EmbArrangement arrangement, const char *expected)
{
  g_auto (EmbOrder) order = emb_sheet_arrange (sheet, &arrangement, NULL);
  g_autoptr (GString) actual = g_string_new (NULL);

  for (guint32 i = 0; i < order.n_rows; i++)
    g_string_append_printf (actual, "%u", emb_order_get_row (&order, i));
  g_assert_cmpstr (actual->str, ==, expected);
}

static void
test_sort_and_search (void)
{
  g_autoptr (EmbSheet) sheet = make_sheet (FALSE);

  assert_order (sheet, (EmbArrangement){ EMB_NO_COLUMN }, "01234");
  assert_order (sheet, (EmbArrangement){ 0 }, "40123");
  assert_order (sheet, (EmbArrangement){ 1 }, "41302");
  assert_order (sheet, (EmbArrangement){ 1, TRUE }, "03142");
  assert_order (sheet, (EmbArrangement){ 1, TRUE, "t" }, "32");
  assert_order (sheet, (EmbArrangement){ 1, TRUE, "." }, "");
}

static void
test_tree (void)
{
  g_autoptr (EmbSheet) sheet = make_sheet (TRUE);
  g_auto (EmbArrangement) opened = { 1, TRUE };

  assert_order (sheet, opened, "04");
  emb_map_set (&opened.branches, emb_sheet_get_key (sheet, 0), EMB_BRANCH_OPEN);
  assert_order (sheet, opened, "0314");
  assert_order (sheet, (EmbArrangement){ EMB_NO_COLUMN, .search = "token" }, "012");
  assert_order (sheet, (EmbArrangement){ EMB_NO_COLUMN, .search = "parse", .opens_all = TRUE }, "012");
}

static void
test_write (void)
{
  static const char *const expected[] = {
    [EMB_TABLE_TEXT] = "Name        Time\nmain     9.00 µs\n  parse  2.00 µs\n",
    [EMB_TABLE_CSV] = "name,ns\nmain,9000\nparse,2000\n",
    [EMB_TABLE_JSONL] = "{\"name\":\"main\",\"ns\":9000}\n{\"name\":\"parse\",\"ns\":2000}\n",
  };
  g_autoptr (EmbSheet) sheet = make_sheet (TRUE);

  for (EmbTableFormat format = 0; format < G_N_ELEMENTS (expected); format++)
    {
      g_autofree char *text = NULL;
      size_t size;
      FILE *out = open_memstream (&text, &size);

      emb_sheet_write_rows (sheet, NULL, 2, format, out, NULL);
      fclose (out);
      g_assert_cmpstr (text, ==, expected[format]);
    }
}

static void
get_odd_cell (gpointer data, guint32 row, guint column, EmbCell *cell)
{
  if (column == 0)
    emb_cell_set_text (cell, row == 0 ? "a\033[1m" : "日本");
  else if (column == 1)
    emb_cell_set_int (cell, row == 0 ? -1500 : 20);
  else if (row == 0)
    cell->label = g_strdup ("b\nc");
}

static void
test_text_is_escaped_and_aligned (void)
{
  static const EmbSheetFuncs funcs = { get_odd_cell };
  static const EmbSheetColumn columns[] = {
    { "name", "Name" }, { "ns", "Time", EMB_AS_DURATION }, { "note", "Note" }, { 0 }
  };
  g_autoptr (EmbSheet) sheet = emb_sheet_new (columns, 2, &funcs, NULL);
  g_autofree char *text = NULL;
  size_t size;
  FILE *out = open_memstream (&text, &size);

  emb_sheet_write (sheet, EMB_TABLE_TEXT, out);
  fclose (out);
  g_assert_cmpstr (text, ==,
                   "Name          Time  Note\n"
                   "a\\x1b[1m  −1.50 µs  b\\x0ac\n"
                   "日本         20 ns\n");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/sheet/sort-and-search", test_sort_and_search);
  g_test_add_func ("/sheet/tree", test_tree);
  g_test_add_func ("/sheet/write", test_write);
  g_test_add_func ("/sheet/text-is-escaped-and-aligned", test_text_is_escaped_and_aligned);
  return g_test_run ();
}
