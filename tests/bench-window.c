/* Usage: bench-window FILE [FILTER], through build-aux/benchmark
 *
 * Opens FILE in a real window, drags a range across the timeline, and prints how long the main thread was
 * ever kept from running. */
#include "app/emb-table-view.h"
#include "app/emb-timeline-view.h"
#include "render/emb-timeline-painter.h"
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

/* The timeline's own share of a frame, at each zoom from the whole recording down. */
static void
report_painting (EmbTimelineView *view)
{
  EmbTimeline timeline = emb_timeline_view_get_timeline (view);
  cairo_surface_t *surface =
      cairo_image_surface_create (CAIRO_FORMAT_ARGB32, (int) timeline.width, (int) timeline.height);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (view), NULL);
  EmbPen pen = { cairo_create (surface), layout };
  double whole = (double) (timeline.tracks->model->end_ns - timeline.tracks->model->start_ns), longest_ms = 0,
         sum_ms = 0;
  int n_frames = 0;

  for (timeline.length = whole; timeline.length > 1000; timeline.length /= 2)
    {
      clock_t before = clock ();
      double ms;

      timeline.start = floor ((whole - timeline.length) / 2);
      emb_timeline_paint (&timeline, &pen);
      ms = (double) (clock () - before) * 1000 / CLOCKS_PER_SEC;
      longest_ms = MAX (longest_ms, ms);
      sum_ms += ms;
      n_frames++;
    }
  g_print ("%-28s %6.1f ms of CPU, longest %4.1f ms\n", "painting the timeline", sum_ms / MAX (n_frames, 1),
           longest_ms);
  cairo_destroy (pen.cr);
  cairo_surface_destroy (surface);
}

static void
filter_events (EmbWindow *window, const char *expression, gint64 *since_us)
{
  GtkWidget *entry;

  emb_document_show_view (emb_window_get_document (window), "events");
  driver_settle (window);
  report ("list of events", since_us);

  entry = find_widget (gtk_widget_get_parent (find_widget (window, EMB_TYPE_TABLE_VIEW)), GTK_TYPE_ENTRY);
  gtk_editable_set_text (GTK_EDITABLE (entry), expression);
  g_signal_emit_by_name (entry, "activate");
  driver_settle (window);
  report ("filter", since_us);
}

int
main (int argc, char **argv)
{
  EmbWindow *window;
  EmbDocument *document;
  const EmbModel *model;
  gint64 since_us;

  g_return_val_if_fail (argc == 2 || argc == 3, 2);
  driver_start ();
  window = driver_open (NULL, NULL);
  since_us = last_tick_us = g_get_monotonic_time ();
  g_timeout_add (1, tick, NULL);

  emb_window_open (window, argv[1]);
  wait_until (emb_window_get_document (window) != NULL);
  report ("load", &since_us);
  driver_settle (window);
  report ("first frames", &since_us);
  if (argc == 3)
    filter_events (window, argv[2], &since_us);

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

  report_painting (find_widget (window, EMB_TYPE_TIMELINE_VIEW));
  return 0;
}
