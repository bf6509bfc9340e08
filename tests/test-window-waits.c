#include "analysis/emb-waker.h"
#include "app/emb-latency-chart.h"
#include "app/emb-sheet-page.h"
#include "app/emb-wait-panel.h"
#include "export/emb-schedule-sheet.h"
#include "support.h"
#include "window-driver.h"

#define EXAMPLE "../../data/examples/indexer-waits.txt.gz"

static void
click_label (EmbWindow *window, gpointer root, const char *pattern)
{
  driver_settle (window);
  driver_click_label (root, pattern);
  driver_settle (window);
}

static EmbWait
get_wait (EmbWindow *window)
{
  EmbDocument *document = emb_window_get_document (window);
  const EmbSubject *subject = emb_document_get_subject (document);
  EmbWait wait;

  g_assert_cmpint (subject->kind, ==, EMB_SUBJECT_WAIT);
  g_assert_true (emb_model_find_wait (emb_document_get_answer (document)->question.model, subject->task,
                                      subject->start_ns, &wait));
  return wait;
}

static gboolean
follows (GtkWidget *heading, const char *pattern)
{
  for (GtkWidget *line = heading; line != NULL; line = gtk_widget_get_next_sibling (line))
    if (find_label (line, pattern) != NULL)
      return TRUE;
  return FALSE;
}

static void
test_from_mutex_to_waker (void)
{
  EmbWindow *window = driver_open (data_path (EXAMPLE), NULL);
  EmbDocument *document = emb_window_get_document (window);
  const EmbModel *model = emb_document_get_answer (document)->question.model;
  GtkWidget *panel;
  EmbWait first, second;

  click_label (window, window, "Waits");
  click_label (window, window, "parser in pthread_mutex_lock from index_document");
  panel = find_widget (window, EMB_TYPE_WAIT_PANEL);
  g_assert_nonnull (
      find_label (panel, "parser waited *s in pthread_mutex_lock; woken by parser from index_document*"));
  g_assert_false (follows (find_label (panel, "Waker: parser (*)"), "*pthread_mutex_lock"));
  g_assert_true (follows (find_label (panel, "Waker: parser (*)"), "*pthread_mutex_unlock*"));
  g_assert_null (find_label (panel, "try_to_wake_up"));

  first = get_wait (window);
  click_label (window, panel, "Follow Waker");
  second = get_wait (window);
  g_assert_cmpint (model->tasks.at[second.task].tid, ==, model->tasks.at[first.waker.task].tid);
  g_assert_cmpuint (second.end_ns, <=, first.woken_ns);
  g_assert_nonnull (find_label (panel, "parser ← parser"));

  /* The keyboard goes on from the same button. */
  xdotool ("key Return");
  wait_until (find_label (panel, "parser ← parser ← *") != NULL);
  click_label (window, panel, "Back");
  click_label (window, panel, "Back");
  g_assert_cmpuint (get_wait (window).start_ns, ==, first.start_ns);

  click_label (window, panel, "Show All Frames");
  g_assert_true (follows (find_label (panel, "Waker: parser (*)"), "try_to_wake_up"));

  /* The list of events opens at the wait. */
  click_label (window, window, "Events");
  g_assert_cmpuint (emb_table_view_get_selected (find_widget (window, EMB_TYPE_TABLE_VIEW)), !=, EMB_NO_ROW);
  g_assert_null (find_label (window, "0.000000000 s"));

  click_label (window, window, "Waits");
  click_label (window, window, "As Flame Graph");
  wait_until (find_label (window, "No idle kernel threads") != NULL);
  g_assert_cmpuint (emb_document_get_selection (document)->measure, ==, EMB_MEASURE_OFF_CPU);
  g_assert_null (find_widget (window, EMB_TYPE_SHEET_PAGE));
  driver_close (window);
}

static EmbSheet *
get_sheet (EmbWindow *window)
{
  driver_settle (window);
  return emb_table_view_get_sheet (emb_sheet_page_get_table (find_widget (window, EMB_TYPE_SHEET_PAGE)));
}

