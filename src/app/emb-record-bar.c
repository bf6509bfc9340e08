#include "app/emb-record-bar.h"

#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "base/emb-text.h"
#include "record/emb-outputs.h"

#define UPDATE_MS 100

struct _EmbRecordBar
{
  GtkBox parent_instance;
  EmbSetup setup;         /* the last one; its path is a folder */
  GCancellable *starting; /* NULL unless it is */
  EmbRecording *recording;
  gboolean is_running; /* or saving */
  guint timer;
  guint64 n_output_bytes; /* that are shown */

  GtkWidget *dot;
  GtkLabel *state, *figures, *lost, *remarks;
  GtkWidget *snapshot, *stop, *again, *compare, *output_button;
  GtkTextView *output;
};

G_DEFINE_FINAL_TYPE (EmbRecordBar, emb_record_bar, GTK_TYPE_BOX)

enum
{
  SIGNAL_STARTED,
  SIGNAL_CHANGED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

gboolean
emb_record_bar_is_busy (EmbRecordBar *self)
{
  return self->starting != NULL || self->is_running;
}

gboolean
emb_record_bar_can_repeat (EmbRecordBar *self)
{
  return self->setup.path != NULL && !emb_record_bar_is_busy (self);
}

static void
take_text (GtkLabel *label, char *text)
{
  gtk_label_set_text (label, text != NULL ? text : "");
  gtk_widget_set_visible (GTK_WIDGET (label), text != NULL && text[0] != '\0');
  g_free (text);
}

static void
update_output (EmbRecordBar *self)
{
  EmbTarget *target = emb_recording_get_target (self->recording);
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (self->output);
  guint64 size = emb_target_get_output_size (target);
  g_autofree char *text = NULL;
  GtkTextIter end;

  if (size == self->n_output_bytes || !gtk_widget_get_mapped (GTK_WIDGET (self->output)))
    return;
  self->n_output_bytes = size;
  text = emb_target_dup_output (target);
  gtk_text_buffer_set_text (buffer, size > 0 ? text : _ ("The command has written nothing."), -1);
  gtk_text_buffer_get_end_iter (buffer, &end);
  gtk_text_buffer_place_cursor (buffer, &end);
  gtk_text_view_scroll_mark_onscreen (self->output, gtk_text_buffer_get_insert (buffer));
}

static char *
describe_state (EmbRecordBar *self, EmbRecordingState state, gboolean *has_failed)
{
  EmbTarget *target = emb_recording_get_target (self->recording);
  char *end =
      target != NULL && state == EMB_RECORDING_DONE ? emb_target_describe_end (target, 0, has_failed) : NULL;

  if (state != EMB_RECORDING_DONE)
    return g_strdup (state == EMB_RECORDING_SAVING ? _ ("Saving…")
                     : self->setup.overwrites      ? _ ("Keeping the latest moments")
                                                   : _ ("Recording"));
  return end != NULL ? end : g_strdup (target != NULL ? _ ("Saved; the command still runs") : _ ("Saved"));
}

static void
update_labels (EmbRecordBar *self, const EmbRecordingStatus *status)
{
  g_autofree char *elapsed =
      status->elapsed_ns < 60e9
          ? g_strdup_printf (_ ("%.1f s"), (double) status->elapsed_ns / 1e9)
          : g_strdup_printf (_ ("%d min %02d s"), (int) (status->elapsed_ns / 60000000000),
                             (int) (status->elapsed_ns / 1000000000 % 60));
  g_autofree char *size = g_format_size (status->size);
  g_autofree char *snapshots =
      g_strdup_printf (ngettext ("%u snapshot", "%u snapshots", status->n_snapshots), status->n_snapshots);
  g_autofree char *n_lost = emb_text_exact (status->n_lost);
  g_auto (GStrv) remarks = emb_recording_dup_remarks (self->recording);
  gboolean has_failed = FALSE;

  take_text (self->state, describe_state (self, status->state, &has_failed));
  (has_failed ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (GTK_WIDGET (self->state), "error");
  take_text (self->figures,
             g_strjoin ("  ·  ", elapsed, size, self->setup.overwrites ? snapshots : NULL, NULL));
  take_text (self->lost,
             self->setup.preset == EMB_PRESET_COUNTERS || (self->setup.overwrites && status->n_lost == 0)
                 ? NULL
             : status->n_lost == 0
                 ? g_strdup (_ ("No events lost"))
                 : g_strdup_printf (ngettext ("%s event lost", "%s events lost", status->n_lost), n_lost));
  gtk_widget_set_css_classes (
      GTK_WIDGET (self->lost),
      (const char *[]){ status->n_lost > 0 ? "warning" : "dim-label", "numeric", NULL });
  take_text (self->remarks, g_strjoinv (" ", remarks));
}

static void
update_buttons (EmbRecordBar *self)
{
  gboolean is_busy = emb_record_bar_is_busy (self);

  gtk_widget_set_visible (GTK_WIDGET (self), is_busy || self->recording != NULL);
  gtk_widget_set_visible (self->dot, self->is_running);
  gtk_widget_set_visible (self->snapshot, self->is_running && self->setup.overwrites);
  gtk_widget_set_visible (self->stop, is_busy);
  gtk_widget_set_visible (self->again, !is_busy);
  gtk_widget_set_visible (self->compare, !is_busy);
  gtk_widget_set_visible (self->output_button,
                          self->recording != NULL && emb_recording_get_target (self->recording) != NULL);
  g_signal_emit (self, signals[SIGNAL_CHANGED], 0);
}

static void
on_response (EmbRecordBar *self, const char *response)
{
  if (g_str_equal (response, "change"))
    gtk_widget_activate_action (GTK_WIDGET (self), "win.record", NULL);
  else if (g_str_equal (response, "ask"))
    {
      self->setup.is_privileged = TRUE;
      emb_record_bar_repeat (self);
    }
}

static void
explain (EmbRecordBar *self, const char *heading, const GError *error)
{
  gboolean is_refusal = g_error_matches (error, EMB_ERROR, EMB_ERROR_REFUSED);
  g_autofree char *cause = emb_text_printable (error->message);
  g_autofree char *body = g_strjoin (
      "\n\n", cause,
      is_refusal ? _ (
          "With your permission, a small helper opens what is needed as root. Emberline and the command that it launches still run as you.")
                 : NULL,
      NULL);
  AdwMessageDialog *dialog =
      ADW_MESSAGE_DIALOG (adw_message_dialog_new (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))),
                                                  is_refusal ? _ ("Permission Needed") : heading, body));
  const char *remedy = is_refusal ? "ask" : "change";

  adw_message_dialog_add_responses (dialog, "close", is_refusal ? _ ("_Cancel") : _ ("_Close"), remedy,
                                    is_refusal ? _ ("_Ask for Permission") : _ ("Change the _Setup…"), NULL);
  adw_message_dialog_set_response_appearance (dialog, remedy, ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response (dialog, remedy);
  g_signal_connect_object (dialog, "response", G_CALLBACK (on_response), self, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}

/* It goes on after the end, for a command that is slow to follow. */
static gboolean
on_tick (gpointer data)
{
  EmbRecordBar *self = data;
  EmbRecordingStatus status = emb_recording_get_status (self->recording);
  EmbTarget *target = emb_recording_get_target (self->recording);
  gboolean has_failed;
  g_autofree char *end = target != NULL ? emb_target_describe_end (target, 0, &has_failed) : NULL;
  g_autoptr (GError) error = NULL;

  update_labels (self, &status);
  if (target != NULL)
    update_output (self);
  if (status.state != EMB_RECORDING_DONE)
    return G_SOURCE_CONTINUE;
  if (target == NULL || end != NULL)
    self->timer = 0;
  if (self->is_running)
    {
      self->is_running = FALSE;
      if (!emb_recording_wait (self->recording, &error))
        explain (self, _ ("The Recording Ended Early"), error);
      update_buttons (self);
    }
  return target != NULL && end == NULL;
}

static void
drop_recording (EmbRecordBar *self)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  g_clear_pointer (&self->recording, emb_recording_free);
}

