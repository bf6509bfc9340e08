#include "cli/emb-cli.h"

#include <glib/gi18n.h>

#include "analysis/emb-costs.h"
#include "analysis/emb-describe.h"
#include "base/emb-text.h"
#include "export/emb-listing.h"

static gboolean asm_option;
static char *dso_option;
static EmbSourceOptions source_options;

/* A C++ name may go without its parameters, and a clone without its suffix. */
static gboolean
is_loosely_named (const EmbFunction *function, const char *name)
{
  return g_str_equal (function->short_label, name)
         || (g_str_has_prefix (function->label, name)
             && strchr ("(.", function->label[strlen (name)]) != NULL);
}

/* The costliest function of that name, or 0. */
static guint32
find_function (const EmbCli *cli, GError **error)
{
  const EmbModel *model = cli->model;
  g_auto (EmbTally) tally = emb_tally (model, &cli->selection, EMB_GROUP_BY_NOTHING, TRUE, NULL);
  g_autoptr (EmbCallTree) tree =
      emb_call_tree_new_filtered (cli->model, &tally, &cli->selection.filters, FALSE, NULL);
  g_auto (EmbCosts) costs = emb_costs_by_function (tree);
  guint32 found = 0;

  for (int is_loose = 0; is_loose <= 1 && found == 0; is_loose++)
    for (gsize i = 0; i < costs.len; i++)
      {
        const EmbFunction *function = &model->names.functions.at[costs.at[i].id];
        const char *path = model->binaries.at[function->binary].path;

        if (!(is_loose ? is_loosely_named (function, cli->operand)
                       : g_str_equal (function->label, cli->operand))
            || (dso_option != NULL
                && (path == NULL
                    || !(g_str_equal (path, dso_option)
                         || g_str_equal (emb_path_get_name (path), dso_option)))))
          continue;
        if (found == 0)
          found = costs.at[i].id;
        else
          emb_cli_say (_ ("warning: “%s” in %s matches too, and costs less; name it in full, or use --dso."),
                       function->label, path != NULL ? path : "?");
      }
  if (found == 0)
    g_set_error (
        error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
        _ ("No selected sample has the function “%s”; “emberline-cli report” lists those there are."),
        cli->operand);
  return found;
}

static void
warn (const EmbAnnotation *annotation)
{
  if (asm_option && !annotation->has_code)
    emb_cli_say (_ ("warning: %s"), annotation->code_problem);
  if (!asm_option && !annotation->has_lines)
    emb_cli_say ("%s", _ ("warning: The function has no source lines; build it with “-g”, or use --asm."));
  for (gsize i = 1; i < annotation->files.len; i++)
    {
      const EmbAnnotatedFile *file = &annotation->files.at[i];

      if (file->text == NULL && file->is_own)
        emb_cli_say (_ ("warning: The source file %s was not found; use --source-map or --source-dir."),
                     file->path);
      else if (file->text != NULL && file->is_newer && (file->is_own || asm_option))
        emb_cli_say (_ ("warning: %s is newer than the binary, so its lines may have moved."),
                     file->text->path);
    }
}

static void
print_title (const EmbAnnotation *annotation)
{
  g_autofree char *name =
      emb_text_printable (annotation->model->names.functions.at[annotation->function].label);
  g_autofree char *own = emb_describe_share (annotation->type, annotation->self.period, annotation->whole);
  g_autofree char *total = emb_describe_share (annotation->type, annotation->total.period, annotation->whole);

  printf (_ ("%s: self %s, total %s\n\n"), name, own, total);
}

static gboolean
annotate (EmbCli *cli, GError **error)
{
  g_autoptr (EmbAnnotator) annotator = emb_annotator_new ();
  g_autoptr (EmbAnnotation) annotation = NULL;
  g_autoptr (EmbSheet) sheet = NULL;
  gboolean is_for_people = cli->format == EMB_TABLE_TEXT;
  guint32 function = emb_cli_load_samples (cli, error) ? find_function (cli, error) : 0;

  if (function == 0)
    return FALSE;
  if (!emb_model_has_code (cli->model))
    return emb_cli_refuse (
        error, _ ("The recording has only names, and no addresses; annotate the perf.data itself."));
  source_options.uses_debuginfod = cli->model->info.symbol_options->uses_debuginfod;
  annotation = emb_annotate (annotator, cli->model, &cli->selection, function, &source_options, NULL);
  warn (annotation);
  if (is_for_people)
    print_title (annotation);
  sheet = emb_listing_to_sheet (
      (asm_option ? emb_listing_new_for_code : emb_listing_new_for_lines) (annotation, is_for_people));
  emb_sheet_write (sheet, cli->format, stdout);
  return TRUE;
}

static gboolean
run (EmbCli *cli, GError **error)
{
  for (GStrv map = source_options.maps; map != NULL && *map != NULL; map++)
    if (strchr (*map, '=') == NULL)
      return emb_cli_misuse (error, _ ("--source-map takes OLD=NEW, not “%s”."), *map);
  return annotate (cli, error);
}

static const GOptionEntry entries[] = {
  { "asm", 0, 0, G_OPTION_ARG_NONE, &asm_option, N_ ("List instructions in place of source lines"), NULL },
  { "dso", 0, 0, G_OPTION_ARG_FILENAME, &dso_option, N_ ("Take the function from this binary"), N_ ("NAME") },
  { "source-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_options.maps,
    N_ ("Sources that were compiled in the folder OLD are now in NEW"), N_ ("OLD=NEW") },
  { "source-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_options.folders,
    N_ ("Look for sources below this folder"), N_ ("FOLDER") },
  G_OPTION_ENTRY_NULL,
};

const EmbCommand emb_command_annotate = {
  "annotate",
  N_ ("Show what each line or instruction of a function costs"),
  "annotate perf.data parse_line --asm",
  EMB_CLI_FORMAT | EMB_CLI_SELECTION | EMB_CLI_STACKS,
  entries,
  run,
  N_ ("SYMBOL"),
};
