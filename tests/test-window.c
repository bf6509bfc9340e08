#include <glib-unix.h>

#include "app/emb-flame-graph.h"
#include "app/emb-inspector.h"
#include "app/emb-preferences.h"
#include "app/emb-settings.h"
#include "app/emb-table-view.h"
#include "app/emb-timeline-view.h"
#include "support.h"
#include "symbols/emb-elf.h"
#include "window-driver.h"

static EmbWindow *
open_data (const char *name)
{
  return driver_open (data_path (name), &(EmbSymbolOptions){ .sysroot = (char *) data_path ("sysroot"),
                                                             .skips_inlines = TRUE });
}

static const EmbAnswer *
get_answer (EmbWindow *window)
{
  driver_settle (window);
  return emb_document_get_answer (emb_window_get_document (window));
}

static const char *
get_zoom (EmbWindow *window)
{
  EmbFlames flames =
      (driver_settle (window), emb_flame_graph_get_flames (find_widget (window, EMB_TYPE_FLAME_GRAPH)));

  return emb_call_tree_get (flames.tree, flames.zoom).label;
}

/* Points at the widest flame with that name. */
static void
point_at_flame (EmbWindow *window, const char *name)
{
  EmbFlameGraph *graph = find_widget (window, EMB_TYPE_FLAME_GRAPH);
  EmbFlames flames = emb_flame_graph_get_flames (graph);
  cairo_rectangle_t widest = { 0 }, box;

  for (guint32 i = 0; i < flames.tree->n_nodes; i++)
    if (g_strcmp0 (emb_call_tree_get (flames.tree, i).label, name) == 0
        && emb_flames_get_box (&flames, i, &box) && box.width > widest.width)
      widest = box;
  g_assert_cmpfloat (widest.width, >, 4);
  driver_point (graph, widest.x + widest.width / 2, widest.y + widest.height / 2);
}

static void
test_flames_hover_and_zoom (void)
{
  EmbWindow *window = open_data ("fp.data");

  g_assert_cmpstr (gtk_window_get_title (GTK_WINDOW (window)), ==, "fp.data");
  g_assert_nonnull (find_label (window, "*1536 samples*1.54 s of cpu-clock*"));

  point_at_flame (window, "plugin_hot");
  wait_until (find_label (window, "plugin_hot*Total 106 ms (6.9%) in 106 samples*libplugin.so") != NULL);
  point_at_flame (window, "round_of_work");
  xdotool ("click 1");
  g_assert_cmpstr (get_zoom (window), ==, "round_of_work");
  g_assert_nonnull (find_label (find_widget (window, EMB_TYPE_INSPECTOR), "hot_30"));

  xdotool ("key Up Right Right Left Return");
  g_assert_cmpstr (get_zoom (window), ==, "hot_30");
  xdotool ("key Escape");
  g_assert_null (get_zoom (window));
  driver_close (window);
}

static void
test_flames_search_and_invert (void)
{
  EmbWindow *window = open_data ("fp.data");
  EmbFlameGraph *graph = find_widget (window, EMB_TYPE_FLAME_GRAPH);
  EmbColor match = emb_theme_get_color ((EmbTheme){ 0 }, EMB_INK_MATCH);

  g_assert_cmpuint (driver_count_pixels (graph, match), ==, 0);
  xdotool ("key ctrl+f type HOT_60");
  wait_until (find_label (window, "Matched 340 ms (22.1%)") != NULL);
  driver_settle (window);
  g_assert_cmpuint (driver_count_pixels (graph, match), >, 1500);

  driver_click (find_label (window, "Inverted"));
  g_assert_true (get_answer (window)->flames->is_inverted);
  g_assert_nonnull (find_label (window, "Matched 340 ms (22.1%)"));
  point_at_flame (window, "hot_60");
  wait_until (find_label (window, "hot_60*Total 335 ms (21.8%)*") != NULL);

  driver_click (find_label (window, "Inverted"));
  driver_click (find_label (window, "Merge Threads"));
  driver_settle (window);
  point_at_flame (window, "hot_60");
  wait_until (find_label (window, "hot_60*Total 340 ms (22.1%)*") != NULL);
  driver_close (window);
}

