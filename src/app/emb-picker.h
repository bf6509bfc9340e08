/* A popover with a searchable list of things to tick. It is filled anew each time it opens. */
#pragma once

#include <gtk/gtk.h>

#define EMB_TYPE_PICKER (emb_picker_get_type ())
G_DECLARE_FINAL_TYPE (EmbPicker, emb_picker, EMB, PICKER, GtkPopover)

typedef struct
{
  void (*fill) (gpointer owner, EmbPicker *picker);
  gboolean (*is_ticked) (gpointer owner, guint32 id);
  void (*toggle) (gpointer owner, guint32 id);
} EmbPickerFuncs;

/* @name says what is searched for. @funcs and @owner must outlive the result. */
GtkWidget *emb_picker_new (const char *name, const EmbPickerFuncs *funcs, gpointer owner);

/* For `fill`. @aside may be NULL. */
void emb_picker_add (EmbPicker *self, guint32 id, const char *label, const char *aside);
