#include "app/emb-export-button.h"

#include <glib/gi18n.h>

#include "app/emb-dialogs.h"
#include "app/emb-export-job.h"
#include "app/emb-recording-page.h"
#include "app/emb-timeline-view.h"
#include "app/emb-widgets.h"

#define ICON_NAME "document-save-as-symbolic"

typedef enum
{
  OF_VIEW,
  OF_TIMELINE,
  OF_SELECTION,
  N_SOURCES
} Source;

typedef struct
{
  Source source;
  EmbExportFormat format;
  const char *label;
  const char *suffix;
} Choice;

static const Choice choices[] = {
  { OF_VIEW, EMB_EXPORT_SVG, N_ ("This View as _SVG…"), ".svg" },
  { OF_VIEW, EMB_EXPORT_PNG, N_ ("This View as _PNG…"), ".png" },
  { OF_VIEW, EMB_EXPORT_CSV, N_ ("Table as _CSV…"), ".csv" },
  { OF_TIMELINE, EMB_EXPORT_SVG, N_ ("_Timeline as SVG…"), "-timeline.svg" },
  { OF_TIMELINE, EMB_EXPORT_PNG, N_ ("T_imeline as PNG…"), "-timeline.png" },
  { OF_SELECTION, EMB_EXPORT_PERF_DATA, N_ ("Selection as perf._data…"), "-selection.perf.data" },
  { OF_SELECTION, EMB_EXPORT_FOLDED, N_ ("Selection as _Folded Stacks…"), ".folded" },
  { OF_SELECTION, EMB_EXPORT_PPROF, N_ ("Selection for pp_rof…"), ".pb.gz" },
  { OF_SELECTION, EMB_EXPORT_TRACE_JSON, N_ ("Selection for P_erfetto…"), ".json" },
};

struct _EmbExportButton
{
  AdwBin parent_instance;
  EmbDocument *document;
  EmbTabs *tabs;
  GtkMenuButton *button;
  GtkFileChooserNative *chooser;
  const Choice *choice;
  char *path;
  GCancellable *job; /* NULL unless a file is being written */
};

G_DEFINE_FINAL_TYPE (EmbExportButton, emb_export_button, ADW_TYPE_BIN)

static GtkWindow *
get_window (EmbExportButton *self)
{
  return GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self)));
}

static GtkWidget *
get_widget (EmbExportButton *self, Source source)
{
  if (source == OF_TIMELINE)
    return emb_find_shown (gtk_widget_get_ancestor (GTK_WIDGET (self), EMB_TYPE_RECORDING_PAGE),
                           EMB_TYPE_TIMELINE_VIEW);
  return source == OF_VIEW ? emb_tabs_get_view (self->tabs) : NULL;
}

static gboolean
applies (EmbExportButton *self, const Choice *choice)
{
  return emb_export_applies (choice->format, self->document, get_widget (self, choice->source));
}

static void
fill_menu (GtkMenuButton *button, gpointer data)
{
  EmbExportButton *self = data;
  g_autoptr (GMenu) menu = g_menu_new ();

  if (self->job != NULL)
    g_menu_append (menu, _ ("_Stop Exporting"), "export.stop");
  for (Source source = 0; source < N_SOURCES && self->job == NULL; source++)
    {
      g_autoptr (GMenu) section = g_menu_new ();

      for (guint i = 0; i < G_N_ELEMENTS (choices); i++)
        if (choices[i].source == source && applies (self, &choices[i]))
          {
            g_autofree char *action = g_strdup_printf ("export.choose(%u)", i);

            g_menu_append (section, _ (choices[i].label), action);
          }
      g_menu_append_section (menu, NULL, G_MENU_MODEL (section));
    }
  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (menu));
}