static void
test_dark (void)
{
  EmbWindow *window = open_data ("fp.data");
  EmbFlameGraph *graph = find_widget (window, EMB_TYPE_FLAME_GRAPH);
  EmbColor dark = emb_theme_get_color ((EmbTheme){ .is_dark = TRUE }, EMB_INK_BACKGROUND);

  g_assert_cmpuint (driver_count_pixels (graph, dark), <, 1000);
  adw_style_manager_set_color_scheme (adw_style_manager_get_default (), ADW_COLOR_SCHEME_FORCE_DARK);
  driver_settle (window);
  g_assert_cmpuint (driver_count_pixels (graph, dark), >, 100000);
  adw_style_manager_set_color_scheme (adw_style_manager_get_default (), ADW_COLOR_SCHEME_DEFAULT);
  driver_close (window);
}

static void
test_choice_of_event (void)
{
  EmbWindow *window = open_data ("group-read.data");

  g_assert_cmpuint (get_answer (window)->total.period, ==, 884895357);
  gtk_drop_down_set_selected (find_widget (window, GTK_TYPE_DROP_DOWN), 1);
  g_assert_cmpuint (get_answer (window)->total.period, ==, 3902);
  g_assert_nonnull (find_label (window, "*63 samples*3902 of page-faults"));
  driver_close (window);
}

static void
test_counters (void)
{
  EmbWindow *window = open_data ("stat-interval-per-cpu.data");
  EmbTableView *table = find_widget (window, EMB_TYPE_TABLE_VIEW);
  double previous = G_MAXDOUBLE;

  g_assert_nonnull (find_label (window, "4.02 CPUs used"));
  g_assert_null (find_label (window, "Thread"));

  driver_click (find_label (window, "CPU"));
  driver_settle (window);
  driver_click (find_label (window, "Value"));
  driver_settle (window);
  g_assert_cmpuint (emb_table_view_get_order (table)->n_rows, ==, 12);
  for (guint i = 0; i < 12; i++)
    {
      double value = emb_document_get_answer (emb_window_get_document (window))
                         ->counters.at[emb_order_get_row (emb_table_view_get_order (table), i)]
                         .value;

      g_assert_cmpfloat (value, <=, previous);
      previous = value;
    }
  driver_close (window);

  window = open_data ("stat-plain.data");
  g_assert_nonnull (find_label (window, "not supported"));
  g_assert_null (find_widget (window, EMB_TYPE_TIMELINE_VIEW));
  driver_close (window);
}

static void
test_examples_and_recent (void)
{
  static const char *const examples[][2] = { { "Profile", "compare_text" },
                                             { "Scheduler Trace", "Time on a CPU" },
                                             { "Counters", "* CPUs used" } };
  EmbWindow *window = open_data ("two-events.data");

  for (guint i = 0; i < G_N_ELEMENTS (examples); i++)
    {
      gtk_widget_activate_action (GTK_WIDGET (window), "win.close-recording", NULL);
      driver_settle (window);
      driver_click (find_label (window, examples[i][0]));
      wait_until (find_label (window, examples[i][1]) != NULL);
      g_assert_cmpuint (get_answer (window)->notes->len, ==, 0);
      if (i == 0)
        {
          driver_click_label (window, "Source");
          wait_until (find_label (window, "*/sysroot/tmp/indexer.c") != NULL);
        }
    }
  gtk_widget_activate_action (GTK_WIDGET (window), "win.close-recording", NULL);
  wait_until (find_label (window, "two-events.data") != NULL);
  driver_settle (window);
  g_assert_null (find_label (window, "indexer.*"));
  driver_click (find_label (window, "two-events.data"));
  wait_until (find_widget (window, EMB_TYPE_FLAME_GRAPH) != NULL);
  driver_close (window);
}

