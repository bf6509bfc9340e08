#include "app/emb-application.h"

#include <glib/gi18n.h>

#include "app/emb-dialogs.h"
#include "app/emb-preferences.h"
#include "app/emb-settings.h"
#include "app/emb-window.h"
#include "record/emb-outputs.h"
#include "symbols/emb-debuginfod.h"

#define EXIT_USAGE 2

struct _EmbApplication
{
  AdwApplication parent_instance;
};

G_DEFINE_FINAL_TYPE (EmbApplication, emb_application, ADW_TYPE_APPLICATION)

static void
open_window (GApplication *application, GFile *file, const EmbSymbolOptions *symbol_options)
{
  EmbWindow *window = emb_window_new (GTK_APPLICATION (application), symbol_options);

  if (file != NULL)
    emb_window_open_file (window, file);
  gtk_window_present (GTK_WINDOW (window));
}

/* The two files of one recording share a window. */
static void
open_files (GApplication *application, GFile **files, guint n_files, const EmbSymbolOptions *symbol_options)
{
  g_autoptr (GHashTable) partners = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < n_files; i++)
    {
      g_autofree char *path = emb_file_dup_local_path (files[i]);
      char *partner = path != NULL ? emb_path_dup_partner (path) : NULL;

      if (partner == NULL || !g_hash_table_contains (partners, path))
        open_window (application, files[i], symbol_options);
      if (partner != NULL)
        g_hash_table_add (partners, partner);
    }
}

static void
new_window (GSimpleAction *action, GVariant *unused, gpointer application)
{
  open_window (application, NULL, NULL);
}

static void
show_about (GSimpleAction *action, GVariant *unused, gpointer application)
{
  adw_show_about_window (gtk_application_get_active_window (application), "application-name", _ ("Emberline"),
                         "application-icon", EMB_APP_ID, "version", EMB_VERSION, "comments",
                         _ ("See where a Linux program’s time went"), "license-type", GTK_LICENSE_GPL_3_0,
                         /* Translators: say here who or what made the translation. */
                         "translator-credits", _ ("translator-credits"), NULL);
}

static void
show_preferences (GSimpleAction *action, GVariant *unused, gpointer application)
{
  emb_preferences_show (gtk_application_get_active_window (application));
}

static void
on_help_shown (GObject *window, GAsyncResult *result, gpointer unused)
{
  g_autoptr (GError) error = NULL;

  if (!gtk_show_uri_full_finish (GTK_WINDOW (window), result, &error))
    emb_tell (GTK_WINDOW (window), _ ("Could Not Show the Help"),
              g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED)
                  ? _ ("It needs GNOME’s help viewer. Install the package “yelp”.")
                  : error->message);
}

static void
show_help (GSimpleAction *action, GVariant *unused, gpointer application)
{
  g_autofree char *built = emb_build_folder_find ("help/index.page");
  g_autofree char *uri = built != NULL ? g_strconcat ("ghelp:", built, NULL) : g_strdup ("help:emberline");
  GtkWindow *window = gtk_application_get_active_window (application);

  if (window != NULL)
    gtk_show_uri_full (window, uri, GDK_CURRENT_TIME, NULL, on_help_shown, NULL);
}

static void
quit (GSimpleAction *action, GVariant *unused, gpointer application)
{
  g_autoptr (GList) windows = g_list_copy (gtk_application_get_windows (application));

  /* One that is recording asks first. */
  for (const GList *window = windows; window != NULL; window = window->next)
    gtk_window_close (window->data);
}

/* libadwaita loads only the sheets whose names begin with "style". */
static void
load_style_sheets (void)
{
  g_auto (GStrv) names = g_resources_enumerate_children (EMB_RESOURCES, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);

  for (GStrv name = names; *name != NULL; name++)
    if (g_str_has_suffix (*name, ".css") && !g_str_has_prefix (*name, "style"))
      {
        g_autoptr (GtkCssProvider) provider = gtk_css_provider_new ();
        g_autofree char *path = g_build_path ("/", EMB_RESOURCES, *name, NULL);

        gtk_css_provider_load_from_resource (provider, path);
        gtk_style_context_add_provider_for_display (gdk_display_get_default (), GTK_STYLE_PROVIDER (provider),
                                                    GTK_STYLE_PROVIDER_PRIORITY_APPLICATION + 1);
      }
}

static void
emb_application_startup (GApplication *application)
{
  static const GActionEntry actions[] = { { "new-window", new_window },
                                          { "preferences", show_preferences },
                                          { "about", show_about },
                                          { "help", show_help },
                                          { "quit", quit } };
  static const char *const accelerators[][2] = {
    { "app.new-window", "<Control>n" },
    { "app.preferences", "<Control>comma" },
    { "app.help", "F1" },
    { "app.quit", "<Control>q" },
    { "win.open", "<Control>o" },
    { "win.search", "<Control>f" },
    { "win.show-inspector", "F9" },
    { "window.close", "<Control>w" },
    { "win.record", "<Control>r" },
    { "win.record-again", "<Control><Shift>r" },
    { "win.stop", "<Control>period" },
    { "win.snapshot", "<Control>t" },
  };

  G_APPLICATION_CLASS (emb_application_parent_class)->startup (application);
  load_style_sheets ();
  gtk_window_set_default_icon_name (EMB_APP_ID);
  g_action_map_add_action_entries (G_ACTION_MAP (application), actions, G_N_ELEMENTS (actions), application);
  for (guint i = 0; i < G_N_ELEMENTS (accelerators); i++)
    gtk_application_set_accels_for_action (GTK_APPLICATION (application), accelerators[i][0],
                                           (const char *[]){ accelerators[i][1], NULL });
}

