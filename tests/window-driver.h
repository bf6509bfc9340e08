/* Drives a real window with xdotool, and reads back what it shows. Runs under an X server of its own. */
#pragma once

#include "app/emb-window.h"
#include "render/emb-pen.h"

#define WAIT_SECONDS 30

/* Runs the main loop until @condition holds. */
#define wait_until(condition)                                                                                \
  do                                                                                                         \
    {                                                                                                        \
      gint64 deadline = g_get_monotonic_time () + WAIT_SECONDS * G_TIME_SPAN_SECOND;                         \
      while (driver_waits (condition, deadline, G_STRLOC))                                                   \
        continue;                                                                                            \
    }                                                                                                        \
  while (0)

GtkApplication *driver_start (void);

/* Unless @is_done, runs the main loop once. */
gboolean driver_waits (gboolean is_done, gint64 deadline, const char *place);

/* Waits until the input so far has been handled, answered and drawn. */
void driver_settle (EmbWindow *window);

/* @path may be NULL. */
EmbWindow *driver_open (const char *path, const EmbSymbolOptions *symbol_options);

/* Asserts that the window and its document are freed. */
void driver_close (EmbWindow *window);

void xdotool (const char *format, ...) G_GNUC_PRINTF (1, 2);
gulong driver_get_id (gpointer widget);
void driver_point (gpointer widget, double x, double y);
void driver_click (gpointer widget);

/* Waits until there is such a label, and it can be clicked. */
void driver_click_label (gpointer root, const char *pattern);

/* These find only what is on screen, and return NULL otherwise. */
gpointer find_widget (gpointer root, GType type);
GtkWidget *find_dialog (GType type);
GtkWidget *find_label (gpointer root, const char *pattern);

/* Counts the pixels of about that colour in what @widget draws. */
guint driver_count_pixels (gpointer widget, EmbColor color);

/* Answers the dialog that opens or saves a file. */
void driver_choose_file (const char *path);
