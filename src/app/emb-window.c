#include "app/emb-window-private.h"

#include <glib/gi18n.h>

#include "app/emb-dialogs.h"
#include "app/emb-examples.h"
#include "app/emb-header-tools.h"
#include "app/emb-recording-page.h"
#include "app/emb-reveal.h"
#include "app/emb-settings.h"
#include "app/emb-welcome-page.h"
#include "base/emb-sandbox.h"
#include "base/emb-text.h"
#include "record/emb-outputs.h"

extern const EmbViewKind emb_view_waits;

G_DEFINE_FINAL_TYPE (EmbWindow, emb_window, ADW_TYPE_APPLICATION_WINDOW)

enum
{
  PROP_SHOWS_INSPECTOR = 1
};

static void
recording_clear (EmbOpened *recording, EmbWindow *window)
{
  g_cancellable_cancel (recording->cancellable);
  if (recording->session != NULL)
    g_signal_handlers_disconnect_by_data (recording->session, window);
  if (recording->document != NULL)
    g_signal_handlers_disconnect_by_data (recording->document, window);
  g_clear_object (&recording->session);
  g_clear_object (&recording->cancellable);
  g_clear_object (&recording->document);
  g_free (recording->title);
  g_free (recording->subtitle);
  emb_baseline_clear (&recording->baseline);
  *recording = (EmbOpened){ 0 };
}

static void
set_title (EmbWindow *self, const EmbOpened *recording)
{
  const EmbBaseline *baseline = recording != NULL && recording->document != NULL
                                    ? emb_document_get_baseline (recording->document)
                                    : NULL;
  /* Translators: a recording, and the earlier one that it is compared with. */
  g_autofree char *both = baseline != NULL && baseline->model != NULL
                              ? g_strdup_printf (_ ("%s vs %s"), recording->title, baseline->title)
                              : NULL;

  gtk_window_set_title (GTK_WINDOW (self), both != NULL        ? both
                                           : recording != NULL ? recording->title
                                                               : _ ("Emberline"));
  adw_window_title_set_title (self->title, gtk_window_get_title (GTK_WINDOW (self)));
  adw_window_title_set_subtitle (self->title, recording != NULL ? recording->subtitle : NULL);
}

static gboolean
shows_recording (EmbWindow *self)
{
  return g_str_equal (gtk_stack_get_visible_child_name (self->pages), "recording");
}

static void
on_selection_changed (EmbWindow *self)
{
  if (shows_recording (self))
    set_title (self, &self->shown);
}

static void
show_page (EmbWindow *self, const char *name, const EmbOpened *recording)
{
  gboolean is_recording = g_str_equal (name, "recording");

  g_clear_handle_id (&self->reveal_source, g_source_remove);
  gtk_stack_set_visible_child_name (self->pages, name);
  gtk_widget_set_visible (GTK_WIDGET (self->tools), is_recording);
  set_title (self, recording);
  emb_window_update (self);
  if (is_recording)
    gtk_widget_grab_focus (adw_bin_get_child (self->recording));
}

/* Gives up what is coming, and returns to what was there. */
static void
go_back (EmbWindow *self)
{
  recording_clear (&self->coming, self);
  if (self->shown.document != NULL)
    show_page (self, "recording", &self->shown);
  else
    show_page (self, "welcome", NULL);
}

static void
show_error (EmbWindow *self, const char *name, const char *cause)
{
  g_autofree char *title = g_strdup_printf (_ ("Could Not Open “%s”"), name);
  g_autofree char *printable = emb_text_printable (cause);
  g_autofree char *markup = g_markup_escape_text (printable, -1);

  adw_status_page_set_title (self->error_page, title);
  adw_status_page_set_description (self->error_page, markup);
  show_page (self, "error", NULL);
  recording_clear (&self->coming, self);
}

static void
close_shown (EmbWindow *self)
{
  g_clear_handle_id (&self->reveal_source, g_source_remove);
  emb_window_compare_cancel (self);
  if (self->symbol_actions != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->symbol_actions, self);
      emb_symbol_actions_stop (self->symbol_actions);
      gtk_widget_insert_action_group (GTK_WIDGET (self), "symbols", NULL);
      g_clear_object (&self->symbol_actions);
    }
  recording_clear (&self->shown, self);
}

