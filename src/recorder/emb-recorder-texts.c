#include "recorder/emb-recorder.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
/* The kernel decides what these files show when they are opened, so the descriptor is all the client needs.
 */
int
emb_recorder_read (const EmbRequest *request)
{
  char path[PATH_MAX];

  switch (request->number)
    {
    case EMB_KERNEL_SYMBOLS:
      return open ("/proc/kallsyms", O_RDONLY);
    case EMB_KERNEL_MODULES:
      return open ("/proc/modules", O_RDONLY);
    case EMB_KERNEL_MAPS:
      snprintf (path, sizeof path, "/proc/%u/maps", (unsigned) request->pid);
      return open (path, O_RDONLY);
    case EMB_KERNEL_TRACEPOINTS:
      return emb_tracefs_open ("available_events", false);
    case EMB_KERNEL_FORMAT:
      return emb_tracefs_get_event_path (request->name, "format", path, sizeof path) < 0
                 ? -1
                 : emb_tracefs_open (path, false);
    case EMB_KERNEL_PAGE_HEADER:
      return emb_tracefs_open ("events/header_page", true);
    case EMB_KERNEL_EVENT_HEADER:
      return emb_tracefs_open ("events/header_event", true);
    case EMB_KERNEL_PRINTK_FORMATS:
      return emb_tracefs_open ("printk_formats", false);
    case EMB_KERNEL_COMMANDS:
      return emb_tracefs_open ("saved_cmdlines", false);
    case EMB_KERNEL_CPU_STATISTICS:
      snprintf (path, sizeof path, "per_cpu/cpu%u/stats", (unsigned) request->cpu);
      return emb_tracefs_open (path, true);
    case EMB_KERNEL_NOTES:
      return open ("/sys/kernel/notes", O_RDONLY);
    case EMB_KERNEL_PROCESSES:
      return open ("/proc", O_RDONLY | O_DIRECTORY);
    default:
      return emb_refuse (EINVAL);
    }
}