static void
test_error_and_empty (void)
{
  EmbWindow *window = open_data ("no-samples.data");

  g_assert_nonnull (find_label (window, "Nothing Was Recorded"));
  emb_window_open (window, "/nonexistent/<b>&.data");
  wait_until (find_label (window, "Could Not Open “<b>&.data”") != NULL);
  g_assert_nonnull (find_label (window, "No such file or directory*"));
  driver_settle (window);
  driver_click (find_label (window, "Back"));
  wait_until (find_label (window, "Nothing Was Recorded") != NULL);

  emb_window_open (window, data_path ("killed.data"));
  wait_until (find_label (window, "Damaged") != NULL);
  driver_settle (window);
  driver_click (find_label (window, "Damaged"));
  wait_until (find_label (window, "The recorder was killed*") != NULL);
  xdotool ("key Escape");
  driver_close (window);
}

static void
test_names_stay_text (void)
{
  static const char stacks[] = "<b>x</b>&amp;\033[1m\xff 5\nother;one 1\n";
  EmbWindow *window = driver_open (write_scratch (stacks, strlen (stacks)), NULL);

  point_at_flame (window, "<b>x</b>&amp");
  wait_until (find_label (window, "<b>x</b>&amp *Total 5*") != NULL);
  g_assert_nonnull (find_label (window, "\\x1b[1m�"));
  /* Long enough for the tooltip, whose markup would be a fatal warning. */
  xdotool ("sleep 1");
  driver_close (window);
}

/* Opens a recording whose command line is that one word. */
static EmbWindow *
open_with_command (const char *word)
{
  guint32 size = (strlen (word) + 8) & ~7U;
  /* A HEADER_FEATURE record for the feature CMDLINE. */
  const guint32 head[] = { GUINT32_TO_LE (80), GUINT32_TO_LE ((24 + size) << 16),
                           GUINT32_TO_LE (11), 0,
                           GUINT32_TO_LE (1),  GUINT32_TO_LE (size) };
  g_autofree char *original = NULL;
  g_autoptr (GString) file = NULL;
  gsize length;

  g_assert_true (g_file_get_contents (data_path ("pipe.data"), &original, &length, NULL));
  file = g_string_new_len (original, (gssize) length);
  g_string_append_len (file, (const char *) head, sizeof head);
  g_string_append (file, word);
  while (file->len < length + sizeof head + size)
    g_string_append_c (file, '\0');
  return driver_open (write_scratch (file->str, file->len), NULL);
}

static void
test_command_keeps_its_lines (void)
{
  g_autofree char *endless = g_strnfill (5000, '\n');
  EmbWindow *window = open_with_command ("<b>a</b>\n\tb \\x0a \033[1m\r");
  GtkWidget *label;

  wait_until (find_label (window, "'<b>a</b>\n\tb \\x0a \\x1b[1m\\x0d'") != NULL);
  driver_close (window);

  window = open_with_command (endless);
  wait_until ((label = find_label (window, "'\n*\n…")) != NULL);
  g_assert_cmpint (g_utf8_strlen (gtk_label_get_text (GTK_LABEL (label)), -1), ==, 1001);
  driver_close (window);
}

static void
test_cancel_and_stream (void)
{
  static const guint8 two_rounds[16] = { 68, 0, 0, 0, 0, 0, 8, 0, 68, 0, 0, 0, 0, 0, 8, 0 };
  EmbWindow *window = driver_open (NULL, NULL);
  g_autofree char *path = NULL;
  g_autofree char *bytes = NULL;
  int fds[2];
  gsize size;

  g_assert_true (g_unix_open_pipe (fds, FD_CLOEXEC, NULL));
  path = g_strdup_printf ("/dev/fd/%d", fds[0]);
  emb_window_open (window, path);
  driver_settle (window);
  g_assert_nonnull (find_widget (window, GTK_TYPE_PROGRESS_BAR));
  driver_click (find_label (window, "Cancel"));
  wait_until (find_label (window, "Examples") != NULL);

  emb_window_open (window, path);
  driver_settle (window);
  g_assert_true (g_file_get_contents (data_path ("pipe.data"), &bytes, &size, NULL));
  g_assert_cmpint (write (fds[1], bytes, size), ==, size);
  g_assert_cmpint (write (fds[1], two_rounds, sizeof two_rounds), ==, sizeof two_rounds);
  wait_until (find_label (window, "*248 samples*") != NULL);
  g_assert_nonnull (find_label (window, "Receiving…"));
  close (fds[1]);
  wait_until (find_label (window, "Receiving…") == NULL);
  close (fds[0]);
  driver_close (window);
}