static char *
describe_search (EmbSession *session)
{
  g_autofree char *activity = emb_session_dup_activity (session);
  g_autofree char *percent = emb_text_percent (emb_session_get_progress (session), 1);

  return g_strjoin (" ", activity != NULL ? activity : _ ("Looking for names…"),
                    emb_session_get_progress (session) >= 0 ? percent : NULL, NULL);
}

static char *
describe_loading (EmbSession *session)
{
  double progress = emb_session_get_progress (session);
  g_autofree char *percent = emb_text_percent (progress, 1);

  /* Translators: %s is a percentage. */
  return progress < 0 ? g_strdup (_ ("Receiving…"))
                      : g_strdup_printf (_ ("This is only the beginning. Reading the rest… %s"), percent);
}

static void
update_activity (EmbWindow *self)
{
  g_autofree char *activity = NULL;
  gboolean tells_progress = FALSE;

  if (!self->shown.is_loading && self->symbol_actions == NULL)
    {
      self->symbol_actions = emb_symbol_actions_new (GTK_WINDOW (self), self->shown.session);
      g_signal_connect_swapped (self->symbol_actions, "busy-changed", G_CALLBACK (update_activity), self);
      gtk_widget_insert_action_group (GTK_WIDGET (self), "symbols", G_ACTION_GROUP (self->symbol_actions));
    }
  if (self->baseline_load != NULL)
    activity = g_strdup (_ ("Opening the baseline…"));
  else if (self->shown.is_loading && self->shown.origin == EMB_ORIGIN_RECORDED)
    activity = emb_record_bar_is_busy (self->record_bar) ? NULL : g_strdup (_ ("Catching up…"));
  else if (self->shown.is_loading)
    {
      activity = describe_loading (self->shown.session);
      tells_progress = emb_session_get_progress (self->shown.session) >= 0;
    }
  else if (emb_symbol_actions_is_busy (self->symbol_actions))
    activity = describe_search (self->shown.session);
  emb_recording_page_set_activity (EMB_RECORDING_PAGE (adw_bin_get_child (self->recording)), activity,
                                   tells_progress);
}

void
emb_window_update (EmbWindow *self)
{
  GtkWidget *widget = GTK_WIDGET (self);
  EmbOpened *shown = &self->shown;
  gboolean is_settled =
      shows_recording (self) && !shown->is_loading && !emb_record_bar_is_busy (self->record_bar);

  gtk_widget_action_set_enabled (widget, "win.search", shows_recording (self));
  gtk_widget_action_set_enabled (widget, "win.compare", shows_recording (self));
  gtk_widget_action_set_enabled (widget, "win.close-recording",
                                 shows_recording (self) && !emb_record_bar_is_busy (self->record_bar));
  gtk_widget_action_set_enabled (widget, "win.add", is_settled && shown->subtitle != NULL);
  emb_window_record_update (self);
  if (shown->document == NULL)
    return;
  update_activity (self);

  if (shown->seeks_waits && emb_view_waits.applies (emb_document_get_answer (shown->document)))
    {
      shown->seeks_waits = FALSE;
      emb_document_show_view (shown->document, emb_view_waits.name);
    }

  /* While it grows, everything would seem to have got faster. */
  if (shown->baseline.model != NULL && !shown->is_loading)
    {
      emb_document_set_baseline (shown->document, shown->baseline.model, shown->baseline.title);
      emb_baseline_clear (&shown->baseline);
    }
}

static void
on_page_ready (gpointer data)
{
  EmbWindow *self = data;

  self->reveal_source = 0;
  show_page (self, "recording", &self->shown);
}

static void
on_first_answer (EmbWindow *self, EmbDocument *document)
{
  EmbRecordingPage *page;
  GtkWidget *tools;

  g_signal_handlers_disconnect_by_func (document, on_first_answer, self);
  close_shown (self);
  self->shown = self->coming;
  self->coming = (EmbOpened){ 0 };

  page = emb_recording_page_new (document);
  tools = emb_header_tools_new (document);
  emb_recording_page_connect_search (page, emb_header_tools_get_search (EMB_HEADER_TOOLS (tools)));

  g_object_bind_property (self, "shows-inspector", emb_recording_page_get_inspector (page), "visible",
                          G_BINDING_SYNC_CREATE);
  adw_bin_set_child (self->recording, GTK_WIDGET (page));
  adw_bin_set_child (self->tools, tools);
  g_signal_connect_swapped (document, "answer-changed", G_CALLBACK (emb_window_update), self);
  g_signal_connect_swapped (document, "selection-changed", G_CALLBACK (on_selection_changed), self);
  if (self->shown.origin != EMB_ORIGIN_RECORDED)
    emb_record_bar_dismiss (self->record_bar);
  emb_window_update (self);
  self->reveal_source = emb_reveal_page (GTK_WIDGET (self->recording), on_page_ready, self);
}

