#include "record/emb-target.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/emb-error.h"
#include "record/emb-system.h"

#define KEPT_OUTPUT_SIZE ((gsize) 128 * 1024)
#define EXIT_NOT_RUN 127

struct EmbTarget
{
  pid_t pid;
  char *program, *folder;
  gboolean has_own_group;
  int gate; /* a byte lets the child go on; it answers with a Failure, or closes its end by executing */
  int pidfd;
  int output; /* -1 unless kept */

  GMutex lock;
  GCond ended;
  gboolean has_ended;
  gboolean was_terminated;
  int status;
  GString *text;
  guint64 text_size; /* with what has been dropped */
};

typedef struct
{
  gboolean is_folder;
  int code;
} Failure;

int
emb_process_open (gint32 pid)
{
  return (int) syscall (SYS_pidfd_open, pid, 0);
}

/* Other threads may hold locks, so this calls only what is safe in a signal handler. */
static void G_GNUC_NORETURN
run_child (const EmbSetup *setup, char **environment, int gate, int output)
{
  struct rlimit files = emb_system_raise_file_limit ();
  Failure failure = { 0 };
  sigset_t none;
  char go;

  signal (SIGPIPE, SIG_DFL);
  signal (SIGXFSZ, SIG_DFL);
  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);
  if (output >= 0)
    {
      setsid ();
      dup2 (open ("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      dup2 (output, STDERR_FILENO);
    }
  if (output >= 0 || g_str_equal (setup->path, "-"))
    dup2 (STDERR_FILENO, STDOUT_FILENO);
  setrlimit (RLIMIT_NOFILE, &files);

  if (TEMP_FAILURE_RETRY (read (gate, &go, 1)) == 1)
    {
      environ = environment;
      failure.is_folder = setup->folder != NULL && chdir (setup->folder) != 0;
      if (!failure.is_folder)
        execvp (setup->command[0], setup->command);
      failure.code = errno;
      send (gate, &failure, sizeof failure, MSG_NOSIGNAL);
    }
  _exit (EXIT_NOT_RUN);
}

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

  close_fd (&self->pidfd);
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

/* Outlives the recording if the command does, which must neither block on its output nor stay a zombie. */
static gpointer
watch (gpointer data)
{
  EmbTarget *self = data;

  while (self->pidfd >= 0 || self->output >= 0)
    {
      struct pollfd fds[] = { { self->output, POLLIN }, { self->pidfd, POLLIN } };

      poll (fds, G_N_ELEMENTS (fds), -1);
      if (fds[0].revents != 0)
        read_output (self);
      if (fds[1].revents != 0)
        {
          g_mutex_lock (&self->lock);
          waitpid (self->pid, &self->status, 0);
          self->has_ended = TRUE;
          g_cond_broadcast (&self->ended);
          g_mutex_unlock (&self->lock);
          close_fd (&self->pidfd);
        }
    }
  g_atomic_rc_box_release_full (self, clear);
  return NULL;
}

static GStrv
make_environment (const EmbSetup *setup)
{
  GStrv environment = g_get_environ ();

  for (GStrv pair = setup->environment; pair != NULL && *pair != NULL; pair++)
    {
      g_auto (GStrv) parts = g_strsplit (*pair, "=", 2);

      if (g_strv_length (parts) == 2)
        environment = g_environ_setenv (environment, parts[0], parts[1], TRUE);
    }
  return setup->folder != NULL ? g_environ_unsetenv (environment, "PWD") : environment;
}

gboolean
emb_target_check (const EmbSetup *setup, GError **error)
{
  g_auto (GStrv) environment = make_environment (setup);
  const char *name = setup->command[0], *search = g_environ_getenv (environment, "PATH");
  g_auto (GStrv) folders = g_strsplit (strchr (name, '/') != NULL ? "."
                                       : search != NULL           ? search
                                                                  : "/bin:/usr/bin",
                                       ":", -1);
  g_autofree char *base = g_canonicalize_filename (setup->folder != NULL ? setup->folder : ".", NULL);
  gboolean exists = FALSE;

  if (!g_file_test (base, G_FILE_TEST_IS_DIR))
    return emb_fail (error, EMB_ERROR_NOT_RECORDED, _ ("There is no folder “%s”."), base);
  for (GStrv folder = folders; *folder != NULL; folder++)
    {
      g_autofree char *path = g_path_is_absolute (name)      ? g_strdup (name)
                              : g_path_is_absolute (*folder) ? g_build_filename (*folder, name, NULL)
                                                             : g_build_filename (base, *folder, name, NULL);

      if (g_file_test (path, G_FILE_TEST_IS_REGULAR) && access (path, X_OK) == 0)
        return TRUE;
      exists |= g_file_test (path, G_FILE_TEST_EXISTS);
    }
  return emb_fail (error, EMB_ERROR_NOT_RECORDED,
                   exists ? _ ("“%s” is not executable.") : _ ("There is no command “%s”."), name);
}

EmbTarget *
emb_target_prepare (const EmbSetup *setup, GError **error)
{
  g_auto (GStrv) environment = make_environment (setup);
  EmbTarget *self = g_atomic_rc_box_new0 (EmbTarget);
  int gate[2] = { -1, -1 }, output[2] = { -1, -1 };
  pid_t pid = -1;

  emb_system_raise_file_limit ();
  if (socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate) == 0
      && (!setup->keeps_output || pipe2 (output, O_CLOEXEC) == 0))
    pid = fork ();
  if (pid == 0)
    {
      close (gate[0]);
      run_child (setup, environment, gate[1], output[1]);
    }

  *self = (EmbTarget){ pid, .has_own_group = setup->keeps_output, gate[0],
                       pid > 0 ? emb_process_open (pid) : -1, output[0] };
  if (self->pidfd < 0)
    emb_fail_with_errno (error);
  close_fd (&gate[1]);
  close_fd (&output[1]);
  self->program = g_strdup (setup->command[0]);
  self->folder = g_strdup (setup->folder);
  self->text = g_string_new (NULL);
  g_mutex_init (&self->lock);
  g_cond_init (&self->ended);
  if (self->pidfd < 0)
    {
      emb_target_free (self);
      return NULL;
    }
  g_thread_unref (g_thread_new ("emb-target", watch, g_atomic_rc_box_acquire (self)));
  return self;
}

