#include "app/emb-event-panel.h"
#include "app/emb-table-view.h"
#include "app/emb-timeline-pane.h"
#include "app/emb-timeline-view.h"
#include "app/emb-widgets.h"
#include "export/emb-event-sheet.h"
#include "support.h"
#include "window-driver.h"
#include <fcntl.h>
#include <glib-unix.h>

static EmbWindow *window;

static void
open_data (const char *name)
{
  window = driver_open (data_path (name), &(EmbSymbolOptions){ .sysroot = (char *) data_path ("sysroot"),
                                                               .skips_inlines = TRUE });
}

static const EmbAnswer *
get_answer (void)
{
  driver_settle (window);
  return emb_document_get_answer (emb_window_get_document (window));
}

static const EmbSubject *
get_subject (void)
{
  driver_settle (window);
  return emb_document_get_subject (emb_window_get_document (window));
}

static EmbTimeline
get_timeline (void)
{
  driver_settle (window);
  return emb_timeline_view_get_timeline (find_widget (window, EMB_TYPE_TIMELINE_VIEW));
}

static EmbAxis
get_axis (void)
{
  EmbTimeline timeline = get_timeline ();

  return emb_timeline_get_axis (&timeline, EMB_TIMELINE_TRACKS);
}

/* The first row with that label, the groups of processes aside; or NULL. */
static const EmbOutlineRow *
find_row (const char *label)
{
  const EmbOutline *outline = get_timeline ().outline;

  for (gsize i = 0; i < outline->rows.len; i++)
    if (g_str_equal (outline->rows.at[i].track->label, label) && outline->rows.at[i].track->pid == EMB_NO_ID)
      return &outline->rows.at[i];
  return NULL;
}

/* @share runs from 0 to 1 across the tracks; the labels lie before 0. */
static void
point_at (const char *label, double share)
{
  const EmbOutlineRow *row = find_row (label);
  EmbTimelineView *view = find_widget (window, EMB_TYPE_TIMELINE_VIEW);
  EmbTimeline timeline = emb_timeline_view_get_timeline (view);
  EmbAxis axis = emb_timeline_get_axis (&timeline, EMB_TIMELINE_TRACKS);
  EmbBand band = emb_timeline_clip (&timeline, row, emb_timeline_get_level (&timeline, row, 0));

  g_assert_cmpfloat (band.height, >, 0);
  driver_point (view, axis.left + share * axis.width, band.top + band.height / 2);
}

static double
get_share (guint64 time_ns)
{
  EmbAxis axis = get_axis ();

  return (emb_axis_get_x (&axis, time_ns) - axis.left) / axis.width;
}

static guint
count_pixels (EmbInk ink)
{
  driver_settle (window);
  return driver_count_pixels (find_widget (window, EMB_TYPE_TIMELINE_VIEW),
                              emb_theme_get_color ((EmbTheme){ 0 }, ink));
}

static EmbItem
find_longest (const EmbTrack *track, EmbThreadState state)
{
  EmbItem longest = { 0 }, item;

  for (gsize i = 0; emb_track_get_item (track, 0, i, &item); i++)
    if (item.state == state && item.end_ns - item.start_ns > longest.end_ns - longest.start_ns)
      longest = item;
  return longest;
}

static void
test_drag_selects (void)
{
  const EmbAnswer *answer;
  guint64 n_inside = 0, n_while_dragging;
  double length;

  open_data ("fp.data");
  point_at ("demo", 0.2);
  xdotool ("mousedown 1");
  point_at ("demo", 0.3);
  n_while_dragging = get_answer ()->total.n_samples;
  g_assert_cmpuint (n_while_dragging, >, 0);
  point_at ("demo", 0.5);
  xdotool ("mouseup 1");

  length = get_axis ().length;
  answer = get_answer ();
  for (gsize row = 0; row < answer->question.model->rows.time.len; row++)
    {
      double share =
          (double) (emb_rows_get_time (&answer->question.model->rows, row) - answer->question.model->start_ns)
          / length;

      n_inside += share >= 0.2 && share < 0.5;
    }
  g_assert_cmpfloat_with_epsilon (answer->total.n_samples, n_inside, 12);
  g_assert_cmpuint (n_while_dragging, <, answer->total.n_samples);
  n_inside = answer->total.n_samples;
  g_assert_nonnull (find_label (window, "Selected Range"));

  /* The whole drag is one step of the history, and the chip takes it back. */
  xdotool ("key alt+Left");
  g_assert_cmpuint (get_answer ()->total.n_samples, ==, 1536);
  xdotool ("key alt+Right");
  g_assert_cmpuint (get_answer ()->total.n_samples, ==, n_inside);
  driver_click (find_label (window, "*s*–*s"));
  g_assert_cmpuint (get_answer ()->total.n_samples, ==, 1536);

  point_at ("demo", -0.1);
  xdotool ("click 1");
  n_inside = get_answer ()->total.n_samples;
  g_assert_cmpuint (n_inside, ==, emb_track_count_rows (find_row ("demo")->track, 0, 1536));
  driver_close (window);
}

