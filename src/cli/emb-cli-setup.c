/* perf's spelling, such as -agF99 or a command without "--", is beyond GOption. */
#include "cli/emb-cli-record.h"

#include <getopt.h>
#include <glib/gi18n.h>
#include <unistd.h>

#define MAX_PAGES (1U << 20)

enum
{
  OPTION_PRESET = 256,
  OPTION_CALL_GRAPH,
  OPTION_OVERWRITE,
  OPTION_FUNCTION_GRAPH,
  OPTION_PRIVILEGED,
  OPTION_REPLACE,
};

static const struct
{
  int code;
  const char *name;
  const char *value;
  const char *help;
  gboolean needs_file;
} options[] = {
  { 'o', "output", N_ ("FILE"), N_ ("Write NAME.perf.data, or - for standard output"), TRUE },
  { OPTION_REPLACE, "replace", NULL, N_ ("Replace that recording if it exists"), TRUE },
  { OPTION_PRESET, "preset", N_ ("PRESET"), N_ ("cpu (the default without -e), waits, counters or kernel"),
    TRUE },
  { 'a', "all-cpus", NULL, N_ ("The whole system") },
  { 'p', "pid", N_ ("LIST"), N_ ("These running processes") },
  { 'e', "event", N_ ("LIST"), N_ ("Events by perf’s names, such as cycles:u or {a,b}:S") },
  { 'F', "freq", N_ ("HZ"), N_ ("Samples a second, or max") },
  { 'c', "count", N_ ("PERIOD"), N_ ("One sample for so many events") },
  { 'g', NULL, NULL, N_ ("Stacks by frame pointers"), TRUE },
  { OPTION_CALL_GRAPH, "call-graph", N_ ("HOW"), N_ ("fp, dwarf, dwarf,BYTES or none"), TRUE },
  { 'm', "mmap-pages", N_ ("PAGES"), N_ ("Each CPU’s buffer, in pages or with K, M or G") },
  { 'I', "interval", N_ ("MS"), N_ ("Milliseconds between readings of counters, or between tables") },
  { OPTION_OVERWRITE, "overwrite", NULL, N_ ("Keep only the latest moments; SIGUSR2 and the end save them"),
    TRUE },
  { OPTION_FUNCTION_GRAPH, "function-graph", NULL, N_ ("With the kernel preset, trace kernel functions too"),
    TRUE },
  { OPTION_PRIVILEGED, "privileged", NULL, N_ ("Ask polkit for what only root may record") },
  { 'h', "help", NULL, N_ ("Show these options") },
};

static gboolean
applies (guint index, const EmbSetup *setup)
{
  return !options[index].needs_file || !setup->is_transient;
}

static void G_GNUC_NORETURN
print_help (const EmbCommand *command, const EmbSetup *setup)
{
  g_print (_ ("Usage:\n  emberline-cli %s [OPTION…] [-- COMMAND]\n\n%s\n\nOptions:\n"), command->name,
           _ (command->summary));
  for (guint i = 0; i < G_N_ELEMENTS (options); i++)
    {
      g_autoptr (GString) flags = g_string_new (NULL);

      if (options[i].code < OPTION_PRESET)
        g_string_append_printf (flags, "-%c%s", options[i].code, options[i].name != NULL ? ", " : "");
      if (options[i].name != NULL)
        g_string_append_printf (flags, "--%s", options[i].name);
      if (options[i].value != NULL)
        g_string_append_printf (flags, "=%s", _ (options[i].value));
      if (applies (i, setup))
        g_print ("  %-24s %s\n", flags->str, _ (options[i].help));
    }
  g_print ("\n");
  g_print (_ ("Example:\n  emberline-cli %s\n"), command->example);
  exit (EXIT_SUCCESS);
}

static gboolean
parse_number (const char *option, const char *text, guint64 max, guint64 *number, GError **error)
{
  return g_ascii_string_to_unsigned (text, 10, 1, max, number, NULL)
         || emb_cli_misuse (error, _ ("%s takes a number from 1 to %llu, not “%s”."), option,
                            (unsigned long long) max, text);
}

static gboolean
parse_uint (const char *option, const char *text, guint max, guint *result, GError **error)
{
  guint64 number = 0;
  gboolean ok = parse_number (option, text, max, &number, error);

  *result = number;
  return ok;
}

static gboolean
parse_pages (EmbSetup *setup, const char *text, GError **error)
{
  static const char units[] = "BKMG";
  char *end;
  guint64 n = g_ascii_strtoull (text, &end, 10);
  const char *unit = end[0] != '\0' && end[1] == '\0' ? strchr (units, end[0]) : NULL;

  if (unit != NULL && n <= G_MAXUINT32)
    n = ((n << 10 * (unit - units)) + getpagesize () - 1) / getpagesize ();
  if ((*end != '\0' && unit == NULL) || n == 0 || n > MAX_PAGES)
    return emb_cli_misuse (error, _ ("-m takes a number of pages up to %u, or a size such as 8M, not “%s”."),
                           MAX_PAGES, text);
  setup->n_pages = n > 1 ? 1U << g_bit_storage (n - 1) : 1;
  return TRUE;
}

