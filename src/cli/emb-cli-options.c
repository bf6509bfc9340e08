#include "cli/emb-cli.h"

#include <glib/gi18n.h>

#include "symbols/emb-debuginfod.h"

typedef struct
{
  char *format, *time, *pids, *tids, *cpus, *comm;
  GStrv symbol_files, other_files;
  EmbSymbolOptions symbol_options;
} Arguments;

static void
arguments_clear (Arguments *self)
{
  g_free (self->format);
  g_free (self->time);
  g_free (self->pids);
  g_free (self->tids);
  g_free (self->cpus);
  g_free (self->comm);
  g_strfreev (self->symbol_files);
  g_strfreev (self->other_files);
  emb_symbol_options_clear (&self->symbol_options);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Arguments, arguments_clear)

#define MAX_IDS 65536

gint
emb_cli_choose (const char *option, const char *value, const char *const *choices, GError **error)
{
  g_autofree char *list = NULL;

  for (gint i = 0; choices[i] != NULL; i++)
    if (value == NULL || g_str_equal (value, choices[i]))
      return i;
  list = g_strjoinv (", ", (char **) choices);
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, _ ("%s takes one of %s, not “%s”."), option,
               list, value);
  return -1;
}

/* Takes numbers and ranges: "0,4-7". */
static gboolean
parse_ids (const char *option, const char *text, EmbIdSet *ids, GError **error)
{
  g_auto (GStrv) items = text != NULL ? g_strsplit (text, ",", -1) : NULL;

  for (guint i = 0; items != NULL && items[i] != NULL; i++)
    {
      char *end;
      gint64 first = g_ascii_strtoll (items[i], &end, 10), last = first;

      if (end != items[i] && end[0] == '-' && g_ascii_isdigit (end[1]))
        last = g_ascii_strtoll (end + 1, &end, 10);
      if (end == items[i] || *end != '\0' || first < -1 || last < first || last > G_MAXINT32
          || ids->len + (last - first) > MAX_IDS)
        return emb_cli_misuse (error, _ ("%s takes numbers and ranges such as 0,4-7, not “%s”."), option,
                               text);
      for (gint64 id = first; id <= last; id++)
        emb_column_append (ids, (gint32) id);
    }
  return TRUE;
}

static gboolean
parse_seconds (const char *text, guint64 *ns)
{
  char *end;
  double seconds = g_ascii_strtod (text, &end);

  if (text[0] == '\0')
    return TRUE;
  if (*end != '\0' || !(seconds >= 0 && seconds < 1e10))
    return FALSE;
  *ns = (guint64) (seconds * 1e9 + 0.5);
  return TRUE;
}

gboolean
emb_cli_parse_time (const char *option, const char *text, guint64 *from_ns, guint64 *to_ns, GError **error)
{
  g_auto (GStrv) ends = text != NULL ? g_strsplit (text, ",", -1) : NULL;

  if (ends == NULL
      || (g_strv_length (ends) == 2 && parse_seconds (ends[0], from_ns) && parse_seconds (ends[1], to_ns)
          && *from_ns < *to_ns))
    return TRUE;
  return emb_cli_misuse (error, _ ("%s takes START,END in seconds from the start, such as 0.5,2, not “%s”."),
                         option, text);
}

static gboolean
add_filter (const char *option, const char *name, gpointer cli, GError **error)
{
  /* In the order of EmbFilterKind. */
  static const char *const options[] = { "--focus",           "--merge", "--collapse-recursion",
                                         "--collapse-binary", "--drop",  NULL };
  gint kind = emb_cli_choose (option, option, options, error);

  if (kind >= 0)
    emb_column_append (&((EmbCli *) cli)->selection.filters,
                       (EmbStackFilter){ kind, g_intern_string (name) });
  return kind >= 0;
}

static char *
dup_usage (const EmbCommand *command)
{
  return g_strjoin (" ", command->name,
                    command->options & EMB_CLI_TWO_FILES ? _ ("BEFORE AFTER") : _ ("FILE"),
                    command->operand != NULL ? _ (command->operand) : NULL, NULL);
}

