#include "app/emb-preferences.h"

#include <glib/gi18n.h>

#include "app/emb-dialogs.h"
#include "app/emb-settings.h"
#include "app/emb-welcome-page.h"
#include "base/emb-text.h"
#include "symbols/emb-debuginfod.h"

struct _EmbPreferences
{
  AdwPreferencesWindow parent_instance;
  GtkFileChooserNative *chooser;

  GtkListBox *folders;
  GtkListBox *mappings;
  GtkEditable *recorded_folder;
  GtkEditable *servers;
  GtkSwitch *automatic;
  AdwPreferencesGroup *downloads;
};

G_DEFINE_FINAL_TYPE (EmbPreferences, emb_preferences, ADW_TYPE_PREFERENCES_WINDOW)

/* The parameter is the key of a list, and a place in it. */
static void
remove_item (GtkWidget *widget, const char *action, GVariant *parameter)
{
  g_autoptr (GVariant) items = NULL;
  GVariantBuilder kept;
  const char *key;
  guint place;

  g_variant_get (parameter, "(&su)", &key, &place);
  items = g_settings_get_value (emb_settings_get (), key);
  g_variant_builder_init (&kept, g_variant_get_type (items));
  for (guint i = 0; i < g_variant_n_children (items); i++)
    {
      g_autoptr (GVariant) item = g_variant_get_child_value (items, i);

      if (i != place)
        g_variant_builder_add_value (&kept, item);
    }
  g_settings_set_value (emb_settings_get (), key, g_variant_builder_end (&kept));
}

static GtkWidget *
row_new (const char *key, guint place, GVariant *item)
{
  const char *path, *recorded = NULL;
  g_autofree char *shown = NULL, *title = NULL, *subtitle = NULL, *label = NULL;
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "icon-name", "edit-delete-symbolic", "has-frame", FALSE,
                                    "valign", GTK_ALIGN_CENTER, "tooltip-text", _ ("Remove"), NULL);
  AdwActionRow *row;

  if (g_variant_is_of_type (item, G_VARIANT_TYPE_TUPLE))
    g_variant_get (item, "(^&ay^&ay)", &recorded, &path);
  else
    path = g_variant_get_bytestring (item);
  shown = emb_path_dup_display (path);
  title = g_markup_escape_text (shown, -1);
  if (recorded != NULL)
    {
      g_autofree char *printable = emb_text_printable (recorded[0] != '\0' ? recorded : ".");

      subtitle = g_markup_printf_escaped (_ ("For files compiled in %s"), printable);
    }
  row = g_object_new (ADW_TYPE_ACTION_ROW, "title", title, "subtitle", subtitle, "focusable", FALSE, NULL);

  label = g_strdup_printf (_ ("Remove %s"), shown);
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "(su)", key, place);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), "preferences.remove");
  adw_action_row_add_suffix (row, button);
  return GTK_WIDGET (row);
}

/* The list's last row is the one that adds. */
static void
fill (GtkListBox *list, const char *key)
{
  g_autoptr (GVariant) items = g_settings_get_value (emb_settings_get (), key);

  while (gtk_list_box_get_row_at_index (list, 1) != NULL)
    gtk_list_box_remove (list, GTK_WIDGET (gtk_list_box_get_row_at_index (list, 0)));
  for (guint i = 0; i < g_variant_n_children (items); i++)
    {
      g_autoptr (GVariant) item = g_variant_get_child_value (items, i);

      gtk_list_box_insert (list, row_new (key, i, item), (int) i);
    }
}

static void
update (EmbPreferences *self)
{
  const char *servers = emb_debuginfod_get_servers ();
  g_autofree char *printable = servers != NULL ? emb_text_printable (servers) : NULL;
  g_autofree char *description =
      servers != NULL
          ? g_markup_printf_escaped (_ ("Missing symbols and sources can be downloaded from %s"), printable)
          : g_strdup (_ (
              "Most distributions have a debuginfod server with the symbols and sources of their packages"));

  fill (self->folders, "symbol-folders");
  fill (self->mappings, "source-mappings");
  adw_preferences_group_set_description (self->downloads, description);
}

