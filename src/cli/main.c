#include <errno.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

#include "base/emb-locale.h"
#include "cli/emb-cli.h"

#define EXIT_USAGE 2

extern const EmbCommand emb_command_record, emb_command_top, emb_command_info, emb_command_events,
    emb_command_report, emb_command_annotate, emb_command_folded, emb_command_stat, emb_command_sched,
    emb_command_waits, emb_command_kmem, emb_command_lock, emb_command_diff, emb_command_export,
    emb_command_inject;

static const EmbCommand *const commands[] = { &emb_command_record, &emb_command_top,    &emb_command_info,
                                              &emb_command_events, &emb_command_report, &emb_command_annotate,
                                              &emb_command_folded, &emb_command_stat,   &emb_command_sched,
                                              &emb_command_waits,  &emb_command_kmem,   &emb_command_lock,
                                              &emb_command_diff,   &emb_command_export, &emb_command_inject };

static void
print_usage (FILE *out)
{
  fputs (
      _ ("Usage: emberline-cli COMMAND FILE [OPTION…]\n       emberline-cli record [OPTION…] -- PROGRAM [ARGUMENT…]\n\nFILE is a recording, or - for standard input.\n\nCommands:\n"),
      out);
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    fprintf (out, "  %-8s %s\n", commands[i]->name, _ (commands[i]->summary));
  fputs (
      _ ("\nExamples:\n  emberline-cli record -o run.perf.data -- ./program\n  emberline-cli report run.perf.data\n  emberline-cli diff before.perf.data run.perf.data\n  emberline-cli export run.perf.data --to=svg -o flames.svg\n\n“emberline-cli COMMAND --help” lists a command’s options.\n"),
      out);
}

/* GLib aborts when memory runs out. Under a limit that the user has set, that is a failure like any other. */
static void
on_fatal_error (const char *domain, GLogLevelFlags level, const char *message, gpointer sentence)
{
  if (strstr (message, "failed to allocate") == NULL)
    g_log_default_handler (domain, level, message, NULL);
  else
    {
      fprintf (stderr, "%s: %s\n", g_get_prgname (), (const char *) sentence);
      _exit (EXIT_FAILURE);
    }
}

static int
run (const EmbCommand *command, int argc, char **argv)
{
  g_auto (EmbCli) cli = { 0 };
  g_autoptr (GError) error = NULL;

  if (!emb_cli_parse (&cli, command, argc, argv, &error) || !command->run (&cli, &error))
    {
      emb_cli_say ("%s", error->message);
      return error->domain == G_OPTION_ERROR ? EXIT_USAGE : EXIT_FAILURE;
    }
  if (fflush (stdout) != 0 || ferror (stdout))
    {
      emb_cli_say (_ ("The output could not be written: %s"), g_strerror (errno));
      return EXIT_FAILURE;
    }
  return EXIT_SUCCESS;
}

int
main (int argc, char **argv)
{
  const char *word = argc > 1 ? argv[1] : "";

  g_set_prgname ("emberline-cli");
  emb_locale_init ();
  g_log_set_handler ("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION, on_fatal_error,
                     _ ("There is not enough memory for this recording."));
  /* A reader that has seen enough ends us quietly, even if our parent ignores the signal. */
  signal (SIGPIPE, SIG_DFL);

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (word, commands[i]->name))
      return run (commands[i], argc - 1, argv + 1);

  if (g_str_equal (word, "--version"))
    puts ("emberline-cli " EMB_VERSION);
  else if (g_str_equal (word, "--help") || g_str_equal (word, "-h"))
    print_usage (stdout);
  else
    {
      if (argc > 1)
        emb_cli_say (_ ("There is no command “%s”."), word);
      print_usage (stderr);
      return EXIT_USAGE;
    }
  return EXIT_SUCCESS;
}