static EmbOpened *
find_recording (EmbWindow *self, EmbSession *session)
{
  return session == self->coming.session  ? &self->coming
         : session == self->shown.session ? &self->shown
                                          : NULL;
}

static void
on_session_changed (EmbWindow *self, EmbSession *session)
{
  EmbOpened *recording = find_recording (self, session);
  g_autoptr (EmbModel) model = emb_session_dup_model (session);
  double progress = emb_session_get_progress (session);

  if (recording == &self->shown)
    emb_window_update (self);
  else if (progress < 0)
    gtk_progress_bar_pulse (self->progress);
  else
    gtk_progress_bar_set_fraction (self->progress, progress);

  if (model != NULL && recording->document != NULL)
    emb_document_set_model (recording->document, model);
  else if (model != NULL)
    {
      recording->document = emb_document_new (model);
      g_signal_connect_swapped (recording->document, "answer-changed", G_CALLBACK (on_first_answer), self);
    }
}

/* A partner that does not fit must not keep the user from the file that was asked for. @cause may be NULL. */
static void
open_without_partner (EmbWindow *self, EmbSession *session, const char *cause)
{
  const char *const *paths = emb_session_get_paths (session);
  g_autofree char *name = emb_text_printable (emb_path_get_name (paths[1]));
  g_autofree char *heading = g_strdup_printf (_ ("“%s” Is Left Out"), name);

  if (cause != NULL)
    emb_tell (GTK_WINDOW (self), heading, cause);
  emb_window_load (self, emb_session_new (paths[0], &self->symbol_options), EMB_ORIGIN_FILE);
}

static void
show_failure (EmbWindow *self, const char *name, const GError *error)
{
  gboolean is_hidden = g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND) && !emb_sandbox_sees_host ();

  show_error (
      self, name,
      is_hidden ? _ (
          "Emberline may read only the files that you choose for it. Press “Open Another…”, and pick it there.")
                : error->message);
}

/* Then a partner has only its name in common with the file. */
static gboolean
has_files_apart (EmbSession *session)
{
  g_autoptr (EmbModel) model = emb_session_dup_model (session);

  return model->info.are_files_apart;
}

static void
remove_shown (EmbWindow *self)
{
  adw_bin_set_child (self->recording, NULL);
  adw_bin_set_child (self->tools, NULL);
  close_shown (self);
}

static void
on_loaded (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (EmbWindow) self = data;
  g_autoptr (GError) error = NULL;
  EmbSession *session = EMB_SESSION (source);
  EmbOpened *recording = find_recording (self, session);
  gboolean ok = emb_session_load_finish (session, result, &error);

  if (recording == NULL)
    return;
  recording->is_loading = FALSE;
  if (ok && recording->origin == EMB_ORIGIN_PAIR && has_files_apart (session))
    {
      open_without_partner (
          self, session,
          _ ("It has the same name as the file that you opened, but was not recorded at the same time."));
      return;
    }
  if (ok)
    on_session_changed (self, session);
  emb_window_update (self);
  if (!ok)
    {
      if (recording->origin == EMB_ORIGIN_PAIR && recording == &self->coming)
        open_without_partner (
            self, session,
            strstr (error->message, emb_session_get_paths (session)[1]) != NULL ? error->message : NULL);
      else if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        show_failure (self, recording->title, error);
      if (recording == &self->shown
          && emb_document_get_answer (recording->document)->question.model->info.is_excerpt)
        remove_shown (self);
      return;
    }
  if (recording->subtitle != NULL && !g_str_has_prefix (emb_session_get_path (session), "/dev/"))
    emb_recent_add (emb_session_get_path (session));
}

