#include "analysis/emb-waker.h"

#include <glib/gi18n.h>

#include "analysis/emb-matching.h"
#include "base/emb-map.h"
#include "base/emb-text.h"

#define INTERRUPT_ROLES (EMB_ROLE_HARD_INTERRUPT | EMB_ROLE_SOFT_INTERRUPT)

static const struct
{
  const char *name, *title;
} states[EMB_N_STATES] = {
  { "unknown", N_ ("Unknown") },   { "running", N_ ("Running") }, { "runnable", N_ ("Runnable") },
  { "sleeping", N_ ("Sleeping") }, { "blocked", N_ ("Blocked") },
};

const char *
emb_thread_state_get_name (EmbThreadState state)
{
  return states[state].name;
}

const char *
emb_thread_state_get_title (EmbThreadState state)
{
  return _ (states[state].title);
}

static guint32
get_parent (const EmbModel *model, guint32 path)
{
  return model->names.paths.at[path].parent;
}

static EmbBinaryKind
get_binary_kind (const EmbModel *model, guint32 path)
{
  return model->binaries.at[emb_model_get_leaf (model, path)->binary].kind;
}

static guint32
get_path (EmbKernelNames *names, guint32 stack)
{
  return emb_kernel_names_skip (names, names->model->names.path_of_stack.at[stack], EMB_ROLE_TRACING);
}

guint32
emb_wait_get_path (EmbKernelNames *names, const EmbWait *wait)
{
  return get_path (names, wait->stack);
}

/* By the function that the kernel's dispatcher called. */
static const char *
name_soft_interrupt (const char *handler)
{
  static const char *const handlers[] = { "tasklet_hi_action", "run_timer_softirq", "net_tx_action",
                                          "net_rx_action",     "blk_done_softirq",  "irq_poll_softirq",
                                          "tasklet_action",    "run_rebalance",     "hrtimer_run_softirq",
                                          "rcu_core" };

  for (guint vector = 0; handler != NULL && vector < G_N_ELEMENTS (handlers); vector++)
    if (g_str_has_prefix (handler, handlers[vector]))
      return emb_soft_interrupt_get_name (vector);
  return NULL;
}

/* Finds where the interrupt began, and gives away one whose event had no flags to say so. */
static void
read_stack (EmbKernelNames *names, EmbWaker *waker)
{
  const EmbModel *model = names->model;
  gboolean has_entry = FALSE, is_timer = FALSE;
  guint32 path = waker->path;
  const char *soft_name = NULL;

  for (; path != 0 && get_binary_kind (model, path) >= EMB_BINARY_KERNEL; path = get_parent (model, path))
    {
      EmbRoles roles = emb_kernel_names_get_roles (names, path);

      if ((roles & EMB_ROLE_REMOTE_WAKE) != 0)
        {
          *waker = (EmbWaker){ .cpu = EMB_NO_CPU };
          return;
        }
      is_timer |= !has_entry && (roles & EMB_ROLE_TIMER) != 0;
      if (soft_name == NULL)
        soft_name = name_soft_interrupt (emb_model_get_leaf (model, path)->name);
      if ((roles & INTERRUPT_ROLES) == 0)
        continue;
      if (!has_entry && (waker->kind == EMB_WAKER_TASK || waker->interrupt == NULL))
        waker->kind =
            (roles & EMB_ROLE_SOFT_INTERRUPT) != 0 ? EMB_WAKER_SOFT_INTERRUPT : EMB_WAKER_HARD_INTERRUPT;
      has_entry = TRUE;
      waker->interrupted = get_parent (model, path);
    }
  if (waker->kind == EMB_WAKER_TASK)
    return;
  if (!has_entry)
    waker->interrupted = path;
  if (waker->interrupt == NULL && waker->kind == EMB_WAKER_SOFT_INTERRUPT)
    waker->interrupt = soft_name;
  if (is_timer && waker->interrupt == NULL)
    waker->interrupt = waker->kind == EMB_WAKER_SOFT_INTERRUPT ? "TIMER" : "timer";
}

EmbWaker
emb_waker_resolve_with (EmbKernelNames *names, const EmbWait *wait)
{
  const EmbModel *model = names->model;
  EmbWaker waker = { wait->waker.kind, wait->waker.task, wait->waker.cpu,
                     model->threads.interrupts.at[wait->waker.interrupt],
                     get_path (names, wait->waker.stack) };

  if (waker.path != 0)
    read_stack (names, &waker);
  if (waker.kind != EMB_WAKER_TASK)
    waker.task = 0;
  /* With nothing to show that the interrupt was the cause, it may only have been the messenger. */
  if (!model->threads.has_wakings && waker.kind == EMB_WAKER_HARD_INTERRUPT
      && get_parent (model, waker.path) == 0
      && (waker.interrupt == NULL || g_str_equal (waker.interrupt, "IPI")))
    return (EmbWaker){ .cpu = EMB_NO_CPU };
  return waker;
}

