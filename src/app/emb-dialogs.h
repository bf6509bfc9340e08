/* The dialogs that several actions need. */
#pragma once

#include <gtk/gtk.h>

/* A message with one button. @body may have text from a recording in it. */
void emb_tell (GtkWindow *parent, const char *heading, const char *body);

/* The path to read @file at, or NULL if it is not on this machine. */
char *emb_file_dup_local_path (GFile *file);

/* Asks for a file or a folder, and calls @chosen unless the user declines or @owner is gone by then. @name is
 * what a file to be saved is called at first. Returns the dialog, which closes when it is released. */
GtkFileChooserNative *emb_choose_file (GtkWindow *parent, const char *title, GtkFileChooserAction action,
                                       const char *name, void (*chosen) (gpointer owner, const char *path),
                                       gpointer owner);
