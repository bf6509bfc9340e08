#include "record/emb-target.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <sys/wait.h>

#include "base/emb-error.h"
#include "launcher/emb-launch.h"
#include "record/emb-host.h"
#include "record/emb-system.h"
#include "recorder/emb-message.h"

#define KEPT_OUTPUT_SIZE ((gsize) 128 * 1024)

struct EmbTarget
{
  pid_t pid;
  char *program, *folder;
  int socket; /* to the launcher */
  int output; /* -1 unless kept */

  GMutex lock;
  GCond ended;
  gboolean has_ended;
  gboolean was_terminated;
  int status;
  GString *text;
  guint64 text_size; /* with what has been dropped */
};

static void
close_fd (int *fd)
{
  if (*fd >= 0)
    close (*fd);
  *fd = -1;
}

static void
clear (gpointer data)
{
  EmbTarget *self = data;

  close_fd (&self->socket);
  close_fd (&self->output);
  g_string_free (self->text, TRUE);
  g_free (self->program);
  g_free (self->folder);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->ended);
}

static void
read_output (EmbTarget *self)
{
  char bytes[65536];
  gssize n = TEMP_FAILURE_RETRY (read (self->output, bytes, sizeof bytes));

  if (n <= 0)
    {
      close_fd (&self->output);
      return;
    }
  g_mutex_lock (&self->lock);
  g_string_append_len (self->text, bytes, n);
  self->text_size += n;
  if (self->text->len > 2 * KEPT_OUTPUT_SIZE)
    g_string_erase (self->text, 0, (gssize) (self->text->len - KEPT_OUTPUT_SIZE));
  g_mutex_unlock (&self->lock);
}

/* The news is left unread, for whoever else polls the socket. */
static void
note_end (EmbTarget *self)
{
  EmbLaunchNews news;

  if (recv (self->socket, &news, sizeof news, MSG_PEEK) != sizeof news)
    return;
  shutdown (self->socket, SHUT_WR);
  g_mutex_lock (&self->lock);
  self->status = news.value;
  self->has_ended = TRUE;
  g_cond_broadcast (&self->ended);
  g_mutex_unlock (&self->lock);
}

/* Outlives the recording if the command does, which must not block on its output. */
static gpointer
watch (gpointer data)
{
  EmbTarget *self = data;

  for (int socket = self->socket; socket >= 0 || self->output >= 0;)
    {
      struct pollfd fds[] = { { self->output, POLLIN }, { socket, POLLIN } };

      poll (fds, G_N_ELEMENTS (fds), -1);
      if (fds[0].revents != 0)
        read_output (self);
      if (fds[1].revents != 0)
        {
          note_end (self);
          socket = -1;
        }
    }
  g_atomic_rc_box_release_full (self, clear);
  return NULL;
}