static void
test_slices_and_zoom (void)
{
  g_autofree char *hint = NULL;
  EmbAxis whole, zoomed;
  EmbItem run;
  double share;

  open_data ("sched.dat");
  whole = get_axis ();
  run = find_longest (find_row ("CPU 0")->track, EMB_STATE_RUNNING);
  share = get_share ((run.start_ns + run.end_ns) / 2);
  point_at ("CPU 0", share);
  hint = g_strdup_printf ("CPU 0 at *%s (*) ran for *", run.name);
  wait_until (find_label (window, hint) != NULL);
  xdotool ("click 1");
  wait_until (find_label (window, "Its Events") != NULL);
  g_assert_cmpuint (get_subject ()->start_ns, ==, run.start_ns);
  xdotool ("key period");
  g_assert_cmpuint (get_subject ()->start_ns, >=, run.end_ns);
  xdotool ("key comma Return");
  g_assert_cmpuint (get_answer ()->question.selection.end_ns, ==, run.end_ns);
  g_assert_nonnull (find_label (window, "* selected*"));
  xdotool ("key Escape");
  g_assert_false (emb_selection_has_range (&get_answer ()->question.selection));

  /* Zooming keeps the moment under the pointer where it is. */
  xdotool ("keydown ctrl click --repeat 3 4 keyup ctrl key w");
  zoomed = get_axis ();
  g_assert_cmpfloat (zoomed.length, <, whole.length / 3);
  g_assert_cmpfloat_with_epsilon ((zoomed.start + share * zoomed.length) / whole.length, share, 0.003);
  xdotool ("key d");
  g_assert_cmpfloat (get_axis ().start, >, zoomed.start);
  xdotool ("keydown shift click --repeat 2 4 keyup shift");
  g_assert_cmpfloat (get_axis ().start, <, zoomed.start);
  xdotool ("key f");
  g_assert_cmpfloat (get_axis ().length, ==, whole.length);
  driver_close (window);
}

static void
test_pin_collapse_search (void)
{
  open_data ("sched.dat");
  point_at ("CPUs", -0.1);
  xdotool ("click 1");
  g_assert_null (find_row ("CPU 0"));
  xdotool ("key Down space");
  g_assert_cmpint (find_row ("CPU 0")->track->set->kind, ==, EMB_SLICE_INTERRUPT);
  xdotool ("key space");

  point_at ("worker-0", -0.01);
  xdotool ("click 1 key End");
  g_assert_cmpfloat (get_timeline ().scroll, >, 0);
  g_assert_true (find_row ("worker-0")->is_pinned);
  point_at ("worker-0", 0.3);
  wait_until (find_label (window, "worker-0 (443) at *Running for * on CPU 0") != NULL);

  xdotool ("key slash type LOCKER");
  wait_until (find_row ("sh") == NULL && find_row ("kworker/0:1") == NULL);
  g_assert_nonnull (find_row ("locker-2"));
  xdotool ("key Escape");
  wait_until (find_row ("sh") != NULL);
  driver_close (window);
}

static void
test_waits (void)
{
  EmbItem sleep;
  const EmbOutlineRow *row;
  EmbTimeline timeline;
  guint n_dark;

  open_data ("sched.dat");
  n_dark = count_pixels (EMB_INK_TEXT);
  sleep = find_longest (find_row ("demo")->track, EMB_STATE_SLEEPING);
  point_at ("demo", get_share ((sleep.start_ns + sleep.end_ns) / 2));
  xdotool ("click 1");
  g_assert_cmpint (get_subject ()->kind, ==, EMB_SUBJECT_WAIT);
  g_assert_nonnull (find_label (window, "demo waited*woken by worker-0*"));
  g_assert_cmpfloat (get_axis ().start, ==, 0);

  /* More than the outline of the wait would take: that, the arrow and the waker's tag. */
  g_assert_cmpuint (count_pixels (EMB_INK_TEXT), >, n_dark + 1200);

  /* A short wait that another view picks is zoomed in on, and scrolled to. */
  row = find_row ("kworker/0:1");
  sleep = find_longest (row->track, EMB_STATE_RUNNABLE);
  emb_document_inspect (emb_window_get_document (window), (EmbSubject){ .kind = EMB_SUBJECT_MOMENT,
                                                                        .task = row->track->task,
                                                                        .cpu = -1,
                                                                        .start_ns = sleep.start_ns,
                                                                        .end_ns = sleep.end_ns });
  g_assert_cmpfloat_with_epsilon (get_share (sleep.start_ns), 0.3, 0.01);
  row = find_row ("kworker/0:1");
  timeline = get_timeline ();
  g_assert_cmpfloat (emb_timeline_clip (&timeline, row, emb_timeline_get_level (&timeline, row, 0)).height, >,
                     10);
  driver_close (window);
}

