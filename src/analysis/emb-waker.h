/* Who ended a wait, and where both sides were, worded for people. */
#pragma once

#include "analysis/emb-kernel-names.h"

typedef struct
{
  EmbWakerKind kind;
  guint32 task;          /* 0 unless it is a task */
  guint16 cpu;           /* may be EMB_NO_CPU */
  const char *interrupt; /* "timer", "NET_RX", a device; NULL if it has no name */
  guint32 path;          /* of its stack, without the tracing */
  guint32 interrupted;   /* the part of that path that the interrupt landed on, and that is not its own */
} EmbWaker;

EmbWaker emb_waker_resolve (const EmbModel *model, const EmbWait *wait);

/* The same, for many waits in a row. */
EmbWaker emb_waker_resolve_with (EmbKernelNames *names, const EmbWait *wait);

/* "journal", "timer interrupt"; NULL if it is unknown. */
char *emb_describe_waker (const EmbModel *model, const EmbWaker *waker);

/* The path of the sleeper's stack, without the tracing. */
guint32 emb_wait_get_path (EmbKernelNames *names, const EmbWait *wait);

/* The function that a reader would say the stack is in: the call by which the program entered a library, or
 * failing that the innermost one that is more than the mechanics of sleeping and waking. Returns its path,
 * which is 0 if nothing below @root has a name. */
guint32 emb_path_find_call (EmbKernelNames *names, guint32 path, guint32 root);

/* The program's own function that made that call, or else the same as emb_path_find_call(). */
guint32 emb_path_find_caller (EmbKernelNames *names, guint32 path, guint32 root);

/* Replaces each of @paths by the part of it that ends in the named function which the fewest of the others
 * have; by 0 if they all have all of its functions. */
void emb_paths_tell_apart (const EmbModel *model, guint32 *paths, guint n_paths);

/* The name of a function as the programmer wrote it, without the C library's prefixes and the compiler's
 * suffixes. */
const char *emb_function_get_plain_name (const EmbModel *model, const EmbFunction *function);

/* "client waited 39 ms in pthread_mutex_lock; woken by journal from flush_journal", and how long it then
 * waited for a CPU if that was longer. */
char *emb_describe_wait (const EmbModel *model, const EmbWait *wait);

/* What the waker was itself waiting for, last before it did the waking. Returns FALSE where the chain ends.
 */
gboolean emb_wait_follow_waker (const EmbModel *model, const EmbWait *wait, EmbWait *earlier);

/* The wait of the task's thread that is under way at @time_ns. */
gboolean emb_model_find_wait (const EmbModel *model, guint32 task, guint64 time_ns, EmbWait *wait);

/* "sleeping", as a key; and for people, "Sleeping". */
const char *emb_thread_state_get_name (EmbThreadState state);
const char *emb_thread_state_get_title (EmbThreadState state);