static void
test_open_dialog (void)
{
  EmbWindow *window = driver_open (NULL, NULL);

  xdotool ("key ctrl+o");
  driver_choose_file (data_path ("lost.data"));
  wait_until (find_label (window, "*606 samples*") != NULL);
  driver_close (window);
}

static void
test_locate (void)
{
  EmbWindow *window = driver_open (data_path ("fp.data"), NULL);
  const EmbAnswer *answer;

  point_at_flame (window, "worker-0");
  xdotool ("click 1");
  driver_click (find_label (window, "* Warnings"));
  wait_until (find_label (window, "No function names: not found on this machine.") != NULL);

  /* On a busy machine an Escape can arrive before the popover has the keyboard. */
  driver_settle (window);
  gtk_popover_popdown (find_widget (window, GTK_TYPE_POPOVER));
  driver_settle (window);

  /* A last Return for the chooser can come too late. On the button it would open the popover again. */
  gtk_widget_grab_focus (find_widget (window, EMB_TYPE_FLAME_GRAPH));

  gtk_widget_activate_action (GTK_WIDGET (window), "symbols.locate-file", NULL);
  driver_choose_file (data_path ("sysroot/opt/demo/bin/demo"));
  wait_until (find_label (window, "mix") != NULL);

  /* The view stays where it was, now with names, inlined functions and lines. */
  g_assert_cmpstr (get_zoom (window), ==, "worker-0");
  answer = get_answer (window);
  g_assert_cmpuint (answer->total.n_samples, ==, 1536);
  driver_click_label (window, "mix");
  wait_until (find_label (window, "demo.c:*") != NULL);
  driver_close (window);
}

/* Plays a debuginfod server that has the demo program, and can be made to stall. */
static gboolean
serve (GThreadedSocketService *service, GSocketConnection *connection, GObject *unused, gpointer counts)
{
  GOutputStream *out = g_io_stream_get_output_stream (G_IO_STREAM (connection));
  GInputStream *in = g_io_stream_get_input_stream (G_IO_STREAM (connection));
  g_autoptr (EmbElf) demo = emb_elf_open (data_path ("sysroot/opt/demo/bin/demo"));
  g_autoptr (GBytes) bytes = emb_file_dup_range (demo->file, 0, demo->file->size);
  gboolean stalls = g_atomic_int_get (&((gint *) counts)[1]), is_known;
  char request[4096] = { 0 };

  g_input_stream_read (in, request, sizeof request - 1, NULL, NULL);
  g_atomic_int_inc ((gint *) counts);
  is_known = strstr (request, demo->build_id) != NULL;
  g_output_stream_printf (out, NULL, NULL, NULL, "HTTP/1.0 %d X\r\nContent-Length: %zu\r\n\r\n",
                          is_known ? 200 : 404, is_known ? g_bytes_get_size (bytes) : 0);
  if (is_known)
    g_output_stream_write_all (out, g_bytes_get_data (bytes, NULL),
                               g_bytes_get_size (bytes) / (stalls ? 2 : 1), NULL, NULL, NULL);
  if (is_known && stalls)
    g_input_stream_read (in, request, 1, NULL, NULL);
  return TRUE;
}