static const EmbEventList *
get_list (void)
{
  driver_settle (window);
  return emb_event_sheet_get_list (emb_table_view_get_sheet (find_widget (window, EMB_TYPE_TABLE_VIEW)));
}

static gsize
get_selected_row (void)
{
  const EmbEventList *list = get_list ();

  return emb_event_list_get_row (list,
                                 emb_table_view_get_selected (find_widget (window, EMB_TYPE_TABLE_VIEW)));
}

static void
test_events (void)
{
  const EmbModel *model;
  EmbItem run;
  gsize row;

  open_data ("sched.dat");
  model = get_answer ()->question.model;
  driver_click (find_label (window, "Events"));
  g_assert_cmpuint (get_list ()->n_events, ==, 4476);

  /* From the timeline to the list, and back. */
  run = find_longest (find_row ("CPU 1")->track, EMB_STATE_RUNNING);
  point_at ("CPU 1", get_share ((run.start_ns + run.end_ns) / 2));
  xdotool ("click 1 key --repeat 12 w");
  g_assert_cmpuint (emb_rows_get_time (&model->rows, get_selected_row ()), ==, run.start_ns);

  emb_widget_focus_content (find_widget (window, EMB_TYPE_TABLE_VIEW));
  xdotool ("key End");
  row = get_selected_row ();
  g_assert_cmpuint (row, ==, 4475);
  g_assert_cmpuint (get_subject ()->row, ==, row);
  g_assert_cmpfloat_with_epsilon (get_share (emb_rows_get_time (&model->rows, row)), 1, 0.01);

  driver_click (
      find_widget (gtk_widget_get_parent (find_widget (window, EMB_TYPE_TABLE_VIEW)), GTK_TYPE_ENTRY));
  xdotool ("type 'next_pud == 443'");
  wait_until (find_label (window, "At character 1: *“next_pud”") != NULL);
  xdotool ("key ctrl+a type 'next_pid == 443'");
  xdotool ("key Return");
  wait_until (find_label (window, "* of 4476 events") != NULL);
  g_assert_cmpuint (get_list ()->n_events, ==, 1);
  g_assert_null (find_label (window, "At character*"));
  driver_click (find_label (find_widget (window, EMB_TYPE_TABLE_VIEW), "*next_pid=443*"));
  wait_until (find_label (find_widget (window, EMB_TYPE_EVENT_PANEL), "443") != NULL);

  driver_settle (window);
  driver_click (gtk_widget_get_last_child (
      gtk_widget_get_parent (find_label (find_widget (window, EMB_TYPE_EVENT_PANEL), "next_pid"))));
  g_assert_cmpuint (find_row ("next_pid · sched_switch")->track->curve->series.value.len, ==, 531);
  point_at ("next_pid · sched_switch", -0.01);
  xdotool ("click 1");
  g_assert_null (find_row ("next_pid · sched_switch"));

  xdotool ("key ctrl+f type 'no such text'");
  wait_until (find_label (window, "0 of 4476 events") != NULL);
  driver_close (window);
}

static void
test_pickers (void)
{
  open_data ("pipe-tracepoints.data");
  driver_click (find_label (window, "Events"));
  driver_settle (window);
  driver_click (find_label (window, "All Kinds"));
  wait_until (find_label (window, "sched:sched_waking") != NULL);
  driver_settle (window);
  driver_click (find_label (find_widget (window, GTK_TYPE_POPOVER), "sched:sched_waking"));
  xdotool ("key Escape");
  g_assert_cmpuint (get_list ()->n_events, ==, get_answer ()->question.model->types.at[1].n_rows);

  wait_until (find_widget (window, GTK_TYPE_POPOVER) == NULL);
  driver_click (find_widget (find_widget (window, EMB_TYPE_TIMELINE_PANE), GTK_TYPE_MENU_BUTTON));
  wait_until (find_label (window, "sched_switch prev_pid") != NULL);
  driver_settle (window);
  xdotool ("type target");
  xdotool ("key Return");
  wait_until (find_row ("target_cpu · sched_waking") != NULL);
  g_assert_cmpfloat (find_row ("target_cpu · sched_waking")->track->curve->extremes.high, ==, 3);
  driver_close (window);
}

