/* From an open profile to the function that matters, and to what changed. */
#include <glib-unix.h>

#include "app/emb-chips.h"
#include "app/emb-flame-graph.h"
#include "app/emb-inspector.h"
#include "app/emb-table-view.h"
#include "app/emb-tabs.h"
#include "support.h"
#include "window-driver.h"

#define SAMPLE_RECORD 9
#define PIPE_HEADER_SIZE 16

static const EmbSymbolOptions *
get_symbol_options (void)
{
  static EmbSymbolOptions options = { .skips_inlines = TRUE };

  options.sysroot = (char *) data_path ("sysroot");
  return &options;
}

static EmbWindow *
open_text (const char *text)
{
  return driver_open (write_scratch (text, strlen (text)), NULL);
}

static const EmbAnswer *
get_answer (EmbWindow *window)
{
  driver_settle (window);
  return emb_document_get_answer (emb_window_get_document (window));
}

static const char *
get_view (EmbWindow *window)
{
  driver_settle (window);
  return emb_tabs_get_kind (find_widget (window, EMB_TYPE_TABS))->name;
}

static void
click (EmbWindow *window, GType within, const char *pattern)
{
  driver_settle (window);
  driver_click_label (find_widget (window, within), pattern);
  driver_settle (window);
}

/* With the pointer where the menu is to open. */
static void
choose_from_menu (EmbWindow *window, const char *item)
{
  xdotool ("click 3");
  click (window, GTK_TYPE_WINDOW, item);
}

/* The rows on show, a line each, with the cells that people see. */
static char *
dup_rows (EmbWindow *window)
{
  EmbTableView *table = (driver_settle (window), find_widget (window, EMB_TYPE_TABLE_VIEW));
  const EmbSheet *sheet = emb_table_view_get_sheet (table);
  GString *text = g_string_new (NULL);

  for (guint32 i = 0; i < emb_table_view_get_order (table)->n_rows; i++)
    {
      for (guint column = 0; column < sheet->n_columns; column++)
        if (sheet->columns[column].title != NULL)
          {
            g_auto (EmbCell) cell =
                emb_sheet_get_label (sheet, emb_order_get_row (emb_table_view_get_order (table), i), column);

            g_string_append_printf (text, "%s|", cell.label);
          }
      g_string_append_c (text, '\n');
    }
  g_string_replace (text, "\u00a0", " ", 0);
  return g_string_free (text, FALSE);
}

#define assert_rows(window, pattern)                                                                         \
  do                                                                                                         \
    {                                                                                                        \
      g_autofree char *rows = dup_rows (window);                                                             \
      if (!g_pattern_match_simple (pattern, rows))                                                           \
        g_assert_cmpstr (rows, ==, pattern);                                                                 \
    }                                                                                                        \
  while (0)

static guint32
find_flame (const EmbFlames *flames, const char *name)
{
  for (guint32 i = 0; i < flames->tree->n_nodes; i++)
    if (g_strcmp0 (emb_call_tree_get (flames->tree, i).label, name) == 0)
      return i;
  g_assert_not_reached ();
}

static void
point_at_flame (EmbWindow *window, const char *name)
{
  EmbFlameGraph *graph = (driver_settle (window), find_widget (window, EMB_TYPE_FLAME_GRAPH));
  EmbFlames flames = emb_flame_graph_get_flames (graph);
  cairo_rectangle_t box;

  g_assert_true (emb_flames_get_box (&flames, find_flame (&flames, name), &box));
  driver_point (graph, box.x + box.width / 2, box.y + box.height / 2);
}

