#include "session/emb-session.h"

#include <glib/gi18n.h>
#include <sys/stat.h>

#include "base/emb-background.h"
#include "base/emb-pages.h"
#include "base/emb-text.h"
#include "session/emb-sources.h"
#include "symbols/emb-symbolizer.h"

#define FRAME_MS 16
/* Each report has the window draw a frame, on a core that the reading could use. */
#define PROGRESS_STEP_US (100 * G_TIME_SPAN_MILLISECOND)

/* A file that, after this long, looks like taking over a second gets an excerpt. */
#define EXCERPT_AFTER_US (200 * G_TIME_SPAN_MILLISECOND)
#define EXCERPT_SIZE ((guint64) 8 * 1024 * 1024)

/* The end of the progress bar is for finding names. */
#define READING_SHARE 0.95

struct _EmbSession
{
  GObject parent_instance;
  GPtrArray *paths;
  EmbTail *tail; /* NULL unless following a recording */
  EmbSymbolOptions symbol_options;
  gboolean keeps_input;
  gboolean wants_only_threads;
  GMainContext *context; /* NULL unless loading in the background */

  /* These belong to the loading thread. */
  EmbBuilder *builder;
  EmbSymbolizer *symbolizer;
  gint64 began_us; /* 0 unless an excerpt may yet be started */
  gint64 next_progress_us;
  GThread *excerpt;
  GCancellable *excerpt_cancellable;

  GMutex lock;
  EmbModel *model;
  double progress;
  char *activity;
  gboolean is_change_pending;
};

G_DEFINE_FINAL_TYPE (EmbSession, emb_session, G_TYPE_OBJECT)

enum
{
  SIGNAL_EVENT,
  SIGNAL_CHANGED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];
static GQuark details[EMB_N_EVENT_KINDS];

const char *
emb_event_kind_get_name (EmbEventKind kind)
{
  static const char *const names[EMB_N_EVENT_KINDS] = { "sample",   "trace",  "mmap", "comm",
                                                        "fork",     "exit",   "lost", "read",
                                                        "throttle", "switch", "stat" };

  return names[kind];
}

static void
emb_session_finalize (GObject *object)
{
  EmbSession *self = EMB_SESSION (object);

  g_clear_pointer (&self->model, emb_model_unref);
  g_clear_pointer (&self->context, g_main_context_unref);
  emb_symbol_options_clear (&self->symbol_options);
  g_ptr_array_unref (self->paths);
  g_clear_pointer (&self->tail, emb_tail_unref);
  g_free (self->activity);
  g_mutex_clear (&self->lock);
  G_OBJECT_CLASS (emb_session_parent_class)->finalize (object);
}

