/* The private tracefs instance. Nothing outside it is ever written.
 *
 * A recorder keeps a file of its instance open, and the kernel refuses to remove an instance that has one.
 * That tells stale instances from live ones, whichever PID namespace made them. */
#include "recorder/emb-recorder.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#define FIRST_PID_NAMESPACE 0xeffffffcU
#define REMOVAL_TRIES 200
#define REMOVAL_PAUSE_US 10000

static char instance_name[64];
static int instance = -1;
static int tracing_on = -1;

static int
open_top (const char *path, int flags)
{
  const char *root = access ("/sys/kernel/tracing/events", F_OK) == 0 || errno == EACCES
                         ? "/sys/kernel/tracing"
                         : "/sys/kernel/debug/tracing";
  EMB_SCOPED int top = open (root, O_PATH | O_DIRECTORY);

  return top < 0 ? -1 : openat (top, path, flags);
}

int
emb_tracefs_open (const char *path, bool prefers_instance)
{
  return prefers_instance && instance >= 0 ? openat (instance, path, O_RDONLY) : open_top (path, O_RDONLY);
}

/* Whether the file of tracefs at @path has @word among its words. */
static bool
file_lists (const char *path, bool prefers_instance, const char *word)
{
  int fd = emb_tracefs_open (path, prefers_instance);
  FILE *file = fd >= 0 ? fdopen (fd, "r") : NULL;
  char listed[256];
  bool found = false;

  if (file == NULL)
    return false;
  while (!found && fscanf (file, "%255s", listed) == 1)
    found = strcmp (listed, word) == 0;
  fclose (file);
  errno = ENOENT;
  return found;
}

int
emb_tracefs_get_event_path (const char *name, const char *leaf, char *path, size_t size)
{
  static const char *const own_events[] = { EMB_FTRACE_EVENTS };
  const char *colon = strchr (name, ':');
  bool is_own = false;

  for (size_t i = 0; i < sizeof own_events / sizeof *own_events; i++)
    is_own |= strcmp (name, own_events[i]) == 0;
  if (colon == NULL)
    return emb_refuse (ENOENT);
  if (!is_own && !file_lists ("available_events", false, name))
    return -1;
  snprintf (path, size, "events/%.*s/%s/%s", (int) (colon - name), name, colon + 1, leaf);
  return 0;
}

static int
put (const char *path, const char *text)
{
  EMB_SCOPED int fd = openat (instance, path, O_WRONLY | O_APPEND);

  return fd < 0 || write (fd, text, strlen (text)) < 0 ? -1 : 0;
}

static int
put_number (const char *path, unsigned number)
{
  char text[16];

  snprintf (text, sizeof text, "%u", number);
  return put (path, text);
}

/* The lock covers the moment between making an instance and opening its file. */
static int
lock_instances (void)
{
  int fd = open_top ("instances", O_RDONLY | O_DIRECTORY);

  if (fd >= 0)
    flock (fd, LOCK_EX);
  return fd;
}

static int
create (unsigned buffer_kib)
{
  EMB_SCOPED int instances = lock_instances ();
  unsigned number = 0;

  if (instances < 0)
    return -1;
  if (instance_name[0] != '\0' || buffer_kib == 0
      || buffer_kib > EMB_MAX_INSTANCE_KIB / sysconf (_SC_NPROCESSORS_CONF))
    return emb_refuse (EINVAL);
  do
    snprintf (instance_name, sizeof instance_name, EMB_INSTANCE_PREFIX "%d-%u", getpid (), number++);
  while (faccessat (instances, instance_name, F_OK, 0) == 0);
  if (mkdirat (instances, instance_name, 0700) < 0)
    {
      instance_name[0] = '\0';
      return -1;
    }

  instance = openat (instances, instance_name, O_PATH | O_DIRECTORY);
  tracing_on = openat (instance, "tracing_on", O_WRONLY);
  if (tracing_on < 0 || put ("tracing_on", "0") < 0 || put ("trace_clock", "mono") < 0
      || put ("options/overwrite", "1") < 0)
    return -1;

  /* An instance starts with the top level's options. */
  put ("options/stacktrace", "0");
  put ("options/userstacktrace", "0");
  return put_number ("buffer_size_kb", buffer_kib);
}

static int
follow (int32_t tid, bool for_functions)
{
  struct stat namespace;

  if (tid <= 0)
    return emb_refuse (EINVAL);
  /* ftrace would take the number for that of another thread. */
  if (stat ("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE)
    return emb_refuse (EXDEV);
  if (put (for_functions ? "options/function-fork" : "options/event-fork", "1") < 0)
    return -1;
  return put_number (for_functions ? "set_ftrace_pid" : "set_event_pid", tid);
}

int
emb_instance_handle (const EmbRequest *request)
{
  char path[PATH_MAX];

  if (request->kind == EMB_REQUEST_TRACE_CREATE)
    return create (request->number);
  if (tracing_on < 0)
    return emb_refuse (EINVAL);
  switch (request->kind)
    {
    case EMB_REQUEST_TRACE_ENABLE:
      return emb_tracefs_get_event_path (request->name, "enable", path, sizeof path) < 0 ? -1
                                                                                         : put (path, "1");
    case EMB_REQUEST_TRACE_FOLLOW:
      return follow (request->pid, request->number != 0);
    case EMB_REQUEST_TRACE_GRAPH:
      return file_lists ("available_tracers", true, "function_graph")
                 ? put ("current_tracer", "function_graph")
                 : -1;
    case EMB_REQUEST_TRACE_OPEN:
      snprintf (path, sizeof path, "per_cpu/cpu%u/trace_pipe_raw", (unsigned) request->cpu);
      return openat (instance, path, O_RDONLY | O_NONBLOCK);
    case EMB_REQUEST_TRACE_SWITCH:
      return put_number ("tracing_on", request->number != 0);
    default:
      return emb_refuse (EINVAL);
    }
}

static bool
is_recorders (const char *name)
{
  int end = 0;

  sscanf (name, EMB_INSTANCE_PREFIX "%*[0-9]-%*[0-9]%n", &end);
  return end > 0 && name[end] == '\0';
}

void
emb_instance_remove (void)
{
  int instances = lock_instances ();
  DIR *folder = instances >= 0 ? fdopendir (instances) : NULL;

  if (folder == NULL)
    return;
  if (instance_name[0] != '\0')
    {
      /* Should the client hold on to its descriptors, at least nothing is traced any more. */
      put ("tracing_on", "0");
      put ("events/enable", "0");
      emb_close_quietly (&tracing_on);
      emb_close_quietly (&instance);
      for (int i = 0;
           i < REMOVAL_TRIES && unlinkat (instances, instance_name, AT_REMOVEDIR) < 0 && errno == EBUSY; i++)
        usleep (REMOVAL_PAUSE_US);
    }
  for (const struct dirent *entry; (entry = readdir (folder)) != NULL;)
    if (is_recorders (entry->d_name))
      unlinkat (instances, entry->d_name, AT_REMOVEDIR);
  closedir (folder);
}