static char *
dup_title (EmbSession *session)
{
  const char *const *paths = emb_session_get_paths (session);
  g_autofree char *partner = emb_path_dup_partner (paths[0]);
  g_autoptr (GString) names =
      g_string_new (g_str_equal (paths[0], "-") ? _ ("Standard Input") : emb_path_get_name (paths[0]));

  /* Of a partner, the last two parts of the name say enough. */
  while (*++paths != NULL)
    g_string_append_printf (names, " + %s",
                            g_strcmp0 (*paths, partner) == 0 ? *paths + strlen (*paths) - strlen ("perf.data")
                                                             : emb_path_get_name (*paths));
  return emb_text_printable (names->str);
}

/* An example has no folder to show, and is not listed as recent. */
void
emb_window_load (EmbWindow *self, EmbSession *session, EmbOrigin origin)
{
  gboolean is_input = g_str_equal (emb_session_get_path (session), "-");
  g_autofree char *folder = g_path_get_dirname (emb_session_get_path (session));
  g_autofree char *heading = NULL;

  recording_clear (&self->coming, self);
  self->coming = (EmbOpened){
    .session = session,
    .cancellable = g_cancellable_new (),
    .origin = origin,
    .is_loading = TRUE,
    .title = dup_title (session),
    .subtitle = is_input || origin == EMB_ORIGIN_EXAMPLE ? NULL : emb_path_dup_display (folder),
  };
  heading = is_input ? g_strdup (_ ("Waiting for the First Events…"))
                     : g_strdup_printf (_ ("Opening “%s”…"), self->coming.title);
  gtk_label_set_text (self->loading_title, heading);
  gtk_progress_bar_set_fraction (self->progress, 0);
  show_page (self, origin == EMB_ORIGIN_RECORDED ? "waiting" : "loading", &self->coming);
  gtk_widget_grab_focus (self->cancel);

  g_signal_connect_swapped (self->coming.session, "changed", G_CALLBACK (on_session_changed), self);
  emb_session_load_async (self->coming.session, self->coming.cancellable, on_loaded, g_object_ref (self));
}

EmbSession *
emb_window_new_session (EmbWindow *self, const char *path)
{
  g_autofree char *partner = emb_path_dup_partner (path);
  EmbSession *session;

  emb_settings_apply (&self->symbol_options);
  session = emb_session_new (path, &self->symbol_options);

  if (partner != NULL && g_file_test (partner, G_FILE_TEST_IS_REGULAR))
    emb_session_add_path (session, partner);
  return session;
}

static EmbWindow *
open_another (EmbWindow *self)
{
  EmbWindow *window = emb_window_new (gtk_window_get_application (GTK_WINDOW (self)), &self->symbol_options);

  gtk_window_present (GTK_WINDOW (window));
  return window;
}

void
emb_window_open (EmbWindow *self, const char *path)
{
  EmbSession *session = emb_window_new_session (self, path);

  emb_window_load (emb_record_bar_is_busy (self->record_bar) ? open_another (self) : self, session,
                   emb_session_get_paths (session)[1] != NULL ? EMB_ORIGIN_PAIR : EMB_ORIGIN_FILE);
}

/* Puts another recording on the time axis of the one that is open. */
static void
add_path (EmbWindow *self, const char *path)
{
  const char *const *paths = emb_session_get_paths (self->shown.session);
  EmbSession *session;

  if (g_strv_contains (paths, path))
    return;
  session = emb_session_new (paths[0], emb_session_get_symbol_options (self->shown.session));
  while (*++paths != NULL)
    emb_session_add_path (session, *paths);
  emb_session_add_path (session, path);
  emb_window_load (self, session, EMB_ORIGIN_FILE);
}

void
emb_window_open_file (EmbWindow *self, GFile *file)
{
  g_autofree char *name = g_file_get_parse_name (file);
  g_autofree char *path = emb_file_dup_local_path (file);

  if (path != NULL)
    emb_window_open (self, path);
  else
    show_error (self, name, _ ("Only files on this machine can be opened. Copy it here first."));
}

static gboolean
on_drop (EmbWindow *self, const GValue *value)
{
  const GSList *files = g_value_get_boxed (value);

  for (const GSList *file = files; file != NULL; file = file->next)
    emb_window_open_file (file == files ? self : open_another (self), file->data);
  return files != NULL;
}