static void
add_folder (gpointer self, const char *path)
{
  g_auto (GStrv) folders = NULL;
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) longer = NULL;

  g_settings_get (emb_settings_get (), "symbol-folders", "^aay", &folders);
  if (g_strv_contains ((const char *const *) folders, path))
    return;
  g_strv_builder_addv (builder, (const char **) folders);
  g_strv_builder_add (builder, path);
  longer = g_strv_builder_end (builder);
  g_settings_set (emb_settings_get (), "symbol-folders", "^aay", longer);
}

static void
add_mapping (gpointer data, const char *path)
{
  EmbPreferences *self = data;

  emb_settings_map_sources (gtk_editable_get_text (self->recorded_folder), path);
  gtk_editable_set_text (self->recorded_folder, "");
}

static void
choose_folder (GtkWidget *widget, const char *action, GVariant *unused)
{
  EmbPreferences *self = EMB_PREFERENCES (widget);
  gboolean is_mapping = g_str_equal (action, "preferences.add-mapping");

  g_clear_object (&self->chooser);
  self->chooser = emb_choose_file (
      GTK_WINDOW (self), is_mapping ? _ ("Choose Where the Sources Are Now") : _ ("Add a Folder of Symbols"),
      GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, NULL, is_mapping ? add_mapping : add_folder, self);
}

/* Empty items are what surplus spaces leave. */
static void
on_servers_applied (EmbPreferences *self)
{
  g_auto (GStrv) words = g_strsplit (gtk_editable_get_text (self->servers), " ", -1);
  g_auto (GVariantBuilder) servers = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_STRING_ARRAY);

  for (GStrv word = words; *word != NULL; word++)
    if (**word != '\0')
      g_variant_builder_add (&servers, "s", *word);
  g_settings_set_value (emb_settings_get (), "debuginfod-servers", g_variant_builder_end (&servers));
}

static void
emb_preferences_dispose (GObject *object)
{
  g_signal_handlers_disconnect_by_data (emb_settings_get (), object);
  g_clear_object (&EMB_PREFERENCES (object)->chooser);
  G_OBJECT_CLASS (emb_preferences_parent_class)->dispose (object);
}

static void
emb_preferences_class_init (EmbPreferencesClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_preferences_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/preferences.ui");
  gtk_widget_class_bind_template_child (widget_class, EmbPreferences, folders);
  gtk_widget_class_bind_template_child (widget_class, EmbPreferences, mappings);
  gtk_widget_class_bind_template_child (widget_class, EmbPreferences, recorded_folder);
  gtk_widget_class_bind_template_child (widget_class, EmbPreferences, servers);
  gtk_widget_class_bind_template_child (widget_class, EmbPreferences, automatic);
  gtk_widget_class_bind_template_child (widget_class, EmbPreferences, downloads);
  gtk_widget_class_bind_template_callback (widget_class, on_servers_applied);
  gtk_widget_class_install_action (widget_class, "preferences.remove", "(su)", remove_item);
  gtk_widget_class_install_action (widget_class, "preferences.add-folder", NULL, choose_folder);
  gtk_widget_class_install_action (widget_class, "preferences.add-mapping", NULL, choose_folder);
}

static void
emb_preferences_init (EmbPreferences *self)
{
  g_auto (GStrv) servers = g_settings_get_strv (emb_settings_get (), "debuginfod-servers");
  g_autofree char *list = g_strjoinv (" ", servers);

  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_editable_set_text (self->servers, list);
  g_settings_bind (emb_settings_get (), "debuginfod-automatic", self->automatic, "active",
                   G_SETTINGS_BIND_DEFAULT);
  g_signal_connect_swapped (emb_settings_get (), "changed", G_CALLBACK (update), self);
  update (self);
}

void
emb_preferences_show (GtkWindow *parent)
{
  gtk_window_present (g_object_new (EMB_TYPE_PREFERENCES, "transient-for", parent, NULL));
}
