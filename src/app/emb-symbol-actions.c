#include "app/emb-symbol-actions.h"

#include <glib/gi18n.h>

#include "app/emb-dialogs.h"
#include "app/emb-download-consent.h"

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

static void
update_actions (EmbSymbolActions *self)
{
  static const char *const names[] = { "cancel", "locate-file", "locate-folder", "download" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    g_simple_action_set_enabled (G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), names[i])),
                                 (i == 0) == (self->search != NULL));
  g_signal_emit (self, busy_changed_signal, 0);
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
    emb_tell (self->window, _ ("Could Not Look for Names"), error->message);
  else if (rate_symbols (self->session) == self->rating)
    emb_tell (self->window, _ ("No New Names"),
              emb_session_get_symbol_options (self->session)->uses_debuginfod
                  ? _ ("The servers had nothing more for this recording, or could not be reached.")
                  : _ ("Nothing there matches a binary of this recording and tells more than was known."));
}

static void
search (gpointer data, const char *path)
{
  EmbSymbolActions *self = data;
  g_auto (EmbSymbolOptions) options = { 0 };
  g_autoptr (GError) error = NULL;

  if (self->window == NULL || self->search != NULL)
    return;
  emb_symbol_options_set (&options, emb_session_get_symbol_options (self->session));
  options.uses_debuginfod = path == NULL;
  if (path != NULL && !emb_symbol_options_add (&options, path, &error))
    {
      emb_tell (self->window, _ ("Could Not Use the File"), error->message);
      return;
    }
  self->rating = rate_symbols (self->session);
  self->search = g_cancellable_new ();
  emb_session_find_symbols_async (self->session, &options, self->search, on_searched, g_object_ref (self));
  update_actions (self);
}

static void
locate (GSimpleAction *action, GVariant *unused, gpointer data)
{
  EmbSymbolActions *self = data;
  gboolean is_folder = g_str_equal (g_action_get_name (G_ACTION (action)), "locate-folder");

  g_clear_object (&self->chooser);
  self->chooser = emb_choose_file (
      self->window,
      is_folder ? _ ("Locate the Recorded Machine’s Files")
                : _ ("Locate a Binary, Debug File or kallsyms Table"),
      is_folder ? GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER : GTK_FILE_CHOOSER_ACTION_OPEN, NULL, search, self);
}

static void
on_download_allowed (gpointer self)
{
  search (self, NULL);
}

static void
download (GSimpleAction *action, GVariant *unused, gpointer data)
{
  emb_download_ask (EMB_SYMBOL_ACTIONS (data)->window, on_download_allowed, data);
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
