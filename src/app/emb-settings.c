#include "app/emb-settings.h"

#include "symbols/emb-debuginfod.h"

char *
emb_build_folder_find (const char *path)
{
  g_autofree char *program = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *upwards = g_build_filename ("../..", path, NULL);
  g_autofree char *found = program != NULL ? g_canonicalize_filename (upwards, program) : NULL;

  return found != NULL && g_file_test (found, G_FILE_TEST_EXISTS) ? g_steal_pointer (&found) : NULL;
}

/* The program's own schema comes first, since the prefix need not be in XDG_DATA_DIRS. */
static GSettingsSchema *
find_schema (void)
{
  g_autofree char *built = emb_build_folder_find ("data/gschemas.compiled");
  g_autofree char *folder = built != NULL ? g_path_get_dirname (built) : g_strdup (EMB_SCHEMA_DIR);
  g_autoptr (GSettingsSchemaSource) source =
      g_settings_schema_source_new_from_directory (folder, NULL, FALSE, NULL);
  GSettingsSchema *schema =
      source != NULL ? g_settings_schema_source_lookup (source, EMB_APP_ID, FALSE) : NULL;
  GSettingsSchemaSource *others = g_settings_schema_source_get_default ();

  return schema != NULL || others == NULL ? schema
                                          : g_settings_schema_source_lookup (others, EMB_APP_ID, TRUE);
}

gboolean
emb_settings_are_installed (void)
{
  g_autoptr (GSettingsSchema) schema = find_schema ();

  return schema != NULL;
}

static void
set_servers (GSettings *settings)
{
  g_auto (GStrv) servers = g_settings_get_strv (settings, "debuginfod-servers");
  g_autofree char *list = g_strjoinv (" ", servers);

  emb_debuginfod_set_servers (servers[0] != NULL ? list : NULL);
}

GSettings *
emb_settings_get (void)
{
  static GSettings *settings;
  g_autoptr (GSettingsSchema) schema = NULL;

  if (settings != NULL)
    return settings;
  schema = find_schema ();
  settings = g_settings_new_full (schema, NULL, NULL);
  g_signal_connect (settings, "changed::debuginfod-servers", G_CALLBACK (set_servers), NULL);
  set_servers (settings);
  return settings;
}

static gboolean
downloads_unasked (void)
{
  return g_settings_get_boolean (emb_settings_get (), "debuginfod-automatic")
         && emb_debuginfod_get_servers () != NULL;
}

void
emb_settings_apply (EmbSymbolOptions *options)
{
  g_strfreev (options->folders);
  g_settings_get (emb_settings_get (), "symbol-folders", "^aay", &options->folders);
  options->uses_debuginfod = downloads_unasked ();
}

EmbSourceOptions
emb_settings_dup_source_options (void)
{
  g_autoptr (GStrvBuilder) maps = g_strv_builder_new ();
  g_autoptr (GVariantIter) pairs = NULL;
  const char *recorded, *actual;

  g_settings_get (emb_settings_get (), "source-mappings", "a(ayay)", &pairs);
  while (g_variant_iter_next (pairs, "(^&ay^&ay)", &recorded, &actual))
    {
      g_autofree char *map = g_strconcat (recorded, "=", actual, NULL);

      g_strv_builder_add (maps, map);
    }
  return (EmbSourceOptions){ .maps = g_strv_builder_end (maps), .uses_debuginfod = downloads_unasked () };
}

void
emb_settings_map_sources (const char *recorded, const char *actual)
{
  g_auto (GVariantBuilder) kept = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(ayay)"));
  g_autoptr (GVariantIter) pairs = NULL;
  const char *from, *to;

  g_settings_get (emb_settings_get (), "source-mappings", "a(ayay)", &pairs);
  while (g_variant_iter_next (pairs, "(^&ay^&ay)", &from, &to))
    if (!g_str_equal (from, recorded) || !g_str_equal (to, actual))
      g_variant_builder_add (&kept, "(^ay^ay)", from, to);
  g_variant_builder_add (&kept, "(^ay^ay)", recorded, actual);
  g_settings_set_value (emb_settings_get (), "source-mappings", g_variant_builder_end (&kept));
}
