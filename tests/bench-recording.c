/* Usage: bench-recording HZ fp|dwarf OUT COMMAND... Records in a real window, for
 * build-aux/benchmark-recording. */
#include <glib/gstdio.h>
#include <sys/resource.h>

#include "app/emb-record-bar.h"
#include "window-driver.h"

static void
on_started (EmbRecordBar *bar, EmbRecording *recording, char **path)
{
  *path = g_strdup (emb_recording_get_setup (recording)->path);
}

int
main (int argc, char **argv)
{
  EmbWindow *window;
  g_autofree char *path = NULL;
  EmbRecordBar *bar;
  struct rusage usage;

  g_assert_cmpint (argc, >, 4);
  driver_start ();
  window = driver_open (NULL, NULL);
  bar = EMB_RECORD_BAR (gtk_widget_get_template_child (GTK_WIDGET (window), EMB_TYPE_WINDOW, "record_bar"));
  g_signal_connect (bar, "started", G_CALLBACK (on_started), &path);
  emb_record_bar_start (
      bar, &(EmbSetup){ argv + 4, .events = (char *[]){ "cpu-clock", NULL },
                        .frequency = g_ascii_strtoull (argv[1], NULL, 10),
                        .stacks = g_str_equal (argv[2], "fp") ? EMB_STACKS_FRAME_POINTERS : EMB_STACKS_DWARF,
                        .path = "." });
  while (emb_record_bar_is_busy (bar))
    g_main_context_iteration (NULL, TRUE);
  getrusage (RUSAGE_SELF, &usage);
  g_print ("peak %ld\n", usage.ru_maxrss);
  return path == NULL || g_rename (path, argv[3]) != 0;
}
