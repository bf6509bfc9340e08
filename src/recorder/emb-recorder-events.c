#include "recorder/emb-recorder.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"

#define SAMPLE_FIELDS                                                                                        \
  (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU            \
   | PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER \
   | PERF_SAMPLE_STACK_USER)

static bool
has_type (DIR *folder, const char *pmu, uint32_t type)
{
  char path[NAME_MAX + sizeof "/type"], text[16] = "";
  EMB_SCOPED int fd = (snprintf (path, sizeof path, "%s/type", pmu), openat (dirfd (folder), path, O_RDONLY));

  return fd >= 0 && read (fd, text, sizeof text - 1) > 0 && strtoul (text, NULL, 10) == type;
}

/* The attr of a kprobe or uprobe points at a name or a path, and makes the kernel patch code. */
static bool
is_counter (uint32_t type)
{
  DIR *folder = type >= PERF_TYPE_MAX ? opendir (PMU_FOLDER) : NULL;
  bool found = false;

  if (folder == NULL)
    return type < PERF_TYPE_BREAKPOINT;
  for (const struct dirent *entry; !found && (entry = readdir (folder)) != NULL;)
    found = strstr (entry->d_name, "probe") == NULL && has_type (folder, entry->d_name, type);
  closedir (folder);
  return found;
}

/* Only the fields named here reach the kernel. */
static struct perf_event_attr
copy_known_fields (const struct perf_event_attr *from)
{
  struct perf_event_attr to;

  memset (&to, 0, sizeof to);
  to.size = EMB_ATTR_SIZE;
  to.type = from->type;
  to.config = from->config;
  to.config1 = from->config1;
  to.config2 = from->config2;
  to.sample_period = from->sample_period;
  to.sample_type = from->sample_type & SAMPLE_FIELDS;
  to.read_format = from->read_format;
  to.sample_regs_user = from->sample_regs_user;
  to.sample_stack_user = from->sample_stack_user;
  to.sample_max_stack = from->sample_max_stack;
  to.clockid = from->clockid;

  to.disabled = from->disabled;
  to.inherit = from->inherit;
  to.pinned = from->pinned;
  to.exclude_user = from->exclude_user;
  to.exclude_kernel = from->exclude_kernel;
  to.exclude_hv = from->exclude_hv;
  to.exclude_idle = from->exclude_idle;
  to.exclude_host = from->exclude_host;
  to.exclude_guest = from->exclude_guest;
  to.exclude_callchain_user = from->exclude_callchain_user;
  to.exclude_callchain_kernel = from->exclude_callchain_kernel;
  to.freq = from->freq;
  to.precise_ip = from->precise_ip;
  to.enable_on_exec = from->enable_on_exec;
  to.use_clockid = from->use_clockid;
  to.write_backward = from->write_backward;

  to.sample_id_all = from->sample_id_all;
  to.mmap = from->mmap;
  to.mmap_data = from->mmap_data;
  to.mmap2 = from->mmap2;
  to.build_id = from->build_id;
  to.comm = from->comm;
  to.comm_exec = from->comm_exec;
  to.task = from->task;
  to.context_switch = from->context_switch;
  to.ksymbol = from->ksymbol;
  return to;
}

int
emb_recorder_open_event (const EmbRequest *request, int group_fd)
{
  struct perf_event_attr asked = { 0 }, attr;

  memcpy (&asked, request->attr, EMB_ATTR_SIZE);
  attr = copy_known_fields (&asked);
  if (memcmp ((const uint8_t *) &attr, request->attr, EMB_ATTR_SIZE) != 0 || !is_counter (attr.type))
    return emb_refuse (ENOTSUP);
  return (int) syscall (SYS_perf_event_open, &attr, request->pid, request->cpu, group_fd,
                        PERF_FLAG_FD_CLOEXEC);
}