EmbWaker
emb_waker_resolve (const EmbModel *model, const EmbWait *wait)
{
  g_auto (EmbKernelNames) names = { model };

  return emb_waker_resolve_with (&names, wait);
}

char *
emb_describe_waker (const EmbModel *model, const EmbWaker *waker)
{
  switch (waker->kind)
    {
    case EMB_WAKER_TASK:
      return g_strdup (emb_task_get_label (&model->tasks.at[waker->task]));
    case EMB_WAKER_HARD_INTERRUPT:
      return waker->interrupt != NULL ? g_strdup_printf (_ ("%s interrupt"), waker->interrupt)
                                      : g_strdup (_ ("interrupt"));
    case EMB_WAKER_SOFT_INTERRUPT:
      return waker->interrupt != NULL ? g_strdup_printf (_ ("%s softirq"), waker->interrupt)
                                      : g_strdup (_ ("softirq"));
    default:
      return NULL;
    }
}

/* The C and C++ runtimes, which a static program holds too. */
static gboolean
is_runtime (EmbKernelNames *names, guint32 path)
{
  static const char *const libraries[] = { "libc.",  "libc-", "libpthread", "libstdc++",
                                           "libc++", "ld-",   "[vdso" };
  const EmbFunction *function = emb_model_get_leaf (names->model, path);
  const char *file = names->model->binaries.at[function->binary].path;

  for (guint i = 0; file != NULL && i < G_N_ELEMENTS (libraries); i++)
    if (g_str_has_prefix (emb_path_get_name (file), libraries[i]))
      return TRUE;
  return function->name == NULL || g_str_has_prefix (function->name, "__")
         || g_str_has_prefix (function->name, "std::")
         || (emb_kernel_names_get_roles (names, path) & (EMB_ROLE_SYSTEM_CALL | EMB_ROLE_LIBRARY_CALL)) != 0;
}

typedef struct
{
  guint32 kernel;  /* the innermost function of substance there */
  guint32 call;    /* the outermost named one in the runtime */
  guint32 program; /* the innermost beyond that */
} Landmarks;

static Landmarks
find_landmarks (EmbKernelNames *names, guint32 path, guint32 root)
{
  const EmbModel *model = names->model;
  Landmarks found = { 0 };
  guint32 innermost = 0;

  for (; path != root && path != 0 && found.program == 0; path = get_parent (model, path))
    {
      EmbRoles roles = emb_kernel_names_get_roles (names, path);

      if (emb_model_get_leaf (model, path)->name == NULL || emb_model_get_leaf (model, path)->name[0] == '['
          || (roles & EMB_ROLE_THREAD_START) != 0)
        continue;
      if (get_binary_kind (model, path) >= EMB_BINARY_KERNEL)
        {
          if (found.kernel == 0 && (roles & (EMB_ROLE_SCHEDULER | EMB_ROLE_TRACING)) == 0)
            found.kernel = path;
        }
      else if (!is_runtime (names, path))
        found.program = path;
      else if ((roles & EMB_ROLE_SYSTEM_CALL) == 0)
        {
          found.call = path;
          innermost = innermost != 0 ? innermost : path;
        }
    }
  /* Without the program's frame, the outermost is only the runtime starting the thread. */
  if (found.program == 0)
    found.call = innermost;
  return found;
}

guint32
emb_path_find_call (EmbKernelNames *names, guint32 path, guint32 root)
{
  Landmarks found = find_landmarks (names, path, root);

  if (found.call != 0)
    return found.call;
  return found.kernel != 0 ? found.kernel : found.program;
}

guint32
emb_path_find_caller (EmbKernelNames *names, guint32 path, guint32 root)
{
  Landmarks found = find_landmarks (names, path, root);

  return found.program != 0 ? found.program : emb_path_find_call (names, path, root);
}

void
emb_paths_tell_apart (const EmbModel *model, guint32 *paths, guint n_paths)
{
  /* By function: how many paths have it, and the last of those, from 1. */
  g_auto (EmbMap) counts = { 0 };
  g_auto (EmbMap) latest = { 0 };

  for (guint i = 0; i < n_paths; i++)
    for (guint32 path = paths[i]; path != 0; path = get_parent (model, path))
      {
        guint32 function = model->names.paths.at[path].function;

        if (emb_map_get (&latest, function) != i + 1)
          emb_map_set (&counts, function, emb_map_get (&counts, function) + 1);
        emb_map_set (&latest, function, i + 1);
      }
  for (guint i = 0; i < n_paths; i++)
    {
      guint32 rarest = 0;
      guint64 least = emb_pair (n_paths, 0);

      for (guint32 path = paths[i]; path != 0; path = get_parent (model, path))
        {
          /* Of two that are as rare, the program's says more than the kernel's. */
          guint64 rank = emb_pair (emb_map_get (&counts, model->names.paths.at[path].function),
                                   get_binary_kind (model, path) >= EMB_BINARY_KERNEL);

          if (rank < least && emb_model_get_leaf (model, path)->name != NULL)
            {
              least = rank;
              rarest = path;
            }
        }
      paths[i] = rarest;
    }
}

