/* emberline-launcher: see emb-launch.h. The kernel takes a process's memory apart as it executes a command,
 * when recording has begun, so that process must be a small one. From a Flatpak this runs on the host. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "launcher/emb-launch.h"
#include "recorder/emb-message.h"

#define EXIT_NOT_RUN 127

static int client;

static void
tell (EmbLaunchState state, int value)
{
  emb_message_send (client, &(EmbLaunchNews){ state, value }, sizeof (EmbLaunchNews), -1);
}

static _Noreturn void
give_up (EmbLaunchState state, int code)
{
  tell (state, code);
  exit (EXIT_FAILURE);
}

static void
receive_variable (void)
{
  ssize_t size = recv (client, NULL, 0, MSG_PEEK | MSG_TRUNC);
  char *name = size > 0 ? calloc (size + 1, 1) : NULL;
  char *equals = name != NULL && recv (client, name, size, 0) == size ? strchr (name, '=') : NULL;

  if (equals == NULL)
    give_up (EMB_LAUNCH_FAILED, EINVAL);
  *equals = '\0';
  setenv (name, equals + 1, true);
  free (name);
}

/* Returns 0 if execvp() will find it, or an errno. */
static int
find_command (const char *name)
{
  const char *search = getenv ("PATH");
  const char *folder = strchr (name, '/') != NULL ? "" : search != NULL ? search : "/bin:/usr/bin";
  int code = ENOENT;

  for (;; folder++)
    {
      int length = (int) strcspn (folder, ":");
      char path[PATH_MAX];
      struct stat status;

      snprintf (path, sizeof path, "%.*s%s%s", length, folder, length > 0 ? "/" : "", name);
      if (stat (path, &status) == 0)
        {
          if (S_ISREG (status.st_mode) && access (path, X_OK) == 0)
            return 0;
          code = EACCES;
        }
      folder += length;
      if (*folder == '\0')
        return code;
    }
}

/* A byte on @gate lets it go on. It answers with an errno, or closes its end by executing. */
static _Noreturn void
run_child (const EmbLaunchOrder *order, char **command, int gate)
{
  struct rlimit files;
  sigset_t none;
  char go;

  if (order->has_own_session)
    setsid ();
  getrlimit (RLIMIT_NOFILE, &files);
  files.rlim_cur = order->max_files;
  setrlimit (RLIMIT_NOFILE, &files);
  if (read (gate, &go, 1) != 1)
    _exit (EXIT_NOT_RUN);

  for (int number = 1; number <= 64; number++)
    signal (number, order->ignored_signals >> (number - 1) & 1 ? SIG_IGN : SIG_DFL);
  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);
  execvp (command[0], command);
  send (gate, &errno, sizeof errno, MSG_NOSIGNAL);
  _exit (EXIT_NOT_RUN);
}

static void
release (int gate)
{
  int code;

  send (gate, "", 1, MSG_NOSIGNAL);
  if (read (gate, &code, sizeof code) == sizeof code)
    give_up (EMB_LAUNCH_FAILED, code);
  tell (EMB_LAUNCH_RUNNING, 0);
}

static void
watch (const EmbLaunchOrder *order, pid_t pid, int gate)
{
  struct pollfd fds[] = { { client, POLLIN }, { (int) syscall (SYS_pidfd_open, pid, 0), POLLIN } };
  char request;
  int status;

  if (fds[1].fd < 0)
    give_up (EMB_LAUNCH_FAILED, errno);
  tell (EMB_LAUNCH_WAITING, pid);
  while (poll (fds, 2, -1) > 0 && fds[1].revents == 0)
    {
      if (recv (client, &request, 1, 0) != 1)
        return;
      if (request == EMB_LAUNCH_RELEASE)
        release (gate);
      else
        kill (order->has_own_session ? -pid : pid, SIGTERM);
    }
  if (waitpid (pid, &status, 0) == pid)
    tell (EMB_LAUNCH_ENDED, status);

  /* Closing a socket with a request unread would reset it, and lose the news. */
  while (recv (client, &request, 1, 0) == 1)
    continue;
}

int
main (int argc, char **argv)
{
  EmbLaunchOrder order;
  sigset_t all;
  int gate[2], code;
  pid_t pid;

  /* What the terminal sends is meant for the command, whose end is still to be told. */
  sigfillset (&all);
  sigprocmask (SIG_SETMASK, &all, NULL);
  client = argc > 3 ? (int) strtol (argv[1], NULL, 10) : -1;
  if (recv (client, &order, sizeof order, 0) != sizeof order)
    {
      fputs ("emberline-launcher is started by Emberline, and has no use on its own.\n", stderr);
      return 2;
    }
  fcntl (client, F_SETFD, FD_CLOEXEC);
  for (uint32_t i = 0; i < order.n_variables; i++)
    receive_variable ();
  if (argv[2][0] != '\0' && (chdir (argv[2]) != 0 || unsetenv ("PWD") != 0))
    give_up (EMB_LAUNCH_NO_FOLDER, errno);
  code = find_command (argv[3]);
  if (code != 0)
    give_up (EMB_LAUNCH_NO_COMMAND, code);

  pid = socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate) == 0 ? fork () : -1;
  if (pid < 0)
    give_up (EMB_LAUNCH_FAILED, errno);
  close (gate[pid == 0 ? 0 : 1]);
  if (pid == 0)
    run_child (&order, argv + 3, gate[1]);
  watch (&order, pid, gate[0]);
  return EXIT_SUCCESS;
}