static void
start_in_thread (GTask *task, gpointer source, gpointer setup, GCancellable *cancellable)
{
  GError *error = NULL;
  EmbRecording *recording = emb_recording_start (setup, cancellable, &error);

  if (recording != NULL)
    g_task_return_pointer (task, recording, (GDestroyNotify) emb_recording_free);
  else
    g_task_return_error (task, error);
}

static void
on_started (GObject *source, GAsyncResult *result, gpointer unused)
{
  EmbRecordBar *self = EMB_RECORD_BAR (source);
  g_autoptr (GError) error = NULL;
  g_autoptr (GCancellable) starting = g_steal_pointer (&self->starting);

  if (gtk_widget_get_root (GTK_WIDGET (self)) == NULL)
    return;
  self->recording = g_task_propagate_pointer (G_TASK (result), &error);
  self->is_running = self->recording != NULL;
  if (self->is_running)
    {
      if (g_cancellable_is_cancelled (starting))
        emb_recording_stop (self->recording);
      self->n_output_bytes = G_MAXUINT64;
      self->timer = g_timeout_add (UPDATE_MS, on_tick, self);
      g_signal_emit (self, signals[SIGNAL_STARTED], 0, self->recording);
    }
  else if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    explain (self, _ ("Could Not Record"), error);
  update_buttons (self);
}