static void
on_written (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (EmbExportButton) self = data;
  g_autoptr (GError) error = NULL;
  g_autofree char *name = g_filename_display_basename (self->path);
  g_autofree char *text = NULL;

  g_clear_object (&self->job);
  g_application_release (g_application_get_default ());
  g_task_propagate_boolean (G_TASK (result), &error);
  if (get_window (self) == NULL)
    return;
  gtk_menu_button_set_icon_name (self->button, ICON_NAME);
  text = g_strdup_printf (error == NULL ? _ ("Saved “%s”") : _ ("Could Not Save “%s”"), name);
  emb_document_hint (self->document, error == NULL ? text : NULL);
  if (error != NULL && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    emb_tell (get_window (self), text, error->message);
}

/* The file is finished even if the window closes. */
static void
on_chosen (gpointer data, const char *path)
{
  EmbExportButton *self = data;

  if (self->job != NULL || get_window (self) == NULL || !applies (self, self->choice))
    return;
  g_free (self->path);
  self->path = g_strdup (path);
  self->job = g_cancellable_new ();
  g_application_hold (g_application_get_default ());
  emb_export_async (self->choice->format, self->document, get_widget (self, self->choice->source),
                    gtk_window_get_title (get_window (self)), path, self->job, on_written,
                    g_object_ref (self));
  gtk_menu_button_set_child (self->button, g_object_new (GTK_TYPE_SPINNER, "spinning", TRUE, NULL));
}

/* "parser.perf.data" gives "parser-flames.svg". */
static char *
suggest_name (EmbExportButton *self)
{
  const char *title = gtk_window_get_title (get_window (self));
  g_autofree char *stem = g_strdelimit (g_strndup (title, strcspn (title, ". ")), "/", '-');
  const char *view = self->choice->source == OF_VIEW ? emb_tabs_get_kind (self->tabs)->name : NULL;

  return g_strconcat (stem[0] != '\0' ? stem : "recording", view != NULL ? "-" : "", view != NULL ? view : "",
                      self->choice->suffix, NULL);
}

static void
choose (GtkWidget *widget, const char *action, GVariant *index)
{
  EmbExportButton *self = EMB_EXPORT_BUTTON (widget);
  g_autofree char *name = NULL;

  self->choice = &choices[(guint) g_variant_get_int32 (index) % G_N_ELEMENTS (choices)];
  if (!applies (self, self->choice))
    return;
  name = suggest_name (self);
  g_clear_object (&self->chooser);
  self->chooser =
      emb_choose_file (get_window (self), _ ("Export"), GTK_FILE_CHOOSER_ACTION_SAVE, name, on_chosen, self);
}

static void
stop (GtkWidget *widget, const char *action, GVariant *unused)
{
  g_cancellable_cancel (EMB_EXPORT_BUTTON (widget)->job);
}

static gboolean
open_menu (GtkWidget *widget, GVariant *unused, gpointer data)
{
  gtk_menu_button_popup (EMB_EXPORT_BUTTON (widget)->button);
  return TRUE;
}

static void
emb_export_button_finalize (GObject *object)
{
  EmbExportButton *self = EMB_EXPORT_BUTTON (object);

  g_clear_object (&self->chooser);
  g_object_unref (self->document);
  g_free (self->path);
  G_OBJECT_CLASS (emb_export_button_parent_class)->finalize (object);
}

static void
emb_export_button_class_init (EmbExportButtonClass *class)
{
  G_OBJECT_CLASS (class)->finalize = emb_export_button_finalize;
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "export.choose", "i", choose);
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (class), "export.stop", NULL, stop);
}

static void
emb_export_button_init (EmbExportButton *self)
{
  GtkEventController *keys =
      g_object_new (GTK_TYPE_SHORTCUT_CONTROLLER, "scope", GTK_SHORTCUT_SCOPE_MANAGED, NULL);

  self->button = g_object_new (GTK_TYPE_MENU_BUTTON, "icon-name", ICON_NAME, "has-frame", FALSE, NULL);
  emb_widget_set_name_and_tip (GTK_WIDGET (self->button), _ ("Export"));
  gtk_menu_button_set_create_popup_func (self->button, fill_menu, self, NULL);
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->button));
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys),
      gtk_shortcut_new (gtk_shortcut_trigger_parse_string ("<Control>e|<Control>s"),
                        gtk_callback_action_new (open_menu, NULL, NULL)));
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
}

/* An export of the file's beginning would pass for the whole. */
static void
update_sensitivity (GtkWidget *self, EmbDocument *document)
{
  gtk_widget_set_sensitive (self, !emb_document_get_answer (document)->question.model->info.is_excerpt);
}

GtkWidget *
emb_export_button_new (EmbDocument *document, EmbTabs *tabs)
{
  EmbExportButton *self = g_object_new (EMB_TYPE_EXPORT_BUTTON, NULL);

  self->document = g_object_ref (document);
  self->tabs = tabs;
  g_signal_connect_object (document, "answer-changed", G_CALLBACK (update_sensitivity), self,
                           G_CONNECT_SWAPPED);
  update_sensitivity (GTK_WIDGET (self), document);
  return GTK_WIDGET (self);
}