static void
test_download (void)
{
  static gint counts[2] = { 0, TRUE }; /* requests, and whether to stall */
  g_autoptr (GSocketService) server = g_threaded_socket_service_new (8);
  g_autoptr (GSocketAddress) any_port = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GSocketAddress) address = NULL;
  g_autofree char *url = NULL;
  g_autofree char *cache = g_build_filename (g_get_user_cache_dir (), "downloads", NULL);
  g_autofree char *other_cache = g_strconcat (cache, "-2", NULL);
  EmbWindow *window;

  g_assert_true (g_socket_listener_add_address (G_SOCKET_LISTENER (server), any_port, G_SOCKET_TYPE_STREAM,
                                                G_SOCKET_PROTOCOL_TCP, NULL, &address, NULL));
  g_signal_connect (server, "run", G_CALLBACK (serve), counts);
  url = g_strdup_printf ("http://127.0.0.1:%u",
                         g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (address)));
  g_settings_set_strv (emb_settings_get (), "debuginfod-servers", (const char *[]){ url, NULL });
  g_setenv ("DEBUGINFOD_CACHE_PATH", cache, TRUE);
  g_setenv ("no_proxy", "127.0.0.1", TRUE);

  window = driver_open (data_path ("fp.data"), NULL);
  gtk_widget_activate_action (GTK_WIDGET (window), "symbols.download", NULL);
  wait_until (find_dialog (ADW_TYPE_MESSAGE_DIALOG) != NULL);
  driver_settle (window);
  g_assert_cmpint (g_atomic_int_get (counts), ==, 0);
  driver_click (find_label (find_dialog (ADW_TYPE_MESSAGE_DIALOG), "Download"));

  wait_until (find_label (window, "Downloading symbols for demo…*50.0%") != NULL);
  driver_settle (window);
  driver_click (find_label (window, "Cancel"));
  wait_until (find_label (window, "Cancel") == NULL);
  g_assert_null (find_label (window, "mix"));

  g_atomic_int_set (&counts[1], FALSE);
  gtk_widget_activate_action (GTK_WIDGET (window), "symbols.download", NULL);
  wait_until (find_label (window, "mix") != NULL);
  driver_close (window);

  /* With an empty cache, only a download can bring the names. */
  g_setenv ("DEBUGINFOD_CACHE_PATH", other_cache, TRUE);
  g_settings_set_boolean (emb_settings_get (), "debuginfod-automatic", TRUE);
  window = driver_open (data_path ("fp.data"), NULL);
  wait_until (find_label (window, "mix") != NULL);
  g_socket_service_stop (server);
  g_settings_reset (emb_settings_get (), "debuginfod-automatic");
  g_settings_reset (emb_settings_get (), "debuginfod-servers");
  g_unsetenv ("DEBUGINFOD_CACHE_PATH");
  driver_close (window);
}

static void
test_symbol_folders (void)
{
  EmbWindow *window = driver_open (NULL, NULL);
  GtkWidget *preferences;

  xdotool ("key ctrl+comma");
  wait_until ((preferences = find_dialog (EMB_TYPE_PREFERENCES)) != NULL);
  driver_click_label (preferences, "Add a Folder…");
  driver_choose_file (data_path ("sysroot"));
  wait_until (find_label (preferences, "*/sysroot") != NULL);
  emb_window_open (window, data_path ("fp.data"));
  wait_until (find_label (window, "mix") != NULL);

  gtk_widget_activate_action (preferences, "preferences.remove", "(su)", "symbol-folders", 0);
  wait_until (find_label (preferences, "*/sysroot") == NULL);
  gtk_window_destroy (GTK_WINDOW (preferences));
  emb_window_open (window, data_path ("fp.data"));
  wait_until (find_label (window, "[demo]") != NULL);
  driver_close (window);
}

static void
test_tab_key_goes_round (void)
{
  EmbWindow *window = driver_open (data_path ("../../data/examples/indexer-waits.txt.gz"), NULL);

  GtkWidget *timeline = find_widget (window, EMB_TYPE_TIMELINE_VIEW), *table;
  guint n_steps = 0;

  gtk_widget_grab_focus (timeline);
  do
    g_signal_emit_by_name (window, "move-focus", GTK_DIR_TAB_FORWARD);
  while (++n_steps < 60 && !gtk_widget_is_focus (timeline));
  g_assert_cmpuint (n_steps, >, 10);
  g_assert_cmpuint (n_steps, <, 60);

  gtk_widget_grab_focus (find_widget (window, EMB_TYPE_FLAME_GRAPH));
  xdotool ("key alt+2");
  wait_until ((table = find_widget (window, EMB_TYPE_TABLE_VIEW)) != NULL);
  driver_settle (window);
  xdotool ("key Down");
  wait_until (emb_table_view_get_selected (EMB_TABLE_VIEW (table)) != EMB_NO_ROW);
  /* Past the seven titles, and not through the rows. */
  xdotool ("key --repeat 8 Tab");
  wait_until (!gtk_widget_is_ancestor (gtk_window_get_focus (GTK_WINDOW (window)), table));
  xdotool ("key shift+Tab");
  wait_until (gtk_widget_is_ancestor (gtk_window_get_focus (GTK_WINDOW (window)), table));
  driver_close (window);
}

