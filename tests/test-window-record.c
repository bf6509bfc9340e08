/* Records real programs from the window. */
#include <glib/gstdio.h>

#include "analysis/emb-comparison.h"
#include "app/emb-listing-view.h"
#include "app/emb-record-dialog.h"
#include "app/emb-table-view.h"
#include "record/emb-plan.h"
#include "support.h"
#include "window-driver.h"

static void
build (const char *name, const char *flag, const char *program)
{
  g_autofree char *source = g_test_build_filename (G_TEST_DIST, "programs", name, NULL);
  const char *command[] = { "gcc", "-O2", "-g", "-pthread", flag, source, "-o", program, NULL };
  int status = -1;

  g_spawn_sync (g_get_home_dir (), (char **) command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                &status, NULL);
  g_assert_cmpint (status, ==, 0);
}

static gboolean
may_record (void)
{
  g_autoptr (EmbLink) link = emb_link_open (FALSE, NULL, NULL);
  EmbPlan plan;
  gboolean ok = emb_plan_make (&plan, &(EmbSetup){ 0 }, link, NULL);

  emb_plan_clear (&plan);
  if (!ok)
    g_test_skip ("the kernel does not let this user record");
  return ok;
}

static GtkWidget *
open_dialog (EmbWindow *window)
{
  driver_click_label (window, "Record");
  wait_until (find_dialog (EMB_TYPE_RECORD_DIALOG) != NULL);
  xdotool ("windowfocus %lu", driver_get_id (find_dialog (EMB_TYPE_RECORD_DIALOG)));
  wait_until (gtk_window_is_active (GTK_WINDOW (find_dialog (EMB_TYPE_RECORD_DIALOG))));
  return find_dialog (EMB_TYPE_RECORD_DIALOG);
}

static void
launch (GtkWidget *dialog, const char *command)
{
  driver_click_label (dialog, "Command");
  xdotool ("key ctrl+a type '%s'", command);
  xdotool ("key Return");
  wait_until (find_dialog (EMB_TYPE_RECORD_DIALOG) == NULL);
}

static const EmbAnswer *
get_answer (EmbWindow *window)
{
  return emb_window_get_document (window) != NULL ? emb_document_get_answer (emb_window_get_document (window))
                                                  : NULL;
}

static gboolean
is_hottest (EmbWindow *window, const char *name)
{
  const EmbAnswer *answer = get_answer (window);

  return answer != NULL && answer->functions.len > 0 && answer->functions.at[0].self.n_samples > 50
         && g_strcmp0 (answer->question.model->names.functions.at[answer->functions.at[0].id].name, name)
                == 0;
}

static char *
dup_recording (EmbWindow *window)
{
  return g_build_filename (g_get_user_data_dir (), "emberline", "recordings",
                           gtk_window_get_title (GTK_WINDOW (window)), NULL);
}

static void
wait_for_end (EmbWindow *window, const char *state)
{
  wait_until (find_label (window, state) != NULL && find_label (window, "Record Again and Compare") != NULL
              && gtk_widget_is_sensitive (find_label (window, "Record Again and Compare")));
  driver_settle (window);
}

static void
test_watch_stop_and_reopen (void)
{
  EmbWindow *window;
  g_autofree char *path = NULL;
  guint64 n_samples;

  if (!may_record ())
    return;
  window = driver_open (NULL, NULL);
  launch (open_dialog (window), "./app until:never");
  wait_until (is_hottest (window, "first") && find_label (window, "first") != NULL);
  n_samples = get_answer (window)->total.n_samples;
  wait_until (get_answer (window)->total.n_samples > n_samples);
  g_assert_nonnull (find_label (window, "Recording"));
  g_assert_nonnull (find_label (window, "* s  ·  *B"));

  driver_click_label (window, "Stop");
  wait_for_end (window, "The command was stopped");
  n_samples = get_answer (window)->total.n_samples;
  path = dup_recording (window);
  driver_close (window);

  window = driver_open (path, NULL);
  g_assert_true (is_hottest (window, "first"));
  g_assert_cmpuint (get_answer (window)->total.n_samples, ==, n_samples);
  g_assert_false (emb_quality_is_damaged (&get_answer (window)->question.model->quality));

  /* The new window offers the same command. */
  open_dialog (window);
  xdotool ("key Return");
  wait_until (find_label (window, "Recording") != NULL && find_label (window, "* ./app until:never") != NULL
              && find_label (window, "* s  ·  *B") != NULL);
  driver_click_label (window, "Stop");
  wait_for_end (window, "The command was stopped");
  driver_close (window);
}

