/* Usage: bench-window [--cpu-time] [--open-only] FILE, under tests/in-display
 *
 * Opens FILE in a real window, works through its views, and prints a line for each step:
 *
 *   frames   the main thread's work from one finished frame to the next, input included, at the 95th
 *            percentile, less that of a window that repaints its whole area and has nothing in it
 *   shown    from a request until the frame that shows its result
 *   stall    the longest that the main loop went without polling
 *   peak     the most memory that was resident, less what is now mapped from files
 *
 * With --cpu-time, for a busy machine, these are the main thread's CPU time and, for "shown", the process's.
 */
#include "app/emb-flame-graph.h"
#include "app/emb-query.h"
#include "app/emb-table-view.h"
#include "app/emb-timeline-view.h"
#include "session/emb-session.h"
#include "window-driver.h"

#define WIDTH 1400
#define HEIGHT 900
#define PAUSE " sleep 0.04 "
#define N_ZOOM_LEVELS 26 /* each shows half as much as the one before */

static clockid_t main_clock = CLOCK_MONOTONIC, process_clock = CLOCK_MONOTONIC;
static double busy_since_ms, frame_ms, stall_ms, empty_frame_ms, painted_ms;
static EmbColumn64 frames_us;
static EmbWindow *window;
static EmbSession *session;
static const EmbSheet *old_sheet;

static double
now_ms (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

static gint
time_poll (GPollFD *fds, guint n_fds, gint timeout)
{
  double busy_ms = busy_since_ms > 0 ? now_ms (main_clock) - busy_since_ms : 0;
  gint result;

  frame_ms += busy_ms;
  stall_ms = MAX (stall_ms, busy_ms);
  result = g_poll (fds, n_fds, timeout == 0 ? 0 : 2); /* run_until() looks at its condition this often */
  busy_since_ms = now_ms (main_clock);
  return result;
}

static void
on_painted (void)
{
  double busy_ms = now_ms (main_clock) - busy_since_ms;

  emb_column_append (&frames_us, (guint64) ((frame_ms + busy_ms) * 1000));
  frame_ms = -busy_ms;
  stall_ms = MAX (stall_ms, busy_ms);
  painted_ms = now_ms (process_clock);
}

static void
watch (gpointer widget)
{
  g_signal_connect (gtk_widget_get_frame_clock (widget), "after-paint", on_painted, NULL);
}

static void
run_until (gboolean (*is_done) (void))
{
  while (!is_done ())
    g_main_context_iteration (NULL, TRUE);
}

static gboolean
has_painted (void)
{
  return frames_us.len > 0;
}

static void
await_frame (gpointer widget)
{
  frames_us.len = 0;
  gtk_widget_queue_draw (widget);
  run_until (has_painted);
}

static gboolean
is_answered (void)
{
  EmbDocument *document = emb_window_get_document (window);
  EmbTableView *table = find_widget (window, EMB_TYPE_TABLE_VIEW);

  return document != NULL && !emb_document_is_busy (document) && !emb_queries_are_busy ()
         && (table == NULL || !emb_table_view_is_busy (table));
}

static double
begin (void)
{
  driver_settle (window);
  frames_us.len = 0;
  frame_ms = stall_ms = 0;
  busy_since_ms = now_ms (main_clock);
  return now_ms (process_clock);
}

/* In KiB. */
static double
read_status (const char *key)
{
  g_autofree char *text = NULL;

  g_assert_true (g_file_get_contents ("/proc/self/status", &text, NULL, NULL));
  return g_ascii_strtod (strstr (text, key) + strlen (key), NULL);
}

static void
report_peak (const char *step)
{
  g_print ("%-32s %-6s %6.1f MiB\n", step, "peak",
           (read_status ("VmHWM:") - read_status ("RssFile:") - read_status ("RssShmem:")) / 1024);
}

static void
report (const char *step, const char *figure, double ms)
{
  g_print ("%-32s %-6s %6.1f ms   stall %5.1f ms\n", step, figure, ms, stall_ms);
}

static void
report_shown (const char *step, double since_ms)
{
  do
    {
      run_until (is_answered);
      await_frame (window);
    }
  while (!is_answered ());
  report (step, "shown", painted_ms - since_ms);
}

static double
get_percentile_ms (gsize percent)
{
  gsize rank = frames_us.len * percent / 100;

  emb_column_sort_by_key (&frames_us);
  return frames_us.len > 0 ? (double) frames_us.at[rank] / 1000 : NAN;
}

static void
on_exited (GObject *process, GAsyncResult *result, gpointer loop)
{
  g_main_loop_quit (loop);
}

/* Has xdotool carry out @actions so many times, with a pause after each "|". */
static void
report_frames (const char *step, const char *actions, guint n_times)
{
  g_autoptr (GString) command = g_string_new ("xdotool sleep 0.1");
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autoptr (GSubprocess) process = NULL;
  g_auto (GStrv) words = NULL;

  while (n_times-- > 0)
    g_string_append_printf (command, " %s", actions);
  g_string_replace (command, "|", PAUSE, 0);
  g_shell_parse_argv (command->str, NULL, &words, NULL);

  begin ();
  /* To close descriptors GLib would fork, after which each page of the window's would fault again. */
  process = g_subprocess_newv ((const char *const *) words, G_SUBPROCESS_FLAGS_INHERIT_FDS, NULL);
  g_subprocess_wait_async (process, NULL, on_exited, loop);
  busy_since_ms = now_ms (main_clock);
  g_main_loop_run (loop);
  report (step, "frames", get_percentile_ms (95) - empty_frame_ms);
}

static void
draw_nothing (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer unused)
{
}

static void
measure_empty_frame (void)
{
  GtkWidget *area = gtk_drawing_area_new ();
  GtkWindow *empty =
      g_object_new (GTK_TYPE_WINDOW, "child", area, "default-width", WIDTH, "default-height", HEIGHT, NULL);

  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (area), draw_nothing, NULL, NULL);
  gtk_window_present (empty);
  watch (empty);
  await_frame (area);
  for (frames_us.len = 0; frames_us.len < 40; g_main_context_iteration (NULL, TRUE))
    gtk_widget_queue_draw (area);
  empty_frame_ms = get_percentile_ms (50);
  g_print ("%-32s %-6s %6.1f ms\n", "empty frame", "median", empty_frame_ms);
  gtk_window_destroy (empty);
}

