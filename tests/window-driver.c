#include "window-driver.h"

#include "app/emb-query.h"

#include <gdk/x11/gdkx.h>
#include <math.h>

#include "app/emb-application.h"
#include "app/emb-table-cell.h"

static GtkApplication *application;

GtkApplication *
driver_start (void)
{
  application = GTK_APPLICATION (emb_application_new ());
  g_application_set_flags (G_APPLICATION (application), G_APPLICATION_NON_UNIQUE);
  g_assert_true (g_application_register (G_APPLICATION (application), NULL, NULL));
  g_object_set (gtk_settings_get_default (), "gtk-enable-animations", FALSE, NULL);
  return application;
}

gboolean
driver_waits (gboolean is_done, gint64 deadline, const char *place)
{
  if (!is_done && g_get_monotonic_time () > deadline)
    g_error ("%s: timed out", place);
  if (!is_done && !g_main_context_iteration (NULL, FALSE))
    g_usleep (1000);
  return !is_done;
}

static gboolean
count_frame (GtkWidget *widget, GdkFrameClock *clock, gpointer n_frames)
{
  return ++*(guint *) n_frames < 3;
}

void
driver_settle (EmbWindow *window)
{
  for (int round = 0; round < 2; round++)
    {
      guint n_frames = 0;

      gdk_display_sync (gdk_display_get_default ());
      gtk_widget_add_tick_callback (GTK_WIDGET (window), count_frame, &n_frames, NULL);
      wait_until (n_frames >= 3);
      wait_until (emb_window_get_document (window) == NULL
                  || (!emb_document_is_busy (emb_window_get_document (window)) && !emb_queries_are_busy ()));
    }
}

static void
on_exited (GObject *process, GAsyncResult *result, gpointer has_exited)
{
  g_assert_true (g_subprocess_wait_check_finish (G_SUBPROCESS (process), result, NULL));
  *(gboolean *) has_exited = TRUE;
}

void
xdotool (const char *format, ...)
{
  g_autoptr (GString) command = g_string_new ("xdotool ");
  g_autoptr (GSubprocess) process = NULL;
  g_auto (GStrv) words = NULL;
  gboolean has_exited = FALSE;
  va_list arguments;

  va_start (arguments, format);
  g_string_append_vprintf (command, format, arguments);
  va_end (arguments);
  g_assert_true (g_shell_parse_argv (command->str, NULL, &words, NULL));
  process = g_subprocess_newv ((const char *const *) words, G_SUBPROCESS_FLAGS_NONE, NULL);
  g_assert_nonnull (process);
  g_subprocess_wait_check_async (process, NULL, on_exited, &has_exited);
  wait_until (has_exited);
}

gulong
driver_get_id (gpointer widget)
{
  return gdk_x11_surface_get_xid (gtk_native_get_surface (gtk_widget_get_native (widget)));
}

EmbWindow *
driver_open (const char *path, const EmbSymbolOptions *symbol_options)
{
  EmbWindow *window = emb_window_new (application, symbol_options);

  gtk_window_present (GTK_WINDOW (window));
  driver_settle (window);
  xdotool ("windowfocus --sync %lu", driver_get_id (window));
  if (path != NULL)
    {
      emb_window_open (window, path);
      wait_until (emb_window_get_document (window) != NULL);
    }
  driver_settle (window);
  return window;
}

void
driver_close (EmbWindow *window)
{
  EmbDocument *document = emb_window_get_document (window);

  g_object_add_weak_pointer (G_OBJECT (window), (gpointer *) &window);
  if (document != NULL)
    g_object_add_weak_pointer (G_OBJECT (document), (gpointer *) &document);
  xdotool ("mousemove 1390 890");
  gtk_window_destroy (GTK_WINDOW (window));
  wait_until (window == NULL && document == NULL);
}

void
driver_point (gpointer widget, double x, double y)
{
  GtkNative *native = gtk_widget_get_native (widget);
  double left, top;

  gtk_widget_translate_coordinates (widget, GTK_WIDGET (native), x, y, &x, &y);
  gtk_native_get_surface_transform (native, &left, &top);
  xdotool ("mousemove --window %lu %d %d sleep 0.05", driver_get_id (widget), (int) (left + x),
           (int) (top + y));
}

