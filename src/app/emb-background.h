#pragma once

#include <gio/gio.h>

/* Like g_task_run_in_thread(), on a thread that gives way to the main one when cores are short. So do the
 * threads that it starts. */
void emb_task_run_in_background (GTask *task, GTaskThreadFunc func);