static void
test_output_status_and_failure (void)
{
  EmbWindow *window;
  GtkTextView *output;
  g_autofree char *text = NULL;

  if (!may_record ())
    return;
  window = driver_open (NULL, NULL);
  launch (open_dialog (window), "./absent");
  wait_until (find_dialog (ADW_TYPE_MESSAGE_DIALOG) != NULL);
  g_assert_nonnull (find_label (find_dialog (ADW_TYPE_MESSAGE_DIALOG), "There is no command “./absent”."));
  driver_click_label (find_dialog (ADW_TYPE_MESSAGE_DIALOG), "Close");
  wait_until (find_dialog (ADW_TYPE_MESSAGE_DIALOG) == NULL);

  launch (open_dialog (window), "./app first:100 say:hello exit:3");
  wait_for_end (window, "The command exited with status 3");
  driver_click_label (window, "Output");
  wait_until ((output = find_widget (window, GTK_TYPE_TEXT_VIEW)) != NULL);
  g_object_get (gtk_text_view_get_buffer (output), "text", &text, NULL);
  g_assert_cmpstr (text, ==, "hello\n");
  xdotool ("key Escape");
  driver_close (window);
}

static void
test_flight_recorder_and_closing (void)
{
  EmbWindow *window;
  GtkWidget *dialog;
  g_autofree char *path = NULL;
  g_autoptr (EmbModel) model = NULL;

  if (!may_record ())
    return;
  window = driver_open (NULL, NULL);
  dialog = open_dialog (window);
  driver_click_label (dialog, "Which code takes the time?");
  driver_settle (window);
  g_assert_true (GTK_IS_TEXT (gtk_window_get_focus (GTK_WINDOW (dialog))));
  driver_click_label (dialog, "Flight Recorder");
  launch (dialog, "./app first:100; touch warm; ./app until:never");
  wait_until (find_label (window, "Ready for a Snapshot") != NULL && g_file_test ("warm", G_FILE_TEST_EXISTS)
              && find_label (window, "* s  ·  *  ·  0 snapshots") != NULL);
  driver_click_label (window, "Take Snapshot");
  wait_until (get_answer (window) != NULL && find_label (window, "*1 snapshot") != NULL);
  path = dup_recording (window);

  g_object_add_weak_pointer (G_OBJECT (window), (gpointer *) &window);
  gtk_window_close (GTK_WINDOW (window));
  wait_until (find_dialog (ADW_TYPE_MESSAGE_DIALOG) != NULL);
  driver_click_label (find_dialog (ADW_TYPE_MESSAGE_DIALOG), "Stop and Close");
  wait_until (window == NULL);
  model = load_model (path);
  g_assert_cmpuint (model->n_samples, >, 10);
  g_assert_false (emb_quality_is_damaged (&model->quality));
}

static void
test_closing_after_the_end (void)
{
  EmbWindow *window;

  if (!may_record ())
    return;
  window = driver_open (NULL, NULL);
  launch (open_dialog (window), "./app until:ended");
  wait_until (get_answer (window) != NULL);
  g_object_add_weak_pointer (G_OBJECT (window), (gpointer *) &window);
  gtk_window_close (GTK_WINDOW (window));
  wait_until (find_dialog (ADW_TYPE_MESSAGE_DIALOG) != NULL);
  g_assert_true (g_file_set_contents ("ended", "", 0, NULL));
  wait_until (find_label (window, "The command has finished") != NULL);
  driver_click_label (find_dialog (ADW_TYPE_MESSAGE_DIALOG), "Stop and Close");
  wait_until (window == NULL);
}

