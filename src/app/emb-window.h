/* A window shows one recording at a time, or the way to one. */
#pragma once

#include <adwaita.h>

#include "app/emb-document.h"
#include "symbols/emb-symbol-options.h"

#define EMB_TYPE_WINDOW (emb_window_get_type ())
G_DECLARE_FINAL_TYPE (EmbWindow, emb_window, EMB, WINDOW, AdwApplicationWindow)

/* @symbol_options, which may be NULL, hold for every file that the window opens. */
EmbWindow *emb_window_new (GtkApplication *application, const EmbSymbolOptions *symbol_options);

/* @path is absolute, or "-". NAME.perf.data and NAME.trace.dat are opened together. What the window shows
 * stays until the new recording is ready. A window that is recording opens another for it. */
void emb_window_open (EmbWindow *self, const char *path);

/* The same, but says so if @file is not on this machine. */
void emb_window_open_file (EmbWindow *self, GFile *file);

/* NULL unless a recording is open. */
EmbDocument *emb_window_get_document (EmbWindow *self);