void
driver_click (gpointer widget)
{
  g_assert_nonnull (widget);
  driver_point (widget, gtk_widget_get_width (widget) / 2.0, gtk_widget_get_height (widget) / 2.0);
  xdotool ("click 1");
}

static const char *
get_text (GtkWidget *widget)
{
  return EMB_IS_TABLE_CELL (widget)    ? emb_table_cell_get_text (EMB_TABLE_CELL (widget))
         : GTK_IS_INSCRIPTION (widget) ? gtk_inscription_get_text (GTK_INSCRIPTION (widget))
         : GTK_IS_LABEL (widget)       ? gtk_label_get_text (GTK_LABEL (widget))
                                       : NULL;
}

static GtkWidget *
find (GtkWidget *root, GType type, const char *pattern)
{
  if (!gtk_widget_get_mapped (root))
    return NULL;
  if (G_TYPE_CHECK_INSTANCE_TYPE (root, type)
      && (pattern == NULL || (get_text (root) != NULL && g_pattern_match_simple (pattern, get_text (root)))))
    return root;
  for (GtkWidget *child = gtk_widget_get_first_child (root); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    {
      GtkWidget *found = find (child, type, pattern);

      if (found != NULL)
        return found;
    }
  return NULL;
}

gpointer
find_widget (gpointer root, GType type)
{
  return find (root, type, NULL);
}

GtkWidget *
find_label (gpointer root, const char *pattern)
{
  return find (root, GTK_TYPE_WIDGET, pattern);
}

GtkWidget *
find_dialog (GType type)
{
  g_autoptr (GList) windows = gtk_window_list_toplevels ();

  for (const GList *window = windows; window != NULL; window = window->next)
    if (G_TYPE_CHECK_INSTANCE_TYPE (window->data, type) && gtk_widget_get_mapped (window->data)
        && gtk_widget_get_width (window->data) > 0)
      return window->data;
  return NULL;
}

static GtkWidget *
wait_for_label (gpointer root, const char *pattern)
{
  GtkWidget *label;

  wait_until ((label = find_label (root, pattern)) != NULL && gtk_widget_get_width (label) > 0
              && gtk_widget_is_sensitive (label));
  return label;
}

void
driver_click_label (gpointer root, const char *pattern)
{
  guint n_frames = 0;

  /* A new label may still move, or be replaced. */
  wait_for_label (root, pattern);
  gtk_widget_add_tick_callback (root, count_frame, &n_frames, NULL);
  wait_until (n_frames >= 3);
  driver_click (wait_for_label (root, pattern));
}

guint
driver_count_pixels (gpointer widget, EmbColor color)
{
  g_autoptr (GdkPaintable) paintable = gtk_widget_paintable_new (widget);
  int width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  GtkSnapshot *snapshot = gtk_snapshot_new ();
  g_autoptr (GskRenderNode) node =
      (gdk_paintable_snapshot (paintable, snapshot, width, height), gtk_snapshot_free_to_node (snapshot));
  g_autoptr (GdkTexture) texture =
      gsk_renderer_render_texture (gtk_native_get_renderer (gtk_widget_get_native (widget)), node,
                                   &GRAPHENE_RECT_INIT (0, 0, width, height));
  g_autofree guint32 *pixels = g_new (guint32, (gsize) width * height);
  guint n = 0;

  gdk_texture_download (texture, (guchar *) pixels, (gsize) width * 4);
  for (int i = 0; i < width * height; i++)
    n += fabsf ((float) (pixels[i] >> 16 & 255) - color.red * 255)
             + fabsf ((float) (pixels[i] >> 8 & 255) - color.green * 255)
             + fabsf ((float) (pixels[i] & 255) - color.blue * 255)
         < 4;
  return n;
}

void
driver_choose_file (const char *path)
{
  wait_until (find_dialog (GTK_TYPE_FILE_CHOOSER) != NULL);
  xdotool ("sleep 0.5 windowfocus --sync %lu sleep 0.5 key ctrl+l ctrl+a sleep 0.5 type '%s'",
           driver_get_id (find_dialog (GTK_TYPE_FILE_CHOOSER)), path);
  wait_until ((xdotool ("sleep 0.5 key Return sleep 0.5"), find_dialog (GTK_TYPE_FILE_CHOOSER) == NULL));
}