static void
test_partner_of_another_time (void)
{
  EmbWindow *window = driver_open (NULL, NULL);

  g_assert_no_errno (symlink (data_path ("fp.data"), "pair.perf.data"));
  g_assert_no_errno (symlink (data_path ("sched.dat"), "pair.trace.dat"));
  emb_window_open (window, "pair.perf.data");
  wait_until (find_dialog (ADW_TYPE_MESSAGE_DIALOG) != NULL);
  g_assert_nonnull (find_label (find_dialog (ADW_TYPE_MESSAGE_DIALOG), "“pair.trace.dat” Is Left Out"));
  driver_click_label (find_dialog (ADW_TYPE_MESSAGE_DIALOG), "Close");
  wait_until (find_label (window, "*1536 samples*") != NULL);
  driver_close (window);
}

static gboolean
is_at_line (EmbWindow *window, const char *text)
{
  EmbListingView *view = find_widget (window, EMB_TYPE_LISTING_VIEW);
  const EmbListingRow *row = view != NULL ? emb_listing_view_get_row (view) : NULL;

  return row != NULL && g_strcmp0 (row->text, text) == 0;
}

static void
test_find_fix_and_compare (void)
{
  EmbWindow *window;
  const EmbComparison *comparison;
  const EmbChange *change;

  if (!may_record ())
    return;
  build ("stages.c", "-DPARSE_ROUNDS=8", "stages");
  window = driver_open (NULL, NULL);
  launch (open_dialog (window), "./stages");
  wait_for_end (window, "The command has finished");
  driver_click_label (window, "Source");
  wait_until (is_at_line (window, "STAGE (parse)"));

  build ("stages.c", "-DPARSE_ROUNDS=2", "stages");
  driver_click_label (window, "Record Again and Compare");
  wait_until (find_label (window, "* significant change*") != NULL);
  driver_settle (window);
  comparison = emb_table_view_get_sheet (find_widget (window, EMB_TYPE_TABLE_VIEW))->data;
  change = &comparison->changes.at[0];
  g_assert_cmpuint (comparison->n_significant, ==, 1);
  g_assert_nonnull (find_label (window, "1 significant change*"));
  g_assert_true (g_str_has_prefix (comparison->models[EMB_AFTER]
                                       ->names.functions.at[comparison->later_functions.at[change->function]]
                                       .name,
                                   "parse"));
  g_assert_cmpuint (change->self.of[EMB_AFTER].period * 2, <, change->self.of[EMB_BEFORE].period);
  driver_close (window);
}

static void
test_counters (void)
{
  EmbWindow *window;
  GtkWidget *dialog;

  if (!may_record ())
    return;
  window = driver_open (NULL, NULL);
  dialog = open_dialog (window);
  driver_click_label (dialog, "Counters");
  launch (dialog, "./app until:never");
  wait_until (get_answer (window) != NULL
              && get_answer (window)->question.model->counters.round_ends.len > 5);
  wait_until (find_label (window, "task-clock*") != NULL);
  driver_click_label (window, "Stop");
  wait_for_end (window, "The command was stopped");
  driver_close (window);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  use_scratch_home ();
  g_assert_no_errno (g_chdir (g_get_home_dir ()));
  build ("phases.c", "-fomit-frame-pointer", "app");
  driver_start ();
  g_test_add_func ("/window/record/watch-stop-and-reopen", test_watch_stop_and_reopen);
  g_test_add_func ("/window/record/output-status-and-failure", test_output_status_and_failure);
  g_test_add_func ("/window/record/flight-recorder-and-closing", test_flight_recorder_and_closing);
  g_test_add_func ("/window/record/closing-after-the-end", test_closing_after_the_end);
  g_test_add_func ("/window/record/find-fix-and-compare", test_find_fix_and_compare);
  g_test_add_func ("/window/record/counters", test_counters);
  g_test_add_func ("/window/record/partner-of-another-time", test_partner_of_another_time);
  return g_test_run ();
}