/* There is no filter: recordings go by all sorts of names. */
void
emb_window_choose_file (EmbWindow *self, const char *title, void (*use) (EmbWindow *self, const char *path))
{
  g_clear_object (&self->chooser);
  self->chooser = emb_choose_file (GTK_WINDOW (self), title, GTK_FILE_CHOOSER_ACTION_OPEN, NULL,
                                   (void (*) (gpointer, const char *)) use, self);
}

static void
choose_file (GtkWidget *widget, const char *action, GVariant *unused)
{
  if (g_str_equal (action, "win.add"))
    emb_window_choose_file (EMB_WINDOW (widget), _ ("Add a Recording of the Same Time"), add_path);
  else
    emb_window_choose_file (EMB_WINDOW (widget), _ ("Open a Recording"), emb_window_open);
}

static void
open_path (GtkWidget *widget, const char *action, GVariant *path)
{
  emb_window_open (EMB_WINDOW (widget), g_variant_get_bytestring (path));
}

static void
open_example (GtkWidget *widget, const char *action, GVariant *name)
{
  g_auto (EmbSymbolOptions) symbol_options = { 0 };
  g_autoptr (GError) error = NULL;
  g_autofree char *path = emb_examples_unpack (g_variant_get_string (name, NULL), &symbol_options, &error);

  if (path != NULL)
    {
      emb_window_load (EMB_WINDOW (widget), emb_session_new (path, &symbol_options), EMB_ORIGIN_EXAMPLE);
      EMB_WINDOW (widget)->coming.seeks_waits = strstr (emb_path_get_name (path), "waits") != NULL;
    }
  else
    show_error (EMB_WINDOW (widget), g_variant_get_string (name, NULL), error->message);
}

static void
activate_go_back (GtkWidget *widget, const char *action, GVariant *unused)
{
  /* To the user it is still being opened. */
  if (EMB_WINDOW (widget)->reveal_source != 0)
    remove_shown (EMB_WINDOW (widget));
  go_back (EMB_WINDOW (widget));
}

static void
close_recording (GtkWidget *widget, const char *action, GVariant *unused)
{
  remove_shown (EMB_WINDOW (widget));
  emb_record_bar_dismiss (EMB_WINDOW (widget)->record_bar);
  go_back (EMB_WINDOW (widget));
}

static void
focus_search (GtkWidget *widget, const char *action, GVariant *unused)
{
  GtkWidget *search = GTK_WIDGET (
      emb_header_tools_get_search (EMB_HEADER_TOOLS (adw_bin_get_child (EMB_WINDOW (widget)->tools))));

  if (gtk_widget_get_visible (search))
    gtk_widget_grab_focus (search);
}

static void
emb_window_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  EMB_WINDOW (object)->shows_inspector = g_value_get_boolean (value);
}

static void
emb_window_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_value_set_boolean (value, EMB_WINDOW (object)->shows_inspector);
}

/* A load holds the window, so closing it must end the load. */
static void
emb_window_unrealize (GtkWidget *widget)
{
  EmbWindow *self = EMB_WINDOW (widget);

  recording_clear (&self->coming, self);
  close_shown (self);
  g_signal_handlers_disconnect_by_data (self->record_bar, self);
  if (self->record_dialog != NULL)
    gtk_window_destroy (GTK_WINDOW (g_steal_pointer (&self->record_dialog)));
  GTK_WIDGET_CLASS (emb_window_parent_class)->unrealize (widget);
}

static gboolean
emb_window_close_request (GtkWindow *window)
{
  GSettings *settings = emb_settings_get ();
  int width, height;

  gtk_window_get_default_size (window, &width, &height);
  g_settings_set (settings, "window-size", "(ii)", width, height);
  g_settings_set_boolean (settings, "window-maximized", gtk_window_is_maximized (window));
  g_settings_set_boolean (settings, "show-inspector", EMB_WINDOW (window)->shows_inspector);
  return GTK_WINDOW_CLASS (emb_window_parent_class)->close_request (window);
}

static void
emb_window_dispose (GObject *object)
{
  EmbWindow *self = EMB_WINDOW (object);

  g_clear_object (&self->chooser);
  emb_symbol_options_clear (&self->symbol_options);
  emb_baseline_clear (&self->next_baseline);
  G_OBJECT_CLASS (emb_window_parent_class)->dispose (object);
}