static gboolean
parse_call_graph (EmbSetup *setup, const char *text, GError **error)
{
  static const char *const names[] = { "none", "fp", "dwarf", NULL };
  gboolean has_size = g_str_has_prefix (text, "dwarf,");
  gint index = emb_cli_choose ("--call-graph", has_size ? "dwarf" : text, names, error);

  setup->stacks = EMB_STACKS_NONE + index;
  setup->stack_size = 0;
  if (has_size
      && !parse_uint ("--call-graph=dwarf,", text + strlen ("dwarf,"), EMB_MAX_STACK_COPY, &setup->stack_size,
                      error))
    return FALSE;
  setup->stack_size = (setup->stack_size + 7) / 8 * 8;
  return index >= 0;
}

static gboolean
parse_pids (EmbSetup *setup, const char *text, GError **error)
{
  g_auto (GStrv) items = g_strsplit (text[0] != '\0' ? text : ",", ",", -1);
  guint pid;

  for (GStrv item = items; *item != NULL; item++)
    {
      if (!parse_uint ("-p", *item, G_MAXINT32, &pid, error))
        return FALSE;
      emb_column_append (&setup->pids, (gint32) pid);
    }
  return TRUE;
}

static gboolean
apply (EmbSetup *setup, GStrvBuilder *events, int code, const char *text, GError **error)
{
  switch (code)
    {
    case 'o':
      g_free (setup->path);
      setup->path = g_strdup (text);
      break;
    case 'e':
      g_strv_builder_add (events, text);
      break;
    case 'g':
      setup->stacks = setup->stacks == EMB_STACKS_DEFAULT ? EMB_STACKS_FRAME_POINTERS : setup->stacks;
      break;
    case OPTION_PRESET:
      setup->preset = EMB_PRESET_CPU + emb_cli_choose ("--preset", text, emb_preset_names, error);
      return setup->preset != EMB_PRESET_NONE;
    case 'p':
      return parse_pids (setup, text, error);
    case 'F':
      return parse_uint ("-F", g_str_equal (text, "max") ? "1000000000" : text, G_MAXINT32, &setup->frequency,
                         error);
    case 'c':
      return parse_number ("-c", text, G_MAXINT64, &setup->period, error);
    case 'I':
      return parse_uint ("-I", text, G_MAXINT32, &setup->interval_ms, error);
    case 'm':
      return parse_pages (setup, text, error);
    case OPTION_CALL_GRAPH:
      return parse_call_graph (setup, text, error);
    default:
      setup->is_system_wide |= code == 'a';
      setup->replaces |= code == OPTION_REPLACE;
      setup->overwrites |= code == OPTION_OVERWRITE;
      setup->traces_functions |= code == OPTION_FUNCTION_GRAPH;
      setup->is_privileged |= code == OPTION_PRIVILEGED;
      break;
    }
  return TRUE;
}

gboolean
emb_cli_parse_setup (const EmbCommand *command, char **argv, EmbSetup *setup, GError **error)
{
  struct option names[G_N_ELEMENTS (options) + 1] = { 0 }, *name = names;
  g_autoptr (GString) letters = g_string_new ("+:");
  g_autoptr (GStrvBuilder) events = g_strv_builder_new ();

  for (guint i = 0; i < G_N_ELEMENTS (options); i++)
    {
      if (applies (i, setup) && options[i].name != NULL)
        *name++ = (struct option){ options[i].name, options[i].value != NULL, NULL, options[i].code };
      if (applies (i, setup) && options[i].code < OPTION_PRESET)
        g_string_append_printf (letters, "%c%s", options[i].code, options[i].value != NULL ? ":" : "");
    }
  for (int code, word = 1;
       (code = getopt_long ((int) g_strv_length (argv), argv, letters->str, names, NULL)) != -1;
       word = optind)
    {
      if (code == 'h')
        print_help (command, setup);
      if (code == '?' || code == ':')
        return emb_cli_misuse (error, code == '?' ? _ ("Unknown option %s") : _ ("Missing argument for %s"),
                               argv[word]);
      if (!apply (setup, events, code, optarg, error))
        return FALSE;
    }

  setup->command = argv[optind] != NULL ? g_strdupv (argv + optind) : NULL;
  setup->events = g_strv_builder_end (events);
  if (setup->events[0] == NULL)
    g_clear_pointer (&setup->events, g_strfreev);
  if (setup->is_system_wide && setup->pids.len > 0)
    return emb_cli_misuse (error, _ ("Give either -a or -p."));
  return setup->frequency == 0 || setup->period == 0 || emb_cli_misuse (error, _ ("Give either -F or -c."));
}