static gboolean
note_session (GSignalInvocationHint *hint, guint n_values, const GValue *values, gpointer unused)
{
  g_set_object (&session, g_value_get_object (&values[0]));
  return TRUE;
}

static gboolean
is_loaded (void)
{
  g_autoptr (EmbModel) model = session != NULL ? emb_session_dup_model (session) : NULL;

  return model != NULL && emb_session_get_progress (session) >= 1;
}

static gboolean
shows_it_all (void)
{
  g_autoptr (EmbModel) model = emb_session_dup_model (session);

  return is_answered () && find_widget (window, EMB_TYPE_TIMELINE_VIEW) != NULL
         && emb_document_get_answer (emb_window_get_document (window))->question.model == model;
}

static void
measure_opening (const char *path)
{
  double since_ms = begin ();

  g_type_class_unref (g_type_class_ref (EMB_TYPE_SESSION));
  g_signal_add_emission_hook (g_signal_lookup ("changed", EMB_TYPE_SESSION), 0, note_session, NULL, NULL);
  emb_window_open (window, path);
  run_until (is_loaded);
  report ("loading", "took", now_ms (process_clock) - since_ms);
  since_ms = now_ms (process_clock);
  stall_ms = 0;
  run_until (shows_it_all);
  report_shown ("picture after loading", since_ms);
  report_peak ("memory so far");
}

static void
measure_timeline (void)
{
  GtkWidget *timeline = find_widget (window, EMB_TYPE_TIMELINE_VIEW);

  gtk_widget_grab_focus (timeline);
  driver_point (timeline, 300, 90);
  report_frames ("timeline: hover", "mousemove_relative 11 0|", 60);
  report_frames ("timeline: zoom in and pan", "key w|key w|key d|key a|", N_ZOOM_LEVELS);
  report_frames ("timeline: zoom out", "key s|", 2 * N_ZOOM_LEVELS);

  driver_point (timeline, 300, 90);
  xdotool ("mousedown 1");
  report_frames ("timeline: drag a range", "mousemove_relative 20 0|", 30);
  xdotool ("mouseup 1 key Escape");
}

static void
measure_filter (const char *step, EmbFilterKind kind, guint32 function)
{
  EmbDocument *document = emb_window_get_document (window);
  double since_ms = begin ();

  emb_document_add_filter (document, emb_stack_filter_for_function (
                                         kind, emb_document_get_answer (document)->question.model, function));
  report_shown (step, since_ms);
  emb_document_go (document, -1);
}

/* Filters are the most work for one that is on most stacks. */
static guint32
find_widest_function (const EmbCosts *costs)
{
  const EmbCost *widest = costs->at;

  for (gsize i = 1; i < costs->len; i++)
    if (costs->at[i].total.period > widest->total.period)
      widest = &costs->at[i];
  return widest->id;
}

