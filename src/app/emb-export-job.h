/* One export from the window: what it needs is gathered on the main thread, and written on a worker. */
#pragma once

#include <gtk/gtk.h>

#include "app/emb-document.h"

typedef enum
{
  /* Of a widget */
  EMB_EXPORT_SVG,
  EMB_EXPORT_PNG,
  EMB_EXPORT_CSV,

  /* Of the selection */
  EMB_EXPORT_FOLDED,
  EMB_EXPORT_PPROF,
  EMB_EXPORT_TRACE_JSON,
  EMB_EXPORT_PERF_DATA,
} EmbExportFormat;

/* The first widget of @type that is on screen within @widget, which may be NULL. */
gpointer emb_find_shown (GtkWidget *widget, GType type);

/* @widget may be NULL. */
gboolean emb_export_applies (EmbExportFormat format, EmbDocument *document, GtkWidget *widget);

/* Finish with g_task_propagate_boolean(). @title heads a picture. */
void emb_export_async (EmbExportFormat format, EmbDocument *document, GtkWidget *widget, const char *title,
                       const char *path, GCancellable *cancellable, GAsyncReadyCallback callback,
                       gpointer data);
