#pragma once

#include <gio/gio.h>

/* Like g_task_run_in_thread(), on a thread of its own that gives way to the window. So do those that it
 * starts. */
void emb_task_run_in_background (GTask *task, GTaskThreadFunc func);

/* The same, giving way to nearly everything else too. */
void emb_task_run_when_idle (GTask *task, GTaskThreadFunc func);
