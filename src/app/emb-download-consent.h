/* Nothing is sent to a debuginfod server before the user has agreed, once for each run of the program. */
#pragma once

#include <gtk/gtk.h>

/* Calls @allowed with @object at once if that has happened. Otherwise it asks, or says that there are no
 * servers. */
void emb_download_ask (GtkWindow *parent, void (*allowed) (gpointer object), gpointer object);
