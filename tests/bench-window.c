/* Usage: bench-window FILE, through build-aux/benchmark
 *
 * Opens FILE in a real window, drags a range across the timeline, and prints how long the main thread was
 * ever kept from running. */
#include "app/emb-timeline-view.h"
#include "window-driver.h"

static gint64 last_tick_us, longest_stall_us;

static gboolean
tick (gpointer unused)
{
  gint64 now = g_get_monotonic_time ();

  longest_stall_us = MAX (longest_stall_us, now - last_tick_us);
  last_tick_us = now;
  return G_SOURCE_CONTINUE;
}

static void
report (const char *phase, gint64 *since_us)
{
  tick (NULL);
  g_print ("%-28s %6.0f ms, longest stall %4.0f ms\n", phase, (double) (last_tick_us - *since_us) / 1000,
           (double) longest_stall_us / 1000);
  *since_us = last_tick_us;
  longest_stall_us = 0;
}

int
main (int argc, char **argv)
{
  EmbWindow *window;
  EmbDocument *document;
  const EmbModel *model;
  gint64 since_us;

  g_return_val_if_fail (argc == 2, 2);
  driver_start ();
  window = driver_open (NULL, NULL);
  since_us = last_tick_us = g_get_monotonic_time ();
  g_timeout_add (1, tick, NULL);

  emb_window_open (window, argv[1]);
  wait_until (emb_window_get_document (window) != NULL);
  report ("load", &since_us);
  driver_settle (window);
  report ("first frames", &since_us);

  document = emb_window_get_document (window);
  model = emb_document_get_answer (document)->question.model;
  emb_document_select_range (document, model->start_ns,
                             model->start_ns + (model->end_ns - model->start_ns) / 2, FALSE);
  wait_until (!emb_document_is_busy (document));
  report ("answer for half the time", &since_us);

  driver_point (find_widget (window, EMB_TYPE_TIMELINE_VIEW), 250, 60);
  xdotool ("mousedown 1");
  for (int i = 0; i < 30; i++)
    xdotool ("mousemove_relative 20 0");
  xdotool ("mouseup 1");
  driver_settle (window);
  report ("drag", &since_us);

  xdotool ("key --repeat 30 --delay 30 w");
  driver_settle (window);
  report ("zoom", &since_us);
  return 0;
}