/* @words are what is left once the options are taken out. */
static gboolean
take_files (EmbCli *self, const EmbCommand *command, Arguments *arguments, char **words, int n_words,
            GError **error)
{
  const char *found[3];
  int n_found = 0;
  gboolean has_skipped = FALSE;
  g_autofree char *usage = dup_usage (command);

  for (int i = 0; i < n_words && n_found < (int) G_N_ELEMENTS (found); i++)
    if (!has_skipped && g_str_equal (words[i], "--"))
      has_skipped = TRUE;
    else
      found[n_found++] = words[i];

  if (n_found == 2 && command->operand != NULL)
    self->operand = g_strdup (found[--n_found]);
  if (n_found == 2 && (command->options & EMB_CLI_TWO_FILES))
    self->baseline = emb_session_new (found[0], &arguments->symbol_options);
  else if (n_found != 1 || (command->operand != NULL && self->operand == NULL))
    return emb_cli_misuse (error, _ ("The command is “%s”."), usage);

  self->session = emb_session_new (found[n_found - 1], &arguments->symbol_options);
  for (GStrv file = arguments->other_files; file != NULL && *file != NULL; file++)
    emb_session_add_path (self->session, *file);
  return TRUE;
}

static gboolean
check_arguments (EmbCli *self, Arguments *arguments, GError **error)
{
  static const char *const formats[] = { "table", "csv", "jsonl", NULL };
  const EmbSymbolOptions *paths = &arguments->symbol_options;
  gint format = emb_cli_choose ("--format", arguments->format, formats, error);

  if (format < 0)
    return FALSE;
  self->format = format;
  self->selection.comm = g_intern_string (arguments->comm);
  if (paths->sysroot != NULL && !g_file_test (paths->sysroot, G_FILE_TEST_IS_DIR))
    return emb_cli_misuse (error, _ ("The sysroot “%s” is not a folder."), paths->sysroot);
  if (paths->kallsyms != NULL && !g_file_test (paths->kallsyms, G_FILE_TEST_IS_REGULAR))
    return emb_cli_misuse (error, _ ("The kallsyms table “%s” is not a file."), paths->kallsyms);
  if (paths->uses_debuginfod && emb_debuginfod_get_servers () == NULL)
    return emb_cli_misuse (error, _ ("--debuginfod needs servers in the variable DEBUGINFOD_URLS."));
  for (GStrv file = arguments->symbol_files; file != NULL && *file != NULL; file++)
    {
      g_autoptr (GError) reason = NULL;

      if (!emb_symbol_options_add (&arguments->symbol_options, *file, &reason))
        return emb_cli_misuse (error, "%s: %s", *file, reason->message);
    }
  return emb_cli_parse_time ("--time", arguments->time, &self->from_ns, &self->to_ns, error)
         && parse_ids ("--pid", arguments->pids, &self->selection.pids, error)
         && parse_ids ("--tid", arguments->tids, &self->selection.tids, error)
         && parse_ids ("--cpu", arguments->cpus, &self->selection.cpus, error);
}

