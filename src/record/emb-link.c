#include "record/emb-link.h"

#include <gio/gunixinputstream.h>
#include <glib/gi18n.h>

#include "base/emb-error.h"
#include "record/emb-host.h"
#include "recorder/emb-message.h"

#define PKEXEC_DISMISSED 126

struct EmbLink
{
  GSubprocess *process;
  int socket;
  GMutex lock;
};

static gboolean
explain_silence (EmbLink *self, gboolean is_privileged, GError **error)
{
  g_autofree char *complaint = NULL;

  g_subprocess_communicate_utf8 (self->process, NULL, NULL, NULL, &complaint, NULL);
  if (is_privileged && g_subprocess_get_if_exited (self->process)
      && g_subprocess_get_exit_status (self->process) == PKEXEC_DISMISSED)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CANCELLED,
                         _ ("The request for permission was dismissed."));
  else
    g_set_error (error, EMB_ERROR, EMB_ERROR_NOT_RECORDED,
                 is_privileged ? _ ("Permission to record was not granted: %s")
                               : _ ("emberline-recorder did not start: %s"),
                 complaint != NULL ? g_strchomp (g_strdelimit (complaint, "\n", '\0')) : "");
  return FALSE;
}

static gboolean
await_greeting (EmbLink *self, gboolean is_privileged, GCancellable *cancellable, GError **error)
{
  GPollFD fds[2] = { { self->socket, G_IO_IN }, { -1 } };
  gboolean is_cancellable = g_cancellable_make_pollfd (cancellable, &fds[1]);
  EmbReply greeting;
  int fd;

  while (g_poll (fds, G_N_ELEMENTS (fds), -1) < 0)
    continue;
  if (is_cancellable)
    g_cancellable_release_fd (cancellable);
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    {
      g_subprocess_force_exit (self->process);
      return FALSE;
    }
  if (!emb_message_receive (self->socket, &greeting, sizeof greeting, &fd))
    return explain_silence (self, is_privileged, error);
  return greeting.version == EMB_PROTOCOL_VERSION
         || emb_fail (error, EMB_ERROR_NOT_RECORDED,
                      _ ("emberline-recorder belongs to another version of Emberline."));
}

EmbLink *
emb_link_open (gboolean is_privileged, GCancellable *cancellable, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_autofree char *recorder = emb_host_dup_program ("emberline-recorder", is_privileged);
  const char *command[] = { "pkexec", recorder, NULL };
  g_autoptr (EmbLink) self = NULL;
  int sockets[2];

  if (socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
    {
      emb_fail_with_errno (error);
      return NULL;
    }
  self = g_new0 (EmbLink, 1);
  self->socket = sockets[0];
  g_mutex_init (&self->lock);

  /* pkexec closes all descriptors but the first three. */
  g_subprocess_launcher_take_stdin_fd (launcher, sockets[1]);
  self->process = emb_host_spawn (launcher, -1, is_privileged ? command : command + 1, error);
  return self->process != NULL && await_greeting (self, is_privileged, cancellable, error)
             ? g_steal_pointer (&self)
             : NULL;
}

void
emb_link_close (EmbLink *self)
{
  close (self->socket);
  if (self->process != NULL)
    g_subprocess_wait (self->process, NULL, NULL);
  g_clear_object (&self->process);
  g_mutex_clear (&self->lock);
  g_free (self);
}

int
emb_link_ask (EmbLink *self, const EmbRequest *request, int fd)
{
  EmbReply reply;

  g_mutex_lock (&self->lock);
  if (!emb_message_send (self->socket, request, sizeof *request, fd)
      || !emb_message_receive (self->socket, &reply, sizeof reply, &fd))
    reply.error = errno;
  g_mutex_unlock (&self->lock);
  errno = reply.error;
  return reply.error != 0 ? -1 : MAX (fd, 0);
}

int
emb_link_ask_about (EmbLink *self, EmbRequest request, const char *name)
{
  g_strlcpy (request.name, name, sizeof request.name);
  return emb_link_ask (self, &request, -1);
}

static char *
read_all (int fd, gsize *size)
{
  g_autoptr (GInputStream) input = fd >= 0 ? g_unix_input_stream_new (fd, TRUE) : NULL;
  g_autoptr (GOutputStream) text = NULL;

  if (input == NULL)
    return NULL;
  text = g_memory_output_stream_new_resizable ();
  g_output_stream_splice (text, input, G_OUTPUT_STREAM_SPLICE_NONE, NULL, NULL);
  if (size != NULL)
    *size = g_memory_output_stream_get_data_size (G_MEMORY_OUTPUT_STREAM (text));
  g_output_stream_write (text, "", 1, NULL, NULL);
  g_output_stream_close (text, NULL, NULL);
  return g_memory_output_stream_steal_data (G_MEMORY_OUTPUT_STREAM (text));
}

char *
emb_link_read (EmbLink *self, EmbKernelText text, gint32 id)
{
  return read_all (emb_link_ask (self, &(EmbRequest){ EMB_REQUEST_READ, text, id, id }, -1), NULL);
}

char *
emb_link_read_notes (EmbLink *self, gsize *size)
{
  return read_all (emb_link_ask (self, &(EmbRequest){ EMB_REQUEST_READ, EMB_KERNEL_NOTES }, -1), size);
}

char *
emb_link_read_format (EmbLink *self, const char *tracepoint)
{
  return read_all (emb_link_ask_about (self, (EmbRequest){ EMB_REQUEST_READ, EMB_KERNEL_FORMAT }, tracepoint),
                   NULL);
}

gboolean
emb_fail_in_tracefs (int code, GError **error)
{
  if (code == EACCES && geteuid () != 0)
    return emb_fail (error, EMB_ERROR_REFUSED,
                     _ ("The kernel’s tracepoints are in tracefs, which only root may use."));
  if (code == EXDEV)
    return emb_fail (
        error, EMB_ERROR_NOT_RECORDED,
        _ ("Inside a container, ftrace cannot be limited to some processes. Record their waits instead."));
  if (code == ENOENT)
    return emb_fail (
        error, EMB_ERROR_NOT_RECORDED,
        _ ("The kernel’s tracepoints are not available; try “sudo mount -t tracefs tracefs /sys/kernel/tracing”."));
  return emb_fail (error, EMB_ERROR_NOT_RECORDED, _ ("Tracing could not be set up: %s"), g_strerror (code));
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

GStrv
emb_link_list_tracepoints (EmbLink *self, GError **error)
{
  g_autofree char *text = emb_link_read (self, EMB_KERNEL_TRACEPOINTS, 0);
  GStrv names;

  if (text == NULL)
    {
      emb_fail_in_tracefs (errno, error);
      return NULL;
    }
  names = g_strsplit (g_strchomp (text), "\n", -1);
  qsort (names, g_strv_length (names), sizeof *names, compare_names);
  return names;
}