static void
free_setup (gpointer setup)
{
  emb_setup_clear (setup);
  g_free (setup);
}

void
emb_record_bar_repeat (EmbRecordBar *self)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autofree char *moment = g_date_time_format (now, "%Y%m%d-%H%M%S");
  g_autofree char *name = emb_setup_dup_name (&self->setup);
  g_autofree char *stem = g_strconcat (name, "-", moment, NULL);
  EmbSetup *setup = g_new (EmbSetup, 1);
  g_autoptr (GTask) task = NULL;

  *setup = emb_setup_copy (&self->setup);
  g_free (setup->path);
  setup->path = emb_path_dup_unused (self->setup.path, stem);
  drop_recording (self);
  self->starting = g_cancellable_new ();
  task = g_task_new (self, self->starting, on_started, NULL);
  g_task_set_check_cancellable (task, FALSE);
  g_task_set_task_data (task, setup, free_setup);
  g_task_run_in_thread (task, start_in_thread);

  take_text (self->state, g_strdup (setup->is_privileged ? _ ("Waiting for permission…") : _ ("Starting…")));
  gtk_widget_remove_css_class (GTK_WIDGET (self->state), "error");
  take_text (self->figures, NULL);
  take_text (self->lost, NULL);
  take_text (self->remarks, NULL);
  update_buttons (self);
}

void
emb_record_bar_start (EmbRecordBar *self, const EmbSetup *setup)
{
  emb_setup_clear (&self->setup);
  self->setup = emb_setup_copy (setup);
  emb_record_bar_repeat (self);
}

void
emb_record_bar_stop (EmbRecordBar *self)
{
  g_cancellable_cancel (self->starting);
  if (self->is_running)
    emb_recording_stop (self->recording);
}

void
emb_record_bar_snapshot (EmbRecordBar *self)
{
  if (self->is_running)
    emb_recording_snapshot (self->recording);
}

void
emb_record_bar_dismiss (EmbRecordBar *self)
{
  if (emb_record_bar_is_busy (self))
    return;
  drop_recording (self);
  update_buttons (self);
}

/* Freeing a recording finishes its files, however the window goes. */
static void
emb_record_bar_unroot (GtkWidget *widget)
{
  EmbRecordBar *self = EMB_RECORD_BAR (widget);

  g_cancellable_cancel (self->starting);
  drop_recording (self);
  self->is_running = FALSE;
  emb_setup_clear (&self->setup);
  GTK_WIDGET_CLASS (emb_record_bar_parent_class)->unroot (widget);
}

#define BIND(name) gtk_widget_class_bind_template_child (widget_class, EmbRecordBar, name)

static void
emb_record_bar_class_init (EmbRecordBarClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  widget_class->unroot = emb_record_bar_unroot;
  signals[SIGNAL_STARTED] = g_signal_new ("started", EMB_TYPE_RECORD_BAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                          NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
  signals[SIGNAL_CHANGED] =
      g_signal_new ("changed", EMB_TYPE_RECORD_BAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/record-bar.ui");
  BIND (dot);
  BIND (state);
  BIND (figures);
  BIND (lost);
  BIND (remarks);
  BIND (snapshot);
  BIND (stop);
  BIND (again);
  BIND (compare);
  BIND (output_button);
  BIND (output);
  gtk_widget_class_bind_template_callback (widget_class, update_output);
}

static void
emb_record_bar_init (EmbRecordBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
