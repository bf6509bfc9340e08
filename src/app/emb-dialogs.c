#include "app/emb-dialogs.h"

#include <adwaita.h>
#include <glib/gi18n.h>

#include "base/emb-sandbox.h"
#include "base/emb-text.h"

void
emb_tell (GtkWindow *parent, const char *heading, const char *body)
{
  g_autofree char *printable = emb_text_printable (body);
  GtkWidget *dialog = adw_message_dialog_new (parent, heading, printable);

  adw_message_dialog_add_response (ADW_MESSAGE_DIALOG (dialog), "close", _ ("_Close"));
  gtk_window_present (GTK_WINDOW (dialog));
}

char *
emb_file_dup_local_path (GFile *file)
{
  return g_file_peek_path (file) != NULL ? emb_sandbox_dup_origin (g_file_peek_path (file)) : NULL;
}

static void
on_response (GtkFileChooser *chooser, int response, gpointer owner)
{
  void (*chosen) (gpointer owner, const char *path) = g_object_get_data (G_OBJECT (chooser), "chosen");
  g_autoptr (GFile) file = response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file (chooser) : NULL;
  const char *path = file != NULL ? g_file_peek_path (file) : NULL;
  g_autofree char *origin =
      path != NULL && gtk_file_chooser_get_action (chooser) == GTK_FILE_CHOOSER_ACTION_OPEN
          ? emb_sandbox_dup_origin (path)
          : NULL;

  if (path != NULL)
    chosen (owner, origin != NULL ? origin : path);
  else if (file != NULL)
    emb_tell (gtk_native_dialog_get_transient_for (GTK_NATIVE_DIALOG (chooser)),
              _ ("Could Not Use the Place"), _ ("Choose one that is on this computer, or mounted on it."));
}

GtkFileChooserNative *
emb_choose_file (GtkWindow *parent, const char *title, GtkFileChooserAction action, const char *name,
                 void (*chosen) (gpointer owner, const char *path), gpointer owner)
{
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new (title, parent, action, NULL, NULL);

  if (name != NULL)
    gtk_file_chooser_set_current_name (GTK_FILE_CHOOSER (chooser), name);
  g_object_set_data (G_OBJECT (chooser), "chosen", chosen);
  g_signal_connect_object (chooser, "response", G_CALLBACK (on_response), owner, 0);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (chooser), TRUE);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (chooser));
  return chooser;
}