void
emb_target_free (EmbTarget *self)
{
  shutdown (self->gate, SHUT_RDWR);
  close_fd (&self->gate);
  g_atomic_rc_box_release_full (self, clear);
}

gint32
emb_target_get_pid (EmbTarget *self)
{
  return self->pid;
}

gboolean
emb_target_release (EmbTarget *self, GError **error)
{
  Failure failure;

  send (self->gate, "", 1, MSG_NOSIGNAL);
  if (TEMP_FAILURE_RETRY (read (self->gate, &failure, sizeof failure)) != sizeof failure)
    return TRUE;
  if (failure.is_folder)
    return emb_fail (error, EMB_ERROR_NOT_RECORDED, _ ("The folder “%s” cannot be entered: %s"), self->folder,
                     g_strerror (failure.code));
  return emb_fail (error, EMB_ERROR_NOT_RECORDED, _ ("“%s” could not be run: %s"), self->program,
                   g_strerror (failure.code));
}

void
emb_target_terminate (EmbTarget *self)
{
  /* Until it has been waited for, its number cannot be another's. */
  g_mutex_lock (&self->lock);
  self->was_terminated = !self->has_ended;
  if (self->was_terminated)
    kill (self->has_own_group ? -self->pid : self->pid, SIGTERM);
  g_mutex_unlock (&self->lock);
}

char *
emb_target_describe_end (EmbTarget *self, guint timeout_ms, gboolean *has_failed)
{
  gint64 deadline = g_get_monotonic_time () + timeout_ms * G_TIME_SPAN_MILLISECOND;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (!self->has_ended && g_cond_wait_until (&self->ended, &self->lock, deadline))
    continue;
  *has_failed = FALSE;
  if (!self->has_ended)
    return NULL;
  if (WIFSIGNALED (self->status) && self->was_terminated && WTERMSIG (self->status) == SIGTERM)
    return g_strdup (_ ("The command was stopped"));
  *has_failed = self->status != 0;
  if (WIFSIGNALED (self->status))
    return g_strdup_printf (_ ("The command was ended by a signal: %s"),
                            g_strsignal (WTERMSIG (self->status)));
  return g_strdup_printf (_ ("The command exited with status %d"), WEXITSTATUS (self->status));
}

char *
emb_target_dup_output (EmbTarget *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return g_utf8_make_valid (self->text->str, (gssize) self->text->len);
}

guint64
emb_target_get_output_size (EmbTarget *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->text_size;
}