static void
test_state_is_kept (void)
{
  EmbWindow *window = driver_open (data_path ("fp.data"), NULL);

  xdotool ("windowsize --sync %lu 1000 640 key F9", driver_get_id (window));
  wait_until (gtk_widget_get_width (GTK_WIDGET (window)) <= 1000
              && find_widget (window, EMB_TYPE_INSPECTOR) == NULL);
  gtk_window_close (GTK_WINDOW (window));

  window = driver_open (data_path ("fp.data"), NULL);
  g_assert_cmpint (ABS (gtk_widget_get_width (GTK_WIDGET (window)) - 1000), <=, 10);
  g_assert_null (find_widget (window, EMB_TYPE_INSPECTOR));
  driver_close (window);
  g_settings_reset (emb_settings_get (), "window-size");
  g_settings_reset (emb_settings_get (), "show-inspector");
}

static void
test_drop (void)
{
  EmbWindow *window = driver_open (NULL, NULL);
  g_autoptr (GFile) file = g_file_new_for_path (data_path ("sched.dat"));
  g_autofree char *uri = g_file_get_uri (file);
  g_autoptr (GBytes) list = g_bytes_new (uri, strlen (uri));
  g_autoptr (GdkContentProvider) content = gdk_content_provider_new_for_bytes ("text/uri-list", list);
  GtkWidget *source =
      g_object_new (GTK_TYPE_WINDOW, "decorated", FALSE, "default-width", 80, "default-height", 80, NULL);

  gtk_widget_add_controller (source, g_object_new (GTK_TYPE_DRAG_SOURCE, "content", content, NULL));
  gtk_window_present (GTK_WINDOW (source));
  driver_settle (window);
  xdotool (
      "mousemove 20 20 sleep 0.2 mousedown 1 sleep 0.3 mousemove 60 60 sleep 0.3 mousemove 300 300 sleep 0.3 mousemove 310 310 sleep 0.5 mouseup 1");
  wait_until (find_label (window, "*4476 events*") != NULL);
  gtk_window_destroy (GTK_WINDOW (source));
  driver_close (window);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  driver_start ();
  g_test_add_func ("/window/flames/hover-and-zoom", test_flames_hover_and_zoom);
  g_test_add_func ("/window/flames/search-and-invert", test_flames_search_and_invert);
  g_test_add_func ("/window/flames/dark", test_dark);
  g_test_add_func ("/window/flames/choice-of-event", test_choice_of_event);
  g_test_add_func ("/window/flames/names-stay-text", test_names_stay_text);
  g_test_add_func ("/window/command-keeps-its-lines", test_command_keeps_its_lines);
  g_test_add_func ("/window/counters", test_counters);
  g_test_add_func ("/window/open/examples-and-recent", test_examples_and_recent);
  g_test_add_func ("/window/open/error-and-empty", test_error_and_empty);
  g_test_add_func ("/window/open/cancel-and-stream", test_cancel_and_stream);
  g_test_add_func ("/window/open/dialog", test_open_dialog);
  g_test_add_func ("/window/open/drop", test_drop);
  g_test_add_func ("/window/symbols/locate", test_locate);
  g_test_add_func ("/window/symbols/download", test_download);
  g_test_add_func ("/window/symbols/folders", test_symbol_folders);
  g_test_add_func ("/window/state-is-kept", test_state_is_kept);
  g_test_add_func ("/window/tab-key-goes-round", test_tab_key_goes_round);
  return g_test_run ();
}