static void
emb_window_class_init (EmbWindowClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  object_class->set_property = emb_window_set_property;
  object_class->get_property = emb_window_get_property;
  object_class->dispose = emb_window_dispose;
  widget_class->unrealize = emb_window_unrealize;
  GTK_WINDOW_CLASS (class)->close_request = emb_window_close_request;
  g_object_class_install_property (
      object_class, PROP_SHOWS_INSPECTOR,
      g_param_spec_boolean ("shows-inspector", NULL, NULL, TRUE,
                            G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS));

  g_type_ensure (EMB_TYPE_WELCOME_PAGE);
  emb_window_record_install (widget_class);
  emb_window_compare_install (widget_class);
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/window.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbWindow, title);
  gtk_widget_class_bind_template_child (widget_class, EmbWindow, tools);
  gtk_widget_class_bind_template_child (widget_class, EmbWindow, pages);
  gtk_widget_class_bind_template_child (widget_class, EmbWindow, recording);
  gtk_widget_class_bind_template_child (widget_class, EmbWindow, loading_title);
  gtk_widget_class_bind_template_child (widget_class, EmbWindow, progress);
  gtk_widget_class_bind_template_child (widget_class, EmbWindow, cancel);
  gtk_widget_class_bind_template_child (widget_class, EmbWindow, record_button);
  gtk_widget_class_bind_template_child (widget_class, EmbWindow, record_bar);
  gtk_widget_class_bind_template_child (widget_class, EmbWindow, waiting_page);
  gtk_widget_class_bind_template_child (widget_class, EmbWindow, error_page);
  gtk_widget_class_install_action (widget_class, "win.add", NULL, choose_file);
  gtk_widget_class_install_action (widget_class, "win.go-back", NULL, activate_go_back);
  gtk_widget_class_install_action (widget_class, "win.open", NULL, choose_file);
  gtk_widget_class_install_action (widget_class, "win.open-path", "ay", open_path);
  gtk_widget_class_install_action (widget_class, "win.open-example", "s", open_example);
  gtk_widget_class_install_action (widget_class, "win.close-recording", NULL, close_recording);
  gtk_widget_class_install_action (widget_class, "win.search", NULL, focus_search);
  gtk_widget_class_install_property_action (widget_class, "win.show-inspector", "shows-inspector");
}

static void
emb_window_init (EmbWindow *self)
{
  GtkDropTarget *target = gtk_drop_target_new (GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);

  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_accessible_update_property (GTK_ACCESSIBLE (gtk_widget_get_last_child (self->record_button)),
                                  GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Record Again"), -1);
  g_signal_connect_swapped (target, "drop", G_CALLBACK (on_drop), self);
  gtk_widget_add_controller (GTK_WIDGET (self->pages), GTK_EVENT_CONTROLLER (target));
  emb_window_record_init (self);
  go_back (self);
}

static void
restore_state (EmbWindow *self)
{
  GSettings *settings = emb_settings_get ();
  g_autoptr (GdkMonitor) monitor =
      g_list_model_get_item (gdk_display_get_monitors (gtk_widget_get_display (GTK_WIDGET (self))), 0);
  GdkRectangle screen = { .width = G_MAXINT, .height = G_MAXINT };
  int width, height;

  if (monitor != NULL)
    gdk_monitor_get_geometry (monitor, &screen);
  g_settings_get (settings, "window-size", "(ii)", &width, &height);
  gtk_window_set_default_size (GTK_WINDOW (self), CLAMP (width, 1, screen.width),
                               CLAMP (height, 1, screen.height));
  g_object_set (self, "maximized", g_settings_get_boolean (settings, "window-maximized"), "shows-inspector",
                g_settings_get_boolean (settings, "show-inspector"), NULL);
}

EmbWindow *
emb_window_new (GtkApplication *application, const EmbSymbolOptions *symbol_options)
{
  EmbWindow *self = g_object_new (EMB_TYPE_WINDOW, "application", application, NULL);

  if (symbol_options != NULL)
    emb_symbol_options_set (&self->symbol_options, symbol_options);
  restore_state (self);
  return self;
}

EmbDocument *
emb_window_get_document (EmbWindow *self)
{
  return self->shown.document;
}