static gboolean
start_launcher (EmbTarget *self, const EmbSetup *setup, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (
      G_SUBPROCESS_FLAGS_INHERIT_FDS
      | (setup->keeps_output ? G_SUBPROCESS_FLAGS_NONE : G_SUBPROCESS_FLAGS_STDIN_INHERIT));
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autofree char *program = emb_host_dup_program ("emberline-launcher", FALSE);
  g_autofree char *number = NULL;
  g_auto (GStrv) command = NULL;
  g_autoptr (GSubprocess) process = NULL;
  int output[2] = { -1, -1 }, sockets[2];

  if (setup->keeps_output && pipe2 (output, O_CLOEXEC) != 0)
    return emb_fail_with_errno (error);
  self->output = output[0];
  if (setup->keeps_output)
    {
      /* With the flag that merges the two, GLib 2.74 closes standard output. */
      g_subprocess_launcher_take_stdout_fd (launcher, output[1]);
      g_subprocess_launcher_take_stderr_fd (launcher, fcntl (output[1], F_DUPFD_CLOEXEC, 0));
    }
  else if (g_str_equal (setup->path, "-"))
    g_subprocess_launcher_take_stdout_fd (launcher, fcntl (STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  if (socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
    return emb_fail_with_errno (error);
  self->socket = sockets[0];

  number = g_strdup_printf ("%d", sockets[1]);
  g_strv_builder_add_many (builder, program, number, setup->folder != NULL ? setup->folder : "", NULL);
  g_strv_builder_addv (builder, (const char **) setup->command);
  command = g_strv_builder_end (builder);
  process = emb_host_spawn (launcher, sockets[1], (const char *const *) command, error);
  return process != NULL;
}

/* The variables do not go among the arguments, which every user can read. */
static void
send_order (EmbTarget *self, const EmbSetup *setup)
{
  EmbLaunchOrder order = { emb_system_note_ignored_signals (), emb_system_raise_file_limit ().rlim_cur,
                           setup->keeps_output,
                           setup->environment != NULL ? g_strv_length (setup->environment) : 0 };

  emb_message_send (self->socket, &order, sizeof order, -1);
  for (guint i = 0; i < order.n_variables; i++)
    if (!emb_message_send (self->socket, setup->environment[i], strlen (setup->environment[i]), -1))
      shutdown (self->socket, SHUT_WR);
}

static gboolean
await_state (EmbTarget *self, EmbLaunchState state, gint32 *value, GError **error)
{
  EmbLaunchNews news;

  if (TEMP_FAILURE_RETRY (recv (self->socket, &news, sizeof news, 0)) != sizeof news
      || news.state == EMB_LAUNCH_ENDED)
    news = (EmbLaunchNews){ EMB_LAUNCH_FAILED, ESRCH };
  *value = news.value;
  if (news.state == EMB_LAUNCH_NO_FOLDER)
    return emb_fail (error, EMB_ERROR_NOT_RECORDED, _ ("The folder “%s” cannot be entered: %s"), self->folder,
                     g_strerror (news.value));
  if (news.state == EMB_LAUNCH_NO_COMMAND)
    return emb_fail (error, EMB_ERROR_NOT_RECORDED,
                     news.value == EACCES ? _ ("“%s” is not executable.") : _ ("There is no command “%s”."),
                     self->program);
  return news.state == state
         || emb_fail (error, EMB_ERROR_NOT_RECORDED, _ ("“%s” could not be run: %s"), self->program,
                      g_strerror (news.value));
}

EmbTarget *
emb_target_prepare (const EmbSetup *setup, GError **error)
{
  EmbTarget *self = g_atomic_rc_box_new0 (EmbTarget);

  *self = (EmbTarget){ 0,  g_strdup (setup->command[0]), g_strdup (setup->folder), -1,
                       -1, .text = g_string_new (NULL) };
  g_mutex_init (&self->lock);
  g_cond_init (&self->ended);
  if (start_launcher (self, setup, error))
    {
      send_order (self, setup);
      if (await_state (self, EMB_LAUNCH_WAITING, &self->pid, error))
        return self;
    }
  emb_target_free (self);
  return NULL;
}

void
emb_target_free (EmbTarget *self)
{
  shutdown (self->socket, SHUT_RDWR);
  g_atomic_rc_box_release_full (self, clear);
}

gint32
emb_target_get_pid (EmbTarget *self)
{
  return self->pid;
}

int
emb_target_dup_end_fd (EmbTarget *self)
{
  return fcntl (self->socket, F_DUPFD_CLOEXEC, 0);
}

static void
ask (EmbTarget *self, char request)
{
  emb_message_send (self->socket, &request, 1, -1);
}

gboolean
emb_target_release (EmbTarget *self, GError **error)
{
  gint32 unused;

  ask (self, EMB_LAUNCH_RELEASE);
  if (!await_state (self, EMB_LAUNCH_RUNNING, &unused, error))
    return FALSE;
  g_thread_unref (g_thread_new ("emb-target", watch, g_atomic_rc_box_acquire (self)));
  return TRUE;
}

void
emb_target_terminate (EmbTarget *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->was_terminated = poll (&(struct pollfd){ self->socket, POLLIN }, 1, 0) <= 0;
  if (self->was_terminated)
    ask (self, EMB_LAUNCH_TERMINATE);
}

char *
emb_target_describe_end (EmbTarget *self, guint timeout_ms, gboolean *has_failed)
{
  gint64 deadline = g_get_monotonic_time () + timeout_ms * G_TIME_SPAN_MILLISECOND;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (!self->has_ended && g_cond_wait_until (&self->ended, &self->lock, deadline))
    continue;
  *has_failed = FALSE;
  if (!self->has_ended)
    return NULL;
  if (WIFSIGNALED (self->status) && self->was_terminated && WTERMSIG (self->status) == SIGTERM)
    return g_strdup (_ ("The command was stopped"));
  if (self->status == 0)
    return g_strdup (_ ("The command has finished"));
  *has_failed = TRUE;
  if (WIFSIGNALED (self->status))
    return g_strdup_printf (_ ("The command was ended by a signal: %s"),
                            g_strsignal (WTERMSIG (self->status)));
  return g_strdup_printf (_ ("The command exited with status %d"), WEXITSTATUS (self->status));
}

char *
emb_target_dup_output (EmbTarget *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return g_utf8_make_valid (self->text->str, (gssize) self->text->len);
}

guint64
emb_target_get_output_size (EmbTarget *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->text_size;
}