gboolean
emb_cli_parse (EmbCli *self, const EmbCommand *command, int argc, char **argv, GError **error)
{
  g_auto (Arguments) arguments = { 0 };
  const GOptionEntry format_entries[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &arguments.format,
      N_ ("Write a table (the default), csv or jsonl"), N_ ("FORMAT") },
    G_OPTION_ENTRY_NULL,
  };
  /* As file names, these are taken byte for byte whatever the locale. */
  const GOptionEntry selection_entries[] = {
    { "event", 0, 0, G_OPTION_ARG_FILENAME, &self->event, N_ ("Only this event"), N_ ("NAME") },
    { "time", 0, 0, G_OPTION_ARG_STRING, &arguments.time, N_ ("Only this stretch, in seconds from the start"),
      N_ ("START,END") },
    { "pid", 0, 0, G_OPTION_ARG_STRING, &arguments.pids, N_ ("Only these processes"), N_ ("LIST") },
    { "tid", 0, 0, G_OPTION_ARG_STRING, &arguments.tids, N_ ("Only these threads"), N_ ("LIST") },
    { "comm", 0, 0, G_OPTION_ARG_FILENAME, &arguments.comm, N_ ("Only threads with this name"), N_ ("NAME") },
    { "cpu", 0, 0, G_OPTION_ARG_STRING, &arguments.cpus, N_ ("Only these CPUs"), N_ ("LIST") },
    { "no-idle", 0, 0, G_OPTION_ARG_NONE, &self->selection.skips_idle,
      N_ ("Leave out the sleeps of kernel threads with nothing to do"), NULL },
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry filter_entries[] = {
    { "focus", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_filter,
      N_ ("Only stacks with this function, from it on"), N_ ("FUNCTION") },
    { "merge", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_filter,
      N_ ("Count this function towards its callers"), N_ ("FUNCTION") },
    { "collapse-recursion", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_filter,
      N_ ("Count this function’s inner calls towards the outermost"), N_ ("FUNCTION") },
    { "collapse-binary", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_filter,
      N_ ("Count calls within this binary towards the one that entered it"), N_ ("NAME") },
    { "drop", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_filter,
      N_ ("Leave out the stacks with this function"), N_ ("FUNCTION") },
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry symbol_entries[] = {
    { "with", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments.other_files,
      N_ ("Read this recording too, on the same time axis"), N_ ("FILE") },
    { "sysroot", 0, 0, G_OPTION_ARG_FILENAME, &arguments.symbol_options.sysroot,
      N_ ("Look for programs and libraries below this folder first"), N_ ("FOLDER") },
    { "kallsyms", 0, 0, G_OPTION_ARG_FILENAME, &arguments.symbol_options.kallsyms,
      N_ ("Take the kernel’s symbols from this file"), N_ ("FILE") },
    { "symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments.symbol_files,
      N_ ("Use this binary, debug file or vmlinux for whatever it matches"), N_ ("FILE") },
    { "debuginfod", 0, 0, G_OPTION_ARG_NONE, &arguments.symbol_options.uses_debuginfod,
      N_ ("Download what is missing from the servers in DEBUGINFOD_URLS"), NULL },
    { "no-inline", 0, 0, G_OPTION_ARG_NONE, &arguments.symbol_options.skips_inlines,
      N_ ("Count inlined code towards the function that holds it"), NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_autofree char *usage = dup_usage (command);
  g_autofree char *example = g_strdup_printf (_ ("Example:\n  emberline-cli %s\n"), command->example);
  g_autoptr (GOptionContext) context = g_option_context_new (usage);

  *self = (EmbCli){ .argv = argv, .selection = EMB_SELECTION_ALL, .to_ns = EMB_NO_TIME };
  if (command->options & EMB_CLI_UNPARSED)
    return TRUE;
  g_option_context_set_main_group (context, g_option_group_new (NULL, NULL, NULL, self, NULL));
  g_option_context_set_summary (context, _ (command->summary));
  g_option_context_set_description (context, example);
  if (command->entries != NULL)
    g_option_context_add_main_entries (context, command->entries, GETTEXT_PACKAGE);
  if (command->options & EMB_CLI_FORMAT)
    g_option_context_add_main_entries (context, format_entries, GETTEXT_PACKAGE);
  if (command->options & EMB_CLI_SELECTION)
    g_option_context_add_main_entries (context, selection_entries, GETTEXT_PACKAGE);
  if (command->options & EMB_CLI_STACKS)
    g_option_context_add_main_entries (context, filter_entries, GETTEXT_PACKAGE);
  g_option_context_add_main_entries (context, symbol_entries, GETTEXT_PACKAGE);

  return g_option_context_parse (context, &argc, &argv, error) && check_arguments (self, &arguments, error)
         && take_files (self, command, &arguments, argv + 1, argc - 1, error);
}

void
emb_cli_clear (EmbCli *self)
{
  g_clear_object (&self->baseline);
  g_clear_pointer (&self->operand, g_free);
  g_clear_object (&self->session);
  g_clear_pointer (&self->model, emb_model_unref);
  emb_selection_clear (&self->selection);
  g_free (self->event);
}
