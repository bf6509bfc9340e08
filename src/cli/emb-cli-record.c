#include "cli/emb-cli-record.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

#include "base/emb-error.h"
#include "base/emb-text.h"
#include "record/emb-outputs.h"
#include "record/emb-system.h"

#define EXIT_WAIT_MS 2000

static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR2 };

static EmbRecording *steered;

static guint n_remarks_said;

/* What comes while the recording starts must neither be lost nor leave its files behind. */
static volatile sig_atomic_t early_signal;

static void
on_signal (int number)
{
  EmbRecording *recording = g_atomic_pointer_get (&steered);

  if (recording == NULL && number != SIGUSR2)
    early_signal = number;
  else if (recording != NULL)
    (number == SIGUSR2 ? emb_recording_snapshot : emb_recording_stop) (recording);
}

static void
say_remarks (EmbRecording *recording)
{
  g_auto (GStrv) remarks = emb_recording_dup_remarks (recording);

  for (; remarks[n_remarks_said] != NULL; n_remarks_said++)
    emb_cli_say ("%s", remarks[n_remarks_said]);
}

static void
add_remedy (GError *error)
{
  const char *remedy =
      g_error_matches (error, EMB_ERROR, EMB_ERROR_REFUSED)
          ? _ ("Add --privileged to ask for permission; the command itself still runs as you.")
      : g_error_matches (error, G_IO_ERROR, G_IO_ERROR_EXISTS) ? _ ("Choose another name, or add --replace.")
                                                               : NULL;
  g_autofree char *problem = error->message;

  error->message = g_strjoin (" ", problem, remedy, NULL);
}

/* Asks for the password on the terminal where the desktop has no agent. The one built into pkexec fails
 * outside a login session. Returns NULL if there is none to be had. */
static GSubprocess *
start_terminal_agent (void)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_autofree char *pid = g_strdup_printf ("%d", getpid ());
  gboolean has_desktop = g_getenv ("DISPLAY") != NULL || g_getenv ("WAYLAND_DISPLAY") != NULL;
  GSubprocess *agent;
  int ready[2];
  char byte;

  if (pipe2 (ready, O_CLOEXEC) != 0)
    return NULL;
  g_subprocess_launcher_take_fd (launcher, ready[1], 3);
  agent = g_subprocess_launcher_spawn (launcher, NULL, "pkttyagent", "--notify-fd", "3", "--process", pid,
                                       has_desktop ? "--fallback" : NULL, NULL);
  g_subprocess_launcher_close (launcher);
  while (read (ready[0], &byte, 1) > 0)
    continue;
  close (ready[0]);
  return agent;
}

EmbRecording *
emb_cli_start_recording (const EmbSetup *setup, GError **error)
{
  g_autoptr (GSubprocess) agent = setup->is_privileged ? start_terminal_agent () : NULL;
  gboolean ignores_hangup = emb_system_note_ignored_signals () >> (SIGHUP - 1) & 1;
  EmbRecording *recording;

  /* A write that fails is to end the recording, not the process. */
  signal (SIGXFSZ, SIG_IGN);
  signal (SIGPIPE, SIG_IGN);
  for (guint i = 0; i < G_N_ELEMENTS (signals); i++)
    if (signals[i] != SIGHUP || !ignores_hangup)
      sigaction (signals[i], &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART }, NULL);

  recording = emb_recording_start (setup, NULL, error);
  if (agent != NULL)
    {
      g_subprocess_send_signal (agent, SIGTERM);
      g_subprocess_wait (agent, NULL, NULL);
    }
  if (recording == NULL)
    {
      add_remedy (*error);
      return NULL;
    }
  g_atomic_pointer_set (&steered, recording);
  if (early_signal != 0)
    emb_recording_stop (recording);
  say_remarks (recording);
  return recording;
}

static void
say_result (EmbRecording *recording)
{
  const EmbSetup *setup = emb_recording_get_setup (recording);
  EmbRecordingStatus status = emb_recording_get_status (recording);
  g_autofree char *length = emb_text_duration ((double) status.elapsed_ns);
  g_autofree char *size = g_format_size (status.size);
  g_autofree char *n_lost = emb_text_exact (status.n_lost);
  g_autofree char *trace_path = emb_path_dup_trace (setup->path);

  if (status.n_lost > 0)
    emb_cli_say (ngettext ("warning: %s event was lost. Raise -m, or lower -F.",
                           "warning: %s events were lost. Raise -m, or lower -F.", status.n_lost),
                 n_lost);
  if (setup->is_transient)
    return;
  if (setup->preset == EMB_PRESET_KERNEL)
    /* Translators: a duration, a size and two files. */
    emb_cli_say (_ ("Recorded %s, %s, in %s and %s"), length, size, setup->path, trace_path);
  else
    emb_cli_say (_ ("Recorded %s, %s, in %s"), length, size, setup->path);
}

gboolean
emb_cli_finish_recording (EmbRecording *recording, GError **error)
{
  gboolean ok = emb_recording_wait (recording, error), has_failed = FALSE;
  EmbTarget *target = emb_recording_get_target (recording);
  g_autofree char *end = target != NULL ? emb_target_describe_end (target, EXIT_WAIT_MS, &has_failed) : NULL;

  g_atomic_pointer_set (&steered, NULL);
  say_remarks (recording);
  if (target != NULL && (end == NULL || has_failed))
    emb_cli_say ("%s", end != NULL ? end : _ ("The command ignored SIGTERM, and still runs"));
  if (ok)
    say_result (recording);
  return ok;
}
