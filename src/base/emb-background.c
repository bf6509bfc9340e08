#include "base/emb-background.h"

#include <sys/resource.h>

#define BACKGROUND_NICENESS                                                                                  \
  5 /* much more, and a busy program that is being recorded would starve its own picture */
#define IDLE_NICENESS 10

typedef struct
{
  GTask *task;
  GTaskThreadFunc func;
  int niceness;
} Job;

/* On Linux a priority is the thread's own. It could not be raised again, so GLib's pool will not do. */
static gpointer
run (gpointer data)
{
  g_autofree Job *job = data;
  g_autoptr (GTask) task = job->task;

  setpriority (PRIO_PROCESS, 0, getpriority (PRIO_PROCESS, 0) + job->niceness);
  job->func (task, g_task_get_source_object (task), g_task_get_task_data (task),
             g_task_get_cancellable (task));
  return NULL;
}

static void
start (Job job)
{
  g_thread_unref (g_thread_new ("emb-background", run, g_memdup2 (&job, sizeof job)));
}

void
emb_task_run_in_background (GTask *task, GTaskThreadFunc func)
{
  start ((Job){ g_object_ref (task), func, BACKGROUND_NICENESS });
}

void
emb_task_run_when_idle (GTask *task, GTaskThreadFunc func)
{
  start ((Job){ g_object_ref (task), func, IDLE_NICENESS });
}