static void
test_filters (void)
{
  EmbWindow *window = open_text ("main;walk;walk;visit;leaf 50\nmain;walk;leaf 30\nmain;other 20\n");

  g_assert_cmpstr (get_view (window), ==, "flames");
  point_at_flame (window, "walk");
  choose_from_menu (window, "Focus on This Function");
  g_assert_cmpuint (get_answer (window)->total.period, ==, 80);

  click (window, EMB_TYPE_TABS, "Functions");
  assert_rows (window, "leaf|80|100%|80|*\nwalk|0|*|80|*\nvisit|0|*|50|*\n");
  click (window, EMB_TYPE_TABLE_VIEW, "leaf");
  g_assert_nonnull (find_label (find_widget (window, EMB_TYPE_INSPECTOR), "visit"));
  choose_from_menu (window, "Merge Into Its Callers");
  assert_rows (window, "visit|50|*\nwalk|30|*\n");

  xdotool ("key alt+3");
  assert_rows (window, "walk|80|100%|30|80||\nwalk|50|*\nvisit|50|*\n");
  click (window, EMB_TYPE_TABLE_VIEW, "walk");
  choose_from_menu (window, "Collapse Its Recursion");
  assert_rows (window, "walk|80|100%|30|80||\nvisit|50|62.5%|50|50||\n");

  /* A chip in the middle goes, and the history brings it back. */
  click (window, EMB_TYPE_CHIPS, "Merged: leaf");
  click (window, EMB_TYPE_TABS, "Bottom Up");
  assert_rows (window, "leaf|80|100%|80||\n");
  xdotool ("key alt+Left");
  assert_rows (window, "visit|50|62.5%|50||\nwalk|30|37.5%|30||\n");

  click (window, EMB_TYPE_TABLE_VIEW, "visit");
  click (window, EMB_TYPE_INSPECTOR, "Filter…");
  click (window, GTK_TYPE_WINDOW, "Drop Stacks With It");
  assert_rows (window, "walk|30|100%|30||\n");
  driver_close (window);
}

static void
test_groups_and_events (void)
{
  EmbWindow *window = driver_open (data_path ("two-events.data"), get_symbol_options ());
  GtkDropDown *grouping;

  click (window, EMB_TYPE_TABS, "Functions");
  click (window, EMB_TYPE_TABS, "All Events");
  assert_rows (window, "*\ntouch_pages|2.00 ms|76.2 ms|*|demo|\n*");
  g_assert_nonnull (find_label (window, "Self page-faults"));
  click (window, EMB_TYPE_TABS, "All Events");

  grouping = find_widget (find_widget (window, EMB_TYPE_TABS), GTK_TYPE_DROP_DOWN);
  gtk_drop_down_set_selected (grouping, 3);
  assert_rows (window, "demo (585)|*\ndemo-child (590)|*\n");
  click (window, EMB_TYPE_TABLE_VIEW, "demo-child (590)");
  xdotool ("key Right");
  assert_rows (window, "*demo-child (590)|*\nchild_hot|30.1 ms|4.7%|*");
  choose_from_menu (window, "Select Only This Process");
  assert_rows (window, "demo-child (590)|*|100%|*\nchild_hot|30.1 ms|*");
  click (window, EMB_TYPE_CHIPS, "Process demo-child (590)");
  g_assert_cmpuint (get_answer (window)->total.n_samples, ==, 321);

  gtk_drop_down_set_selected (grouping, 1);
  assert_rows (window, "/opt/demo/bin/demo|261 ms|*");
  driver_close (window);
}

static void
test_to_the_source (void)
{
  EmbWindow *window = driver_open (data_path ("fp.data"), get_symbol_options ());
  const EmbSubject *subject = emb_document_get_subject (emb_window_get_document (window));
  const EmbFunction *functions = get_answer (window)->question.model->names.functions.at;
  GtkWidget *row = find_label (find_widget (window, EMB_TYPE_INSPECTOR), "hot_60");

  /* On a busy machine, two clicks may lie far apart. */
  g_object_set (gtk_settings_get_default (), "gtk-double-click-time", 5000, NULL);
  driver_point (row, 10, 5);
  xdotool ("click --repeat 2 --delay 50 1");
  g_assert_cmpstr (get_view (window), ==, "source");
  g_assert_cmpstr (functions[subject->function].label, ==, "hot_60");
  gtk_settings_reset_property (gtk_settings_get_default (), "gtk-double-click-time");

  click (window, EMB_TYPE_TABS, "Functions");
  click (window, EMB_TYPE_TABLE_VIEW, "plugin_hot");
  xdotool ("key Return");
  g_assert_cmpstr (get_view (window), ==, "source");
  g_assert_cmpstr (functions[subject->function].label, ==, "plugin_hot");

  click (window, EMB_TYPE_TABS, "Flame Graph");
  point_at_flame (window, "child_hot");
  choose_from_menu (window, "Copy Name");
  g_assert_cmpstr (functions[subject->function].label, ==, "child_hot");
  click (window, EMB_TYPE_INSPECTOR, "Show Source");
  g_assert_cmpstr (get_view (window), ==, "source");
  driver_close (window);
}

