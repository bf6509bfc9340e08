#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "recorder/emb-message.h"
#include "recorder/emb-recorder.h"

static int
handle (const EmbRequest *request, int fd)
{
  if (memchr (request->name, '\0', sizeof request->name) == NULL)
    return emb_refuse (EINVAL);
  if (request->kind == EMB_REQUEST_OPEN_EVENT)
    return emb_recorder_open_event (request, fd);
  if (request->kind == EMB_REQUEST_WATCH)
    return (int) syscall (SYS_pidfd_open, request->pid, 0);
  return request->kind == EMB_REQUEST_READ ? emb_recorder_read (request) : emb_instance_handle (request);
}

/* The socket has descriptor 0, so a result of 0 is none. */
static bool
reply (int result)
{
  EMB_SCOPED int fd = result > 0 ? result : -1;

  return emb_message_send (STDIN_FILENO, &(EmbReply){ EMB_PROTOCOL_VERSION, result < 0 ? errno : 0 },
                           sizeof (EmbReply), fd);
}

static bool
serve (void)
{
  EmbRequest request;
  EMB_SCOPED int fd = -1;

  return emb_message_receive (STDIN_FILENO, &request, sizeof request, &fd) && reply (handle (&request, fd));
}

int
main (int argc, char **argv)
{
  static const int ignored[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR2, SIGPIPE, SIGXFSZ };

  /* What ends the client reaches its whole process group, and this process has yet to clean up after it. */
  for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
    signal (ignored[i], SIG_IGN);
  if (argc > 1 || !reply (0))
    {
      fputs ("emberline-recorder is started by Emberline, and has no use on its own.\n", stderr);
      return 2;
    }
  setsid ();

  emb_instance_remove ();
  while (serve ())
    continue;
  emb_instance_remove ();
  return EXIT_SUCCESS;
}
