#include <glib-unix.h>
#include <glib/gstdio.h>
#include <utime.h>

#include "app/emb-canvas.h"
#include "app/emb-listing-view.h"
#include "app/emb-table-grid.h"
#include "app/emb-table-view.h"
#include "support.h"
#include "window-driver.h"

#define N_LINES 2000

static char *
dup_scratch_path (const char *name)
{
  return g_build_filename (g_get_user_cache_dir (), name, NULL);
}

/* Stands in for demo.c. Each line says which it is. */
static char *
dup_source_text (void)
{
  GString *text = g_string_new ("\xef\xbb\xbf");

  for (guint line = 1; line <= N_LINES; line++)
    g_string_append_printf (text, "int line_%u; /* <b>&amp; */\r\n", line);
  return g_string_free (text, FALSE);
}

static char *
write_source (const char *name)
{
  char *path = dup_scratch_path (name);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *text = dup_source_text ();

  g_mkdir_with_parents (folder, 0700);
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
  g_utime (path, &(struct utimbuf){ 1, 1 });
  return path;
}

/* @root may hold the sources. */
static EmbWindow *
open_demo (const char *root)
{
  g_autofree char *sysroot = dup_scratch_path (root);

  return driver_open (
      data_path ("fp.data"),
      &(EmbSymbolOptions){ sysroot,
                           .files = (char *[]){ (char *) data_path ("sysroot/opt/demo/bin/demo"), NULL } });
}

static const EmbListingRow *
get_row (EmbWindow *window)
{
  driver_settle (window);
  wait_until (find_widget (window, EMB_TYPE_LISTING_VIEW) != NULL);
  driver_settle (window);
  return emb_listing_view_get_row (find_widget (window, EMB_TYPE_LISTING_VIEW));
}

static const EmbListing *
get_listing (EmbWindow *window)
{
  get_row (window);
  return emb_listing_view_get_listing (find_widget (window, EMB_TYPE_LISTING_VIEW));
}

static gboolean
is_cursor_in_sight (GtkTextView *view)
{
  GdkRectangle visible, cursor;

  gtk_text_view_get_visible_rect (view, &visible);
  gtk_text_view_get_cursor_locations (view, NULL, &cursor, NULL);
  return cursor.y >= visible.y && cursor.y + cursor.height <= visible.y + visible.height;
}

static void
assert_at_hottest_line (EmbWindow *window)
{
  const EmbListingRow *row = get_row (window);
  const EmbAnswer *answer = emb_document_get_answer (emb_window_get_document (window));
  const EmbModel *model = answer->question.model;
  g_auto (EmbTally) lines = emb_tally (model, &answer->question.selection, EMB_GROUP_BY_LINE, FALSE, NULL);
  GtkTextView *view = find_widget (window, GTK_TYPE_TEXT_VIEW);
  g_autofree char *expected = NULL;

  emb_tally_sort (&lines);
  expected = g_strdup_printf ("int line_%u; /* <b>&amp; */", model->names.lines.at[lines.at[0].group].line);

  g_assert_cmpstr (row->text, ==, expected);
  g_assert_cmpuint (row->cost->self.period, ==, lines.at[0].weight.period);
  g_assert_cmpint (gtk_text_buffer_get_line_count (gtk_text_view_get_buffer (view)), ==, N_LINES);
  wait_until (is_cursor_in_sight (view));
}

static GtkWidget *
show_functions (EmbWindow *window)
{
  driver_click_label (window, "Functions");
  wait_until (find_widget (window, EMB_TYPE_TABLE_VIEW) != NULL);
  return find_widget (window, EMB_TYPE_TABLE_VIEW);
}

static void
test_hottest_line_in_three_actions (void)
{
  g_autofree char *source = write_source ("root/opt/demo/src/demo.c");
  EmbWindow *window = open_demo ("root");

  driver_click_label (show_functions (window), "mix");
  xdotool ("key Return");
  assert_at_hottest_line (window);
  g_assert_null (find_label (window, "*newer than the binary*"));
  g_assert_cmpuint (driver_count_pixels (find_widget (window, EMB_TYPE_LISTING_VIEW),
                                         emb_theme_get_color ((EmbTheme){ 0 }, EMB_INK_PROGRAM)),
                    >, 100);
  driver_close (window);
}