static void
test_function_marks (void)
{
  EmbTimeline timeline;

  open_data ("fp.data");
  g_assert_cmpuint (count_pixels (EMB_INK_MARK), ==, 0);
  driver_click (find_label (window, "hot_60"));
  timeline = get_timeline ();
  g_assert_cmpuint (emb_marks_get (timeline.marks, timeline.tracks->root)->rows.len, ==, 340);
  g_assert_cmpuint (count_pixels (EMB_INK_MARK), >, 1000);
  point_at ("demo", 0.5);
  xdotool ("click 1 key Escape");
  g_assert_cmpuint (count_pixels (EMB_INK_MARK), ==, 0);
  driver_close (window);
}

static void
test_counter_intervals (void)
{
  open_data ("stat-interval-per-cpu.data");
  point_at ("context-switches", 0.05);
  wait_until (find_label (window, "context-switches at */s over *") != NULL);

  /* A range inside the first interval takes that interval. */
  xdotool ("mousedown 1");
  point_at ("context-switches", 0.1);
  xdotool ("mouseup 1");
  g_assert_cmpuint (get_answer ()->counters.at[1].count, ==, 49 + 16 + 21 + 6);
  driver_close (window);
}

/* Later snapshots have more events and more threads, as in a live recording. */
static void
test_growing_recording (void)
{
  static const guint64 two_rounds[] = { 68 | (guint64) 8 << 48, 68 | (guint64) 8 << 48 };
  g_autofree char *bytes = NULL;
  g_autofree char *path = NULL;
  EmbTimeline before, after;
  gsize size, n_rows, cut = 16;
  guint64 key;
  double top;
  int fds[2];

  g_assert_true (g_file_get_contents (data_path ("pipe-tracepoints.data"), &bytes, &size, NULL));
  while (cut < size * 3 / 4)
    {
      const guint8 *record = (const guint8 *) bytes + cut;

      cut += emb_load (record + 6, 2, FALSE)
             + (emb_load (record, 4, FALSE) == 66 ? emb_load (record + 8, 4, FALSE) : 0);
    }
  g_assert_true (g_unix_open_pipe (fds, FD_CLOEXEC, NULL));
  g_assert_cmpint (fcntl (fds[1], F_SETPIPE_SZ, 2 * size), >, 0);
  g_assert_cmpint (write (fds[1], bytes, cut), ==, cut);
  g_assert_cmpint (write (fds[1], two_rounds, sizeof two_rounds), ==, sizeof two_rounds);
  path = g_strdup_printf ("/dev/fd/%d", fds[0]);
  window = driver_open (path, NULL);
  wait_until (find_widget (window, EMB_TYPE_TIMELINE_VIEW) != NULL);

  point_at ("CPUs", -0.1);
  xdotool ("click 1 key Down p End");
  driver_point (find_widget (window, EMB_TYPE_TIMELINE_VIEW), 500, 80);
  xdotool ("key --repeat 4 w");
  before = get_timeline ();
  n_rows = before.tracks->model->rows.time.len;
  key = emb_column_last (&before.outline->rows).track->key;
  top = emb_timeline_get_row_top (&before, &emb_column_last (&before.outline->rows));
  before.start += (double) before.tracks->model->start_ns;

  g_assert_cmpint (write (fds[1], bytes + cut, size - cut), ==, size - cut);
  close (fds[1]);
  wait_until (get_timeline ().tracks->model->rows.time.len == 594);
  after = get_timeline ();
  g_assert_cmpuint (n_rows, <, 594);
  g_assert_cmpfloat (after.length, ==, before.length);
  g_assert_cmpfloat_with_epsilon (after.start + (double) after.tracks->model->start_ns, before.start, 1);
  g_assert_cmpuint (after.outline->n_pinned, ==, 1);
  g_assert_true (find_row ("CPUs")->is_collapsed);
  g_assert_cmpfloat (emb_timeline_get_row_top (&after, emb_outline_find_in_tree (after.outline, key)), ==,
                     top);
  close (fds[0]);
  driver_close (window);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  driver_start ();
  g_test_add_func ("/timeline/drag-selects", test_drag_selects);
  g_test_add_func ("/timeline/slices-and-zoom", test_slices_and_zoom);
  g_test_add_func ("/timeline/pin-collapse-search", test_pin_collapse_search);
  g_test_add_func ("/timeline/waits", test_waits);
  g_test_add_func ("/timeline/events", test_events);
  g_test_add_func ("/timeline/pickers", test_pickers);
  g_test_add_func ("/timeline/function-marks", test_function_marks);
  g_test_add_func ("/timeline/counter-intervals", test_counter_intervals);
  g_test_add_func ("/timeline/growing-recording", test_growing_recording);
  return g_test_run ();
}
