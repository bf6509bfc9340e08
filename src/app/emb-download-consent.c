#include "app/emb-download-consent.h"

#include <adwaita.h>
#include <glib/gi18n.h>

#include "app/emb-preferences.h"
#include "app/emb-settings.h"
#include "base/emb-text.h"
#include "symbols/emb-debuginfod.h"

static GQuark agreed_servers;

static gboolean
has_agreed_to (const char *servers)
{
  return agreed_servers == g_quark_from_string (servers);
}

static void
on_agreed (AdwMessageDialog *dialog)
{
  agreed_servers = g_quark_from_string (emb_debuginfod_get_servers ());
}

static void
offer_preferences (GtkWindow *parent)
{
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (
      parent, _ ("No Servers to Ask"),
      _ ("Enter your distribution’s debuginfod server in the preferences, such as https://debuginfod.debian.net.")));

  adw_message_dialog_add_responses (dialog, "close", _ ("_Cancel"), "preferences", _ ("_Preferences"), NULL);
  adw_message_dialog_set_default_response (dialog, "preferences");
  g_signal_connect_object (dialog, "response::preferences", G_CALLBACK (emb_preferences_show), parent,
                           G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}

void
emb_download_ask (GtkWindow *parent, void (*allowed) (gpointer object), gpointer object)
{
  const char *servers = emb_debuginfod_get_servers ();
  g_autofree char *printable = servers != NULL ? emb_text_printable (servers) : NULL;
  AdwMessageDialog *dialog;

  if (servers == NULL)
    {
      offer_preferences (parent);
      return;
    }
  if (has_agreed_to (servers) || g_settings_get_boolean (emb_settings_get (), "debuginfod-automatic"))
    {
      allowed (object);
      return;
    }
  dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (parent, _ ("Download Symbols and Sources?"), NULL));
  adw_message_dialog_format_body (
      dialog,
      _ ("This sends the build IDs of the recorded binaries, and the paths of their source files, to %s. Debug files can be large; they are kept in your cache folder."),
      printable);
  adw_message_dialog_add_responses (dialog, "close", _ ("_Cancel"), "download", _ ("_Download"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "download", ADW_RESPONSE_SUGGESTED);
  g_signal_connect (dialog, "response::download", G_CALLBACK (on_agreed), NULL);
  g_signal_connect_object (dialog, "response::download", G_CALLBACK (allowed), object, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}