static void
measure_flames (GtkWidget *flames)
{
  EmbDocument *document = emb_window_get_document (window);
  const EmbAnswer *answer = emb_document_get_answer (document);
  guint32 hottest = answer->functions.at[0].id, widest = find_widest_function (&answer->functions);
  double since_ms;
  gtk_widget_grab_focus (flames);
  driver_point (flames, 20, gtk_widget_get_height (flames) - 100);
  report_frames ("flames: hover", "mousemove_relative 17 0|", 60);
  report_frames ("flames: zoom", "key Up Up Return|key Up Up Return|key Up Up Return|key Escape|", 10);

  since_ms = begin ();
  emb_document_inspect (document, (EmbSubject){ .function = hottest });
  report_shown ("flames: select a function", since_ms);

  measure_filter ("flames: drop a function", EMB_FILTER_DROP, hottest);
  measure_filter ("flames: merge a function", EMB_FILTER_MERGE, widest);
  measure_filter ("flames: focus on a function", EMB_FILTER_FOCUS, widest);
  measure_filter ("flames: collapse recursion", EMB_FILTER_COLLAPSE_RECURSION, hottest);

  since_ms = begin ();
  emb_document_set_inverted (document, TRUE);
  report_shown ("flames: invert", since_ms);
  emb_document_set_inverted (document, FALSE);
}

static void
measure_step (const char *view, const char *what, double since_ms)
{
  g_autofree char *step = g_strdup_printf ("%s: %s", view, what);

  report_shown (step, since_ms);
}

static gboolean
has_new_sheet (void)
{
  return emb_table_view_get_sheet (find_widget (window, EMB_TYPE_TABLE_VIEW)) != old_sheet;
}

static void
measure_selecting (const char *view, guint percent)
{
  EmbDocument *document = emb_window_get_document (window);
  const EmbModel *model = emb_document_get_answer (document)->question.model;
  g_autofree char *what = g_strdup_printf ("select %u%%", percent);
  double since_ms = begin ();

  emb_document_select_range (document, model->end_ns - (model->end_ns - model->start_ns) / 100 * percent,
                             EMB_NO_TIME, FALSE);
  measure_step (view, what, since_ms);
  emb_document_select_range (document, 0, EMB_NO_TIME, FALSE);
}

static void
measure_search (const char *view, const char *what, const char *text)
{
  GtkEditable *search = find_widget (window, GTK_TYPE_SEARCH_ENTRY);
  EmbTableView *table = find_widget (window, EMB_TYPE_TABLE_VIEW);
  double since_ms = begin ();

  old_sheet = table != NULL ? emb_table_view_get_sheet (table) : NULL;
  gtk_editable_set_text (search, text);
  g_signal_emit_by_name (search, "search-changed");
  if (g_str_equal (view, "events"))
    {
      run_until (has_new_sheet);
      await_frame (window);
      report ("events: search, first rows", "shown", painted_ms - since_ms);
    }
  measure_step (view, what, since_ms);
  gtk_editable_set_text (search, "");
}

static void
measure_view (const char *name)
{
  EmbDocument *document = emb_window_get_document (window);
  double since_ms = begin ();
  EmbTableView *table;

  emb_document_show_view (document, name);
  measure_step (name, "open", since_ms);
  table = find_widget (window, EMB_TYPE_TABLE_VIEW);

  /* Nearly everything is the most work, unless that is taken from a known total. */
  measure_selecting (name, 95);
  measure_selecting (name, 50);

  if (table != NULL && !g_str_equal (name, "events"))
    {
      since_ms = begin ();
      emb_table_view_sort_by (table, 0, FALSE);
      measure_step (name, "sort by name", since_ms);
    }

  measure_search (name, "search", "in");
  measure_search (name, "search in vain", "zq");

  if (table != NULL)
    {
      g_autofree char *step = g_strdup_printf ("%s: scroll", name);

      driver_point (table, 300, 100);
      report_frames (step, "click 5|", 20);
    }
}

int
main (int argc, char **argv)
{
  const EmbAnswer *answer;
  gboolean has_stacks, has_threads;
  gboolean uses_cpu_time = g_strv_contains ((const char *const *) argv, "--cpu-time");
  gboolean only_opens = g_strv_contains ((const char *const *) argv, "--open-only");

  g_return_val_if_fail (argc == 2 + uses_cpu_time + only_opens, 2);
  if (uses_cpu_time)
    {
      main_clock = CLOCK_THREAD_CPUTIME_ID;
      process_clock = CLOCK_PROCESS_CPUTIME_ID;
    }

  driver_start ();
  g_main_context_set_poll_func (NULL, time_poll);
  measure_empty_frame ();
  window = driver_open (NULL, NULL);
  xdotool ("windowmove %lu 0 0 windowsize --sync %lu %d %d", driver_get_id (window), driver_get_id (window),
           WIDTH, HEIGHT);
  watch (window);

  measure_opening (argv[argc - 1]);
  if (only_opens)
    return 0;

  answer = emb_document_get_answer (emb_window_get_document (window));
  has_stacks = emb_answer_has_stacks (answer);
  has_threads = answer->question.model->threads.all.len > 0;

  measure_timeline ();
  if (has_stacks)
    {
      measure_view ("flames");
      measure_flames (find_widget (window, EMB_TYPE_FLAME_GRAPH));
      measure_view ("functions");
      measure_view ("call-tree");
    }
  if (has_threads)
    {
      measure_view ("waits");
      measure_view ("sched");
    }
  measure_view ("events");
  report_peak ("memory in all");
  return 0;
}
