#include "app/emb-window-private.h"

#include <glib/gi18n.h>

#include "app/emb-dialogs.h"
#include "base/emb-text.h"

void
emb_window_compare_cancel (EmbWindow *self)
{
  g_cancellable_cancel (self->baseline_load);
  g_clear_object (&self->baseline_load);
}

static void
on_loaded (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (EmbWindow) self = data;
  EmbSession *session = EMB_SESSION (source);
  g_autoptr (EmbModel) model = emb_session_dup_model (session);
  g_autofree char *title = emb_text_printable (emb_path_get_name (emb_session_get_path (session)));
  g_autofree char *heading = g_strdup_printf (_ ("Could Not Open “%s”"), title);
  g_autoptr (GError) error = NULL;

  if (!emb_session_load_finish (session, result, &error)
      && g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  g_clear_object (&self->baseline_load);
  if (error != NULL)
    emb_tell (GTK_WINDOW (self), heading, error->message);
  else
    emb_document_set_baseline (self->shown.document, model, title);
  emb_window_update (self);
}

static void
load_baseline (EmbWindow *self, const char *path)
{
  g_autoptr (EmbSession) session = emb_window_new_session (self, path);

  emb_window_compare_cancel (self);
  self->baseline_load = g_cancellable_new ();
  emb_session_load_async (session, self->baseline_load, on_loaded, g_object_ref (self));
  emb_window_update (self);
}

static void
choose_baseline (GtkWidget *widget, const char *action, GVariant *unused)
{
  emb_window_choose_file (EMB_WINDOW (widget), _ ("Compare with an Earlier Recording"), load_baseline);
}

void
emb_window_compare_install (GtkWidgetClass *class)
{
  gtk_widget_class_install_action (class, "win.compare", NULL, choose_baseline);
}
