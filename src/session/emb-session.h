/* Ties a source of events to a model.
 *
 * Signals:
 *
 * event (EmbSession *session, const EmbEvent *event)
 *   Once for each decoded event, in time order, on the loading thread. The detail is the kind: sample, trace,
 *   mmap, comm, fork, exit, lost, read, throttle, switch or stat. Connect before loading: kinds that nobody
 *   listens to by then are never emitted, and cost nothing.
 *
 * changed (EmbSession *session)
 *   The progress or the model is new. In the main context that started the load, once a frame at most. */
#pragma once

#include "base/emb-tail.h"
#include "model/emb-event.h"
#include "symbols/emb-symbol-options.h"

#define EMB_TYPE_SESSION (emb_session_get_type ())
G_DECLARE_FINAL_TYPE (EmbSession, emb_session, EMB, SESSION, GObject)

/* @path may be a file, a pipe, the folder of a recording, or "-" for standard input. @symbol_options may be
 * NULL. */
EmbSession *emb_session_new (const char *path, const EmbSymbolOptions *symbol_options);

/* Before loading: reads another file too, on the same time axis. */
void emb_session_add_path (EmbSession *self, const char *path);

/* Before loading: the files are still being recorded, and are to be read through @tail. Loading ends with the
 * recording. */
void emb_session_follow (EmbSession *self, EmbTail *tail);

/* Before loading: a perf.data that comes through a pipe is to be kept in the model's `perf_file`, as it is
 * when loading in the background. */
void emb_session_keep_input (EmbSession *self);

/* Before loading: of what happened, only the threads' states are wanted. Leaving out the rest saves half the
 * time. */
void emb_session_want_only_threads (EmbSession *self);

/* The first path, and all of them. */
const char *emb_session_get_path (EmbSession *self);
const char *const *emb_session_get_paths (EmbSession *self);

/* Loads on the calling thread, which makes that the loading thread. A session is loaded once. */
gboolean emb_session_load (EmbSession *self, GCancellable *cancellable, GError **error);

/* Loads on a thread of its own. A stream yields models while it is still arriving, and a file that takes long
 * yields one of its beginning first. */
void emb_session_load_async (EmbSession *self, GCancellable *cancellable, GAsyncReadyCallback callback,
                             gpointer data);
gboolean emb_session_load_finish (EmbSession *self, GAsyncResult *result, GError **error);

/* Once loaded, looks for names again with other options, and yields a new model. Where stacks were unwound, a
 * file that has not changed is read again for them, without `event` signals. One runs at a time. Finish with
 * emb_session_load_finish(). */
void emb_session_find_symbols_async (EmbSession *self, const EmbSymbolOptions *symbol_options,
                                     GCancellable *cancellable, GAsyncReadyCallback callback, gpointer data);

const EmbSymbolOptions *emb_session_get_symbol_options (EmbSession *self);

/* What is being downloaded, in words, or NULL. */
char *emb_session_dup_activity (EmbSession *self);

/* From 0 to 1, or negative while the end is not in sight. */
double emb_session_get_progress (EmbSession *self);

/* The latest snapshot, or NULL if there is none yet. */
EmbModel *emb_session_dup_model (EmbSession *self);

/* The detail of the `event` signal for @kind. */
const char *emb_event_kind_get_name (EmbEventKind kind);