static void
test_longest_latency (void)
{
  EmbWindow *window = driver_open (data_path (EXAMPLE), NULL);
  EmbDocument *document = emb_window_get_document (window);
  guint64 start_ns = emb_document_get_answer (document)->question.model->start_ns;
  EmbLatency all;
  EmbWait wait;

  click_label (window, window, "Scheduler");
  g_assert_null (find_widget (window, EMB_TYPE_LATENCY_CHART));
  click_label (window, window, "Latency");
  click_label (window, window, "Go to Longest (*)");
  all = emb_schedule_sheet_get_schedule (get_sheet (window))->latency;
  wait = get_wait (window);
  g_assert_cmpuint (wait.end_ns - wait.woken_ns, ==, all.max_ns);

  emb_document_select_range (document, start_ns, start_ns + 200000000, FALSE);
  g_assert_cmpuint (emb_schedule_sheet_get_schedule (get_sheet (window))->latency.count, <, all.count / 2);
  driver_close (window);
}

static void
test_memory_and_locks (void)
{
  EmbWindow *window = driver_open (data_path ("kmem.data.gz"), NULL);

  click_label (window, window, "Memory");
  wait_until (find_label (window, "611.8*kB given, 0.6*% wasted, * not freed") != NULL);
  click_label (window, window, "Pages");
  wait_until (find_label (window, "551 pages, 163 not freed") != NULL);
  g_assert_cmpuint (get_sheet (window)->n_rows, ==, 2);
  driver_close (window);

  window = driver_open (data_path ("lock.data"), NULL);
  wait_until (find_label (window, "149 waits, 2.76 s in all") != NULL);
  click_label (window, window, "rwsem:W");
  g_assert_cmpint (emb_document_get_subject (emb_window_get_document (window))->kind, ==, EMB_SUBJECT_ROW);
  driver_close (window);
}

static void
test_table_is_left_backwards (void)
{
  EmbWindow *window = driver_open (data_path (EXAMPLE), NULL);

  click_label (window, window, "Waits");
  xdotool ("key shift+Tab");
  driver_settle (window);
  g_assert_nonnull (find_label (gtk_window_get_focus (GTK_WINDOW (window)), "As Flame Graph"));
  driver_close (window);
}

/* The reader sleeps for 10 ms and is runnable for 20 ms. Then it is preempted for 40 ms. */
static void
test_totals_say_what_they_count (void)
{
  static const char trace[] =
      "reader-1 [000] 1.000000: sched_switch: prev_comm=reader prev_pid=1 prev_prio=120 prev_state=S ==> "
      "next_comm=swapper/0 next_pid=0 next_prio=120\n"
      "reader-1 [000] 1.000000: <stack trace>\n => schedule\n => pipe_read\n"
      "<idle>-0 [000] 1.010000: sched_waking: comm=reader pid=1 prio=120 target_cpu=000\n"
      "<idle>-0 [000] 1.030000: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> "
      "next_comm=reader next_pid=1 next_prio=120\n"
      "reader-1 [000] 1.040000: sched_switch: prev_comm=reader prev_pid=1 prev_prio=120 prev_state=R+ ==> "
      "next_comm=swapper/0 next_pid=0 next_prio=120\n"
      "<idle>-0 [000] 1.080000: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> "
      "next_comm=reader next_pid=1 next_prio=120\n";
  EmbWindow *window = driver_open (write_scratch (trace, strlen (trace)), NULL);

  click_label (window, window, "Waits");
  wait_until (find_label (window, "1 wait, 10.0 ms asleep") != NULL);
  g_assert_nonnull (find_label (window, "* 2 waits or preemptions  ·  70.0 ms asleep or runnable"));
  driver_close (window);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  driver_start ();
  g_test_add_func ("/waits/from-mutex-to-waker", test_from_mutex_to_waker);
  g_test_add_func ("/waits/longest-latency", test_longest_latency);
  g_test_add_func ("/waits/memory-and-locks", test_memory_and_locks);
  g_test_add_func ("/waits/table-is-left-backwards", test_table_is_left_backwards);
  g_test_add_func ("/waits/totals-say-what-they-count", test_totals_say_what_they_count);
  return g_test_run ();
}
