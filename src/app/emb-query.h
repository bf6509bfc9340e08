/* Works out one view's content on a worker, and keeps it in step with the document.
 *
 * It runs while its widget is on screen, whenever the document has a new answer. One worker runs at a time.
 */
#pragma once

#include <gtk/gtk.h>

#include "app/emb-document.h"

typedef struct
{
  /* On the main thread: copies the view's own settings for the worker. May be NULL. */
  gpointer (*dup_settings) (gpointer widget);
  GDestroyNotify free_settings;

  /* On the worker. May return NULL once cancelled. */
  gpointer (*run) (EmbAnswer *answer, gconstpointer settings, GCancellable *cancellable);
  GDestroyNotify free_result;

  /* On the main thread. Takes @result, which was made from @answer. */
  void (*show) (gpointer widget, EmbAnswer *answer, gpointer result);
} EmbQueryFuncs;

#define EMB_TYPE_QUERY (emb_query_get_type ())
G_DECLARE_FINAL_TYPE (EmbQuery, emb_query, EMB, QUERY, GObject)

/* The query belongs to @widget. @funcs must outlive it. */
EmbQuery *emb_query_attach (GtkWidget *widget, EmbDocument *document, const EmbQueryFuncs *funcs);

/* The settings have changed: cancels the worker, and starts again. */
void emb_query_restart (EmbQuery *self);

/* Whether any query's worker is running. */
gboolean emb_queries_are_busy (void);
