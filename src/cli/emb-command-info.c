#include "cli/emb-cli.h"

#include <glib/gi18n.h>

#include "analysis/emb-binaries.h"
#include "analysis/emb-describe.h"
#include "base/emb-text.h"

static const EmbTableColumn columns[] = {
  { .key = "format" },       { .key = "arch" },          { .key = "hostname" },
  { .key = "kernel" },       { .key = "command" },       { .key = "clock" },
  { "cpus", NULL, TRUE },    { "start_ns", NULL, TRUE }, { "duration_ns", NULL, TRUE },
  { "samples", NULL, TRUE }, { "events", NULL, TRUE },   { "readings", NULL, TRUE },
  { "lost", NULL, TRUE },    { .key = "damaged" },       { .key = "event_names" },
  { .key = "binaries" },     { .key = "warnings" },      { 0 },
};

static gboolean
has_times (const EmbModel *model)
{
  return model->rows.time.len > 0 ? emb_rows_get_time (&model->rows, 0) != EMB_NO_TIME : model->end_ns > 0;
}

static gboolean
is_listed (const EmbModel *model, gsize type)
{
  return model->types.at[type].n_rows > 0 || !g_str_has_prefix (model->types.at[type].name, "dummy");
}

static void
print_fact (const char *label, const char *value)
{
  g_autofree char *printable = value != NULL ? emb_text_printable (value) : NULL;

  if (value != NULL)
    printf ("%s%*s %s\n", label, (int) MAX (10 - g_utf8_strlen (label, -1), 0), "", printable);
}

static void
print_binaries (const EmbModel *model)
{
  g_auto (EmbBinaryUses) uses = emb_binary_uses (model);

  for (gsize i = 0; i < uses.len; i++)
    {
      const EmbBinary *binary = &model->binaries.at[uses.at[i].binary];
      g_autofree char *share = emb_text_percent (uses.at[i].share, 1);
      g_autofree char *heading = g_strdup_printf ("%s: %s", binary->path, share);
      g_autofree char *description = emb_binary_describe (binary);

      print_fact (_ ("Binary"), heading);
      print_fact ("", description);
      print_fact ("", emb_binary_get_remedy (binary));
    }
}

static char *
dup_binaries_json (const EmbModel *model)
{
  static const char *const statuses[] = {
    [EMB_SYMBOLS_WITH_LINES] = "lines",  [EMB_SYMBOLS_FOUND] = "names",
    [EMB_SYMBOLS_STRIPPED] = "stripped", [EMB_SYMBOLS_AMBIGUOUS] = "ambiguous",
    [EMB_SYMBOLS_MISSING] = "missing",   [EMB_SYMBOLS_MISMATCH] = "mismatch",
  };
  g_auto (EmbBinaryUses) uses = emb_binary_uses (model);
  GString *json = g_string_new ("[");

  for (gsize i = 0; i < uses.len; i++)
    {
      const EmbBinary *binary = &model->binaries.at[uses.at[i].binary];
      const char *members[][2] = {
        { "dso", binary->path },
        { "build_id", binary->build_id },
        { "symbols", statuses[binary->symbols] },
        { "source", binary->symbol_source },
        { "remedy", emb_binary_get_remedy (binary) },
      };

      g_string_append_printf (json, "%s{\"samples\":%" G_GUINT64_FORMAT, i > 0 ? "," : "",
                              uses.at[i].n_samples);
      for (guint j = 0; j < G_N_ELEMENTS (members); j++)
        {
          g_string_append_printf (json, ",\"%s\":", members[j][0]);
          emb_json_append_string (json, members[j][1]);
        }
      g_string_append_c (json, '}');
    }
  return g_string_free (g_string_append_c (json, ']'), FALSE);
}

static guint64
count_lost (const EmbQuality *quality)
{
  guint64 n = quality->counts[EMB_FLAW_LOST_EVENTS];

  return n + MIN (quality->counts[EMB_FLAW_DROPPED_SAMPLES], G_MAXUINT64 - n);
}