static void
test_assembly_and_keys (void)
{
  g_autofree char *source = write_source ("root/opt/demo/src/demo.c");
  EmbWindow *window = open_demo ("root");
  const EmbListing *listing;
  guint64 period, sum = 0;
  guint32 line;

  driver_click_label (window, "Source");
  assert_at_hottest_line (window);
  line = get_row (window)->line;
  xdotool ("key a");
  g_assert_cmpuint (get_row (window)->instruction->own_line, ==, line);
  period = get_row (window)->cost->self.period;
  xdotool ("key n");
  g_assert_cmpuint (get_row (window)->cost->self.period, <, period);
  xdotool ("key p");
  g_assert_cmpuint (get_row (window)->cost->self.period, ==, period);

  listing = get_listing (window);
  g_assert_cmpuint (listing->n_lanes, >, 0);
  for (gsize i = 0; i < listing->rows.len; i++)
    sum += listing->rows.at[i].cost != NULL ? listing->rows.at[i].cost->self.period : 0;
  g_assert_cmpuint (sum, ==,
                    emb_document_get_answer (emb_window_get_document (window))->functions.at[0].self.period);

  driver_click_label (window, "Lines");
  wait_until (!get_listing (window)->is_assembly);
  xdotool ("key ctrl+f sleep 0.3 type line_1500");
  wait_until (get_row (window)->line == 1500
              && is_cursor_in_sight (find_widget (window, GTK_TYPE_TEXT_VIEW)));
  driver_close (window);
}

static void
test_enter_opens_the_callee (void)
{
  g_autofree char *source = write_source ("root/opt/demo/src/demo.c");
  EmbWindow *window = open_demo ("root");
  EmbDocument *document = emb_window_get_document (window);
  const EmbNames *names = &emb_document_get_answer (document)->question.model->names;
  guint32 caller = 1;

  while (!g_str_equal (names->functions.at[caller].label, "round_of_work"))
    caller++;
  emb_document_open_function (document, caller);
  g_assert_cmpstr (names->functions.at[get_row (window)->cost->callee].label, ==, "hot_60");
  xdotool ("key Return");
  g_assert_cmpstr (names->functions.at[get_listing (window)->annotation->function].label, ==, "hot_60");
  driver_close (window);
}

static gboolean
serve (GThreadedSocketService *service, GSocketConnection *connection, GObject *unused, gpointer n_requests)
{
  g_autofree char *text = dup_source_text ();
  char request[4096] = { 0 };

  g_input_stream_read (g_io_stream_get_input_stream (G_IO_STREAM (connection)), request, sizeof request - 1,
                       NULL, NULL);
  g_atomic_int_inc ((gint *) n_requests);
  g_output_stream_printf (g_io_stream_get_output_stream (G_IO_STREAM (connection)), NULL, NULL, NULL,
                          "HTTP/1.0 %d X\r\nContent-Length: %zu\r\n\r\n%s",
                          strstr (request, "demo.c") != NULL ? 200 : 404, strlen (text), text);
  return TRUE;
}

static void
test_download_asks_first (void)
{
  static gint n_requests;
  g_autoptr (GSocketService) server = g_threaded_socket_service_new (1);
  g_autoptr (GSocketAddress) loopback = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GInetSocketAddress) bound = NULL;
  g_autofree char *url = NULL;
  EmbWindow *window;

  g_socket_listener_add_address (G_SOCKET_LISTENER (server), loopback, G_SOCKET_TYPE_STREAM,
                                 G_SOCKET_PROTOCOL_TCP, NULL, (GSocketAddress **) &bound, NULL);
  g_signal_connect (server, "run", G_CALLBACK (serve), &n_requests);
  url = g_strdup_printf ("http://127.0.0.1:%u", g_inet_socket_address_get_port (bound));
  g_setenv ("DEBUGINFOD_URLS", url, TRUE);
  g_setenv ("no_proxy", "127.0.0.1", TRUE);

  window = open_demo ("empty");
  driver_click_label (window, "Source");
  driver_click_label (window, "Download…");
  wait_until (find_dialog (ADW_TYPE_MESSAGE_DIALOG) != NULL);
  g_assert_cmpint (g_atomic_int_get (&n_requests), ==, 0);
  driver_click_label (find_dialog (ADW_TYPE_MESSAGE_DIALOG), "Download");
  wait_until (find_label (window, "*was not found*") == NULL);
  assert_at_hottest_line (window);
  g_socket_service_stop (server);
  g_setenv ("DEBUGINFOD_URLS", "", TRUE);
  driver_close (window);
}

/* What is located holds for later windows, so this comes after the other tests of missing sources. */
static void
test_locate (void)
{
  g_autofree char *source = write_source ("moved/src/demo.c");
  EmbWindow *window = open_demo ("empty");

  g_utime (source, NULL);
  driver_click_label (window, "Source");
  g_assert_true (get_listing (window)->is_assembly);
  g_assert_nonnull (find_label (window, "The source file /opt/demo/src/demo.c was not found."));
  driver_click_label (window, "Locate…");
  driver_choose_file (source);
  wait_until (find_label (window, "demo.c is newer than the binary*") != NULL);
  assert_at_hottest_line (window);
  driver_close (window);
}