static void
emb_session_class_init (EmbSessionClass *class)
{
  G_OBJECT_CLASS (class)->finalize = emb_session_finalize;

  signals[SIGNAL_EVENT] =
      g_signal_new ("event", EMB_TYPE_SESSION, G_SIGNAL_RUN_LAST | G_SIGNAL_DETAILED, 0, NULL, NULL,
                    g_cclosure_marshal_VOID__POINTER, G_TYPE_NONE, 1, G_TYPE_POINTER);
  g_signal_set_va_marshaller (signals[SIGNAL_EVENT], EMB_TYPE_SESSION, g_cclosure_marshal_VOID__POINTERv);
  signals[SIGNAL_CHANGED] =
      g_signal_new ("changed", EMB_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  for (EmbEventKind kind = 0; kind < EMB_N_EVENT_KINDS; kind++)
    details[kind] = g_quark_from_static_string (emb_event_kind_get_name (kind));
}

static void
emb_session_init (EmbSession *self)
{
  g_mutex_init (&self->lock);
  self->paths = g_ptr_array_new_null_terminated (1, g_free, TRUE);
}

EmbSession *
emb_session_new (const char *path, const EmbSymbolOptions *symbol_options)
{
  EmbSession *self = g_object_new (EMB_TYPE_SESSION, NULL);

  emb_session_add_path (self, path);
  if (symbol_options != NULL)
    emb_symbol_options_set (&self->symbol_options, symbol_options);
  return self;
}

void
emb_session_add_path (EmbSession *self, const char *path)
{
  g_ptr_array_add (self->paths, g_strdup (path));
}

void
emb_session_follow (EmbSession *self, EmbTail *tail)
{
  self->tail = emb_tail_ref (tail);
}

void
emb_session_keep_input (EmbSession *self)
{
  self->keeps_input = TRUE;
}

void
emb_session_want_only_threads (EmbSession *self)
{
  self->wants_only_threads = TRUE;
}

const char *
emb_session_get_path (EmbSession *self)
{
  return self->paths->pdata[0];
}

const char *const *
emb_session_get_paths (EmbSession *self)
{
  return (const char *const *) self->paths->pdata;
}

static gboolean
emit_changed (gpointer data)
{
  EmbSession *self = data;

  g_mutex_lock (&self->lock);
  self->is_change_pending = FALSE;
  g_mutex_unlock (&self->lock);
  g_signal_emit (self, signals[SIGNAL_CHANGED], 0);
  return G_SOURCE_REMOVE;
}

/* Takes @activity and @model, either of which may be NULL. */
static void
publish (EmbSession *self, double progress, char *activity, EmbModel *model)
{
  g_mutex_lock (&self->lock);
  g_free (self->activity);
  self->activity = activity;
  self->progress = progress;
  if (model != NULL)
    {
      g_clear_pointer (&self->model, emb_model_unref);
      self->model = model;
    }
  if (self->context != NULL && !self->is_change_pending)
    {
      g_autoptr (GSource) source = g_timeout_source_new (FRAME_MS);

      self->is_change_pending = TRUE;
      g_source_set_callback (source, emit_changed, g_object_ref (self), g_object_unref);
      g_source_attach (source, self->context);
    }
  g_mutex_unlock (&self->lock);
}

static void
on_download (const char *name, guint64 done, guint64 size, gpointer data)
{
  g_autofree char *printable = emb_text_printable (name);

  publish (data, size > 0 ? (double) done / (double) size : -1,
           g_strdup_printf (_ ("Downloading symbols for %s…"), printable), NULL);
}

static EmbImages
make_images (EmbSession *self, EmbModel *model, GCancellable *cancellable)
{
  model->info.symbol_options = emb_symbol_options_keep (&self->symbol_options, model->pool);
  return (EmbImages){ model,
                      .finder = { &self->symbol_options, &model->info, cancellable, on_download, self } };
}

static void
on_event (const EmbEvent *event, gpointer data)
{
  EmbSession *self = data;

  if (emb_symbolizer_update (self->symbolizer))
    g_signal_emit (self, signals[SIGNAL_EVENT], details[event->kind], event);
}

/* The reading goes on meanwhile. Whatever is wrong with the file is for that to report. */
static gpointer
read_excerpt (gpointer data)
{
  g_autofree EmbListener *listener = data;
  EmbSession *self = listener->data;
  g_autoptr (EmbBuilder) builder = emb_builder_new (listener);
  g_auto (EmbImages) images = make_images (self, builder->model, listener->cancellable);
  g_autoptr (EmbSymbolizer) symbolizer = emb_symbolizer_new (builder->model, &images);
  gboolean ok = emb_sources_read (builder, &images, emb_session_get_paths (self), NULL);

  emb_builder_finish (builder);
  if (ok && builder->n_rows > 0 && emb_symbolizer_finish (symbolizer))
    publish (self, emb_session_get_progress (self), NULL, emb_builder_snapshot (builder));
  return NULL;
}

static void
on_progress (double fraction, gpointer data)
{
  EmbSession *self = data;
  gint64 now_us = g_get_monotonic_time (), elapsed_us = self->began_us != 0 ? now_us - self->began_us : 0;

  if (now_us >= self->next_progress_us)
    {
      self->next_progress_us = now_us + PROGRESS_STEP_US;
      publish (self, MIN (fraction, 1) * READING_SHARE, NULL, NULL);
    }
  /* A gzipped file may have to be inflated whole before any of it can be read. */
  if (elapsed_us > EXCERPT_AFTER_US && !self->builder->has_gzip && fraction >= 0 && fraction < 0.5
      && (double) elapsed_us > fraction * G_TIME_SPAN_SECOND)
    {
      EmbListener listener = { .data = self,
                               .cancellable = g_cancellable_new (),
                               .excerpt_size = EXCERPT_SIZE };

      self->excerpt_cancellable = listener.cancellable;
      self->began_us = 0;
      self->excerpt = g_thread_new ("emb-excerpt", read_excerpt, g_memdup2 (&listener, sizeof listener));
    }
}

static void
on_pause (gpointer data)
{
  EmbSession *self = data;
  const EmbModel *model = self->builder->model, *shown = self->model;
  gsize n_shown = shown != NULL ? shown->rows.time.len + shown->counters.readings.len : 0;

  if (self->builder->n_rows + model->counters.readings.len > n_shown
      && emb_symbolizer_update (self->symbolizer))
    publish (self, -1, NULL, emb_builder_snapshot (self->builder));
}

static gboolean
read_source (EmbSession *self, const EmbListener *listener, GError **error)
{
  g_autoptr (EmbBuilder) builder = emb_builder_new (listener);
  g_auto (EmbImages) images = make_images (self, builder->model, listener->cancellable);
  g_autoptr (EmbSymbolizer) symbolizer = emb_symbolizer_new (builder->model, &images);
  g_autoptr (EmbTail) tail = g_steal_pointer (&self->tail);
  g_autoptr (GError) reason = NULL;
  gboolean ok;

  self->builder = builder;
  self->symbolizer = symbolizer;
  if (tail != NULL)
    builder->model->info.folder =
        emb_pool_keep (builder->model->pool, g_path_get_dirname (emb_session_get_path (self)), g_free);
  ok = tail != NULL ? emb_sources_follow (builder, &images, tail, &reason)
                    : emb_sources_read (builder, &images, emb_session_get_paths (self), &reason);
  emb_builder_finish (builder);
  ok = ok && emb_symbolizer_finish (symbolizer) && !g_cancellable_is_cancelled (listener->cancellable);
  self->builder = NULL;
  self->symbolizer = NULL;
  self->began_us = 0;
  g_cancellable_cancel (self->excerpt_cancellable);
  g_clear_pointer (&self->excerpt, g_thread_join);
  g_clear_object (&self->excerpt_cancellable);

  if (ok)
    publish (self, 1, NULL, emb_builder_snapshot (builder));
  else if (!g_cancellable_set_error_if_cancelled (listener->cancellable, error))
    g_propagate_error (error, g_steal_pointer (&reason));
  return ok;
}

/* Whether the paths are files that can be read once more. Gives the time at which the newest was changed. */
static gboolean
can_reread (EmbSession *self, gint64 *modified_s)
{
  *modified_s = 0;
  for (const char *const *path = emb_session_get_paths (self); *path != NULL; path++)
    {
      g_autofree char *first_part =
          g_build_filename (*path, g_file_test (*path, G_FILE_TEST_IS_DIR) ? "data" : NULL, NULL);
      struct stat status;

      if (g_str_equal (*path, "-") || stat (first_part, &status) != 0 || !S_ISREG (status.st_mode))
        return FALSE;
      *modified_s = MAX (*modified_s, status.st_mtime);
    }
  return TRUE;
}

gboolean
emb_session_load (EmbSession *self, GCancellable *cancellable, GError **error)
{
  EmbListener listener = { 0,    on_event,   on_progress, self->context != NULL ? on_pause : NULL,
                           self, cancellable };

  gint64 modified_s;

  g_return_val_if_fail (self->model == NULL, FALSE);

  listener.keeps_input = self->keeps_input || self->context != NULL;
  listener.wants_only_threads = self->wants_only_threads;
  if (self->context != NULL && self->tail == NULL && can_reread (self, &modified_s))
    self->began_us = g_get_monotonic_time ();
  for (EmbEventKind kind = 0; kind < EMB_N_EVENT_KINDS; kind++)
    if (g_signal_has_handler_pending (self, signals[SIGNAL_EVENT], details[kind], TRUE))
      listener.kinds |= 1U << kind;
  return read_source (self, &listener, error);
}

static gboolean
is_file_unchanged (EmbSession *self, const EmbInfo *info)
{
  gint64 modified_s;

  /* What was followed as it grew has no time to compare. */
  return info->folder != NULL && can_reread (self, &modified_s)
         && (modified_s == info->modified_s || info->modified_s == 0);
}

static gboolean
find_symbols (EmbSession *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (EmbModel) model = emb_model_copy_unnamed (self->model);
  g_auto (EmbImages) images = make_images (self, model, cancellable);
  g_autoptr (EmbSymbolizer) symbolizer = emb_symbolizer_new (model, &images);

  if (model->info.depends_on_binaries && is_file_unchanged (self, &model->info))
    return read_source (
        self, &(EmbListener){ .progress = on_progress, .data = self, .cancellable = cancellable }, error);
  if (emb_symbolizer_finish (symbolizer))
    publish (self, 1, NULL, emb_model_ref (model));
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}

static void
load_in_thread (GTask *task, gpointer source, gpointer unused, GCancellable *cancellable)
{
  GError *error = NULL;

  if ((EMB_SESSION (source)->model == NULL ? emb_session_load : find_symbols) (source, cancellable, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
  emb_release_free_pages ();
}

void
emb_session_load_async (EmbSession *self, GCancellable *cancellable, GAsyncReadyCallback callback,
                        gpointer data)
{
  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, data);

  if (self->context == NULL)
    self->context = g_main_context_ref_thread_default ();
  /* A follower yields to the recorder and to what is recorded. */
  (self->tail != NULL ? emb_task_run_when_idle : emb_task_run_in_background) (task, load_in_thread);
}

void
emb_session_find_symbols_async (EmbSession *self, const EmbSymbolOptions *symbol_options,
                                GCancellable *cancellable, GAsyncReadyCallback callback, gpointer data)
{
  g_return_if_fail (self->model != NULL);

  emb_symbol_options_set (&self->symbol_options, symbol_options);
  publish (self, -1, NULL, NULL);
  emb_session_load_async (self, cancellable, callback, data);
}

const EmbSymbolOptions *
emb_session_get_symbol_options (EmbSession *self)
{
  return &self->symbol_options;
}

char *
emb_session_dup_activity (EmbSession *self)
{
  char *activity;

  g_mutex_lock (&self->lock);
  activity = g_strdup (self->activity);
  g_mutex_unlock (&self->lock);
  return activity;
}

gboolean
emb_session_load_finish (EmbSession *self, GAsyncResult *result, GError **error)
{
  return g_task_propagate_boolean (G_TASK (result), error);
}

double
emb_session_get_progress (EmbSession *self)
{
  double progress;

  g_mutex_lock (&self->lock);
  progress = self->progress;
  g_mutex_unlock (&self->lock);
  return progress;
}

EmbModel *
emb_session_dup_model (EmbSession *self)
{
  EmbModel *model;

  g_mutex_lock (&self->lock);
  model = self->model != NULL ? emb_model_ref (self->model) : NULL;
  g_mutex_unlock (&self->lock);
  return model;
}