static void
print_for_people (const EmbModel *model, GPtrArray *notes)
{
  g_autofree char *cpus = model->cpus.len > 0 ? emb_text_exact (model->cpus.len) : NULL;
  g_autofree char *duration =
      has_times (model) ? emb_text_duration ((double) (model->end_ns - model->start_ns)) : NULL;

  print_fact (_ ("Format"), model->info.format);
  print_fact (_ ("Command"), model->info.command);
  print_fact (_ ("Host"), model->info.hostname);
  print_fact (_ ("Kernel"), model->info.kernel_release);
  print_fact (_ ("Machine"), model->info.arch);
  print_fact (_ ("CPUs"), cpus);
  print_fact (_ ("Clock"), model->info.clock);
  print_fact (_ ("Duration"), duration);

  for (gsize i = 0; i < model->types.len; i++)
    {
      const EmbEventType *type = &model->types.at[i];
      g_autofree char *rows =
          emb_describe_rows (type, model->info.is_aggregated ? model->n_samples : type->n_rows);
      g_autofree char *text = g_strdup_printf ("%s: %s", type->name, rows);

      if (i < model->counters.counters.len && type->n_rows == 0)
        print_fact (_ ("Counter"), type->name);
      else if (is_listed (model, i))
        print_fact (_ ("Event"), text);
    }
  print_binaries (model);
  for (guint i = 0; i < notes->len; i++)
    {
      const EmbNote *note = notes->pdata[i];

      print_fact (_ ("Warning"), note->problem);
      print_fact ("", note->remedy);
    }
}

static void
add_to_list (GString *list, const char *text)
{
  if (list->len > 1)
    g_string_append_c (list, ',');
  emb_json_append_string (list, text);
}

static void
print_row (const EmbCli *cli, GPtrArray *notes)
{
  const EmbModel *model = cli->model;
  const char *texts[] = { model->info.format,         model->info.arch,    model->info.hostname,
                          model->info.kernel_release, model->info.command, model->info.clock };
  g_autoptr (EmbTable) table = emb_table_new (cli->format, columns, stdout);
  g_autofree char *binaries = dup_binaries_json (model);
  g_autoptr (GString) names = g_string_new ("[");
  g_autoptr (GString) warnings = g_string_new ("[");

  for (gsize i = 0; i < model->types.len; i++)
    if (is_listed (model, i))
      add_to_list (names, model->types.at[i].name);
  for (guint i = 0; i < notes->len; i++)
    add_to_list (warnings, ((const EmbNote *) notes->pdata[i])->problem);

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    emb_table_add_text (table, texts[i]);
  emb_table_add_uint (table, model->cpus.len, model->cpus.len > 0);
  emb_table_add_uint (table, model->start_ns, has_times (model));
  emb_table_add_uint (table, model->end_ns - model->start_ns, has_times (model));
  emb_table_add_uint (table, model->n_samples, TRUE);
  emb_table_add_uint (table, model->rows.time.len, TRUE);
  emb_table_add_uint (table, model->counters.readings.len, TRUE);
  emb_table_add_uint (table, count_lost (&model->quality), TRUE);
  emb_table_add_json (table, emb_quality_is_damaged (&model->quality) ? "true" : "false");
  emb_table_add_json (table, g_string_append_c (names, ']')->str);
  emb_table_add_json (table, binaries);
  emb_table_add_json (table, g_string_append_c (warnings, ']')->str);
}

static gboolean
run (EmbCli *cli, GError **error)
{
  g_autoptr (GPtrArray) notes = NULL;

  if (!emb_cli_load (cli, error))
    return FALSE;
  notes = emb_notes_new (cli->model);
  if (cli->format == EMB_TABLE_TEXT)
    print_for_people (cli->model, notes);
  else
    print_row (cli, notes);
  emb_cli_warn (cli, EMB_NOTE_DAMAGE);
  return TRUE;
}

const EmbCommand emb_command_info = {
  "info",
  N_ ("Say what a recording holds, and what is wrong with it"),
  "info perf.data",
  EMB_CLI_FORMAT,
  NULL,
  run,
};
