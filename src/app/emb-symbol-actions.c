#include "app/emb-symbol-actions.h"

#include <glib/gi18n.h>

#include "base/emb-text.h"
#include "symbols/emb-debuginfod.h"

struct _EmbSymbolActions
{
  GSimpleActionGroup parent_instance;
  GtkWindow *window; /* NULL once stopped */
  EmbSession *session;
  GCancellable *search; /* NULL unless one is under way */
  guint rating;         /* before that search */
  GtkFileChooserNative *chooser;
};

G_DEFINE_FINAL_TYPE (EmbSymbolActions, emb_symbol_actions, G_TYPE_SIMPLE_ACTION_GROUP)

static guint busy_changed_signal;

/* Asked once for each run of the program. */
static gboolean may_download;

static void
update_actions (EmbSymbolActions *self)
{
  static const char *const names[] = { "cancel", "locate-file", "locate-folder", "download" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    g_simple_action_set_enabled (G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), names[i])),
                                 (i == 0) == (self->search != NULL));
  g_signal_emit (self, busy_changed_signal, 0);
}

static AdwMessageDialog *
show_dialog (EmbSymbolActions *self, const char *heading, const char *body, const char *close_label)
{
  g_autofree char *printable = emb_text_printable (body);
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (self->window, heading, printable));

  adw_message_dialog_add_response (dialog, "close", close_label);
  gtk_window_present (GTK_WINDOW (dialog));
  return dialog;
}

/* A hash of where the names come from, to tell whether a search brought anything. */
static guint
rate_symbols (EmbSession *session)
{
  g_autoptr (EmbModel) model = emb_session_dup_model (session);
  guint rating = 0;

  for (gsize i = 0; i < model->binaries.len; i++)
    if (model->binaries.at[i].symbol_source != NULL)
      rating += g_str_hash (model->binaries.at[i].symbol_source) + model->binaries.at[i].symbols;
  return rating;
}

static void
on_searched (GObject *session, GAsyncResult *result, gpointer data)
{
  g_autoptr (EmbSymbolActions) self = data;
  g_autoptr (GError) error = NULL;
  gboolean is_cancelled = g_cancellable_is_cancelled (self->search);

  emb_session_load_finish (self->session, result, &error);
  g_clear_object (&self->search);
  update_actions (self);
  if (is_cancelled)
    return;

  if (error != NULL)
    show_dialog (self, _ ("Could Not Look for Names"), error->message, _ ("_Close"));
  else if (rate_symbols (self->session) == self->rating)
    show_dialog (self, _ ("No New Names"),
                 emb_session_get_symbol_options (self->session)->uses_debuginfod
                     ? _ ("The servers had nothing more for this recording, or could not be reached.")
                     : _ ("Nothing there matches a binary of this recording and tells more than was known."),
                 _ ("_Close"));
}

static void
search (EmbSymbolActions *self, const char *path)
{
  g_auto (EmbSymbolOptions) options = { 0 };
  g_autoptr (GError) error = NULL;

  if (self->window == NULL || self->search != NULL)
    return;
  emb_symbol_options_set (&options, emb_session_get_symbol_options (self->session));
  options.uses_debuginfod = path == NULL;
  if (path != NULL && !emb_symbol_options_add (&options, path, &error))
    {
      show_dialog (self, _ ("Could Not Use the File"), error->message, _ ("_Close"));
      return;
    }
  self->rating = rate_symbols (self->session);
  self->search = g_cancellable_new ();
  emb_session_find_symbols_async (self->session, &options, self->search, on_searched, g_object_ref (self));
  update_actions (self);
}

static void
on_chosen (EmbSymbolActions *self, int response)
{
  g_autoptr (GFile) file =
      response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file (GTK_FILE_CHOOSER (self->chooser)) : NULL;

  if (file != NULL && g_file_peek_path (file) != NULL)
    search (self, g_file_peek_path (file));
}

static void
locate (GSimpleAction *action, GVariant *unused, gpointer data)
{
  EmbSymbolActions *self = data;
  gboolean is_folder = g_str_equal (g_action_get_name (G_ACTION (action)), "locate-folder");

  g_clear_object (&self->chooser);
  self->chooser = gtk_file_chooser_native_new (
      is_folder ? _ ("Locate the Recorded Machine’s Files")
                : _ ("Locate a Binary, Debug File or kallsyms Table"),
      self->window, is_folder ? GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER : GTK_FILE_CHOOSER_ACTION_OPEN, NULL,
      NULL);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (self->chooser), TRUE);
  g_signal_connect_object (self->chooser, "response", G_CALLBACK (on_chosen), self, G_CONNECT_SWAPPED);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (self->chooser));
}

static void
on_download_allowed (EmbSymbolActions *self)
{
  may_download = TRUE;
  search (self, NULL);
}

static void
download (GSimpleAction *action, GVariant *unused, gpointer data)
{
  EmbSymbolActions *self = data;
  const char *servers = emb_debuginfod_get_servers ();

  if (servers == NULL)
    show_dialog (
        self, _ ("No Servers to Ask"),
        _ ("Set the variable DEBUGINFOD_URLS to your distribution’s debuginfod server, and start Emberline again."),
        _ ("_Close"));
  else if (may_download)
    search (self, NULL);
  else
    {
      g_autofree char *body = g_strdup_printf (
          _ ("This sends the build IDs of the recorded binaries to %s. Debug files can be large; they are kept in your cache folder."),
          servers);
      AdwMessageDialog *dialog = show_dialog (self, _ ("Download Symbols?"), body, _ ("_Cancel"));

      adw_message_dialog_add_response (dialog, "download", _ ("_Download"));
      adw_message_dialog_set_response_appearance (dialog, "download", ADW_RESPONSE_SUGGESTED);
      g_signal_connect_object (dialog, "response::download", G_CALLBACK (on_download_allowed), self,
                               G_CONNECT_SWAPPED);
    }
}

static void
cancel (GSimpleAction *action, GVariant *unused, gpointer data)
{
  g_cancellable_cancel (EMB_SYMBOL_ACTIONS (data)->search);
}

static void
emb_symbol_actions_finalize (GObject *object)
{
  g_object_unref (EMB_SYMBOL_ACTIONS (object)->session);
  G_OBJECT_CLASS (emb_symbol_actions_parent_class)->finalize (object);
}

static void
emb_symbol_actions_class_init (EmbSymbolActionsClass *class)
{
  G_OBJECT_CLASS (class)->finalize = emb_symbol_actions_finalize;
  busy_changed_signal = g_signal_new ("busy-changed", EMB_TYPE_SYMBOL_ACTIONS, G_SIGNAL_RUN_LAST, 0, NULL,
                                      NULL, NULL, G_TYPE_NONE, 0);
}

static void
emb_symbol_actions_init (EmbSymbolActions *self)
{
  static const GActionEntry entries[] = {
    { "locate-file", locate }, { "locate-folder", locate }, { "download", download }, { "cancel", cancel }
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  update_actions (self);
}

EmbSymbolActions *
emb_symbol_actions_new (GtkWindow *window, EmbSession *session)
{
  EmbSymbolActions *self = g_object_new (EMB_TYPE_SYMBOL_ACTIONS, NULL);

  self->window = window;
  self->session = g_object_ref (session);
  return self;
}

gboolean
emb_symbol_actions_is_busy (EmbSymbolActions *self)
{
  return self->search != NULL;
}

void
emb_symbol_actions_stop (EmbSymbolActions *self)
{
  self->window = NULL;
  g_cancellable_cancel (self->search);
  g_clear_object (&self->chooser);
}
