#include "app/emb-window-private.h"

#include <glib/gi18n.h>

#include "app/emb-dialogs.h"
#include "app/emb-welcome-page.h"
#include "base/emb-sandbox.h"

void
emb_window_record_update (EmbWindow *self)
{
  GtkWidget *widget = GTK_WIDGET (self);
  gboolean is_busy = emb_record_bar_is_busy (self->record_bar),
           has_result = self->shown.document != NULL && !self->shown.is_loading;

  gtk_widget_action_set_enabled (widget, "win.record", !is_busy);
  gtk_widget_action_set_enabled (widget, "win.record-again", emb_record_bar_can_repeat (self->record_bar));
  gtk_widget_action_set_enabled (widget, "win.record-and-compare", !is_busy && has_result);
  gtk_widget_action_set_enabled (widget, "win.stop", is_busy);
  gtk_widget_action_set_enabled (widget, "win.snapshot", is_busy);
}

static void
destroy (gpointer window)
{
  gtk_window_destroy (window);
  g_object_unref (window);
}

static void
on_changed (EmbWindow *self)
{
  emb_window_update (self);
  if (!self->closes_when_saved || emb_record_bar_is_busy (self->record_bar))
    return;
  /* The dialog or the bar that brought this news is still at work. */
  self->closes_when_saved = FALSE;
  g_idle_add_once (destroy, g_object_ref (self));
}

static void
on_started (EmbWindow *self, EmbRecording *recording)
{
  const EmbSetup *setup = emb_recording_get_setup (recording);
  EmbSession *session = emb_window_new_session (self, setup->path);

  adw_status_page_set_icon_name (self->waiting_page,
                                 setup->overwrites ? "camera-photo-symbolic" : "content-loading-symbolic");
  adw_status_page_set_title (self->waiting_page, setup->overwrites ? _ ("Ready for a Snapshot")
                                                                   : _ ("Waiting for the First Events"));
  adw_status_page_set_description (
      self->waiting_page,
      setup->overwrites
          ? _ ("When something of interest has just happened, take a snapshot to see the moments before it.")
          : _ ("A program that only waits gives no samples. Give it something to do, or record its waits."));
  emb_session_follow (session, emb_recording_get_tail (recording));
  emb_window_load (self, session, EMB_ORIGIN_RECORDED);
  self->coming.seeks_waits = setup->preset == EMB_PRESET_WAITS;
  self->coming.baseline = self->next_baseline;
  self->next_baseline = (EmbBaseline){ 0 };

  /* Now, so that it is found again after a crash. */
  emb_recent_add (setup->path);
}

static EmbRecordDialog *
get_dialog (EmbWindow *self)
{
  if (self->record_dialog == NULL)
    {
      self->record_dialog = emb_record_dialog_new (GTK_WINDOW (self));
      g_signal_connect_swapped (self->record_dialog, "record", G_CALLBACK (emb_record_bar_start),
                                self->record_bar);
    }
  return self->record_dialog;
}

static void
record (GtkWidget *widget, const char *action, GVariant *unused)
{
  EmbWindow *self = EMB_WINDOW (widget);
  gboolean compares = g_str_equal (action, "win.record-and-compare");
  g_autoptr (EmbModel) model = compares ? emb_session_dup_model (self->shown.session) : NULL;

  if (!emb_sandbox_may_run_on_host ())
    {
      emb_tell (GTK_WINDOW (self), _ ("Recording Is Not Allowed"), emb_sandbox_get_running_remedy ());
      return;
    }
  emb_baseline_clear (&self->next_baseline);
  if (compares)
    self->next_baseline = (EmbBaseline){ .is_set = TRUE,
                                         .model = emb_model_ref (model),
                                         .title = g_intern_string (self->shown.title) };
  if (compares ? self->shown.origin == EMB_ORIGIN_RECORDED : g_str_equal (action, "win.record-again"))
    emb_record_bar_repeat (self->record_bar);
  else
    {
      if (compares)
        emb_record_dialog_imitate (get_dialog (self), model);
      gtk_window_present (GTK_WINDOW (get_dialog (self)));
    }
}

static void
steer (GtkWidget *widget, const char *action, GVariant *unused)
{
  (g_str_equal (action, "win.stop") ? emb_record_bar_stop
                                    : emb_record_bar_snapshot) (EMB_WINDOW (widget)->record_bar);
}

static void
on_stop_agreed (EmbWindow *self)
{
  self->closes_when_saved = TRUE;
  emb_record_bar_stop (self->record_bar);
  on_changed (self);
}

static gboolean
on_close_request (EmbWindow *self)
{
  const EmbOpened *opened = self->coming.origin == EMB_ORIGIN_RECORDED ? &self->coming : &self->shown;
  g_autofree char *body = NULL;
  AdwMessageDialog *dialog;

  if (!emb_record_bar_is_busy (self->record_bar) || opened->origin != EMB_ORIGIN_RECORDED)
    return GDK_EVENT_PROPAGATE;
  body =
      g_strdup_printf (_ ("What has been recorded is kept as “%s” in %s."), opened->title, opened->subtitle);
  dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (GTK_WINDOW (self), _ ("Stop Recording?"), body));
  adw_message_dialog_add_responses (dialog, "close", _ ("_Keep Recording"), "stop", _ ("_Stop and Close"),
                                    NULL);
  adw_message_dialog_set_default_response (dialog, "stop");
  g_signal_connect_object (dialog, "response::stop", G_CALLBACK (on_stop_agreed), self, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
  return GDK_EVENT_STOP;
}

void
emb_window_record_install (GtkWidgetClass *class)
{
  g_type_ensure (EMB_TYPE_RECORD_BAR);
  gtk_widget_class_install_action (class, "win.record", NULL, record);
  gtk_widget_class_install_action (class, "win.record-again", NULL, record);
  gtk_widget_class_install_action (class, "win.record-and-compare", NULL, record);
  gtk_widget_class_install_action (class, "win.stop", NULL, steer);
  gtk_widget_class_install_action (class, "win.snapshot", NULL, steer);
}

void
emb_window_record_init (EmbWindow *self)
{
  g_signal_connect_swapped (self->record_bar, "started", G_CALLBACK (on_started), self);
  g_signal_connect_swapped (self->record_bar, "changed", G_CALLBACK (on_changed), self);
  g_signal_connect (self, "close-request", G_CALLBACK (on_close_request), NULL);
}