const char *
emb_function_get_plain_name (const EmbModel *model, const EmbFunction *function)
{
  const char *name = function->short_label;
  g_autofree char *original = NULL;

  if (function->name == NULL || emb_binary_is_kernel (&model->binaries.at[function->binary]))
    return name;
  name += strspn (name, "_");
  if (name != function->short_label && g_str_has_prefix (name, "GI_"))
    name += strlen ("GI") + strspn (name + strlen ("GI"), "_");
  if (name != function->short_label && g_str_has_prefix (name, "libc_"))
    name += strlen ("libc_");
  if (name[0] == '\0')
    return function->short_label;
  original = emb_name_without_clone_suffix (name);
  return g_str_equal (original, name) ? name : g_intern_string (original);
}

static const char *
get_name (const EmbModel *model, guint32 path)
{
  return path != 0 ? emb_function_get_plain_name (model, emb_model_get_leaf (model, path)) : NULL;
}

/* The sentence is wrapped, and a number should stay with its unit. */
static char *
describe_duration (guint64 ns)
{
  GString *text = g_string_new (NULL);
  g_autofree char *plain = emb_text_duration ((double) ns);

  g_string_replace (g_string_assign (text, plain), " ", "\u00a0", 0);
  return g_string_free (text, FALSE);
}

static char *
describe_sleeper (EmbKernelNames *names, const EmbWait *wait)
{
  const EmbModel *model = names->model;
  const char *sleeper = emb_task_get_label (&model->tasks.at[wait->task]);
  gboolean is_for_cpu = wait->state == EMB_STATE_RUNNABLE;
  g_autofree char *time = describe_duration ((is_for_cpu ? wait->end_ns : wait->woken_ns) - wait->start_ns);
  const char *call = get_name (model, emb_path_find_call (names, emb_wait_get_path (names, wait), 0));

  if (is_for_cpu)
    return g_strdup_printf (_ ("%s waited %s for a CPU"), sleeper, time);
  if (wait->is_cut)
    return call != NULL ? g_strdup_printf (_ ("%s waited at least %s in %s"), sleeper, time, call)
                        : g_strdup_printf (_ ("%s waited at least %s"), sleeper, time);
  return call != NULL ? g_strdup_printf (_ ("%s waited %s in %s"), sleeper, time, call)
                      : g_strdup_printf (_ ("%s waited %s"), sleeper, time);
}

static char *
describe_both (const EmbModel *model, const EmbWait *wait)
{
  g_auto (EmbKernelNames) names = { model };
  EmbWaker waker = emb_waker_resolve_with (&names, wait);
  g_autofree char *first = describe_sleeper (&names, wait);
  g_autofree char *who = emb_describe_waker (model, &waker);
  const char *where = get_name (model, emb_path_find_caller (&names, waker.path, waker.interrupted));

  if (who == NULL)
    return g_steal_pointer (&first);
  if (wait->letter == 'R')
    return g_strdup_printf (_ ("%s; preempted by %s"), first, who);
  return where != NULL ? g_strdup_printf (_ ("%s; woken by %s from %s"), first, who, where)
                       : g_strdup_printf (_ ("%s; woken by %s"), first, who);
}

char *
emb_describe_wait (const EmbModel *model, const EmbWait *wait)
{
  g_autofree char *both = describe_both (model, wait);
  g_autofree char *latency = describe_duration (wait->end_ns - wait->woken_ns);

  if (wait->state == EMB_STATE_RUNNABLE || wait->end_ns - wait->woken_ns <= wait->woken_ns - wait->start_ns)
    return g_steal_pointer (&both);
  return g_strdup_printf (_ ("%s; then waited %s for a CPU"), both, latency);
}

gboolean
emb_wait_follow_waker (const EmbModel *model, const EmbWait *wait, EmbWait *earlier)
{
  EmbWaker waker = emb_waker_resolve (model, wait);
  const EmbThread *thread =
      emb_threads_find (&model->threads, model->tasks.at[waker.task].tid, wait->woken_ns);

  if (thread == NULL || wait->letter == 'R')
    return FALSE;
  /* Being preempted on the way explains nothing. */
  for (gsize i = emb_thread_find_wait (thread, wait->woken_ns); i > 0; i--)
    {
      *earlier = emb_thread_get_wait (thread, i - 1);
      if (earlier->letter != 'R' && earlier->start_ns < earlier->end_ns)
        return TRUE;
    }
  return FALSE;
}

gboolean
emb_model_find_wait (const EmbModel *model, guint32 task, guint64 time_ns, EmbWait *wait)
{
  const EmbThread *thread =
      task < model->tasks.len ? emb_threads_find (&model->threads, model->tasks.at[task].tid, time_ns) : NULL;
  gsize i = thread != NULL ? emb_thread_find_wait (thread, time_ns) : 0;

  if (thread == NULL || i == thread->n_waits)
    return FALSE;
  *wait = emb_thread_get_wait (thread, i);
  return wait->start_ns <= time_ns;
}