static void
test_compare_files (void)
{
  g_autoptr (EmbModel) before = load_text ("main;parse.isra.0 6000\nmain;check 3000\nmain;old 400\n");
  EmbWindow *window = open_text ("main;parse 1500\nmain;check 3050\n");
  EmbFlames flames;

  emb_document_set_baseline (emb_window_get_document (window), before, "<b>before");
  g_assert_cmpstr (get_view (window), ==, "compare");
  assert_rows (
      window,
      "parse|6000|1500|−4500|−75.0%|better|*\nold|400|0|−400|gone|better|*\ncheck|3000|3050|+50|+1.7%|noise|*\nmain|*");
  g_assert_nonnull (find_label (window, "2 significant changes*9400 → 4550 (−51.6%)"));

  click (window, EMB_TYPE_TABS, "Flames");
  point_at_flame (window, "old");
  wait_until (find_label (window, "old*Total 400 → 0 (gone)*Better*") != NULL);
  flames = emb_flame_graph_get_flames (find_widget (window, EMB_TYPE_FLAME_GRAPH));
  g_assert_cmpint (flames.verdicts[find_flame (&flames, "check")], ==, EMB_VERDICT_NOISE);
  g_assert_cmpint (flames.verdicts[find_flame (&flames, "main")], ==, EMB_VERDICT_BETTER_WITHIN);
  point_at_flame (window, "parse");
  choose_from_menu (window, "Drop Stacks With It");
  g_assert_nonnull (find_label (window, "1 significant change*3400 → 3050*"));
  xdotool ("key alt+Left");

  click (window, EMB_TYPE_TABS, "Table");
  click (window, EMB_TYPE_TABS, "Shares");
  assert_rows (window, "check|31.9%|67.0%|+35.1%|*");
  click (window, EMB_TYPE_CHIPS, "Baseline: <b>before");
  g_assert_nonnull (find_label (window, "See What Changed"));
  driver_close (window);
}

static void
test_compare_ranges (void)
{
  EmbWindow *window = driver_open (data_path ("fp.data"), get_symbol_options ());
  EmbDocument *document = emb_window_get_document (window);
  const EmbModel *model = get_answer (window)->question.model;
  guint64 middle_ns = (model->start_ns + model->end_ns) / 2, n_before;
  const EmbComparison *comparison;

  emb_document_select_range (document, model->start_ns, middle_ns, FALSE);
  n_before = get_answer (window)->total.n_samples;
  click (window, EMB_TYPE_TABS, "Compare");
  click (window, EMB_TYPE_TABS, "Use Selection as Baseline");
  g_assert_nonnull (find_label (window, "Now Select the Other Part"));

  emb_document_select_range (document, middle_ns, EMB_NO_TIME, FALSE);
  driver_settle (window);
  comparison = emb_table_view_get_sheet (find_widget (window, EMB_TYPE_TABLE_VIEW))->data;
  g_assert_cmpuint (comparison->whole.of[EMB_BEFORE].n_samples, ==, n_before);
  g_assert_cmpuint (comparison->whole.of[EMB_AFTER].n_samples, ==, 1536 - n_before);
  g_assert_cmpuint (comparison->n_significant, >, 0);
  driver_close (window);
}

static void
test_compare_counters (void)
{
  g_autoptr (EmbModel) before = load_model (data_path ("stat-plain.data"));
  EmbWindow *window = driver_open (data_path ("stat-interval-per-cpu.data"), NULL);

  g_assert_cmpstr (get_view (window), ==, "counters");
  g_assert_null (find_label (window, "Functions"));
  emb_document_set_baseline (emb_window_get_document (window), before, "before");
  assert_rows (window, "*page-faults|1462|2750|+1288|+88.1%|rose|\n*");
  driver_close (window);
}