static void
emb_application_activate (GApplication *application)
{
  open_window (application, NULL, NULL);
}

static void
emb_application_open (GApplication *application, GFile **files, int n_files, const char *hint)
{
  open_files (application, files, n_files, NULL);
}

static gboolean
check_path (GVariantDict *options, const char *name, GFileTest test, const char *complaint)
{
  const char *path;

  if (!g_variant_dict_lookup (options, name, "^&ay", &path) || g_file_test (path, test))
    return TRUE;
  g_printerr ("%s: --%s: %s\n", g_get_prgname (), name, complaint);
  return FALSE;
}

static int
emb_application_handle_local_options (GApplication *application, GVariantDict *options)
{
  g_autofree const char **files = NULL;

  if (g_variant_dict_contains (options, "version"))
    {
      g_print ("emberline %s\n", EMB_VERSION);
      return EXIT_SUCCESS;
    }
  if (!emb_settings_are_installed ())
    {
      g_printerr (
          "%s: %s\n", g_get_prgname (),
          _ ("The installation is not finished. Run “glib-compile-schemas” on its share/glib-2.0/schemas, and add its share to XDG_DATA_DIRS."));
      return EXIT_FAILURE;
    }
  if (!check_path (options, "sysroot", G_FILE_TEST_IS_DIR, _ ("There is no such folder."))
      || !check_path (options, "kallsyms", G_FILE_TEST_IS_REGULAR, _ ("There is no such file.")))
    return EXIT_USAGE;

  /* Another instance could not read this process's standard input or pipes. */
  g_variant_dict_lookup (options, G_OPTION_REMAINING, "^a&ay", &files);
  for (guint i = 0; files != NULL && files[i] != NULL; i++)
    if (g_str_equal (files[i], "-") || g_str_has_prefix (files[i], "/dev/")
        || g_str_has_prefix (files[i], "/proc/self/"))
      g_application_set_flags (application, g_application_get_flags (application) | G_APPLICATION_NON_UNIQUE);
  return -1;
}

static char *
dup_absolute (GApplicationCommandLine *command_line, const char *path)
{
  return g_canonicalize_filename (path, g_application_command_line_get_cwd (command_line));
}

static int
emb_application_command_line (GApplication *application, GApplicationCommandLine *command_line)
{
  GVariantDict *options = g_application_command_line_get_options_dict (command_line);
  g_auto (EmbSymbolOptions) symbol_options = { 0 };
  g_autoptr (GPtrArray) named = g_ptr_array_new_with_free_func (g_object_unref);
  g_autofree const char **files = NULL;
  const char *path;

  if (g_variant_dict_lookup (options, "sysroot", "^&ay", &path))
    symbol_options.sysroot = dup_absolute (command_line, path);
  if (g_variant_dict_lookup (options, "kallsyms", "^&ay", &path))
    symbol_options.kallsyms = dup_absolute (command_line, path);
  if (!g_variant_dict_lookup (options, G_OPTION_REMAINING, "^a&ay", &files))
    open_window (application, NULL, &symbol_options);

  for (guint i = 0; files != NULL && files[i] != NULL; i++)
    if (g_str_equal (files[i], "-"))
      {
        EmbWindow *window = emb_window_new (GTK_APPLICATION (application), &symbol_options);

        emb_window_open (window, "-");
        gtk_window_present (GTK_WINDOW (window));
      }
    else
      {
        /* A name such as "cycles:u.data" is no URI. */
        g_autofree char *absolute = dup_absolute (command_line, files[i]);

        g_ptr_array_add (named, strstr (files[i], "://") != NULL ? g_file_new_for_uri (files[i])
                                                                 : g_file_new_for_path (absolute));
      }
  open_files (application, (GFile **) named->pdata, named->len, &symbol_options);
  return EXIT_SUCCESS;
}

static void
emb_application_class_init (EmbApplicationClass *class)
{
  GApplicationClass *application_class = G_APPLICATION_CLASS (class);

  application_class->startup = emb_application_startup;
  application_class->activate = emb_application_activate;
  application_class->open = emb_application_open;
  application_class->handle_local_options = emb_application_handle_local_options;
  application_class->command_line = emb_application_command_line;
}

static void
emb_application_init (EmbApplication *self)
{
  static const GOptionEntry entries[] = {
    { "sysroot", 0, 0, G_OPTION_ARG_FILENAME, NULL,
      N_ ("Look for programs and libraries below this folder first"), N_ ("FOLDER") },
    { "kallsyms", 0, 0, G_OPTION_ARG_FILENAME, NULL, N_ ("Take the kernel’s symbols from this file"),
      N_ ("FILE") },
    { "version", 0, 0, G_OPTION_ARG_NONE, NULL, N_ ("Print the version"), NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, NULL, NULL, N_ ("[FILE…]") },
    G_OPTION_ENTRY_NULL,
  };

  g_application_add_main_option_entries (G_APPLICATION (self), entries);
  g_application_set_option_context_description (
      G_APPLICATION (self),
      _ ("Examples:\n  emberline perf.data\n  ssh host perf record -g -o - ./program | emberline -\n"));
  g_application_set_option_context_summary (
      G_APPLICATION (self), _ ("Open perf.data and trace.dat recordings. A FILE of - is standard input."));
}

EmbApplication *
emb_application_new (void)
{
  g_set_application_name (_ ("Emberline"));
  emb_debuginfod_set_servers (NULL);
  return g_object_new (EMB_TYPE_APPLICATION, "application-id", EMB_APP_ID, "flags",
                       G_APPLICATION_HANDLES_COMMAND_LINE | G_APPLICATION_HANDLES_OPEN, NULL);
}