/* Picks the item of the Export menu, and returns the file. */
static char *export(EmbWindow *window, const char *item, const char *name)
{
  char *path = dup_scratch_path (name);

  g_mkdir_with_parents (g_get_user_cache_dir (), 0700);
  driver_settle (window);
  /* Without a window manager, a menu may fail to open right after a change of focus. */
  wait_until ((xdotool ("windowfocus --sync %lu sleep 0.1 key ctrl+e sleep 0.3", driver_get_id (window)),
               find_label (window, item) != NULL));
  driver_click_label (window, item);
  driver_choose_file (path);
  wait_until (g_file_test (path, G_FILE_TEST_EXISTS) && find_widget (window, GTK_TYPE_SPINNER) == NULL);
  return path;
}

static char *
export_text (EmbWindow *window, const char *item, const char *name)
{
  g_autofree char *path = export(window, item, name);
  char *text;

  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  return text;
}

static void
assert_picture (char *path, gpointer widget)
{
  g_autoptr (GdkPixbuf) picture = gdk_pixbuf_new_from_file (path, NULL);
  guint n_colorful = 0;

  g_assert_nonnull (picture);
  if (widget != NULL)
    g_assert_cmpint (gdk_pixbuf_get_width (picture), ==, gtk_widget_get_width (widget));
  for (gsize i = 0; i + 4 < gdk_pixbuf_get_byte_length (picture); i += gdk_pixbuf_get_n_channels (picture))
    n_colorful += ABS (gdk_pixbuf_read_pixels (picture)[i] - gdk_pixbuf_read_pixels (picture)[i + 2]) > 60;
  g_assert_cmpuint (n_colorful, >, 1000);
  g_free (path);
}

static void
test_export_views (void)
{
  EmbWindow *window = open_demo ("empty");
  g_autofree char *svg = export_text (window, "This View as SVG…", "flames.svg");
  g_autofree char *svg_path = dup_scratch_path ("flames.svg");
  g_autofree char *csv = NULL;
  g_auto (GStrv) lines = NULL;
  GtkWidget *table;

  g_assert_nonnull (strstr (svg, "<title>mix\n"));
  assert_picture (g_steal_pointer (&svg_path), NULL);
  assert_picture (export(window, "This View as PNG…", "flames.png"), NULL);
  assert_picture (export(window, "Timeline as SVG…", "timeline.svg"), find_widget (window, EMB_TYPE_CANVAS));

  table = show_functions (window);
  xdotool ("windowfocus --sync %lu key ctrl+f sleep 0.3 type hot_6", driver_get_id (window));
  wait_until (emb_table_view_get_order (EMB_TABLE_VIEW (table))->n_rows == 1);
  csv = export_text (window, "Table as CSV…", "functions.csv");
  lines = g_strsplit (g_strchomp (csv), "\n", -1);
  g_assert_cmpuint (g_strv_length (lines), ==, 2);
  g_assert_nonnull (strstr (lines[1], "hot_60"));
  driver_close (window);
}

static void
test_save_a_selection_of_a_pipe (void)
{
  EmbWindow *window = driver_open (NULL, NULL);
  g_autoptr (EmbModel) saved = NULL;
  g_autofree char *bytes = NULL;
  g_autofree char *input = NULL;
  g_autofree char *output = NULL;
  const EmbModel *model;
  int fds[2];
  gsize size;

  g_assert_true (g_unix_open_pipe (fds, FD_CLOEXEC, NULL)
                 && g_file_get_contents (data_path ("pipe.data"), &bytes, &size, NULL));
  g_assert_cmpint (write (fds[1], bytes, size), ==, size);
  input = g_strdup_printf ("/dev/fd/%d", fds[0]);
  emb_window_open (window, input);
  driver_settle (window);
  close (fds[1]);
  wait_until (find_label (window, "*248 samples*") != NULL);
  close (fds[0]);

  model = emb_document_get_answer (emb_window_get_document (window))->question.model;
  emb_document_select_range (emb_window_get_document (window), emb_rows_get_time (&model->rows, 100),
                             emb_rows_get_time (&model->rows, 150), FALSE);
  output = export(window, "Selection as perf.data…", "part.data");
  saved = load_model (output);
  g_assert_cmpuint (saved->n_samples, ==, 50);
  g_assert_cmpuint (saved->start_ns, ==,
                    emb_document_get_selection (emb_window_get_document (window))->start_ns);
  driver_close (window);
}