/* Sends a piped recording's records from @offset on, until @n_samples are sent. Returns where it stopped. */
static gsize
send_samples (int fd, GBytes *recording, gsize offset, guint n_samples)
{
  static const guint8 two_rounds[16] = { 68, 0, 0, 0, 0, 0, 8, 0, 68, 0, 0, 0, 0, 0, 8, 0 };
  gsize size, end = MAX (offset, PIPE_HEADER_SIZE);
  const guint8 *bytes = g_bytes_get_data (recording, &size);

  for (; end < size && n_samples > 0; end += bytes[end + 6] | bytes[end + 7] << 8)
    n_samples -= bytes[end] == SAMPLE_RECORD;
  g_assert_cmpint (write (fd, bytes + offset, end - offset), ==, end - offset);
  g_assert_cmpint (write (fd, two_rounds, sizeof two_rounds), ==, sizeof two_rounds);
  return end;
}

static void
test_stream_keeps_the_view (void)
{
  g_autoptr (GFile) file = g_file_new_for_path (data_path ("pipe.data"));
  g_autoptr (GBytes) recording = g_file_load_bytes (file, NULL, NULL, NULL);
  EmbWindow *window = driver_open (NULL, get_symbol_options ());
  g_autofree char *path = NULL;
  EmbTableView *table;
  const EmbCallTree *tree;
  guint32 selected;
  const char *name;
  gsize offset;
  int fds[2];

  g_assert_true (g_unix_open_pipe (fds, FD_CLOEXEC, NULL));
  path = g_strdup_printf ("/dev/fd/%d", fds[0]);
  emb_window_open (window, path);
  offset = send_samples (fds[1], recording, 0, 100);
  wait_until (find_label (window, "*100 samples*") != NULL);
  click (window, EMB_TYPE_TABS, "Call Tree");
  click (window, EMB_TYPE_TABS, "Bottom Up");
  click (window, EMB_TYPE_TABLE_VIEW, "child_hot");
  xdotool ("key Right Down");
  driver_settle (window);
  table = find_widget (window, EMB_TYPE_TABLE_VIEW);
  tree = emb_table_view_get_sheet (table)->data;
  selected = emb_table_view_get_selected (table) + 1;
  g_assert_cmpuint (emb_call_tree_get (tree, selected).depth, ==, 2);
  name = emb_call_tree_get (tree, selected).label;

  send_samples (fds[1], recording, offset, G_MAXUINT);
  close (fds[1]);
  wait_until (find_label (window, "*248 samples*") != NULL);
  g_assert_cmpstr (get_view (window), ==, "call-tree");
  tree = emb_table_view_get_sheet (table)->data;
  g_assert_cmpuint (tree->total.n_samples, ==, 248);
  g_assert_cmpstr (emb_call_tree_get (tree, emb_table_view_get_selected (table) + 1).label, ==, name);
  close (fds[0]);
  driver_close (window);
}

/* As in a live recording, where the first rows may all be of a lesser event. */
static void
test_tabs_and_event_come_late (void)
{
  static const char switches[] = "app 1 1.000000: 1 context-switches:\n\t10 schedule+0x1 (/app)\n\n";
  g_autofree char *both =
      g_strconcat (switches, "app 1 1.500000: 1000 cpu-clock:\n\t20 work+0x1 (/app)\n\n", NULL);
  g_autoptr (EmbModel) early = load_text (switches);
  g_autoptr (EmbModel) late = load_text (both);
  EmbWindow *window = driver_open (data_path ("no-samples.data"), NULL);

  g_assert_null (find_label (window, "Flame Graph"));
  emb_document_set_model (emb_window_get_document (window), early);
  g_assert_cmpstr (get_view (window), ==, "flames");
  g_assert_cmpstr (emb_answer_get_type (get_answer (window))->name, ==, "context-switches");
  emb_document_set_model (emb_window_get_document (window), late);
  g_assert_cmpstr (emb_answer_get_type (get_answer (window))->name, ==, "cpu-clock");
  driver_close (window);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  driver_start ();
  g_test_add_func ("/find/filters", test_filters);
  g_test_add_func ("/find/groups-and-events", test_groups_and_events);
  g_test_add_func ("/find/compare/files", test_compare_files);
  g_test_add_func ("/find/compare/ranges", test_compare_ranges);
  g_test_add_func ("/find/compare/counters", test_compare_counters);
  g_test_add_func ("/find/stream/keeps-the-view", test_stream_keeps_the_view);
  g_test_add_func ("/find/stream/late-event", test_tabs_and_event_come_late);
  g_test_add_func ("/find/to-the-source", test_to_the_source);
  return g_test_run ();
}