/* Row n stands for the number n + `data`, and costs less the greater that is. */
static guint64
get_id (gpointer data, guint32 row)
{
  return row + GPOINTER_TO_UINT (data);
}

static void
get_cell (gpointer data, guint32 row, guint column, EmbCell *cell)
{
  emb_cell_set_uint (cell, column == 0 ? get_id (data, row) : 100000000 - get_id (data, row));
}

static void
set_numbers (EmbTableView *table, guint first, guint32 n_rows)
{
  static const EmbSheetFuncs funcs = { get_cell, NULL, get_id };
  static const EmbSheetColumn columns[] = { { "id", "Number", EMB_AS_ID },
                                            { "cost", "Cost", EMB_AS_COUNT },
                                            { 0 } };
  g_autoptr (EmbSheet) sheet = emb_sheet_new (columns, n_rows, &funcs, GUINT_TO_POINTER (first));

  emb_table_view_set_sheet (table, sheet);
  wait_until (!emb_table_view_is_busy (table));
}

static void
test_table_keeps_its_place (void)
{
  EmbTableView *table = EMB_TABLE_VIEW (emb_table_view_new ("Numbers"));
  GtkWidget *window =
      g_object_new (GTK_TYPE_WINDOW, "child", table, "default-width", 400, "default-height", 400, NULL);
  GtkAdjustment *scroll;
  GtkWidget *title;
  double place;
  int width;

  set_numbers (table, 10, 5000);
  gtk_window_present (GTK_WINDOW (window));
  driver_click_label (window, "Number");
  wait_until (emb_table_view_get_arrangement (table)->column == 0 && !emb_table_view_is_busy (table));
  driver_click_label (window, "Cost");
  wait_until (emb_table_view_get_arrangement (table)->column == 1 && !emb_table_view_is_busy (table));
  g_assert_true (emb_table_view_get_arrangement (table)->is_descending);

  scroll = gtk_scrollable_get_vadjustment (find_widget (table, EMB_TYPE_TABLE_GRID));
  emb_table_view_select (table, 3000);
  wait_until (!emb_table_view_is_busy (table) && find_label (table, "3010") != NULL
              && gtk_adjustment_get_value (scroll) > 0);
  place = gtk_adjustment_get_value (scroll);
  set_numbers (table, 5, 6000);
  wait_until (gtk_adjustment_get_upper (scroll) > 5500 * (place / 3000));
  g_assert_cmpuint (emb_table_view_get_selected (table), ==, 3005);
  g_assert_cmpuint (emb_table_view_get_arrangement (table)->column, ==, 1);
  g_assert_cmpfloat_with_epsilon (gtk_adjustment_get_value (scroll), place, 1);

  emb_table_view_sort_by (table, EMB_NO_COLUMN, FALSE);
  set_numbers (table, 0, 10000000);
  emb_table_view_select (table, 9999999);
  wait_until (find_label (table, "9999999") != NULL);

  xdotool ("windowfocus --sync %lu", driver_get_id (window));
  driver_click_label (table, "9999998");
  xdotool ("key Home Down Down");
  wait_until (emb_table_view_get_selected (table) == 2 && gtk_adjustment_get_value (scroll) == 0);

  title = gtk_widget_get_first_child (find_widget (table, EMB_TYPE_TABLE_HEADER));
  width = gtk_widget_get_allocated_width (title);
  driver_point (gtk_widget_get_parent (title), width, 10);
  xdotool ("mousedown 1 sleep 0.1 mousemove_relative 30 0 sleep 0.1 mouseup 1");
  wait_until (gtk_widget_get_allocated_width (find_label (table, "2")) == width + 30);
  g_assert_cmpuint (emb_table_view_get_arrangement (table)->column, ==, EMB_NO_COLUMN);
  gtk_window_destroy (GTK_WINDOW (window));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  driver_start ();
  g_test_add_func ("/source/hottest-line-in-three-actions", test_hottest_line_in_three_actions);
  g_test_add_func ("/source/assembly-and-keys", test_assembly_and_keys);
  g_test_add_func ("/source/enter-opens-the-callee", test_enter_opens_the_callee);
  g_test_add_func ("/source/download-asks-first", test_download_asks_first);
  g_test_add_func ("/source/locate", test_locate);
  g_test_add_func ("/table/keeps-its-place", test_table_keeps_its_place);
  g_test_add_func ("/export/views", test_export_views);
  g_test_add_func ("/export/selection-of-a-pipe", test_save_a_selection_of_a_pipe);
  return g_test_run ();
}
